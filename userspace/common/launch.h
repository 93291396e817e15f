/* SPDX-License-Identifier: MIT */
/* What the batch system and the launcher tell a process about its place in a job. */
#ifndef COMMON_LAUNCH_H
#define COMMON_LAUNCH_H

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base.h"

/* Whatever is not known is NULL or -1. The texts are the environment's own. */
struct launch {
	const char *job;
	const char *step;	/* one srun or mpirun of the job */
	int rank;
	int ranks;		/* of the step */
	int node_ranks;		/* of the step, on this node */
};

static inline const char *env_text(const char *name)
{
	const char *value = name ? getenv(name) : NULL;

	return value && *value ? value : NULL;
}

static inline int env_number(const char *name)
{
	const char *text = env_text(name);
	char *end;
	long number = text ? strtol(text, &end, 10) : -1;

	return number < 0 || number > INT_MAX || *end ? -1 : (int)number;
}

/* This node's entry in a list such as "2(x3),1". */
static inline int slurm_node_ranks(void)
{
	const char *at = env_text("SLURM_STEP_TASKS_PER_NODE");
	long node = env_number("SLURM_NODEID");

	while (at && node >= 0) {
		char *end;
		long ranks = strtol(at, &end, 10);
		long nodes = strncmp(end, "(x", 2) ? 1 : strtol(end + 2, &end, 10);

		if (ranks < 1 || ranks > INT_MAX || nodes < 1)
			break;
		if (node < nodes)
			return (int)ranks;
		node -= nodes;
		at = strchr(end, ',');
		at = at ? at + 1 : NULL;
	}
	return -1;
}

static inline void launch_add_slurm(struct launch *launch)
{
	/* A batch script is no step: it has rank 0 and the job's number of tasks, but runs alone. */
	if (launch->rank != env_number("SLURM_PROCID") || (!launch->step && !launch->rank))
		return;
	launch->ranks = env_number("SLURM_STEP_NUM_TASKS");
	if (launch->ranks < 0)
		launch->ranks = env_number("SLURM_NTASKS");
	launch->node_ranks = slurm_node_ranks();
}

static inline struct launch launch_from_environment(void)
{
	static const char *const jobs[] = {
		"SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID",
	};
	/* Slurm's come last: under mpirun in a batch job, they describe the nodes' daemons. */
	static const struct {
		const char *rank, *ranks, *node_ranks, *step;
	} launchers[] = {
		{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
		  "PMIX_NAMESPACE" },
		{ "PMIX_RANK", NULL, NULL, "PALS_APID" },
		{ "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", "PALS_APID" },
		{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE", NULL },
		{ "PALS_RANKID", NULL, "PALS_LOCAL_SIZE", "PALS_APID" },
		{ "FLUX_TASK_RANK", "FLUX_JOB_SIZE", NULL, NULL },
		{ "SLURM_PROCID", NULL, NULL, NULL },
	};
	struct launch launch = { .rank = -1, .ranks = -1, .node_ranks = -1 };

	for (size_t i = 0; i < ARRAY_SIZE(jobs) && !launch.job; i++)
		launch.job = env_text(jobs[i]);
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		if (!env_text(launchers[i].rank))
			continue;
		launch.rank = env_number(launchers[i].rank);
		launch.ranks = env_number(launchers[i].ranks);
		launch.node_ranks = env_number(launchers[i].node_ranks);
		launch.step = env_text(launchers[i].step);
		break;
	}
	launch.step = launch.step ?: env_text("SLURM_STEP_ID") ?: env_text("SLURM_STEPID");
	if (launch.rank >= 0 && launch.ranks < 0)
		launch_add_slurm(&launch);
	if (launch.rank < 0 || launch.ranks <= launch.rank)
		launch.ranks = -1;
	return launch;
}

#endif /* COMMON_LAUNCH_H */
