// SPDX-License-Identifier: MIT
#include "measure.h"
#include "process.h"

const char *status_advice(enum pmcgate_status status)
{
	switch (status) {
	case PMCGATE_ESTIMATE:
		return "scaled from part of the time, or inexact by nature";
	case PMCGATE_PARTIAL:
		return "lacks a channel or a CPU, so the true figure is higher; see 'pmcgate check'";
	case PMCGATE_ABSENT:
		return "no memory is installed on the channel";
	case PMCGATE_UNCOUNTED:
		return "had too little time on a shared counter; measure for longer";
	case PMCGATE_HIDDEN:
		return "firmware or a hypervisor hides the memory controller's counters; see 'pmcgate check'";
	case PMCGATE_OFFLINE:
		return "the CPU, or every CPU of the socket, is offline";
	case PMCGATE_FAILED:
		return "the counters do not answer; see 'pmcgate check'";
	case PMCGATE_SHARED:
		return "DRAM traffic is the whole node's, so FLOPs per byte need the counted threads to have 90% of its busy CPU time";
	case PMCGATE_DISTURBED:
		return "another tool, such as perf or PCM, took or froze the counters; see 'pmcgate status'";
	default:
		return NULL;
	}
}

static bool wants_cores(const struct options *options)
{
	return options->events && pmcgate_events_need_cores(options->events);
}

void measure_check_options(const struct options *options)
{
	if (!wants_cores(options) && (options->per == PER_CORE || options->cpus))
		die("%s needs core events, since DRAM counters belong to sockets; add -e dram-reads-local,dram-reads-remote for an estimate of each core's reads",
		    options->cpus ? "-p" : "--per core");
}

static int create_meter(struct measure *measure, const struct options *options, const char *events)
{
	unsigned int flags = options->multiplex ? PMCGATE_MULTIPLEX : 0;
	uint32_t *cpus = NULL;
	size_t nr_cpus = 0;
	int err;

	if (options->command)
		flags = PMCGATE_MULTIPLEX | PMCGATE_BEST_EFFORT;
	if (measure->of_command) {
		flags |= PMCGATE_COMMAND;
	} else if (wants_cores(options)) {
		struct unit_set *set = options->cpus ? options->cpus : own_cpus();

		for (uint32_t cpu = 0; cpu < MAX_UNITS; cpu++)
			if (set->has[cpu])
				*APPEND(cpus, nr_cpus) = cpu;
		if (set != options->cpus)
			free(set);
	}
	err = pmcgate_meter_create(measure->gate, events, cpus, nr_cpus, flags, &measure->meter);
	free(cpus);
	return err;
}

static bool is_bad_request(int err, const struct options *options)
{
	return err == -EINVAL || err == -ENOENT || err == -ENOSPC || err == -E2BIG ||
	       err == -ENXIO || (err == -EACCES && options->cpus);
}

static int create_meter_for(struct measure *measure, const struct options *options)
{
	const char *events = options->events ? options->events : "dram";

	/* The cores' estimate belongs beside the controllers' figure, if the node has one. */
	if (strcasestr(events, "dram-reads-")) {
		char *with_dram = text_of("%s,dram", events);
		int err = create_meter(measure, options, with_dram);

		free(with_dram);
		if (!err && pmcgate_meter_scope(measure->meter)->nr_channels)
			return 0;
		pmcgate_meter_destroy(measure->meter);
	}
	return create_meter(measure, options, events);
}

static void find_places(struct measure *measure, enum level level)
{
	const struct pmcgate_scope *scope = measure->scope;
	struct place *places = zalloc(scope->nr_channels, sizeof(*places));

	measure->fine = level == PER_CONTROLLER || level == PER_CHANNEL;
	measure->split = true;
	for (size_t i = 0; i < scope->nr_channels; i++) {
		places[i] = place_at(place_of(&scope->channels[i]), level);
		if (!(scope->channels[i].flags & (PMCGATE_CHANNEL_SPLIT | PMCGATE_CHANNEL_HIDDEN)))
			measure->split = false;
	}
	qsort(places, scope->nr_channels, sizeof(*places), place_compare);
	for (size_t i = 0; i < scope->nr_channels; i++)
		if (!i || place_compare(&places[measure->nr_places - 1], &places[i]))
			places[measure->nr_places++] = places[i];
	measure->places = places;
}

/* Only a descriptor that may write has core events, and DRAM beside isolated CPUs. */
static int open_gate(struct pmcgate **gate, const struct options *options)
{
	int err = pmcgate_open(gate, options->command || wants_cores(options) ? O_RDWR : O_RDONLY);

	return err == -EACCES && options->command ? pmcgate_open(gate, O_RDONLY) : err;
}

