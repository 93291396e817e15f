/* SPDX-License-Identifier: MIT */
/* What else runs on the node. */
#ifndef TOOL_NEIGHBOURS_H
#define TOOL_NEIGHBOURS_H

#include "../common/load.h"

/*
 * The processes that use the most CPU time in the next few tenths of a second, as in
 * "lmp (bob), gzip (carol)". NULL if none is seen. The caller frees it.
 */
char *neighbours_busiest(void);

/* Why @who has no FLOPs per byte under that load. @others may be NULL. The caller frees it. */
char *neighbours_explain(struct load load, const char *who, const char *others);

#endif
