// SPDX-License-Identifier: MIT
/* A region's results, over all its threads. */
#include <string.h>

#include "region.h"

/* A hundred times what measuring adds to a call, or to a visit that counts DRAM. */
#define SHORT_CALL_NS	10000
#define SHORT_VISIT_NS	1000000

static void gather_dram(struct process *process, struct region *region, bool pending,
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
	} else if (region->visits && !region->stale) {
		pmcgate__dram_sum(process->sampler, zero, region->sums, PMCGATE_ALL, PMCGATE_ALL,
				  PMCGATE_ALL, dram);
		if (region->cut && has_value(dram->status)) {
			dram->status = worse(dram->status, PMCGATE_ESTIMATE);
			dram->estimate = true;
		}
		if (region->owing || pending)
			dram->status = worse(dram->status, PMCGATE_PARTIAL);
		dram->time_ns = region->last_ns;
		summary->dram_start_ns = region->first_ns;
		summary->region.too_short |= dram->interval_ns / region->visits < SHORT_VISIT_NS;
		if (process->needs_load && pmcgate__load_busy(process, &region->load, &summary->load.busy_ns))
			summary->load.window_ns = dram->interval_ns;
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

static struct pmcgate_count named_count(const struct process *process, const struct totals *totals,
					size_t named)
{
	const struct named_event *event = &process->set.named.events[named];
	struct pmcgate_count sum = NO_COUNT(PMCGATE_UNCOUNTED);

	for (size_t term = 0; term < event->nr_terms; term++) {
		struct pmcgate_count part = count_of(process, totals, event->terms[term].event);

		pmcgate__named_add(&sum, event, term, &part);
	}
	return sum;
}

static void range_add(struct range *range, uint64_t value, bool first)
{
	if (first || value < range->least)
		range->least = value;
	if (value > range->most)
		range->most = value;
}

void pmcgate__spread_add(const struct process *process, struct spread *spread, const struct slot *slot)
{
	struct task_reading events[process->set.list.count + 1];
	struct totals totals = { .events = events, .missing = process->set.rejected };
	bool first = !spread->threads++;

	memset(events, 0, sizeof(events));
	pmcgate__totals_add(&totals, &slot->totals, process->set.list.count);
	if (totals.ticks >= spread->ticks.most)
		spread->slowest = slot->tid;
	range_add(&spread->ticks, totals.ticks, first);
	range_add(&spread->calls, totals.calls, first);
	for (size_t i = 0; i < process->set.named.count; i++)
		range_add(&spread->events[i], named_count(process, &totals, i).value, first);
}

void pmcgate__summary_of_slot(const struct process *process, const struct slot *slot,
			      struct pmcgate_thread_region *own)
{
	struct totals totals = slot->totals;

	_Static_assert(MAX_EVENTS <= ARRAY_SIZE(own->events), "a thread's events must fit");
	totals.missing |= process->set.rejected;
	own->calls = totals.calls;
	own->time_ns = ticks_to_ns(process, totals.ticks);
	own->nr_events = (uint32_t)process->set.named.count;
	for (size_t i = 0; i < own->nr_events; i++) {
		own->events[i] = named_count(process, &totals, i);
		own->events[i].time_ns = now_ns();
		own->events[i].interval_ns = own->time_ns;
	}
}

void pmcgate__summary_gather(struct process *process, struct region *region, struct summary *summary)
{
	struct task_reading events[MAX_EVENTS] = { 0 };
	struct totals totals = { .events = events, .missing = process->set.rejected };
	struct pmcgate_region *result = &summary->region;
	size_t nr_events = process->set.list.count, nr_named = process->set.named.count;
	struct spread spread = region->exited_spread;

	*summary = (struct summary){ .unfinished = region->abandoned };
	spread.events = memcpy(summary->thread_counts, spread.events, nr_named * sizeof(*spread.events));
	pmcgate__totals_add(&totals, &region->exited, nr_events);
	for (const struct slot *slot = region->slots; slot; slot = slot->next) {
		summary->unfinished |= PEEK(slot->depth) != 0;
		if (!PEEK(slot->totals.calls))
			continue;
		pmcgate__spread_add(process, &spread, slot);
		pmcgate__totals_add(&totals, &slot->totals, nr_events);
	}
	result->threads = spread.threads;
	result->calls = totals.calls;
	result->time_ns = ticks_to_ns(process, spread.ticks.most);
	/* At one rate, so that the least, the mean and the most stay in order. */
	summary->all_threads_ns = extrapolate(totals.ticks, spread.ticks.most ?: 1, result->time_ns);
	summary->thread_ns.least = extrapolate(spread.ticks.least, spread.ticks.most ?: 1, result->time_ns);
	summary->thread_ns.most = result->time_ns;
	summary->thread_calls = spread.calls;
	summary->slowest = spread.slowest;
	for (size_t i = 0; i < nr_events; i++)
		if (events[i].enabled_ns > summary->load.counted_ns)
			summary->load.counted_ns = events[i].enabled_ns;
	result->too_short = totals.calls &&
			    ticks_to_ns(process, totals.ticks) / totals.calls < SHORT_CALL_NS;
	for (size_t i = 0; i < nr_named; i++) {
		summary->counts[i] = named_count(process, &totals, i);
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
	const struct named_event *named = &process->set.named.events[event];

	if (summary->counts[event].status == PMCGATE_FAILED)
		return "access was revoked, or the program closed the counters' descriptor in a call";
	if (summary->counts[event].status != PMCGATE_UNCOUNTED)
		return NULL;
	for (size_t term = 0; term < named->nr_terms; term++)
		if (process->set.reasons[named->terms[term].event])
			return process->set.reasons[named->terms[term].event];
	return summary->region.time_ns ? NO_TURN_REASON : NULL;
}

/* With an @event, returns its index. */
static int summarise_locked(struct process *process, const char *name, const char *event,
			    struct summary *summary)
{
	struct region *region = name ? pmcgate__region_find(process, name) : NULL;
	int index = event ? pmcgate__named_find(&process->set.named, event) : 0;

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
