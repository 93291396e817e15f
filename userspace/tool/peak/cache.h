/* SPDX-License-Identifier: MIT */
/* The peaks that are kept in the user's cache directory: a file for each kind of node and set of CPUs. */
#ifndef TOOL_PEAK_CACHE_H
#define TOOL_PEAK_CACHE_H

#include "cores.h"
#include "roofs.h"

/* Returns the file's path for the caller to free, or NULL with failure(). */
char *cache_store(struct pmcgate *gate, const struct cores *cores, const struct peak *peak);

/* Whether other ranks of this job step may be on this node. They would measure each other. */
bool shares_node_with_ranks(void);

/*
 * The peak of the caller's CPUs. A rank that shares its node cannot know the others' CPUs, and
 * gets every peak of this kind of node. The caller frees the array.
 */
struct peak *cache_load_for_caller(size_t *count);

#endif
