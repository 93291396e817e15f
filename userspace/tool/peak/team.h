/* SPDX-License-Identifier: MIT */
/* One pinned thread on each core, with memory of its own, that runs a kernel for a time. */
#ifndef TOOL_PEAK_TEAM_H
#define TOOL_PEAK_TEAM_H

#include "cores.h"
#include "kernels.h"

/* A stream, or NR_STREAMS plus a precision. */
#define NR_KERNELS		(NR_STREAMS + NR_PRECISIONS)
#define FLOP_KERNEL(precision)	(NR_STREAMS + (precision))

struct team;

/* Returns when all memory is touched. NULL, with failure(), if threads or memory are refused. */
struct team *team_create(const struct cores *cores);
void team_destroy(struct team *team);
/* The memory of all threads. */
size_t team_bytes(const struct team *team);

/* Every thread runs @kernel from the return of the first call to the second. */
void team_start(struct team *team, const struct kernels *kernels, int kernel);
void team_stop(struct team *team);

/*
 * Of the last round, on the cores of a socket or of PMCGATE_ALL: FLOPs a second, or for a
 * stream the bytes a second that its source code reads and writes.
 */
double team_rate(const struct team *team, int32_t socket);

#endif
