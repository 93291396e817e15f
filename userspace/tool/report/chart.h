/* SPDX-License-Identifier: MIT */
/* The roofline as SVG. */
#ifndef TOOL_REPORT_CHART_H
#define TOOL_REPORT_CHART_H

#include "verdict.h"

/* Returns 0, or -1 with failure() if no point has roofs. Exits if the file cannot be written. */
int chart_write(const char *path, const struct point *points, size_t count);

#endif
