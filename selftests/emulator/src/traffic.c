// SPDX-License-Identifier: GPL-2.0
/* The traffic that really passes each channel, whoever counts it. */
#include "machine.h"

/* What a steady rate yields between two times, with no rounding that adds up. */
static uint64_t yield(uint32_t per_second, int64_t from_ns, int64_t to_ns)
{
	return muldiv64(to_ns, per_second, NANOSECONDS_PER_SECOND) -
	       muldiv64(from_ns, per_second, NANOSECONDS_PER_SECOND);
}

/*
 * Hardware sorts commands into kinds (or sub-channels) that a recipe must add
 * up. A quarter of the lines are of the second kind, so that missing one shows.
 */
static struct pair carry(uint64_t *total, uint64_t lines)
{
	uint64_t minor = (*total + lines) / 4 - *total / 4;

	*total += lines;
	return (struct pair){ { lines - minor, minor } };
}

static void deliver_ordered(struct channel *channel, uint64_t room)
{
	struct model_lines *ordered = &channel->ordered;
	uint64_t waiting = ordered->reads + ordered->writes;
	uint64_t lines = MIN(waiting, room), reads;

	if (!lines)
		return;
	reads = (__uint128_t)ordered->reads * lines / waiting;
	ordered->reads -= reads;
	ordered->writes -= lines - reads;
	channel->arrived.reads += reads;
	channel->arrived.writes += lines - reads;
}

/* The two times are on the clock that stands while the package sleeps. */
void channel_advance(struct channel *channel, int64_t from, int64_t to)
{
	const struct model_lines *rate = &channel->rate;
	struct model_lines *arrived = &channel->arrived;
	struct flow flow = { 0 };

	if (channel->is.faults & MODEL_FAULT_UNPOPULATED) {
		channel->ordered = (struct model_lines){ 0 };
	} else {
		deliver_ordered(channel, yield(MODEL_TOP_RATE - rate->reads - rate->writes, from, to));
		flow.reads = carry(&channel->total.reads, arrived->reads + yield(rate->reads, from, to));
		flow.writes = carry(&channel->total.writes,
				    arrived->writes + yield(rate->writes, from, to));
		flow.clocks = yield(machine.set.dram_mhz * 1000000, from, to);
	}
	*arrived = (struct model_lines){ 0 };
	if (channel->is.faults & MODEL_FAULT_DROPS_TRAFFIC)
		flow = (struct flow){ .clocks = flow.clocks };
	if (channel->is.faults & MODEL_FAULT_STOPPED)
		flow = (struct flow){ 0 };
	if (machine.uncore->count)
		machine.uncore->count(channel, &flow);
}

void die_sync(struct die *die)
{
	package_sync(die->package);
}
