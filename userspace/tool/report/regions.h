/* SPDX-License-Identifier: MIT */
/* The regions of a report: calls and events add up over the ranks of a step, DRAM only over nodes. */
#ifndef TOOL_REPORT_REGIONS_H
#define TOOL_REPORT_REGIONS_H

#include "points.h"
#include "region_lines.h"

/* Returns 0, or -1 with failure(). */
int regions_add(const struct region_line *line);
/* Why a process of @step measured less than it was asked to. @reason may be NULL. */
void regions_failure(const struct step *step, const char *host, const char *reason);
bool regions_any(void);
/* After steps_finish(), and before the rest. The step is printed if @per_step, or if there are several. */
void regions_finish(bool per_step);
bool regions_show_steps(void);
void regions_out(struct out *out);
void regions_out_imbalance(struct out *out);
void regions_add_points(struct points *points);
void regions_free(void);

#endif
