// SPDX-License-Identifier: GPL-2.0
/*
 * CR4.PCE for one process. The module never writes CR4.
 *
 * Linux sets the bit for a process while a count in its mm is above 0. perf raises
 * that count when an event is mapped, and updates CR4 by IPI wherever the process
 * runs. We call perf's two functions for that, so the grant takes effect at once,
 * even on a CPU that a real-time thread never gives up, and obeys perf's sysfs file.
 */
#include <linux/kthread.h>
#include <linux/perf_event.h>
#include <linux/sched/mm.h>
#include <linux/sched/rt.h>
#include <asm/special_insns.h>

#include "access/access.h"
#include "kernel/compat.h"

/*
 * Those functions take an event, and only test a flag in it. A real one cannot be
 * made under the mmap lock, and one that we kept would reserve the PMU against other
 * drivers. So they get this one. Its .pmu is NULL if perf drives no core PMU here.
 */
static struct perf_event dummy_event = { .hw.flags = ~0 };

/* Finds perf's core PMU, through an event that is never enabled. Returns 0 or -ENOMEM. */
int pmcgate_pce_init(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS, .disabled = 1, .exclude_guest = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), NULL, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOMEM ? -ENOMEM : 0;
	if (event->pmu->event_mapped && event->pmu->event_unmapped)
		dummy_event.pmu = event->pmu;
	return perf_event_release_kernel(event);
}

/* For the calling process, under its mmap write lock. Returns false if the kernel forbids it. */
bool pmcgate_pce_grant(void)
{
	if (!dummy_event.pmu)
		return false;
	dummy_event.pmu->event_mapped(&dummy_event, current->mm);
	if (__read_cr4() & X86_CR4_PCE)
		return true;
	pmcgate_pce_withdraw(current->mm);
	return false;
}

/* Undoes one grant. */
void pmcgate_pce_withdraw(struct mm_struct *mm)
{
	dummy_event.pmu->event_unmapped(&dummy_event, mm);
}

struct mm_visit {
	struct work_struct work;
	struct mm_struct *mm;
	bool had_rdpmc;
};

/* A kernel thread keeps the last address space loaded, and going back to that is no switch. */
static void unload_mm(void)
{
	preempt_disable();
	leave_mm();
	preempt_enable();
}

static void switch_in_and_out(struct work_struct *work)
{
	struct mm_visit *visit = container_of(work, struct mm_visit, work);

	unload_mm();
	kthread_use_mm(visit->mm);
	visit->had_rdpmc = __read_cr4() & X86_CR4_PCE;
	kthread_unuse_mm(visit->mm);
	unload_mm();
}

/* @task points to the caller, and becomes NULL if another real-time task has this CPU. */
static void check_for_real_time(void *task)
{
	if (current != *(struct task_struct **)task && rt_task(current))
		*(struct task_struct **)task = NULL;
}

/*
 * Linux zeroes the counters that perf has left on a CPU at its next switch to a
 * process with RDPMC, which could be in the middle of our count. This makes that
 * switch now, which is impossible while a real-time task has @cpu. Sleeps.
 */
enum pmcgate_flush pmcgate_pce_flush(unsigned int cpu)
{
	struct mm_visit visit = { .mm = current->mm };
	struct task_struct *caller = current;

	if (!dummy_event.pmu || !KERNEL_ZEROES_COUNTERS)
		return PMCGATE_FLUSH_NEEDLESS;
	smp_call_function_single(cpu, check_for_real_time, &caller, true);
	if (!caller)
		return PMCGATE_FLUSH_IMPOSSIBLE;

	/* The lock keeps fork and other grants from seeing the count while it is raised. */
	mmap_read_lock(visit.mm);
	atomic_inc(&visit.mm->context.perf_rdpmc_allowed);
	/* If the CPU goes offline meanwhile, the work runs elsewhere, which does no harm. */
	INIT_WORK_ONSTACK(&visit.work, switch_in_and_out);
	queue_work_on(cpu, system_highpri_wq, &visit.work);
	flush_work(&visit.work);
	destroy_work_on_stack(&visit.work);
	pmcgate_pce_withdraw(visit.mm);
	mmap_read_unlock(visit.mm);
	return visit.had_rdpmc ? PMCGATE_FLUSH_DONE : PMCGATE_FLUSH_NEEDLESS;
}
