// SPDX-License-Identifier: MIT
#include <search.h>
#include <sys/param.h>

#include "merge.h"
#include "regions.h"

#define RANKS_PER_BLOCK		64
#define MAX_FAILURES_NAMED	4

/* The regions of one step. Another step is another run of the program, and stays apart. */
struct group {
	char *key;
	const struct step *step;
	struct names regions;
	struct names failures;
	bool lacking;		/* some results are not there, so no sum is whole */
	char *reason;		/* that and the failures, or NULL */
};

struct failure {
	char *reason;
	const char *host;	/* the first in natural order */
	bool on_others;
};

struct region {
	char *name;
	const struct group *group;
	uint64_t calls;
	uint64_t longest_ns;
	void *rank_blocks;
	bool too_short;
	bool unfinished;
	struct names hosts;
	struct totals totals;
	bool has_dram;
	bool has_spread;
	struct imbalance time_imbalance, calls_imbalance;
};

/* The run from which each rank's lines came. */
struct rank_block {
	uint64_t number;
	uint64_t runs[RANKS_PER_BLOCK];
};

struct region_host {
	char *name;
	uint64_t run;		/* of a program that has no rank */
	struct track track;
	struct load load;	/* summed over its processes */
	bool load_has_gaps;
};

static struct names groups;
static bool any_region, with_steps;

static struct group *group_of(const struct step *step)
{
	struct group *group = names_get(&groups, step->key, sizeof(*group));

	group->step = step;
	return group;
}

/* Region files are appended to. A rerun repeats a rank, or the host if there are no ranks. */
static int check_one_run(const struct region_line *line, struct region *region,
			 struct region_host *host)
{
	const struct process *process = line->origin.process;
	uint64_t *known = &host->run;

	if (!line->run)
		return 0;
	if (process && process->rank != NO_RANK) {
		struct rank_block *block = numbered_get(&region->rank_blocks,
							(uint64_t)process->rank / RANKS_PER_BLOCK,
							sizeof(*block));

		known = &block->runs[process->rank % RANKS_PER_BLOCK];
	}
	if (*known && *known != line->run)
		return fail("region '%s' has lines of two runs: give each run its own files, as with %%j or %%p, and report them apart",
			    region->name);
	*known = line->run;
	return 0;
}

int regions_add(const struct region_line *line)
{
	struct group *group = group_of(line->origin.step);
	struct region *region = names_get(&group->regions, line->name, sizeof(*region));
	struct region_host *host = names_get(&region->hosts, line->origin.member->name, sizeof(*host));
	struct worker worker = worker_of(&line->origin);

	any_region = true;
	region->group = group;
	if (!host->track.nr_rows)
		host->track = TRACK_AT(WHOLE_NODE);
	if (check_one_run(line, region, host)) {
		group->lacking = true;
		return -1;
	}
	region->totals.processes++;
	region->calls += line->calls.value;
	region->longest_ns = MAX(region->longest_ns, line->elapsed_ns.value);
	region->too_short |= line->too_short;
	region->unfinished |= line->unfinished;
	track_add(&host->track, &line->dram, &line->span);
	load_add(&host->load, line->load);
	host->load_has_gaps |= !line->load.window_ns && line->calls.value;

	worker.threads = line->threads;
	worker.slowest = line->slowest;
	region->has_dram |= line->has_dram;
	region->has_spread |= line->has_spread;
	imbalance_add(&region->time_imbalance, &worker, line->elapsed_ns);
	imbalance_add(&region->calls_imbalance, &worker, line->calls);
	regions_failure(group->step, line->origin.member->name, line->dram_reason);
	/* A process that was killed in its first call leaves the others' counts partial, not void. */
	for (size_t i = 0; i < line->nr_events && (line->calls.value || !line->partial); i++) {
		const struct region_count *count = &line->events[i];

		totals_add(&region->totals, count->name, &worker, count->amount, count->status);
		regions_failure(group->step, line->origin.member->name, count->reason);
	}
	return 0;
}

void regions_failure(const struct step *step, const char *host, const char *reason)
{
	struct failure *failure;

	if (!reason)
		return;
	failure = names_get(&group_of(step)->failures, reason, sizeof(*failure));
	failure->on_others |= failure->host && !streq(failure->host, host);
	if (!failure->host || strverscmp(host, failure->host) < 0)
		failure->host = host;
}

bool regions_any(void)
{
	return any_region;
}

