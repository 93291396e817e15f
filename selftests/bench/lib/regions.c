// SPDX-License-Identifier: GPL-2.0
/* Two core counters read from user mode: ours and PAPI's, bare and as regions. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "bench.h"

#define NAME_SIZE 24

static char (*names)[NAME_SIZE];
static uint32_t operands[2];
static uint64_t values[2];
static int event_set = PAPI_NULL;

static void prepare_inline(void)
{
	take_counters(0, ARRAY_SIZE(operands));
	for (size_t i = 0; i < ARRAY_SIZE(operands); i++)
		operands[i] = node.counters[i].rdpmc;
	check(pmcgate_rdpmc_enable(gate));
}

static void read_inline(void)
{
	values[0] = pmcgate_rdpmc(0);
	values[1] = pmcgate_rdpmc(1);
}

static void read_variable(void)
{
	values[0] = pmcgate_rdpmc(operands[0]);
	values[1] = pmcgate_rdpmc(operands[1]);
}

static void verify_values(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		if (!values[i] || values[i] == PMCGATE_NO_VALUE)
			fail("a counter", "it did not count");
}

static void check_papi(int result)
{
	if (result != PAPI_OK)
		fail("PAPI", PAPI_strerror(result));
}

static void prepare_papi(void)
{
	int events[] = { PAPI_TOT_INS, PAPI_TOT_CYC };

	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
	    PAPI_create_eventset(&event_set) != PAPI_OK ||
	    PAPI_add_events(event_set, events, ARRAY_SIZE(events)) != PAPI_OK)
		unavailable("PAPI has no counters; see kernel.perf_event_paranoid");
	check_papi(PAPI_start(event_set));
}

static void read_papi(void)
{
	check_papi(PAPI_read(event_set, (long long *)values));
}

/* The first thread to come does this for all, before any has begun a region. */
static void name_regions(void)
{
	setenv("PAPI_EVENTS", "PAPI_TOT_INS,PAPI_TOT_CYC", 1);
	setenv("PMCGATE_EVENTS", work.dram ? "instructions,cycles,dram" : "instructions,cycles", 1);
	names = allocate(work.names, sizeof(*names));
	for (unsigned int i = 0; i < work.names; i++)
		(void)snprintf(names[i], sizeof(*names), "solver step %u", i);
}

static void prepare_regions(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, name_regions);
}

/* Any filter sends the library to the module, as perf_event_paranoid of 3 does, which PAPI refuses. */
static void prepare_module_regions(void)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog filter = { .len = 1, .filter = &allow };

	check_call(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
		   !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), "seccomp");
	prepare_regions();
}

static void visit_region(void)
{
	check(pmcgate_region_begin("triad"));
	check(pmcgate_region_end("triad"));
}

static void visit_papi_region(void)
{
	check_papi(PAPI_hl_region_begin("triad"));
	check_papi(PAPI_hl_region_end("triad"));
}

static void visit_regions(void)
{
	for (unsigned int i = 0; i < work.names; i++) {
		check(pmcgate_region_begin(names[i]));
		check(pmcgate_region_end(names[i]));
	}
}

static void visit_papi_regions(void)
{
	for (unsigned int i = 0; i < work.names; i++) {
		check_papi(PAPI_hl_region_begin(names[i]));
		check_papi(PAPI_hl_region_end(names[i]));
	}
}

static void verify_region(void)
{
	const char *name = work.names ? names[0] : "triad";
	struct pmcgate_region region;
	struct pmcgate_count count;

	check(pmcgate_region_get(name, &region));
	check(pmcgate_region_count(name, "instructions", &count));
	if (count.status != PMCGATE_OK || !count.value)
		fail("the region's instructions", pmcgate_status_name(count.status));
	if (work.dram && region.dram.status > PMCGATE_ESTIMATE)
		fail("the region's traffic", pmcgate_status_name(region.dram.status));
}

WAY(inline_rdpmc, "pmcgate_rdpmc", prepare_inline, read_inline, NULL, verify_values);
WAY(variable_rdpmc, "pmcgate_rdpmc, variable index", prepare_inline, read_variable, NULL,
    verify_values);
WAY(papi_read, "PAPI_read", prepare_papi, read_papi, NULL, verify_values);
WAY(one_region, "pmcgate_region_begin, end", prepare_regions, visit_region, NULL, verify_region);
WAY(module_region, "ours, through the module", prepare_module_regions, visit_region, NULL,
    verify_region);
WAY(many_regions, "pmcgate_region_begin, end", prepare_regions, visit_regions, NULL, verify_region);
WAY(one_papi_region, "PAPI_hl_region_begin, end", prepare_regions, visit_papi_region);
WAY(many_papi_regions, "PAPI_hl_region_begin, end", prepare_regions, visit_papi_regions);
