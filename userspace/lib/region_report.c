// SPDX-License-Identifier: MIT
/* The results of regions as text: a table, or JSON Lines. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "../common/text.h"
#include "region.h"

#define LABEL		"  %-24s"

/* Integers only: the program's locale must not move a decimal point. */
static void put_bytes(const char *label, uint64_t bytes, const struct pmcgate_traffic *dram,
		      FILE *out)
{
	if (bytes == PMCGATE_NO_VALUE)
		return;
	fprintf(out, LABEL " %20" PRIu64 " bytes %10" PRIu64 " MB/s", label, bytes,
		extrapolate(bytes, dram->interval_ns ?: 1, 1000));
	if (dram->status != PMCGATE_OK)
		fprintf(out, "  %s", pmcgate_status_name(dram->status));
	fputc('\n', out);
}

static void put_reason(const char *label, enum pmcgate_status status, const char *reason, FILE *out)
{
	fprintf(out, LABEL " %20s%s%s\n", label, pmcgate_status_name(status), reason ? "  " : "",
		reason ?: "");
}

static bool has_range(const struct summary *summary, size_t event)
{
	return summary->region.threads > 1 && has_value(summary->counts[event].status) &&
	       summary->thread_counts[event].most != PMCGATE_NO_VALUE;
}

/* Returns false unless @figure is a ratio that follows from the process's events. */
static bool ratio_of(const struct process *process, const struct summary *summary,
		     const struct figure *figure, struct figure_value *value)
{
	const struct named_events *named = &process->set.named;
	const struct measured measured = {
		named->names, summary->counts, named->count,
		process->set.list.dram ? &summary->region.dram : NULL, summary->load,
	};

	return figure_is_ratio(figure) && pmcgate__figure_of(figure, &measured, value);
}

/* A region around a parallel loop counts one thread of the team, so say whose the figures are. */
static void put_events(const struct process *process, const struct summary *summary, FILE *out)
{
	const struct named_events *list = &process->set.named;

	if (list->count && summary->region.threads > 1)
		fprintf(out, "  events of the %" PRIu32 " calling threads alone:\n",
			summary->region.threads);
	else if (list->count)
		fputs("  events of the calling thread alone:\n", out);
	for (size_t i = 0; i < list->count; i++) {
		const struct pmcgate_count *count = &summary->counts[i];

		if (!has_value(count->status)) {
			put_reason(list->names[i], count->status,
				   pmcgate__summary_reason(process, summary, i), out);
			continue;
		}
		fprintf(out, LABEL " %20" PRIu64, list->names[i], count->value);
		if (count->status != PMCGATE_OK)
			fprintf(out, "  %s", pmcgate_status_name(count->status));
		if (count->share < 1)
			fprintf(out, " (counted %d%% of the time)", (int)(100 * count->share));
		if (has_range(summary, i))
			fprintf(out, "  (a thread: least %" PRIu64 ", mean %" PRIu64 ", most %" PRIu64 ")",
				summary->thread_counts[i].least, count->value / summary->region.threads,
				summary->thread_counts[i].most);
		fputc('\n', out);
	}
}

static void put_ratio(const struct figure *figure, struct figure_value value, struct load load, FILE *out)
{
	uint64_t thousandths = value.ratio < (double)(INT64_MAX / 1000) ? (uint64_t)(value.ratio * 1000 + 0.5) :
									   PMCGATE_NO_VALUE;

	if (value.status == PMCGATE_SHARED)
		fprintf(out, LABEL " %20s  these threads had %d%% of the node's busy CPU time: other threads or programs ran too\n",
			figure->name, "shared", (int)(100 * (double)load.counted_ns / (double)load.busy_ns));
	else if (!has_value(value.status))
		put_reason(figure->name, value.status, NULL, out);
	else if (thousandths != PMCGATE_NO_VALUE)
		fprintf(out, LABEL " %16" PRIu64 ".%03" PRIu64 "%s%s\n", figure->name, thousandths / 1000,
			thousandths % 1000, value.status ? "  " : "",
			value.status ? pmcgate_status_name(value.status) : "");
}

static void put_ratios(const struct process *process, const struct summary *summary, FILE *out)
{
	for_each_figure(figure) {
		struct figure_value value;

		if (ratio_of(process, summary, figure, &value))
			put_ratio(figure, value, summary->load, out);
	}
}

static void put_seconds(const char *label, uint64_t ns, FILE *out)
{
	fprintf(out, "%s %" PRIu64 ".%06" PRIu64 " s", label, ns / NS_PER_S, ns / 1000 % 1000000);
}

