// SPDX-License-Identifier: GPL-2.0
/* The memory of a plan. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "batch/plan.h"

/* A plan with room for @capacity operations, to be freed with kvfree(); or NULL. */
struct pmcgate_plan *pmcgate_plan_alloc(struct pmcgate_holder *holder, u32 capacity)
{
	size_t steps = struct_size((struct pmcgate_plan *)NULL, ops, capacity);
	size_t slices = steps + capacity * sizeof(struct pmcgate_step);
	size_t targets = slices + min(capacity, pmcgate_nr_units) * sizeof(struct pmcgate_slice);
	size_t slice_of = targets + cpumask_size();
	size_t end = slice_of + pmcgate_nr_units * sizeof(u16);
	void *memory = kvmalloc(end, PMCGATE_GFP);
	struct pmcgate_plan *plan = memory;

	if (!plan)
		return NULL;
	*plan = (struct pmcgate_plan){
		.holder = holder, .capacity = capacity, .steps = memory + steps,
		.slices = memory + slices, .slices_end = memory + slices,
		.targets = memory + targets, .slice_of = memory + slice_of,
	};
	kref_init(&plan->ref);
	mutex_init(&plan->lock);
	memset(plan->slice_of, 0, end - slice_of);
	return plan;
}
