// SPDX-License-Identifier: MIT
#include <sched.h>

#include "inventory.h"

int open_best(struct pmcgate **gate)
{
	return pmcgate_open(gate, O_RDWR) ? pmcgate_open(gate, O_RDONLY) : 0;
}

void inventory_open(struct inventory *inventory, int mode)
{
	struct pmcgate *gate;

	if (mode == O_RDWR ? pmcgate_open(&gate, mode) : open_best(&gate))
		die("%s", pmcgate_error());
	inventory_load(inventory, gate);
}

void inventory_load(struct inventory *inventory, struct pmcgate *gate)
{
	*inventory = (struct inventory){ .gate = gate };
	if (pmcgate_list_units(gate, &inventory->units, &inventory->nr_units))
		die("%s", pmcgate_error());

	for (size_t i = 0; i < inventory->nr_units; i++) {
		struct layout *layout;

		if (layout_of(inventory, &inventory->units[i]))
			continue;
		layout = APPEND(inventory->layouts, inventory->nr_layouts);
		layout->id = inventory->units[i].layout;
		if (pmcgate_list_registers(gate, layout->id, &layout->registers,
					   &layout->nr_registers))
			die("%s", pmcgate_error());
	}
}

const struct layout *layout_of(const struct inventory *inventory,
			       const struct pmcgate_unit_info *unit)
{
	for (size_t i = 0; i < inventory->nr_layouts; i++)
		if (inventory->layouts[i].id == unit->layout)
			return &inventory->layouts[i];
	return NULL;
}

const struct pmcgate_register_info *register_at(const struct inventory *inventory, uint32_t space,
						uint32_t unit, uint32_t address)
{
	for (size_t i = 0; i < inventory->nr_units; i++) {
		const struct layout *layout;

		if (inventory->units[i].space != space || inventory->units[i].unit != unit)
			continue;
		layout = layout_of(inventory, &inventory->units[i]);
		for (size_t r = 0; r < layout->nr_registers; r++)
			if (layout->registers[r].address == address)
				return &layout->registers[r];
	}
	return NULL;
}

struct pmcgate_op *probe_counters(const struct inventory *inventory, bool cpus, size_t *count)
{
	struct pmcgate_op *ops = NULL;

	*count = 0;
	if (cpus && !(pmcgate_get_info(inventory->gate)->flags & PMCGATE_INFO_WRITABLE))
		return NULL;
	for (size_t i = 0; i < inventory->nr_units; i++) {
		const struct pmcgate_unit_info *unit = &inventory->units[i];
		const struct layout *layout = layout_of(inventory, unit);

		if (is_cpu(unit) != cpus || !in_reach(unit))
			continue;
		for (size_t r = 0; r < layout->nr_registers; r++) {
			const struct pmcgate_register_info *reg = &layout->registers[r];

			if (reg->role == PMCGATE_ROLE_COUNTER || reg->role == PMCGATE_ROLE_FIXED)
				*APPEND(ops, *count) = PMCGATE_OP(PMCGATE_OP_PROBE, unit->space,
								  unit->unit, reg->address, 0, 0);
		}
	}
	/* A probe that fails has its own status. */
	if (*count)
		pmcgate_batch(inventory->gate, ops, *count);
	return ops;
}

bool move_to_cpu(int cpu)
{
	cpu_set_t mask[MAX_UNITS / CPU_SETSIZE] = { 0 };

	CPU_SET_S((size_t)cpu, sizeof(mask), mask);
	return !sched_setaffinity(0, sizeof(mask), mask);
}
