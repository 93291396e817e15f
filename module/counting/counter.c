// SPDX-License-Identifier: GPL-2.0
/*
 * Checked 64-bit totals. No count succeeds while a control is not armed, and arming it
 * raises the generation. So nothing was lost between two counts of one generation.
 *
 * perf may take a counter of ours for the very event that it counts. We must then
 * leave it alone, so that visit has to leave a trace:
 *  - on a core, perf sets the interrupt bit, which we never do;
 *  - on an Intel box, our control has a mark: a bit that does not change the count;
 *  - on an AMD box, perf writes the counter, which we have preset to a high value.
 */
#include <linux/ktime.h>

#include "counting/counter.h"
#include "counting/merge.h"

/*
 * A reset shows as a step back only if the counter was higher than it can climb between
 * two reads. Bit 31 lets pmcgate_read_counter_since() do with the low dword.
 */
#define PRESET_HIGH	BIT_ULL(40)
#define PRESET		(PRESET_HIGH | BIT_ULL(31))

#define RDPMC_TOPDOWN_SLOTS	(BIT(30) + 3)

/* Occupancy events add dozens a cycle, but 40-bit counters are on slow, narrow cores. */
u8 pmcgate_counter_rate_shift(const struct pmcgate_unit *unit,
			      const struct pmcgate_counter *counter)
{
	if (unit->recipe && (counter->recipe || !counter->control.field))
		return unit->recipe->rate_shift;
	/* Half of a pair may add 255 a cycle. */
	if (unit->core && unit->core->merged_event && !(counter->index & 1))
		return 10;
	return counter->reg.mask >> 40 ? 8 : 4;
}

/* perf's precise events set no interrupt bit, so their control can equal ours. */
bool pmcgate_counter_has_pebs(const struct pmcgate_unit *unit,
			      const struct pmcgate_counter *counter)
{
	u64 enabled;

	if (unit->pmu != &pmcgate_intel_core || !boot_cpu_has(X86_FEATURE_PEBS))
		return false;
	enabled = pmcgate_read_msr(MSR_IA32_PEBS_ENABLE);
	return enabled != PMCGATE_NO_ANSWER && enabled & counter->global_bit;
}

/* perf leaves a core's counter just below its top, from where a reset would pass for a wrap. */
static bool shows_a_reset(const struct pmcgate_unit *unit, const struct pmcgate_counter *counter)
{
	return counter->last >= PRESET_HIGH &&
	       (pmcgate_is_box(unit) || counter->last <= counter->reg.mask / 2);
}

/* Whether we have set it high, nobody has written it since, and it has not wrapped. */
static bool is_preset(const struct pmcgate_counter *counter)
{
	return counter->preset && counter->last >= PRESET_HIGH;
}

/* Whether only the counter's value would show that an outsider has taken it for the same event. */
static bool is_told_by_value(const struct pmcgate_unit *unit, const struct pmcgate_counter *counter)
{
	return !unit->home_only && counter->control.field &&
	       counter->control.written == counter->control.value &&
	       (is_preset(counter) || !unit->pmu->mark);
}

/* Sets a counter of ours to a holder's value. The total is not affected. */
int pmcgate_counter_set(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 value)
{
	int err = pmcgate_write_counter(&unit->io, &counter->reg, value);

	if (!err) {
		counter->last = value;
		counter->preset = false;
	}
	return err;
}

/* Not every counter takes a value, or all 64 bits of one, so this reads it back. */
static void preset(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 value)
{
	u64 raw;

	pmcgate_write_counter(&unit->io, &counter->reg, value);
	raw = pmcgate_read_counter(&unit->io, &counter->reg);
	if (raw == PMCGATE_NO_ANSWER)
		return;
	counter->last = raw & counter->reg.mask;
	counter->preset = shows_a_reset(unit, counter);
	unit->flags &= ~PMCGATE_BOX_NO_PRESET;
	unit->flags |= counter->preset ? 0 : PMCGATE_BOX_NO_PRESET;
}

static bool wants_preset(const struct pmcgate_unit *unit, const struct pmcgate_counter *counter)
{
	/* A user who shares the counter may be subtracting raw values. */
	if (!counter->control.field || counter->control.holders > 1)
		return false;
	if (!pmcgate_is_box(unit))
		return unit->flush == PMCGATE_FLUSH_IMPOSSIBLE;
	return counter->recipe || !unit->pmu->mark;
}

