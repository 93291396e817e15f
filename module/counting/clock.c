// SPDX-License-Identifier: GPL-2.0
/*
 * Finding freezes. Another tool can freeze a box. It then looks idle, and the register
 * that froze it cannot be read. But its DRAM clock stops too, so we compare the ticks
 * with the elapsed time. The clock also stops while the package sleeps, when there is
 * no traffic to lose; the residency MSRs tell for how long.
 *
 * Each read of the clock lies between two timestamps. Of two reads, the outer pair gives
 * a rate that the clock has at least, and the inner pair a time that has passed at
 * least. So a delay beside a read can never pass for a freeze. The timestamps are raw
 * ones, since NTP may slew CLOCK_MONOTONIC by far more than we look for.
 */
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/math64.h>
#include <asm/tsc.h>

#include "counting/clock.h"
#include "counting/counter.h"

#define CHECK_NS	(100 * NSEC_PER_USEC)	/* reads cannot resolve 1% of less */
#define TRIAL_US	30			/* for a first look at the rate */
#define TRIAL_TRIES	3
#define PRECISE_NS	(128 * NSEC_PER_MSEC)	/* an interval that gives the rate well enough */
#define RESIDENCY_NS	(10 * NSEC_PER_SEC)	/* older sleep must not excuse a new freeze */
#define MOST_TICKS_A_NS	8

bool pmcgate_perf_has_uncore;

static __always_inline bool read_clock(struct pmcgate_unit *unit, struct pmcgate_clock_reading *reading)
{
	const struct pmcgate_clock *clock = &unit->clock;
	u64 expected;

	/* The timestamp after one box's read serves as the one before the next box's. */
	reading->before = max(unit->raw_now ?: ktime_get_raw_ns(), clock->last.after);
	expected = mul_u64_u32_shr(reading->before - clock->last.before + PMCGATE_SLACK_NS,
				   clock->rate, PMCGATE_RATE_SHIFT);
	reading->ticks = pmcgate_read_counter_since(&unit->io, &clock->reg, clock->last.ticks,
						    expected ? expected + expected / 8 : U64_MAX);
	reading->after = ktime_get_raw_ns();
	unit->raw_now = reading->after;
	return reading->ticks != PMCGATE_NO_ANSWER;
}

static u32 rate_of(u64 ticks, u64 ns)
{
	while (ticks >> (63 - PMCGATE_RATE_SHIFT)) {
		ticks /= 2;
		ns = DIV_ROUND_UP_ULL(ns, 2);
	}
	return min_t(u64, div64_u64(ticks << PMCGATE_RATE_SHIFT, ns ?: 1), U32_MAX);
}

/* How long the package has slept since the last call; 0 if this CPU cannot tell. */
static u64 measure_sleep(struct pmcgate_unit *unit)
{
	struct pmcgate_clock *clock = &unit->clock;
	u64 earlier = clock->residency, c3, c6;

	clock->residency = PMCGATE_NO_ANSWER;
	clock->residency_time = unit->now;
	if (!pmcgate_unit_is_beside(unit, smp_processor_id()) || !tsc_khz)
		return 0;
	/* Both count at the rate of the TSC. Later CPUs have no C3. */
	c3 = pmcgate_read_msr(MSR_PKG_C3_RESIDENCY);
	c6 = pmcgate_read_msr(MSR_PKG_C6_RESIDENCY);
	if (c6 == PMCGATE_NO_ANSWER)
		return 0;
	clock->residency = c6 + (c3 == PMCGATE_NO_ANSWER ? 0 : c3);
	if (clock->residency <= earlier)
		return 0;
	return mul_u64_u32_div(clock->residency - earlier, NSEC_PER_MSEC, tsc_khz);
}

/*
 * Watches the clock for a moment, and leaves a new baseline. Returns 0 if it ticks or
 * its package sleeps, -ESTALE if it stands, or -EIO.
 */
