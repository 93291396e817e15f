// SPDX-License-Identifier: GPL-2.0
/* AMD: K10's northbridge events, the northbridge or data fabric's counters, and the UMC's. */
#include "machine.h"

#define LEGACY_CTL0		0xc0010000
#define LEGACY_CTR0		0xc0010004
#define FABRIC_CTL0		0xc0010240
#define UMC_CTL0		0xc0010800
#define FABRIC_SLOTS		16
#define UMC_SLOTS		128

#define SELECT_COMMON		(ONES(16) | SELECT_INTERRUPT | SELECT_ENABLE)
#define NORTHBRIDGE_BITS	(SELECT_COMMON | MAKE_64BIT_MASK(32, 9))
#define FABRIC_BITS		(SELECT_COMMON | MAKE_64BIT_MASK(32, 4) | MAKE_64BIT_MASK(59, 2))
#define FABRIC_V2_BITS		(SELECT_COMMON | MAKE_64BIT_MASK(24, 4) | MAKE_64BIT_MASK(32, 6))
#define UMC_BITS		(ONES(10) | UMC_ENABLE)
#define UMC_OVERFLOW		BIT_ULL(UNCORE_WIDTH)

#define DRAM_ACCESSES		0x0e0
#define CONTROLLER_REQUESTS	0x1f0
#define FABRIC_CHANNEL_STEP	0x40
#define FABRIC_CHANNEL0		0x007
#define FABRIC_UMASK		0x38
#define FABRIC_V2_CHANNEL0	0x01f
#define FABRIC_V2_LOCAL_READS	0x7fe
#define UMC_CLOCKS		0x00
#define UMC_CAS			0x0a

unsigned int fabric_counters(void)
{
	if (machine.uncore == &uncore_umc)
		return FABRIC_SLOTS;
	return machine.uncore == &uncore_fabric || machine.uncore == &uncore_northbridge ? 4 : 0;
}

uint32_t umc_bitmap(const struct die *die)
{
	uint32_t bitmap = 0;

	if (machine.uncore == &uncore_umc)
		for_each_channel(channel, die)
			bitmap |= channel->is.hidden ? 0 : BIT(channel->slot);
	return bitmap;
}

unsigned int umc_counters(const struct die *die)
{
	return machine.set.umc_counters ?: ctpop32(umc_bitmap(die)) * MODEL_BOX_COUNTERS;
}

static void describe(struct channel *channel, uint32_t control, uint32_t counter, unsigned int step,
		     unsigned int count)
{
	channel->is.unit = channel->die->lowest_cpu;
	channel->is.counters = MIN(count, MODEL_BOX_COUNTERS);
	for (unsigned int n = 0; n < channel->is.counters; n++) {
		channel->is.control[n] = control + step * n;
		channel->is.counter[n] = counter + step * n;
	}
}

static void build(struct die *die)
{
	uint32_t umc = UMC_CTL0;

	for_each_channel(channel, die) {
		if (machine.uncore == &uncore_k10) {
			describe(channel, LEGACY_CTL0, LEGACY_CTR0, 1, MODEL_BOX_COUNTERS);
		} else if (machine.uncore != &uncore_umc) {
			describe(channel, FABRIC_CTL0, FABRIC_CTL0 + 1, 2, MODEL_BOX_COUNTERS);
		} else if (!channel->is.hidden) {
			/* The controllers share the counters evenly, and any remainder is nobody's. */
			unsigned int each = umc_counters(die) / ctpop32(umc_bitmap(die));

			describe(channel, umc, umc + 1, 2, each);
			umc += 2 * each;
		}
	}
}

static uint64_t northbridge_lines(uint64_t select, unsigned int slot, const struct flow *flow)
{
	unsigned int event = extract64(select, 0, 8) | extract64(select, 32, 4) << 8;
	/* Three bits for each controller: page hits, misses and conflicts. */
	unsigned int umask = extract64(select, 8, 8), pages = extract32(umask, 3 * slot, 3);

	if (event == CONTROLLER_REQUESTS)
		return (umask & BIT(0) ? both(flow->writes) : 0) + (umask & BIT(1) ? both(flow->reads) : 0);
	if (event != DRAM_ACCESSES)
		return 0;
	return (pages & BIT(0) ? flow->reads.of[0] + flow->writes.of[0] : 0) +
	       (pages & BIT(1) ? flow->reads.of[1] : 0) + (pages & BIT(2) ? flow->writes.of[1] : 0);
}

