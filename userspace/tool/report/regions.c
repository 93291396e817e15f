// SPDX-License-Identifier: MIT
#include <search.h>
#include <sys/param.h>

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
	uint64_t processes;
	uint64_t calls;
	uint64_t longest_ns;
	void *rank_blocks;
	bool too_short;
	bool unfinished;
	struct names hosts;
	struct names events;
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
};

struct region_event {
	char *name;
	uint64_t value;
	uint64_t processes;
	enum pmcgate_status status;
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

	any_region = true;
	region->group = group;
	if (!host->track.nr_rows)
		host->track = TRACK_AT(WHOLE_NODE);
	if (check_one_run(line, region, host)) {
		group->lacking = true;
		return -1;
	}
	region->processes++;
	region->calls += line->calls;
	region->longest_ns = MAX(region->longest_ns, line->elapsed_ns);
	region->too_short |= line->too_short;
	region->unfinished |= line->unfinished;
	track_add(&host->track, &line->dram, &line->span);
	regions_failure(group->step, line->origin.member->name, line->dram_reason);
	/* A process that was killed in its first call leaves the others' counts partial, not void. */
	for (size_t i = 0; i < line->nr_events && (line->calls || !line->partial); i++) {
		const struct region_count *count = &line->events[i];
		struct region_event *event = names_get(&region->events, count->name, sizeof(*event));

		event->value += count->value;
		event->processes++;
		event->status = worse(event->status, count->status);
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

static struct pmcgate_traffic region_traffic(const struct region *region)
{
	struct region_host *host;
	struct sum sum = { 0 };

	names_for_each(host, &region->hosts) {
		struct pmcgate_traffic total = track_total(&host->track);

		sum_add(&sum, &total);
	}
	return sum_result(&sum);
}

static void out_region(struct out *out, const struct region *region)
{
	struct row sum = { .traffic = region_traffic(region) };
	enum pmcgate_status status = sum.traffic.status;
	double rates[NR_DIRECTIONS];

	begin_row(out, "region_total", region);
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
	} else if (out->format == FORMAT_JSON && region->group->reason) {
		out_text(out, "reason", region->group->reason);
	}
	/* Where DRAM was not counted, the status still has to tell that calls are lacking. */
	if (region->group->lacking)
		status = status == PMCGATE_UNCOUNTED ? PMCGATE_PARTIAL : worse(status, PMCGATE_PARTIAL);
	end_row(out, region, status);
}

/* CSV has one header, so there the events share the regions' columns. */
static void out_event(struct out *out, const struct region *region, const struct region_event *event)
{
	static const char *const unused[] = {
		"nodes",      "processes",   "calls",	    "elapsed_ns",
		"read_bytes", "write_bytes", "total_bytes", "warning",
	};
	enum pmcgate_status status = event->status;

	if (region->group->lacking || event->processes < region->processes)
		status = worse(status, PMCGATE_PARTIAL);
	begin_row(out, "region_event", region);
	for (size_t k = 0; out->format == FORMAT_CSV && k < ARRAY_SIZE(unused); k++)
		out_null(out, unused[k]);
	out_text(out, "event", event->name);
	out_measured(out, "value", has_value(status) ? event->value : PMCGATE_NO_VALUE);
	end_row(out, region, status);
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

void regions_out(struct out *out, bool per_step)
{
	const struct region_event *event;
	struct region *region;
	struct group *group;

	with_steps = per_step || groups.count > 1;
	names_sort(&groups);
	names_for_each(group, &groups) {
		find_reasons(group);
		names_sort(&group->regions);
		names_for_each(region, &group->regions)
			out_region(out, region);
	}
	if (out->format == FORMAT_TABLE)
		out_finish(out);
	names_for_each(group, &groups) {
		names_for_each(region, &group->regions) {
			names_sort(&region->events);
			names_for_each(event, &region->events)
				out_event(out, region, event);
		}
	}
	if (out->format == FORMAT_TABLE)
		finish_further_table(out);
	else
		out_finish(out);
	out_reasons(out);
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
	names_free(&region->events, NULL);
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
