/* SPDX-License-Identifier: MIT */
/* What a meter's sampling and its results share. */
#ifndef PMCGATE_METER_H
#define PMCGATE_METER_H

#include "assign.h"
#include "command.h"
#include "dram.h"

/* Beside the public windows: since the last sample. */
enum { OPEN_WINDOW = PMCGATE_WHOLE + 1, NR_WINDOWS };

/* What one counter gave in a window. */
struct window_count {
	uint64_t value;
	uint64_t counted_ns;
	enum pmcgate_status status;
};

/* One event on one CPU. */
struct event_state {
	struct pmcgate_op base;		/* its last count; status not 0 if it has none */
	struct window_count windows[NR_WINDOWS];
};

/* One CPU. */
struct cpu_state {
	bool rotates;
	uint64_t start_ns[NR_WINDOWS];	/* the open window starts where the others end */
	struct event_state *events;
};

struct pmcgate_meter {
	struct pmcgate *gate;
	struct pmcgate_scope scope;
	struct event_set set;
	struct command_counts *command;	/* or NULL, if core events are counted per CPU */
	int dram_error;			/* why there are no channels, though they were asked for */
	char dram_reason[MESSAGE_SIZE];

	/* The channels' counts, then those of each CPU's assigned events. */
	uint32_t plan;
	struct pmcgate_op *ops;
	size_t nr_ops;

	const struct sampler *sampler;
	struct pmcgate_reading *start[NR_WINDOWS];
	struct pmcgate_reading *end;	/* of the last and the whole window */
	struct pmcgate_reading *fresh;	/* scratch */
	struct pmcgate_reading *readings;	/* the allocation behind all of these */

	/* Each has an entry for each CPU of the scope. */
	struct pmcgate_unit_info *cpus;
	struct core *cores;
	struct cpu_state *cpu_states;
	uint64_t *to_release;		/* scratch: the events that give up their counters */
	struct event_state *events;
};

/* Assign counters to the events that lack one, and plan the counts. */
int pmcgate__meter_arrange(struct pmcgate_meter *meter);

#endif /* PMCGATE_METER_H */
