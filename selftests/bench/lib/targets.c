// SPDX-License-Identifier: GPL-2.0
/* The paths that have a target, each beside its peers. */
#include "bench.h"

#define SLOW_RUNS	3
#define PERF_RUNS	7
#define TARGET_CPUS	32
#define SERVER_BOXES	8

static void core_rows(unsigned int cpus)
{
	struct work asked = { .cpus = cpus, .ops = cpus * node.nr_counters };
	struct cost driver = peer_row(&dev_msr, asked), batch = peer_row(&msr_safe, asked);
	/* The targets are set against msr-safe, for these sizes. Otherwise there are only ratios. */
	double judged = !batch.lack[0] && (cpus == 1 || cpus == TARGET_CPUS);
	const struct cost *peer = cheaper(&batch, &driver);

	our_row(&plan_ioctl, asked, (struct target){ peer, 2 * judged });
	our_row(&plan_library, asked, (struct target){ peer, 2 * judged });
	our_row(&batch_ioctl, asked, (struct target){ peer, judged });
	our_row(&batch_library, asked, (struct target){ peer, judged });
	our_row(&checked_ioctl, asked, (struct target){ .peer = peer });
	our_row(&checked_library, asked, (struct target){ .peer = peer });
}

void group_own(void)
{
	heading("%u core counters of the caller's CPU", node.nr_counters);
	peer_row(&empty_syscall, (struct work){});
	core_rows(1);
}

void group_node(void)
{
	heading("%u core counters on each of %u CPUs", node.nr_counters, node.nr_cpus);
	core_rows(node.nr_cpus);
}

/* Servers from Sandy Bridge and Zen 4 on have one. Config space is judged through ECAM. */
static double dram_target(const struct cost *ours)
{
	if (node.nr_boxes < SERVER_BOXES || ours->of[CF8] > 0)
		return 0;
	return node.box_space == PMCGATE_SPACE_PCI ? 2.5 : 2;
}

static void dram_row(const struct way *way, struct work asked, const struct cost *perf)
{
	struct cost cost = measure(way, asked);

	print_row(way->name, cost, (struct target){ perf, asked.pause_ms ? dram_target(&cost) : 0 });
}

/* The module does less when the last snapshot is recent, so the spacing matters. */
void group_dram(void)
{
	static const struct {
		const char *title;
		struct work asked;
	} spacings[] = {
		{ "back to back", {} },
		{ "10 ms apart", { .pause_ms = 10 } },
		{ "1 s apart", { .pause_ms = 1000, .runs = SLOW_RUNS } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(spacings); i++) {
		struct work asked = spacings[i].asked;
		struct cost perf;

		heading("DRAM traffic of every channel, %s", spacings[i].title);
		perf = peer_row(&perf_dram, asked);
		dram_row(&dram_ioctl, asked, &perf);
		dram_row(&dram_library, asked, &perf);
		if (asked.runs)
			continue;
		our_row(&dram_meter, asked, (struct target){ .peer = &perf });
		our_row(&dram_raw, asked, (struct target){ .peer = &perf });
	}
}

void group_inline(void)
{
	struct work asked = { .cpus = 1 };
	struct cost papi;

	heading("2 core counters, inline");
	papi = peer_row(&papi_read, asked);
	our_row(&inline_rdpmc, asked, (struct target){ .peer = &papi });
	our_row(&variable_rdpmc, asked, (struct target){ .peer = &papi });
}

/* The target is for what is left without the RDPMCs that both make. */
static struct cost region_rows(const struct way *peers, const struct way *ours, struct work asked)
{
	struct cost papi = peer_row(peers, asked), rest = papi;
	struct cost cost = print_row(ours->name, measure(ours, asked), (struct target){ .peer = &papi });
	double both = papi.of[RDPMCS] < cost.of[RDPMCS] ? papi.of[RDPMCS] : cost.of[RDPMCS];

	rest.of[RDPMCS] -= both;
	cost.of[RDPMCS] -= both;
	if (!node.timing)
		print_row("less the RDPMCs of both", cost, (struct target){ .peer = &rest, .factor = 10 });
	return papi;
}

void group_region(void)
{
	struct cost papi;

	heading("A region's begin and end, 2 core counters");
	papi = region_rows(&one_papi_region, &one_region, (struct work){});
	our_row(&module_region, (struct work){}, (struct target){ .peer = &papi, .factor = 1 });

	heading("The same, with a name that is not a literal");
	region_rows(&many_papi_regions, &many_regions, (struct work){ .names = 1 });
}

void group_wrap(void)
{
	struct cost perf;

	heading("DRAM traffic of the command 'true'");
	print_row("true alone, for scale", command_cost("true", 0), (struct target){});
	perf = print_row("perf stat", command_cost(PERF_STAT " -- true", PERF_RUNS),
			 (struct target){});
	print_row("pmcgate run", command_cost("pmcgate run -- true", 0),
		  (struct target){ .peer = &perf, .factor = 20 });
}

/* A group of its own, because it is slow and takes every counter from whoever has it. */
void group_pcm(void)
{
	struct cost pcm;

	heading("DRAM traffic of the command 'true', beside PCM");
	pcm = print_row("pcm-memory", command_cost("pcm-memory -- true", 1), (struct target){});
	print_row("pmcgate run", command_cost("pmcgate run -- true", 0),
		  (struct target){ .peer = &pcm });
}
