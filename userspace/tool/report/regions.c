// SPDX-License-Identifier: MIT
/* The regions of a report: calls and events add up over ranks, DRAM only over nodes. */
#include <sys/param.h>

#include "merge.h"
#include "regions.h"

struct region {
	char *name;
	uint64_t processes;
	uint64_t calls;
	uint64_t longest_ns;
	uint64_t started_ns;	/* of rank 0; 0 until it is seen */
	bool too_short;
	bool unfinished;
	struct names hosts;
	struct names events;
};

struct region_host {
	char *name;
	uint64_t started_ns;	/* of a program that has no rank */
	struct track track;
};

struct region_event {
	char *name;
	uint64_t value;
	uint64_t processes;
	enum pmcgate_status status;
};

static struct names regions;
static enum pmcgate_status best_status = PMCGATE_OK;

static int read_dram(const json_t *dram, struct row *row, struct span *span)
{
	if (result_volumes(dram, row))
		return -1;
	if (!has_value(row->traffic.status))
		return 0;
	if (result_hex(dram, "load_id", &span->load_id) ||
	    result_uint(dram, "start_ns", &span->start.time_ns) ||
	    result_uint(dram, "time_ns", &span->end.time_ns))
		return -1;
	span->inside_ns = MAX(row->traffic.interval_ns, 1);
	for (enum direction direction = READS; direction <= BOTH; direction++)
		BYTES(&span->end, direction) = BYTES(&row->traffic, direction);
	return 0;
}

/* With no @region, only checks them, so that a bad line leaves nothing behind. */
static int read_events(json_t *events, struct region *region)
{
	const json_t *count;
	const char *name;

	json_object_foreach(events, name, count) {
		enum pmcgate_status status;
		struct region_event *event;
		uint64_t value = 0;

		if (result_status(count, &status) ||
		    (has_value(status) && result_uint(count, "value", &value)))
			return -1;
		if (!region)
			continue;
		event = names_get(&region->events, name, sizeof(*event));
		event->value += value;
		event->processes++;
		event->status = worse(event->status, status);
	}
	return 0;
}

/* Region files are appended to. Every rerun repeats rank 0, or the host if there are no ranks. */
static int check_one_run(const json_t *line, struct region *region, struct region_host *host)
{
	const json_t *rank = json_object_get(line, "rank");
	uint64_t *known = json_is_integer(rank) ? &region->started_ns : &host->started_ns;
	uint64_t started_ns;

	if (json_integer_value(rank) || result_uint(line, "started_unix_ns", &started_ns))
		return 0;
	if (*known && *known != started_ns)
		return fail("region '%s' has lines of two runs: give each run its own files, as with %%j or %%p, and report them apart",
			    region->name);
	*known = started_ns;
	return 0;
}

int regions_add(const json_t *line)
{
	json_t *dram = json_object_get(line, "dram"), *events = json_object_get(line, "events");
	struct row row = { .traffic = NO_TRAFFIC(PMCGATE_UNCOUNTED) };
	const char *name, *host_name;
	uint64_t calls, elapsed_ns;
	struct span span = { 0 };
	struct region_host *host;
	struct region *region;

	if (result_text(line, "region", &name) || result_text(line, "host", &host_name) ||
	    result_uint(line, "calls", &calls) || result_uint(line, "elapsed_ns", &elapsed_ns) ||
	    (dram && read_dram(dram, &row, &span)) || read_events(events, NULL))
		return -1;

	region = names_get(&regions, name, sizeof(*region));
	host = names_get(&region->hosts, host_name, sizeof(*host));
	if (!host->track.nr_rows)
		host->track = TRACK_AT(WHOLE_NODE);
	if (check_one_run(line, region, host))
		return -1;
	region->processes++;
	region->calls += calls;
	region->longest_ns = MAX(region->longest_ns, elapsed_ns);
	region->too_short |= json_is_true(json_object_get(line, "too_short"));
	region->unfinished |= json_is_true(json_object_get(line, "unfinished"));
	if (!host->track.nr_rows)
		merge_region_host(host_name);
	track_add(&host->track, &row.traffic, &span);
	return read_events(events, region);
}

