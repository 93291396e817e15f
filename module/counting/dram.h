/* SPDX-License-Identifier: GPL-2.0 */
/* Counting DRAM traffic in a box of that kind. @held is as in hold.h. */
#ifndef PMCGATE_DRAM_H
#define PMCGATE_DRAM_H

#include "counting/unit.h"

/* The flows whose sum is one address of a DRAM channel. */
struct pmcgate_flow_range {
	u8 first;
	u8 count;
};

/* Whether the recipe has more flows than the box has counters, so that they take turns. */
static inline bool pmcgate_dram_rotates(const struct pmcgate_unit *unit)
{
	return unit->recipe && unit->recipe->nr_flows > unit->nr_general;
}

u64 pmcgate_dram_ticket(void);
int pmcgate_dram_count(struct pmcgate_unit *unit, u16 *held, struct pmcgate_flow_range flows,
		       u64 ticket, struct pmcgate_op *op);
void pmcgate_dram_release(struct pmcgate_unit *unit, u16 *held);
void pmcgate_dram_keep_alive(struct pmcgate_unit *unit);

#endif
