// SPDX-License-Identifier: MIT
/*
 * libpfm4, loaded on first use: relocating its tables costs more than all else at start-up.
 *
 * Only an environment variable makes it use a table that it does not detect, and the program
 * may be using libpfm4 too, through PAPI. So each table gets a copy of the library in a
 * namespace of its own, whose C library has its own environment.
 */
#include <dlfcn.h>
#include <locale.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "pfm.h"

#define LIBPFM		"libpfm.so.4"
#define ARCHITECTURAL	"ix86arch"
#define MAX_TABLES	6	/* that the choices for one node name */

#define TOO_OLD	LIBPFM " is older than this CPU, and has no code for it that is known to hold: update libpfm4, or give the raw code"

struct table {
	const char *name;
	void *library;		/* NULL if it lacks the table */
	bool of_model;		/* it has more than the events that all Intel cores share */
	typeof(pfm_initialize) *initialize;
	typeof(pfm_strerror) *strerror;
	typeof(pfm_get_os_event_encoding) *get_os_event_encoding;
	typeof(pfm_get_pmu_info) *get_pmu_info;
	typeof(pfm_get_event_info) *get_event_info;
	typeof(pfm_get_event_next) *get_event_next;
	typeof(pfm_get_event_attr_info) *get_event_attr_info;
	typeof(uselocale) *uselocale;	/* these two are its own C library's */
	typeof(free) *free;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table tables[MAX_TABLES];
static size_t nr_tables;
static bool installed;
static unsigned int visitors;	/* who use a table without the lock */

static bool get_core_pmu(const struct table *table, pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return table->get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present &&
	       pmu->type == PFM_PMU_TYPE_CORE;
}

/* The library may know more PMUs than the header that this was built with. */
#define for_each_core_pmu(table, pmu)				\
	for (pfm_pmu_t id_ = 0; id_ < 2 * PFM_PMU_MAX; id_++)	\
		if (get_core_pmu(table, id_, pmu))

static bool get_event(const struct table *table, int index, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return table->get_event_info(index, PFM_OS_NONE, event) == PFM_SUCCESS;
}

#define BIND(name) (table->name = dlsym(table->library, "pfm_" #name))

static bool initialize(struct table *table)
{
	char ***its_environ = dlsym(table->library, "environ"), setting[64];
	char *variables[] = { table->name ? setting : NULL, NULL };
	bool found = false;
	pfm_pmu_info_t pmu;
	int result;

	table->uselocale = dlsym(table->library, "uselocale");
	table->free = dlsym(table->library, "free");
	if (!its_environ || !table->uselocale || !table->free || !BIND(initialize) ||
	    !BIND(strerror) || !BIND(get_os_event_encoding) || !BIND(get_pmu_info) ||
	    !BIND(get_event_info) || !BIND(get_event_next) || !BIND(get_event_attr_info))
		return false;
	snprintf(setting, sizeof(setting), "LIBPFM_FORCE_PMU=%s", table->name ?: "");
	*its_environ = variables;
	result = table->initialize();
	*its_environ = NULL;
	if (result != PFM_SUCCESS)
		return false;
	for_each_core_pmu(table, &pmu) {
		found = true;
		table->of_model |= strcmp(pmu.name, ARCHITECTURAL) != 0;
	}
	return found;
}

static void load(struct table *table)
{
	/* A static program has no namespaces, and shares no C library with what it loads. */
	table->library = getauxval(AT_BASE) || dlsym(RTLD_DEFAULT, "environ") ?
			 dlmopen(LM_ID_NEWLM, LIBPFM, RTLD_NOW) : dlopen(LIBPFM, RTLD_NOW);
	if (!table->library)
		return;
	installed = true;
	if (initialize(table))
		return;
	dlclose(table->library);
	table->library = NULL;
}

/* Namespaces are few, and a plugin that holds the static library may be loaded for ever. */
static void __attribute__((destructor(101))) unload(void)
{
	if (pthread_mutex_trylock(&lock))
		return;
	while (nr_tables && !__atomic_load_n(&visitors, __ATOMIC_ACQUIRE))
		if (tables[--nr_tables].library)
			dlclose(tables[nr_tables].library);
	pthread_mutex_unlock(&lock);
}

static void after_fork(void)
{
	pthread_mutex_init(&lock, NULL);
}

/* The best table that this libpfm4 has for the core, or NULL. It needs the lock. */
static const struct table *find_table(const struct node *node, const struct pmu *pmu,
				      struct pfm_choice *choice)
{
	for (size_t i = 0; pmcgate__pfm_choice(node, pmu, i, choice); i++) {
		struct table *table = tables;

		while (table < tables + nr_tables && strcmp(table->name ?: "", choice->table ?: "") != 0)
			table++;
		if (table == tables + MAX_TABLES)
			break;
		if (table == tables + nr_tables) {
			if (!nr_tables)
				pthread_atfork(NULL, NULL, after_fork);
			*table = (struct table){ .name = choice->table };
			load(table);
			nr_tables++;
		}
		if (table->library) {
			/* A second C library sets up <ctype.h> only in the thread that loads it. */
			table->uselocale(LC_GLOBAL_LOCALE);
			return table;
		}
	}
	return NULL;
}

/* @full is PMU::EVENT:UMASK:UMASK:modifier=value..., with the default umasks filled in. */
static bool all_umasks_hold(const struct pfm_choice *choice, const char *event, const char *full)
{
	char *rest = strdupa(full);
	bool hold = true;

	while (rest && hold) {
		char name[MAX_EVENT_NAME + 1];

		snprintf(name, sizeof(name), "%s:%s", event, strsep(&rest, ":"));
		hold = pmcgate__pfm_holds(choice, name);
	}
	return hold;
}

static int encode(const struct table *table, const char *name, struct event_code *code,
		  pfm_event_info_t *event, char **full)
{
	uint64_t codes[8] = { 0 };
	pfm_pmu_encode_arg_t request = {
		.codes = codes, .count = ARRAY_SIZE(codes), .size = sizeof(request), .fstr = full,
	};
	int result = table->get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &request);
	pfm_pmu_info_t pmu;

