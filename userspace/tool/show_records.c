// SPDX-License-Identifier: MIT
/* A sample as CSV or JSON Lines. docs/formats.md describes both. */
#include <unistd.h>

#include "../common/launch.h"
#include "show_records.h"

/* Whose line this is: a report tells from it which jobs there are, and what they lack. */
static void out_origin(struct out *out, pid_t pid)
{
	static const char *node, *nodes;
	static struct launch launch;
	static uint64_t started_ns;

	if (!started_ns) {
		started_ns = clock_ns(CLOCK_REALTIME);
		launch = launch_from_environment();
		node = getenv("SLURMD_NODENAME");
		nodes = getenv("SLURM_STEP_NODELIST");
	}
	out_text(out, "job", launch.job);
	if (launch.step)
		out_text(out, "step", launch.step);
	if (pid) {
		out_index(out, "rank", launch.rank);
		if (launch.ranks > 0)
			out_int(out, "ranks", launch.ranks);
		if (launch.node_ranks > 0)
			out_int(out, "node_ranks", launch.node_ranks);
		out_int(out, "pid", pid);
		out_uint(out, "started_unix_ns", started_ns);
	}
	if (node && nodes) {
		out_text(out, "slurm_node", node);
		out_text(out, "slurm_nodes", nodes);
	}
}

void show_start(struct out *out, pid_t pid)
{
	result_begin(out, "start");
	out_text(out, "host", pmcgate_host());
	out_origin(out, pid);
	out_end_row(out);
}

void show_failure(struct out *out, const char *reason)
{
	result_begin(out, "failure");
	out_text(out, "host", pmcgate_host());
	out_text(out, "reason", reason);
	out_origin(out, getpid());
	out_end_row(out);
}

/* A run numbers its lines, so that a report sees those that are missing, and those it has twice. */
static void end_record(struct show *show)
{
	struct out *out = show->out;

	if (out->format == FORMAT_JSON) {
		if (show->pid) {
			out_uint(out, "line", show->nr_lines++);
			out_raw(out, "final", show->final ? "true" : "false");
			if (show->final)
				out_uint(out, "lines", show->nr_lines_after_sample);
		}
		out_origin(out, show->pid);
	}
	out_end_row(out);
}

/* Times are summed relative to @origin_ns, since uptimes of many channels could overflow. */
static void add_reading(struct pmcgate_reading *totals, const struct pmcgate_reading *reading,
			uint64_t origin_ns)
{
	totals->time_ns += reading->time_ns - origin_ns;
	if (reading->read_bytes != PMCGATE_NO_VALUE) {
		totals->read_bytes += reading->read_bytes;
		totals->write_bytes += reading->write_bytes;
	}
	totals->total_bytes += reading->total_bytes;
}

static void out_totals(struct out *out, const char *const names[],
		       const struct pmcgate_reading *totals, uint64_t origin_ns, int64_t nr_channels)
{
	out_uint(out, names[NR_DIRECTIONS],
		 origin_ns + (uint64_t)((int64_t)totals->time_ns / nr_channels));
	for (enum direction direction = READS; direction <= BOTH; direction++)
		out_uint(out, names[direction], BYTES(totals, direction));
}

/* The module's own totals at both ends of a row, by which a report merges overlapping ranks. */
static void out_merge_keys(const struct show *show, struct place place)
{
	static const char *const starts[] = { "read_start", "write_start", "total_start",
					      "start_ns" };
	static const char *const ends[] = { "read_end", "write_end", "total_end", "end_ns" };
	const struct measure *measure = show->measure;
	struct pmcgate_reading start_sum = { 0 }, end_sum = { 0 };
	uint64_t first_start_ns = 0, first_end_ns = 0;
	uint32_t generation = 0;
	int64_t summed = 0;

	for (size_t i = 0; i < measure->scope->nr_channels; i++) {
		const struct pmcgate_channel_info *channel = &measure->scope->channels[i];
		struct pmcgate_reading start, end;
		struct pmcgate_traffic traffic;

		if (!place_covers(place, place_of(channel)))
			continue;
		/* An odd multiplier keeps in the digest which channels were summed. */
		generation *= 31;
		pmcgate_meter_readings(measure->meter, show->window, i, &start, &end);
		pmcgate_reading_diff(&start, &end, channel->flags, &traffic);
		if (!has_value(traffic.status))
			continue;
		if (!summed++) {
			first_start_ns = start.time_ns;
			first_end_ns = end.time_ns;
		}
		generation += (uint32_t)(end.generation ^ end.generation >> 32) + 1;
		add_reading(&start_sum, &start, first_start_ns);
		add_reading(&end_sum, &end, first_end_ns);
	}
	if (!summed)
		return;
	out_hex(show->out, "load_id", pmcgate_get_info(measure->gate)->load_id);
	out_uint(show->out, "generation", generation);
	out_totals(show->out, starts, &start_sum, first_start_ns, summed);
	out_totals(show->out, ends, &end_sum, first_end_ns, summed);
}