static uint64_t fabric_lines(uint64_t select, unsigned int slot, const struct flow *flow)
{
	unsigned int event = extract64(select, 0, 8) | extract64(select, 32, 6) << 8 |
			     extract64(select, 59, 2) << 12;
	unsigned int umask = extract64(select, 8, 8) | extract64(select, 24, 4) << 8;

	event -= FABRIC_CHANNEL_STEP * slot;
	if (machine.uncore == &uncore_fabric)
		return event == FABRIC_CHANNEL0 && (umask & FABRIC_UMASK) == FABRIC_UMASK ?
		       both(flow->reads) + both(flow->writes) : 0;
	if (event != FABRIC_V2_CHANNEL0 || (umask & FABRIC_V2_LOCAL_READS) != FABRIC_V2_LOCAL_READS)
		return 0;
	return both(umask & BIT(0) ? flow->writes : flow->reads);
}

static void count_in(struct counter *counters, unsigned int count, const struct channel *channel,
		     const struct flow *flow)
{
	for (struct counter *counter = counters; counter < counters + count; counter++)
		if (counter->control & SELECT_ENABLE)
			counter_add(&counter->value, (machine.family < 0x17 ? northbridge_lines : fabric_lines)
				    (counter->control, channel->slot, flow), UNCORE_WIDTH);
}

/* Every core of a node sees the node's whole traffic. */
static void count_k10(struct channel *channel, const struct flow *flow)
{
	struct core *cores = &machine.core[channel->die->lowest_cpu];

	for (struct core *core = cores; core < cores + channel->die->cpus; core++)
		count_in(core->general, core->kind->general, channel, flow);
}

static void count_fabric(struct channel *channel, const struct flow *flow)
{
	count_in(channel->die->counter, fabric_counters(), channel, flow);
}

static void count_umc(struct channel *channel, const struct flow *flow)
{
	count_fabric(channel, flow);
	for (unsigned int n = 0; n < MODEL_BOX_COUNTERS; n++) {
		struct counter *counter = &channel->counter[n];
		uint8_t event = counter->control;
		unsigned int direction = extract64(counter->control, 8, 2);

		if (!(counter->control & UMC_ENABLE))
			continue;
		if (event == UMC_CLOCKS)
			counter->value += flow->clocks;
		if (event == UMC_CAS)
			counter->value += (direction & BIT(1) ? 0 : both(flow->reads)) +
					  (direction & BIT(0) ? 0 : both(flow->writes));
		/* It saturates instead of wrapping. */
		if (counter->value >= UMC_OVERFLOW)
			counter->value = UMC_OVERFLOW | ONES(UNCORE_WIDTH);
	}
}

/* Controls and counters alternate. */
static bool pair_access(struct access *access, struct channel *channel, struct counter *counter,
			uint64_t control_bits)
{
	die_sync(channel->die);
	if (access_fails(access, channel, access->is.address % 2))
		return true;
	if (access->is.address % 2 == 0)
		return msr_register(access, &counter->control, control_bits);
	return msr_register(access, &counter->value, ONES(UNCORE_WIDTH));
}

static bool msr(struct die *die, struct access *access)
{
	unsigned int n;

	if (msr_in(access, FABRIC_CTL0, 2 * FABRIC_SLOTS, &n)) {
		if (n / 2 >= fabric_counters())
			return msr_absent(access);
		return pair_access(access, die->channel, &die->counter[n / 2],
				   machine.uncore == &uncore_umc ? FABRIC_V2_BITS :
				   machine.uncore == &uncore_fabric ? FABRIC_BITS : NORTHBRIDGE_BITS);
	}
	if (!msr_in(access, UMC_CTL0, 2 * UMC_SLOTS, &n))
		return false;
	for_each_channel(channel, die)
		if (msr_in(access, channel->is.control[0], 2 * channel->is.counters, &n))
			return pair_access(access, channel, &channel->counter[n / 2], UMC_BITS);
	return msr_absent(access);
}

const struct uncore uncore_k10 = { "k10", build, count_k10, msr };
const struct uncore uncore_northbridge = { "northbridge", build, count_fabric, msr };
const struct uncore uncore_fabric = { "fabric", build, count_fabric, msr };
const struct uncore uncore_umc = { "umc", build, count_umc, msr };
