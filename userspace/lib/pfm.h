/* SPDX-License-Identifier: MIT */
/* The vendors' names of events, from libpfm4. */
#ifndef PMCGATE_PFM_H
#define PMCGATE_PFM_H

#include "event.h"

/* Which of libpfm4's tables to use for a kind of core. */
struct pfm_choice {
	const char *table;	/* its name; NULL for the one that libpfm4 detects */
	const char *changed;	/* if the table is an older core's: its names that do not hold */
};

/* The choices, best first. Returns false after the last. */
bool pmcgate__pfm_choice(const struct node *node, const struct pmu *pmu, size_t index,
			 struct pfm_choice *choice);

/* Whether EVENT or EVENT:UMASK has the table's code on this core. */
bool pmcgate__pfm_holds(const struct pfm_choice *choice, const char *name);

/*
 * The code of a core event, in user mode unless the name says otherwise. Returns NULL, or
 * why not.
 */
const char *pmcgate__pfm_encode(const struct node *node, const struct pmu *pmu, const char *name,
				struct event_code *code);
void pmcgate__pfm_visit(const struct node *node, pmcgate_event_visitor *visit, void *context);

#endif /* PMCGATE_PFM_H */
