/* SPDX-License-Identifier: MIT */
/* The commands that `run` wrapped: their own events add up over ranks. Failures are -1 and failure(). */
#ifndef TOOL_REPORT_PROGRAMS_H
#define TOOL_REPORT_PROGRAMS_H

#include "merge.h"
#include "points.h"

/* A line of type "event". */
struct event_line {
	const char *name;	/* NULL for a figure that has to be worked out anew from the sums */
	uint64_t value;
	uint64_t interval_ns;
	enum pmcgate_status status;
};

/* Whether the line counts a command, and not CPUs, which ranks may share. */
bool programs_want_event(const json_t *line);

/* Checking comes apart from adding, so that a bad line leaves nothing behind. */
int programs_parse_event(const json_t *line, struct event_line *event);
void programs_add_event(const struct origin *origin, const struct event_line *event);
void programs_add_load(const struct origin *origin, struct load load);

bool programs_any(void);
/* After steps_finish(), and before the rest: adds up each step, or all together. */
void programs_finish(bool per_step);
void programs_out_events(struct out *out);
void programs_out_imbalance(struct out *out, bool with_steps);
void programs_add_points(struct points *points, const struct summary *summaries, size_t count);
void programs_free(void);

#endif