/* Takes @raw as the value from which a counter of ours goes on. */
static void set_baseline(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 raw)
{
	counter->last = raw & counter->reg.mask;
	counter->time = unit->now;
	if (raw <= counter->ceiling)
		return;
	/* Once in 2^47 counts. What arrives between the read and this write is lost. */
	if (counter->bank->saturates)
		preset(unit, counter, PRESET);
	else if (counter->bank->never_overflows)
		pmcgate_counter_set(unit, counter, counter->last);
}

static void start_generation(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 raw)
{
	counter->generation++;
	set_baseline(unit, counter, raw);
	counter->preset = counter->last >= PRESET && shows_a_reset(unit, counter);
	if (!counter->preset && wants_preset(unit, counter))
		preset(unit, counter, PRESET);
}

/* Checks what else decides what the counter counts: its enable bit, filter or upper half. */
int pmcgate_counter_check_enables(struct pmcgate_unit *unit, struct pmcgate_counter *counter)
{
	if (counter->global_bit & ~unit->global_seen) {
		u64 global = pmcgate_read(&unit->io, unit->global);

		if (global == PMCGATE_NO_ANSWER)
			return -EIO;
		unit->global_seen = global;
		if (!(global & counter->global_bit))
			return -ESTALE;
	}
	if (unlikely(counter->merged))
		return pmcgate_control_check(unit, &counter[1].control);
	return counter->filter ? pmcgate_control_check(unit, counter->filter) : 0;
}

/* After a count was lost: gives up a counter that an outsider has, or may have. */
static int start_over(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 raw,
		      u64 raw_control)
{
	bool overwritten = raw < (is_preset(counter) ? PRESET_HIGH : counter->last);

	unit->was_slow = true;
	if ((overwritten && is_told_by_value(unit, counter)) ||
	    !pmcgate_control_is_ours(&counter->control, raw_control) ||
	    pmcgate_counter_has_pebs(unit, counter)) {
		counter->control.armed = false;
		counter->generation++;
		if (counter->merged)
			pmcgate_merge_stop(unit, counter);
	} else {
		start_generation(unit, counter, raw);
	}
	return -ESTALE;
}

/* The rest of pmcgate_counter_account(), after a check has failed with @err or left doubt. */
int pmcgate_counter_examine(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 raw,
			    u64 raw_control, int err)
{
	bool saturated = counter->bank->saturates && raw >= counter->reg.mask;

	if (err == -EIO || raw == PMCGATE_NO_ANSWER ||
	    (raw_control == PMCGATE_NO_ANSWER && counter->control.armed)) {
		counter->generation++;
		return -EIO;
	}
	if (!unit->at_home)
		return -EREMOTE;
	/* unit->now is from before the read. Only a later time can prove a step wrong. */
	if (err || saturated || !pmcgate_counter_can_reach(counter, raw, ktime_get_ns()))
		return start_over(unit, counter, raw, raw_control);
	pmcgate_counter_add(unit, counter, raw);
	set_baseline(unit, counter, raw);
	return 0;
}

/* Reads the counter and its control, for pmcgate_counter_account(). */
int pmcgate_counter_update(struct pmcgate_unit *unit, struct pmcgate_counter *counter)
{
	u64 raw = pmcgate_counter_read(unit, counter);

	return pmcgate_counter_account(unit, counter, raw,
				       pmcgate_control_read(unit, &counter->control));
}

/*
 * Before taking a counter: as pmcgate_control_save(). For a core's counter that perf may
 * have left, it returns -EAGAIN, on which batch/execute.c flushes the CPU and tries again.
 */
int pmcgate_counter_save(struct pmcgate_unit *unit, struct pmcgate_counter *counter)
{
	int err = pmcgate_control_save(unit, &counter->control);
	u64 raw;

	if (err || pmcgate_is_box(unit))
		return err;
	raw = pmcgate_read_counter(&unit->io, &counter->reg);
	/* perf counts up from below zero, except for top-down slots. */
	if (unit->flush == PMCGATE_FLUSH_UNTRIED)
		return raw || counter->reg.rdpmc == RDPMC_TOPDOWN_SLOTS ? -EAGAIN : 0;
	/* If a flush has spared such a value, perf has only paused an event that samples too often. */
	if (unit->flush == PMCGATE_FLUSH_DONE && raw != PMCGATE_NO_ANSWER &&
	    raw > counter->reg.mask / 2 && counter->control.saved & SEL_INTERRUPT)
		return -EBUSY;
	return 0;
}