static void dram_record(struct show *show, struct place place)
{
	static const char *const event_columns[] = { "cpu", "event", "value", "share", "scope" };
	const struct measure *measure = show->measure;
	struct row row = measure_row(measure, show->window, place);
	struct out *out = show->out;

	show_note(show, row.traffic.status);
	result_begin(out, "dram");
	row_out(out, &row, !measure->split);
	if (out->format == FORMAT_JSON) {
		out_uint(out, "rows", measure->nr_places);
		if (has_value(row.traffic.status))
			out_merge_keys(show, place);
	} else if (show->nr_figures) {
		for (size_t i = 0; i < ARRAY_SIZE(event_columns); i++)
			out_null(out, event_columns[i]);
	}
	end_record(show);
}

static void event_record(struct show *show, const struct figure *figure, struct group group)
{
	const struct measure *measure = show->measure;
	struct figure_value value = figure_value(measure, show->window, figure, group.socket, group.cpu);
	struct row row = {
		.host = measure->host,
		.place = { group.socket, PMCGATE_ALL, PMCGATE_ALL },
		.traffic = NO_TRAFFIC(value.status),
	};
	struct out *out = show->out;

	row.traffic.time_ns = measure->sampled_ns;
	row.traffic.interval_ns = value.interval_ns;
	show_note_event(show, value.status);
	result_begin(out, "event");
	if (out->format == FORMAT_JSON) {
		row_out_origin(out, &row);
		out_text(out, "status", row_status(&row));
	} else {
		row_out(out, &row, !measure->split);
	}
	out_index(out, "cpu", group.cpu);
	out_text(out, "event", figure->name);
	if (!has_value(value.status))
		out_null(out, "value");
	else if (figure_is_ratio(figure))
		out_real(out, "value", value.ratio, figure->kind == FIGURE_PER_BYTE ? PER_BYTE_DECIMALS : RATIO_DECIMALS);
	else
		out_int(out, "value", value.integer);
	if (!has_value(value.status))
		out_null(out, "share");
	else if (value.share < 1)
		out_real(out, "share", value.share, RATIO_DECIMALS);
	else
		out_uint(out, "share", 1);
	out_text(out, "scope", measure->of_command ? "command" : "cpus");
	if (out->format == FORMAT_JSON && figure->kind == FIGURE_COUNT && value.status >= PMCGATE_PARTIAL &&
	    pmcgate_meter_error(measure->meter, show->window, figure->name))
		out_text(out, "reason", pmcgate_error());
	if (out->format == FORMAT_JSON && value.status == PMCGATE_SHARED)
		out_text(out, "reason", show->crowd);
	end_record(show);
}

/* What a report needs to judge FLOPs per byte, which it may do over all the ranks of the node. */
static void load_record(struct show *show)
{
	struct load load = load_meter_window(&show->measure->load, show->window);
	struct out *out = show->out;

	result_begin(out, "load");
	out_uint(out, "time_ns", show->measure->sampled_ns);
	out_uint(out, "interval_ns", load.window_ns);
	out_text(out, "host", show->measure->host);
	out_uint(out, "counted_ns", load.counted_ns);
	out_int(out, "busy_ns", load.busy_ns);
	out_text(out, "others", show->others);
	end_record(show);
}

static void peak_record(struct show *show, const struct peak *peak)
{
	result_begin(show->out, "peak");
	out_text(show->out, "host", show->measure->host);
	peak_out(show->out, peak);
	out_text(show->out, "allowed_cpus", show->allowed_cpus);
	end_record(show);
}

int show_records(struct show *show)
{
	const struct figure *end = show->figures + show->nr_figures, *of_node = show->figures;
	bool with_load = show->out->format == FORMAT_JSON && show->measure->load.on && show->measure->of_command;
	size_t nr_peaks = with_load && !show->nr_lines ? show->nr_roofs : 0;

	/* Figures that take the node's traffic come last, and have one row. */
	while (of_node < end && !figure_needs_dram(of_node))
		of_node++;
	show->nr_lines_after_sample = show->nr_lines + show->measure->nr_places + with_load + nr_peaks +
				      show->nr_groups * (size_t)(of_node - show->figures) + (size_t)(end - of_node);
	for (size_t i = 0; i < show->measure->nr_places; i++)
		dram_record(show, show->measure->places[i]);
	for (size_t i = 0; i < show->nr_groups; i++)
		for (const struct figure *figure = show->figures; figure < of_node; figure++)
			event_record(show, figure, show->groups[i]);
	for (; of_node < end; of_node++)
		event_record(show, of_node, (struct group){ PMCGATE_ALL, PMCGATE_ALL });
	if (with_load)
		load_record(show);
	for (size_t i = 0; i < nr_peaks; i++)
		peak_record(show, &show->roofs[i]);
	return out_flush(show->out);
}