/* @host may be NULL. */
static void add_reason(struct group *group, const char *host, bool on_others, const char *reason)
{
	char *earlier = group->reason;

	if (!reason)
		return;
	group->reason = text_of("%s%s%s%s%s%s", earlier ?: "", earlier ? "; " : "", host ?: "",
				on_others ? " and others" : "", host ? ": " : "", reason);
	free(earlier);
}

static void find_reasons(struct group *group)
{
	const struct member *member, *first = NULL;
	const char *missing_host = merge_missing_host();
	const struct failure *failure;
	size_t nr_short = 0;

	names_for_each(member, &group->step->members) {
		if (member->loss && !nr_short++)
			first = member;
	}
	add_reason(group, NULL, false, group->step->missing_ranks);
	if (first)
		add_reason(group, first->name, nr_short > 1, first->loss);
	add_reason(group, NULL, false, hosts_region_loss());
	if (missing_host)
		add_reason(group, missing_host, false, "no results");
	group->lacking |= !!group->reason;

	names_sort(&group->failures);
	for (size_t i = 0; i < MIN(group->failures.count, MAX_FAILURES_NAMED); i++) {
		failure = group->failures.records[i];
		add_reason(group, failure->host, failure->on_others, failure->reason);
	}
}

static void begin_row(struct out *out, const char *type, const struct region *region)
{
	result_begin(out, type);
	if (with_steps && out->format == FORMAT_TABLE)
		out_text(out, "step", step_label(region->group->step));
	out_text(out, "region", region->name);
}

static void end_row(struct out *out, const struct region *region, enum pmcgate_status status)
{
	out_text(out, "status", pmcgate_status_name(status));
	if (with_steps && out->format != FORMAT_TABLE)
		step_out(out, region->group->step);
	out_end_row(out);
}

static struct sum region_traffic(const struct region *region)
{
	struct region_host *host;
	struct sum sum = { 0 };

	names_for_each(host, &region->hosts) {
		struct pmcgate_traffic total = track_total(&host->track);

		sum_add(&sum, &total);
	}
	return sum;
}

static void out_region(struct out *out, const struct region *region)
{
	struct sum sum = region_traffic(region);
	struct pmcgate_traffic traffic = sum_result(&sum);
	enum pmcgate_status status = traffic.status;

	begin_row(out, "region_total", region);
	out_uint(out, "nodes", region->hosts.count);
	out_uint(out, "processes", region->totals.processes);
	out_uint(out, "calls", region->calls);
	if (out->format == FORMAT_TABLE) {
		out_real(out, "seconds", (double)region->longest_ns / NS_PER_S, 3);
		out_real(out, "read MB", (double)sum_bytes(&sum, READS) / BYTES_PER_MB, 1);
		out_real(out, "write MB", (double)sum_bytes(&sum, WRITES) / BYTES_PER_MB, 1);
		out_real(out, "total MB/s", per_second((double)sum_bytes(&sum, BOTH) / BYTES_PER_MB, traffic.interval_ns), 1);
	} else {
		out_uint(out, "elapsed_ns", region->longest_ns);
		for (enum direction direction = READS; direction <= BOTH; direction++)
			out_sum(out, bytes_names[direction], sum_bytes(&sum, direction));
	}
	out_text(out, "warning", region->unfinished ? "unfinished" :
				 region->too_short ? "too short" : NULL);
	if (out->format == FORMAT_CSV) {
		out_null(out, "event");
		out_null(out, "value");
	} else if (out->format == FORMAT_JSON && region->group->reason) {
		out_text(out, "reason", region->group->reason);
	}
	/* Where DRAM was not counted, the status still has to tell that calls are lacking. */
	if (region->group->lacking)
		status = status == PMCGATE_UNCOUNTED ? PMCGATE_PARTIAL : worse(status, PMCGATE_PARTIAL);
	end_row(out, region, status);
}

/* CSV has one header, so there the events share the regions' columns. */
static void begin_event(struct out *out, const struct region *region, const char *name)
{
	static const char *const unused[] = {
		"nodes",      "processes",   "calls",	    "elapsed_ns",
		"read_bytes", "write_bytes", "total_bytes", "warning",
	};

	begin_row(out, "region_event", region);
	for (size_t k = 0; out->format == FORMAT_CSV && k < ARRAY_SIZE(unused); k++)
		out_null(out, unused[k]);
	out_text(out, "event", name);
}

struct ratio_row {
	struct out *out;
	const struct region *region;
};

static void out_ratio(const char *name, struct figure_value value, void *context)
{
	const struct ratio_row *row = context;

	begin_event(row->out, row->region, name);
	out_real(row->out, "value", value.ratio, RATIO_DECIMALS);
	end_row(row->out, row->region, value.status);
}

