// SPDX-License-Identifier: MIT
/* Which of libpfm4's tables fits a core, where libpfm4 cannot tell or is older than the CPU. */
#include <string.h>
#include <strings.h>

#include "pfm.h"

/*
 * The names of libpfm4 4.13's older table that the newer core lacks or encodes otherwise:
 * by Intel's event lists (github.com/intel/perfmon), and by libpfm4's later table of Zen 5.
 */
#define CHANGED_SINCE_SPR								\
	"AMX_OPS_RETIRED EXE MEM_TRANS_RETIRED OCR OFFCORE_RESPONSE_0 OFFCORE_RESPONSE_1 "	\
	"ARITH:IDIV_ACTIVE ARITH:INT_DIVIDER_ACTIVE INST_RETIRED:ANY INST_RETIRED:STALL_CYCLES "	\
	"INT_MISC:UNKNOWN_BRANCH_CYCLES MEM_LOAD_L3_MISS_RETIRED:REMOTE_PMM "			\
	"MEM_LOAD_RETIRED:LOCAL_PMM UOPS_RETIRED:MS "

static const char changed_in_gnr[] = CHANGED_SINCE_SPR
	"FRONTEND_RETIRED ARITH:DIVIDER_ACTIVE ARITH:FP_DIVIDER_ACTIVE L1D_PEND_MISS:L2_STALL "
	"OFFCORE_REQUESTS_OUTSTANDING:ALL_DATA_RD UOPS_EXECUTED:STALL_CYCLES "
	"UOPS_RETIRED:STALL_CYCLES";

static const char changed_in_adl[] = CHANGED_SINCE_SPR
	"FP_ARITH_INST_RETIRED2 RTM_RETIRED TX_MEM FP_ARITH_INST_RETIRED:512B_PACKED_DOUBLE "
	"FP_ARITH_INST_RETIRED:512B_PACKED_SINGLE FP_ARITH_INST_RETIRED:8_FLOPS INT_MISC:MBA_STALLS "
	"L2_RQSTS:ALL_DEMAND_REFERENCES MEM_LOAD_L3_MISS_RETIRED:REMOTE_DRAM "
	"MEM_LOAD_L3_MISS_RETIRED:REMOTE_FWD MEM_LOAD_L3_MISS_RETIRED:REMOTE_HITM UOPS_EXECUTED:CORE";

#define FAR_FILLS(event) event ":NEAR_CACHE_NEAR_FAR " event ":FAR_CACHE_NEAR_FAR "

static const char changed_in_zen5[] =
	"DISPATCH_RESOURCE_STALL_CYCLES_2 L2_BTB_CORRECTION L2_PREFETCH_HIT_L2 L2_PREFETCH_HIT_L3 "
	"L2_PREFETCH_MISS_L3 MAB_ALLOCATION_BY_TYPE RESYNCS RETIRED_SERIALIZING_OPS "
	"STORE_COMMIT_CANCELS_2 TLB_FLUSHES "
	FAR_FILLS("ANY_DATA_CACHE_FILLS_FROM_SYSTEM") FAR_FILLS("DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM")
	FAR_FILLS("HARDWARE_PREFETCH_DATA_CACHE_FILLS") FAR_FILLS("SOFTWARE_PREFETCH_DATA_CACHE_FILLS")
	"CYCLES_NO_RETIRE:NOT_COMPLETE_MISSING_LOAD OPS_SOURCE_DISPATCHED_FROM_DECODER:LOOP_BUFFER "
	"DISPATCH_RESOURCE_STALL_CYCLES_1:FP_FLUSH_RECOVERY_STALL "
	"DISPATCH_RESOURCE_STALL_CYCLES_1:FP_REG_FILE_RSRC_STALL PACKED_INT_OPS_RETIRED:INT128_CLM "
	"PACKED_INT_OPS_RETIRED:INT128_PACK PACKED_INT_OPS_RETIRED:INT256_PACK "
	"REQUESTS_TO_L2_GROUP1:CHANGE_TO_X RETIRED_INT_OPS:MMX_PACK RETIRED_INT_OPS:SSE_AVX_CLM "
	"RETIRED_INT_OPS:SSE_AVX_PACK RETIRED_SSE_AVX_FLOPS:ANY RETIRED_SSE_AVX_FLOPS:BFLOAT_MAC_FLOPS";

#define ALDER_LAKE { { 0x97, 0x97 }, { 0x9a, 0x9a }, { 0xb7, 0xb7 }, { 0xba, 0xba }, { 0xbf, 0xbf } }

/* No family has both vendors' CPUs. */
static const struct core_tables {
	uint8_t family;
	struct { uint8_t first, last; } models[5];
	bool small;		/* the E-cores of a hybrid */
	struct pfm_choice choices[2];
} cores[] = {
	{ 6, { { 0xcf, 0xcf } }, false, { { "spr", NULL } } },
	{ 6, { { 0xad, 0xae } }, false, { { "gnr", NULL }, { "spr", changed_in_gnr } } },
	{ 6, ALDER_LAKE, false, { { "adl_glc", NULL }, { "spr", changed_in_adl } } },
	{ 6, ALDER_LAKE, true, { { "adl_grt", NULL } } },
	{ 6, { { 0xbe, 0xbe } }, false, { { "adl_grt", NULL } } },
	/* Before 4.13, libpfm4 takes Zen 4 for Zen 3. */
	{ 0x19, { { 0x10, 0x1f }, { 0x60, 0xaf } }, false, { { "amd64_fam19h_zen4", NULL } } },
	{ 0x1a, { { 0x00, 0x4f }, { 0x60, 0x7f } }, false,
	  { { "amd64_fam1ah_zen5", NULL }, { "amd64_fam19h_zen4", changed_in_zen5 } } },
};

static const struct core_tables *find_core(const struct node *node, const struct pmu *pmu)
{
	const struct pmcgate_info *info = &node->gate->info;
	bool small = !strcmp(pmcgate__kind_of(node, pmu), "cpu_atom");

	/* An old kernel does not say which kind is which. */
	if (node->nr_pmus > node->nr_kinds)
		return NULL;
	for (const struct core_tables *core = cores; core < cores + ARRAY_SIZE(cores); core++)
		for (size_t i = 0; i < ARRAY_SIZE(core->models) && core->models[i].last; i++)
			if (core->family == info->family && core->small == small &&
			    info->model >= core->models[i].first && info->model <= core->models[i].last)
				return core;
	return NULL;
}

bool pmcgate__pfm_choice(const struct node *node, const struct pmu *pmu, size_t index,
			 struct pfm_choice *choice)
{
	const struct core_tables *core = find_core(node, pmu);
	size_t count = 0;

	/* On a hybrid, libpfm4 would answer for whichever kind of core it lists first. */
	if (core)
		count = core->choices[1].table ? 2 : 1;
	else if (node->nr_pmus == 1)
		count = 1;
	if (index < count)
		*choice = core ? core->choices[index] : (struct pfm_choice){ 0 };
	else
		*choice = (struct pfm_choice){ .table = "ix86arch" };
	return index < count + !strcmp(node->gate->info.vendor, INTEL);
}

bool pmcgate__pfm_holds(const struct pfm_choice *choice, const char *name)
{
	for (const char *word = choice->changed ?: ""; *word; word += strspn(word, " ")) {
		size_t length = strcspn(word, " ");

		if (!strncasecmp(word, name, length) && (!name[length] || name[length] == ':'))
			return false;
		word += length;
	}
	return true;
}
