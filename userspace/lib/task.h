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
	uint64_t late_ns;	/* how long after the first kind's it was opened */
};

struct task_counters {
	const struct event_set *set;
	size_t nr_events;
	size_t nr_counters;	/* those of the first kind of core, then of the next */
	size_t per_descriptor;	/* 1 for perf's; the module's first descriptor has them all */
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

/* task_read() for descriptors and for hybrid CPUs. */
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

/* The kernel rewrites the page, and changes its lock, whenever the event gets or loses a counter. */
static inline void read_page(const volatile struct perf_event_mmap_page *page, uint64_t tick,
			     struct task_reading *reading)
{
	uint64_t value, enabled_ns, running_ns;
	uint32_t lock;

	do {
		uint32_t index;
		int64_t since_ns;

		lock = page->lock;
		since_ns = (int64_t)(page->time_offset +
				     (uint64_t)((unsigned __int128)tick * page->time_mult >>
						(page->time_shift & 63)));
		/* The tick may be from before the thread was last switched in. */
		if (unlikely(since_ns < 0))
			since_ns = 0;
		enabled_ns = page->time_enabled + since_ns;
		running_ns = page->time_running;
		value = page->offset;
		index = page->index;
		if (index) {
			unsigned int unused_bits = -page->pmc_width & 63;

			value += (int64_t)(pmcgate_rdpmc_instruction(index - 1) << unused_bits) >>
				 unused_bits;
			running_ns += since_ns;
		}
	} while (unlikely(page->lock != lock));
	*reading = (struct task_reading){ value, enabled_ns, running_ns };
}

/*
 * One reading for each event, at about the time of @tick. Mapped counters are for their own
 * thread to read. It takes no lock, keeps errno and is no cancellation point. Fails with
 * -EBADF if the program has closed a descriptor.
 */
static inline int task_read(const struct task_counters *task, uint64_t tick,
			    struct task_reading *readings)
{
	size_t nr_events = task->nr_events;

	if (unlikely(!task->mapped || task->nr_counters != nr_events))
		return pmcgate__task_read(task, readings);
	for (const struct task_counter *counter = task->counters; nr_events; nr_events--)
		read_page(counter++->page, tick, readings++);
	return 0;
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
