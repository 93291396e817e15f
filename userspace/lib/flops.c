// SPDX-License-Identifier: MIT
/*
 * Which core events add up to FLOPs on each CPU. The weights are those of the GFLOPs metric
 * in Intel's perfmon files and of Linux's pmu-events, and agree with LIKWID's FLOPS groups.
 * Every event here counts a fused multiply-add twice by itself.
 */
#include <string.h>

#include "../common/base.h"
#include "flops.h"

/* FP_COMP_OPS_EXE and SIMD_FP_256 count at execution: again when an operand comes late. */
static const struct flop_recipe sandy_bridge = {
	.split = {
		{ 0x8010, 1, SCALAR_DOUBLE }, { 0x1010, 2, VECTOR_DOUBLE }, { 0x0211, 4, VECTOR_DOUBLE },
		{ 0x2010, 1, SCALAR_SINGLE }, { 0x4010, 4, VECTOR_SINGLE }, { 0x0111, 8, VECTOR_SINGLE },
	},
	.overcounts = true,
};

/* FP_ARITH_INST_RETIRED has a umask bit for each width and precision. Equal weights share a counter. */
#define UP_TO_256_BITS \
	{ 0x01c7, 1, SCALAR_DOUBLE }, { 0x04c7, 2, VECTOR_DOUBLE }, { 0x10c7, 4, VECTOR_DOUBLE }, \
	{ 0x02c7, 1, SCALAR_SINGLE }, { 0x08c7, 4, VECTOR_SINGLE }, { 0x20c7, 8, VECTOR_SINGLE }
#define UP_TO_4_FLOPS \
	{ 0x03c7, 1, SCALAR_FLOPS }, { 0x04c7, 2, VECTOR_DOUBLE }, { 0x18c7, 4, VECTOR_FLOPS }

static const struct flop_recipe avx2 = {
	.merged = { UP_TO_4_FLOPS, { 0x20c7, 8, VECTOR_SINGLE } },
	.split = { UP_TO_256_BITS },
};

/* perfmon's file for Skylake-SP gives 8_FLOPS the umask of 4_FLOPS; every later one has 0x60. */
static const struct flop_recipe avx512 = {
	.merged = { UP_TO_4_FLOPS, { 0x60c7, 8, VECTOR_FLOPS }, { 0x80c7, 16, VECTOR_SINGLE } },
	.split = { UP_TO_256_BITS, { 0x40c7, 8, VECTOR_DOUBLE }, { 0x80c7, 16, VECTOR_SINGLE } },
};

/* FP_FLOPS_RETIRED, and AMD's "retired SSE/AVX FLOPs", count operations and not instructions. */
static const struct flop_recipe sierra_forest = {
	.merged = { { 0x03c8, 1, ALL_FLOPS } },
	.split = { { 0x01c8, 1, DOUBLE_FLOPS }, { 0x02c8, 1, SINGLE_FLOPS } },
};

static const struct flop_recipe zen1 = {
	.merged = { { 0xff03, 1, ALL_FLOPS } },
	.split = { { 0xf003, 1, DOUBLE_FLOPS }, { 0x0f03, 1, SINGLE_FLOPS } },
};

static const struct flop_recipe zen2 = { .merged = { { 0x0f03, 1, ALL_FLOPS } } };
static const struct flop_recipe zen4 = { .merged = { { 0x1f03, 1, ALL_FLOPS } } };

/* Bits 7:5 of the umask are a number that chooses one sort, or 0 for all. */
static const struct flop_recipe zen5 = {
	.merged = { { 0x0f03, 1, ALL_FLOPS } },
	.split = {
		{ 0x8f03, 1, SCALAR_DOUBLE }, { 0xaf03, 1, VECTOR_DOUBLE },
		{ 0x4f03, 1, SCALAR_SINGLE }, { 0x6f03, 1, VECTOR_SINGLE },
	},
	.merged_has_more = true,
};

#define INTEL(first, last, recipe)	{ "GenuineIntel", 6, first, last, recipe }
#define AMD(family, first, last, recipe) { "AuthenticAMD", family, first, last, recipe }

/* The first match holds. No recipe stands for Haswell. */
static const struct {
	const char *vendor;
	uint8_t family, first_model, last_model;
	const struct flop_recipe *recipe;
} cpus[] = {
	INTEL(0x2a, 0x2a, &sandy_bridge), INTEL(0x2d, 0x2d, &sandy_bridge),
	INTEL(0x3a, 0x3a, &sandy_bridge), INTEL(0x3e, 0x3e, &sandy_bridge),	/* Ivy Bridge */
	INTEL(0x3c, 0x3c, NULL), INTEL(0x3f, 0x3f, NULL), INTEL(0x45, 0x46, NULL),
	INTEL(0x3d, 0x3d, &avx2), INTEL(0x47, 0x47, &avx2),			/* Broadwell */
	INTEL(0x4f, 0x4f, &avx2), INTEL(0x56, 0x56, &avx2),			/* its Xeons */
	INTEL(0x4e, 0x4e, &avx2), INTEL(0x5e, 0x5e, &avx2),			/* Skylake clients */
	INTEL(0x8e, 0x8e, &avx2), INTEL(0x9e, 0x9e, &avx2), INTEL(0xa5, 0xa6, &avx2),
	INTEL(0x55, 0x55, &avx512),						/* Skylake-SP */
	INTEL(0x6a, 0x6a, &avx512), INTEL(0x6c, 0x6c, &avx512),			/* Ice Lake-SP */
	INTEL(0x7d, 0x7e, &avx512), INTEL(0x8c, 0x8d, &avx512), INTEL(0xa7, 0xa7, &avx512),
	INTEL(0x8f, 0x8f, &avx512), INTEL(0xcf, 0xcf, &avx512),	/* Sapphire and Emerald Rapids */
	INTEL(0xad, 0xae, &avx512),						/* Granite Rapids */
	INTEL(0xaf, 0xaf, &sierra_forest),
	AMD(0x17, 0x00, 0x2f, &zen1), AMD(0x17, 0x30, 0xff, &zen2),
	AMD(0x19, 0x00, 0x0f, &zen2), AMD(0x19, 0x20, 0x5f, &zen2),		/* Zen 3 */
	AMD(0x19, 0x10, 0xff, &zen4),
	AMD(0x1a, 0x00, 0x2f, &zen5), AMD(0x1a, 0x40, 0x4f, &zen5), AMD(0x1a, 0x60, 0x7f, &zen5),
};

const struct flop_recipe *pmcgate__flop_recipe(const struct pmcgate_info *info, bool *is_haswell)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(cpus) &&
	       (strcmp(cpus[i].vendor, info->vendor) != 0 || cpus[i].family != info->family ||
		info->model < cpus[i].first_model || info->model > cpus[i].last_model))
		i++;
	if (is_haswell)
		*is_haswell = i < ARRAY_SIZE(cpus) && !cpus[i].recipe;
	return i < ARRAY_SIZE(cpus) ? cpus[i].recipe : NULL;
}

bool pmcgate__flop_terms_tell(const struct flop_term *terms, unsigned int sorts)
{
	unsigned int told = 0;

	for (const struct flop_term *term = terms; term->select; term++) {
		if (term_is_among(term, sorts))
			told |= term->sorts;
		else if (term->sorts & sorts)
			return false;
	}
	return told == sorts;
}
