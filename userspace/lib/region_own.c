// SPDX-License-Identifier: MIT
/* The calling thread's own share of a region: reading it, and forgetting it. */
#include <string.h>

#include "region.h"

typedef int slot_action(struct process *process, struct slot *slot, void *context);

static struct slot *own_slot(const struct process *process, const char *name)
{
	const struct thread *thread = pmcgate__thread;
	struct slot *slot = thread && thread->process == process && name ? thread->slots : NULL;

	while (slot && strcmp(slot->name, name) != 0)
		slot = slot->in_thread;
	return slot;
}

/* Calls @act with the process's lock held. */
static int with_own_slot(const char *name, slot_action *act, void *context)
{
	struct interruptions saved;
	struct process *process;
	struct slot *slot;
	int err;

	pmcgate__interruptions_hold(&saved);
	err = pmcgate__process(&process);
	if (!err) {
		pthread_mutex_lock(&process->lock);
		slot = own_slot(process, name);
		err = slot ? act(process, slot, context) :
			     fail(-ENOENT, "this thread has not called the region '%s'", name ?: "");
		pthread_mutex_unlock(&process->lock);
	}
	pmcgate__interruptions_allow(&saved);
	return err;
}

static int get(struct process *process, struct slot *slot, void *own)
{
	pmcgate__summary_of_slot(process, slot, own);
	return 0;
}

int pmcgate_region_get_thread(const char *name, struct pmcgate_thread_region *own)
{
	memset(own, 0, sizeof(*own));
	return with_own_slot(name, get, own);
}

static bool has_calls(const struct region *region)
{
	for (const struct slot *slot = region->slots; slot; slot = slot->next)
		if (PEEK(slot->totals.calls))
			return true;
	return region->exited.calls;
}

static int reset(struct process *process, struct slot *slot, void *unused)
{
	struct task_reading *events = slot->totals.events;

	(void)unused;
	if (slot->depth)
		return fail(-EBUSY, "end the region '%s' before resetting it", slot->name);
	if (!slot->totals.calls)
		return 0;
	memset(events, 0, pmcgate__thread->counters.nr_events * sizeof(*events));
	slot->totals = (struct totals){ .events = events, .missing = pmcgate__thread->counters.missing };
	return process->sampler ? pmcgate__visits_reset(process, slot, !has_calls(slot->region)) : 0;
}

int pmcgate_region_reset(const char *name)
{
	return with_own_slot(name, reset, NULL);
}