static void put_imbalance(const struct summary *summary, FILE *out)
{
	if (summary->region.threads < 2)
		return;
	put_seconds("  time of a thread: least", summary->thread_ns.least, out);
	put_seconds(", mean", summary->all_threads_ns / summary->region.threads, out);
	put_seconds(", most", summary->thread_ns.most, out);
	fprintf(out, " in thread %d\n", summary->slowest);
}

static void write_table(const struct process *process, const char *name,
			const struct summary *summary, FILE *out)
{
	const struct pmcgate_region *region = &summary->region;
	const struct pmcgate_traffic *dram = &region->dram;

	fputs("pmcgate region ", out);
	put_escaped(name, ' ', 0x100, out);
	fprintf(out, ": %" PRIu64 " call%s, %" PRIu32 " thread%s, %" PRIu64 ".%06" PRIu64 " s",
		region->calls, region->calls == 1 ? "" : "s", region->threads,
		region->threads == 1 ? "" : "s", region->time_ns / 1000000000,
		region->time_ns / 1000 % 1000000);
	if (pmcgate_rank() >= 0)
		fprintf(out, ", rank %d on %s", pmcgate_rank(), pmcgate_host());
	fprintf(out, "%s%s\n", region->too_short ? " (too short to trust)" : "",
		summary->unfinished ? " (a call never ended)" : "");

	put_bytes("DRAM read", dram->read_bytes, dram, out);
	put_bytes("DRAM write", dram->write_bytes, dram, out);
	put_bytes("DRAM total", dram->total_bytes, dram, out);
	if (process->set.list.dram && !has_value(dram->status))
		put_reason("DRAM", dram->status, process->sampler ? NULL : process->dram_reason, out);
	put_imbalance(summary, out);
	put_events(process, summary, out);
	put_ratios(process, summary, out);
}

static json_t *json_value(uint64_t value)
{
	return value > INT64_MAX ? json_null() : json_integer((json_int_t)value);
}

static json_t *json_dram(const struct process *process, const struct summary *summary)
{
	const struct pmcgate_traffic *dram = &summary->region.dram;

	return json_pack("{so so so so so so so sb ss so*}",
			 "load_id", json_sprintf("%016llx", process->gate->info.load_id),
			 "start_ns", json_value(summary->dram_start_ns ?: PMCGATE_NO_VALUE),
			 "time_ns", json_value(dram->time_ns ?: PMCGATE_NO_VALUE),
			 "interval_ns", json_value(dram->interval_ns),
			 "read_bytes", json_value(dram->read_bytes),
			 "write_bytes", json_value(dram->write_bytes),
			 "total_bytes", json_value(dram->total_bytes),
			 "estimate", dram->estimate, "status", pmcgate_status_name(dram->status),
			 "reason", process->sampler ? NULL : json_text(process->dram_reason));
}

static json_t *json_event(const struct process *process, const struct summary *summary, size_t event)
{
	const struct pmcgate_count *count = &summary->counts[event];
	const char *reason = pmcgate__summary_reason(process, summary, event);
	const struct range *range = has_range(summary, event) ? &summary->thread_counts[event] : NULL;

	return json_pack("{so ss so* so* so*}", "value", json_value(count->value),
			 "status", pmcgate_status_name(count->status),
			 "reason", reason ? json_text(reason) : NULL,
			 "least", range ? json_value(range->least) : NULL,
			 "most", range ? json_value(range->most) : NULL);
}

/* NULL if the events give none. */
static json_t *json_ratios(const struct process *process, const struct summary *summary)
{
	json_t *ratios = NULL;

	for_each_figure(figure) {
		struct figure_value value;

		if (!ratio_of(process, summary, figure, &value))
			continue;
		ratios = ratios ?: json_object();
		json_object_set_new(ratios, figure->name,
				    json_pack("{so? ss}", "value", json_real(value.ratio),
					      "status", pmcgate_status_name(value.status)));
	}
	return ratios;
}

static json_t *json_threads(const struct summary *summary)
{
	return json_pack("{si so so so so}", "slowest", summary->slowest,
			 "least_ns", json_value(summary->thread_ns.least),
			 "sum_ns", json_value(summary->all_threads_ns),
			 "least_calls", json_value(summary->thread_calls.least),
			 "most_calls", json_value(summary->thread_calls.most));
}

static json_t *json_load_of(const struct summary *summary)
{
	if (!summary->load.window_ns)
		return NULL;
	return json_pack("{so sI}", "counted_ns", json_value(summary->load.counted_ns),
			 "busy_ns", (json_int_t)summary->load.busy_ns);
}

