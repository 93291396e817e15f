// SPDX-License-Identifier: GPL-2.0
/* Nehalem and Westmere: eight uncore counters in MSRs, shared by a package. */
#include "tables.h"

/* Demand and prefetched reads of data, for ownership, and of code. */
#define RSP_READS		(WL_BITS(2, 0) | WL_BITS(6, 4))
#define RSP_REMOTE_DRAM		WL_BIT(13)
#define RSP_LOCAL_DRAM		WL_BIT(14)
#define RSP_WESTMERE_LOCAL	WL_BIT(12)	/* takes in hits in a remote cache too */

static const struct pmcgate_core nehalem = {
	.filter_select = { SEL_CODE(0xb7, 1) }, .filter_mask = { RSP_NEHALEM },
	.local_dram = RSP_READS | RSP_LOCAL_DRAM,
	.remote_dram = RSP_READS | RSP_REMOTE_DRAM,
	.constraints = pmcgate_nehalem_constraints, .filters_shared = 1,
};

static const struct pmcgate_core westmere_ep = {
	FILTERS_B7_BB(RSP_NEHALEM),
	.local_dram = RSP_READS | RSP_LOCAL_DRAM | RSP_WESTMERE_LOCAL,
	.remote_dram = RSP_READS | RSP_REMOTE_DRAM,
	.constraints = pmcgate_westmere_constraints, .filters_shared = 1,
};

/* The sources disagree on its supplier bits. */
static const struct pmcgate_core westmere = {
	FILTERS_B7_BB(RSP_NEHALEM),
	.constraints = pmcgate_westmere_constraints, .filters_shared = 1,
};

/* The global control's bits 48 and up route and freeze on interrupts, and stay out of reach. */
static const struct pmcgate_pmu uncore = {
	.general = {
		.counter_name = "UNC_PMC", .counter = 0x3b0, .counter_step = 1,
		.control_name = "UNC_PERFEVTSEL", .control = 0x3c0, .control_step = 1,
		.count = 8, .width = 48,
		.writable = SEL_COUNTING | SEL_ENABLE,
		.enable = SEL_ENABLE, .interrupt = SEL_INTERRUPT,
	},
	.global_name = "UNC_PERF_GLOBAL_CTRL", .global = 0x391, .mark = SEL_INVERT,
};

/* QMC_NORMAL_READS and QMC_WRITES.FULL, which have a umask bit for each channel. */
#define QMC_READS(n)	READS(n, SEL_ENABLE | SEL_CODE(0x2c, 1 << (n)))
#define QMC_WRITES(n)	WRITES(n, SEL_ENABLE | SEL_CODE(0x2f, 1 << (n)))

static const struct pmcgate_box_type qmc = {
	DRAM_BOXES(NODE), .pmu = &uncore, .dram.nr_flows = 6,
	.dram.flows = { QMC_READS(0), QMC_WRITES(0), QMC_READS(1), QMC_WRITES(1),
			QMC_READS(2), QMC_WRITES(2) },
};

/* The EX models, 0x2e and 0x2f, have an unrelated uncore. */
const struct pmcgate_model pmcgate_intel_nehalem[] = {
	{ "Nehalem-EP", PMCGATE_INTEL, 6, { WL_MODEL(0x1a), WL_MODEL(0x1e) },
	  &nehalem, .boxes = &qmc },
	{ "Westmere-EP", PMCGATE_INTEL, 6, { WL_MODEL(0x2c) }, &westmere_ep, .boxes = &qmc },
	{ "Westmere", PMCGATE_INTEL, 6, { WL_MODEL(0x25) }, &westmere, .boxes = &qmc },
	{ }
};
