// SPDX-License-Identifier: GPL-2.0
/*
 * The DRAM recipe of a box: one more holder of its counters, on behalf of any number of
 * readers. Each of its events is a flow. A flow moves to whichever counter is free, and
 * keeps its total while it has none.
 *
 * A box is sampled as a whole. A call may use any sample that began after the call did,
 * so many processes that ask at once cost the accesses of two or three.
 */
#include <linux/ktime.h>

#include "counting/clock.h"
#include "counting/counter.h"
#include "counting/dram.h"
#include "counting/hold.h"

#define NOISE_LINES	4096	/* a controller without DIMMs counts about 0, but not exactly */

#define for_each_flow(flow, unit) for (flow = (unit)->flows; flow < (unit)->flows_end; flow++)

const struct pmcgate_counter pmcgate_no_counter;
static atomic64_t last_ticket;

/* A call takes a ticket when it begins. Needs no lock. */
u64 pmcgate_dram_ticket(void)
{
	return atomic64_inc_return(&last_ticket);
}

/* Returns 0 if the counter now counts @value for the recipe, else -EBUSY or -EIO. */
static int take_counter(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 value)
{
	struct pmcgate_control *control = &counter->control;
	int err = 0;

	if (counter->recipe || (control->holders && control->value != value))
		return -EBUSY;
	if (control->armed && pmcgate_counter_update(unit, counter) == -EIO)
		return -EIO;
	counter->recipe = true;
	if (!control->armed)
		err = pmcgate_counter_save(unit, counter) ?: pmcgate_counter_arm(unit, counter, value);
	counter->recipe = !err;
	return err;
}

/* Finds the flow a counter: from the highest down, since perf goes from the lowest up. */
static int attach(struct pmcgate_unit *unit, struct pmcgate_flow *flow)
{
	unsigned int index = flow - unit->flows;
	bool free_running = !unit->pmu->general.control_name;
	int slot = free_running ? index : unit->nr_general - 1;
	int lowest = free_running ? index : 0;
	int err;

	unit->was_slow = true;
	do
		err = take_counter(unit, &unit->counters[slot], unit->recipe->flows[index].control);
	while (err == -EBUSY && --slot >= lowest);
	if (err)
		return err;
	pmcgate_slot_add_holder(unit, slot);
	flow->counter = &unit->counters[slot];
	flow->count -= flow->counter->total;
	flow->counted_ns -= flow->counter->time;
	flow->generation -= flow->counter->generation;
	return 0;
}

static void detach(struct pmcgate_unit *unit, struct pmcgate_flow *flow)
{
	struct pmcgate_counter *counter = flow->counter;

	if (!counter)
		return;
	flow->count += counter->total;
	flow->counted_ns += counter->time;
	flow->generation += counter->generation;
	flow->counter = NULL;
	counter->recipe = false;
	pmcgate_slot_drop_holder(unit, counter - unit->counters);
}

/* Makes the descriptor a reader. The first starts the recipe. Returns 0 or -EREMOTE. */
int pmcgate_dram_hold(struct pmcgate_unit *unit, u16 *held)
{
	struct pmcgate_flow *flow;

	if (!unit->nr_readers && !unit->at_home)
		return -EREMOTE;
	*held |= BIT(PMCGATE_DRAM_SLOT);
	if (unit->nr_readers++)
		return 0;
	pmcgate_unit_add_hold(unit);
	for_each_flow(flow, unit) {
		flow->generation++;	/* nobody has counted since the last reader left */
		flow->waiting = flow - unit->flows >= unit->nr_general;
		if (!flow->waiting)
			attach(unit, flow);
	}
	unit->sample_ticket = 0;
	return 0;
}

/* Stops being a reader, if the descriptor is one. The last one has to be at home. */
void pmcgate_dram_release(struct pmcgate_unit *unit, u16 *held)
{
	struct pmcgate_flow *flow;

	if (!(*held & BIT(PMCGATE_DRAM_SLOT)))
		return;
	*held &= ~BIT(PMCGATE_DRAM_SLOT);
	if (--unit->nr_readers)
		return;
	for_each_flow(flow, unit) {
		if (flow->counter && flow->counter->control.armed)
			pmcgate_counter_update(unit, flow->counter);
		detach(unit, flow);
	}
	pmcgate_unit_drop_hold(unit);
}

