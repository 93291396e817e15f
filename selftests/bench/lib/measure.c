// SPDX-License-Identifier: GPL-2.0
/* Running a way many times, and keeping its cheapest run. */
#include <errno.h>
#include <error.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"
#include "model.h"

#define RUNS		41
#define THREAD_RUNS	4
#define CREW_CALLS	16000	/* of a run, in all threads together */
#define ROW_SECONDS	900
#define LEAST_TIMED_NS	100000

struct node node;
struct work work;
struct pmcgate *gate;
__thread unsigned int first_cpu;
unsigned int failures;

static struct cost *result;	/* shared with the row's process */
static const struct way *crew_way;
static pthread_barrier_t crew_barrier;

void unavailable(const char *why)
{
	(void)snprintf(result->lack, sizeof(result->lack), "not measured: %s", why);
	_exit(EXIT_SUCCESS);
}

void fail(const char *what, const char *why)
{
	if (!result)
		error(EXIT_FAILURE, 0, "%s: %s", what, why);
	(void)snprintf(result->lack, sizeof(result->lack), "FAILED: %s: %s", what, why);
	_exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	check_call(memory, "calloc");
	return memory;
}

void pin(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(node.cpus[first_cpu], &set);
	check_call(!sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

static void nothing(void)
{
}

static void call(void (*hook)(void))
{
	if (hook)
		hook();
}

/* noipa: the empty run that is subtracted has to take this very path. */
static __attribute__((noipa)) struct cost count_run(void (*run)(void))
{
	int cpu = work.whole_node ? MODEL_ALL : (int)node.cpus[0];
	struct model_stats all[2], own[2];

	model_stats(MODEL_ALL, &all[0]);
	model_stats(cpu, &own[0]);
	run();
	model_stats(cpu, &own[1]);
	model_stats(MODEL_ALL, &all[1]);

#define STEP(stats, field) ((double)((stats)[1].field - (stats)[0].field))
	return (struct cost){ .of = {
		[INSTRUCTIONS] = STEP(all, instructions),
		[IPIS] = STEP(all, ipis_sent),
		[RDPMCS] = STEP(all, rdpmc),
		[CORE_MSRS] = STEP(all, rdmsr) + STEP(all, wrmsr) - STEP(all, uncore_msr),
		[UNCORE_MSRS] = STEP(all, uncore_msr),
		[CF8] = STEP(all, cf8_reads) + STEP(all, cf8_writes),
		[MAPPED] = STEP(all, ecam_reads) + STEP(all, ecam_writes) + STEP(all, mmio_reads) +
			   STEP(all, mmio_writes),
		[SYSCALLS] = STEP(all, syscalls),
		[USER] = STEP(own, user_instructions),
		[OTHERS] = STEP(all, instructions) - STEP(own, instructions),
	} };
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Short work is repeated, where it may be, until the clock can resolve it. */
static __attribute__((noipa)) struct cost time_run(void (*run)(void), bool repeatable)
{
	for (unsigned int repeats = 1;; repeats *= 4) {
		double start = now_ns(), spent;

		for (unsigned int i = 0; i < repeats; i++)
			run();
		spent = now_ns() - start;
		if (!repeatable || spent >= LEAST_TIMED_NS)
			return (struct cost){ .of[INSTRUCTIONS] = spent / repeats };
	}
}

static struct cost cheapest_run(const struct way *way, unsigned int runs, unsigned int pause_ms,
				bool repeatable)
{
	struct cost least = { .of[INSTRUCTIONS] = INFINITY };

	while (runs--) {
		struct cost cost;

		if (pause_ms)
			usleep(pause_ms * 1000);
		cost = node.timing ? time_run(way->run, repeatable) : count_run(way->run);
		call(way->undo);
		if (cycles(&cost) < cycles(&least))
			least = cost;
	}
	return least;
}

static struct cost net_cost(const struct way *way, unsigned int runs)
{
	bool repeatable = !work.pause_ms && !way->undo;
	struct cost empty = cheapest_run(&(struct way){ .run = nothing }, RUNS, 0, repeatable);
	struct cost cost = cheapest_run(way, work.runs ?: runs, work.pause_ms, repeatable);

	for (int i = 0; i < FIGURES; i++)
		cost.of[i] -= empty.of[i];
	return cost;
}

/* Meets the others at the barrier: once when it is ready, then at each end of a run. */
static void *crew_member(void *index)
{
	first_cpu = *(unsigned int *)index % node.nr_cpus;
	call(crew_way->prepare);
	pin();
	pthread_barrier_wait(&crew_barrier);
	for (;;) {
		pthread_barrier_wait(&crew_barrier);
		for (unsigned int i = 0; i < CREW_CALLS / work.threads; i++)
			crew_way->run();
		pthread_barrier_wait(&crew_barrier);
	}
	return NULL;
}

static void run_crew(void)
{
	pthread_barrier_wait(&crew_barrier);
	pthread_barrier_wait(&crew_barrier);
}

/* A mean over all calls, since the cheapest call is one that met no other thread. */
static struct cost crew_cost(const struct way *way)
{
	unsigned int *indices = allocate(work.threads, sizeof(*indices));
	pthread_t thread;

	crew_way = way;
	work.whole_node = true;
	pthread_barrier_init(&crew_barrier, NULL, work.threads + 1);
	for (unsigned int i = 0; i < work.threads; i++) {
		indices[i] = i;
		errno = pthread_create(&thread, NULL, crew_member, &indices[i]);
		check_call(!errno, "pthread_create");
	}
	pthread_barrier_wait(&crew_barrier);
	return cost_per(net_cost(&(struct way){ .run = run_crew }, THREAD_RUNS),
			CREW_CALLS / (node.timing ? work.threads : 1.0));
}

static struct cost solo_cost(const struct way *way)
{
	call(way->prepare);
	if (!work.whole_node)
		pin();
	return net_cost(way, RUNS);
}

struct cost measure(const struct way *way, struct work asked)
{
	struct cost cost;
	int status = 0;
	pid_t pid;

	if (!result) {
		void *page = mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

		check_call(page != MAP_FAILED, "mmap");
		result = page;
	}
	*result = (struct cost){ .lack = "FAILED: it crashed or ran out of time" };
	pid = fork();
	if (!pid) {
		work = asked;
		alarm(ROW_SECONDS);
		check(pmcgate_open(&gate, O_RDWR));
		cost = work.threads ? crew_cost(way) : solo_cost(way);
		call(way->verify);
		*result = cost;
		_exit(EXIT_SUCCESS);	/* without the reports that regions write at exit */
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		error(EXIT_FAILURE, errno, "cannot run a row");
	failures += status != 0;
	return *result;
}

struct cost cost_per(struct cost cost, double parts)
{
	for (int i = 0; i < FIGURES; i++)
		cost.of[i] /= parts;
	return cost;
}
