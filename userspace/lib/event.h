/* SPDX-License-Identifier: MIT */
/* From lists of names to what each kind of core must be told. */
#ifndef PMCGATE_EVENT_H
#define PMCGATE_EVENT_H

#include <string.h>

#include "pmu.h"

#define MAX_EVENTS	64	/* a set of them is a uint64_t */
#define MAX_EVENT_NAME	255
#define DRAM_EVENT	"dram"

#define BIT(n)		(1ULL << (n))

/* Visit the indexes of a mask's bits, from the lowest up. */
#define for_each_bit(index, mask)						\
	for (uint64_t rest_ = (mask), (index);					\
	     rest_ && ((index) = __builtin_ctzll(rest_), true); rest_ &= rest_ - 1)

struct event_list {
	bool dram;
	size_t count;
	const char *names[MAX_EVENTS];	/* of the core events; they point into text */
	char *text;
};

static inline uint64_t all_events(const struct event_list *list)
{
	return list->count ? ~0ULL >> (MAX_EVENTS - list->count) : 0;
}

/* What a name stands for. */
struct event_code {
	uint64_t select;
	uint64_t filter;	/* the value of a second register, or 0 */
	bool builtin;
};

/* perf and libpfm4 write Intel's fixed counter n as event 0 with umask n + 1. */
static inline uint64_t fixed_code(int counter)
{
	return (uint64_t)(counter + 1) << SELECT_UMASK_SHIFT;
}

static inline bool is_fixed_code(const struct node *node, uint64_t select)
{
	return !(select & SELECT_EVENT) && !strcmp(node->gate->info.vendor, INTEL);
}

struct encoding {
	uint64_t select;	/* a general counter's whole control; 0 if none can count it */
	uint64_t filter;	/* if not 0, the select's code gives way to that of a filter */
	int fixed;		/* the fixed counter that can count it, or -1 */
	uint8_t field;		/* for that counter's control */
	bool of_one_kind;	/* a raw code that does not say which kind of core it is for */
	bool elsewhere;		/* it is for another kind of core; the rest is of a stand-in */
};

/* The caller frees list->text either way. */
int pmcgate__events_parse(const char *text, struct event_list *list);

/* An event's index, or -ENOENT. */
int pmcgate__events_find(const struct event_list *list, const char *name);

int pmcgate__event_encode(const struct node *node, const struct pmu *pmu, const char *name,
			  struct encoding *encoding);

/* Refuse @name, with the known names that are nearest to it. */
int pmcgate__event_unknown(struct pmcgate *gate, const char *name, const char *reason);

#endif /* PMCGATE_EVENT_H */
