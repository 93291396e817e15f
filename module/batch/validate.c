// SPDX-License-Identifier: GPL-2.0
/*
 * Every operation is checked here, on the kernel's own copy, before any of its batch
 * runs: the descriptor's tier, its CPUs, the register and the bits. One that passes
 * becomes a step, which points into the whitelist.
 */
#include <linux/capability.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "batch/plan.h"
#include "discovery/node.h"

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

/* For an operation that is beyond the read-only tier. */
static int check_write_tier(struct pmcgate_plan *plan)
{
	/* An earlier operation of this batch has passed. */
	if (plan->needs_write_tier)
		return 0;
	if (!plan->holder->writable)
		return -EACCES;
	if (pmcgate_locked_down())
		return -EPERM;
	plan->needs_write_tier = true;
	return 0;
}

/* Core counters need the read-write tier even to be read, and one of the descriptor's CPUs. */
static struct pmcgate_unit *find_core(struct pmcgate_plan *plan, u32 cpu)
{
	int err = check_write_tier(plan);

	if (err)
		return ERR_PTR(err);
	if (cpu >= nr_cpu_ids)
		return ERR_PTR(-ENXIO);
	cpu = array_index_nospec(cpu, nr_cpu_ids);
	if (!cpumask_test_cpu(cpu, plan->holder->cpus))
		return ERR_PTR(cpu_online(cpu) ? -EACCES : -ENXIO);
	return pmcgate_unit(cpu) ?: ERR_PTR(-ENODEV);
}

static struct pmcgate_unit *find_box(const struct pmcgate_op *op)
{
	unsigned int nr_boxes = pmcgate_nr_units - nr_cpu_ids;
	struct pmcgate_unit *unit;

	if (op->unit >= nr_boxes)
		return ERR_PTR(-ENODEV);
	unit = pmcgate_unit(nr_cpu_ids + array_index_nospec(op->unit, nr_boxes));
	return unit->io.space == op->space ? unit : ERR_PTR(-ENODEV);
}

static const struct pmcgate_channel *channel_of(const struct pmcgate_op *op)
{
	return &pmcgate_channels[array_index_nospec(op->unit, pmcgate_nr_channels)];
}

static struct pmcgate_unit *find_unit(struct pmcgate_plan *plan, const struct pmcgate_op *op)
{
	switch (op->space) {
	case PMCGATE_SPACE_MSR:
		return find_core(plan, op->unit);
	case PMCGATE_SPACE_PCI:
	case PMCGATE_SPACE_MMIO:
	case PMCGATE_SPACE_UNCORE:
		return find_box(op);
	case PMCGATE_SPACE_DRAM:
		return op->unit < pmcgate_nr_channels ? channel_of(op)->unit : ERR_PTR(-ENODEV);
	default:
		return ERR_PTR(-EINVAL);
	}
}

/* The next three functions return the step's action, or a negative errno. */
static int dram_action(struct pmcgate_step *step, const struct pmcgate_op *op)
{
	const struct pmcgate_channel *channel = channel_of(op);

	if ((op->kind != PMCGATE_OP_COUNT && op->kind != PMCGATE_OP_RELEASE) || op->mask)
		return -EINVAL;
	if (op->address >= ARRAY_SIZE(channel->flows))
		return -ENOENT;
	step->flows = channel->flows[array_index_nospec(op->address, ARRAY_SIZE(channel->flows))];
	if (!step->flows.count)
		return -ENOENT;
	return op->kind == PMCGATE_OP_COUNT ? PMCGATE_DO_COUNT_DRAM : PMCGATE_DO_RELEASE_DRAM;
}

/* reg->info.mask has the writable bits, and is 0 for a read-only register. */
static int write_action(const struct pmcgate_register *reg, const struct pmcgate_op *op)
{
	if (!reg->info.mask || (op->value | op->mask) & ~reg->info.mask)
		return -EPERM;
	if (op->mask && (op->value & ~op->mask || pmcgate_is_counter(reg)))
		return -EINVAL;
	if (reg->info.role == PMCGATE_ROLE_ENABLE)
		return !op->value || op->mask & ~op->value ? -EPERM : PMCGATE_DO_ENABLE;
	return pmcgate_is_counter(reg) ? PMCGATE_DO_WRITE_COUNTER : PMCGATE_DO_WRITE_CONTROL;
}