	if (result != PFM_SUCCESS)
		return result;
	*code = (struct event_code){ .select = codes[0], .filter = codes[1] };
	return get_event(table, request.idx, event) && get_core_pmu(table, event->pmu, &pmu) ?
	       PFM_SUCCESS : PFM_ERR_NOTFOUND;
}

/*
 * Event 0 with umask n + 1 stands for Intel's fixed counter n. libpfm4 also gives event 0 to
 * all of TOPDOWN, whose other umasks belong to the same event as SLOTS_P. Returns false for
 * any other code that would reach a fixed counter which counts something else.
 */
static bool repair_fixed(const struct table *table, const char *full, struct event_code *code)
{
	static const char *const counted[] = { ":INST_RETIRED:", "UNHALTED", "UNHALTED", ":SLOTS:" };
	size_t counter = ((code->select & SELECT_CODE) >> SELECT_UMASK_SHIFT) - 1;
	struct event_code slots;
	pfm_event_info_t event;

	if (counter < ARRAY_SIZE(counted) && strstr(full, counted[counter]))
		return true;
	/* Umasks from 0x80 on are perf's codes for the metrics register. */
	if (!strstr(full, ":TOPDOWN:") || counter >= 0x7f ||
	    encode(table, "TOPDOWN:SLOTS_P", &slots, &event, NULL) != PFM_SUCCESS)
		return false;
	code->select |= slots.select & SELECT_EVENT;
	return slots.select & SELECT_EVENT;
}

static const char *encode_locked(const struct node *node, const struct pmu *pmu, const char *name,
				 struct event_code *code)
{
	struct pfm_choice choice;
	const struct table *table = find_table(node, pmu, &choice);
	const char *reason = NULL;
	pfm_event_info_t event;
	char *full = NULL;
	int result;

	if (!table)
		return installed ? TOO_OLD :
				   "it is not built in, and " LIBPFM ", which knows more, is not installed";
	result = encode(table, name, code, &event, &full);
	if (result == PFM_SUCCESS ? !all_umasks_hold(&choice, event.name, full) :
	    (result == PFM_ERR_NOTFOUND || result == PFM_ERR_ATTR) && (choice.changed || !table->of_model))
		reason = TOO_OLD;
	else if (result != PFM_SUCCESS)
		reason = result == PFM_ERR_NOTFOUND ? "this CPU's cores have no such event" :
						      table->strerror(result);
	else if (is_fixed_code(node, code->select) && !repair_fixed(table, full, code))
		reason = "libpfm4 gives it no code that a counter has: give the raw code";
	table->free(full);
	return reason;
}

const char *pmcgate__pfm_encode(const struct node *node, const struct pmu *pmu, const char *name,
				struct event_code *code)
{
	const char *reason;

	pthread_mutex_lock(&lock);
	reason = encode_locked(node, pmu, name, code);
	pthread_mutex_unlock(&lock);
	return reason;
}

/* An event with unit masks is visited once for each. */
static void visit_event(const struct table *table, const struct pfm_choice *choice,
			const pfm_event_info_t *event, pmcgate_event_visitor *visit, void *context)
{
	bool has_umask = false;

	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };
		char name[MAX_EVENT_NAME + 1];

		if (table->get_event_attr_info(event->idx, i, PFM_OS_NONE, &attribute) != PFM_SUCCESS ||
		    attribute.type != PFM_ATTR_UMASK)
			continue;
		snprintf(name, sizeof(name), "%s:%s", event->name, attribute.name);
		if (pmcgate__pfm_holds(choice, name))
			visit(name, attribute.desc ?: "", context);
		has_umask = true;
	}
	if (!has_umask && pmcgate__pfm_holds(choice, event->name))
		visit(event->name, event->desc ?: "", context);
}

void pmcgate__pfm_visit(const struct node *node, pmcgate_event_visitor *visit, void *context)
{
	const struct table *previous = NULL, *table;

	__atomic_add_fetch(&visitors, 1, __ATOMIC_ACQUIRE);
	for (size_t i = 0; i < node->nr_pmus; i++, previous = table) {
		struct pfm_choice choice;
		pfm_event_info_t event;
		pfm_pmu_info_t pmu;

		/* The visitor may look up a name, so it runs without the lock. */
		pthread_mutex_lock(&lock);
		table = find_table(node, &node->pmus[i], &choice);
		pthread_mutex_unlock(&lock);
		if (!table || table == previous)
			continue;
		for_each_core_pmu(table, &pmu)
			for (int index = pmu.first_event; index >= 0; index = table->get_event_next(index))
				if (get_event(table, index, &event))
					visit_event(table, &choice, &event, visit, context);
	}
	__atomic_sub_fetch(&visitors, 1, __ATOMIC_RELEASE);
}
