/* SPDX-License-Identifier: MIT */
/* Core events, added up over the processes of a program or a region. */
#ifndef TOOL_REPORT_TOTALS_H
#define TOOL_REPORT_TOTALS_H

#include "../../lib/figures.h"
#include "imbalance.h"

/* A record of a struct names. */
struct total {
	char *name;
	long double value;
	uint64_t processes;
	enum pmcgate_status status;
	struct imbalance imbalance;
};

/* Totals, and what they should hold. */
struct totals {
	struct names events;
	uint64_t processes;
	bool lacking;		/* some results are not there */
};

/* Once for each event of each process. */
void totals_add(struct totals *totals, const char *event, const struct worker *worker, struct amount amount,
		enum pmcgate_status status);

/* Uncounted if @total is NULL, and partial if it lacks a process. */
struct summed total_count(const struct totals *totals, const struct total *total);
/* In any case; NULL if there is none. */
const struct total *totals_find(const struct totals *totals, const char *event);

typedef void ratio_visitor(const char *name, struct figure_value value, void *context);
/* The library's ratios of one event to another. */
void totals_visit_ratios(const struct totals *totals, ratio_visitor *visit, void *context);

void totals_out_imbalance(struct out *out, struct subject subject, const struct totals *totals);

#endif
