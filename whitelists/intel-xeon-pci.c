// SPDX-License-Identifier: GPL-2.0
/*
 * Sandy Bridge-EP to Cascade Lake: a PCI function for each memory channel. The
 * same functions hold thermal and timing controls, so only these offsets exist.
 */
#include "tables.h"

/*
 * Requests, then the suppliers and snoop results that mean DRAM, as in the
 * vendor's event lists. The suppliers' bits move from model to model.
 */
#define RSP_READS_SNB		(WL_BITS(2, 0) | WL_BITS(6, 4))	/* demand and L2 prefetch */
#define RSP_READS_IVB		(RSP_READS_SNB | WL_BITS(9, 7))	/* and L3 prefetch */
#define RSP_READS_HSX		(RSP_READS_IVB | WL_BIT(10))
#define RSP_READS_SKX		(WL_BIT(0) | WL_BIT(4) | WL_BIT(7) | WL_BIT(10))	/* data */
#define RSP_NOT_FORWARDED	WL_BITS(34, 33)

static const struct pmcgate_core sandy_bridge = {
	FILTERS_B7_BB(RSP_XEON), .constraints = pmcgate_sandy_bridge_constraints,
	.local_dram = RSP_READS_SNB | RSP_NOT_FORWARDED | WL_BIT(22),
	.remote_dram = RSP_READS_SNB | RSP_NOT_FORWARDED | RSP_REMOTE_SUPPLIERS,
};

static const struct pmcgate_core ivy_bridge = {
	FILTERS_B7_BB(RSP_XEON), .constraints = pmcgate_ivy_bridge_constraints,
	.local_dram = RSP_READS_IVB | RSP_NOT_FORWARDED | WL_BIT(22),
	.remote_dram = RSP_READS_IVB | RSP_NOT_FORWARDED | RSP_REMOTE_SUPPLIERS,
};

static const struct pmcgate_core haswell = {
	FILTERS_B7_BB(RSP_XEON), .constraints = pmcgate_ivy_bridge_constraints,
	.local_dram = RSP_READS_HSX | RSP_NOT_FORWARDED | WL_BIT(22),
	.remote_dram = RSP_READS_HSX | RSP_NOT_FORWARDED | WL_BITS(29, 23),
};

static const struct pmcgate_core broadwell = {
	FILTERS_B7_BB(RSP_XEON), .constraints = pmcgate_broadwell_constraints,
	.need_ring0 = WL_BITS(7, 4),
	.local_dram = RSP_READS_HSX | RSP_NOT_FORWARDED | WL_BIT(26),
	.remote_dram = RSP_READS_HSX | RSP_NOT_FORWARDED | WL_BITS(29, 27) | WL_BITS(25, 22),
};

static const struct pmcgate_core skylake = {
	FILTERS_B7_BB(RSP_XEON), .constraints = pmcgate_skylake_constraints,
	.local_dram = RSP_READS_SKX | RSP_NOT_FORWARDED | WL_BIT(26),
	.remote_dram = RSP_READS_SKX | RSP_NOT_FORWARDED | WL_BITS(29, 27) | WL_BITS(25, 23),
};

#define BOX_FREEZE_ENABLE	WL_BIT(16)
#define BOX_MUST_BE_ONE		WL_BITS(17, 16)

/* Bit 20 of a control sends overflows to the UBox, which can freeze the socket. */
#define IMC(control_bits, run, mark_bit) {					\
	.general = {								\
		.counter_name = "IMC_CTR", .counter = 0xa0, .counter_step = 8,	\
		.control_name = "IMC_CTL", .control = 0xd8, .control_step = 4,	\
		.count = 4, .width = 48, .write_twice = 1,			\
		.writable = (control_bits) | SEL_ENABLE,			\
		.enable = SEL_ENABLE, .interrupt = SEL_INTERRUPT,		\
	},									\
	.clock = 0xd0, .clock_control = 0xf0, .box_control = 0xf4, .box_run = run, \
	.ticks_event = SEL_ENABLE | SEL_CODE(0x00, 0x00), .mark = mark_bit,	\
}

static const struct pmcgate_pmu imc_snb = IMC(SEL_COUNTING, BOX_FREEZE_ENABLE, SEL_INVERT);
static const struct pmcgate_pmu imc_ivb = IMC(SEL_COUNTING & ~SEL_INVERT, BOX_MUST_BE_ONE, SEL_EDGE);
static const struct pmcgate_pmu imc_hsx = IMC(SEL_COUNTING, BOX_MUST_BE_ONE, SEL_INVERT);

/* CAS_COUNT.RD and CAS_COUNT.WR */
#define CAS_COUNT	DRAM_BOXES(PCI), .dram.nr_flows = 2, .dram.flows = {	\
				READS(0, SEL_ENABLE | SEL_CODE(0x04, 0x03)),	\
				WRITES(0, SEL_ENABLE | SEL_CODE(0x04, 0x0c)),	\
			}