static int try_clock(struct pmcgate_unit *unit)
{
	struct pmcgate_clock *clock = &unit->clock;
	struct pmcgate_clock_reading first;
	u64 ticks, least_ns = 0, most_ns = U64_MAX, slept_ns;
	unsigned int try;

	/* An SMI beside a read makes the two bounds too wide to be of use. */
	for (try = 0; try < TRIAL_TRIES && most_ns - least_ns > least_ns / 4; try++) {
		measure_sleep(unit);
		unit->raw_now = 0;
		if (!read_clock(unit, &first))
			return -EIO;
		clock->last = first;
		udelay(TRIAL_US);
		unit->raw_now = 0;
		if (!read_clock(unit, &clock->last))
			return -EIO;
		slept_ns = measure_sleep(unit);
		least_ns = clock->last.before - first.after;
		most_ns = clock->last.after - first.before;
	}
	clock->lesson = clock->last;
	ticks = (clock->last.ticks - first.ticks) & clock->reg.mask;
	if (slept_ns)
		return 0;
	if (!ticks || ticks > most_ns * MOST_TICKS_A_NS)
		return -ESTALE;
	/* A rate above the most that it can have now is out of date. */
	if (clock->rate < rate_of(ticks, most_ns) || clock->rate > rate_of(ticks + 1, least_ns)) {
		clock->rate = rate_of(ticks, most_ns);
		clock->rate_is_precise = false;
	}
	return 0;
}

/*
 * Borrows a free counter to count clock ticks, with @mark in its control. Returns 0 if it
 * counts, -EBUSY if none is free, and another errno if it does not count.
 */
static int try_counter(struct pmcgate_unit *unit, u64 mark)
{
	struct pmcgate_counter *counter = &unit->counters[unit->nr_general - 1];
	struct pmcgate_control *control = &counter->control;
	u64 before;
	int err;

	while (control->holders || pmcgate_control_save(unit, control)) {
		if (counter == unit->counters)
			return -EBUSY;
		control = &(--counter)->control;
	}
	before = pmcgate_read_counter(&unit->io, &counter->reg);
	err = pmcgate_control_arm(unit, control, unit->pmu->ticks_event, mark);
	udelay(1);
	/* Ticks come about once a nanosecond. A mark that counts edges would give one. */
	if (!err && ((pmcgate_read_counter(&unit->io, &counter->reg) - before) &
		     counter->reg.mask) < NSEC_PER_USEC / 16)
		err = -ESTALE;
	pmcgate_control_restore(unit, control);
	control->value = 0;
	return err;
}

/* For a box that runs. No source promises that the mark is harmless, so this finds out. */
static void try_mark(struct pmcgate_unit *unit)
{
	if (unit->mark)
		return;
	unit->flags &= ~PMCGATE_BOX_NO_MARK;
	if (try_counter(unit, unit->pmu->mark))
		unit->flags |= PMCGATE_BOX_NO_MARK;
	else
		unit->mark = unit->pmu->mark;
}

/* Whether the box counts. Returns as try_clock(). */
static int try_box(struct pmcgate_unit *unit)
{
	struct pmcgate_clock *clock = &unit->clock;
	int err = try_clock(unit);

	if (!err) {
		clock->state = PMCGATE_CLOCK_TICKING;
		unit->flags &= ~PMCGATE_BOX_NO_CLOCK;
	} else if (err == -ESTALE && (!try_counter(unit, 0) || (clock->saw_traffic && !clock->rate))) {
		clock->state = PMCGATE_CLOCK_NONE;
		unit->flags |= PMCGATE_BOX_NO_CLOCK;
		err = 0;
	}
	if (!err)
		try_mark(unit);
	return err;
}

/*
 * Lifts a freeze of the whole die, unless a clock shows that there is none. Returns
 * -EBUSY if an outsider uses any of its boxes, and may have frozen them on purpose.
 * The other boxes are only read, so their locks are not needed.
 */
