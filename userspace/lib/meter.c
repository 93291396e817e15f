// SPDX-License-Identifier: MIT
/* Making a meter, and reading its results. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "figures.h"
#include "meter.h"

#define METER_FLAGS (PMCGATE_MULTIPLEX | PMCGATE_COMMAND | PMCGATE_BEST_EFFORT)

static int add_channels(struct pmcgate_meter *meter)
{
	int err = pmcgate__sampler(meter->gate, &meter->sampler);
	size_t count;

	if (err) {
		meter->dram_error = err;
		snprintf(meter->dram_reason, sizeof(meter->dram_reason), "%s", pmcgate_error());
		return 0;
	}
	count = meter->sampler->nr_channels;
	meter->scope.channels = meter->sampler->channels;
	meter->scope.nr_channels = count;
	meter->readings = calloc((NR_WINDOWS + 2) * count, sizeof(*meter->readings));
	if (!meter->readings)
		return fail_memory();
	for (size_t i = 0; i < NR_WINDOWS; i++)
		meter->start[i] = meter->readings + i * count;
	meter->end = meter->readings + NR_WINDOWS * count;
	meter->fresh = meter->end + count;
	return 0;
}

/* Leave @chosen set for the node's CPUs that are to be measured. */
static int choose_cpus(struct event_set *set, const uint32_t *cpus, size_t nr_cpus, bool *chosen)
{
	const uint32_t usable = PMCGATE_UNIT_ONLINE | PMCGATE_UNIT_MINE;
	const struct node *node = &set->node;

	for (size_t i = 0; i < node->nr_cpus && !nr_cpus; i++)
		chosen[i] = (node->cpus[i].flags & usable) == usable;
	for (size_t i = 0; i < nr_cpus; i++) {
		struct core core;
		int err = pmcgate__core_init(set, cpus[i], &core);

		if (err)
			return err;
		chosen[pmcgate__cpu_find(node->cpus, node->nr_cpus, cpus[i]) - node->cpus] = true;
	}
	return 0;
}

static int add_cpus(struct pmcgate_meter *meter, const uint32_t *cpus, size_t nr_cpus)
{
	const struct node *node = &meter->set.node;
	size_t nr_events = meter->set.list.count;
	bool chosen[MAX_CPUS] = { 0 };
	int err;

	meter->cpus = calloc(node->nr_cpus, sizeof(*meter->cpus));
	meter->cores = calloc(node->nr_cpus, sizeof(*meter->cores));
	meter->cpu_states = calloc(node->nr_cpus, sizeof(*meter->cpu_states));
	meter->to_release = calloc(node->nr_cpus, sizeof(*meter->to_release));
	meter->events = calloc(node->nr_cpus * nr_events, sizeof(*meter->events));
	if (!meter->cpus || !meter->cores || !meter->cpu_states || !meter->to_release || !meter->events)
		return fail_memory();
	meter->scope.cpus = meter->cpus;

	err = choose_cpus(&meter->set, cpus, nr_cpus, chosen);
	for (size_t i = 0; i < node->nr_cpus && !err; i++) {
		size_t at = meter->scope.nr_cpus;

		if (!chosen[i])
			continue;
		meter->cpus[at] = node->cpus[i];
		meter->cpu_states[at].events = meter->events + at * nr_events;
		for (size_t event = 0; event < nr_events; event++)
			meter->cpu_states[at].events[event].base.status = -ENODATA;
		err = pmcgate__core_init(&meter->set, node->cpus[i].unit, &meter->cores[at]);
		meter->scope.nr_cpus += !err;
	}
	if (!err && !meter->scope.nr_cpus)
		err = fail(-ENODEV, "none of this job's CPUs has core counters");
	if (err) {
		meter->scope.nr_cpus = 0;
		for_each_bit(event, countable_events(&meter->set))
			pmcgate__event_reject(&meter->set, event, err);
	}
	return 0;
}

static int add_command(struct pmcgate_meter *meter)
{
	meter->command = calloc(1, sizeof(*meter->command));
	if (!meter->command)
		return fail_memory();
	pmcgate__task_prepare(&meter->set);
	pmcgate__task_open(meter->gate, &meter->set, TASK_COMMAND, &meter->command->counters);
	return 0;
}

/* Returns the events that have a counter on some CPU, or will have in their turn. */
static uint64_t check_cpus(struct pmcgate_meter *meter, bool in_turns)
{
	uint64_t counted = 0;

	for (size_t i = 0; i < meter->scope.nr_cpus; i++) {
		const struct core *core = &meter->cores[i];

		counted |= pmcgate__core_check(&meter->set, core, in_turns);
		meter->cpu_states[i].rotates = in_turns && waiting_events(&meter->set, core);
		meter->scope.multiplexed |= meter->cpu_states[i].rotates;
	}
	/* Any other cause has been given by now. */
	for_each_bit(event, countable_events(&meter->set) & ~counted)
		pmcgate__event_explain(&meter->set, event,
				       fail(-EINVAL, "none of these CPUs is of the kind that '%s' names",
					    meter->set.list.names[event]));
	return counted;
}

