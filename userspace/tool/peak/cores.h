/* SPDX-License-Identifier: MIT */
/* The physical cores that a set of CPUs lies on, as sysfs describes them. */
#ifndef TOOL_PEAK_CORES_H
#define TOOL_PEAK_CORES_H

#include "../parse.h"

struct core {
	uint32_t cpu;		/* the first of its threads in the set */
	uint32_t nr_cpus;	/* its threads in the set */
	int32_t socket;
	size_t cache_bytes;	/* its part of the caches, shared among the set's cores */
};

struct cores {
	struct core *cores;	/* for the caller to free */
	size_t count;
	size_t nr_cpus;
	size_t nr_sockets;
	size_t nr_caches;	/* last-level ones: each die of an EPYC has its own link to memory */
};

/* Returns 0, or -1 with failure(). */
int cores_find(const struct unit_set *cpus, struct cores *cores);

#endif
