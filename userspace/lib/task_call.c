// SPDX-License-Identifier: MIT
/* Calls in which an event's page changes, and events that are read through descriptors. */
#include <sys/param.h>

#include "task_call.h"

/* Brings the copy of the page up to date, and reads the counter if the event has one. */
static void mark_page(const struct task_counter *counter, struct task_mark *mark)
{
	const volatile struct perf_event_mmap_page *page = counter->page;

	while (!read_counter(counter, &mark->page, &mark->raw)) {
		uint32_t lock = page->lock, index = page->index;

		mark->page = (struct page_copy){
			.lock = lock | !index, .operand = index ? index - 1 : 0,
			.mask = ~0ULL >> (-page->pmc_width & 63),
			.offset = page->offset, .time_enabled = page->time_enabled,
			.time_running = page->time_running, .time_offset = page->time_offset,
			.time_mult = page->time_mult, .time_shift = (uint8_t)page->time_shift,
		};
		if (!index && page->lock == lock)
			return;
	}
}

static struct task_reading reading_of(const struct task_mark *mark, uint64_t tick)
{
	const struct page_copy *page = &mark->page;
	struct task_reading reading = { page->offset, page->time_enabled, page->time_running };
	int64_t since_ns = (int64_t)(page->time_offset + page_ns(page, tick));
	uint64_t sign = page->mask / 2 + 1;

	/* The tick may be from before the thread was last switched in. */
	if (since_ns < 0)
		since_ns = 0;
	reading.enabled_ns += since_ns;
	if (!(page->lock & 1)) {
		reading.value += ((mark->raw & page->mask) ^ sign) - sign;
		reading.running_ns += since_ns;
	}
	return reading;
}

/* Takes the readings at both ends of a call. */
static void read_page(const struct task_counter *counter, struct task_mark *mark, uint64_t start_tick,
		      uint64_t tick, struct task_reading *end)
{
	const struct task_reading *start = &mark->reading;
	bool waited = mark->page.lock & 1;

	mark->reading = reading_of(mark, start_tick);
	mark_page(counter, mark);
	*end = reading_of(mark, tick);
	/*
	 * While an event waits, old kernels leave its page alone, so the thread's sleep passes for
	 * enabled time. That must not hide the wait: take the whole call for enabled instead.
	 */
	if (waited && (int64_t)(end->enabled_ns - start->enabled_ns) < (int64_t)(end->running_ns - start->running_ns))
		end->enabled_ns = start->enabled_ns + MAX(page_ns(&mark->page, tick - start_tick),
							  end->running_ns - start->running_ns + 1);
}

int pmcgate__task_mark(const struct task_counters *task, struct task_mark *marks)
{
	struct task_reading readings[task->nr_events];
	int err = task->mapped ? 0 : pmcgate__task_read(task, readings);

	for (size_t i = 0; i < task->nr_events && !err; i++) {
		if (task->mapped)
			mark_page(&task->counters[i], &marks[i]);
		else
			marks[i].reading = readings[i];
	}
	return err;
}

/* For the events from @first on. */
int pmcgate__task_add(const struct task_counters *task, struct task_mark *marks, uint64_t start_tick,
		      uint64_t tick, struct task_reading *sums, size_t first)
{
	struct task_reading readings[task->nr_events];
	int err = task->mapped ? 0 : pmcgate__task_read(task, readings);

	for (size_t i = first; i < task->nr_events && !err; i++) {
		if (task->mapped)
			read_page(&task->counters[i], &marks[i], start_tick, tick, &readings[i]);
		task_reading_add(&sums[i], &marks[i].reading, &readings[i]);
	}
	return err;
}