/* The status of a flow that could not be counted. Finds it a counter for the next sample. */
static noinline int recover(struct pmcgate_unit *unit, struct pmcgate_flow *flow, int err)
{
	struct pmcgate_counter *counter = flow->counter;

	if (err == -EREMOTE || !unit->at_home)
		return -EREMOTE;
	if (counter && counter->control.armed) {
		pmcgate_enable(unit, counter->global_bit);
		return err;
	}
	detach(unit, flow);
	flow->generation++;
	err = attach(unit, flow);
	return counter || !err ? -ESTALE : err;
}

/* The last pair of controls that was read in MMIO, where one access gives two. */
struct control_pair {
	u32 address;
	u64 value;
};

static inline u64 read_control(const struct pmcgate_unit *unit,
			       const struct pmcgate_control *control, struct control_pair *pair)
{
	if (unit->io.space == PMCGATE_SPACE_MMIO && control->field) {
		u32 half;

		if (pair->address != ALIGN_DOWN(control->address, 8)) {
			pair->address = ALIGN_DOWN(control->address, 8);
			pair->value = pmcgate_read_pair(&unit->io, pair->address);
		}
		half = pair->value >> (control->address - pair->address) * BITS_PER_BYTE;
		if (pmcgate_control_is_ours(control, half))
			return half;
	}
	return pmcgate_control_read(unit, control);
}

/*
 * A silent channel is left out of every total, so it must not carry traffic. If it does
 * after all, it counts as having memory from then on. Returns the status of its flows.
 */
static noinline int watch_silent_box(struct pmcgate_unit *unit, int status)
{
	u64 noise = unit->flags & PMCGATE_BOX_EMPTY ? NOISE_LINES : 0;
	struct pmcgate_flow *flow;

	for_each_flow(flow, unit) {
		struct pmcgate_counter *counter = flow->counter;
		u64 before;

		if (!counter || !counter->control.armed)
			continue;
		before = counter->total;
		if (pmcgate_counter_update(unit, counter) == -EREMOTE)
			return -EREMOTE;
		if (counter->total - before > noise) {
			unit->clock.saw_traffic = true;
			pmcgate_clock_forget(unit);
			return -ESTALE;
		}
	}
	return status;
}

/* Reads all counters, then their controls. Returns 0 or -EREMOTE. */
static inline int sample_flows(struct pmcgate_unit *unit, int clock_status)
{
	struct control_pair pair = { };
	struct pmcgate_flow *flow;

	for_each_flow(flow, unit)
		if (flow->counter)
			flow->raw = pmcgate_counter_read(unit, flow->counter);
	unit->global_seen = 0;
	for_each_flow(flow, unit) {
		struct pmcgate_counter *counter = flow->counter;
		int err;

		if (likely(counter))
			err = pmcgate_counter_account(unit, counter, flow->raw,
						      read_control(unit, &counter->control, &pair));
		else
			err = flow->waiting ? 0 : -EBUSY;
		flow->status = unlikely(err) ? recover(unit, flow, err) : clock_status;
		if (unlikely(err) && flow->status == -EREMOTE)
			return -EREMOTE;
	}
	return 0;
}

/* Brings each flow's figures and status up to date, for the call @ticket. Returns 0 or -EREMOTE. */
int pmcgate_dram_sample(struct pmcgate_unit *unit, u64 ticket)
{
	u64 latest = atomic64_read(&last_ticket);
	struct pmcgate_flow *flow;
	int status;

	/* Later calls may use this sample, and its time has to lie within each of them. */
	if (unlikely(latest != ticket))
		unit->now = ktime_get_ns();
	status = pmcgate_clock_check(unit);
	unit->sample_ticket = 0;
	/* After a freeze, see to the counters too, so that the next count can succeed. */
	if (likely(!status) || status == -ESTALE) {
		if (sample_flows(unit, status))
			return -EREMOTE;
	} else {
		if (unit->clock.state == PMCGATE_CLOCK_SILENT)
			status = watch_silent_box(unit, status);
		if (status == -EREMOTE)
			return status;
		for_each_flow(flow, unit)
			flow->status = status;
	}
	unit->sample_ticket = latest;
	unit->sample_time = unit->now;
	return 0;
}

/* For the timer, at home: samples the box, and gives the other half of the flows their turn. */
void pmcgate_dram_keep_alive(struct pmcgate_unit *unit)
{
	struct pmcgate_flow *flow;

	pmcgate_dram_sample(unit, 0);
	if (!pmcgate_dram_rotates(unit))
		return;
	for_each_flow(flow, unit) {
		detach(unit, flow);
		flow->waiting = !flow->waiting;
	}
	for_each_flow(flow, unit) {
		if (flow->waiting)
			continue;
		unit->now = ktime_get_ns();
		attach(unit, flow);
	}
}
