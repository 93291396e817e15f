// SPDX-License-Identifier: GPL-2.0
/*
 * Desktop and mobile CPUs: free-running counters in MCHBAR. That window also
 * holds energy and temperature readings, so only these offsets exist.
 */
#include "tables.h"

static const struct pmcgate_core sandy_bridge = {
	FILTERS_B7_BB(RSP_SANDY_BRIDGE), .constraints = pmcgate_sandy_bridge_constraints,
};

static const struct pmcgate_core ivy_bridge = {
	FILTERS_B7_BB(RSP_SANDY_BRIDGE), .constraints = pmcgate_ivy_bridge_constraints,
};

static const struct pmcgate_core haswell = {
	FILTERS_B7_BB(RSP_XEON), .constraints = pmcgate_ivy_bridge_constraints,
};

static const struct pmcgate_core broadwell = {
	FILTERS_B7_BB(RSP_XEON), .constraints = pmcgate_broadwell_constraints,
	.need_ring0 = WL_BITS(7, 4),
};

static const struct pmcgate_core skylake = {
	FILTERS_B7_BB(RSP_XEON), .constraints = pmcgate_skylake_constraints,
};

static const struct pmcgate_core ice_lake = {
	FILTERS_B7_BB(RSP_ICE_LAKE), .constraints = pmcgate_ice_lake_constraints,
};

static const struct pmcgate_core golden_cove = {
	FILTERS_2A_2B(RSP_GOLDEN_COVE), .constraints = pmcgate_golden_cove_constraints,
};

static const struct pmcgate_core lion_cove = {
	FILTERS_2A_2B(RSP_LION_COVE), .constraints = pmcgate_lion_cove_constraints,
};

static const struct pmcgate_core gracemont = {
	FILTERS_SMALL_CORE(RSP_GOLDEN_COVE, 0), .constraints = pmcgate_gracemont_constraints,
};

static const struct pmcgate_core crestmont = {
	FILTERS_SMALL_CORE(RSP_CRESTMONT, RSP_CRESTMONT_LATENCY),
	.constraints = pmcgate_gracemont_constraints,
};

static const struct pmcgate_pmu imc_32 = FREE_RUNNING(0x50, 0x54, 32);
static const struct pmcgate_pmu imc_64 = FREE_RUNNING(0x58, 0xa0, 64);

#define MCHBAR(offset, count, shift)	DRAM_BOXES(MCHBAR), FREE_FLOWS, \
	.box_offset = offset, .controllers = count, .dram.rate_shift = shift

/* 32 bits wrap in seconds, and the module reads them often enough to see it. */
static const struct pmcgate_box_type dram_snb = { MCHBAR(0x5000, 1, 0), .pmu = &imc_32 };
static const struct pmcgate_box_type dram_tgl = { MCHBAR(0x5000, 2, 1), .pmu = &imc_64 };
static const struct pmcgate_box_type dram_adl = { MCHBAR(0xd800, 2, 1), .pmu = &imc_64 };

const struct pmcgate_model pmcgate_intel_client[] = {
	{ "Bonnell or Saltwell Atom", PMCGATE_INTEL, 6,
	  { WL_MODEL(0x1c), { 0x26, 0x27 }, { 0x35, 0x36 } } },
	{ "Sandy Bridge", PMCGATE_INTEL, 6, { WL_MODEL(0x2a) }, &sandy_bridge, .boxes = &dram_snb },
	{ "Ivy Bridge", PMCGATE_INTEL, 6, { WL_MODEL(0x3a) }, &ivy_bridge, .boxes = &dram_snb },
	{ "Haswell", PMCGATE_INTEL, 6, { WL_MODEL(0x3c), { 0x45, 0x46 } },
	  &haswell, .boxes = &dram_snb },
	{ "Broadwell", PMCGATE_INTEL, 6, { WL_MODEL(0x3d), WL_MODEL(0x47) },
	  &broadwell, .boxes = &dram_snb },
	{ "Skylake to Comet Lake", PMCGATE_INTEL, 6,
	  { WL_MODEL(0x4e), WL_MODEL(0x5e), WL_MODEL(0x8e), WL_MODEL(0x9e), { 0xa5, 0xa6 } },
	  &skylake, .boxes = &dram_snb },
	{ "Ice Lake or Rocket Lake", PMCGATE_INTEL, 6, { { 0x7d, 0x7e }, WL_MODEL(0xa7) },
	  &ice_lake, .boxes = &dram_snb },
	{ "Tiger Lake", PMCGATE_INTEL, 6, { WL_MODEL(0x8c) }, &ice_lake, .boxes = &dram_tgl },
	{ "Tiger Lake-H", PMCGATE_INTEL, 6, { WL_MODEL(0x8d) }, &ice_lake, .boxes = &dram_adl },
	{ "Alder or Raptor Lake", PMCGATE_INTEL, 6,
	  { WL_MODEL(0x97), WL_MODEL(0x9a), WL_MODEL(0xb7), WL_MODEL(0xba), WL_MODEL(0xbf) },
	  &golden_cove, &gracemont, &dram_adl },
	{ "Alder Lake-N", PMCGATE_INTEL, 6, { WL_MODEL(0xbe) }, &gracemont, .boxes = &dram_adl },
	{ "Meteor Lake", PMCGATE_INTEL, 6, { WL_MODEL(0xaa), WL_MODEL(0xac), WL_MODEL(0xb5) },
	  &golden_cove, &crestmont, &dram_adl },
	{ "Arrow or Lunar Lake", PMCGATE_INTEL, 6, { { 0xc5, 0xc6 }, WL_MODEL(0xbd) },
	  &lion_cove, &crestmont, &dram_adl },
	{ }
};
