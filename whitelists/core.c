// SPDX-License-Identifier: GPL-2.0
/*
 * The architectural core PMUs. CPUID says how much of each a CPU has.
 *
 * Left out of every select: the interrupt bit; bit 19, which drives a pin;
 * AnyThread, which counts the sibling thread; and the TSX, PEBS, branch-record
 * and guest bits.
 */
#include "tables.h"

#define CORE_SELECT	(SEL_COUNTING | SEL_USER | SEL_RING0 | SEL_ENABLE)
#define CORE_BITS	.enable = SEL_ENABLE, .ring0 = SEL_RING0, .interrupt = SEL_INTERRUPT

#define FIXED_RING0	WL_BIT(0)
#define FIXED_USER	WL_BIT(1)
#define FIXED_INTERRUPT	WL_BIT(3)

const struct pmcgate_pmu pmcgate_intel_core = {
	.general = {
		.counter_name = "PMC", .counter = 0xc1, .counter_step = 1,
		.control_name = "PERFEVTSEL", .control = 0x186, .control_step = 1,
		.count = PMCGATE_MAX_GENERAL, .wide_alias = 0x4c1,
		.writable = CORE_SELECT, CORE_BITS,
	},
	.fixed = {
		.counter_name = "FIXED_CTR", .counter = 0x309, .counter_step = 1,
		.control_name = "FIXED_CTR_CTRL", .control = 0x38d, .field_bits = 4,
		.count = PMCGATE_MAX_FIXED, .global_shift = 32, .rdpmc = WL_BIT(30),
		.writable = FIXED_RING0 | FIXED_USER, .enable = FIXED_RING0 | FIXED_USER,
		.ring0 = FIXED_RING0, .interrupt = FIXED_INTERRUPT,
	},
	.global_name = "PERF_GLOBAL_CTRL", .global = 0x38f,
	.status_name = "PERF_GLOBAL_STATUS", .status = 0x38e,
};

const struct pmcgate_event pmcgate_intel_events[] = {
	{ "cycles",		SEL_CODE(0x3c, 0x00),  1, WL_BIT(0) },
	{ "instructions",	SEL_CODE(0xc0, 0x00),  0, WL_BIT(1) },
	/* The select for this ticks at the bus rate on most models, not at the TSC's. */
	{ "ref-cycles",		0,		       2 },
	{ "llc-references",	SEL_CODE(0x2e, 0x4f), -1, WL_BIT(3) },
	{ "llc-misses",		SEL_CODE(0x2e, 0x41), -1, WL_BIT(4) },
	{ }
};

const struct pmcgate_pmu pmcgate_amd_legacy_core = {
	.general = {
		.counter_name = "PERF_CTR", .counter = 0xc0010004, .counter_step = 1,
		.control_name = "PERF_CTL", .control = 0xc0010000, .control_step = 1,
		.count = 4, .width = 48,
		.writable = CORE_SELECT | SEL_AMD_EVENT_HIGH, CORE_BITS,
	},
};

/* Linux's NMI handler raises a WARNING when it finds an overflow of a counter not its own. */
const struct pmcgate_pmu pmcgate_amd_core = {
	.general = {
		.counter_name = "PERF_CTR", .counter = 0xc0010201, .counter_step = 2,
		.control_name = "PERF_CTL", .control = 0xc0010200, .control_step = 2,
		.count = 6, .width = 48, .never_overflows = 1,
		.writable = CORE_SELECT | SEL_AMD_EVENT_HIGH, CORE_BITS,
	},
	.global_name = "PERF_GLOBAL_CTL", .global = 0xc0000301,
	.status_name = "PERF_GLOBAL_STATUS", .status = 0xc0000300,
};

/* A core's cache events end at its L2, so none may pass for the last level. */
const struct pmcgate_event pmcgate_amd_events[] = {
	{ "cycles",		SEL_CODE(0x76, 0x00), -1 },
	{ "instructions",	SEL_CODE(0xc0, 0x00), -1 },
	{ }
};

/* A layout has room for such a list, without its end, and the two events for DRAM reads. */
#define FITS(events)	(sizeof(events) - sizeof(*(events)) <= \
			 (PMCGATE_MAX_EVENTS - 2) * sizeof(*(events)))

_Static_assert(FITS(pmcgate_intel_events) && FITS(pmcgate_amd_events), "raise PMCGATE_MAX_EVENTS");
