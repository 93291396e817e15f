// SPDX-License-Identifier: MIT
/* The counters that perf, another tool or firmware has enabled. */
#include "check.h"

static const struct pmcgate_unit_info *unit_of(const struct inventory *inventory,
					       const struct pmcgate_op *op)
{
	const struct pmcgate_unit_info *unit = inventory->units;

	while (unit->space != op->space || unit->unit != op->unit)
		unit++;
	return unit;
}

size_t find_outsiders(struct node *node, bool cpus)
{
	const struct inventory *inventory = &node->inventory;
	size_t count;
	struct pmcgate_op *probes = probe_counters(inventory, cpus, &count);

	for (const struct pmcgate_op *probe = probes; probe < probes + count; probe++) {
		const struct pmcgate_register_info *counter;
		struct pmcgate_op read;

		if (!outsider_has(probe))
			continue;
		counter = register_at(inventory, probe->space, probe->unit, probe->address);
		read = PMCGATE_OP(PMCGATE_OP_READ, probe->space, probe->unit, counter->control, 0, 0);
		if (pmcgate_batch(inventory->gate, &read, 1))
			read.value = PMCGATE_NO_VALUE;
		*APPEND(node->outsiders, node->nr_outsiders) =
			(struct outsider){ unit_of(inventory, probe), counter, read.value };
	}
	free(probes);
	return count;
}
