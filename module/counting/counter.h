/* SPDX-License-Identifier: GPL-2.0 */
/* Checked 64-bit totals, and taking and restoring a counter. */
#ifndef PMCGATE_COUNTER_H
#define PMCGATE_COUNTER_H

#include "counting/unit.h"

/* Added to the elapsed time when a step is judged, in case the clock source is coarse. */
#define PMCGATE_SLACK_NS	(1U << 24)

/* The most that the counter can have added between its last read and @now. */
static inline u64 pmcgate_counter_limit(const struct pmcgate_counter *counter, u64 now)
{
	return (now - counter->time + PMCGATE_SLACK_NS) << counter->rate_shift;
}

static inline u64 pmcgate_counter_read(const struct pmcgate_unit *unit,
				       const struct pmcgate_counter *counter)
{
	return pmcgate_read_counter_since(&unit->io, &counter->reg, counter->last,
					  pmcgate_counter_limit(counter, unit->now));
}

u8 pmcgate_counter_rate_shift(const struct pmcgate_unit *unit,
			      const struct pmcgate_counter *counter);
bool pmcgate_counter_has_pebs(const struct pmcgate_unit *unit,
			      const struct pmcgate_counter *counter);
int pmcgate_counter_account(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 raw,
			    u64 raw_control);
int pmcgate_counter_update(struct pmcgate_unit *unit, struct pmcgate_counter *counter);
int pmcgate_counter_set(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 value);
int pmcgate_counter_save(struct pmcgate_unit *unit, struct pmcgate_counter *counter);
int pmcgate_counter_arm(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 value);
int pmcgate_counter_resume(struct pmcgate_unit *unit, struct pmcgate_counter *counter);
void pmcgate_counter_restore(struct pmcgate_unit *unit, struct pmcgate_counter *counter);
int pmcgate_filter_arm(struct pmcgate_unit *unit, struct pmcgate_control *filter, u64 value,
		       u16 writers_slots);

#endif
