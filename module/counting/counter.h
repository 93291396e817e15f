/* SPDX-License-Identifier: GPL-2.0 */
/* Checked 64-bit totals, and taking and restoring a counter. */
#ifndef PMCGATE_COUNTER_H
#define PMCGATE_COUNTER_H

#include "counting/control.h"

/* Added to the elapsed time when a step is judged, in case the clock source is coarse. */
#define PMCGATE_SLACK_NS	(1U << 24)

u8 pmcgate_counter_rate_shift(const struct pmcgate_unit *unit,
			      const struct pmcgate_counter *counter);
bool pmcgate_counter_has_pebs(const struct pmcgate_unit *unit,
			      const struct pmcgate_counter *counter);
int pmcgate_counter_check_enables(struct pmcgate_unit *unit, struct pmcgate_counter *counter);
int pmcgate_counter_examine(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 raw,
			    u64 raw_control, int err);
int pmcgate_counter_update(struct pmcgate_unit *unit, struct pmcgate_counter *counter);
int pmcgate_counter_set(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 value);
int pmcgate_counter_save(struct pmcgate_unit *unit, struct pmcgate_counter *counter);
int pmcgate_counter_arm(struct pmcgate_unit *unit, struct pmcgate_counter *counter, u64 value);
int pmcgate_counter_resume(struct pmcgate_unit *unit, struct pmcgate_counter *counter);
void pmcgate_counter_restore(struct pmcgate_unit *unit, struct pmcgate_counter *counter);
int pmcgate_filter_arm(struct pmcgate_unit *unit, struct pmcgate_control *filter, u64 value,
		       u16 writers_slots);

/* The most that the counter can have added between its last read and @now. */
static inline u64 pmcgate_counter_limit(const struct pmcgate_counter *counter, u64 now)
{
	return (now - counter->time + PMCGATE_SLACK_NS) << counter->rate_shift;
}

static __always_inline u64 pmcgate_counter_read(const struct pmcgate_unit *unit,
						const struct pmcgate_counter *counter)
{
	return pmcgate_read_counter_since(&unit->io, &counter->reg, counter->last,
					  pmcgate_counter_limit(counter, unit->now));
}

/* Whether the counter can have got to @raw by @now, with no wrap that went unseen. */
static inline bool pmcgate_counter_can_reach(const struct pmcgate_counter *counter, u64 raw, u64 now)
{
	u64 limit = pmcgate_counter_limit(counter, now);

	return ((raw - counter->last) & counter->reg.mask) <= limit && limit < counter->reg.mask;
}

static inline void pmcgate_counter_add(const struct pmcgate_unit *unit,
				       struct pmcgate_counter *counter, u64 raw)
{
	counter->total += (raw - counter->last) & counter->reg.mask;
	counter->last = raw;
	counter->time = unit->now;
}

/*
 * Adds the counter's step to its total. Else it returns -EREMOTE, or raises the generation and
 * returns -ESTALE or -EIO. @raw_control has to be read after @raw, so that it vouches for that.
 */
static __always_inline int pmcgate_counter_account(struct pmcgate_unit *unit,
						   struct pmcgate_counter *counter, u64 raw,
						   u64 raw_control)
{
	int err = pmcgate_control_is_ours(&counter->control, raw_control) ? 0 : -ESTALE;

	if (!err && unlikely(counter->global_bit & ~unit->global_seen || counter->filter ||
			     counter->merged))
		err = pmcgate_counter_check_enables(unit, counter);
	if (unlikely(err || raw > counter->ceiling ||
		     !pmcgate_counter_can_reach(counter, raw, unit->now)))
		return pmcgate_counter_examine(unit, counter, raw, raw_control, err);
	pmcgate_counter_add(unit, counter, raw);
	return 0;
}

#endif
