/* SPDX-License-Identifier: MIT */
/* Bandwidth over time as SVG. */
#ifndef TOOL_REPORT_PLOT_H
#define TOOL_REPORT_PLOT_H

#include "merge.h"

/* The plot keeps each dram row in a temporary file, until the time axis is known. */
void plot_begin(void);
/* Does nothing unless the plot has begun. */
void plot_add(const struct node *node, const struct row *row);
void plot_write(const char *path, const struct summary *summaries, size_t count);

#endif