static void out_events(struct out *out, const struct region *region)
{
	const struct total *total;

	names_for_each(total, &region->totals.events) {
		struct summed count = total_count(&region->totals, total);

		begin_event(out, region, total->name);
		out_sum(out, "value", count.value);
		end_row(out, region, count.status);
	}
	/* The results of version 0.1 give the report that they gave then. */
	if (region->has_spread)
		totals_visit_ratios(&region->totals, out_ratio, &(struct ratio_row){ out, region });
}

/* Ends a table that follows another. */
static void finish_further_table(struct out *out)
{
	if (out->used && any_region)
		fputc('\n', out->file);
	out_finish(out);
}

static void out_reasons(struct out *out)
{
	const struct group *group;

	names_for_each(group, &groups) {
		const char *label = with_steps ? step_label(group->step) : "regions";

		if (group->reason && (out->format != FORMAT_TABLE || !any_region)) {
			complain("%s: %s", label, group->reason);
		} else if (group->reason) {
			out_text(out, "look at", label);
			out_text(out, "because", group->lacking ? "partial" : "failure");
			out_text(out, "detail", group->reason);
			out_end_row(out);
		}
	}
	finish_further_table(out);
}

#define for_each_region(region, group)		\
	names_for_each(group, &groups)		\
		names_for_each(region, &(group)->regions)

void regions_finish(bool per_step)
{
	struct region *region;
	struct group *group;

	with_steps = per_step || groups.count > 1;
	names_sort(&groups);
	names_for_each(group, &groups) {
		find_reasons(group);
		names_sort(&group->regions);
	}
	for_each_region(region, group) {
		names_sort(&region->totals.events);
		region->totals.lacking = group->lacking;
	}
}

bool regions_show_steps(void)
{
	return with_steps;
}

void regions_out(struct out *out)
{
	const struct region *region;
	const struct group *group;

	for_each_region(region, group)
		out_region(out, region);
	if (out->format == FORMAT_TABLE)
		out_finish(out);
	for_each_region(region, group)
		out_events(out, region);
	if (out->format == FORMAT_TABLE)
		finish_further_table(out);
	else
		out_finish(out);
	out_reasons(out);
}

static struct subject subject_of(const struct region *region)
{
	return (struct subject){ region->name, with_steps ? region->group->step : NULL };
}

void regions_out_imbalance(struct out *out)
{
	const struct region *region;
	const struct group *group;

	for_each_region(region, group) {
		enum pmcgate_status status = group->lacking ? PMCGATE_PARTIAL : PMCGATE_OK;

		if (!region->has_spread)
			continue;
		imbalance_out(out, subject_of(region), TIME_QUANTITY, &region->time_imbalance, status);
		imbalance_out(out, subject_of(region), CALLS_QUANTITY, &region->calls_imbalance, status);
		totals_out_imbalance(out, subject_of(region), &region->totals);
	}
}

static void add_point(struct points *points, const struct region *region)
{
	struct point *point = region->has_dram ? point_begin(points, subject_of(region), &region->totals) : NULL;
	struct region_host *host;
	struct sum traffic;

	if (!point)
		return;
	traffic = region_traffic(region);
	point_set_traffic(point, &traffic);
	/* Callers may take turns, and then need longer than any one of them. */
	point->elapsed_ns = MAX(region->longest_ns, has_value(point->bytes.status) ? point->dram_ns : 0);
	if (region->too_short)
		point->no_ratio = text_of("its calls are too short: measuring is a large part of them");
	names_for_each(host, &region->hosts)
		point_add_node(point, region->group->step, host->name, host->load_has_gaps ? (struct load){ 0 } : host->load,
			       track_total(&host->track).interval_ns);
}

void regions_add_points(struct points *points)
{
	const struct region *region;
	const struct group *group;

	for_each_region(region, group)
		add_point(points, region);
}

static void release_host(void *record)
{
	free(((struct region_host *)record)->track.spans);
}

static void release_region(void *record)
{
	struct region *region = record;

	tdestroy(region->rank_blocks, free);
	names_free(&region->hosts, release_host);
	names_free(&region->totals.events, NULL);
}

static void release_group(void *record)
{
	struct group *group = record;

	names_free(&group->regions, release_region);
	names_free(&group->failures, NULL);
	free(group->reason);
}

void regions_free(void)
{
	names_free(&groups, release_group);
	any_region = false;
}
