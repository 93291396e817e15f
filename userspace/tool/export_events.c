// SPDX-License-Identifier: MIT
#include "export_events.h"
#include "metrics.h"

#define ONLINE_CPUS	"/sys/devices/system/cpu/online"

struct unit_set *online_cpus(void)
{
	struct unit_set *set = zalloc(1, sizeof(*set));
	char list[4 * MAX_UNITS];

	if (read_line(ONLINE_CPUS, list, sizeof(list)) && !parse_units(list, set))
		return set;
	free(set);
	set_failure("cannot read " ONLINE_CPUS ", so the node's CPUs are unknown; mount /sys");
	return NULL;
}

static void add_series(struct event_totals *totals, const char *event, uint32_t socket)
{
	for (size_t i = 0; i < totals->count; i++)
		if (totals->series[i].socket == socket && streq(totals->series[i].event, event))
			return;
	*APPEND(totals->series, totals->count) = (struct event_series){ .event = event, .socket = socket };
}

void event_totals_init(struct event_totals *totals, const struct measure *measure)
{
	const struct pmcgate_scope *scope = measure->scope;

	for (size_t event = 0; event < scope->nr_events; event++)
		for (size_t i = 0; i < scope->nr_cpus; i++)
			add_series(totals, scope->events[event], scope->cpus[i].socket);
}

/* A CPU that came online after the start is not counted. */
static bool lacks_a_cpu(const struct pmcgate_scope *scope)
{
	struct unit_set *online = online_cpus();
	bool lacks = !online;

	for (size_t i = 0; online && i < scope->nr_cpus; i++)
		online->has[scope->cpus[i].unit] = false;
	for (size_t cpu = 0; online && cpu < MAX_UNITS; cpu++)
		lacks |= online->has[cpu];
	free(online);
	return lacks;
}

void event_totals_update(struct event_totals *totals, const struct measure *measure, bool first)
{
	bool lacking = totals->count && lacks_a_cpu(measure->scope);

	for (struct event_series *series = totals->series; series < totals->series + totals->count; series++) {
		struct pmcgate_count count;

		pmcgate_meter_count(measure->meter, PMCGATE_LAST, series->event, (int)series->socket,
				    PMCGATE_ALL, &count);
		if (has_value(count.status))
			series->total += count.value;
		series->status = lacking && has_value(count.status) ? PMCGATE_PARTIAL : count.status;
		/* A first sample is too short for every event to have had a turn. */
		if (series->status >= PMCGATE_PARTIAL && !(first && series->status == PMCGATE_UNCOUNTED))
			series->incomplete++;
	}
}

/* Leaves the braces open. */
static void begin_sample(FILE *file, const char *name, const struct event_series *series)
{
	fprintf(file, "pmcgate_%s{socket=\"%u\",event=", name, series->socket);
	metrics_label_value(file, series->event);
}

void event_totals_write(FILE *file, const struct event_totals *totals)
{
	const struct event_series *series, *end = totals->series + totals->count;

	if (!totals->count)
		return;
	metrics_family(file, "events_total", "counter", "Core events on all CPUs of the socket.");
	for (series = totals->series; series < end; series++) {
		begin_sample(file, "events_total", series);
		fprintf(file, "} %" PRIu64 "\n", series->total);
	}
	metrics_family(file, "event_status", "gauge", "1, labelled with the last interval's status.");
	for (series = totals->series; series < end; series++) {
		begin_sample(file, "event_status", series);
		fprintf(file, ",status=\"%s\"} 1\n", pmcgate_status_name(series->status));
	}
	metrics_family(file, "event_incomplete_intervals_total", "counter",
		       "Intervals in which the event was not counted on every CPU.");
	for (series = totals->series; series < end; series++) {
		begin_sample(file, "event_incomplete_intervals_total", series);
		fprintf(file, "} %" PRIu64 "\n", series->incomplete);
	}
}
