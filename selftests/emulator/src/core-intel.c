// SPDX-License-Identifier: GPL-2.0
/* The registers of Intel's architectural PMU, versions 2 to 6. */
#include "machine.h"

#define PMC0			0x0c1
#define PLATFORM_INFO		0x0ce
#define MPERF			0x0e7
#define APERF			0x0e8
#define PERFEVTSEL0		0x186
#define OFFCORE_RSP0		0x1a6
#define FIXED_CTR0		0x309
#define PERF_METRICS		0x329
#define PERF_CAPABILITIES	0x345
#define FIXED_CTR_CTRL		0x38d
#define GLOBAL_STATUS		0x38e
#define GLOBAL_CTRL		0x38f
#define GLOBAL_STATUS_RESET	0x390
#define GLOBAL_STATUS_SET	0x391
#define A_PMC0			0x4c1
#define V6_PMC0			0x1900
#define V6_FIXED0		0x1980

#define LEGACY_COUNTERS		8
#define FIXED_SLOTS		3
#define V6_STEP			4
#define V6_SLOTS		32
#define FULL_WIDTH_WRITES	BIT_ULL(13)
#define HAS_METRICS		BIT_ULL(15)
#define GLOBAL_METRICS		BIT_ULL(48)
#define SELECT_ANY_THREAD	BIT_ULL(21)
#define STATUS_FLAGS		MAKE_64BIT_MASK(55, 9)
#define RDPMC_FIXED		BIT(30)
#define RDPMC_METRICS		BIT(29)
#define BUS_HZ			100000000

/* The top-down metrics come with the fourth fixed counter. They stay 0. */
static bool has_metrics(const struct core *core)
{
	return has_fixed(core, FIXED_SLOTS);
}

static uint64_t fixed_control_bits(const struct core *core)
{
	uint64_t bits = 0;

	for (unsigned int n = 0; n < MAX_FIXED; n++)
		bits |= has_fixed(core, n) ? MAKE_64BIT_MASK(4 * n, 4) : 0;
	return bits;
}

static bool general_select(struct core *core, struct access *access, unsigned int n)
{
	uint64_t valid = ONES(32) & ~(machine.set.pmu < 3 ? SELECT_ANY_THREAD : 0);

	if (n >= core->kind->general)
		return msr_absent(access);
	return msr_register(access, &core->general[n].control, valid);
}

static bool general_counter(struct core *core, struct access *access, unsigned int n)
{
	if (n >= core->kind->general)
		return msr_absent(access);
	return msr_register(access, &core->general[n].value, ONES(machine.set.width));
}

/* A write to the original address takes 32 bits and extends their sign. */
static bool narrow_counter(struct core *core, struct access *access, unsigned int n)
{
	if (n >= core->kind->general || !is_write(access) || access->backdoor)
		return general_counter(core, access, n);
	access->is.old = core->general[n].value;
	core->general[n].value = (int32_t)access->is.value & ONES(machine.set.width);
	return true;
}

static bool fixed_counter(struct core *core, struct access *access, unsigned int n)
{
	if (!has_fixed(core, n))
		return msr_absent(access);
	return msr_register(access, &core->fixed[n], ONES(machine.set.width));
}

static bool version6_register(struct core *core, struct access *access)
{
	unsigned int n;

	if (machine.set.pmu < 6)
		return msr_absent(access);
	if (msr_in(access, V6_FIXED0, V6_SLOTS * V6_STEP, &n))
		return n % V6_STEP ? false : fixed_counter(core, access, n / V6_STEP);
	n = access->is.address - V6_PMC0;
	if (n % V6_STEP > 1)
		return false;
	return (n % V6_STEP ? general_select : general_counter)(core, access, n / V6_STEP);
}

static bool global_register(struct core *core, struct access *access)
{
	uint64_t bits = 0, counters = core_counter_bits(core) | (has_metrics(core) ? GLOBAL_METRICS : 0);

	if (machine.set.pmu < 2)
		return msr_absent(access);
	switch (access->is.address) {
	case FIXED_CTR_CTRL:
		return msr_register(access, &core->fixed_control, fixed_control_bits(core));
	case GLOBAL_STATUS:
		return msr_constant(access, core->global_status);
	case GLOBAL_CTRL:
		return msr_register(access, &core->global_control, counters);
	case GLOBAL_STATUS_RESET:
		msr_register(access, &bits, counters | STATUS_FLAGS);
		core->global_status &= ~bits;
		return true;
	default:
		if (machine.set.pmu < 4)
			return false;
		msr_register(access, &bits, counters | STATUS_FLAGS);
		core->global_status |= bits;
		return true;
	}
}

bool intel_msr(struct core *core, struct access *access)
{
	unsigned int n;

	if (msr_in(access, PERFEVTSEL0, LEGACY_COUNTERS, &n))
		return general_select(core, access, n);
	if (msr_in(access, PMC0, LEGACY_COUNTERS, &n))
		return narrow_counter(core, access, n);
	if (msr_in(access, A_PMC0, LEGACY_COUNTERS, &n))
		return machine.set.full_width ? general_counter(core, access, n) : msr_absent(access);
	if (msr_in(access, FIXED_CTR0, LEGACY_COUNTERS, &n))
		return fixed_counter(core, access, n);
	if (msr_in(access, OFFCORE_RSP0, 2, &n)) {
		uint64_t valid = core->kind->offcore_bits.of[n];

		return valid ? msr_register(access, &core->offcore[n], valid) : msr_absent(access);
	}

	switch (access->is.address) {
	case FIXED_CTR_CTRL ... GLOBAL_STATUS_SET:
		return global_register(core, access);
	case V6_PMC0 ... V6_FIXED0 + V6_SLOTS * V6_STEP - 1:
		return version6_register(core, access);
	case PERF_METRICS:
		return has_metrics(core) ? msr_register(access, &(uint64_t){ 0 }, UINT64_MAX) :
					   msr_absent(access);
	case PERF_CAPABILITIES:
		return msr_constant(access, (machine.set.full_width ? FULL_WIDTH_WRITES : 0) |
					    (has_metrics(core) ? HAS_METRICS : 0));
	case PLATFORM_INFO:
		return msr_constant(access, CPU_HZ / BUS_HZ << 8);
	case MPERF:
	case APERF:
		return !is_write(access) && msr_constant(access, core->counted_cycles);
	default:
		return false;
	}
}

bool intel_rdpmc(struct core *core, uint32_t index, uint64_t *value)
{
	if (index < core->kind->general)
		*value = core->general[index].value;
	else if (has_fixed(core, index - RDPMC_FIXED))
		*value = core->fixed[index - RDPMC_FIXED];
	else
		return index == RDPMC_METRICS && has_metrics(core);
	return true;
}
