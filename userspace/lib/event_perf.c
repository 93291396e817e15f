// SPDX-License-Identifier: MIT
/* Events as perf's users write them: raw codes, terms, and generic names. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "event_perf.h"

static const struct term {
	const char *name;
	uint64_t bits;		/* that take the value's, from the lowest up */
	bool of_filter;
} terms[] = {
	{ "event", 0xf000000ffULL, false },	/* the high bits are AMD's */
	{ "umask", 0xff00, false },
	{ "edge", BIT(18), false },
	{ "pc", BIT(19), false },
	{ "any", BIT(21), false },
	{ "inv", BIT(23), false },
	{ "cmask", 0xff000000, false },
	{ "config", ~(SELECT_USER | SELECT_KERNEL), false },
	{ "config1", ~0ULL, true },
	{ "offcore_rsp", ~0ULL, true },
	{ "ldlat", ~0ULL, true },
	{ "frontend", ~0ULL, true },
};

/* Those of the kernel's names that stand for one plain count. */
static const struct generic {
	const char *name;
	const char *file;	/* in sysfs */
	const char *description;
} generics[] = {
	{ "branches", "branch-instructions", "Branch instructions retired" },
	{ "branch-instructions", "branch-instructions", "Branch instructions retired" },
	{ "branch-misses", "branch-misses", "Mispredicted branch instructions retired" },
	{ "cache-references", "cache-references", "As in perf: of the last-level cache, on Zen of L2" },
	{ "cache-misses", "cache-misses", "As in perf: of the last-level cache, on Zen of L2" },
	{ "bus-cycles", "bus-cycles", "Cycles of the reference clock while not halted" },
	{ "ref-cycles", "ref-cycles", NULL },
	{ "stalled-cycles-frontend", "stalled-cycles-frontend", "Cycles in which nothing was issued" },
	{ "stalled-cycles-backend", "stalled-cycles-backend", "Cycles in which execution stalled" },
	{ "idle-cycles-frontend", "stalled-cycles-frontend", NULL },
	{ "idle-cycles-backend", "stalled-cycles-backend", NULL },
};

bool pmcgate__raw_parse(const char *name, struct event_code *code)
{
	size_t digits;

	if (*name++ != 'r')
		return false;
	if (!strncmp(name, "0x", 2))
		name += 2;
	digits = strspn(name, "0123456789abcdefABCDEF");
	if (!digits || digits > 16 || name[digits])
		return false;
	code->select |= strtoull(name, NULL, 16) & ~(SELECT_USER | SELECT_KERNEL);
	return true;
}

static int add_term(const struct term *term, const char *text, struct event_code *code)
{
	uint64_t *target = term->of_filter ? &code->filter : &code->select, value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (errno || *end || *text < '0' || *text > '9')
		return fail(-EINVAL, "the term %s takes a number, not '%s'", term->name, text);
	/* A whole register's bits stay where they are. */
	if (term->bits >> 63) {
		*target |= value & term->bits;
		return 0;
	}
	*target &= ~term->bits;
	for_each_bit(bit, term->bits) {
		*target |= (value & 1) << bit;
		value >>= 1;
	}
	return value ? fail(-EINVAL, "%s is too large for the term %s", text, term->name) : 0;
}

static int parse_term(char *text, struct event_code *code)
{
	const char *name = strsep(&text, "=");

	name += strspn(name, " ");
	for (size_t i = 0; i < ARRAY_SIZE(terms); i++)
		if (!strcmp(terms[i].name, name))
			return add_term(&terms[i], text ?: "1", code);
	/* Two that do not change what is counted. */
	if (!strcmp(name, "name") || !strcmp(name, "period") || pmcgate__raw_parse(name, code))
		return 0;
	return fail(-EINVAL,
		    "'%s' is no term of an event: use event, umask, cmask, inv, edge, config or offcore_rsp",
		    name);
}

int pmcgate__terms_parse(const char *text, struct event_code *code)
{
	char *rest = strndupa(text, MAX_EVENT_NAME);
	int err = 0;

	while (rest && !err)
		err = parse_term(strsep(&rest, ","), code);
	return err;
}

bool pmcgate__generic_find(const struct node *node, const struct pmu *pmu, const char *name,
			   struct event_code *code)
{
	for (size_t i = 0; i < ARRAY_SIZE(generics); i++) {
		char file[64], text[64];

		if (strcasecmp(generics[i].name, name) != 0)
			continue;
		snprintf(file, sizeof(file), "events/%s", generics[i].file);
		return pmcgate__kind_read(pmcgate__kind_of(node, pmu), file, text, sizeof(text)) &&
		       !pmcgate__terms_parse(text, code);
	}
	return false;
}

void pmcgate__generic_visit(const struct node *node, pmcgate_event_visitor *visit, void *context)
{
	for (size_t i = 0; i < ARRAY_SIZE(generics) && node->nr_pmus; i++)
		if (generics[i].description &&
		    pmcgate__generic_find(node, node->pmus, generics[i].name, &(struct event_code){ 0 }))
			visit(generics[i].name, generics[i].description, context);
}

static bool matches(const char *patterns, const char *name)
{
	return !fnmatch(patterns, name, FNM_EXTMATCH | FNM_CASEFOLD);
}

const char *pmcgate__generic_refusal(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(generics); i++)
		if (!strcasecmp(generics[i].name, name))
			return "the kernel has no code for it on this CPU";
	if (matches("@(L1-[di]cache|LLC|[di]TLB|branch|node)-@(load|store|prefetch)*", name))
		return "the kernel does not publish the codes of perf's cache events, so use the vendor's name";
	if (matches("@(*-clock|*faults|context-switches|cs|*migrations|*_time)", name))
		return "it is one of perf's software events, and no counter of the CPU";
	return NULL;
}
