/* SPDX-License-Identifier: MIT */
/* A sample as CSV or JSON Lines. */
#ifndef TOOL_SHOW_RECORDS_H
#define TOOL_SHOW_RECORDS_H

#include "show_state.h"

/* Returns 0, or -1 with the reason in failure(). */
int show_records(struct show *show);
/* A JSON line that stands for a run until it has rows. */
void show_start(struct out *out, pid_t pid);
/* A JSON line in place of results, so that a report can name the node. */
void show_failure(struct out *out, const char *reason);

#endif
