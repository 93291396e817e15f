/* SPDX-License-Identifier: GPL-2.0 */
/* What the tables share among themselves. */
#ifndef PMCGATE_TABLES_H
#define PMCGATE_TABLES_H

#include "whitelist.h"

extern const struct pmcgate_model pmcgate_intel_nehalem[];
extern const struct pmcgate_model pmcgate_intel_xeon_pci[];
extern const struct pmcgate_model pmcgate_intel_xeon_mmio[];
extern const struct pmcgate_model pmcgate_intel_client[];
extern const struct pmcgate_model pmcgate_amd[];

extern const struct pmcgate_constraint pmcgate_nehalem_constraints[];
extern const struct pmcgate_constraint pmcgate_westmere_constraints[];
extern const struct pmcgate_constraint pmcgate_sandy_bridge_constraints[];
extern const struct pmcgate_constraint pmcgate_ivy_bridge_constraints[];
extern const struct pmcgate_constraint pmcgate_broadwell_constraints[];
extern const struct pmcgate_constraint pmcgate_skylake_constraints[];
extern const struct pmcgate_constraint pmcgate_ice_lake_constraints[];
extern const struct pmcgate_constraint pmcgate_golden_cove_constraints[];
extern const struct pmcgate_constraint pmcgate_lion_cove_constraints[];
extern const struct pmcgate_constraint pmcgate_gracemont_constraints[];
extern const struct pmcgate_constraint pmcgate_k10_constraints[];
extern const struct pmcgate_constraint pmcgate_bulldozer_constraints[];
extern const struct pmcgate_constraint pmcgate_zen_constraints[];

/* The bits of OFFCORE_RESPONSE that exist. The others can fault. */
#define RSP_NEHALEM		WL_BITS(15, 0)
#define RSP_REQUESTS		(WL_BITS(11, 0) | WL_BIT(15))
#define RSP_SUPPLIERS		WL_BITS(22, 16)
#define RSP_REMOTE_SUPPLIERS	WL_BITS(30, 23)
#define RSP_SNOOPS		WL_BITS(37, 31)
#define RSP_SANDY_BRIDGE	(RSP_REQUESTS | RSP_SUPPLIERS | RSP_SNOOPS)
#define RSP_XEON		(RSP_SANDY_BRIDGE | RSP_REMOTE_SUPPLIERS)
#define RSP_ICE_LAKE		(RSP_XEON | WL_BITS(13, 12))
#define RSP_GOLDEN_COVE		WL_BITS(37, 0)
#define RSP_LION_COVE		WL_BITS(43, 0)
#define RSP_CRESTMONT		(WL_BITS(41, 0) | WL_BITS(51, 44))
#define RSP_CRESTMONT_LATENCY	WL_BIT(63)	/* in the first filter only */

/* The events that use the two filters. */
#define FILTERS_B7_BB(mask) \
	.filter_select = { SEL_CODE(0xb7, 1), SEL_CODE(0xbb, 1) }, .filter_mask = { mask, mask }
#define FILTERS_2A_2B(mask) \
	.filter_select = { SEL_CODE(0x2a, 1), SEL_CODE(0x2b, 1) }, .filter_mask = { mask, mask }
#define FILTERS_SMALL_CORE(mask, first_only) \
	.filter_select = { SEL_CODE(0xb7, 1), SEL_CODE(0xb7, 2) }, \
	.filter_mask = { (mask) | (first_only), mask }

#define DRAM_BOXES(where)	.kind = PMCGATE_BOX_DRAM, .locator = PMCGATE_LOCATE_##where

/* Flows of channel @ch. */
#define READS(ch, value)	{ ch, PMCGATE_DRAM_READ_BYTES, value }
#define WRITES(ch, value)	{ ch, PMCGATE_DRAM_WRITE_BYTES, value }
#define BOTH(ch, value)		{ ch, PMCGATE_DRAM_TOTAL_BYTES, value }

/* Two counters that always run: reads, then writes. */
#define FREE_RUNNING(reads, writes, bits) {				\
	.general = {							\
		.counter_name = "FREE_CTR", .count = 2, .width = (bits), \
		.counter = (reads), .counter_step = (writes) - (reads),	\
	},								\
	.size = ((writes) | 7) + 1,				\
}

#define FREE_FLOWS \
	.dram.flows = { READS(0, 0), WRITES(0, 0) }, .dram.nr_flows = 2, .dram.whole_controller = 1

#endif
