// SPDX-License-Identifier: MIT
#include <linux/mempolicy.h>
#include <pmcgate.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "team.h"

/* As STREAM's rule. What still hits the cache cannot inflate the controllers' count. */
#define CACHE_MULTIPLE	4
#define MIN_BYTES	((size_t)48 << 20)
#define NR_ARRAYS	3

/* Work between two looks at the order to stop: some tens of microseconds. */
#define CHUNK_LENGTH	((size_t)32768)
#define CHUNK_STEPS	((size_t)8192)
/* Keeps the arrays from sharing their low address bits, and so cache sets and DRAM banks. */
#define ARRAY_GAP	((size_t)17 * STREAM_BLOCK)

#define QUIT		(-1)

struct worker {
	struct team *team;
	const struct core *core;
	pthread_t thread;
	sem_t go;
	double *memory;
	size_t bytes;
	size_t length;		/* of each array */
	int error;		/* an errno, if it got no memory */
	double rate;
};

struct team {
	const struct kernels *kernels;
	struct worker *workers;
	size_t count;
	sem_t done;
	int kernel;
	atomic_bool stop;
};

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		;
}

static int get_memory(struct worker *worker)
{
	size_t wanted = MAX(MIN_BYTES, CACHE_MULTIPLE * worker->core->cache_bytes);
	double *memory;

	worker->length = roundup(wanted / sizeof(double) / NR_ARRAYS, CHUNK_LENGTH);
	worker->bytes = NR_ARRAYS * (worker->length + ARRAY_GAP) * sizeof(double);
	memory = mmap(NULL, worker->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return errno;
	/* Overrides an inherited policy, such as interleaving. A kernel without NUMA has none. */
	syscall(SYS_mbind, memory, worker->bytes, MPOL_LOCAL, NULL, 0, 0);
	madvise(memory, worker->bytes, MADV_HUGEPAGE);
	for (size_t i = 0; i < worker->bytes / sizeof(double); i++)
		memory[i] = 1;
	worker->memory = memory;
	return 0;
}

/* Does chunk @n of a stream, and returns its bytes. */
static size_t stream_chunk(const struct worker *worker, enum stream stream, size_t n)
{
	static const size_t accesses[NR_STREAMS] = { 1, 2, 3, 3 };
	size_t arrays = stream >= STREAM_TRIAD ? NR_ARRAYS : 1;
	size_t length = worker->length * NR_ARRAYS / arrays;
	size_t distance = arrays > 1 ? length + ARRAY_GAP : 0;
	double *a = worker->memory + n * CHUNK_LENGTH % length;

	/* With a scalar of -1 no value ever grows, or becomes a slow denormal. */
	worker->team->kernels->stream[stream](a, a + distance, a + 2 * distance, -1, CHUNK_LENGTH);
	return accesses[stream] * CHUNK_LENGTH * sizeof(double);
}

static size_t flop_chunk(const struct kernels *kernels, enum precision precision)
{
	kernels->flop[precision](1, 1, CHUNK_STEPS);
	return CHUNK_STEPS * flops_per_step(kernels, precision);
}

static void run_round(struct worker *worker)
{
	struct team *team = worker->team;
	uint64_t start_ns = now_ns(), work = 0;
	size_t n = 0;

	do
		work += team->kernel < NR_STREAMS ? stream_chunk(worker, team->kernel, n++) :
						    flop_chunk(team->kernels, team->kernel - NR_STREAMS);
	while (!atomic_load_explicit(&team->stop, memory_order_relaxed));
	worker->rate = per_second((double)work, now_ns() - start_ns);
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	worker->error = get_memory(worker);
	for (;;) {
		sem_post(&worker->team->done);
		wait_for(&worker->go);
		if (worker->team->kernel == QUIT)
			break;
		run_round(worker);
	}
	if (worker->memory)
		munmap(worker->memory, worker->bytes);
	return NULL;
}

/* Returns 0 or an errno. */
static int start_worker(struct worker *worker)
{
	cpu_set_t mask[MAX_UNITS / CPU_SETSIZE] = { 0 };
	int policy = sched_getscheduler(0), err;
	pthread_attr_t attributes;

	CPU_SET_S(worker->core->cpu, sizeof(mask), mask);
	sem_init(&worker->go, 0, 0);
	pthread_attr_init(&attributes);
	/* Under an inherited real-time policy, the thread that ends a round would never get to run. */
	if (policy == SCHED_FIFO || policy == SCHED_RR) {
		pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
		pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
		pthread_attr_setschedparam(&attributes, &(struct sched_param){ 0 });
	}
	err = pthread_attr_setaffinity_np(&attributes, sizeof(mask), mask) ?:
	      pthread_create(&worker->thread, &attributes, work, worker);
	pthread_attr_destroy(&attributes);
	return err;
}

static void wait_for_all(struct team *team)
{
	for (size_t i = 0; i < team->count; i++)
		wait_for(&team->done);
}

struct team *team_create(const struct cores *cores)
{
	struct team *team = zalloc(1, sizeof(*team));
	int err = 0;

	team->workers = zalloc(cores->count, sizeof(*team->workers));
	sem_init(&team->done, 0, 0);
	while (team->count < cores->count && !err) {
		struct worker *worker = &team->workers[team->count];

		*worker = (struct worker){ .team = team, .core = &cores->cores[team->count] };
		err = start_worker(worker);
		if (err)
			set_failure("cannot start a thread on CPU %u: %s", worker->core->cpu, strerror(err));
		else
			team->count++;
	}
	wait_for_all(team);
	for (size_t i = 0; i < team->count && !err; i++)
		if (team->workers[i].error)
			err = fail("cannot get %zu MiB of memory for each core to stream: %s",
				   team->workers[i].bytes >> 20, strerror(team->workers[i].error));
	if (!err)
		return team;
	team_destroy(team);
	return NULL;
}

size_t team_bytes(const struct team *team)
{
	size_t bytes = 0;

	for (size_t i = 0; i < team->count; i++)
		bytes += team->workers[i].bytes;
	return bytes;
}

void team_start(struct team *team, const struct kernels *kernels, int kernel)
{
	team->kernels = kernels;
	team->kernel = kernel;
	team->stop = false;
	for (size_t i = 0; i < team->count; i++)
		sem_post(&team->workers[i].go);
}

void team_stop(struct team *team)
{
	team->stop = true;
	wait_for_all(team);
}

double team_rate(const struct team *team, int32_t socket)
{
	double rate = 0;

	for (size_t i = 0; i < team->count; i++)
		if (socket == PMCGATE_ALL || team->workers[i].core->socket == socket)
			rate += team->workers[i].rate;
	return rate;
}

void team_destroy(struct team *team)
{
	team_start(team, NULL, QUIT);
	for (size_t i = 0; i < team->count; i++)
		pthread_join(team->workers[i].thread, NULL);
	free(team->workers);
	free(team);
}
