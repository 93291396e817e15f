/* SPDX-License-Identifier: MIT */
/* The regions of a report. */
#ifndef TOOL_REPORT_REGIONS_H
#define TOOL_REPORT_REGIONS_H

#include "results.h"

int regions_add(const json_t *line);
/* Some regions may be lost, so no sum is whole. */
void regions_spoil(void);
bool regions_any(void);
void regions_out(struct out *out);
void regions_free(void);

#endif
