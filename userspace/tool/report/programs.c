// SPDX-License-Identifier: MIT
#include <search.h>
#include <sys/param.h>

#include "programs.h"

/* A process's sum over its samples. */
struct run_event {
	const char *name;
	uint64_t value;
	uint64_t interval_ns;
	enum pmcgate_status status;
};

struct run {
	uint64_t address;	/* of the process */
	struct origin origin;
	struct run_event *events;
	size_t nr_events;
	struct load load;
	bool load_has_gaps;
};

struct program_host {
	char *name;
	struct load load;	/* summed over its processes */
	bool load_has_gaps;
};

/* The runs of one step, or of all. */
struct program {
	char *key;
	struct subject subject;
	struct totals totals;
	struct names hosts;
	struct imbalance time;
	const struct step *only_step;	/* of its runs; NULL if they have several */
	bool lacks_traffic;		/* a run has no "load" line, so it did not count DRAM beside FLOPs */
};

static void *run_tree;
static struct run **runs;
static size_t nr_runs;
static struct names event_names;	/* only names */
static struct names programs;

bool programs_want_event(const json_t *line)
{
	return streq(result_string(line, "scope") ?: "", "command") && json_is_integer(json_object_get(line, "pid"));
}

int programs_parse_event(const json_t *line, struct event_line *event)
{
	*event = (struct event_line){ 0 };
	if (result_text(line, "event", &event->name) || result_status(line, &event->status) ||
	    result_uint(line, "interval_ns", &event->interval_ns))
		return -1;
	for_each_figure(figure) {
		if (figure->kind != FIGURE_FLOPS && streq(figure->name, event->name)) {
			event->name = NULL;
			return 0;
		}
	}
	return has_value(event->status) ? result_uint(line, "value", &event->value) : 0;
}

static struct run *run_of(const struct origin *origin)
{
	struct run *run = numbered_get(&run_tree, (uintptr_t)origin->process, sizeof(*run));

	if (!run->origin.process)
		*APPEND(runs, nr_runs) = run;
	run->origin = *origin;
	return run;
}

void programs_add_event(const struct origin *origin, const struct event_line *line)
{
	struct run_event *event;
	const char *name;
	struct run *run;
	size_t i = 0;

	if (!line->name)
		return;
	run = run_of(origin);
	name = *(char **)names_get(&event_names, line->name, sizeof(char *));
	while (i < run->nr_events && run->events[i].name != name)
		i++;
	if (i == run->nr_events)
		*APPEND(run->events, run->nr_events) = (struct run_event){ .name = name, .status = line->status };
	event = &run->events[i];
	event->value += line->value;
	event->interval_ns += line->interval_ns;
	/* A sample in which the event got no turn leaves a sum that is too low. */
	if (has_value(event->status) != has_value(line->status) &&
	    worse(event->status, line->status) == PMCGATE_UNCOUNTED)
		event->status = PMCGATE_PARTIAL;
	else
		event->status = worse(event->status, line->status);
}

void programs_add_load(const struct origin *origin, struct load load)
{
	struct run *run = run_of(origin);

	load_add(&run->load, load);
	run->load_has_gaps |= !load.window_ns;
}

bool programs_any(void)
{
	return nr_runs;
}

static void add_run(struct program *program, const struct run *run)
{
	struct program_host *host = names_get(&program->hosts, run->origin.member->host->name, sizeof(*host));
	struct worker worker = worker_of(&run->origin);
	uint64_t elapsed_ns = 0;

	for (size_t i = 0; i < run->nr_events; i++) {
		const struct run_event *event = &run->events[i];

		totals_add(&program->totals, event->name, &worker, (struct amount){ .value = event->value },
			   event->status);
		elapsed_ns = MAX(elapsed_ns, event->interval_ns);
	}
	if (run->nr_events)
		imbalance_add(&program->time, &worker, (struct amount){ .value = elapsed_ns });
	program->lacks_traffic |= !run->load.window_ns && !run->load_has_gaps;
	load_add(&host->load, run->load);
	host->load_has_gaps |= run->load_has_gaps || run->load.window_ns < MIN_LOAD_WINDOW_NS;
}

/* A sum is whole only if it has every process of its steps, also those that counted other events. */
static void add_step(struct program *program, const struct step *step)
{
	const struct member *member;

	program->totals.lacking |= step->missing_ranks || hosts_unplaced_loss() || merge_missing_host();
	names_for_each(member, &step->members) {
		program->totals.processes += member->nr_processes;
		program->totals.lacking |= member->loss || member->host->loss;
	}
}

