/* SPDX-License-Identifier: MIT */
/* The node's units and their registers. These calls exit on failure. */
#ifndef TOOL_INVENTORY_H
#define TOOL_INVENTORY_H

#include <pmcgate.h>

#include "options.h"

struct layout {
	uint32_t id;
	struct pmcgate_register_info *registers;
	size_t nr_registers;
};

struct inventory {
	struct pmcgate *gate;
	struct pmcgate_unit_info *units;
	size_t nr_units;
	struct layout *layouts;
	size_t nr_layouts;
};

/* Opens the device with as much access as the user has. Returns 0 or a negative errno. */
int open_best(struct pmcgate **gate);
/* @mode is O_RDWR if that is needed, and O_RDONLY for the best that there is. */
void inventory_open(struct inventory *inventory, int mode);
void inventory_load(struct inventory *inventory, struct pmcgate *gate);

const struct layout *layout_of(const struct inventory *inventory,
			       const struct pmcgate_unit_info *unit);
/* NULL if there is none. */
const struct pmcgate_register_info *register_at(const struct inventory *inventory, uint32_t space,
						uint32_t unit, uint32_t address);

/* Probes every counter of the online CPUs, or boxes, in reach. The caller frees the array. */
struct pmcgate_op *probe_counters(const struct inventory *inventory, bool cpus, size_t *count);

/* Binds the calling thread to @cpu, and returns whether its cpuset allows that. */
bool move_to_cpu(int cpu);

static inline bool is_cpu(const struct pmcgate_unit_info *unit)
{
	return unit->space == PMCGATE_SPACE_MSR;
}

static inline bool in_reach(const struct pmcgate_unit_info *unit)
{
	return unit->flags & PMCGATE_UNIT_MINE && unit->flags & PMCGATE_UNIT_ONLINE;
}

static inline bool outsider_has(const struct pmcgate_op *probe)
{
	return !probe->status && probe->value == PMCGATE_USER_OUTSIDE;
}

/* "cpu" or "box". */
static inline const char *unit_kind(uint32_t space)
{
	return space == PMCGATE_SPACE_MSR ? "cpu" : "box";
}

#endif
