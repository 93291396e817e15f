/* SPDX-License-Identifier: MIT */
/*
 * The core events as the user named them. Most are one counted event. A figure such as
 * "flops" is a weighted sum of several, which the user does not see.
 */
#ifndef PMCGATE_NAMED_H
#define PMCGATE_NAMED_H

#include "event.h"
#include "flops.h"

struct named_event {
	uint8_t nr_terms;
	bool overcounts;
	struct {
		uint8_t event;	/* index in the list of counted events */
		uint8_t weight;
	} terms[MAX_FLOP_TERMS];
};

struct named_events {
	size_t count;
	const char *names[MAX_EVENTS];
	struct named_event events[MAX_EVENTS];
	char *raw_names;	/* of the figures' events, for the caller to free */
};

/*
 * Moves the names of @list to @named, and leaves in it the events to count. A figure that
 * this CPU lacks stays there under its own name, for pmcgate__figure_refuse() to explain.
 */
int pmcgate__named_expand(const struct pmcgate_info *info, struct event_list *list,
			  struct named_events *named);

/* 0 if @name is no figure. Else why this CPU cannot count it. */
int pmcgate__figure_refuse(const struct pmcgate_info *info, const char *name);

/* The figures that this CPU can count. */
void pmcgate__figures_visit(const struct pmcgate_info *info, pmcgate_event_visitor *visit, void *context);

/* An index, or -ENOENT. */
int pmcgate__named_find(const struct named_events *named, const char *name);

/* Call it with the count of each term in turn. The first sets @sum. */
void pmcgate__named_add(struct pmcgate_count *sum, const struct named_event *event, size_t term,
			const struct pmcgate_count *count);

#endif /* PMCGATE_NAMED_H */
