// SPDX-License-Identifier: GPL-2.0
/* Ice Lake-SP and later: the memory controllers are in MMIO. */
#include "tables.h"

/* Requests, then the suppliers and snoop results that mean DRAM, as in the vendor's lists. */
#define RSP_DEMAND_DATA	WL_BIT(0)
#define RSP_READS_ICX	(WL_BITS(2, 0) | WL_BITS(6, 4) | WL_BIT(10))
#define RSP_READS_SPR	(RSP_READS_ICX | WL_BIT(14))
#define RSP_OWN_CLUSTER	WL_BIT(26)
#define RSP_SAME_SOCKET	WL_BIT(27)	/* another sub-NUMA cluster */
#define RSP_FROM_DRAM	WL_BITS(34, 32)
#define RSP_LOCAL_DRAM	(RSP_OWN_CLUSTER | RSP_SAME_SOCKET | RSP_FROM_DRAM)
#define RSP_REMOTE_DRAM	(WL_BITS(29, 28) | RSP_FROM_DRAM)

static const struct pmcgate_core ice_lake = {
	FILTERS_B7_BB(RSP_ICE_LAKE), .constraints = pmcgate_ice_lake_constraints,
	.local_dram = RSP_READS_ICX | RSP_LOCAL_DRAM,
	.remote_dram = RSP_READS_ICX | RSP_REMOTE_DRAM,
};

static const struct pmcgate_core golden_cove = {
	FILTERS_2A_2B(RSP_GOLDEN_COVE), .constraints = pmcgate_golden_cove_constraints,
	.local_dram = RSP_READS_SPR | RSP_LOCAL_DRAM,
	.remote_dram = RSP_READS_SPR | RSP_REMOTE_DRAM,
};

static const struct pmcgate_core crestmont = {
	FILTERS_SMALL_CORE(RSP_CRESTMONT, RSP_CRESTMONT_LATENCY),
	.constraints = pmcgate_gracemont_constraints,
	.local_dram = RSP_DEMAND_DATA | RSP_OWN_CLUSTER | WL_BITS(32, 31),
	.remote_dram = RSP_DEMAND_DATA | RSP_REMOTE_DRAM,
};

static const struct pmcgate_core darkmont = {
	FILTERS_SMALL_CORE(RSP_CRESTMONT, RSP_CRESTMONT_LATENCY),
	.local_dram = RSP_DEMAND_DATA | RSP_OWN_CLUSTER | RSP_FROM_DRAM | WL_BIT(31),
	.remote_dram = RSP_DEMAND_DATA | RSP_REMOTE_DRAM,
};

/* The free-running counters need no write, and so can conflict with nobody. */
static const struct pmcgate_pmu imc_icx = FREE_RUNNING(0x290, 0x298, 48);

static const struct pmcgate_box_type dram_icx = {
	DRAM_BOXES(BAR), .pmu = &imc_icx, FREE_FLOWS, .dram.rate_shift = 1,
	.ubox = { 0x3450, 0xc0, 0xd4 }, .bar_id = 0x3451, .controllers = 4, .box_offset = 0x2000,
};

/*
 * There is no enable bit: an event starts the counter. Firmware gives only a
 * box's address; a discovery table that has other offsets is not believed.
 */
static const struct pmcgate_pmu imc_spr = {
	.general = {
		.counter_name = "IMC_CTR", .counter = 0x08, .counter_step = 8,
		.control_name = "IMC_CTL", .control = 0x40, .control_step = 4,
		.count = 4, .width = 48,
		.writable = SEL_COUNTING, .enable = SEL_EVENT, .interrupt = SEL_INTERRUPT,
	},
	.clock = 0x38, .clock_control = 0x54, .box_control = 0x00, .box_run = 0, .size = 0x58,
	.ticks_event = SEL_CODE(0x01, 0x01), .mark = SEL_INVERT,
};

/* Where the sockets' NUMA nodes do not tell a table's socket, a UBox does. */
#define TABLES			DRAM_BOXES(TABLE), .pmu = &imc_spr, .bar_id = 0x09a7, \
				.ubox = { 0x3250, 0xc0, 0xd4 }, .dram.rate_shift = 1
#define BOX_IMC			6
#define BOX_HBM			14
#define CAS_READS(event)	READS(0, SEL_CODE(event, 0xcf))
#define CAS_WRITES(event)	WRITES(0, SEL_CODE(event, 0xf0))
#define SPR_CHANNELS		TABLES, .channels = 2, .thaw_msr = 0x2ff0, .thaw_value = 0, \
				.dram.flows = { CAS_READS(0x05), CAS_WRITES(0x05) }, \
				.dram.nr_flows = 2

/* Only Xeon Max lists these boxes. */
static const struct pmcgate_box_type hbm_spr = {
	SPR_CHANNELS, .table_type = BOX_HBM, .dram.half_lines = 1, .dram.in_package = 1,
};

static const struct pmcgate_box_type dram_spr = {
	SPR_CHANNELS, .table_type = BOX_IMC, .dram.dimm_distance = 0x1ff4, .next = &hbm_spr,
};

/*
 * An event for each sub-channel. Only firmware says where the global control is, and no
 * MSR is written on its word, so a frozen socket stays frozen.
 */
static const struct pmcgate_box_type dram_gnr = {
	TABLES, .table_type = BOX_IMC, .channels = 1,
	.dram.flows = { CAS_READS(0x06), CAS_READS(0x05), CAS_WRITES(0x06), CAS_WRITES(0x05) },
	.dram.nr_flows = 4, .dram.dimm_distance = 0x1bf4,
};

const struct pmcgate_model pmcgate_intel_xeon_mmio[] = {
	{ "Ice Lake-SP", PMCGATE_INTEL, 6, { WL_MODEL(0x6a), WL_MODEL(0x6c) },
	  &ice_lake, .boxes = &dram_icx },
	{ "Sapphire or Emerald Rapids", PMCGATE_INTEL, 6, { WL_MODEL(0x8f), WL_MODEL(0xcf) },
	  &golden_cove, .boxes = &dram_spr },
	{ "Granite Rapids", PMCGATE_INTEL, 6, { { 0xad, 0xae } }, &golden_cove, .boxes = &dram_gnr },
	{ "Sierra Forest", PMCGATE_INTEL, 6, { WL_MODEL(0xaf), WL_MODEL(0xb6) },
	  &crestmont, .boxes = &dram_gnr },
	{ "Clearwater Forest", PMCGATE_INTEL, 6, { WL_MODEL(0xdd) }, &darkmont, .boxes = &dram_gnr },
	{ }
};
