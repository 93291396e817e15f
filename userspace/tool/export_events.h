/* SPDX-License-Identifier: MIT */
/* The exporter's counts of core events: each socket's, over all its CPUs. */
#ifndef TOOL_EXPORT_EVENTS_H
#define TOOL_EXPORT_EVENTS_H

#include "measure.h"

struct event_series {
	const char *event;
	uint32_t socket;
	uint64_t total;
	uint64_t incomplete;	/* intervals */
	enum pmcgate_status status;
};

struct event_totals {
	struct event_series *series;
	size_t count;
};

/* Every online CPU, for the caller to free. NULL with failure() if they cannot be listed. */
struct unit_set *online_cpus(void);

void event_totals_init(struct event_totals *totals, const struct measure *measure);
/* Adds the last interval. */
void event_totals_update(struct event_totals *totals, const struct measure *measure, bool first);
void event_totals_write(FILE *file, const struct event_totals *totals);

#endif
