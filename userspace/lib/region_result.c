// SPDX-License-Identifier: MIT
/* A region's results, over all its threads. */
#include <string.h>

#include "region.h"

/* A hundred times what measuring adds to a call, or to a visit that counts DRAM. */
#define SHORT_CALL_NS	10000
#define SHORT_VISIT_NS	1000000

static void gather_dram(const struct process *process, struct region *region, bool pending,
			struct summary *summary)
{
	struct pmcgate_reading zero[process->sampler->nr_channels];
	struct pmcgate_traffic *dram = &summary->region.dram;

	memset(zero, 0, sizeof(zero));
	if (!pmcgate__dram_lock(region)) {
		dram->status = PMCGATE_FAILED;
		return;
	}
	if (PEEK(region->dram_stuck)) {
		dram->status = PMCGATE_FAILED;
	} else if (region->visits) {
		pmcgate__dram_sum(process->sampler, zero, region->sums, PMCGATE_ALL, PMCGATE_ALL,
				  PMCGATE_ALL, dram);
		if (region->owing || pending)
			dram->status = worse(dram->status, PMCGATE_PARTIAL);
		dram->time_ns = region->last_ns;
		summary->dram_start_ns = region->first_ns;
		summary->region.too_short |= dram->interval_ns / region->visits < SHORT_VISIT_NS;
	}
	pthread_mutex_unlock(&region->dram_lock);
}

void pmcgate__totals_add(struct totals *sum, const struct totals *part, size_t nr_events)
{
	sum->calls += PEEK(part->calls);
	sum->ticks += PEEK(part->ticks);
	sum->missing |= PEEK(part->missing);
	sum->failed |= PEEK(part->failed);
	sum->pending |= PEEK(part->pending);
	for (size_t i = 0; i < nr_events; i++) {
		/* In the reverse of the order of writing, so that no time seems to be lost. */
		sum->events[i].enabled_ns += PEEK(part->events[i].enabled_ns);
		sum->events[i].running_ns += PEEK(part->events[i].running_ns);
		sum->events[i].value += PEEK(part->events[i].value);
	}
}

/* The time stamp counter's rate is that of the whole run so far. */
static uint64_t ticks_to_ns(const struct process *process, uint64_t ticks)
{
	uint64_t run_ns = now_ns() - process->start_ns;

	return extrapolate(ticks, read_tick() - process->start_tick, run_ns);
}

static struct pmcgate_count count_of(const struct process *process, const struct totals *totals,
				     size_t event)
{
	struct pmcgate_count count;

	if (totals->failed && !(totals->missing & BIT(event)))
		return NO_COUNT(PMCGATE_FAILED);
	if (totals->missing & BIT(event) || !totals->events[event].enabled_ns)
		return NO_COUNT(PMCGATE_UNCOUNTED);
	count = pmcgate__task_count(&process->set, &totals->events[event]);
	if (totals->pending)
		count.status = worse(count.status, PMCGATE_PARTIAL);
	return count;
}

void pmcgate__summary_gather(const struct process *process, struct region *region,
			     struct summary *summary)
{
	struct task_reading events[MAX_EVENTS] = { 0 };
	struct totals totals = { .events = events, .missing = process->set.rejected };
	struct pmcgate_region *result = &summary->region;
	size_t nr_events = process->set.list.count;
	uint64_t longest = region->longest_exited;

	*summary = (struct summary){ .unfinished = region->abandoned };
	result->threads = region->nr_exited;
	pmcgate__totals_add(&totals, &region->exited, nr_events);
	for (const struct slot *slot = region->slots; slot; slot = slot->next) {
		summary->unfinished |= PEEK(slot->depth) != 0;
		if (!PEEK(slot->totals.calls))
			continue;
		pmcgate__totals_add(&totals, &slot->totals, nr_events);
		result->threads++;
		if (PEEK(slot->totals.ticks) > longest)
			longest = PEEK(slot->totals.ticks);
	}
	result->calls = totals.calls;
	result->time_ns = ticks_to_ns(process, longest);
	result->too_short = totals.calls &&
			    ticks_to_ns(process, totals.ticks) / totals.calls < SHORT_CALL_NS;
	for (size_t i = 0; i < nr_events; i++) {
		summary->counts[i] = count_of(process, &totals, i);
		summary->counts[i].time_ns = now_ns();
		summary->counts[i].interval_ns = result->time_ns;
	}
	result->dram = NO_TRAFFIC(PMCGATE_UNCOUNTED);
	if (process->sampler)
		gather_dram(process, region, totals.pending, summary);
}

const char *pmcgate__summary_reason(const struct process *process, const struct summary *summary,
				    size_t event)
{
	if (summary->counts[event].status == PMCGATE_FAILED)
		return "access was revoked, or the program closed the counters' descriptor in a call";
	if (summary->counts[event].status != PMCGATE_UNCOUNTED)
		return NULL;
	return process->set.reasons[event] ?: summary->region.time_ns ? NO_TURN_REASON : NULL;
}

/* With an @event, returns its index. */
static int summarise_locked(const struct process *process, const char *name, const char *event,
			    struct summary *summary)
{
	struct region *region = name ? pmcgate__region_find(process, name) : NULL;
	int index = event ? pmcgate__events_find(&process->set.list, event) : 0;

	if (index < 0 && process->failure)
		return fail(process->failure, "%s", process->failure_reason);
	if (index < 0)
		return fail(index, "'%s' is not among the core events of PMCGATE_EVENTS", event);
	if (!region)
		return fail(-ENOENT, "no region is named '%s'", name ?: "");
	pmcgate__summary_gather(process, region, summary);
	if (event && pmcgate__summary_reason(process, summary, index))
		pmcgate__set_error("%s", pmcgate__summary_reason(process, summary, index));
	return index;
}

static int summarise(const char *name, const char *event, struct summary *summary)
{
	struct interruptions saved;
	struct process *process;
	int result;

	pmcgate__interruptions_hold(&saved);
	result = pmcgate__process(&process);
	if (!result) {
		pthread_mutex_lock(&process->lock);
		result = summarise_locked(process, name, event, summary);
		pthread_mutex_unlock(&process->lock);
	}
	pmcgate__interruptions_allow(&saved);
	return result;
}

int pmcgate_region_get(const char *name, struct pmcgate_region *region)
{
	struct summary summary;
	int err = summarise(name, NULL, &summary);

	*region = err ? (struct pmcgate_region){ .dram = NO_TRAFFIC(PMCGATE_UNCOUNTED) } :
			summary.region;
	return err;
}

int pmcgate_region_count(const char *name, const char *event, struct pmcgate_count *count)
{
	struct summary summary;
	int index = summarise(name, event ?: "", &summary);

	*count = index < 0 ? NO_COUNT(PMCGATE_UNCOUNTED) : summary.counts[index];
	return index < 0 ? index : 0;
}