void regions_spoil(void)
{
	best_status = PMCGATE_PARTIAL;
}

bool regions_any(void)
{
	return regions.count;
}

static void out_region(struct out *out, struct region *region)
{
	struct sum hosts = { 0 };
	struct row sum = { 0 };
	double rates[NR_DIRECTIONS];

	for (size_t i = 0; i < region->hosts.count; i++) {
		struct pmcgate_traffic total =
			track_total(&((struct region_host *)region->hosts.records[i])->track);

		sum_add(&hosts, &total);
	}
	sum.traffic = sum_result(&hosts);
	result_begin(out, "region_total");
	out_text(out, "region", region->name);
	out_uint(out, "nodes", region->hosts.count);
	out_uint(out, "processes", region->processes);
	out_uint(out, "calls", region->calls);
	if (out->format == FORMAT_TABLE) {
		row_rates(&sum, rates);
		out_real(out, "seconds", (double)region->longest_ns / NS_PER_S, 3);
		row_out_volumes(out, &sum, true);
		out_real(out, "total MB/s", rates[BOTH], 1);
	} else {
		out_uint(out, "elapsed_ns", region->longest_ns);
		for (enum direction direction = READS; direction <= BOTH; direction++)
			out_measured(out, bytes_names[direction], BYTES(&sum.traffic, direction));
	}
	out_text(out, "warning", region->unfinished ? "unfinished" :
				 region->too_short ? "too short" : NULL);
	if (out->format == FORMAT_CSV) {
		out_null(out, "event");
		out_null(out, "value");
	}
	out_text(out, "status", pmcgate_status_name(worse(sum.traffic.status, best_status)));
	out_end_row(out);
}

static void out_event(struct out *out, const struct region *region,
		      const struct region_event *event)
{
	enum pmcgate_status status = worse(event->status, best_status);

	if (event->processes < region->processes)
		status = worse(status, PMCGATE_PARTIAL);
	out_text(out, "event", event->name);
	out_measured(out, "value", has_value(status) ? event->value : PMCGATE_NO_VALUE);
	out_text(out, "status", pmcgate_status_name(status));
	out_end_row(out);
}

/* CSV has one header, so there the events share the regions' columns. */
static void out_events(struct out *out, struct region *region)
{
	static const char *const unused[] = {
		"nodes",      "processes",   "calls",	    "elapsed_ns",
		"read_bytes", "write_bytes", "total_bytes", "warning",
	};

	names_sort(&region->events);
	for (size_t i = 0; i < region->events.count; i++) {
		result_begin(out, "region_event");
		out_text(out, "region", region->name);
		for (size_t k = 0; out->format == FORMAT_CSV && k < ARRAY_SIZE(unused); k++)
			out_null(out, unused[k]);
		out_event(out, region, region->events.records[i]);
	}
}

void regions_out(struct out *out)
{
	bool any_events = false;

	names_sort(&regions);
	for (size_t i = 0; i < regions.count; i++) {
		out_region(out, regions.records[i]);
		any_events |= ((struct region *)regions.records[i])->events.count;
	}
	if (out->format == FORMAT_TABLE && any_events) {
		out_finish(out);
		fputc('\n', out->file);
	}
	for (size_t i = 0; i < regions.count; i++)
		out_events(out, regions.records[i]);
	out_finish(out);
}

static void release_host(void *record)
{
	free(((struct region_host *)record)->track.spans);
}

static void release_region(void *record)
{
	struct region *region = record;

	names_free(&region->hosts, release_host);
	names_free(&region->events, NULL);
}

void regions_free(void)
{
	names_free(&regions, release_region);
}