int measure_open(struct measure *measure, const struct options *options)
{
	int err;

	*measure = (struct measure){
		.of_command = options->command && !options->cpus && options->per != PER_CORE,
		.next_turn_ns = NEVER,
	};
	if (open_gate(&measure->gate, options))
		return fail("%s", pmcgate_error());
	err = create_meter_for(measure, options);
	if (err) {
		measure->bad_request = is_bad_request(err, options);
		return fail("%s%s", pmcgate_error(),
			    err == -ENOSPC && !options->multiplex ? " (--multiplex)" : "");
	}
	measure->scope = pmcgate_meter_scope(measure->meter);
	for (size_t i = 0; i < measure->scope->nr_events && !measure->bad_request; i++) {
		err = pmcgate_meter_error(measure->meter, PMCGATE_WHOLE, measure->scope->events[i]);
		measure->bad_request = is_bad_request(err, options) && fail("%s", pmcgate_error());
	}
	measure->host = pmcgate_host();
	find_places(measure, options->per);
	measure->epoch_ns = clock_ns(CLOCK_REALTIME) - now_ns();
	return 0;
}

/* Whether the only rows would be ones that can never have a value. */
static bool hopeless(const struct measure *measure)
{
	for (size_t i = 0; i < measure->scope->nr_channels; i++) {
		enum pmcgate_status status = measure_reading(measure, i).status;

		if (has_value(status) || status == PMCGATE_DISTURBED)
			return false;
	}
	return !measure->scope->nr_events;
}

int measure_start(struct measure *measure)
{
	if (hopeless(measure)) {
		enum pmcgate_status status = measure_reading(measure, 0).status;

		return fail("no DRAM channel can be counted: %s", status_advice(status));
	}
	if (measure->scope->multiplexed)
		measure->next_turn_ns = now_ns() + PMCGATE_ROTATE_NS;
	if (pmcgate_meter_restart(measure->meter))
		return fail("%s", pmcgate_error());
	load_meter_restart(&measure->load, measure->meter);
	return 0;
}

int measure_sample(struct measure *measure)
{
	const struct pmcgate_scope *scope = measure->scope;
	struct pmcgate_traffic traffic;
	struct pmcgate_count count;

	if (pmcgate_meter_sample(measure->meter))
		return fail("%s", pmcgate_error());
	load_meter_sample(&measure->load, measure->meter);

	/* The rows of a sample share one time, by which scripts group them. */
	if (scope->nr_channels) {
		pmcgate_meter_traffic(measure->meter, PMCGATE_LAST, PMCGATE_ALL, PMCGATE_ALL,
				      PMCGATE_ALL, &traffic);
		measure->sampled_ns = measure->epoch_ns + traffic.time_ns;
	} else {
		pmcgate_meter_count(measure->meter, PMCGATE_LAST, scope->events[0], PMCGATE_ALL,
				    PMCGATE_ALL, &count);
		measure->sampled_ns = measure->epoch_ns + count.time_ns;
	}
	return 0;
}

int measure_take_turns(struct measure *measure)
{
	measure->next_turn_ns = next_deadline(measure->next_turn_ns, PMCGATE_ROTATE_NS);
	return pmcgate_meter_rotate(measure->meter) ? fail("%s", pmcgate_error()) : 0;
}

int measure_wait(struct measure *measure, uint64_t deadline_ns)
{
	while (measure->next_turn_ns < deadline_ns) {
		if (stop_requested(measure->next_turn_ns))
			return 1;
		if (measure_take_turns(measure))
			return -1;
	}
	return stop_requested(deadline_ns);
}

void measure_close(struct measure *measure)
{
	pmcgate_meter_destroy(measure->meter);
	pmcgate_close(measure->gate);
	free(measure->places);
	*measure = (struct measure){ .next_turn_ns = NEVER };
}

struct row measure_row(const struct measure *measure, enum pmcgate_window window,
		       struct place place)
{
	struct row row = { .host = measure->host, .place = place };
	struct pmcgate_traffic *traffic = &row.traffic;

	pmcgate_meter_traffic(measure->meter, window, place.socket, place.controller,
			      place.channel, traffic);
	traffic->time_ns = measure->sampled_ns;
	/* Among finer rows, a socket's stands for its hidden part alone. */
	if (measure->fine && place.socket >= 0 && place.controller < 0) {
		traffic->read_bytes = traffic->write_bytes = traffic->total_bytes = PMCGATE_NO_VALUE;
		traffic->status = PMCGATE_HIDDEN;
	}
	return row;
}

struct pmcgate_reading measure_reading(const struct measure *measure, size_t channel)
{
	struct pmcgate_reading reading;

	pmcgate_meter_readings(measure->meter, PMCGATE_LAST, channel, NULL, &reading);
	return reading;
}