static const struct pmcgate_box_type dram_snb = {
	CAS_COUNT, .pmu = &imc_snb, .ubox = { 0x3ce0, 0x40, 0x54 },
	.pci = (const struct pmcgate_pci_channel[]) {
		{ 0x3cb0, 0, 0 }, { 0x3cb1, 0, 1 }, { 0x3cb4, 0, 2 }, { 0x3cb5, 0, 3 },
		{ }
	},
};

static const struct pmcgate_box_type dram_ivb = {
	CAS_COUNT, .pmu = &imc_ivb, .ubox = { 0x0e1e, 0x40, 0x54 },
	.thaw_msr = 0xc00, .thaw_value = WL_BIT(29),
	.pci = (const struct pmcgate_pci_channel[]) {
		{ 0x0eb4, 0, 0 }, { 0x0eb5, 0, 1 }, { 0x0eb0, 0, 2 }, { 0x0eb1, 0, 3 },
		{ 0x0ef4, 1, 0 }, { 0x0ef5, 1, 1 }, { 0x0ef0, 1, 2 }, { 0x0ef1, 1, 3 },
		{ }
	},
};

/*
 * A part with one controller shows function 17.0 of the second all the same, but no home agent.
 * One with two may show 15.0 and 15.1, but no address decoders for them.
 */
static const struct pmcgate_box_type dram_hsx = {
	CAS_COUNT, .pmu = &imc_hsx, .ubox = { 0x2f1e, 0x40, 0x54 },
	.thaw_msr = 0x700, .thaw_value = WL_BIT(29), .second_agent = { 0x2f60, 0x2f38 },
	.decoder = { 0x2faa, 0x2f6a },
	.pci = (const struct pmcgate_pci_channel[]) {
		{ 0x2fb0, 0, 0 }, { 0x2fb1, 0, 1 }, { 0x2fb4, 0, 2 }, { 0x2fb5, 0, 3 },
		{ 0x2fd0, 1, 0 }, { 0x2fd1, 1, 1 }, { 0x2fd4, 1, 2 }, { 0x2fd5, 1, 3 },
		{ }
	},
};

static const struct pmcgate_pci_channel channels_bdx[] = {
	{ 0x6fb0, 0, 0 }, { 0x6fb1, 0, 1 }, { 0x6fb4, 0, 2 }, { 0x6fb5, 0, 3 },
	{ 0x6fd0, 1, 0 }, { 0x6fd1, 1, 1 }, { 0x6fd4, 1, 2 }, { 0x6fd5, 1, 3 },
	{ }
};

#define BROADWELL_BOXES	CAS_COUNT, .pmu = &imc_hsx, .ubox = { 0x6f1e, 0x40, 0x54 },	\
			.thaw_msr = 0x700, .thaw_value = WL_BIT(29), .pci = channels_bdx,	\
			.second_agent = { 0x6f60, 0x6f38 }, .decoder = { 0x6faa, 0x6f6a }

static const struct pmcgate_box_type dram_bdx = { BROADWELL_BOXES };

/* Xeon D has two channels, and shows the functions and decoders of four. */
static const struct pmcgate_box_type dram_bdx_de = { BROADWELL_BOXES, .channels = 2 };

/* Both controllers have the same ids. */
static const struct pmcgate_box_type dram_skx = {
	CAS_COUNT, .pmu = &imc_hsx, .ubox = { 0x2014, 0xc0, 0xd4, .below = 1 },
	.thaw_msr = 0x700, .thaw_value = WL_BIT(61),
	.pci = (const struct pmcgate_pci_channel[]) {
		{ 0x2042, 0, 0, WL_DEVFN(0x0a, 2) }, { 0x2042, 1, 0, WL_DEVFN(0x0c, 2) },
		{ 0x2046, 0, 1, WL_DEVFN(0x0a, 6) }, { 0x2046, 1, 1, WL_DEVFN(0x0c, 6) },
		{ 0x204a, 0, 2, WL_DEVFN(0x0b, 2) }, { 0x204a, 1, 2, WL_DEVFN(0x0d, 2) },
		{ }
	},
};

const struct pmcgate_model pmcgate_intel_xeon_pci[] = {
	{ "Sandy Bridge-EP", PMCGATE_INTEL, 6, { WL_MODEL(0x2d) },
	  &sandy_bridge, .boxes = &dram_snb },
	{ "Ivy Bridge-EP", PMCGATE_INTEL, 6, { WL_MODEL(0x3e) }, &ivy_bridge, .boxes = &dram_ivb },
	{ "Haswell-EP", PMCGATE_INTEL, 6, { WL_MODEL(0x3f) }, &haswell, .boxes = &dram_hsx },
	{ "Broadwell-EP", PMCGATE_INTEL, 6, { WL_MODEL(0x4f) }, &broadwell, .boxes = &dram_bdx },
	{ "Broadwell-DE", PMCGATE_INTEL, 6, { WL_MODEL(0x56) }, &broadwell, .boxes = &dram_bdx_de },
	{ "Skylake-SP or Cascade Lake", PMCGATE_INTEL, 6, { WL_MODEL(0x55) },
	  &skylake, .boxes = &dram_skx },
	{ }
};
