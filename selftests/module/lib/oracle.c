// SPDX-License-Identifier: GPL-2.0
#include "oracle.h"
#include "registers.h"

#define SAFE_UNCORE_SELECT (SELECT_EVENT | SELECT_EDGE | SELECT_ENABLE | SELECT_INVERT | \
			    SELECT_THRESHOLD)
#define SAFE_CORE_SELECT   (SAFE_UNCORE_SELECT | SELECT_USER | SELECT_KERNEL)
#define SAFE_FIXED_CONTROL 0x3333	/* user and kernel, of four counters */
#define AMD_EVENT_HIGH	   (0xfull << 32)
#define ZEN4_EVENT_HIGH	   (0x3full << 32)
#define ZEN4_UMASK_HIGH	   (0xfull << 24)
#define UMC_SELECT	   (0x3ff | BIT(31))
#define BOX_ARM_FREEZE	   BIT(16)
#define BOX_MUST_BE_ONE	   (BIT(16) | BIT(17))

const struct msr_range dangerous_msrs[] = {
	{ MSR_DS_AREA, 1 },
	{ 0x3f1, 2 }, { 0x3f6, 2 }, { 0x14c1, 8 }, { 0x1309, 4 },	/* PEBS */
	{ 0x1d9, 1 },						/* DEBUGCTL */
	{ 0x390, 1 }, { 0xc0000302, 2 },			/* overflow status */
	{ 0x1902, 2 }, { 0x1906, 2 },				/* reload settings */
	{ 0x1c8, 1 }, { 0x14ce, 1 }, { 0x570, 1 }, { 0xc000010e, 2 },	/* tracing */
	{ 0xc0011030, 10 },					/* IBS */
	{ 0xe01, 1 },						/* interrupt routing */
	{ 0x1a0, 1 }, { 0x10f, 1 }, { 0x39c, 1 }, { 0xc0010015, 1 },	/* machine-wide */
	{ 0x611, 1 }, { 0x619, 1 }, { 0x639, 1 }, { 0x641, 1 }, { 0x64d, 1 },	/* energy */
	{ 0xc001029a, 2 }, { 0xc001007a, 1 },
	{ 0xe7, 2 }, { 0xc00000e7, 2 }, { 0x64e, 1 }, { 0x198, 2 },	/* frequency */
	{ 0x19c, 1 },						/* temperature */
	{ 0x40, 8 }, { 0x60, 8 }, { 0x680, 32 }, { 0x6c0, 32 }, { 0xdc0, 32 },	/* branches */
	{ 0x1200, 32 }, { 0x1500, 32 }, { 0x1600, 32 }, { 0x1db, 4 }, { 0xc0010300, 32 },
	{ 0x396, 1 },						/* address match */
	{ 0x4f, 1 },						/* serial number */
};

const size_t nr_dangerous_msrs = ARRAY_SIZE(dangerous_msrs);

static bool model_among(struct cpu_id cpu, const uint8_t *models, size_t nr)
{
	while (nr--)
		if (models[nr] == cpu.model)
			return !cpu.amd && cpu.family == 6;
	return false;
}

