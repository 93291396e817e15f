/* SPDX-License-Identifier: MIT */
/*
 * What a thread's own events count during a call: mark its beginning, and at its end add
 * the difference to sums. Neither step takes a lock, changes errno or is a cancellation point.
 *
 * The kernel rewrites an event's page, and changes its lock, whenever the event gets or
 * loses a counter. A mark keeps a copy of the page, so that as long as the lock stays the
 * same, RDPMC is all that is needed.
 */
#ifndef PMCGATE_TASK_CALL_H
#define PMCGATE_TASK_CALL_H

#include "task.h"

/* The fields of struct perf_event_mmap_page. */
struct page_copy {
	uint32_t lock;		/* the page's is even; this is odd while the event has no counter */
	uint32_t operand;	/* of RDPMC */
	uint64_t mask;		/* of the counter's width */
	uint64_t offset, time_enabled, time_running, time_offset;
	uint64_t time_mult;
	uint8_t time_shift;
};

/* One event at the beginning of a call. It starts zeroed, and serves one call at a time. */
struct task_mark {
	struct page_copy page;
	uint64_t raw;			/* the counter */
	struct task_reading reading;	/* in place of those, for a descriptor */
};

/*
 * The slower cases of the two functions below. They fail with -EBADF if the program has closed
 * a descriptor. The ticks are those just before the mark, and just before the end.
 */
int pmcgate__task_mark(const struct task_counters *task, struct task_mark *marks);
int pmcgate__task_add(const struct task_counters *task, struct task_mark *marks, uint64_t start_tick,
		      uint64_t tick, struct task_reading *sums, size_t first);

static inline uint64_t page_ns(const struct page_copy *copy, uint64_t ticks)
{
	return (uint64_t)((unsigned __int128)ticks * copy->time_mult >> (copy->time_shift & 63));
}

/* False unless the event has had the same counter ever since its page was copied. */
static inline bool read_counter(const struct task_counter *counter, const struct page_copy *copy,
				uint64_t *raw)
{
	const volatile struct perf_event_mmap_page *page = counter->page;
	uint32_t lock = copy->lock;

	if (unlikely(page->lock != lock))
		return false;
	*raw = pmcgate_rdpmc_instruction(copy->operand);
	return page->lock == lock;
}

static inline int task_mark(const struct task_counters *task, struct task_mark *marks)
{
	const struct task_counter *counter = task->counters;

	for (struct task_mark *mark = marks, *end = marks + task->nr_events; mark < end; mark++)
		if (unlikely(!read_counter(counter++, &mark->page, &mark->raw)))
			return pmcgate__task_mark(task, marks);
	return 0;
}

/*
 * @ticks have passed since just before task_mark(). Returns false at the first event that
 * needs pmcgate__task_add(), whose index it leaves in @next.
 */
static inline bool task_add(const struct task_counters *task, const struct task_mark *marks,
			    uint64_t ticks, struct task_reading *sums, size_t *next)
{
	uint64_t ns = page_ns(&marks->page, ticks), raw;

	for (size_t i = 0, nr_events = task->nr_events; i < nr_events; i++) {
		*next = i;
		if (unlikely(!read_counter(&task->counters[i], &marks[i].page, &raw)))
			return false;
		task_reading_add(&sums[i], &(struct task_reading){ 0 },
				 &(struct task_reading){ (raw - marks[i].raw) & marks[i].page.mask, ns, ns });
	}
	return true;
}

#endif /* PMCGATE_TASK_CALL_H */
