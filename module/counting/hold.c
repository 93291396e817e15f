// SPDX-License-Identifier: GPL-2.0
/* Who holds which control. Descriptors that want the same value share it. */
#include <linux/sched/smt.h>

#include "counting/clock.h"
#include "counting/counter.h"
#include "counting/hold.h"
#include "counting/merge.h"

/*
 * A unit has a timer, and its clock runs, only while something in it is held. The first
 * hold is taken at home. It also thaws a frozen box; a count tells how that went.
 */
void pmcgate_unit_add_hold(struct pmcgate_unit *unit)
{
	if (unit->nr_holds++)
		return;
	pmcgate_clock_check(unit);
	unit->longest_period = unit->usual_period;
	unit->period = pmcgate_clock_is_learning(unit) ? 1 : unit->longest_period;
	pmcgate_unit_set_timer(unit);
}

void pmcgate_unit_drop_hold(struct pmcgate_unit *unit)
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
void pmcgate_slot_add_holder(struct pmcgate_unit *unit, unsigned int slot)
{
	if (!pmcgate_slot(unit, slot)->holders++ && is_counter(slot))
		unit->counters[slot].total = 0;
	pmcgate_unit_add_hold(unit);
}

/* The last holder restores the control. */
void pmcgate_slot_drop_holder(struct pmcgate_unit *unit, unsigned int slot)
{
	struct pmcgate_control *control = pmcgate_slot(unit, slot);

	if (!--control->holders) {
		if (is_counter(slot)) {
			pmcgate_counter_restore(unit, &unit->counters[slot]);
			unit->counters[slot].merged = false;
		} else {
			pmcgate_control_restore(unit, control);
		}
		control->value = 0;
	}
	pmcgate_unit_drop_hold(unit);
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
	return used < unit->nr_for_users || held_by_users(counter);
}

static int check_general(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 value,
			 bool conflicts)
{
	if (!pmcgate_can_count(unit, counter, value))
		return -EOPNOTSUPP;
	if (conflicts || pmcgate_is_upper_half(counter))
		return -EBUSY;
	if (!has_room(unit, counter))
		return -ENOSPC;
	return pmcgate_needs_merge(unit, value) ? pmcgate_merge_save(unit, counter) : 0;
}

static int check_filter(const struct pmcgate_unit *unit, const struct pmcgate_control *filter,
			u64 value)
{
	if (unit->core->filters_shared && sched_smt_active())
		return -EOPNOTSUPP;
	return filter->value != value && pmcgate_control_has_outsider(unit, filter) ? -EBUSY : 0;
}

/*
 * Returns 0 if the descriptor may hold @value in @slot. The control is then still ours
 * and its counter's total up to date, or else the value to restore has been saved.
 */
static int prepare_take(struct pmcgate_unit *unit, u16 held, unsigned int slot, u64 value)
{
	struct pmcgate_control *control = pmcgate_slot(unit, slot);
	struct pmcgate_counter *counter = is_counter(slot) ? &unit->counters[slot] : NULL;
	/* Another descriptor holds another value. */
	bool conflicts = control->holders > !!(held & BIT(slot)) && control->value != value;
	int err = 0;

	if (slot < unit->nr_general)
		err = check_general(unit, counter, value, conflicts);
	else if (!counter)
		err = check_filter(unit, control, value);
	if (err || conflicts)
		return err ?: -EBUSY;

	/* An outsider may have taken it since we last looked. That disarms it. */
	if (control->armed)
		err = counter ? pmcgate_counter_update(unit, counter) :
				pmcgate_control_check(unit, control);
	if (err == -EIO)
		return err;
	if (control->armed)
		return 0;
	return counter ? pmcgate_counter_save(unit, counter) : pmcgate_control_save(unit, control);
}

/* After prepare_take(). */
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
		pmcgate_slot_add_holder(unit, slot);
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
		err = prepare_take(unit, *held, slot, new_value(control, value, mask));
		if (err)
			return err;
	}
	/* A frozen box has to be thawed before the first counter starts. */
	pmcgate_unit_add_hold(unit);
	for_each_set_bit(slot, &slots, PMCGATE_DRAM_SLOT)
		err = err ?: take(unit, held, slot, new_value(pmcgate_slot(unit, slot), value, mask));
	pmcgate_unit_drop_hold(unit);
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
	return prepare_take(unit, held, slot, counter->control.value) ?:
	       take(unit, &held, slot, counter->control.value) ?:
	       pmcgate_counter_set(unit, counter, value);
}

/* Sets global enable bits for a user, unless one would start a counter that an outsider stopped. */
int pmcgate_hold_enable(struct pmcgate_unit *unit, u64 global_bits)
{
	u64 clear = global_bits & ~pmcgate_read(&unit->io, unit->global);
	unsigned int i;

	for (i = 0; i < unit->nr_counters; i++)
		if (unit->counters[i].global_bit & clear &&
		    pmcgate_control_has_outsider(unit, &unit->counters[i].control))
			return -EBUSY;
	return pmcgate_enable(unit, global_bits);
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
static int require_held(struct pmcgate_unit *unit, u16 *held, unsigned int slot)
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
	int err = require_held(unit, held, slot);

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
		pmcgate_slot_drop_holder(unit, slot);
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
	bool is_perfs = !pmcgate_is_box(unit) && (pmcgate_control_read(unit, control) & interrupt ||
					pmcgate_merges_with_perf(unit, counter) ||
					pmcgate_counter_has_pebs(unit, counter));

	*reclaimed = !is_perfs && pmcgate_control_has_outsider(unit, control);
	if (!*reclaimed)
		return 0;
	control->armed = false;
	return pmcgate_control_write(unit, control, 0);
}
