// SPDX-License-Identifier: GPL-2.0
/* AMD: MSRs throughout. Before Zen 4 no event tells reads from writes. */
#include "tables.h"

/* Fills of the L1 cache: from Zen 3 on all of them, before that those on demand. */
#define FILLS_FROM_DRAM(event) \
	.local_dram = SEL_CODE(event, 0x08), .remote_dram = SEL_CODE(event, 0x40)

/* Event 3 is FLOPs. */
#define ZEN .constraints = pmcgate_zen_constraints, .merged_event = 0x03

static const struct pmcgate_core k10 = { .constraints = pmcgate_k10_constraints };
static const struct pmcgate_core bulldozer = { .constraints = pmcgate_bulldozer_constraints };
const struct pmcgate_core pmcgate_zen = { ZEN };
static const struct pmcgate_core zen2 = {
	FILLS_FROM_DRAM(0x43), ZEN,
};

static const struct pmcgate_core zen3 = {
	FILLS_FROM_DRAM(0x44), ZEN,
};

/* The northbridge, later the data fabric. Bits 40:36 aim interrupts at a core. */
static const struct pmcgate_pmu fabric = {
	.general = {
		.counter_name = "DF_PERF_CTR", .counter = 0xc0010241, .counter_step = 2,
		.control_name = "DF_PERF_CTL", .control = 0xc0010240, .control_step = 2,
		.count = 4, .width = 48, .rdpmc = 6,
		.writable = SEL_EVENT | SEL_UMASK | SEL_AMD_EVENT_HIGH | SEL_ENABLE,
		.enable = SEL_ENABLE, .interrupt = SEL_INTERRUPT,
	},
};

#define UMC_DIRECTION	WL_BITS(9, 8)
#define UMC_ENABLE	WL_BIT(31)

/* Controller 0; the others follow it. */
static const struct pmcgate_pmu umc = {
	.general = {
		.counter_name = "UMC_PERF_CTR", .counter = 0xc0010801, .counter_step = 2,
		.control_name = "UMC_PERF_CTL", .control = 0xc0010800, .control_step = 2,
		.count = 4, .width = 48, .saturates = 1,
		.writable = SEL_EVENT | UMC_DIRECTION | UMC_ENABLE, .enable = UMC_ENABLE,
	},
};

/* Page hits, misses and conflicts of both of a node's DRAM controllers. */
#define DRAM_ACCESSES	(SEL_ENABLE | SEL_CODE(0x0e0, 0x3f))

static const struct pmcgate_box_type dram_k10 = {
	DRAM_BOXES(CORE), .pmu = &pmcgate_amd_legacy_core, .dram.whole_controller = 1,
	.dram.flows = { BOTH(0, DRAM_ACCESSES | SEL_USER | SEL_RING0) }, .dram.nr_flows = 1,
};

static const struct pmcgate_box_type dram_bulldozer = {
	DRAM_BOXES(NODE), .pmu = &fabric, .dram.whole_controller = 1,
	.dram.flows = { BOTH(0, DRAM_ACCESSES) }, .dram.nr_flows = 1,
};

/* Requests with data, which the vendor calls approximate. */
#define CHANNEL(n)	BOTH(n, SEL_ENABLE | SEL_CODE(0x007 + 0x40 * (n), 0x38))

static const struct pmcgate_box_type dram_zen = {
	DRAM_BOXES(NODE), .pmu = &fabric, .dram.estimate = 1,
	.dram.flows = { CHANNEL(0), CHANNEL(1) }, .dram.nr_flows = 2,
};

static const struct pmcgate_box_type dram_zen2 = {
	DRAM_BOXES(NODE), .pmu = &fabric, .dram.estimate = 1, .dram.nr_flows = 8,
	.dram.flows = { CHANNEL(0), CHANNEL(1), CHANNEL(2), CHANNEL(3),
			CHANNEL(4), CHANNEL(5), CHANNEL(6), CHANNEL(7) },
};

/* CAS commands. */
static const struct pmcgate_box_type dram_zen4 = {
	DRAM_BOXES(UMC), .pmu = &umc, .dram.rate_shift = 1, .dram.nr_flows = 2,
	.dram.flows = { READS(0, UMC_ENABLE | SEL_CODE(0x0a, 1)),
			WRITES(0, UMC_ENABLE | SEL_CODE(0x0a, 2)) },
};

/*
 * Fabric events name ports, and no source says which ports of a desktop or
 * mobile Zen 2 or 3 lead to DRAM. Only the server dies get a recipe.
 */
const struct pmcgate_model pmcgate_amd[] = {
	{ "K10", PMCGATE_AMD, 0x10, { { 0x00, 0xff } }, &k10, .boxes = &dram_k10 },
	{ "Family 15h", PMCGATE_AMD, 0x15, { { 0x00, 0xff } },
	  &bulldozer, .boxes = &dram_bulldozer },
	{ "Zen 1", PMCGATE_AMD, 0x17, { { 0x00, 0x2f }, { 0x50, 0x5f } },
	  &pmcgate_zen, .boxes = &dram_zen },
	{ "Zen 2", PMCGATE_AMD, 0x17, { { 0x30, 0x3f } }, &zen2, .boxes = &dram_zen2 },
	{ "Zen 2 client", PMCGATE_AMD, 0x17, { { 0x40, 0x4f }, { 0x60, 0xaf } }, &zen2 },
	{ "Zen 3", PMCGATE_AMD, 0x19, { { 0x00, 0x0f }, { 0x30, 0x3f } },
	  &zen3, .boxes = &dram_zen2 },
	{ "Zen 3 client", PMCGATE_AMD, 0x19, { { 0x20, 0x2f }, { 0x40, 0x5f } }, &zen3 },
	{ "Zen 4", PMCGATE_AMD, 0x19, { { 0x10, 0x1f }, { 0x60, 0xaf } },
	  &zen3, .boxes = &dram_zen4 },
	{ "Zen 5", PMCGATE_AMD, 0x1a,
	  { { 0x00, 0x2f }, { 0x40, 0x4f }, { 0x60, 0x7f }, { 0xd0, 0xd7 } },
	  &zen3, .boxes = &dram_zen4 },
	{ "Zen 6", PMCGATE_AMD, 0x1a,
	  { { 0x50, 0x5f }, { 0x80, 0xaf }, { 0xc0, 0xcf }, { 0xd8, 0xef } },
	  &zen3, .boxes = &dram_zen4 },
	{ }
};