#define IS(cpu, ...) \
	model_among(cpu, (const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

#define NEHALEM		0x1a, 0x1e, 0x1f
#define WESTMERE	0x25, 0x2c
#define SANDY_EP	0x2d
#define IVY_EP		0x3e
#define HASWELL_EP	0x3f, 0x4f, 0x56	/* and Broadwell */
#define SKYLAKE_SP	0x55
#define ICELAKE_SP	0x6a, 0x6c
#define SAPPHIRE	0x8f, 0xcf
#define GRANITE		0xad, 0xae
#define SIERRA		0xaf, 0xb6, 0xdd	/* and Clearwater Forest */

/* The index of @address among @nr registers that lie @stride apart, or -1. */
static int index_of(uint32_t address, uint32_t first, uint32_t nr, uint32_t stride)
{
	uint32_t offset = address - first;

	return offset < nr * stride && offset % stride == 0 ? (int)(offset / stride) : -1;
}

/* Controls and their counters. */
struct bank {
	uint32_t control, counter, nr, stride;
	uint64_t bits;
};

static struct rule bank_rule(const struct bank *banks, size_t nr, uint32_t address)
{
	for (const struct bank *bank = banks; bank < banks + nr; bank++) {
		int n = index_of(address, bank->counter, bank->nr, bank->stride);

		if (n >= 0)
			return (struct rule){ RULE_COUNTER, ~0ull, bank->control + n * bank->stride,
					      SELECT_INTERRUPT };
		if (index_of(address, bank->control, bank->nr, bank->stride) >= 0)
			return (struct rule){ RULE_CONTROL, bank->bits, 0, SELECT_INTERRUPT };
	}
	return (struct rule){ .kind = RULE_FORBIDDEN };
}

static struct rule plain(enum rule_kind kind, uint64_t bits)
{
	return (struct rule){ .kind = kind, .bits = bits };
}

static struct rule amd_msr(struct cpu_id cpu, uint32_t address)
{
	bool zen4 = cpu.family > 0x19 ||
		    (cpu.family == 0x19 && (cpu.model >> 4 == 1 || cpu.model >= 0x60));
	const struct bank banks[] = {
		{ 0xc0010000, 0xc0010004, 4, 1, SAFE_CORE_SELECT | AMD_EVENT_HIGH },
		{ 0xc0010200, 0xc0010201, 6, 2, SAFE_CORE_SELECT | AMD_EVENT_HIGH },
		{ 0xc0010240, 0xc0010241, zen4 ? 16 : 4, 2, SELECT_EVENT | SELECT_ENABLE |
		  (zen4 ? ZEN4_EVENT_HIGH | ZEN4_UMASK_HIGH : AMD_EVENT_HIGH) },
		{ 0xc0010800, 0xc0010801, zen4 ? 64 : 0, 2, UMC_SELECT },
	};

	if (zen4 && address == 0xc0000300)
		return plain(RULE_READ_ONLY, 0);
	if (zen4 && address == 0xc0000301)
		return plain(RULE_ENABLE, LOW_BITS(6));
	return bank_rule(banks, ARRAY_SIZE(banks), address);
}

/* Where a model has two kinds of core, the bits of either. */
static uint64_t offcore_bits(struct cpu_id cpu, uint32_t address)
{
	uint64_t small_core = 0xff3ffffffffff | (address == MSR_OFFCORE0 ? BIT(63) : 0);

	if (IS(cpu, NEHALEM, 0x2e))
		return address == MSR_OFFCORE0 ? 0xffff : 0;
	if (IS(cpu, WESTMERE, 0x2f))
		return 0xffff;
	if (IS(cpu, 0x2a, 0x3a))
		return 0x3f807f8fff;
	if (IS(cpu, SANDY_EP, IVY_EP, HASWELL_EP, SKYLAKE_SP, 0x3c, 0x45, 0x46, 0x3d, 0x47, 0x4e,
	       0x5e, 0x8e, 0x9e, 0xa5, 0xa6))
		return 0x3fffff8fff;
	if (IS(cpu, ICELAKE_SP, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7))
		return 0x3fffffbfff;
	if (IS(cpu, SAPPHIRE, GRANITE, 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xbe))
		return 0x3fffffffff;
	if (IS(cpu, SIERRA, 0xaa, 0xac, 0xb5))
		return small_core;
	return IS(cpu, 0xc5, 0xc6, 0xbd, 0xcc) ? 0xfffffffffff | small_core : 0;
}

/* The socket's uncore: Nehalem's counters, and later only the global unfreeze. */
static struct rule intel_uncore_msr(struct cpu_id cpu, uint32_t address)
{
	static const struct bank nehalem = { 0x3c0, 0x3b0, 8, 1, SAFE_UNCORE_SELECT };

	if (IS(cpu, NEHALEM, WESTMERE)) {
		switch (address) {
		case 0x391:
			return plain(RULE_ENABLE, LOW_BITS(8) | BIT(32));
		case 0x392:
			return plain(RULE_READ_ONLY, 0);
		case 0x394:
			return plain(RULE_COUNTER, ~0ull);
		case 0x395:
			return plain(RULE_CONTROL, BIT(0));
		default:
			return bank_rule(&nehalem, 1, address);
		}
	}
	if ((IS(cpu, IVY_EP) && address == 0xc00) || (IS(cpu, HASWELL_EP) && address == 0x700))
		return plain(RULE_UNFREEZE, BIT(29));
	if (IS(cpu, SKYLAKE_SP, ICELAKE_SP) && address == 0x700)
		return plain(RULE_UNFREEZE, BIT(61));
	if (IS(cpu, SAPPHIRE) && address == 0x2ff0)
		return plain(RULE_UNFREEZE, 0);
	return plain(RULE_FORBIDDEN, 0);
}

static struct rule intel_msr(struct cpu_id cpu, uint32_t address)
{
	static const struct bank banks[] = {
		{ MSR_SELECT0, MSR_COUNTER0, 8, 1, SAFE_CORE_SELECT },
		{ MSR_SELECT0, MSR_FULL_COUNTER0, 8, 1, SAFE_CORE_SELECT },
	};
	struct rule rule = bank_rule(banks, ARRAY_SIZE(banks), address);
	int fixed = index_of(address, MSR_FIXED0, 4, 1);

	if (fixed >= 0)
		return (struct rule){ RULE_COUNTER, ~0ull, MSR_FIXED_CONTROL,
				      FIXED_INTERRUPT(fixed) };
	switch (address) {
	case MSR_FIXED_CONTROL:
		return plain(RULE_FIXED_CONTROL, SAFE_FIXED_CONTROL);
	case MSR_GLOBAL_STATUS:
		return plain(RULE_READ_ONLY, 0);
	case MSR_GLOBAL_CONTROL:
		return plain(RULE_ENABLE, LOW_BITS(8) | LOW_BITS(4) << 32);
	case MSR_OFFCORE0:
	case MSR_OFFCORE1:
		return plain(offcore_bits(cpu, address) ? RULE_CONTROL : RULE_FORBIDDEN,
			     offcore_bits(cpu, address));
	default:
		return rule.kind == RULE_FORBIDDEN ? intel_uncore_msr(cpu, address) : rule;
	}
}

struct rule oracle_msr(struct cpu_id cpu, uint32_t address)
{
	return cpu.amd ? amd_msr(cpu, address) : intel_msr(cpu, address);
}

struct rule oracle_box_select(struct cpu_id cpu)
{
	if (IS(cpu, IVY_EP))
		return plain(RULE_CONTROL, SAFE_UNCORE_SELECT & ~SELECT_INVERT);
	if (IS(cpu, SAPPHIRE, GRANITE, SIERRA))
		return plain(RULE_CONTROL, SAFE_UNCORE_SELECT & ~SELECT_ENABLE);
	return plain(RULE_CONTROL, SAFE_UNCORE_SELECT);
}

struct rule oracle_box_clock_control(void)
{
	return plain(RULE_CONTROL, SELECT_ENABLE);
}

/* The value that lets a box run, with neither freeze nor reset. */
struct rule oracle_box_control(struct cpu_id cpu)
{
	if (IS(cpu, SANDY_EP, ICELAKE_SP))
		return plain(RULE_UNFREEZE, BOX_ARM_FREEZE);
	return plain(RULE_UNFREEZE, IS(cpu, IVY_EP, HASWELL_EP, SKYLAKE_SP) ? BOX_MUST_BE_ONE : 0);
}
