// SPDX-License-Identifier: GPL-2.0
/* Running the steps of one slice, with interrupts off and under its unit's lock. */
#include <linux/ktime.h>

#include "batch/plan.h"
#include "counting/control.h"
#include "counting/hold.h"

/* A config access takes as long as several MSR accesses, so a chunk has room for 16. */
#define CONFIG_OP_COST	(PMCGATE_CHUNK_OPS / 16)

static int store_read(struct pmcgate_op *op, u64 value)
{
	op->value = value;
	return unlikely(value == PMCGATE_NO_ANSWER) ? -EIO : 0;
}

/* Out of line, since its many cases would slow the loop that counts DRAM and reads counters. */
static noinline int run_register_step(struct pmcgate_unit *unit, u16 *held,
				      const struct pmcgate_step *step)
{
	const struct pmcgate_register *reg = step->reg;
	struct pmcgate_op *op = step->op;

	switch (step->action) {
	case PMCGATE_DO_READ:
		return store_read(op, pmcgate_hold_read(unit, reg));
	case PMCGATE_DO_COUNT:
		return pmcgate_hold_count(unit, held, reg->slot, op);
	case PMCGATE_DO_PROBE:
		op->value = pmcgate_hold_probe(unit, *held, reg->slot);
		return 0;
	case PMCGATE_DO_WRITE_CONTROL:
		return pmcgate_hold_write(unit, held, reg, op->value, op->mask);
	case PMCGATE_DO_WRITE_COUNTER:
		return pmcgate_hold_set_counter(unit, *held, reg->slot, op->value);
	case PMCGATE_DO_ENABLE:
		return pmcgate_hold_enable(unit, op->value);
	case PMCGATE_DO_RECLAIM:
		return pmcgate_hold_reclaim(unit, reg->slot, &op->value);
	case PMCGATE_DO_RELEASE:
		pmcgate_hold_release(unit, held, reg->slots, op->mask);
		return 0;
	case PMCGATE_DO_RELEASE_DRAM:
		pmcgate_dram_release(unit, held);
		return 0;
	default:
		return -EINVAL;
	}
}

/* Returns the operation's status, or -EREMOTE or -EAGAIN as counting/hold.h explains. */
static int run_step(struct pmcgate_plan *plan, struct pmcgate_unit *unit, u16 *held,
		    const struct pmcgate_step *step)
{
	struct pmcgate_op *op = step->op;

	op->time_ns = unit->now;
	if (unlikely(unit->down) && step->action < PMCGATE_DO_RELEASE)
		return unit->down & PMCGATE_DOWN_GONE ? -ENODEV : -ENXIO;
	if (likely(step->action == PMCGATE_DO_READ_COUNTER))
		return store_read(op, pmcgate_read_counter(&unit->io, step->counter));
	if (step->action == PMCGATE_DO_COUNT_DRAM)
		return pmcgate_dram_count(unit, held, &step->flows,
					  unlikely(step->repeats) ? U64_MAX : plan->ticket, op);
	return run_register_step(unit, held, step);
}

static noinline void fail_op(struct pmcgate_plan *plan, struct pmcgate_op *op, int status)
{
	op->status = status;
	if (op->kind != PMCGATE_OP_WRITE)
		op->value = 0;
	WRITE_ONCE(plan->failed, true);
}

/* Gives every step that has not run that status. Needs no lock. */
void pmcgate_slice_fail(struct pmcgate_plan *plan, struct pmcgate_slice *slice, int status)
{
	for (; slice->todo; slice->todo = slice->todo->next)
		fail_op(plan, slice->todo->op, status);
}

/* Until the slice ends, the chunk is full, or a step has to be run again in the next round. */
static void run_steps(struct pmcgate_plan *plan, struct pmcgate_slice *slice,
		      struct pmcgate_chunk *chunk)
{
	struct pmcgate_unit *unit = slice->unit;
	u16 *held = &plan->holder->held[unit->id];
	int cost = pmcgate_io_is_msr(&unit->io) ? 1 : CONFIG_OP_COST, room = chunk->room;
	struct pmcgate_step *step = slice->todo;

	unit->flush = slice->flush;
	for (; step && room > 0; step = step->next) {
		int status = run_step(plan, unit, held, step);

		room -= cost;
		step->op->status = 0;
		if (unlikely(status)) {
			slice->needs_home |= status == -EREMOTE;
			slice->needs_flush = status == -EAGAIN;
			if (status == -EREMOTE || status == -EAGAIN)
				break;
			fail_op(plan, step->op, status);
		}
		if (unlikely(unit->was_slow)) {
			unit->was_slow = false;
			unit->now = ktime_get_ns();
			unit->raw_now = 0;
			/* Programming a box is a whole chunk's work. */
			room = pmcgate_is_box(unit) ? 0 : room;
		}
	}
	slice->todo = step;
	*chunk = (struct pmcgate_chunk){ unit->now, unit->raw_now, room };
}

/* Runs as much of an unfinished slice as @chunk has room for. Needs interrupts off. */
void pmcgate_slice_run(struct pmcgate_plan *plan, struct pmcgate_slice *slice,
		       struct pmcgate_chunk *chunk)
{
	struct pmcgate_unit *unit = slice->unit;

	if (!raw_spin_trylock(&unit->lock)) {
		/* The wait can be long beside a short interval, so the time is taken again. */
		raw_spin_lock(&unit->lock);
		chunk->now = ktime_get_ns();
		chunk->raw_now = 0;
	}
	/* A revocation sets the flag before it takes this lock to give back what is held. */
	if (READ_ONCE(plan->holder->revoked)) {
		pmcgate_slice_fail(plan, slice, -EKEYREVOKED);
	} else if (pmcgate_unit_enter(unit, slice->needs_home, chunk->now, chunk->raw_now)) {
		/* If its home has moved since the round began, the next round goes there. */
		if (unit->at_home || !slice->needs_home)
			run_steps(plan, slice, chunk);
	} else if (unit->isolated) {
		pmcgate_slice_fail(plan, slice, -ENXIO);
	}
	raw_spin_unlock(&unit->lock);
}
