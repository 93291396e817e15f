// SPDX-License-Identifier: MIT
/* A region's DRAM traffic. It is the node's, so it counts once however many threads are inside. */
#include <string.h>

#include "region.h"

/*
 * A signal handler that leaves by longjmp() may take a thread out of a sample for good.
 * Blocking signals would triple the system calls, so the others wait only for as long as
 * the lock changes hands.
 */
bool pmcgate__dram_lock(struct region *region)
{
	bool taken = !pthread_mutex_trylock(&region->dram_lock);

	while (!taken && !PEEK(region->dram_stuck)) {
		uint64_t turns = PEEK(region->dram_turns);

		taken = pmcgate__lock_or_give_up(&region->dram_lock);
		if (!taken && turns == PEEK(region->dram_turns))
			POKE(region->dram_stuck, true);
	}
	if (taken)
		POKE(region->dram_turns, region->dram_turns + 1);
	return taken;
}

static int sample(struct pmcgate *gate, bool baseline, struct pmcgate_reading *readings)
{
	return pmcgate__dram_sample(gate, gate->sampler, baseline, readings);
}

/* No other file knows the module's ioctls, so these errors mean that the descriptor is gone. */
static bool renew_gate(struct process *process, int err)
{
	struct interruptions saved;

	if (err != -EBADF && err != -ENOTTY && err != -EINVAL)
		return false;
	pmcgate__interruptions_hold(&saved);
	pthread_mutex_lock(&process->lock);
	pmcgate__process_gate(process);
	pthread_mutex_unlock(&process->lock);
	pmcgate__interruptions_allow(&saved);
	return true;
}

/* Unscaled, so that visits shorter than a rotated channel's turn still add up to an estimate. */
static void add_span(struct pmcgate_reading *sum, const struct pmcgate_reading *entry,
		     const struct pmcgate_reading *leave)
{
	sum->status = worse(sum->status, pmcgate__dram_span(entry, leave));
	sum->read_bytes += leave->read_bytes - entry->read_bytes;
	sum->write_bytes += leave->write_bytes - entry->write_bytes;
	sum->total_bytes += leave->total_bytes - entry->total_bytes;
	sum->counted_ns += leave->counted_ns - entry->counted_ns;
	sum->time_ns += leave->time_ns - entry->time_ns;
}

/* A thread that is still alone inside may enter again, for a new sample. */
static int enter(struct process *process, struct pmcgate *gate, struct slot *slot)
{
	struct region *region = slot->region;
	int err;

	region->inside += !slot->visiting;
	slot->visiting = true;
	if (region->inside != 1)
		return 0;
	if (process->needs_load)
		pmcgate__load_probe(process, &region->load);
	err = sample(gate, true, region->entry);
	if (process->needs_load)
		pmcgate__load_enter(&region->load);
	return err;
}

static int leave(struct process *process, struct pmcgate *gate, struct slot *slot)
{
	struct pmcgate_reading readings[gate->sampler->nr_channels];
	struct region *region = slot->region;
	int err;

	slot->visiting = false;
	region->owing = --region->inside;
	if (region->inside)
		return 0;
	if (process->needs_load)
		pmcgate__load_leave(&region->load);
	err = sample(gate, false, readings);
	for (size_t i = 0; i < gate->sampler->nr_channels; i++)
		add_span(&region->sums[i], &region->entry[i], &readings[i]);
	if (!region->visits++)
		region->first_ns = region->entry[0].time_ns;
	region->last_ns = readings[0].time_ns;
	if (process->needs_load)
		pmcgate__load_probe(process, &region->load);
	return err;
}

static int mark_stale(struct process *process, struct pmcgate *gate, struct slot *slot)
{
	(void)process, (void)gate;
	slot->region->stale = true;
	return 0;
}

/* Threads that reset earlier may be inside again already. Their visit starts anew. */
static int forget(struct process *process, struct pmcgate *gate, struct slot *slot)
{
	struct region *region = slot->region;

	(void)process;
	memset(region->sums, 0, gate->sampler->nr_channels * sizeof(*region->sums));
	region->visits = 0;
	region->stale = false;
	region->owing = false;
	region->cut = region->inside;
	region->load = (struct region_load){ .blind = region->cut };
	return region->cut ? sample(gate, true, region->entry) : 0;
}

static int with_lock(struct process *process, struct slot *slot,
		     int (*step)(struct process *process, struct pmcgate *gate, struct slot *slot))
{
	int saved_errno = errno, err;
	struct region *region = slot->region;
	struct cancellation cancellation;

	cancellation_hold(&cancellation);
	if (pmcgate__dram_lock(region)) {
		err = step(process, PEEK(process->gate), slot);
		pthread_mutex_unlock(&region->dram_lock);
	} else {
		err = fail(-EDEADLK, "a signal handler jumped out of a call of the region '%s'",
			   region->name);
	}
	cancellation_allow(&cancellation);
	errno = saved_errno;
	return err;
}

int pmcgate__visit_begin(struct process *process, struct slot *slot)
{
	int err = with_lock(process, slot, enter);

	return err && renew_gate(process, err) ? with_lock(process, slot, enter) : err;
}

int pmcgate__visit_end(struct process *process, struct slot *slot)
{
	return slot->visiting ? with_lock(process, slot, leave) : 0;
}

int pmcgate__visits_reset(struct process *process, struct slot *slot, bool is_last)
{
	return with_lock(process, slot, is_last ? forget : mark_stale);
}
