// SPDX-License-Identifier: MIT
/* From an event's name to what a kind of core must be told. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "event_perf.h"
#include "pfm.h"

#define SELECT_MODES (SELECT_USER | SELECT_KERNEL)

/* Other names of events that every core of a vendor has. libpfm4 is asked first. */
static const struct alias {
	const char *vendor;
	const char *name;
	const char *stands_for;
} aliases[] = {
	{ INTEL, "BR_INST_RETIRED:ALL_BRANCHES", "branches" },
	{ INTEL, "BR_MISP_RETIRED:ALL_BRANCHES", "branch-misses" },
	{ INTEL, "CPU_CLK_UNHALTED:CORE", "cycles" },
	{ INTEL, "CPU_CLK_UNHALTED:REF_TSC", "ref-cycles" },
	{ INTEL, "CPU_CLK_UNHALTED:THREAD", "cycles" },
	{ INTEL, "CPU_CLK_UNHALTED:THREAD_P", "cycles" },
	{ INTEL, "INST_RETIRED:ANY", "instructions" },
	{ INTEL, "INST_RETIRED:ANY_P", "instructions" },
	{ INTEL, "LONGEST_LAT_CACHE:MISS", "llc-misses" },
	{ INTEL, "LONGEST_LAT_CACHE:REFERENCE", "llc-references" },
	{ INTEL, "BRANCH_INSTRUCTIONS_RETIRED", "branches" },
	{ AMD, "CYCLES_NOT_IN_HALT", "cycles" },
	{ AMD, "RETIRED_BRANCH_INSTRUCTIONS", "branches" },
	{ AMD, "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", "branch-misses" },
	{ AMD, "RETIRED_INSTRUCTIONS", "instructions" },
};

/* A name, taken apart. */
struct event_name {
	const char *whole;
	const char *kind;	/* what stands before cpu_core/.../, or NULL */
	char *event;
	uint64_t modes;
};

static uint64_t modes_of(const char *letters)
{
	return (strchr(letters, 'u') ? SELECT_USER : 0) | (strchr(letters, 'k') ? SELECT_KERNEL : 0);
}

/* Cut :u, :k and :uk from the end of @name, and return their select bits. */
static uint64_t take_modes(char *name)
{
	uint64_t modes = 0;
	char *colon;

	while ((colon = strrchr(name, ':')) && colon[1] && !colon[1 + strspn(colon + 1, "uk")]) {
		modes |= modes_of(colon);
		*colon = '\0';
	}
	return modes;
}

/* @text is a copy of name->whole, which this cuts up. */
static int split_name(char *text, struct event_name *name)
{
	char *rest = text;

	name->modes = take_modes(text);
	name->event = strsep(&rest, "/");
	if (!rest)
		return 0;
	name->kind = name->event;
	name->event = strsep(&rest, "/");
	if (!rest || rest[strspn(rest, "uk")])
		return fail(-EINVAL, "'%s' is not of the form cpu/event=0x79,umask=8/, with u or k after it",
			    name->whole);
	name->modes |= modes_of(rest);
	return 0;
}

/* Returns 1 if the name is meant for another kind of core. */
static int check_kind(const struct node *node, const struct pmu *pmu, const struct event_name *name)
{
	bool exists = false;

	if (!name->kind || !strcmp(name->kind, "cpu"))
		return 0;
	for (const struct core_kind *kind = node->kinds; kind < node->kinds + node->nr_kinds; kind++) {
		if (strcmp(kind->name, name->kind) != 0)
			continue;
		if (kind->pmu == pmu)
			return 0;
		exists = true;
	}
	if (exists)
		return 1;
	return fail(-ENOENT,
		    "'%s' names no kind of core of this node: write %s/.../, or dram for the memory controllers",
		    name->whole, node->nr_kinds > 1 ? "cpu_core/.../ or cpu_atom" : "cpu");
}

/* A built-in name, or a generic one of perf's. */
static bool find_common(const struct node *node, const struct pmu *pmu, const char *name,
			struct event_code *code)
{
	if (!strcasecmp(name, "cpu-cycles"))
		name = "cycles";
	*code = (struct event_code){ 0 };
	for (size_t i = 0; i < pmu->nr_builtins; i++) {
		const struct pmcgate_event_info *builtin = &pmu->builtins[i];

		if (strcasecmp(builtin->name, name) != 0)
			continue;
		*code = (struct event_code){
			.select = builtin->select ?: fixed_code(builtin->fixed),
			.filter = builtin->filter, .builtin = true,
		};
		return true;
	}
	return pmcgate__generic_find(node, pmu, name, code);
}

static bool find_alias(const struct node *node, const struct pmu *pmu, const char *name,
		       struct event_code *code)
{
	char *with_colon = strdupa(name), *dot = strchr(with_colon, '.');

	if (dot)
		*dot = ':';
	for (const struct alias *alias = aliases; alias < aliases + ARRAY_SIZE(aliases); alias++)
		if (!strcmp(alias->vendor, node->gate->info.vendor) && !strcasecmp(alias->name, with_colon))
			return find_common(node, pmu, alias->stands_for, code);
	return false;
}

