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

/* All 0, for a flow that has no counter. */
extern const struct pmcgate_counter pmcgate_no_counter;

/* Whether the recipe has more flows than the box has counters, so that they take turns. */
static inline bool pmcgate_dram_rotates(const struct pmcgate_unit *unit)
{
	return unit->recipe && unit->recipe->nr_flows > unit->nr_general;
}

u64 pmcgate_dram_ticket(void);
int pmcgate_dram_hold(struct pmcgate_unit *unit, u16 *held);
int pmcgate_dram_sample(struct pmcgate_unit *unit, u64 ticket);
void pmcgate_dram_release(struct pmcgate_unit *unit, u16 *held);
void pmcgate_dram_keep_alive(struct pmcgate_unit *unit);

/*
 * Stores in @op the bytes of some flows, or their time on a counter, with the generation
 * and the time of the sample. The descriptor becomes a reader. Returns as hold.h says.
 */
static inline int pmcgate_dram_count(struct pmcgate_unit *unit, u16 *held,
				     const struct pmcgate_flow_range *flows, u64 ticket,
				     struct pmcgate_op *op)
{
	const struct pmcgate_flow *flow;
	int status = 0, left;

	if (unlikely(!(*held & BIT(PMCGATE_DRAM_SLOT))) && pmcgate_dram_hold(unit, held))
		return -EREMOTE;
	if (unit->sample_ticket < ticket && pmcgate_dram_sample(unit, ticket))
		return -EREMOTE;
	op->time_ns = unit->sample_time;
	op->value = 0;
	op->generation = 0;
	for (left = flows->count, flow = unit->flows + flows->first; left; left--, flow++) {
		const struct pmcgate_counter *counter = flow->counter ?: &pmcgate_no_counter;

		if (unlikely(op->address == PMCGATE_DRAM_COUNTED_NS))
			op->value += flow->counted_ns + counter->time;
		else
			op->value += (flow->count + counter->total) << unit->line_shift;
		op->generation += flow->generation + counter->generation;
		status = unlikely(flow->status) ? flow->status : status;
	}
	/* Counting again at once has to give a new baseline. */
	if (unlikely(status == -ESTALE))
		unit->sample_ticket = 0;
	return status;
}

#endif
