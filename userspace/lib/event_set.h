/* SPDX-License-Identifier: MIT */
/* A list of events on a node, and why any of them cannot be counted. */
#ifndef PMCGATE_EVENT_SET_H
#define PMCGATE_EVENT_SET_H

#include "named.h"

struct event_set {
	struct named_events named;	/* what the user sees */
	struct event_list list;		/* what is counted; all else here is indexed like it */
	struct node node;		/* loaded only if there are core events */
	struct encoding *encodings;	/* for each of its PMUs, one for each event */
	const struct pmu *encoded;	/* the first PMU whose encodings were filled in */
	uint64_t rejected;		/* the events that are not even tried */
	int errors[MAX_EVENTS];		/* the first that each event met, or 0 */
	char *reasons[MAX_EVENTS];	/* the message of that error */
};

static inline uint64_t countable_events(const struct event_set *set)
{
	return all_events(&set->list) & ~set->rejected;
}

static inline struct encoding *encodings_of(const struct event_set *set, const struct pmu *pmu)
{
	return &set->encodings[(pmu - set->node.pmus) * set->list.count];
}

/*
 * Fails for a malformed list. If the gate has no core counters, every core event is
 * rejected. Free the set either way.
 */
int pmcgate__event_set_load(struct pmcgate *gate, const char *events, struct event_set *set);
void pmcgate__event_set_free(struct event_set *set);

/* Fill in encodings_of(@pmu), and reject the events that have none. */
void pmcgate__event_set_encode(struct event_set *set, const struct pmu *pmu);

/* Keep @err and pmcgate_error() as the reason why an event lacks a count, unless it has one. */
void pmcgate__event_explain(struct event_set *set, size_t event, int err);

/* The same, for an event that can be counted nowhere. */
void pmcgate__event_reject(struct event_set *set, size_t event, int err);

/* Returns what was kept, with its message, or 0. */
int pmcgate__event_error(const struct event_set *set, size_t event);

/* The same for a named event: the first error among its terms. */
int pmcgate__named_error(const struct event_set *set, size_t named);

#endif /* PMCGATE_EVENT_SET_H */
