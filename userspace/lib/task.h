/* SPDX-License-Identifier: MIT */
/*
 * Core events that follow a task from CPU to CPU. They are perf events, opened by
 * perf_event_open() where the user may, and else by the module.
 */
#ifndef PMCGATE_TASK_H
#define PMCGATE_TASK_H

#include <linux/perf_event.h>

#include "event_set.h"

enum task_scope {
	TASK_THREAD,	/* the calling thread, from now on */
	TASK_COMMAND,	/* the next command that it starts, from exec to exit, with all descendants */
};

/* Running totals, in the order in which a perf descriptor gives them. */
struct task_reading {
	uint64_t value;
	uint64_t enabled_ns;	/* for which the task has been on a CPU */
	uint64_t running_ns;	/* the part of that in which the event had a counter */
};

/* One event on one kind of core. */
struct task_counter {
	const volatile struct perf_event_mmap_page *page;
	int fd;			/* or -1 */
	uint64_t id;		/* perf's, which proves that the descriptor is still ours */
};

struct task_counters {
	const struct event_set *set;
	size_t nr_events;
	size_t nr_counters;	/* those of the first kind of core, then of the next */
	bool by_module;		/* the first counter's descriptor has them all */
	bool mapped;		/* read through pages, and no descriptor is kept */
	uint64_t missing;	/* the events that could not be opened; they read as 0 */
	struct task_counter counters[MAX_KINDS * MAX_EVENTS];
};

/* Encode the set for every kind of core. Call it once, before the first open. */
void pmcgate__task_prepare(struct event_set *set);

/*
 * Open the events that are not rejected. Those that fail are missing, with their reason
 * in @set, for which the caller needs whatever lock guards that.
 */
void pmcgate__task_open(const struct pmcgate *gate, struct event_set *set, enum task_scope scope,
			struct task_counters *task);
void pmcgate__task_close(struct task_counters *task);

/* Only the descriptors. A forked child has those, but not the pages. */
void pmcgate__task_close_descriptors(const struct task_counters *task);

/*
 * One reading for each event, unless they are mapped. It takes no lock, keeps errno and is
 * no cancellation point. Fails with -EBADF if the program has closed a descriptor.
 */
int pmcgate__task_read(const struct task_counters *task, struct task_reading *readings);

/* The count that a difference of two readings, or a sum of such, stands for. */
struct pmcgate_count pmcgate__task_count(const struct event_set *set,
					 const struct task_reading *difference);

/* Why pmcgate__task_count() found an event uncounted. */
#define NO_TURN_REASON								\
	"it got no counter in that time: measure for longer, name fewer events, or free the counters that perf or the NMI watchdog (kernel.nmi_watchdog) holds"

static inline uint64_t read_tick(void)
{
	return __builtin_ia32_rdtsc();
}

/* Another thread may be reading @sum. */
static inline void task_reading_add(struct task_reading *sum, const struct task_reading *start,
				    const struct task_reading *end)
{
	__atomic_store_n(&sum->value, sum->value + end->value - start->value, __ATOMIC_RELAXED);
	__atomic_store_n(&sum->running_ns, sum->running_ns + end->running_ns - start->running_ns,
			 __ATOMIC_RELAXED);
	__atomic_store_n(&sum->enabled_ns, sum->enabled_ns + end->enabled_ns - start->enabled_ns,
			 __ATOMIC_RELEASE);
}

#endif /* PMCGATE_TASK_H */
