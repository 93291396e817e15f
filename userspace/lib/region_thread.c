// SPDX-License-Identifier: MIT
/* Threads that come and go, and the slots and regions that they add. */
#include <string.h>
#include <sys/mman.h>

#include "region.h"

/* Walking forward stays safe throughout, which a child forked at any moment relies on. */
#define list_add(head, item)				\
	do {						\
		(item)->next = (head);			\
		if (head)				\
			(head)->prev = (item);		\
		POKE(head, item);			\
	} while (0)

#define list_remove(head, item)						\
	do {								\
		*((item)->prev ? &(item)->prev->next : &(head)) = (item)->next;	\
		if ((item)->next)					\
			(item)->next->prev = (item)->prev;		\
	} while (0)

__thread struct thread *pmcgate__thread;

static pthread_key_t thread_key;
static bool has_key;

static void retire_slot(const struct process *process, struct slot *slot, size_t nr_events)
{
	struct region *region = slot->region;

	list_remove(region->slots, slot);
	region->abandoned |= slot->depth != 0;
	if (!slot->totals.calls)
		return;
	pmcgate__spread_add(process, &region->exited_spread, slot);
	pmcgate__totals_add(&region->exited, &slot->totals, nr_events);
}

/* It needs the process's lock. */
static void remove_thread(struct thread *thread)
{
	for (struct slot *slot = thread->slots; slot; slot = slot->in_thread)
		retire_slot(thread->process, slot, thread->counters.nr_events);
	list_remove(thread->process->threads, thread);
	pmcgate__task_close(&thread->counters);
	pmcgate__arena_free(&thread->arena);
	munmap(thread, sizeof(*thread));
	pmcgate__thread = NULL;
}

/* So that memory follows the threads that exist, and not all that ever did. */
static void thread_exit(void *data)
{
	struct thread *thread = data;
	struct process *process = thread->process;
	struct interruptions saved;

	if (!*process->original)
		return;
	pmcgate__interruptions_hold(&saved);
	for (struct slot *slot = thread->slots; slot; slot = slot->in_thread)
		pmcgate__visit_end(process, slot);
	pthread_mutex_lock(&process->lock);
	remove_thread(thread);
	pthread_mutex_unlock(&process->lock);
	pmcgate__saver_remove_thread(process);
	pmcgate__interruptions_allow(&saved);
}

int pmcgate__threads_init(void)
{
	has_key = !pthread_key_create(&thread_key, thread_exit);
	return has_key ? 0 : fail(-EAGAIN, "the program has used up its thread-specific keys");
}

/* In a forked child. */
void pmcgate__threads_forget(struct process *process)
{
	for (const struct thread *thread = process->threads; thread; thread = thread->next)
		pmcgate__task_close_descriptors(&thread->counters);
	*process->original = false;
}

/*
 * After dlclose(), a thread that exits must not call thread_exit(). @process is NULL, or
 * its lock is held.
 */
void pmcgate__threads_end(struct process *process)
{
	if (has_key)
		pthread_key_delete(thread_key);
	has_key = false;
	if (!process)
		return;
	if (pmcgate__thread && pmcgate__thread->process == process)
		remove_thread(pmcgate__thread);
	for (const struct thread *thread = process->threads; thread; thread = thread->next)
		pmcgate__task_close_descriptors(&thread->counters);
}

/* It needs the process's lock. */
static void open_counters(struct thread *thread)
{
	struct process *process = thread->process;

	pmcgate__task_open(pmcgate__process_gate(process), &process->set, TASK_THREAD,
			   &thread->counters);
	for (struct slot *slot = thread->slots; slot; slot = slot->in_thread)
		POKE(slot->totals.missing, slot->totals.missing | thread->counters.missing);
}

