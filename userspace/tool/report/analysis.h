/* SPDX-License-Identifier: MIT */
/* The parts of a report that follow its nodes and regions, and that `pmcgate roofline` prints too. */
#ifndef TOOL_REPORT_ANALYSIS_H
#define TOOL_REPORT_ANALYSIS_H

#include "merge.h"
#include "points.h"

/* After programs_finish() and regions_finish(): the judged points. Free them with points_free(). */
struct points analysis_points(const struct summary *summaries, size_t count);

/* The table of imbalance, if there is any. */
void analysis_out_imbalance(struct out *out);

#endif
