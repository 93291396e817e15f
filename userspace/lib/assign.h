/* SPDX-License-Identifier: MIT */
/* Finding each event a counter, beside perf, the watchdog and other users. */
#ifndef PMCGATE_ASSIGN_H
#define PMCGATE_ASSIGN_H

#include "event_set.h"

/* Indexes into the PMU's counters and filters. */
struct assignment {
	int8_t counter;
	int8_t filter;			/* or -1 */
};

/* Which counter each event has on one CPU. */
struct core {
	uint32_t cpu;
	const struct pmu *pmu;
	const struct encoding *encodings;
	uint64_t assigned;		/* the events that have a counter */
	uint64_t uncountable;		/* those that no counter of this CPU accepts */
	uint8_t first;			/* the event that is assigned first */
	bool held_by_others;		/* events are missing that would fit on an idle PMU */
	int error;			/* the errno that stopped the last assignment, or 0 */
	struct assignment assignments[MAX_EVENTS];
};

static inline const struct pmcgate_register_info *counter_of(const struct core *core, size_t event)
{
	return &core->pmu->counters[core->assignments[event].counter];
}

/* The events that lack a counter, and could use one. */
static inline uint64_t waiting_events(const struct event_set *set, const struct core *core)
{
	return countable_events(set) & ~core->uncountable & ~core->assigned;
}

/* Fails if the CPU is not the gate's. Rejects the events that it does not know. */
int pmcgate__core_init(struct event_set *set, uint32_t cpu, struct core *core);

/*
 * Give counters to as many of the missing events as fit, on all these CPUs in
 * parallel, and leave the others where they are. It fails only if the module
 * cannot be asked.
 */
int pmcgate__assign(const struct event_set *set, struct core *cores, size_t count);

/* Give back the counters of events[i] on cores[i]; of every event if @events is NULL. */
int pmcgate__unassign(const struct event_set *set, struct core *cores, const uint64_t *events,
		      size_t count);

/*
 * After the first assignment: returns the events that have a counter, or will have one
 * in their turn. The others get their reason in @set.
 */
uint64_t pmcgate__core_check(struct event_set *set, const struct core *core, bool in_turns);

#endif /* PMCGATE_ASSIGN_H */