static int register_action(struct pmcgate_plan *plan, const struct pmcgate_unit *unit,
			   struct pmcgate_step *step, const struct pmcgate_op *op)
{
	/* Asking who uses a box's counter is all that the read-only tier may do to a register. */
	int err = op->kind == PMCGATE_OP_PROBE ? 0 : check_write_tier(plan);
	const struct pmcgate_register *reg;

	if (err)
		return err;
	reg = pmcgate_find_register(unit, op->address);
	if (!reg)
		return -ENOENT;
	step->reg = reg;
	step->counter = pmcgate_is_counter(reg) ? &unit->counters[reg->slot].reg : NULL;
	if (op->kind == PMCGATE_OP_READ && !op->mask)
		return step->counter ? PMCGATE_DO_READ_COUNTER : PMCGATE_DO_READ;
	if (op->kind == PMCGATE_OP_WRITE)
		return write_action(reg, op);
	if (op->kind == PMCGATE_OP_RELEASE && reg->slots && !reg->info.field)
		return PMCGATE_DO_RELEASE;
	if (op->mask || !pmcgate_is_counter(reg))
		return -EINVAL;
	if (op->kind == PMCGATE_OP_COUNT)
		return PMCGATE_DO_COUNT;
	if (op->kind == PMCGATE_OP_PROBE)
		return PMCGATE_DO_PROBE;
	if (op->kind != PMCGATE_OP_RECLAIM || !reg->info.field)
		return -EINVAL;
	plan->needs_admin = true;
	return capable(CAP_SYS_ADMIN) ? PMCGATE_DO_RECLAIM : -EPERM;
}

/* Appends @step to the slice of @unit. */
static void add_to_slice(struct pmcgate_plan *plan, struct pmcgate_unit *unit,
			 struct pmcgate_step *step)
{
	struct pmcgate_slice *slice;

	if (plan->slice_of[unit->id]) {
		slice = &plan->slices[plan->slice_of[unit->id] - 1];
		slice->last->next = step;
	} else {
		slice = plan->slices_end++;
		plan->slice_of[unit->id] = plan->slices_end - plan->slices;
		*slice = (struct pmcgate_slice){ .unit = unit, .first = step };
	}
	step->next = NULL;
	slice->last = step;
	slice->writes |= step->action >= PMCGATE_DO_WRITE_CONTROL;
	if (step->action == PMCGATE_DO_COUNT_DRAM) {
		u32 figure = BIT(step->op->address * PMCGATE_MAX_FLOWS + step->flows.first);

		plan->counts_dram = true;
		step->repeats = slice->counted & figure;
		slice->counted = figure | (step->repeats ? 0 : slice->counted);
	}
}

static int add_step(struct pmcgate_plan *plan, struct pmcgate_step *step, struct pmcgate_op *op)
{
	struct pmcgate_unit *unit = find_unit(plan, op);
	int action;

	if (IS_ERR(unit))
		return PTR_ERR(unit);
	action = op->space == PMCGATE_SPACE_DRAM ? dram_action(step, op) :
						   register_action(plan, unit, step, op);
	if (action < 0)
		return action;
	op->generation = 0;
	step->op = op;
	step->action = action;
	add_to_slice(plan, unit, step);
	return 0;
}

/*
 * Turns plan->ops into steps and slices, and returns 0. If it refuses an operation, that
 * one gets the errno as its status, and all others -ECANCELED.
 */
int pmcgate_validate(struct pmcgate_plan *plan)
{
	u32 i, bad;
	int err = 0;

	/* The memory may have served an earlier batch. */
	while (plan->slices_end > plan->slices)
		plan->slice_of[(--plan->slices_end)->unit->id] = 0;
	plan->counts_dram = false;
	plan->needs_write_tier = false;
	plan->needs_admin = false;

	for (bad = 0; bad < plan->nr_ops; bad++) {
		err = add_step(plan, &plan->steps[bad], &plan->ops[bad]);
		if (err)
			break;
	}
	for (i = 0; err && i < plan->nr_ops; i++)
		plan->ops[i].status = i == bad ? err : -ECANCELED;
	return err;
}

/* Before each run of a plan that was kept: the two rights that can have changed since. */
int pmcgate_check_rights(const struct pmcgate_plan *plan)
{
	if (plan->needs_write_tier && pmcgate_locked_down())
		return -EPERM;
	return plan->needs_admin && !capable(CAP_SYS_ADMIN) ? -EPERM : 0;
}
