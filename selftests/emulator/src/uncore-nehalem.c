// SPDX-License-Identifier: GPL-2.0
/* Nehalem-EP and Westmere-EP: eight counters in MSRs, shared by a package's channels. */
#include "machine.h"

#define GLOBAL_CONTROL	0x391
#define GLOBAL_STATUS	0x392
#define GLOBAL_CLEAR	0x393
#define CLOCK_COUNTER	0x394
#define CLOCK_CONTROL	0x395
#define COUNTER0	0x3b0
#define CONTROL0	0x3c0
#define COUNTERS	8

#define GLOBAL_CLOCK	BIT_ULL(32)
#define GLOBAL_ENABLES	(ONES(COUNTERS) | GLOBAL_CLOCK)
#define GLOBAL_PMI	(MAKE_64BIT_MASK(48, 6) | BIT_ULL(63))
#define CLOCK_ENABLE	BIT(0)
#define CLOCK_PMI	BIT(2)
#define CONTROL_BITS	(ONES(32) & ~(BIT(16) | BIT(19) | BIT(21)))

#define NORMAL_READS	0x2c
#define WRITES		0x2f

static void build(struct die *die)
{
	for_each_channel(channel, die) {
		struct model_channel *is = &channel->is;

		is->unit = die->lowest_cpu;
		is->counters = MODEL_BOX_COUNTERS;
		is->clock_control = CLOCK_CONTROL;
		is->clock_counter = CLOCK_COUNTER;
		for (unsigned int n = 0; n < MODEL_BOX_COUNTERS; n++) {
			is->control[n] = CONTROL0 + COUNTERS - MODEL_BOX_COUNTERS + n;
			is->counter[n] = COUNTER0 + COUNTERS - MODEL_BOX_COUNTERS + n;
		}
	}
}

static void count(struct channel *channel, const struct flow *flow)
{
	struct die *die = channel->die;

	for (unsigned int n = 0; n < COUNTERS; n++) {
		struct counter *counter = &die->counter[n];
		uint8_t event = counter->control, umask = counter->control >> 8;

		if (!(counter->control & SELECT_ENABLE && die->global_control & BIT(n) &&
		      umask & BIT(channel->slot)) || box_compares(channel, counter->control))
			continue;
		if (event == NORMAL_READS || event == WRITES)
			counter_add(&counter->value, both(event == WRITES ? flow->writes : flow->reads),
				    UNCORE_WIDTH);
	}
}

/* The clock is the uncore's own, and runs with or without DIMMs. */
static void sync_all(struct die *die)
{
	uint64_t ticks;

	die_sync(die);
	ticks = cycles_in(die->package->awake_ns);
	if (die->clock.control & CLOCK_ENABLE && die->global_control & GLOBAL_CLOCK &&
	    !(die->channel->is.faults & (MODEL_FAULT_NO_CLOCK | MODEL_FAULT_STOPPED)))
		counter_add(&die->clock.value, ticks - die->clock_synced, UNCORE_WIDTH);
	die->clock_synced = ticks;
}

static bool msr(struct die *die, struct access *access)
{
	uint64_t nothing = 0, valid = ONES(UNCORE_WIDTH), *value;
	unsigned int n;

	if (msr_in(access, COUNTER0, COUNTERS, &n)) {
		value = &die->counter[n].value;
	} else if (msr_in(access, CONTROL0, COUNTERS, &n)) {
		value = &die->counter[n].control;
		valid = CONTROL_BITS;
	} else if (access->is.address == GLOBAL_CONTROL) {
		value = &die->global_control;
		valid = GLOBAL_ENABLES | GLOBAL_PMI;
	} else if (access->is.address == CLOCK_COUNTER) {
		value = &die->clock.value;
	} else if (access->is.address == CLOCK_CONTROL) {
		value = &die->clock.control;
		valid = CLOCK_ENABLE | CLOCK_PMI;
	} else if (access->is.address == GLOBAL_STATUS || access->is.address == GLOBAL_CLEAR) {
		value = &nothing;
		valid = UINT64_MAX;
	} else {
		return false;
	}
	sync_all(die);
	return access_fails(access, die->channel, valid == ONES(UNCORE_WIDTH)) ||
	       msr_register(access, value, valid);
}

static void freeze(struct die *die, bool frozen)
{
	sync_all(die);
	die->global_control = frozen ? 0 : GLOBAL_ENABLES;
}

const struct uncore uncore_nehalem = {
	.name = "nehalem",
	.build = build,
	.count = count,
	.msr = msr,
	.freeze = freeze,
};
