// SPDX-License-Identifier: MIT
/* From lists of names to what each kind of core must be told. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "event.h"

#define SELECT_MODES (SELECT_USER | SELECT_KERNEL)

int pmcgate__events_find(const struct event_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcasecmp(list->names[i], name))
			return (int)i;
	return -ENOENT;
}

static char *trim(char *word)
{
	size_t length;

	while (isspace((unsigned char)*word))
		word++;
	length = strlen(word);
	while (length && isspace((unsigned char)word[length - 1]))
		word[--length] = '\0';
	return word;
}

int pmcgate__events_parse(const char *text, struct event_list *list)
{
	char *rest;

	*list = (struct event_list){ .text = strdup(text ?: "") };
	if (!list->text)
		return fail_memory();
	for (rest = list->text; rest;) {
		const char *name = trim(strsep(&rest, ","));

		if (strlen(name) > MAX_EVENT_NAME)
			return fail(-EINVAL, "the event '%.32s...' is longer than %d characters", name,
				    MAX_EVENT_NAME);
		if (!strcasecmp(name, DRAM_EVENT))
			list->dram = true;
		else if (!*name || pmcgate__events_find(list, name) >= 0)
			continue;
		else if (list->count == MAX_EVENTS)
			return fail(-E2BIG, "at most %d core events can be named", MAX_EVENTS);
		else
			list->names[list->count++] = name;
	}
	if (!list->dram && !list->count)
		return fail(-EINVAL, "the list of events is empty: name some, as in dram,cycles");
	return 0;
}

bool pmcgate_events_need_cores(const char *events)
{
	struct event_list list;

	pmcgate__events_parse(events, &list);
	free(list.text);
	return list.count;
}

/* Cut :u, :k and :uk from the end of @name, and return their select bits. */
static uint64_t take_modes(char *name)
{
	uint64_t modes = 0;
	char *colon;

	while ((colon = strrchr(name, ':')) && colon[1] && !colon[1 + strspn(colon + 1, "uk")]) {
		modes |= (strchr(colon, 'u') ? SELECT_USER : 0) |
			 (strchr(colon, 'k') ? SELECT_KERNEL : 0);
		*colon = '\0';
	}
	return modes;
}

static const struct pmcgate_event_info *find_builtin(const struct pmu *pmu, const char *name)
{
	for (size_t i = 0; i < pmu->nr_builtins; i++)
		if (!strcasecmp(pmu->builtins[i].name, name))
			return &pmu->builtins[i];
	return NULL;
}

/* perf's form: r and up to 16 hexadecimal digits. */
static bool parse_raw(const char *name, uint64_t *select)
{
	size_t digits;

	if (*name++ != 'r')
		return false;
	if (!strncmp(name, "0x", 2))
		name += 2;
	digits = strspn(name, "0123456789abcdefABCDEF");
	if (!digits || digits > 16 || name[digits])
		return false;
	*select = strtoull(name, NULL, 16) & ~SELECT_MODES;
	return true;
}

static bool selects_filter(const struct pmu *pmu, uint64_t select)
{
	for (size_t i = 0; i < pmu->nr_filters; i++)
		if ((select & SELECT_CODE) == pmu->filters[i].select)
			return true;
	return false;
}

/* A raw code or a name of libpfm4's. */
static int encode_foreign(const struct node *node, const struct pmu *pmu, const char *name,
			  struct encoding *encoding)
{
	uint64_t select, code;

	if (!parse_raw(name, &select)) {
		const char *reason = pmcgate__pfm_encode(name, &select, &encoding->filter);

		if (reason)
			return pmcgate__event_unknown(node->gate, name, reason);
		if (node->nr_pmus > 1)
			return fail(-EOPNOTSUPP,
				    "'%s' has another code on each kind of core of this CPU: give the raw code, and cores of one kind",
				    name);
	}
	if (selects_filter(pmu, select) && !encoding->filter)
		return fail(-EINVAL,
			    "'%s' counts nothing without an offcore filter: use a name from 'pmcgate list --events offcore'",
			    name);
	if (!selects_filter(pmu, select) && encoding->filter)
		return fail(-EPERM, "'%s' needs a second register that is not whitelisted", name);

	/* perf and libpfm4 write fixed counter n as event 0 with umask n + 1. */
	code = select & SELECT_CODE;
	if (!(code & SELECT_EVENT) && !strcmp(node->gate->info.vendor, INTEL)) {
		if (!code || select & ~(SELECT_CODE | SELECT_MODES | SELECT_INTERRUPT | SELECT_ENABLE))
			return fail(-EINVAL, "'%s' selects no event that a counter has", name);
		encoding->fixed = (int)(code >> SELECT_UMASK_SHIFT) - 1;
		encoding->select = select & SELECT_MODES;
	} else {
		encoding->select = (select & ~SELECT_INTERRUPT) | SELECT_ENABLE;
	}
	return 0;
}

static int check_allowed(const struct node *node, const struct pmu *pmu, const char *name,
			 const struct encoding *encoding)
{
	uint64_t forbidden = encoding->select & ~pmu->writable;
	bool filter_fits = !encoding->filter;

	if (encoding->field & FIELD_KERNEL && node->gate->info.flags & PMCGATE_INFO_RING0_OFF)
		return fail(-EPERM, "'%s' counts in the kernel, which the module's ring0=0 forbids",
			    name);
	if (forbidden && pmu->writable)
		return fail(-EPERM, "'%s' sets bits 0x%llx of the event select, which are not allowed",
			    name, (unsigned long long)forbidden);
	for (size_t i = 0; i < pmu->nr_filters; i++)
		filter_fits |= !(encoding->filter & ~pmu->filters[i].mask);
	if (!filter_fits)
		return fail(-EPERM, "'%s' needs the offcore filter 0x%llx, which is not allowed", name,
			    (unsigned long long)encoding->filter);
	return 0;
}

int pmcgate__event_encode(const struct node *node, const struct pmu *pmu, const char *name,
			  struct encoding *encoding)
{
	const struct pmcgate_event_info *builtin;
	char *base = strndupa(name, MAX_EVENT_NAME);
	uint64_t modes = take_modes(base);

	*encoding = (struct encoding){ .fixed = -1 };
	builtin = find_builtin(pmu, base);
	if (builtin) {
		encoding->select = builtin->select ? builtin->select | SELECT_ENABLE : 0;
		encoding->filter = builtin->filter;
		encoding->fixed = builtin->fixed;
	} else {
		int err = encode_foreign(node, pmu, base, encoding);

		if (err)
			return err;
	}

	modes = modes ?: encoding->select & SELECT_MODES ?: SELECT_USER;
	encoding->select &= ~SELECT_MODES;
	if (encoding->select)
		encoding->select |= modes;
	encoding->field = (modes & SELECT_USER ? FIELD_USER : 0) |
			  (modes & SELECT_KERNEL ? FIELD_KERNEL : 0);
	return check_allowed(node, pmu, name, encoding);
}
