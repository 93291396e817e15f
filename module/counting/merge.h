/* SPDX-License-Identifier: GPL-2.0 */
/* AMD's pairs of counters. @counter is the even one, unless it says otherwise. */
#ifndef PMCGATE_MERGE_H
#define PMCGATE_MERGE_H

#include "counting/unit.h"

/* Whether the counter below @counter has taken it for a pair. */
static inline bool pmcgate_is_upper_half(const struct pmcgate_counter *counter)
{
	return counter->index & 1 && counter[-1].merged;
}

bool pmcgate_needs_merge(const struct pmcgate_unit *unit, u64 value);
bool pmcgate_merges_with_perf(const struct pmcgate_unit *unit, const struct pmcgate_counter *odd);
int pmcgate_merge_save(struct pmcgate_unit *unit, struct pmcgate_counter *counter);
int pmcgate_merge_start(struct pmcgate_unit *unit, struct pmcgate_counter *counter);
void pmcgate_merge_stop(struct pmcgate_unit *unit, struct pmcgate_counter *counter);

#endif
