// SPDX-License-Identifier: GPL-2.0
/* Who holds which control. Descriptors that want the same value share it. */
#include <linux/sched/smt.h>

#include "counting/clock.h"
#include "counting/control.h"
#include "counting/counter.h"
#include "counting/hold.h"
#include "counting/merge.h"

/*
 * A unit has a timer, and its clock runs, only while something in it is held. The first
 * hold is taken at home. It also thaws a frozen box; a count tells how that went.
 */
void pmcgate_unit_get(struct pmcgate_unit *unit)
{
	if (unit->nr_holds++)
		return;
	pmcgate_clock_check(unit);
	unit->period = pmcgate_clock_is_learning(unit) ? 1 : unit->longest_period;
	pmcgate_unit_set_timer(unit);
}

void pmcgate_unit_put(struct pmcgate_unit *unit)
{
	if (--unit->nr_holds)
		return;
	pmcgate_clock_stop(unit);
	cancel_delayed_work(&unit->timer);
}

static bool is_counter(unsigned int slot)
{
	return slot < PMCGATE_FILTER_SLOT;
}

/* Adds a holder to a control that is armed. */
void pmcgate_slot_get(struct pmcgate_unit *unit, unsigned int slot)
{
	if (!pmcgate_slot(unit, slot)->holders++ && is_counter(slot))
		unit->counters[slot].total = 0;
	pmcgate_unit_get(unit);
}

/* The last holder restores the control. */
void pmcgate_slot_put(struct pmcgate_unit *unit, unsigned int slot)
{
	struct pmcgate_control *control = pmcgate_slot(unit, slot);

	if (!--control->holders) {
		if (is_counter(slot))
			pmcgate_counter_restore(unit, &unit->counters[slot]);
		else
			pmcgate_control_restore(unit, control);
		control->value = 0;
		if (is_counter(slot))
			unit->counters[slot].merged = false;
	}
	pmcgate_unit_put(unit);
}

/* Whether this general counter counts the event that @value selects, and counts it right. */
bool pmcgate_can_count(const struct pmcgate_unit *unit, const struct pmcgate_counter *counter,
		       u64 value)
{
	const struct pmcgate_constraint *rule = unit->core ? unit->core->constraints : NULL;
	u16 event = (value & SEL_EVENT) | (value & SEL_AMD_EVENT_HIGH) >> 24;
	u8 umask = value >> 8;

	if (unit->core && unit->core->need_ring0 & BIT(counter->index) &&
	    (value & (SEL_ENABLE | SEL_RING0)) == SEL_ENABLE)
		return false;
	for (; rule && rule->last; rule++) {
		u16 code = rule->last > SEL_EVENT ? event : event & SEL_EVENT;

		if (code < rule->first || code > rule->last ||
		    (rule->umask && rule->umask != umask))
			continue;
		if (!(value & SEL_ENABLE))
			return rule->counters;
		return rule->counters & BIT(counter->index) &&
		       !(rule->corrupts_sibling && sched_smt_active());
	}
	return true;
}

static bool held_by_users(const struct pmcgate_counter *counter)
{
	return counter->control.holders > counter->recipe;
}

/* Users leave enough counters for the DRAM recipe, so that none can starve its readers. */
static bool has_room(const struct pmcgate_unit *unit, const struct pmcgate_counter *counter)
{
	unsigned int i, used = 0;

	for (i = 0; i < unit->nr_general; i++)
		used += held_by_users(&unit->counters[i]);
	return used < unit->spare || held_by_users(counter);
}

