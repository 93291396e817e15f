/* SPDX-License-Identifier: MIT */
/* Events as perf's users write them: raw codes, terms, and generic names. */
#ifndef PMCGATE_EVENT_PERF_H
#define PMCGATE_EVENT_PERF_H

#include "event.h"

/* r and up to 16 hexadecimal digits. */
bool pmcgate__raw_parse(const char *name, struct event_code *code);

/* What stands between the slashes of cpu/event=0x79,umask=8/. */
int pmcgate__terms_parse(const char *terms, struct event_code *code);

/* A name such as branch-misses, with the code that the kernel gives it. False if it has none. */
bool pmcgate__generic_find(const struct node *node, const struct pmu *pmu, const char *name,
			   struct event_code *code);
void pmcgate__generic_visit(const struct node *node, pmcgate_event_visitor *visit, void *context);

/* Why a name that perf knows cannot be counted here, or NULL if it is no such name. */
const char *pmcgate__generic_refusal(const char *name);

#endif /* PMCGATE_EVENT_PERF_H */
