// SPDX-License-Identifier: GPL-2.0
/*
 * A Zen counter adds at most 15 a cycle, which is too few for FLOPs. That event goes on an
 * even counter, and the odd one above it selects Merge, which joins the two.
 *
 * Merge changes its neighbour, so users never write it. It comes and goes with the event,
 * and the odd control is armed without having holders of its own.
 */
#include "counting/control.h"
#include "counting/merge.h"

bool pmcgate_needs_merge(const struct pmcgate_unit *unit, u64 value)
{
	return unit->core && unit->core->merged_event && value & SEL_ENABLE &&
	       (value & (SEL_EVENT | SEL_AMD_EVENT_HIGH)) == unit->core->merged_event;
}

/* Whether a counter is the upper half of a pair of perf's, which sets the interrupt bit. */
bool pmcgate_merges_with_perf(const struct pmcgate_unit *unit, const struct pmcgate_counter *odd)
{
	u64 below = odd->index & 1 ? pmcgate_control_read(unit, &odd[-1].control) : 0;

	return pmcgate_needs_merge(unit, below) && below & SEL_INTERRUPT;
}

/* Returns 0 if the upper half is ours or free. It changes no register. */
int pmcgate_merge_save(struct pmcgate_unit *unit, struct pmcgate_counter *counter)
{
	struct pmcgate_control *upper;

	if (counter->index + 1 >= unit->nr_general)
		return -EOPNOTSUPP;
	upper = &counter[1].control;
	/* The administrator may have denied it. */
	if (!pmcgate_find_register(unit, upper->address))
		return -EOPNOTSUPP;
	if (upper->holders)
		return -EBUSY;
	return pmcgate_control_check(unit, upper) ? pmcgate_control_save(unit, upper) : 0;
}

/* Makes the upper half merge, unless it does already. */
int pmcgate_merge_start(struct pmcgate_unit *unit, struct pmcgate_counter *counter)
{
	struct pmcgate_counter *upper = counter + 1;
	int err = pmcgate_merge_save(unit, counter);

	if (err || upper->control.armed)
		return err;
	/* If perf takes the even counter alone, Merge has to go soon. */
	unit->longest_period = min_t(unsigned long, unit->longest_period, HZ);
	unit->period = unit->longest_period;
	pmcgate_unit_set_timer(unit);
	/* It gives the top 16 bits of the even counter's value. */
	return pmcgate_write_counter(&unit->io, &upper->reg, 0) ?:
	       pmcgate_enable(unit, upper->global_bit) ?:
	       pmcgate_control_arm(unit, &upper->control, SEL_AMD_MERGE | SEL_ENABLE, 0);
}

/* Once our event has left the even counter. If perf has put its own pair there, Merge stays. */
void pmcgate_merge_stop(struct pmcgate_unit *unit, struct pmcgate_counter *counter)
{
	struct pmcgate_control *upper = &counter[1].control;

	if (pmcgate_needs_merge(unit, pmcgate_control_read(unit, &counter->control)))
		upper->armed = false;
	pmcgate_control_restore(unit, upper);
	upper->value = 0;
}