/* Returns 0 if the descriptor may hold @value in @slot, which is then armed or saved. */
static int check_take(struct pmcgate_unit *unit, u16 held, unsigned int slot, u64 value)
{
	struct pmcgate_control *control = pmcgate_slot(unit, slot);
	struct pmcgate_counter *counter = is_counter(slot) ? &unit->counters[slot] : NULL;
	bool has_other_holders = control->holders > !!(held & BIT(slot));

	if (slot < unit->nr_general && !pmcgate_can_count(unit, counter, value))
		return -EOPNOTSUPP;
	if (!counter && unit->core->filters_shared && sched_smt_active())
		return -EOPNOTSUPP;
	if (!counter && control->value != value && pmcgate_control_has_outsider(unit, control))
		return -EBUSY;
	if (has_other_holders && control->value != value)
		return -EBUSY;
	if (slot < unit->nr_general && !has_room(unit, counter))
		return -ENOSPC;
	if (slot < unit->nr_general && pmcgate_is_upper_half(counter))
		return -EBUSY;
	if (slot < unit->nr_general && pmcgate_needs_merge(unit, value)) {
		int err = pmcgate_merge_save(unit, counter);

		if (err)
			return err;
	}

	/* An outsider may have taken it since we last looked. That disarms it. */
	if (control->armed) {
		int err = counter ? pmcgate_counter_update(unit, counter) :
				    pmcgate_control_check(unit, control);

		if (err == -EIO)
			return err;
	}
	if (control->armed)
		return 0;
	return counter ? pmcgate_counter_save(unit, counter) : pmcgate_control_save(unit, control);
}

/* After check_take(). */
static int take(struct pmcgate_unit *unit, u16 *held, unsigned int slot, u64 value)
{
	struct pmcgate_control *control = pmcgate_slot(unit, slot);
	int err = 0;

	if (!control->armed || control->value != value)
		err = is_counter(slot) ? pmcgate_counter_arm(unit, &unit->counters[slot], value) :
					 pmcgate_filter_arm(unit, control, value, *held);
	else if (is_counter(slot))
		err = pmcgate_enable(unit, unit->counters[slot].global_bit);
	if (!err && !(*held & BIT(slot))) {
		*held |= BIT(slot);
		pmcgate_slot_get(unit, slot);
	}
	return err;
}

/* Bits outside @mask never come from the hardware, where perf leaves its interrupt bit. */
static u64 new_value(const struct pmcgate_control *control, u64 value, u64 mask)
{
	return ((mask ? control->value & ~mask : 0) | value) & control->field;
}

/* Of a register with fields: those that @mask touches; without one, those set or held. */
static bool write_names(const struct pmcgate_control *control, bool held, u64 value, u64 mask)
{
	if (control->field == U64_MAX)
		return true;
	return mask ? control->field & mask : control->field & value || held;
}

/* Writes a control or a filter: every field that the write names, or none. */
int pmcgate_hold_write(struct pmcgate_unit *unit, u16 *held, const struct pmcgate_register *reg,
		       u64 value, u64 mask)
{
	unsigned long slots = reg->slots;
	unsigned int slot;
	int err = 0;

	unit->was_slow = true;
	for_each_set_bit(slot, &slots, PMCGATE_DRAM_SLOT) {
		const struct pmcgate_control *control = pmcgate_slot(unit, slot);

		if (!write_names(control, *held & BIT(slot), value, mask)) {
			slots &= ~BIT(slot);
			continue;
		}
		err = check_take(unit, *held, slot, new_value(control, value, mask));
		if (err)
			return err;
	}
	pmcgate_unit_get(unit);
	for_each_set_bit(slot, &slots, PMCGATE_DRAM_SLOT)
		err = err ?: take(unit, held, slot, new_value(pmcgate_slot(unit, slot), value, mask));
	pmcgate_unit_put(unit);
	return err;
}

/* Writes a counter, for the sole holder of its control. */
int pmcgate_hold_set_counter(struct pmcgate_unit *unit, u16 held, unsigned int slot, u64 value)
{
	struct pmcgate_counter *counter = &unit->counters[slot];

	unit->was_slow = true;
	if (!(held & BIT(slot)))
		return -ENODATA;
	if (counter->control.holders > 1)
		return -EBUSY;
	return check_take(unit, held, slot, counter->control.value) ?:
	       take(unit, &held, slot, counter->control.value) ?:
	       pmcgate_counter_set(unit, counter, value);
}

