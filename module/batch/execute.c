// SPDX-License-Identifier: GPL-2.0
/*
 * Running a plan, in rounds. In a round each CPU that has work does one chunk of it, all
 * in parallel, and each but the caller's gets one IPI for that. One round is usually enough.
 */
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/sched/signal.h>

#include "batch/plan.h"
#include "discovery/node.h"

/* A user interrupts CPUs that are not theirs at most this often, after a burst. */
#define FOREIGN_GAP_NS		(200 * NSEC_PER_USEC)
#define FOREIGN_BURST_NS	(64 * FOREIGN_GAP_NS)
#define USER_HASH_BITS		8

#define for_each_slice(slice, plan) \
	for (slice = (plan)->slices; slice < (plan)->slices_end; slice++)

static atomic64_t booked_until[1 << USER_HASH_BITS];

static inline void run_if_mine(struct pmcgate_plan *plan, struct pmcgate_slice *slice, int cpu,
			       struct pmcgate_chunk *chunk)
{
	if (slice->cpu != cpu)
		return;
	if (chunk->room > 0)
		pmcgate_slice_run(plan, slice, chunk);
	if (slice->todo)
		WRITE_ONCE(plan->unfinished, true);
}

/* With interrupts off, on each CPU that has work. */
static void run_chunk(void *arg)
{
	struct pmcgate_chunk chunk = { .now = ktime_get_ns(), .room = PMCGATE_CHUNK_OPS };
	struct pmcgate_plan *plan = arg;
	int cpu = smp_processor_id();
	struct pmcgate_slice *slice;

	if (plan->slice_of[cpu])
		run_if_mine(plan, &plan->slices[plan->slice_of[cpu] - 1], cpu, &chunk);
	for (slice = plan->others; slice; slice = slice->next_other)
		run_if_mine(plan, slice, cpu, &chunk);
}

/* The caller's CPU if that will do, else the unit's home. */
static inline int choose_cpu(const struct pmcgate_plan *plan, const struct pmcgate_slice *slice,
			     int here)
{
	const struct pmcgate_holder *holder = plan->holder;

	if (!slice->needs_home && pmcgate_unit_in_reach(slice->unit, here))
		return here;
	/* The read-write tier can interrupt its own CPUs anyway, isolated or not. */
	return pmcgate_unit_cpu(slice->unit, here, holder->writable ? holder->cpus : NULL);
}

/*
 * Books a round that interrupts another job, and returns 0; or returns how many nanoseconds
 * the user has to wait for that. Each has a budget, which only users of the same hash share.
 */
static u64 book_foreign_round(const struct pmcgate_holder *holder)
{
	atomic64_t *booked = &booked_until[hash_32(__kuid_val(holder->user), USER_HASH_BITS)];
	s64 now = ktime_get_ns(), old = atomic64_read(booked);

	do {
		if (old > now + FOREIGN_BURST_NS)
			return old - now - FOREIGN_BURST_NS;
	} while (!atomic64_try_cmpxchg(booked, &old, max(old, now) + FOREIGN_GAP_NS));
	return 0;
}

static void run_round(struct pmcgate_plan *plan)
{
	/* With preemption off no CPU can finish going offline, so each target answers. */
	int here = get_cpu();
	struct pmcgate_slice *slice, **others = &plan->others;
	bool remote = false, foreign = false;
	u64 wait_ns;

	for_each_slice(slice, plan) {
		int cpu = slice->todo ? choose_cpu(plan, slice, here) : -1;

		slice->cpu = cpu;
		if (cpu < 0)
			continue;
		/* A box; or the core of an offline CPU, whose steps fail wherever they run. */
		if (cpu != slice->unit->id) {
			*others = slice;
			others = &slice->next_other;
		}
		if (cpu == here)
			continue;
		if (!remote)
			cpumask_copy(plan->targets, cpumask_of(here));
		remote = true;
		__cpumask_set_cpu(cpu, plan->targets);
		foreign |= !cpumask_test_cpu(cpu, plan->holder->cpus);
	}
	*others = NULL;
	wait_ns = foreign ? book_foreign_round(plan->holder) : 0;
	plan->unfinished = wait_ns;
	if (unlikely(wait_ns)) {
		put_cpu();
		schedule_timeout_killable(nsecs_to_jiffies(wait_ns) + 1);
		return;
	}
	if (remote) {
		on_each_cpu_mask(plan->targets, run_chunk, plan, true);
	} else {
		local_irq_disable();
		run_chunk(plan);
		local_irq_enable();
	}
	put_cpu();
}

static enum pmcgate_flush flush_cpu(unsigned int cpu)
{
	/* The process has RDPMC meanwhile, with which another thread could read a denied counter. */
	if (!READ_ONCE(pmcgate_policy.rdpmc) && atomic_read(&current->mm->mm_users) > 1)
		return PMCGATE_FLUSH_IMPOSSIBLE;
	return pmcgate_pce_flush(cpu);
}

/* Does what the unfinished slices have asked for, or fails them if the caller is being killed. */
static void between_rounds(struct pmcgate_plan *plan)
{
	bool killed = fatal_signal_pending(current);
	struct pmcgate_slice *slice;

	for_each_slice(slice, plan) {
		if (killed)
			pmcgate_slice_fail(plan, slice, -EINTR);
		else if (slice->needs_flush)
			slice->flush = flush_cpu(slice->unit->id);
		slice->needs_flush = false;
	}
	cond_resched();
}

/* Sets every operation's status, and returns the first that is not 0. Sleeps. */
int pmcgate_execute(struct pmcgate_plan *plan)
{
	struct pmcgate_slice *slice;
	u32 i;

	plan->failed = false;
	if (plan->counts_dram)
		plan->ticket = pmcgate_dram_ticket();
	for_each_slice(slice, plan) {
		slice->todo = slice->first;
		slice->needs_home = slice->writes;
		slice->flush = PMCGATE_FLUSH_UNTRIED;
	}
	for (;;) {
		run_round(plan);
		if (!plan->unfinished)
			break;
		between_rounds(plan);
	}

	for (i = 0; plan->failed && i < plan->nr_ops; i++)
		if (plan->ops[i].status)
			return plan->ops[i].status;
	return 0;
}
