// SPDX-License-Identifier: GPL-2.0
/*
 * What pmcgate and its peers cost: counts on an emulated node, nanoseconds on a
 * real one. It fails if a row could not be run, and not for a missed target.
 */
#include <error.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/bench.h"
#include "model.h"

#define EXIT_USAGE 2

static const struct group {
	const char *name;
	void (*run)(void);
	bool usual;
	const char *summary;
} groups[] = {
	{ "own", group_own, true, "core counters of the caller's CPU" },
	{ "node", group_node, true, "core counters of every CPU" },
	{ "dram", group_dram, true, "a DRAM snapshot" },
	{ "inline", group_inline, true, "RDPMC" },
	{ "region", group_region, true, "a region's begin and end" },
	{ "wrap", group_wrap, true, "measuring the command 'true'" },
	{ "pcm", group_pcm, false, "the same beside pcm-memory, which disturbs other users" },
	{ "pair", group_pair, false, "core counters of two CPUs" },
	{ "sizes", group_sizes, false, "1 to 16,384 operations" },
	{ "readers", group_readers, false, "one reader and eight" },
	{ "ranks", group_ranks, false, "a DRAM snapshot by a process on each CPU, all at once" },
	{ "setup", group_setup, false, "open, and the first snapshot" },
	{ "regions", group_regions, false, "many names, many threads, DRAM" },
	{ "watch", group_watch, false, "a sample in each format" },
	{ "commands", group_commands, false, "read, list, check, run -e" },
};

#define for_each_group(group) \
	for (const struct group *(group) = groups; (group) < groups + ARRAY_SIZE(groups); (group)++)

static _Noreturn void usage(void)
{
	(void)fputs("usage: pmcgate-bench [-t] [GROUP...]\n"
		    "  -t  give nanoseconds even on an emulated node\n"
		    "With no group, those marked * run.\n", stderr);
	for_each_group(group)
		(void)fprintf(stderr, "%c %-9s %s\n", group->usual ? '*' : ' ', group->name,
			      group->summary);
	exit(EXIT_USAGE);
}

static const struct group *find_group(const char *name)
{
	for_each_group(group)
		if (!strcmp(group->name, name))
			return group;
	error(0, 0, "no group '%s'", name);
	usage();
}

static void survey_counters(uint32_t layout)
{
	static const enum pmcgate_role roles[] = { PMCGATE_ROLE_COUNTER, PMCGATE_ROLE_FIXED };
	struct pmcgate_register_info *registers;
	size_t count;

	check(pmcgate_list_registers(gate, layout, &registers, &count));
	for (size_t role = 0; role < ARRAY_SIZE(roles); role++)
		for (size_t i = 0; i < count && node.nr_counters < MAX_COUNTERS; i++)
			if (registers[i].role == roles[role])
				node.counters[node.nr_counters++] = registers[i];
	free(registers);
}

static void survey(void)
{
	struct pmcgate_unit_info *units;
	size_t count;

	check(pmcgate_open(&gate, O_RDWR));
	check(pmcgate_list_units(gate, &units, &count));
	node.cpus = allocate(count, sizeof(*node.cpus));
	for (const struct pmcgate_unit_info *unit = units; unit < units + count; unit++) {
		if (unit->space != PMCGATE_SPACE_MSR && !node.nr_boxes++)
			node.box_space = unit->space;
		if (unit->space != PMCGATE_SPACE_MSR || !(unit->flags & PMCGATE_UNIT_MINE))
			continue;
		if (!node.nr_cpus)
			survey_counters(unit->layout);
		node.cpus[node.nr_cpus++] = unit->unit;
	}
	if (!node.nr_counters)
		fail("this node", "it has no core counters");
	printf("%s, %u CPUs: %s\n", pmcgate_get_info(gate)->whitelist, node.nr_cpus,
	       !node.timing ? "cycles modelled from an emulator's counts, not times" :
	       model_present() ? "nanoseconds in an emulator" : "nanoseconds");
	free(units);
	pmcgate_close(gate);
}

int main(int argc, char **argv)
{
	node.timing = !model_present();
	for (int option; (option = getopt(argc, argv, "t")) != -1; node.timing = true)
		if (option != 't')
			usage();
	for (int i = optind; i < argc; i++)
		find_group(argv[i]);

	setlinebuf(stdout);
	survey();
	for_each_group(group)
		if (optind == argc && group->usual)
			group->run();
	for (int i = optind; i < argc; i++)
		find_group(argv[i])->run();
	if (targets_met + targets_missed)
		printf("\nTargets: %u met, %u missed\n", targets_met, targets_missed);
	if (failures)
		error(EXIT_FAILURE, 0, "%u rows failed", failures);
	return 0;
}