/* Whose line this is: a report tells from it which lines it has twice, and which it lacks. */
static json_t *begin_line(const char *type, const struct process *process)
{
	const struct start *start = &pmcgate__start;
	const struct launch *launch = &start->launch;

	return json_pack("{si ss so so so* so so* so* si so so so* so*}",
			 "format", PMCGATE_FORMAT, "type", type, "host", json_text(pmcgate_host()),
			 "job", json_text(launch->job),
			 "step", launch->step ? json_text(launch->step) : NULL,
			 "rank", json_value(launch->rank),
			 "ranks", launch->ranks > 0 ? json_integer(launch->ranks) : NULL,
			 "node_ranks", launch->node_ranks > 0 ? json_integer(launch->node_ranks) : NULL,
			 "pid", getpid(), "program", json_text(program_invocation_short_name),
			 "started_unix_ns", json_value(start->unix_ns),
			 "born_ns", process ? json_value(process->start_ns) : NULL,
			 "run", start->run ? json_sprintf("%" PRIx64, start->run) : NULL);
}

/* Frees both objects. Returns nonzero if memory has run out. */
static int end_line(json_t *line, json_t *keys, FILE *out)
{
	int err = json_object_update(line, keys) || json_dumpf(line, out, JSON_COMPACT) ||
		  fputc('\n', out) == EOF;

	json_decref(keys);
	json_decref(line);
	return err;
}

static json_t *json_region(const struct process *process, const char *name,
			   const struct summary *summary)
{
	const struct pmcgate_region *region = &summary->region;
	json_t *events = json_object();

	for (size_t i = 0; events && i < process->set.named.count; i++) {
		if (json_object_set_new(events, process->set.named.names[i],
					json_event(process, summary, i))) {
			json_decref(events);
			events = NULL;
		}
	}
	return json_pack("{so so si so sb sb so* ss so so* so so*}",
			 "region", json_text(name), "calls", json_value(region->calls),
			 "threads", region->threads, "elapsed_ns", json_value(region->time_ns),
			 "too_short", region->too_short, "unfinished", summary->unfinished,
			 "dram", process->set.list.dram ? json_dram(process, summary) : NULL,
			 "scope", "thread", "events", events, "ratios", json_ratios(process, summary),
			 "per_thread", json_threads(summary), "load", json_load_of(summary));
}

static void mark_partial(struct summary *summary)
{
	summary->region.dram.status = worse(summary->region.dram.status, PMCGATE_PARTIAL);
	for (size_t i = 0; i < ARRAY_SIZE(summary->counts); i++)
		summary->counts[i].status = worse(summary->counts[i].status, PMCGATE_PARTIAL);
}

/* A report is one text, so that those of several ranks do not interleave. */
struct text {
	char *bytes;
	size_t size;
	FILE *out;
};

static bool text_open(struct text *text)
{
	text->bytes = NULL;
	text->out = open_memstream(&text->bytes, &text->size);
	return text->out;
}

static char *text_close(struct text *text, int err)
{
	if (!fclose(text->out) && !err)
		return text->bytes;
	free(text->bytes);
	return NULL;
}

char *pmcgate__report_json(struct process *process, uint64_t save, enum save_reason reason)
{
	bool partial = reason < SAVE_FLUSH;
	struct summary summary;
	struct text text;
	size_t number = 0;
	int err = 0;

	if (!text_open(&text))
		return NULL;
	if (process->failure && process->regions)
		err = end_line(begin_line("failure", process),
			       json_pack("{ss so}", "of", "regions", "reason",
					 json_text(process->failure_reason)), text.out);
	for (struct region *region = process->regions; region && !err; region = region->next) {
		json_t *line = begin_line("region", process), *keys;

		pmcgate__summary_gather(process, region, &summary);
		if (partial)
			mark_partial(&summary);
		keys = json_region(process, region->name, &summary);
		err = json_object_update(line, keys);
		json_decref(keys);
		err |= end_line(line, json_pack("{so so so sb sb}", "save", json_value(save),
						"line", json_value(number++),
						"lines", json_value(process->nr_regions),
						"partial", partial, "final", reason == SAVE_EXIT),
				text.out);
	}
	return text_close(&text, err);
}

char *pmcgate__report_no_regions(void)
{
	struct text text;

	if (!text_open(&text))
		return NULL;
	return text_close(&text, end_line(begin_line("no_regions", NULL), json_object(), text.out));
}

char *pmcgate__report_table(struct process *process)
{
	struct summary summary;
	struct text text;

	if (!text_open(&text))
		return NULL;
	if (process->failure)
		fprintf(text.out, "pmcgate: only time and calls were measured: %s\n",
			process->failure_reason);
	for (struct region *region = process->regions; region; region = region->next) {
		pmcgate__summary_gather(process, region, &summary);
		write_table(process, region->name, &summary, text.out);
	}
	return text_close(&text, 0);
}
