// SPDX-License-Identifier: GPL-2.0
/* What happens to a whole unit: its timer, a descriptor's end, and leaving its hardware. */
#include "counting/clock.h"
#include "counting/counter.h"
#include "counting/dram.h"
#include "counting/hold.h"
#include "counting/merge.h"

/* Reads what is held, so that nothing wraps unseen. The generations carry what this finds. */
static void keep_alive(struct pmcgate_unit *unit, void *unused)
{
	unsigned int i;

	if (!unit->nr_holds)
		return;
	unit->period = unit->longest_period;
	pmcgate_unit_set_timer(unit);
	if (unit->down)
		return;
	if (unit->nr_readers)
		pmcgate_dram_keep_alive(unit);
	else
		pmcgate_clock_check(unit);
	for (i = 0; i < unit->nr_counters; i++)
		if (unit->counters[i].control.armed && !unit->counters[i].recipe &&
		    !pmcgate_is_upper_half(&unit->counters[i]))
			pmcgate_counter_update(unit, &unit->counters[i]);
}

/* Returns false once the clock has no more to learn. This only reads, so any CPU will do. */
static bool learn_clock(struct pmcgate_unit *unit)
{
	bool learning;

	raw_spin_lock_irq(&unit->lock);
	learning = unit->nr_holds && !unit->down && unit->period < unit->longest_period;
	if (learning) {
		if (pmcgate_clock_is_learning(unit))
			pmcgate_clock_learn(unit);
		unit->period = pmcgate_clock_is_learning(unit) ?
			       min(2 * unit->period, unit->longest_period) : unit->longest_period;
		pmcgate_unit_set_timer(unit);
	}
	raw_spin_unlock_irq(&unit->lock);
	return learning;
}

/* The work of unit->timer. It takes the lock, and never interrupts an isolated CPU for a box. */
void pmcgate_unit_timer(struct work_struct *work)
{
	struct pmcgate_unit *unit = container_of(work, struct pmcgate_unit, timer.work);

	if (!learn_clock(unit) && !pmcgate_unit_call(unit, NULL, keep_alive, NULL) &&
	    READ_ONCE(unit->nr_holds))
		pmcgate_unit_set_timer(unit);
}

static void release_all(struct pmcgate_unit *unit, void *held)
{
	pmcgate_hold_release(unit, held, ~0UL, 0);
	pmcgate_dram_release(unit, held);
}

/* Gives back all that a descriptor holds in the unit. Takes the lock; needs interrupts on. */
void pmcgate_unit_release(struct pmcgate_unit *unit, u16 *held, const struct cpumask *own)
{
	u16 slots;

	/* The lock waits out an operation that began before a revocation. */
	raw_spin_lock_irq(&unit->lock);
	/* All but the last reader leave without a write, and so without an IPI. */
	if (unit->nr_readers > 1)
		pmcgate_dram_release(unit, held);
	slots = *held;
	raw_spin_unlock_irq(&unit->lock);
	/* The registers have to be restored even if that takes another's isolated CPU. */
	if (slots && !pmcgate_unit_call(unit, own, release_all, held))
		pmcgate_unit_call(unit, cpu_online_mask, release_all, held);
}

/* Leaves the hardware as it was found. The holders stay, and resume when they can. */
void pmcgate_unit_park(struct pmcgate_unit *unit)
{
	unsigned int i;

	for (i = 0; i < unit->nr_counters; i++)
		pmcgate_counter_restore(unit, &unit->counters[i]);
	for (i = 0; i < PMCGATE_MAX_FILTERS; i++)
		pmcgate_control_restore(unit, &unit->filters[i]);
	for (i = 0; unit->recipe && i < unit->recipe->nr_flows; i++)
		unit->flows[i].generation++;
	unit->sample_ticket = 0;
	pmcgate_clock_stop(unit);
}