static int thaw_die(struct pmcgate_unit *unit)
{
	const struct pmcgate_unit *box;
	bool has_outsider = false;
	unsigned int id;

	pmcgate_for_each_box(box, id) {
		u64 ticks;

		if (box->domain != unit->domain || !box->pmu->clock || READ_ONCE(box->down))
			continue;
		ticks = pmcgate_read_counter(&box->io, &box->clock.reg);
		has_outsider |= pmcgate_box_has_outsider(box);
		if (ticks != pmcgate_read_counter(&box->io, &box->clock.reg))
			return 0;
	}
	if (has_outsider)
		return -EBUSY;
	if (unit->type->thaw_msr && pmcgate_unit_is_beside(unit, smp_processor_id()))
		pmcgate_write_msr(unit->type->thaw_msr, unit->type->thaw_value);
	return 0;
}

/*
 * Enables the clock, and unfreezes the box if nobody else uses it. Returns 0 if the box
 * counts, -EBUSY if an outsider may hold it frozen, -ESTALE if it stands for no known
 * reason, or -EIO.
 */
static int get_box_running(struct pmcgate_unit *unit)
{
	struct pmcgate_control *control = &unit->clock.control;
	int err = pmcgate_control_check(unit, control);

	/* If an outsider has enabled the clock, that serves us too. */
	if (err == -ESTALE && !pmcgate_control_save(unit, control))
		pmcgate_control_arm(unit, control, control->enable, 0);
	err = try_box(unit);
	if (err != -ESTALE)
		return err;
	if (pmcgate_box_has_outsider(unit))
		return -EBUSY;
	pmcgate_write(&unit->io, unit->pmu->box_control, unit->pmu->box_run);
	err = try_box(unit);
	return err == -ESTALE ? thaw_die(unit) ?: try_box(unit) : err;
}

static int silent_status(const struct pmcgate_unit *unit)
{
	return unit->flags & PMCGATE_BOX_POPULATED ? -EIO : -ENOMEDIUM;
}

/* Starts a new generation in which the clock vouches for the counts. Returns their status. */
static noinline int start(struct pmcgate_unit *unit)
{
	struct pmcgate_clock *clock = &unit->clock;
	int err;

	if (!unit->at_home)
		return -EREMOTE;
	unit->was_slow = true;
	clock->state = PMCGATE_CLOCK_TO_START;
	clock->due = 0;
	pmcgate_disturb(unit, 0);
	err = unit->flags & PMCGATE_BOX_EMPTY && !clock->saw_traffic ? -ENOMEDIUM :
								       get_box_running(unit);
	if (err == -ESTALE && !clock->rate && !(unit->flags & PMCGATE_BOX_NO_CLOCK)) {
		/* It has never run. A box that takes no write is dead, but an empty one does. */
		err = clock->control.armed || pmcgate_control_has_outsider(unit, &clock->control) ?
		      -ENOMEDIUM : -EIO;
	}
	if (err == -ENOMEDIUM) {
		clock->state = PMCGATE_CLOCK_SILENT;
		return silent_status(unit);
	}
	if (err == -EBUSY)
		return -ESTALE;
	return err ? -EIO : 0;
}

/* A freeze may go unseen for 1/128 of a short interval, and for 1/2048 from a second on. */
static inline bool has_enough_ticks(const struct pmcgate_clock *clock, u64 ticks, u64 ns,
				    u64 slept_ns)
{
	/* The clock may stop a little before the package counts as asleep, and start after. */
	u64 excused_ns = max(ns / 2048, min_t(u64, ns / 128, NSEC_PER_SEC / 2048)) +
			 slept_ns + slept_ns / 16;

	return ns <= excused_ns ||
	       (ticks && ticks >= mul_u64_u32_shr(ns - excused_ns, clock->rate, PMCGATE_RATE_SHIFT));
}