void pmcgate__thread_reopen(struct thread *thread, const struct slot *slot)
{
	/* The calls around this one have nothing to subtract from any more. */
	for (struct slot *outer = thread->slots; outer; outer = outer->in_thread)
		if (outer->depth && outer != slot)
			POKE(outer->totals.failed, true);
	pthread_mutex_lock(&thread->process->lock);
	pmcgate__task_close(&thread->counters);
	open_counters(thread);
	pthread_mutex_unlock(&thread->process->lock);
}

static struct thread *add_thread(struct process *process)
{
	struct thread *thread = pmcgate__pages_alloc(sizeof(*thread),
						     offsetof(struct thread, process));

	if (!thread)
		return NULL;
	if (has_key && pthread_setspecific(thread_key, thread)) {
		munmap(thread, sizeof(*thread));
		return NULL;
	}
	thread->process = process;
	thread->tid = (pid_t)syscall(SYS_gettid);
	thread->dram = process->sampler;
	open_counters(thread);
	list_add(process->threads, thread);
	return thread;
}

struct region *pmcgate__region_find(const struct process *process, const char *name)
{
	struct region *region = process->buckets[bucket_of(name)];

	while (region && strcmp(region->name, name) != 0)
		region = region->same_hash;
	return region;
}

static struct region *add_region(struct process *process, const char *name)
{
	size_t nr_channels = process->sampler ? process->sampler->nr_channels : 0;
	size_t nr_events = process->set.list.count, name_size = strlen(name) + 1;
	size_t nr_named = process->set.named.count;
	struct region **bucket = &process->buckets[bucket_of(name)], *region;

	region = pmcgate__arena_alloc(&process->arena, sizeof(*region) +
				      2 * nr_channels * sizeof(*region->sums) +
				      nr_events * sizeof(*region->exited.events) +
				      nr_named * sizeof(*region->exited_spread.events) + name_size);
	if (!region)
		return NULL;
	region->entry = region->sums + nr_channels;
	region->exited.events = (struct task_reading *)(region->entry + nr_channels);
	region->exited_spread.events = (struct range *)(region->exited.events + nr_events);
	region->name = memcpy(region->exited_spread.events + nr_named, name, name_size);
	pthread_mutex_init(&region->dram_lock, NULL);

	region->same_hash = *bucket;
	*bucket = region;
	*(process->regions ? &process->last_region->next : &process->regions) = region;
	process->last_region = region;
	process->nr_regions++;
	return region;
}

static struct slot *add_slot(struct thread *thread, struct region *region)
{
	struct slot **bucket = &thread->buckets[bucket_of(region->name)], *slot;
	size_t nr_events = thread->counters.nr_events, nr_marks = nr_events ?: 1;

	slot = pmcgate__arena_alloc(&thread->arena, sizeof(*slot) + nr_marks * sizeof(*slot->marks) +
				    nr_events * sizeof(*slot->totals.events));
	if (!slot)
		return NULL;
	slot->name = region->name;
	slot->region = region;
	slot->tid = thread->tid;
	slot->totals.events = (struct task_reading *)(slot->marks + nr_marks);
	slot->totals.missing = thread->counters.missing;
	slot->same_hash = *bucket;
	*bucket = slot;
	slot->in_thread = thread->slots;
	thread->slots = slot;
	list_add(region->slots, slot);
	return slot;
}

int pmcgate__slot_create(const char *name, struct slot **slot)
{
	struct process *process;
	struct region *region = NULL;
	int err = pmcgate__process(&process);
	bool is_new;

	if (err)
		return err;
	pthread_mutex_lock(&process->lock);
	is_new = !pmcgate__thread || pmcgate__thread->process != process;
	if (is_new)
		pmcgate__thread = add_thread(process);
	if (pmcgate__thread)
		region = pmcgate__region_find(process, name) ?: add_region(process, name);
	*slot = region ? add_slot(pmcgate__thread, region) : NULL;
	pthread_mutex_unlock(&process->lock);
	if (is_new && *slot)
		pmcgate__saver_add_thread(process);
	return *slot ? 0 : fail_memory();
}
