// SPDX-License-Identifier: MIT
/* Whether every socket's DRAM traffic can be measured whole. */
#include "check.h"

static void check_channel(const struct pmcgate_channel_info *channel, enum pmcgate_status status)
{
	const char *name = place_name(place_of(channel));

	if (status == PMCGATE_HIDDEN)
		say("DRAM", FAULT,
		    "in the BIOS, expose the uncore performance-monitoring devices (a virtual machine has none); if the socket was offline when the module loaded, bring it online and reload",
		    "%s: the memory controller's counters are hidden", name);
	else if (status == PMCGATE_FAILED)
		say("DRAM", FAULT,
		    "if they have worked before, reboot; else firmware may lock them: " BUNDLE_FIX,
		    "%s: the counters failed: they read all ones, ignore writes or stand still", name);
	else if (status == PMCGATE_OFFLINE)
		say("DRAM", FAULT, "bring a CPU of that socket online, and do not isolate it",
		    "%s: offline", name);
}

static void check_channels(const struct measure *measure, size_t outsiders)
{
	size_t counts[PMCGATE_DISTURBED + 1] = { 0 }, working;

	for (size_t i = 0; i < measure->scope->nr_channels; i++) {
		enum pmcgate_status status = measure_reading(measure, i).status;

		counts[status]++;
		check_channel(&measure->scope->channels[i], status);
	}

	for (size_t i = 0; i < measure->nr_places; i++)
		if (measure_row(measure, PMCGATE_LAST, measure->places[i]).traffic.status ==
		    PMCGATE_ABSENT)
			say("DRAM", FAULT, "if it has memory, reboot: its counters are stuck",
			    "%s: no channel runs", place_name(measure->places[i]));

	if (outsiders || counts[PMCGATE_DISTURBED])
		say("DRAM", counts[PMCGATE_DISTURBED] ? FAULT : NOTE, RECLAIM_FIX,
		    "another tool, such as pcm-memory or perf, has left %zu counter%s enabled, which blocks %zu channel%s",
		    outsiders, plural(outsiders), counts[PMCGATE_DISTURBED],
		    plural(counts[PMCGATE_DISTURBED]));
	working = counts[PMCGATE_OK] + counts[PMCGATE_ESTIMATE];
	if (working)
		say("DRAM", GOOD, NULL, "%zu of %zu channels are counted, %s", working,
		    measure->scope->nr_channels,
		    measure->split ? "reads and writes apart" : "reads and writes together");
	if (counts[PMCGATE_ABSENT])
		say("DRAM", NOTE, NULL, "%zu channel%s without memory",
		    counts[PMCGATE_ABSENT], plural(counts[PMCGATE_ABSENT]));
}

/* Only the fabric of Zen 2 and 3 is counted in turns. */
static void check_numa_setting(const struct measure *measure)
{
	size_t nodes = count_numa_nodes() / measure->nr_places;

	if (measure->scope->channels[0].flags & PMCGATE_CHANNEL_ROTATED && nodes > 1)
		say("DRAM", NOTE, "run 'pmcgate verify' on the idle node, or choose NPS1 in the BIOS",
		    "AMD documents these events for one NUMA node a socket, and this node has %zu", nodes);
}

void check_dram(struct node *node)
{
	const struct pmcgate_info *info = pmcgate_get_info(node->inventory.gate);

	if (!(info->flags & PMCGATE_INFO_DRAM_KNOWN)) {
		say("DRAM", FAULT, "try a newer pmcgate, or add a table as adding-a-cpu.md in the manual shows",
		    "no DRAM counters known for family %u model %u (%s)", info->family, info->model,
		    info->vendor);
		return;
	}
	find_outsiders(node, false);
	if (measure_open(&node->dram, &(struct options){ 0 }) || measure_sample(&node->dram)) {
		say_error("DRAM", node->nr_outsiders ? RECLAIM_FIX : NULL, failure());
		measure_close(&node->dram);
	} else {
		check_channels(&node->dram, node->nr_outsiders);
		check_numa_setting(&node->dram);
	}
	check_boxes(node);
}