/* The clock's or a control's raw value. A control of ours reads without the mark. */
u64 pmcgate_hold_read(struct pmcgate_unit *unit, const struct pmcgate_register *reg)
{
	const struct pmcgate_counter *counter;
	u64 raw;

	if (reg->info.role == PMCGATE_ROLE_CLOCK)
		return pmcgate_read_counter(&unit->io, &unit->clock.reg);
	raw = pmcgate_read(&unit->io, reg->info.address);
	if (!unit->mark || reg->info.role != PMCGATE_ROLE_CONTROL)
		return raw;
	counter = &unit->counters[reg->slot];
	return pmcgate_control_is_ours(&counter->control, raw) ? counter->control.value : raw;
}

/* A count needs the control and its filter held. A free-running counter is held by counting it. */
static int check_held(struct pmcgate_unit *unit, u16 *held, unsigned int slot)
{
	const struct pmcgate_counter *counter = &unit->counters[slot];
	u16 needed = BIT(slot);

	if (!counter->control.field)
		return take(unit, held, slot, 0);
	if (counter->filter)
		needed |= BIT(PMCGATE_FILTER_SLOT + (counter->filter - unit->filters));
	return needed & ~*held ? -ENODATA : 0;
}

/* Stores a counter's checked total and its generation in @op. */
int pmcgate_hold_count(struct pmcgate_unit *unit, u16 *held, unsigned int slot,
		       struct pmcgate_op *op)
{
	struct pmcgate_counter *counter = &unit->counters[slot];
	int err = check_held(unit, held, slot);

	if (err)
		return err;
	err = pmcgate_clock_check(unit);
	if (!err || err == -ESTALE)
		err = pmcgate_counter_update(unit, counter) ?: err;
	if (err == -ESTALE && pmcgate_counter_resume(unit, counter) == -EAGAIN)
		return -EAGAIN;
	op->value = counter->total;
	op->generation = counter->generation;
	return err;
}

/* Lets go of controls and filters. Works on a unit that is down too, where none is armed. */
void pmcgate_hold_release(struct pmcgate_unit *unit, u16 *held, unsigned long slots, u64 mask)
{
	unsigned int slot;

	slots &= *held;
	for_each_set_bit(slot, &slots, PMCGATE_DRAM_SLOT) {
		if (mask && !(pmcgate_slot(unit, slot)->field & mask))
			continue;
		pmcgate_slot_put(unit, slot);
		*held &= ~BIT(slot);
	}
}

enum pmcgate_user pmcgate_hold_probe(struct pmcgate_unit *unit, u16 held, unsigned int slot)
{
	const struct pmcgate_control *control = pmcgate_slot(unit, slot);

	if (pmcgate_control_has_outsider(unit, control))
		return PMCGATE_USER_OUTSIDE;
	if (slot < unit->nr_general && pmcgate_is_upper_half(&unit->counters[slot]))
		control = pmcgate_slot(unit, --slot);
	if (held & BIT(slot))
		return PMCGATE_USER_SELF;
	return control->holders ? PMCGATE_USER_OTHER : PMCGATE_USER_NONE;
}

/* Stops an outsider's counter, but no core counter of perf's: the kernel cleans up after that. */
int pmcgate_hold_reclaim(struct pmcgate_unit *unit, unsigned int slot, u64 *reclaimed)
{
	struct pmcgate_counter *counter = &unit->counters[slot];
	struct pmcgate_control *control = &counter->control;
	u64 interrupt = counter->bank->interrupt << counter->index * counter->bank->field_bits;
	bool is_perfs = !unit->type && (pmcgate_control_read(unit, control) & interrupt ||
					pmcgate_merges_with_perf(unit, counter) ||
					pmcgate_counter_has_pebs(unit, counter));

	*reclaimed = !is_perfs && pmcgate_control_has_outsider(unit, control);
	if (!*reclaimed)
		return 0;
	control->armed = false;
	return pmcgate_control_write(unit, control, 0);
}
