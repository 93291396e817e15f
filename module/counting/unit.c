// SPDX-License-Identifier: GPL-2.0
/* The table of units, and getting to a unit's home CPU. Nothing here needs a unit's lock. */
#include <linux/ktime.h>
#include <linux/slab.h>

#include "counting/unit.h"

struct pmcgate_unit **pmcgate_units;
unsigned int pmcgate_nr_units;
DEFINE_PER_CPU(int, pmcgate_domain) = INT_MIN;	/* no unit's, until the CPU is online */

/* Unbound, so that a real-time task spinning on one CPU cannot make a counter wrap unseen. */
static struct workqueue_struct *timer_queue;

int pmcgate_units_init(void)
{
	pmcgate_units = kcalloc(nr_cpu_ids + PMCGATE_MAX_BOXES, sizeof(*pmcgate_units), GFP_KERNEL);
	if (!pmcgate_units)
		return -ENOMEM;
	timer_queue = alloc_workqueue("pmcgate", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!timer_queue) {
		kfree(pmcgate_units);
		return -ENOMEM;
	}
	pmcgate_nr_units = nr_cpu_ids;
	return 0;
}

/* The units have been freed. */
void pmcgate_units_exit(void)
{
	destroy_workqueue(timer_queue);
	kfree(pmcgate_units);
}

void pmcgate_unit_publish(struct pmcgate_unit *unit, unsigned int id)
{
	unit->id = id;
	unit->info.unit = id < nr_cpu_ids ? id : id - nr_cpu_ids;
	/* Pairs with pmcgate_unit(). */
	smp_store_release(&pmcgate_units[id], unit);
	if (id >= pmcgate_nr_units)
		WRITE_ONCE(pmcgate_nr_units, id + 1);
}

/* The first unit from *@id on, or NULL. */
struct pmcgate_unit *pmcgate_next_unit(unsigned int *id)
{
	for (; *id < READ_ONCE(pmcgate_nr_units); ++*id)
		if (pmcgate_unit(*id))
			return pmcgate_unit(*id);
	return NULL;
}

/* For a box whose home is isolated: @here, or one of the caller's @own CPUs that is beside it. */
int pmcgate_isolated_box_cpu(const struct pmcgate_unit *unit, int here, const struct cpumask *own)
{
	int cpu;

	if (own && !pmcgate_unit_is_beside(unit, here))
		for_each_cpu_and(cpu, own, cpu_online_mask)
			if (pmcgate_unit_is_beside(unit, cpu))
				return cpu;
	return here;
}

struct call {
	struct pmcgate_unit *unit;
	void (*fn)(struct pmcgate_unit *unit, void *arg);
	void *arg;
	bool ran;
};

static void call_here(void *arg)
{
	struct call *call = arg;
	struct pmcgate_unit *unit = call->unit;

	raw_spin_lock(&unit->lock);
	call->ran = pmcgate_unit_enter(unit, true, ktime_get_ns(), 0) && unit->at_home;
	if (call->ran)
		call->fn(unit, call->arg);
	raw_spin_unlock(&unit->lock);
}

/*
 * Runs @fn at home, under the unit's lock. Returns false if that would have taken an
 * isolated CPU outside @own. Needs interrupts on.
 */
bool pmcgate_unit_call(struct pmcgate_unit *unit, const struct cpumask *own,
		       void (*fn)(struct pmcgate_unit *unit, void *arg), void *arg)
{
	struct call call = { unit, fn, arg };
	bool moved;

	do {
		int here = get_cpu(), cpu = pmcgate_unit_cpu(unit, here, own);

		smp_call_function_single(cpu, call_here, &call, true);
		moved = cpu != pmcgate_unit_cpu(unit, here, own) || !READ_ONCE(unit->isolated);
		put_cpu();
	} while (!call.ran && moved);
	return call.ran;
}

/* Has the timer run after unit->period. */
void pmcgate_unit_set_timer(struct pmcgate_unit *unit)
{
	mod_delayed_work(timer_queue, &unit->timer, unit->period);
}
