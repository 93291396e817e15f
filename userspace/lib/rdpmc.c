// SPDX-License-Identifier: MIT
/*
 * The process's right to execute RDPMC, and the way round where it has none.
 *
 * Any thread may be about to execute the instruction, so the grant is never
 * given up. It has a gate of its own, which holds no counter: the mapping would
 * otherwise keep the caller's holds alive after pmcgate_close().
 */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host.h"
#include "pmu.h"

uint64_t pmcgate_rdpmc_operands;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool asked;		/* by this process, so that "granted" is loaded */
static struct node granted;
static bool wanted;		/* by this process or one that it was forked from */

/* The child has the mapping but not the right. Its first read asks again. */
static void after_fork(void)
{
	pthread_mutex_init(&lock, NULL);
	pmcgate_rdpmc_operands = 0;
	asked = false;
	pmcgate_close(granted.gate);
	pmcgate__node_free(&granted);
}

/* A thread can move between two kinds of core at any moment. */
static uint64_t operands_of_every_core(const struct node *node)
{
	uint64_t common = ~0ULL;

	for (const struct pmu *pmu = node->pmus; pmu < node->pmus + node->nr_pmus; pmu++) {
		uint64_t operands = 0;

		for (size_t i = 0; i < pmu->nr_counters; i++)
			operands |= 1ULL << PMCGATE_RDPMC_BIT(pmu->counters[i].rdpmc);
		common &= operands;
	}
	return common;
}

static int grant(void)
{
	struct node node = { 0 };
	struct pmcgate *gate;
	int err;

	if (!wanted && pthread_atfork(NULL, NULL, after_fork))
		return fail_memory();
	__atomic_store_n(&wanted, true, __ATOMIC_RELEASE);

	err = pmcgate__private_open(&gate, O_RDWR, true) ?: pmcgate__need_cores(gate) ?:
	      pmcgate__node_load(gate, &node);
	if (err) {
		pmcgate__node_free(&node);
		pmcgate_close(gate);
		return err;
	}
	granted = node;
	if (!pmcgate__under_valgrind() &&
	    mmap(NULL, getpagesize(), PROT_NONE, MAP_SHARED, gate->fd, PMCGATE_RDPMC_OFFSET) !=
	    MAP_FAILED)
		__atomic_store_n(&pmcgate_rdpmc_operands, operands_of_every_core(&node),
				 __ATOMIC_RELEASE);
	return 0;
}

/* Afterwards pmcgate_rdpmc_operands is 0 if the instruction is forbidden. */
static int grant_once(void)
{
	struct interruptions saved;
	int err;

	if (__atomic_load_n(&asked, __ATOMIC_ACQUIRE))
		return 0;
	pmcgate__interruptions_hold(&saved);
	pthread_mutex_lock(&lock);
	err = asked ? 0 : grant();
	__atomic_store_n(&asked, !err, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&lock);
	pmcgate__interruptions_allow(&saved);
	return err;
}

int pmcgate_rdpmc_enable(struct pmcgate *gate)
{
	return pmcgate__need_cores(gate) ?: grant_once();
}

static int renew(void)
{
	if (!__atomic_load_n(&wanted, __ATOMIC_ACQUIRE))
		return fail(-EPERM, "call pmcgate_rdpmc_enable() before pmcgate_rdpmc()");
	return grant_once();
}

bool pmcgate_rdpmc_is_direct(void)
{
	return !renew() && __atomic_load_n(&pmcgate_rdpmc_operands, __ATOMIC_RELAXED);
}

uint64_t pmcgate_rdpmc_slow(uint32_t counter)
{
	const struct pmcgate_unit_info *cpu;
	const struct pmu *pmu;

	if (renew())
		return PMCGATE_NO_VALUE;
	if (pmcgate_rdpmc_among(__atomic_load_n(&pmcgate_rdpmc_operands, __ATOMIC_RELAXED), counter))
		return pmcgate_rdpmc_instruction(counter);

	cpu = pmcgate__cpu_find(granted.cpus, granted.nr_cpus, sched_getcpu());
	pmu = cpu ? pmcgate__node_pmu(&granted, cpu->layout) : NULL;
	for (size_t i = 0; pmu && i < pmu->nr_counters; i++) {
		struct pmcgate_op op = PMCGATE_READ_MSR(cpu->unit, pmu->counters[i].address);

		if (pmu->counters[i].rdpmc == counter)
			return pmcgate_batch(granted.gate, &op, 1) ? PMCGATE_NO_VALUE : op.value;
	}
	pmcgate__set_error("this CPU has no counter 0x%x that may be read", counter);
	return PMCGATE_NO_VALUE;
}
