// SPDX-License-Identifier: GPL-2.0
/*
 * A process on each CPU takes a snapshot at once, as MPI ranks do after a barrier. The
 * emulator's CPUs cannot start within microseconds of each other, so each access is made
 * to last long enough for all to arrive during the first snapshot, as on silicon.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"
#include "model.h"

#define LATENCY_NS_A_RANK	2000000
#define TARGET_SNAPSHOTS	3

static pthread_barrier_t *barrier;

static void take_snapshot(void)
{
	struct pmcgate_dram snapshot;

	check(pmcgate_dram_read(gate, &snapshot));
}

/* Meets the others when it is ready, and then at each end of its snapshot. */
static _Noreturn void run_rank(unsigned int index)
{
	first_cpu = index;
	pin();
	check(pmcgate_open(&gate, O_RDONLY));
	take_snapshot();
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	take_snapshot();
	pthread_barrier_wait(barrier);
	_exit(0);
}

static void start_ranks(void)
{
	pthread_barrierattr_t shared;

	barrier = mmap(NULL, sizeof(*barrier), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	check_call(barrier != MAP_FAILED, "mmap");
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(barrier, &shared, work.cpus + 1);
	for (unsigned int i = 0; i < work.cpus; i++) {
		pid_t pid = fork();

		check_call(pid >= 0, "fork");
		if (!pid)
			run_rank(i);
	}
	pthread_barrier_wait(barrier);
	sleep(1);	/* the module learns the clocks' rates meanwhile */
	check_call(!model_latency((uint64_t)node.nr_cpus * LATENCY_NS_A_RANK), "the emulator");
}

static void release_ranks(void)
{
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
}

static void end_ranks(void)
{
	model_latency(0);
	while (wait(NULL) > 0)
		;
}

static WAY(ranks, "ranks", start_ranks, release_ranks, end_ranks);

static double accesses(unsigned int nr_ranks)
{
	struct work asked = { .cpus = nr_ranks, .runs = 1, .whole_node = true };
	struct cost cost = measure(&ranks, asked);

	if (cost.lack[0])
		printf("  %s\n", cost.lack);
	return cost.of[MAPPED] + cost.of[CF8] + cost.of[UNCORE_MSRS];
}

/* Instructions are left out: those of waiting for a lock would only measure the latency. */
void group_ranks(void)
{
	double one, all;

	printf("\nUncore accesses of a DRAM snapshot by processes that ask at once\n");
	one = accesses(1);
	all = accesses(node.nr_cpus);
	printf("  1 process: %.0f; %u processes: %.0f, which is %.1f snapshots", one, node.nr_cpus,
	       all, all / one);
	print_target(all && all <= TARGET_SNAPSHOTS * one, "%d at most", TARGET_SNAPSHOTS);
	putchar('\n');
}
