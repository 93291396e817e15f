// SPDX-License-Identifier: MIT
#include <search.h>
#include <sys/param.h>

#include "records.h"
#include "region_lines.h"

/* A line of a process that had not ended. A later save may replace it. */
struct held_line {
	uint64_t number;
	struct region_line *line;
};

/* What has to be remembered of a process, beyond the numbers of its last lines. */
struct held {
	uint64_t address;	/* of the process */
	struct process *process;
	uint64_t save;		/* the latest */
	uint64_t nr_lines;	/* of that save */
	bool partial;		/* likewise */
	void *tree;
	struct held_line **lines;
	size_t nr_held;
};

static struct names texts;	/* only names: of regions, events and reasons */
static struct names unnumbered;	/* only names: what tells apart the lines of version 0.1 */
static void *held_tree;
static struct held **helds;
static size_t nr_helds;

static const char *keep_text(const char *text)
{
	return text ? *(char **)names_get(&texts, text, sizeof(char *)) : NULL;
}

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

static int read_events(json_t *events, struct region_line *line)
{
	const json_t *count;
	const char *name;

	json_object_foreach(events, name, count) {
		struct region_count *event = &line->events[line->nr_events++];
		struct amount *amount = &event->amount;

		event->name = keep_text(name);
		event->reason = keep_text(result_string(count, "reason"));
		amount->most = PMCGATE_NO_VALUE;
		if (result_status(count, &event->status) ||
		    (has_value(event->status) && result_uint(count, "value", &amount->value)) ||
		    result_optional(count, "least", INT64_MAX, &amount->least) ||
		    result_optional(count, "most", INT64_MAX, &amount->most))
			return -1;
		amount->sum = amount->value;
	}
	return 0;
}

static int read_spread(const json_t *json, struct region_line *line)
{
	const json_t *spread = json_object_get(json, "per_thread");
	uint64_t threads = 0, slowest = 0;

	if (!spread)
		return 0;
	if (result_optional(json, "threads", UINT32_MAX, &threads) ||
	    result_optional(spread, "slowest", UINT32_MAX, &slowest) ||
	    result_uint(spread, "least_ns", &line->elapsed_ns.least) ||
	    result_uint(spread, "sum_ns", &line->elapsed_ns.sum) ||
	    result_uint(spread, "least_calls", &line->calls.least) ||
	    result_uint(spread, "most_calls", &line->calls.most))
		return -1;
	line->elapsed_ns.most = line->elapsed_ns.value;
	line->calls.sum = line->calls.value;
	line->has_spread = true;
	line->threads = (uint32_t)threads;
	line->slowest = (uint32_t)slowest;
	return 0;
}

static int read_line_keys(const json_t *json, struct region_line *line)
{
	const json_t *dram = json_object_get(json, "dram"), *load = json_object_get(json, "load");
	struct row row = { .traffic = NO_TRAFFIC(PMCGATE_UNCOUNTED) };
	const char *name;

	if (result_text(json, "region", &name) || result_uint(json, "calls", &line->calls.value) ||
	    result_uint(json, "elapsed_ns", &line->elapsed_ns.value) || read_spread(json, line) ||
	    (load && result_load(load, &line->load)) ||
	    result_optional(json, "save", INT64_MAX, &line->save) ||
	    (json_object_get(json, "run") && result_hex(json, "run", &line->run)) ||
	    (dram && read_dram(dram, &row, &line->span)))
		return -1;
	line->name = keep_text(name);
	line->has_dram = dram;
	line->dram = row.traffic;
	line->dram_reason = keep_text(result_string(dram, "reason"));
	line->partial = result_flag(json, "partial");
	line->load.window_ns = load ? row.traffic.interval_ns : 0;
	line->too_short = result_flag(json, "too_short");
	line->unfinished = result_flag(json, "unfinished");
	return read_events(json_object_get(json, "events"), line);
}

