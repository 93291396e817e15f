// SPDX-License-Identifier: MIT
/* Finding events by a part of their name, or by a mistyped one. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event_perf.h"
#include "named.h"
#include "pfm.h"

#define NR_NEAREST 3

struct search {
	const char *text;
	pmcgate_event_visitor *visit;
	void *context;
};

struct nearest {
	const char *typed;
	struct {
		char name[MAX_EVENT_NAME + 1];
		size_t distance;
	} best[NR_NEAREST + 1];		/* the last is for shifting out */
	size_t count;
};

static const char *describe(const char *name)
{
	static const char *const builtins[][2] = {
		{ DRAM_EVENT, "Bytes read and written by the node's memory controllers" },
		{ "cycles", "Core clock cycles while not halted" },
		{ "instructions", "Instructions retired" },
		{ "ref-cycles", "Cycles at the nominal frequency while not halted" },
		{ "llc-references", "Requests that reach the last-level cache" },
		{ "llc-misses", "Requests that miss the last-level cache" },
		{ "dram-reads-local", "Cache lines that a core reads from its own socket's DRAM" },
		{ "dram-reads-remote", "Cache lines that a core reads from another socket's DRAM" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		if (!strcmp(builtins[i][0], name))
			return builtins[i][1];
	return "";
}

static void offer(const char *name, const char *description, void *context)
{
	const struct search *search = context;

	if (!search->text || strcasestr(name, search->text) || strcasestr(description, search->text))
		search->visit(name, description, search->context);
}

static bool listed_before(const struct node *node, const struct pmu *end, const char *name)
{
	for (const struct pmu *pmu = node->pmus; pmu < end; pmu++)
		for (size_t i = 0; i < pmu->nr_builtins; i++)
			if (!strcmp(pmu->builtins[i].name, name))
				return true;
	return false;
}

int pmcgate_event_search(struct pmcgate *gate, const char *text, pmcgate_event_visitor *visit,
			 void *context)
{
	struct search search = { .text = text, .visit = visit, .context = context };
	struct node node;
	int err = pmcgate__node_load(gate, &node);

	if (gate->info.flags & PMCGATE_INFO_DRAM_KNOWN)
		offer(DRAM_EVENT, describe(DRAM_EVENT), &search);
	for (size_t p = 0; p < node.nr_pmus; p++) {
		for (size_t i = 0; i < node.pmus[p].nr_builtins; i++) {
			const char *name = node.pmus[p].builtins[i].name;

			if (!listed_before(&node, &node.pmus[p], name))
				offer(name, describe(name), &search);
		}
	}
	if (node.nr_pmus)
		pmcgate__figures_visit(&gate->info, offer, &search);
	pmcgate__generic_visit(&node, offer, &search);
	pmcgate__pfm_visit(&node, offer, &search);
	pmcgate__node_free(&node);
	return err == -ENODEV ? 0 : err;
}

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b) ||
	       (ispunct((unsigned char)a) && ispunct((unsigned char)b));
}

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* The fewest edits that turn @typed into some part of @name. */
static size_t distance(const char *typed, const char *name)
{
	size_t column[MAX_EVENT_NAME + 1], length = strnlen(typed, MAX_EVENT_NAME), best = length;

	for (size_t i = 0; i <= length; i++)
		column[i] = i;
	for (; *name; name++) {
		size_t diagonal = 0;

		for (size_t i = 1; i <= length; i++) {
			size_t replaced = diagonal + !alike(typed[i - 1], *name);

			diagonal = column[i];
			column[i] = least(replaced, least(column[i], column[i - 1]) + 1);
		}
		best = least(best, column[length]);
	}
	return best;
}

/* Of equally near names the first wins, which favours the built-in ones. */
static void consider(const char *name, const char *description, void *context)
{
	struct nearest *nearest = context;
	size_t edits = distance(nearest->typed, name), at = nearest->count;

	(void)description;
	if (edits > (strlen(nearest->typed) + 1) / 2)
		return;
	for (; at && nearest->best[at - 1].distance > edits; at--)
		nearest->best[at] = nearest->best[at - 1];
	snprintf(nearest->best[at].name, sizeof(nearest->best[at].name), "%s", name);
	nearest->best[at].distance = edits;
	nearest->count = least(nearest->count + 1, NR_NEAREST);
}

int pmcgate__event_unknown(struct pmcgate *gate, const char *name, const char *reason)
{
	struct nearest nearest = { .typed = name };

	pmcgate_event_search(gate, NULL, consider, &nearest);
	pmcgate__set_error("unknown event '%s': %s", name, reason);
	for (size_t i = 0; i < nearest.count; i++)
		pmcgate__set_error("%s%s %s", pmcgate_error(), i ? "," : "; the nearest are",
				   nearest.best[i].name);
	return fail(-ENOENT, "%s ('pmcgate list --events' shows all)", pmcgate_error());
}