/* Whether a raw code means the same on every kind of core. */
static bool is_architectural(const struct node *node, const struct pmu *pmu, uint64_t select)
{
	struct event_code code;

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (find_common(node, pmu, aliases[i].stands_for, &code) &&
		    code.select == (select & SELECT_CODE))
			return true;
	return false;
}

/* Unlike a name of libpfm4's, such as INST_RETIRED:ANY_P:c=1. */
static bool is_terms(const char *text)
{
	char delimiter = text[strcspn(text, "=,:.")];

	return delimiter == '=' || delimiter == ',';
}

static int find_code(const struct node *node, const struct pmu *pmu, const struct event_name *name,
		     struct event_code *code, bool *of_one_kind)
{
	const char *reason;

	if (find_common(node, pmu, name->event, code))
		return 0;
	if (pmcgate__raw_parse(name->event, code) || (name->kind && is_terms(name->event))) {
		int err = name->kind ? pmcgate__terms_parse(name->event, code) : 0;

		*of_one_kind = node->nr_pmus > 1 && (!name->kind || !strcmp(name->kind, "cpu")) &&
			       !is_architectural(node, pmu, code->select);
		return err;
	}
	reason = pmcgate__generic_refusal(name->event) ?: pmcgate__pfm_encode(node, pmu, name->event, code);
	if (!reason || find_alias(node, pmu, name->event, code))
		return 0;
	if (node->nr_kinds > 1 && pmu != node->kinds->pmu && !name->kind &&
	    !pmcgate__pfm_encode(node, node->kinds->pmu, name->event, code))
		return fail(-ENOENT, "'%s' is known only for the P-cores of this CPU: write %s/%s/",
			    name->event, node->kinds->name, name->event);
	return pmcgate__event_unknown(node->gate, name->event, reason);
}

static bool selects_filter(const struct pmu *pmu, uint64_t select)
{
	for (size_t i = 0; i < pmu->nr_filters; i++)
		if ((select & SELECT_CODE) == pmu->filters[i].select)
			return true;
	return false;
}

static bool has_fixed(const struct pmu *pmu, int index)
{
	for (size_t i = 0; i < pmu->nr_counters; i++)
		if (pmu->counters[i].role == PMCGATE_ROLE_FIXED && pmu->counters[i].index == index)
			return true;
	return false;
}

/* Which counters can take the code. The select is left without its modes. */
static int find_counters(const struct node *node, const struct pmu *pmu, const char *name,
			 struct event_code code, struct encoding *encoding)
{
	uint64_t select = code.select & ~(SELECT_MODES | SELECT_INTERRUPT | SELECT_ENABLE);

	if (selects_filter(pmu, select) && !code.filter)
		return fail(-EINVAL,
			    "'%s' counts nothing without an offcore filter: use a name from 'pmcgate list --events offcore'",
			    name);
	if (!selects_filter(pmu, select) && code.filter)
		return fail(-EPERM, "'%s' needs a second register that is not whitelisted", name);
	encoding->filter = code.filter;
	encoding->select = is_fixed_code(node, select) ? 0 : select | SELECT_ENABLE;
	if (!encoding->select)
		encoding->fixed = select & ~SELECT_CODE ? -1 : (int)(select >> SELECT_UMASK_SHIFT) - 1;

	/* Two of the fixed counters' events have a select too. */
	for (const struct pmcgate_event_info *builtin = pmu->builtins;
	     builtin < pmu->builtins + pmu->nr_builtins; builtin++) {
		if (builtin->select && builtin->fixed >= 0 &&
		    ((code.builtin && builtin->select == select) || builtin->fixed == encoding->fixed)) {
			encoding->select = builtin->select | SELECT_ENABLE;
			encoding->fixed = builtin->fixed;
		}
	}
	if (!encoding->select && encoding->fixed < 0)
		return fail(-EINVAL, "'%s' selects no event that a counter has", name);
	if (!encoding->select && !has_fixed(pmu, encoding->fixed))
		return fail(-EOPNOTSUPP, "'%s' needs fixed counter %d, which this CPU lacks or the module denies",
			    name, encoding->fixed);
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
	struct event_name parts = { .whole = name };
	struct event_code code = { 0 };
	uint64_t modes;
	int err = split_name(strndupa(name, MAX_EVENT_NAME), &parts) ?: check_kind(node, pmu, &parts);

	*encoding = (struct encoding){ .fixed = -1, .elsewhere = err > 0 };
	if (encoding->elsewhere) {
		parts = (struct event_name){ .whole = name, .event = "instructions" };
		err = 0;
	}
	err = err ?: find_code(node, pmu, &parts, &code, &encoding->of_one_kind) ?:
	      find_counters(node, pmu, name, code, encoding);
	if (err)
		return err;

	modes = parts.modes ?: code.select & SELECT_MODES ?: SELECT_USER;
	if (encoding->select)
		encoding->select |= modes;
	encoding->field = (modes & SELECT_USER ? FIELD_USER : 0) |
			  (modes & SELECT_KERNEL ? FIELD_KERNEL : 0);
	return check_allowed(node, pmu, name, encoding);
}
