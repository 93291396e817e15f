/* SPDX-License-Identifier: MIT */
/* Printing the nodes of a report, with their statistics and outliers. */
#ifndef TOOL_REPORT_NODES_H
#define TOOL_REPORT_NODES_H

#include "merge.h"

/* Also sets each summary's outlier. */
void nodes_out(struct out *out, struct summary *summaries, size_t count, bool sockets);

#endif
