// SPDX-License-Identifier: MIT
/* Beginning and ending a region: the path whose every instruction counts. */
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "region.h"

static struct slot *__attribute__((noinline)) look_up(const struct thread *thread, const char *name)
{
	struct slot *slot = thread->buckets[bucket_of(name)];

	while (slot && strcmp(slot->name, name) != 0)
		slot = slot->same_hash;
	return slot;
}

/* A name tends to come from the same address each time, but the text there may have changed. */
static inline struct slot *find_slot(struct thread *thread, const char *name)
{
	uintptr_t address = (uintptr_t)name;
	struct slot **hint = &thread->hints[(address ^ address / NR_HINTS) % NR_HINTS];
	struct slot *slot = PEEK(*hint);

	if (unlikely(!slot || (slot->literal != name && strcmp(slot->name, name) != 0))) {
		slot = look_up(thread, name);
		POKE(*hint, slot);
	}
	return slot;
}

/* Whether the text can never change: it is read-only, and not in a library that may be unloaded. */
static bool is_literal(const char *name)
{
	const ElfW(Phdr) *headers = (const void *)getauxval(AT_PHDR);
	uintptr_t address = (uintptr_t)name;

	/* PT_PHDR comes before the segments. */
	for (size_t i = 0; i < getauxval(AT_PHNUM); i++) {
		if (headers[i].p_type == PT_PHDR)
			address -= (uintptr_t)headers - headers[i].p_vaddr;
		if (headers[i].p_type == PT_LOAD && address - headers[i].p_vaddr < headers[i].p_memsz)
			return !(headers[i].p_flags & PF_W);
	}
	return false;
}

static int __attribute__((noinline)) add_slot(const char *name)
{
	size_t length = name ? strnlen(name, MAX_REGION_NAME + 1) : 0;
	struct interruptions saved;
	struct slot *slot;
	int err;

	if (!length || length > MAX_REGION_NAME)
		return fail(-EINVAL, "a region needs a name of 1 to %d bytes", MAX_REGION_NAME);
	err = pmcgate__process_refusal();
	if (err)
		return err;

	pmcgate__interruptions_hold(&saved);
	/* A signal handler may have been first. */
	if (!pmcgate__thread || !look_up(pmcgate__thread, name)) {
		err = pmcgate__slot_create(name, &slot);
		if (!err && is_literal(name))
			slot->literal = name;
	}
	pmcgate__interruptions_allow(&saved);
	return err;
}

static int __attribute__((noinline)) retry_start(struct thread *thread, struct slot *slot, int err)
{
	if (err == -EBADF) {
		struct interruptions saved;

		pmcgate__interruptions_hold(&saved);
		pmcgate__thread_reopen(thread, slot);
		pmcgate__interruptions_allow(&saved);
		slot->start_tick = read_tick();
		err = task_mark(&thread->counters, slot->marks);
	}
	if (err)
		POKE(slot->totals.failed, true);
	return err;
}

int pmcgate_region_begin(const char *name)
{
	struct thread *thread = pmcgate__thread;
	struct slot *slot = thread && name ? find_slot(thread, name) : NULL;
	int err, dram_err = 0;

	if (unlikely(!slot)) {
		err = add_slot(name);
		if (err)
			return err;
		thread = pmcgate__thread;
		slot = look_up(thread, name);
	}

	/* From here on, a signal handler's call of this region is an inner one. */
	POKE(slot->depth, slot->depth + 1);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (unlikely(slot->depth > 1))
		return 0;
	if (thread->dram)
		dram_err = pmcgate__visit_begin(thread->process, slot);
	slot->start_tick = read_tick();
	err = task_mark(&thread->counters, slot->marks);
	if (unlikely(err))
		return retry_start(thread, slot, err) ?: dram_err;
	return dram_err;
}

static int __attribute__((noinline)) not_begun(const char *name)
{
	return pmcgate__process_refusal() ?:
	       fail(-EINVAL, "this thread has not begun the region '%s'", name ?: "");
}

/* In one instruction, which a signal handler cannot come between. */
static inline void count_call(struct totals *totals)
{
	__asm__ __volatile__("incq %0" : "+m"(totals->calls) : : "cc");
}

/* It is measured as a part of the outermost call. */
static int __attribute__((noinline)) end_inner_call(struct slot *slot)
{
	POKE(slot->totals.pending, true);
	count_call(&slot->totals);
	POKE(slot->depth, slot->depth - 1);
	return 0;
}

/* Adds the events that task_add() has left, from @first on. */
static int __attribute__((noinline)) add_rest(const struct thread *thread, struct slot *slot,
					      uint64_t tick, size_t first)
{
	int err = pmcgate__task_add(&thread->counters, slot->marks, slot->start_tick, tick,
				    slot->totals.events, first);

	if (err)
		POKE(slot->totals.failed, true);
	return err;
}

int pmcgate_region_end(const char *name)
{
	struct thread *thread = pmcgate__thread;
	struct slot *slot = thread && name ? find_slot(thread, name) : NULL;
	uint64_t tick, ticks;
	size_t added;
	int err = 0;

	if (unlikely(!slot || slot->depth != 1))
		return slot && slot->depth ? end_inner_call(slot) : not_begun(name);

	tick = read_tick();
	ticks = tick - slot->start_tick;
	if (unlikely(!task_add(&thread->counters, slot->marks, ticks, slot->totals.events, &added)))
		err = add_rest(thread, slot, tick, added);
	POKE(slot->totals.ticks, slot->totals.ticks + ticks);
	count_call(&slot->totals);
	if (thread->dram)
		err = pmcgate__visit_end(thread->process, slot) ?: err;
	POKE(slot->depth, 0);
	POKE(slot->totals.pending, false);
	if (unlikely(tick >= PEEK(thread->process->save_tick)))
		pmcgate__saver_call_ended(thread->process);
	return err;
}