static struct pmcgate_control *selected_filter(struct pmcgate_unit *unit,
					       const struct pmcgate_counter *counter)
{
	unsigned int i;

	for (i = 0; i < PMCGATE_MAX_FILTERS && !counter->bank->field_bits; i++)
		if (unit->filters[i].field &&
		    (u16)counter->control.value == unit->core->filter_select[i])
			return &unit->filters[i];
	return NULL;
}

/* Makes a counter count @value. It is armed and up to date, or was just saved. */
int pmcgate_counter_arm(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 value)
{
	struct pmcgate_control *control = &counter->control;
	/* The mark acts on the comparison with a threshold, so it is harmless only without one. */
	u64 mark = value & control->enable && !(value & SEL_THRESHOLD) ? unit->mark : 0;
	bool merges = pmcgate_needs_merge(unit, value);
	int err;

	unit->was_slow = true;
	counter->rate_shift = pmcgate_counter_rate_shift(unit, counter);
	if (!control->armed) {
		u64 raw = pmcgate_read_counter(&unit->io, &counter->reg);

		if (raw == PMCGATE_NO_ANSWER)
			return -EIO;
		start_generation(unit, counter, raw);
		/* Linux may zero it at any time, and nothing would show that. */
		if (!pmcgate_is_box(unit) && raw && wants_preset(unit, counter) && !counter->preset)
			return -EBUSY;
	}
	err = merges ? pmcgate_merge_start(unit, counter) : 0;
	if (err)
		return err;
	err = pmcgate_control_arm(unit, control, value, mark);
	if (counter->merged || merges) {
		if (err || !merges)
			pmcgate_merge_stop(unit, counter);
		counter->merged = err ? counter->merged : merges;
	}
	if (err)
		return err;
	counter->filter = selected_filter(unit, counter);
	/* If this fails, so does every count. */
	pmcgate_enable(unit, counter->global_bit);
	return 0;
}

/* Takes back the filter, control or enable bit that a counter has lost, if it is free again. */
int pmcgate_counter_resume(struct pmcgate_unit *unit, struct pmcgate_counter *counter)
{
	struct pmcgate_control *filter = counter->filter;

	if (filter && filter->holders && !filter->armed) {
		int err = pmcgate_control_save(unit, filter) ?:
			  pmcgate_filter_arm(unit, filter, filter->value, 0);

		if (err)
			return err;
	}
	if (!counter->control.armed)
		return pmcgate_counter_save(unit, counter) ?:
		       pmcgate_counter_arm(unit, counter, counter->control.value);
	pmcgate_enable(unit, counter->global_bit);
	return counter->merged ? pmcgate_merge_start(unit, counter) : 0;
}

/* Writes a filter that is armed or was just saved. That disturbs all its users but the writer. */
int pmcgate_filter_arm(struct pmcgate_unit *unit, struct pmcgate_control *filter, u64 value,
		       u16 writers_slots)
{
	unsigned int i;

	for (i = 0; i < unit->nr_general; i++) {
		struct pmcgate_counter *counter = &unit->counters[i];
		bool has_others = counter->control.holders > !!(writers_slots & BIT(i));

		if (counter->filter == filter && (!filter->armed || has_others))
			counter->generation++;
	}
	return pmcgate_control_arm(unit, filter, value, 0);
}

/* Puts the control back as it was, unless an outsider has taken the counter. */
void pmcgate_counter_restore(struct pmcgate_unit *unit, struct pmcgate_counter *counter)
{
	unit->was_slow = true;
	if (counter->control.armed && pmcgate_counter_has_pebs(unit, counter))
		counter->control.armed = false;
	if (counter->control.armed && is_told_by_value(unit, counter))
		pmcgate_counter_update(unit, counter);
	/* The next job on this CPU has no business with the last one's counts. */
	if (pmcgate_control_restore(unit, &counter->control) && !pmcgate_is_box(unit))
		pmcgate_counter_set(unit, counter, 0);
	if (counter->merged)
		pmcgate_merge_stop(unit, counter);
}