/* Version 0.1 wrote once, at exit, and did not number its lines. */
static bool is_new_unnumbered(const struct region_line *line)
{
	struct process *process = line->origin.process;
	size_t before = unnumbered.count;
	char *key = text_of("%p %p %p %" PRIx64 " %" PRIx64 " %" PRIx64, (void *)line->origin.member,
			    (void *)process, (const void *)line->name, line->calls.value,
			    line->elapsed_ns.value, line->dram.total_bytes);

	names_get(&unnumbered, key, sizeof(char *));
	free(key);
	if (process)
		process->ended = true;
	return unnumbered.count > before;
}

/* Keeps @line if it is the latest with its number. Returns the line that is left over, or NULL. */
static struct region_line *hold(struct region_line *line, uint64_t number, uint64_t nr_lines)
{
	struct process *process = line->origin.process;
	struct held *held = numbered_get(&held_tree, (uintptr_t)process, sizeof(*held));
	struct held_line *slot = numbered_get(&held->tree, number, sizeof(*slot));
	struct region_line *earlier = slot->line;

	if (!held->process)
		*APPEND(helds, nr_helds) = held;
	held->process = process;
	if (line->save >= held->save) {
		held->save = line->save;
		held->nr_lines = nr_lines;
		held->partial = line->partial;
	}
	if (!earlier)
		*APPEND(held->lines, held->nr_held) = slot;
	else if (earlier->save >= line->save)
		return line;
	slot->line = line;
	return earlier;
}

static void free_line(struct region_line *line)
{
	if (line)
		json_decref(line->json);
	free(line);
}

/* Takes over *@line, and leaves there what the caller has to free. */
static int count_once(const json_t *json, struct region_line **line, region_line_visitor *visit)
{
	struct process *process = (*line)->origin.process;
	uint64_t number, nr_lines;

	if (!process || !json_object_get(json, "line"))
		return is_new_unnumbered(*line) ? visit(*line) : 0;
	if (result_uint(json, "line", &number) || result_uint(json, "lines", &nr_lines))
		return -1;
	if (!result_flag(json, "final")) {
		*line = hold(*line, number, nr_lines);
		return 0;
	}
	process->ended = true;
	process->nr_lines = nr_lines;
	return number_set_add(&process->lines, number) ? visit(*line) : 0;
}

int region_lines_add(const json_t *json, const char *path, region_line_visitor *visit)
{
	size_t nr_events = json_object_size(json_object_get(json, "events"));
	struct region_line *line = zalloc(1, sizeof(*line) + nr_events * sizeof(*line->events));
	int err = read_line_keys(json, line) ?: steps_add(json, FROM_REGIONS, path, &line->origin);

	if (!err) {
		if (!line->run && line->origin.process)
			line->run = line->origin.process->started_ns;
		line->json = records_wanted() ? need(json_deep_copy(json)) : NULL;
		err = count_once(json, &line, visit);
	}
	free_line(line);
	return err;
}

/* An older line is better than none, but leaves its process short of a line. */
static int release_held(struct held *held, region_line_visitor *visit)
{
	struct process *process = held->process;
	bool has_final = process->ended;
	int err = 0;

	if (!has_final) {
		process->ended = !held->partial;
		process->nr_lines = held->nr_lines;
	}
	for (size_t i = 0; i < held->nr_held; i++) {
		struct held_line *slot = held->lines[i];

		if (!number_set_has(&process->lines, slot->number)) {
			if (!has_final && slot->line->save == held->save)
				number_set_add(&process->lines, slot->number);
			err |= visit(slot->line);
		}
		free_line(slot->line);
	}
	tdestroy(held->tree, free);
	free(held->lines);
	return err;
}

int region_lines_finish(region_line_visitor *visit)
{
	int err = 0;

	for (size_t i = 0; i < nr_helds; i++)
		err |= release_held(helds[i], visit);
	tdestroy(held_tree, free);
	free(helds);
	held_tree = NULL;
	helds = NULL;
	nr_helds = 0;
	names_free(&unnumbered, NULL);
	names_free(&texts, NULL);
	return err;
}