void programs_finish(bool per_step)
{
	struct program *program;
	const struct step *step;

	for (size_t i = 0; i < nr_runs; i++) {
		step = runs[i]->origin.step;
		program = names_get(&programs, per_step ? step->key : "", sizeof(*program));
		program->only_step = !program->hosts.count || program->only_step == step ? step : NULL;
		program->subject.step = per_step ? step : NULL;
		add_run(program, runs[i]);
	}
	names_for_each(step, &steps[FROM_RUN]) {
		program = names_find(&programs, per_step ? step->key : "");
		if (program)
			add_step(program, step);
	}
	names_sort(&programs);
	names_for_each(program, &programs)
		names_sort(&program->totals.events);
}

struct event_row {
	struct out *out;
	const struct program *program;
};

static void begin_event(const struct event_row *row, const char *name)
{
	const struct step *step = row->program->subject.step;

	result_begin(row->out, "event_total");
	if (step && row->out->format == FORMAT_TABLE)
		out_text(row->out, "step", step_label(step));
	out_text(row->out, "event", name);
	out_uint(row->out, "processes", row->program->totals.processes);
}

static void end_event(const struct event_row *row, enum pmcgate_status status)
{
	out_text(row->out, "status", pmcgate_status_name(status));
	if (row->program->subject.step && row->out->format != FORMAT_TABLE)
		step_out(row->out, row->program->subject.step);
	out_end_row(row->out);
}

static void out_ratio(const char *name, struct figure_value value, void *context)
{
	const struct event_row *row = context;

	begin_event(row, name);
	out_real(row->out, "value", value.ratio, RATIO_DECIMALS);
	end_event(row, value.status);
}

void programs_out_events(struct out *out)
{
	const struct program *program;
	const struct total *total;

	names_for_each(program, &programs) {
		struct event_row row = { out, program };

		names_for_each(total, &program->totals.events) {
			struct summed count = total_count(&program->totals, total);

			begin_event(&row, total->name);
			out_sum(out, "value", count.value);
			end_event(&row, count.status);
		}
		totals_visit_ratios(&program->totals, out_ratio, &row);
	}
}

/* The ranks of different steps do different work, so they are not compared. */
void programs_out_imbalance(struct out *out, bool with_steps)
{
	const struct program *program;

	names_for_each(program, &programs) {
		struct subject subject = { .step = with_steps ? program->only_step : NULL };

		if (!program->only_step)
			continue;
		imbalance_out(out, subject, TIME_QUANTITY, &program->time,
			      program->totals.lacking ? PMCGATE_PARTIAL : PMCGATE_OK);
		totals_out_imbalance(out, subject, &program->totals);
	}
}

static void add_point(struct points *points, const struct program *program, const struct summary *summaries,
		      size_t count)
{
	struct point *point = point_begin(points, program->subject, &program->totals);
	struct sum sum = { 0 };

	if (!point)
		return;
	for (size_t i = 0; i < count;) {
		const struct node *node = summaries[i].node;
		const struct program_host *host;
		struct sum sockets = { 0 };
		struct pmcgate_traffic traffic;

		if (node->step != program->subject.step) {
			i++;
			continue;
		}
		for (; i < count && summaries[i].node == node; i++)
			sum_add(&sockets, &summaries[i].row.traffic);
		host = names_find(&program->hosts, node->name);
		traffic = sum_result(&sockets);
		sum_add(&sum, &traffic);
		/* A node that was only watched, or whose results are missing, has traffic without FLOPs. */
		if (!host)
			point->flops.status = worse(point->flops.status, PMCGATE_PARTIAL);
		else
			point_add_node(point, program->only_step, node->name,
				       host->load_has_gaps ? (struct load){ 0 } : host->load, traffic.interval_ns);
	}
	point_set_traffic(point, &sum);
	point->elapsed_ns = point->dram_ns;
	/* Without DRAM, FLOPs are events like any other. */
	if (point->bytes.status == PMCGATE_ABSENT) {
		point_free(point);
		points->count--;
	} else if (program->lacks_traffic) {
		point->bytes.status = worse(point->bytes.status, PMCGATE_PARTIAL);
	}
}

void programs_add_points(struct points *points, const struct summary *summaries, size_t count)
{
	const struct program *program;

	names_for_each(program, &programs)
		add_point(points, program, summaries, count);
}

static void release_run(void *record)
{
	free(((struct run *)record)->events);
	free(record);
}

static void release_program(void *record)
{
	struct program *program = record;

	names_free(&program->totals.events, NULL);
	names_free(&program->hosts, NULL);
}

void programs_free(void)
{
	tdestroy(run_tree, release_run);
	free(runs);
	run_tree = NULL;
	runs = NULL;
	nr_runs = 0;
	names_free(&programs, release_program);
	names_free(&event_names, NULL);
}
