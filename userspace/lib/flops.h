/* SPDX-License-Identifier: MIT */
/* Which core events add up to FLOPs on each CPU, and with what weights. */
#ifndef PMCGATE_FLOPS_H
#define PMCGATE_FLOPS_H

#include <pmcgate.h>

#define MAX_FLOP_TERMS	8

/* Sorts of FLOPs. A figure and an event each stand for a set of them. */
enum {
	SCALAR_DOUBLE = 1 << 0,
	VECTOR_DOUBLE = 1 << 1,
	SCALAR_SINGLE = 1 << 2,
	VECTOR_SINGLE = 1 << 3,

	DOUBLE_FLOPS = SCALAR_DOUBLE | VECTOR_DOUBLE,
	SINGLE_FLOPS = SCALAR_SINGLE | VECTOR_SINGLE,
	SCALAR_FLOPS = SCALAR_DOUBLE | SCALAR_SINGLE,
	VECTOR_FLOPS = VECTOR_DOUBLE | VECTOR_SINGLE,
	ALL_FLOPS = DOUBLE_FLOPS | SINGLE_FLOPS,
};

struct flop_term {
	uint16_t select;	/* umask << 8 | event; 0 ends a list */
	uint8_t weight;		/* FLOPs for each count */
	uint8_t sorts;
};

struct flop_recipe {
	struct flop_term merged[MAX_FLOP_TERMS + 1];	/* all FLOPs, on the fewest counters */
	struct flop_term split[MAX_FLOP_TERMS + 1];	/* each precision apart */
	bool merged_has_more;	/* it also counts half-size numbers */
	bool overcounts;
};

/* NULL if the CPU has none. @is_haswell, unless NULL, then tells whether that is for certain. */
const struct flop_recipe *pmcgate__flop_recipe(const struct pmcgate_info *info, bool *is_haswell);

/* Whether those of @terms that count nothing but @sorts count all of them. */
bool pmcgate__flop_terms_tell(const struct flop_term *terms, unsigned int sorts);

static inline bool term_is_among(const struct flop_term *term, unsigned int sorts)
{
	return !(term->sorts & ~sorts);
}

#endif /* PMCGATE_FLOPS_H */
