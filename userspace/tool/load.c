// SPDX-License-Identifier: MIT
#include "../lib/figures.h"
#include "load.h"
#include "util.h"

/* Whatever runs on the meter's CPUs is counted. /proc/stat lists them in the same order. */
static struct load read_cpus(const struct pmcgate_scope *scope)
{
	FILE *file = fopen("/proc/stat", "re");
	struct load totals = { 0 };
	char line[256];
	size_t next = 0;

	while (file && fgets(line, sizeof(line), file) && !strncmp(line, "cpu", 3)) {
		uint64_t cpu = strtoul(line + 3, NULL, 10), busy_ns = stat_line_times(line).busy_ns;

		if (line[3] == ' ')
			continue;
		while (next < scope->nr_cpus && scope->cpus[next].unit < cpu)
			next++;
		if (next < scope->nr_cpus && scope->cpus[next].unit == cpu)
			totals.counted_ns += busy_ns;
		totals.busy_ns += (int64_t)busy_ns;
		totals.window_ns = now_ns();
	}
	if (file)
		fclose(file);
	return totals;
}

/* What measuring costs is not held against the command. */
static struct load read_command(struct load_meter *load, const struct pmcgate_meter *meter)
{
	struct load_probe last = load->probe;

	load->probe = load_probe();
	return (struct load){
		load->probe.time_ns, pmcgate__meter_command_ns(meter),
		load->end.busy_ns + (last.time_ns && load->probe.time_ns ? others_between(&last, &load->probe) : 0),
	};
}

void load_meter_sample(struct load_meter *load, const struct pmcgate_meter *meter)
{
	const struct pmcgate_scope *scope = pmcgate_meter_scope(meter);

	if (!load->on)
		return;
	load->start[PMCGATE_LAST] = load->end;
	load->end = scope->nr_cpus ? read_cpus(scope) : read_command(load, meter);
}

void load_meter_restart(struct load_meter *load, const struct pmcgate_meter *meter)
{
	const struct pmcgate_scope *scope = pmcgate_meter_scope(meter);

	load->on = scope->nr_channels && pmcgate__figures_need_load(scope->events, scope->nr_events);
	load_meter_sample(load, meter);
	load->start[PMCGATE_LAST] = load->start[PMCGATE_WHOLE] = load->end;
}

struct load load_meter_window(const struct load_meter *load, enum pmcgate_window window)
{
	const struct load *start = &load->start[window], *end = &load->end;

	/* A CPU that goes offline takes its line with it. */
	if (!start->window_ns || !end->window_ns || end->counted_ns < start->counted_ns)
		return (struct load){ 0 };
	return (struct load){ end->window_ns - start->window_ns, end->counted_ns - start->counted_ns,
			      end->busy_ns - start->busy_ns };
}