/* Fails for the first thing that cannot be counted. */
static int first_error(const struct pmcgate_meter *meter)
{
	int err = 0;

	for (size_t event = 0; event < meter->scope.nr_events && !err; event++)
		err = pmcgate__named_error(&meter->set, event);
	return err ?: pmcgate_meter_error(meter, PMCGATE_WHOLE, DRAM_EVENT);
}

static int set_up(struct pmcgate_meter *meter, const char *events, const uint32_t *cpus,
		  size_t nr_cpus, unsigned int flags)
{
	const struct event_list *list = &meter->set.list;
	int err = pmcgate__event_set_load(meter->gate, events, &meter->set);
	uint64_t counted;
	size_t most_ops;

	meter->scope.events = list->count ? meter->set.named.names : NULL;
	meter->scope.nr_events = meter->set.named.count;
	if (!err && list->dram)
		err = add_channels(meter);
	if (!err && list->count && flags & PMCGATE_COMMAND)
		err = add_command(meter);
	else if (!err && list->count && countable_events(&meter->set))
		err = add_cpus(meter, cpus, nr_cpus);
	if (!err && !(flags & PMCGATE_BEST_EFFORT))
		err = first_error(meter);
	if (err)
		return err;
	most_ops = (meter->sampler ? meter->sampler->nr_ops : 0) + meter->scope.nr_cpus * list->count;
	meter->ops = calloc(most_ops ?: 1, sizeof(*meter->ops));
	err = meter->ops ? pmcgate__meter_arrange(meter) : fail_memory();
	if (err)
		return err;

	counted = meter->command ? all_events(list) & ~meter->command->counters.missing :
				   check_cpus(meter, flags & PMCGATE_MULTIPLEX);
	if (!(flags & PMCGATE_BEST_EFFORT) || (!counted && !meter->sampler))
		err = first_error(meter);
	return err ?: pmcgate_meter_restart(meter);
}

int pmcgate_meter_create(struct pmcgate *gate, const char *events, const uint32_t *cpus,
			 size_t nr_cpus, unsigned int flags, struct pmcgate_meter **result)
{
	struct pmcgate_meter *meter;
	int err;

	*result = NULL;
	if (flags & ~METER_FLAGS)
		return fail(-EINVAL, "unknown flags 0x%x for a meter", flags & ~METER_FLAGS);
	if (flags & PMCGATE_COMMAND && nr_cpus)
		return fail(-EINVAL, "a meter counts either a command or some CPUs");
	meter = calloc(1, sizeof(*meter));
	if (!meter)
		return fail_memory();
	meter->gate = gate;
	err = set_up(meter, events, cpus, nr_cpus, flags);
	if (err)
		pmcgate_meter_destroy(meter);
	else
		*result = meter;
	return err;
}

void pmcgate_meter_destroy(struct pmcgate_meter *meter)
{
	if (!meter)
		return;
	pmcgate__unplan(meter->gate, meter->plan);
	if (meter->scope.nr_cpus)
		pmcgate__unassign(&meter->set, meter->cores, NULL, meter->scope.nr_cpus);
	if (meter->command)
		pmcgate__task_close(&meter->command->counters);
	pmcgate__event_set_free(&meter->set);
	free(meter->command);
	free(meter->ops);
	free(meter->readings);
	free(meter->cpus);
	free(meter->cores);
	free(meter->cpu_states);
	free(meter->to_release);
	free(meter->events);
	free(meter);
}

const struct pmcgate_scope *pmcgate_meter_scope(const struct pmcgate_meter *meter)
{
	return &meter->scope;
}

static bool is_window(enum pmcgate_window window)
{
	return window == PMCGATE_LAST || window == PMCGATE_WHOLE;
}

int pmcgate_meter_traffic(const struct pmcgate_meter *meter, enum pmcgate_window window,
			  int socket, int controller, int channel, struct pmcgate_traffic *traffic)
{
	*traffic = NO_TRAFFIC(PMCGATE_UNCOUNTED);
	if (!meter->sampler || !is_window(window) ||
	    !pmcgate__dram_sum(meter->sampler, meter->start[window], meter->end, socket, controller,
			       channel, traffic))
		return fail(-ENOENT, "the meter has no such DRAM channel");
	return 0;
}

int pmcgate_meter_readings(const struct pmcgate_meter *meter, enum pmcgate_window window,
			   size_t index, struct pmcgate_reading *start, struct pmcgate_reading *end)
{
	if (index >= meter->scope.nr_channels || !is_window(window))
		return fail(-ENOENT, "the meter has no such DRAM channel");
	if (start)
		*start = meter->start[window][index];
	if (end)
		*end = meter->end[index];
	return 0;
}

