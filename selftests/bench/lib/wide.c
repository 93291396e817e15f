// SPDX-License-Identifier: GPL-2.0
/* The other paths that users call. */
#include <stdio.h>

#include "bench.h"

#define NAMES		1000
#define THREADS		64
#define FEW_RUNS	3
#define FEW_SAMPLES	10
#define MORE_SAMPLES	100

void group_setup(void)
{
	struct cost perf;

	heading("Starting and stopping");
	our_row(&open_and_close, (struct work){}, (struct target){});
	perf = peer_row(&perf_dram_first, (struct work){});
	our_row(&first_snapshot, (struct work){}, (struct target){ .peer = &perf });
}

void group_regions(void)
{
	struct work named = { .names = NAMES, .runs = FEW_RUNS }, crew = { .threads = THREADS };
	struct cost papi;

	heading("A region's begin and end with 2 core counters, among %d names", NAMES);
	papi = print_row(many_papi_regions.name, cost_per(measure(&many_papi_regions, named), NAMES),
			 (struct target){});
	print_row(many_regions.name, cost_per(measure(&many_regions, named), NAMES),
		  (struct target){ .peer = &papi });

	/* Not beside PAPI, whose regions did not finish in minutes with that many emulated threads. */
	heading("The same with one name, in %d threads at once: the mean call", THREADS);
	our_row(&one_region, crew, (struct target){});

	heading("The same with DRAM as well");
	crew.dram = true;
	print_row("one thread", measure(&one_region, (struct work){ .dram = true }),
		  (struct target){});
	print_row("all threads: the mean call", measure(&one_region, crew), (struct target){});
}

/* A longer run less a shorter one, which leaves out the start and the end. */
static struct cost sample_cost(const char *command)
{
	struct cost cost[2];

	for (int i = 0; i < 2; i++) {
		char text[256];

		(void)snprintf(text, sizeof(text), "%s %d", command, FEW_SAMPLES + i * MORE_SAMPLES);
		cost[i] = command_cost(text, FEW_RUNS);
		if (cost[i].lack[0])
			return cost[i];
	}
	for (int i = 0; i < FIGURES; i++)
		cost[1].of[i] -= cost[0].of[i];
	return cost_per(cost[1], MORE_SAMPLES);
}

void group_watch(void)
{
	static const struct {
		const char *name, *perf, *ours;
	} formats[] = {
		{ "table", "--per-socket", "" },
		{ "CSV", "--per-socket -x,", "--csv" },
		{ "JSON", "--per-socket -j", "--json" },
		{ "CSV by channel", "--per-socket --no-merge -x,", "--csv --per channel" },
		{ "JSON by channel", "--per-socket --no-merge -j", "--json --per channel" },
	};

	heading("Each sample of DRAM traffic, 1 ms apart");
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		char name[64], command[192];
		struct cost perf;

		(void)snprintf(name, sizeof(name), "%s: perf stat", formats[i].name);
		(void)snprintf(command, sizeof(command), PERF_STAT " %s -I 1 --interval-count",
			       formats[i].perf);
		perf = print_row(name, sample_cost(command), (struct target){});
		(void)snprintf(name, sizeof(name), "%s: pmcgate watch", formats[i].name);
		(void)snprintf(command, sizeof(command), "pmcgate watch %s -I 1ms -n",
			       formats[i].ours);
		print_row(name, sample_cost(command), (struct target){ .peer = &perf });
	}
}

static struct cost command_row(const char *name, const char *command, const struct cost *peer)
{
	return print_row(name ?: command, command_cost(command, FEW_RUNS),
			 (struct target){ .peer = peer });
}

void group_commands(void)
{
	char command[128];
	struct cost peer;

	heading("Whole commands");
	command_row(NULL, "pmcgate --version", NULL);
	command_row(NULL, "pmcgate check", NULL);
	command_row(NULL, "pmcgate list", NULL);

	(void)snprintf(command, sizeof(command), "rdmsr -a %#x", msr_of_op(0));
	peer = command_row("rdmsr -a, one counter", command, NULL);
	(void)snprintf(command, sizeof(command), "pmcgate read %#x", msr_of_op(0));
	command_row("pmcgate read, one counter", command, &peer);
	(void)snprintf(command, sizeof(command), "pmcgate read %#x-%#x", msr_of_op(0),
		       msr_of_op(3));
	command_row("pmcgate read, a range of 4", command, NULL);

	peer = command_row(NULL, "perf list", NULL);
	command_row(NULL, "pmcgate list --events", &peer);

	peer = command_row("perf stat, 2 core events",
			   "perf stat -e instructions:u,cycles:u -- true", NULL);
	command_row("pmcgate run, 2 core events", "pmcgate run -e instructions,cycles -- true",
		    &peer);
}
