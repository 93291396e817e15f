// SPDX-License-Identifier: MIT
#include "../common/launch.h"
#include "neighbours.h"
#include "process.h"
#include "show.h"
#include "show_records.h"
#include "show_tables.h"

static int group_compare(const void *a, const void *b)
{
	const struct group *x = a, *y = b;

	return x->cpu != y->cpu ? COMPARE(x->cpu, y->cpu) : COMPARE(x->socket, y->socket);
}

void show_init(struct show *show, const struct measure *measure, struct out *out, enum level per)
{
	const struct pmcgate_scope *scope = measure->scope;
	struct group *groups = zalloc(scope->nr_cpus + 1, sizeof(*groups));

	*show = (struct show){ .measure = measure, .out = out, .groups = groups };
	show->figures = figures_of(scope, &show->nr_figures);

	for (size_t i = 0; i < scope->nr_cpus; i++) {
		groups[i].socket = per == PER_NODE ? PMCGATE_ALL : (int32_t)scope->cpus[i].socket;
		groups[i].cpu = per == PER_CORE ? (int32_t)scope->cpus[i].unit : PMCGATE_ALL;
	}
	qsort(groups, scope->nr_cpus, sizeof(*groups), group_compare);
	for (size_t i = 0; i < scope->nr_cpus; i++)
		if (!i || group_compare(&groups[show->nr_groups - 1], &groups[i]))
			groups[show->nr_groups++] = groups[i];
	if (scope->nr_events && !scope->nr_cpus)
		groups[show->nr_groups++] = (struct group){ PMCGATE_ALL, PMCGATE_ALL };
}

void show_add_peaks(struct show *show, const struct peak *peaks, size_t count)
{
	struct unit_set *cpus = own_cpus();

	show->roofs = peaks;
	show->nr_roofs = count;
	show->allowed_cpus = format_units(cpus);
	free(cpus);
}

void show_free(struct show *show)
{
	free(show->figures);
	free(show->groups);
	free(show->allowed_cpus);
	free(show->others);
	free(show->crowd);
}

void show_reasons(struct show *show)
{
	const struct measure *measure = show->measure;

	for (size_t i = 0; i < measure->scope->nr_events; i++) {
		const char *event = measure->scope->events[i];

		if (show->explained_events >> i & 1 ||
		    !pmcgate_meter_error(measure->meter, show->window, event))
			continue;
		complain("%s: %s", event, pmcgate_error());
		show->explained_events |= 1ULL << i;
	}
}

/* Each status is explained once, but never in the midst of CSV or JSON. */
static void explain(struct show *show)
{
	unsigned int news = show->seen & ~show->explained;

	if (show->out->format != FORMAT_TABLE && show->out->file == stderr)
		return;
	show_reasons(show);
	show->explained |= news;
	for (enum pmcgate_status status = PMCGATE_OK; news >> status; status++)
		if (news >> status & 1 && status_advice(status))
			complain("%s: %s", pmcgate_status_name(status),
				 status == PMCGATE_SHARED && show->crowd ? show->crowd : status_advice(status));
}

/* Looking takes a moment, so only a run's last sample names the others. Ranks would name each other. */
static void find_crowd(struct show *show)
{
	struct load load = load_meter_window(&show->measure->load, show->window);

	free(show->crowd);
	show->crowd = NULL;
	if (!load.window_ns)
		return;
	if (show->final && !show->others && launch_from_environment().node_ranks < 2 &&
	    show->measure->of_command && !had_the_node(load_meter_window(&show->measure->load, PMCGATE_WHOLE)))
		show->others = neighbours_busiest();
	if (!had_the_node(load))
		show->crowd = neighbours_explain(load, show->measure->of_command ? "the command" : "this set of CPUs",
						 show->others);
}

int show_sample(struct show *show, enum pmcgate_window window)
{
	show->window = window;
	show->seen = 0;
	find_crowd(show);
	if (show->out->format == FORMAT_TABLE ? show_tables(show) : show_records(show))
		return -1;
	explain(show);
	return 0;
}