static struct pmcgate_count count_of(const struct cpu_state *cpu_state, enum pmcgate_window window,
				     size_t event)
{
	const struct window_count *counted = &cpu_state->events[event].windows[window];
	struct pmcgate_count count = {
		.value = counted->value, .share = 1, .status = counted->status,
		.time_ns = cpu_state->start_ns[OPEN_WINDOW],
		.interval_ns = cpu_state->start_ns[OPEN_WINDOW] - cpu_state->start_ns[window],
	};

	if (count.status != PMCGATE_OK || !cpu_state->rotates)
		return count;
	if (!counted->counted_ns) {
		count.status = PMCGATE_UNCOUNTED;
		return count;
	}
	count.status = PMCGATE_ESTIMATE;
	if (counted->counted_ns < count.interval_ns) {
		count.value = extrapolate(counted->value, counted->counted_ns, count.interval_ns);
		count.share = (double)counted->counted_ns / (double)count.interval_ns;
	}
	return count;
}

static int count_event(const struct pmcgate_meter *meter, enum pmcgate_window window, size_t event,
		       int socket, int cpu, struct pmcgate_count *count)
{
	size_t first = 0, end = is_window(window) ? meter->scope.nr_cpus : 0;
	struct pmcgate_count sum = { 0 };
	struct tally tally = { 0 };
	size_t measured = 0, matching = 0;

	*count = NO_COUNT(PMCGATE_UNCOUNTED);
	if (!meter->scope.nr_cpus && is_window(window) && socket == PMCGATE_ALL && cpu == PMCGATE_ALL) {
		if (meter->command)
			*count = pmcgate__command_count(meter->command, window, event);
		return 0;
	}
	if (cpu != PMCGATE_ALL) {
		const struct pmcgate_unit_info *unit = pmcgate__cpu_find(meter->cpus, end, cpu);

		first = unit ? unit - meter->cpus : 0;
		end = unit ? first + 1 : 0;
	}
	for (size_t i = first; i < end; i++) {
		struct pmcgate_count part;

		if (socket != PMCGATE_ALL && (int)meter->cpus[i].socket != socket)
			continue;
		matching++;
		if (meter->cores[i].encodings[event].elsewhere)
			continue;
		part = count_of(&meter->cpu_states[i], window, event);
		tally_add(&tally, part.status, part.time_ns, part.interval_ns);
		if (has_value(part.status)) {
			sum.value += part.value;
			sum.share += part.share;
			measured++;
		}
	}
	if (!tally.parts)
		return matching ? 0 : fail(-ENOENT, "the meter has no such CPU");

	count->status = tally.status;
	count->time_ns = tally.time_ns;
	count->interval_ns = tally.interval_ns / tally.parts;
	if (has_value(count->status)) {
		count->value = sum.value;
		count->share = sum.share / (double)measured;
	}
	return 0;
}

int pmcgate_meter_count(const struct pmcgate_meter *meter, enum pmcgate_window window,
			const char *name, int socket, int cpu, struct pmcgate_count *count)
{
	int named = pmcgate__named_find(&meter->set.named, name);
	const struct named_event *event;

	*count = NO_COUNT(PMCGATE_UNCOUNTED);
	if (named < 0)
		return fail(-ENOENT, "'%s' is not among the meter's core events", name);
	event = &meter->set.named.events[named];
	for (size_t term = 0; term < event->nr_terms; term++) {
		struct pmcgate_count part;
		int err = count_event(meter, window, event->terms[term].event, socket, cpu, &part);

		if (err)
			return err;
		pmcgate__named_add(count, event, term, &part);
	}
	return 0;
}

uint64_t pmcgate__meter_command_ns(const struct pmcgate_meter *meter)
{
	return meter->command ? pmcgate__command_cpu_ns(meter->command) : 0;
}

int pmcgate_meter_error(const struct pmcgate_meter *meter, enum pmcgate_window window,
			const char *name)
{
	int named = pmcgate__named_find(&meter->set.named, name);
	struct pmcgate_count count;
	int err;

	if (!strcasecmp(name, DRAM_EVENT))
		return meter->dram_error ? fail(meter->dram_error, "%s", meter->dram_reason) : 0;
	err = pmcgate_meter_count(meter, window, name, PMCGATE_ALL, PMCGATE_ALL, &count);
	/* It may have been given a counter since the start. */
	if (err || (count.status < PMCGATE_PARTIAL && count.interval_ns))
		return err;
	err = pmcgate__named_error(&meter->set, named);
	if (err)
		return err;
	if (count.status == PMCGATE_UNCOUNTED && count.interval_ns)
		return fail(-EAGAIN, NO_TURN_REASON);
	if (meter->command &&
	    pmcgate__command_escaped(meter->command, meter->set.named.events[named].terms[0].event))
		return fail(-ECHILD, ESCAPED_REASON);
	return 0;
}
