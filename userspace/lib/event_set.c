// SPDX-License-Identifier: MIT
/* A list of events on a node, and why any of them cannot be counted. */
#include <stdlib.h>
#include <string.h>

#include "event_set.h"

int pmcgate__event_set_load(struct pmcgate *gate, const char *events, struct event_set *set)
{
	int err;

	*set = (struct event_set){ .node.gate = gate };
	err = pmcgate__events_parse(events, &set->list) ?:
	      pmcgate__named_expand(&gate->info, &set->list, &set->named);
	if (err || !set->list.count)
		return err;
	err = pmcgate__need_cores(gate) ?: pmcgate__node_load(gate, &set->node);
	if (err) {
		for_each_bit(event, all_events(&set->list))
			pmcgate__event_reject(set, event, err);
		return 0;
	}
	set->encodings = calloc(set->node.nr_pmus * set->list.count, sizeof(*set->encodings));
	return set->encodings ? 0 : fail_memory();
}

void pmcgate__event_set_free(struct event_set *set)
{
	for (size_t i = 0; i < set->list.count; i++)
		free(set->reasons[i]);
	free(set->encodings);
	free(set->named.raw_names);
	free(set->list.text);
	pmcgate__node_free(&set->node);
	*set = (struct event_set){ 0 };
}

void pmcgate__event_set_encode(struct event_set *set, const struct pmu *pmu)
{
	struct encoding *encodings = encodings_of(set, pmu);

	for_each_bit(event, countable_events(set)) {
		int err = encodings[event].field ? 0 :
			  pmcgate__figure_refuse(&set->node.gate->info, set->list.names[event]) ?:
			  pmcgate__event_encode(&set->node, pmu, set->list.names[event],
						&encodings[event]);

		if (!err && encodings[event].of_one_kind && set->encoded && set->encoded != pmu)
			err = fail(-EINVAL,
				   "'%s' is another event on each kind of core of this CPU: write cpu_core/.../ or cpu_atom/.../, or choose CPUs of one kind",
				   set->list.names[event]);
		if (err)
			pmcgate__event_reject(set, event, err);
	}
	set->encoded = set->encoded ?: pmu;
}

void pmcgate__event_explain(struct event_set *set, size_t event, int err)
{
	if (set->errors[event])
		return;
	set->errors[event] = err;
	set->reasons[event] = strdup(pmcgate_error());
}

void pmcgate__event_reject(struct event_set *set, size_t event, int err)
{
	pmcgate__event_explain(set, event, err);
	set->rejected |= BIT(event);
}

int pmcgate__event_error(const struct event_set *set, size_t event)
{
	if (!set->errors[event])
		return 0;
	return fail(set->errors[event], "%s", set->reasons[event] ?: "out of memory");
}

int pmcgate__named_error(const struct event_set *set, size_t named)
{
	const struct named_event *event = &set->named.events[named];
	int err = 0;

	for (size_t term = 0; term < event->nr_terms && !err; term++)
		err = pmcgate__event_error(set, event->terms[term].event);
	if (err && event->nr_terms > 1)
		return fail(err, "%s ('%s' takes %u events on this CPU)", pmcgate_error(),
			    set->named.names[named], event->nr_terms);
	return err;
}
