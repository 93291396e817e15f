/* SPDX-License-Identifier: MIT */
/* A sample as tables for people. */
#ifndef TOOL_SHOW_TABLES_H
#define TOOL_SHOW_TABLES_H

#include "show_state.h"

/* Returns 0, or -1 with the reason in failure(). */
int show_tables(struct show *show);

#endif