/*
 * Refines the rate from the ticks since the last call, and judges nothing. The timer calls
 * this at growing distances, so that the first long interval is checked as sharply as any.
 */
void pmcgate_clock_learn(struct pmcgate_unit *unit)
{
	struct pmcgate_clock *clock = &unit->clock;
	struct pmcgate_clock_reading reading;
	u64 ticks, most_ns;

	unit->raw_now = 0;
	if (!read_clock(unit, &reading))
		return;
	ticks = (reading.ticks - clock->lesson.ticks) & clock->reg.mask;
	most_ns = reading.after - clock->lesson.before;
	clock->lesson = reading;
	if (ticks > most_ns * MOST_TICKS_A_NS)
		return;
	clock->rate_is_precise = most_ns >= PRECISE_NS && has_enough_ticks(clock, ticks, most_ns, 0);
	clock->rate = max(clock->rate, rate_of(ticks, most_ns));
}

/*
 * An interval fell short. If the one before did so at the very same rate, and nobody
 * else uses the box, the clock has become slower by too little for try_clock() to see.
 */
static void note_shortfall(struct pmcgate_unit *unit, u32 rate)
{
	struct pmcgate_clock *clock = &unit->clock;

	if (rate < clock->rate && abs((s32)(rate - clock->short_rate)) < rate / 1024 &&
	    !pmcgate_box_has_outsider(unit))
		clock->rate = rate;
	clock->short_rate = rate;
}

/* Compares the ticks since the last check with the time. Returns 0, -ESTALE or -EREMOTE. */
static inline int compare_with_time(struct pmcgate_unit *unit)
{
	struct pmcgate_clock *clock = &unit->clock;
	struct pmcgate_clock_reading reading;
	u64 ticks, least_ns, most_ns, slept_ns = 0;

	if (!read_clock(unit, &reading))
		return -ESTALE;
	ticks = (reading.ticks - clock->last.ticks) & clock->reg.mask;
	least_ns = reading.before - clock->last.after;
	most_ns = reading.after - clock->last.before;
	if (ticks > most_ns * MOST_TICKS_A_NS)
		return -ESTALE;

	if (unlikely(!has_enough_ticks(clock, ticks, least_ns, 0) ||
		     unit->now - clock->residency_time > RESIDENCY_NS)) {
		if (!unit->at_home)
			return -EREMOTE;
		slept_ns = measure_sleep(unit);
		if (!has_enough_ticks(clock, ticks, least_ns, slept_ns)) {
			note_shortfall(unit, rate_of(ticks, most_ns));
			return -ESTALE;
		}
	}
	if (ticks > mul_u64_u32_shr(most_ns, clock->rate + 1, PMCGATE_RATE_SHIFT))
		clock->rate = rate_of(ticks, most_ns);
	clock->short_rate = 0;
	clock->last = reading;
	clock->due = unit->now + CHECK_NS;
	return 0;
}

/* pmcgate_clock_check() for a unit that has a clock. */
int pmcgate_clock_examine(struct pmcgate_unit *unit)
{
	int err;

	switch (unit->clock.state) {
	case PMCGATE_CLOCK_TICKING:
		err = unit->now < unit->clock.due ? 0 : compare_with_time(unit);
		return err == -ESTALE ? start(unit) ?: err : err;
	case PMCGATE_CLOCK_TO_START:
		return start(unit);
	default:
		return silent_status(unit);
	}
}

/*
 * perf enables the clock with the only value that there is, so nothing shows whether it
 * uses it too. The clock is therefore left running for as long as perf's driver is loaded.
 */
void pmcgate_clock_stop(struct pmcgate_unit *unit)
{
	pmcgate_clock_forget(unit);
	if (!unit->down && unit->clock.control.armed && !READ_ONCE(pmcgate_perf_has_uncore) &&
	    !pmcgate_box_has_outsider(unit))
		pmcgate_control_restore(unit, &unit->clock.control);
}
