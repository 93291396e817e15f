// SPDX-License-Identifier: MIT
/* A sample as tables for people. */
#include <math.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>

#include "show_tables.h"

#define FIGURES_ACROSS	5	/* more would wrap, so they continue in a table below */
#define WIDTH_BESIDE_BAR 60
#define MIN_BAR		10
#define MAX_BAR		60

static const struct group all_cpus = { PMCGATE_ALL, PMCGATE_ALL };

static const char *time_of_day(uint64_t time_ns)
{
	static char text[32];
	time_t seconds = (time_t)(time_ns / NS_PER_S);
	struct tm local;

	localtime_r(&seconds, &local);
	snprintf(text, sizeof(text), "%02d:%02d:%02d.%03d", local.tm_hour, local.tm_min,
		 local.tm_sec, (int)(time_ns % NS_PER_S / NS_PER_MS));
	return text;
}

static void out_bar(struct show *show, const double rates[NR_DIRECTIONS], double peak)
{
	bool split = show->measure->split;
	struct winsize window = { 0 };
	char bar[MAX_BAR + 1] = "";
	double scale;

	ioctl(fileno(show->out->file), TIOCGWINSZ, &window);
	scale = MIN(MAX(window.ws_col - WIDTH_BESIDE_BAR, MIN_BAR), MAX_BAR) / peak;
	if (rates[BOTH] > 0 && isfinite(rates[BOTH])) {
		memset(bar, '=', (size_t)(rates[BOTH] * scale + 0.5));
		memset(bar, '#', (size_t)(rates[split ? READS : BOTH] * scale + 0.5));
	}
	out_text(show->out, split ? "# read  = write" : "# total", bar);
}

static void raise_peak(struct show *show, struct place place)
{
	struct row row = measure_row(show->measure, show->window, place);
	double rates[NR_DIRECTIONS], *peak = &show->peaks[place.socket < 0];

	row_rates(&row, rates);
	if (isfinite(rates[BOTH]))
		*peak = MAX(*peak, rates[BOTH]);
}

/* @time is NULL in a table that has a heading. */
static void dram_row(struct show *show, struct place place, const char *time)
{
	struct row row = measure_row(show->measure, show->window, place);
	double rates[NR_DIRECTIONS];

	show_note(show, row.traffic.status);
	row_rates(&row, rates);
	if (time)
		out_text(show->out, "time", time);
	out_text(show->out, "DRAM", place_name(place));
	if (show->window == PMCGATE_WHOLE)
		row_out_volumes(show->out, &row, show->measure->split);
	row_out_rates(show->out, rates, show->measure->split);
	out_text(show->out, "status", row_status(&row));
	if (show->bars)
		out_bar(show, rates, show->peaks[place.socket < 0]);
	out_end_row(show->out);
}

static void dram_rows(struct show *show, const char *time)
{
	const struct measure *measure = show->measure;

	if (show->bars) {
		for (size_t i = 0; i < measure->nr_places; i++)
			raise_peak(show, measure->places[i]);
		raise_peak(show, WHOLE_NODE);
	}
	for (size_t i = 0; i < measure->nr_places; i++)
		dram_row(show, measure->places[i], time);
	if (measure->places[0].socket >= 0)
		dram_row(show, WHOLE_NODE, time);
}

static void figure_cell(struct show *show, const struct figure *figure, struct group group)
{
	struct figure_value value = figure_value(show->measure, show->window, figure, group.socket,
						 group.cpu);
	char text[96], *at = text;

	if (figure_needs_dram(figure) && show->nr_groups > 1 && group.socket != PMCGATE_ALL) {
		out_raw(show->out, figure->heading, "-");
		return;
	}
	show_note_event(show, value.status);
	if (value.status == PMCGATE_ESTIMATE)
		*at++ = '~';
	if (!has_value(value.status))
		at = stpcpy(at, pmcgate_status_name(value.status));
	else if (figure->kind == FIGURE_COUNT)
		at += sprintf(at, "%" PRId64, value.integer);
	else if (figure->kind == FIGURE_BYTES)
		at += sprintf(at, "%.1f",
			      per_second((double)value.integer / BYTES_PER_MB, value.interval_ns));
	else
		at += isnan(value.ratio) ? sprintf(at, "-") : sprintf(at, "%.3f", value.ratio);

	if (has_value(value.status) && value.share < 1)
		at += sprintf(at, " (%.0f%%)", 100 * value.share);
	if (value.status == PMCGATE_PARTIAL)
		stpcpy(at, " partial");
	out_raw(show->out, figure->heading, text);
}

static void figure_row(struct show *show, size_t first, struct group group)
{
	char name[32];

	if (group.cpu >= 0)
		snprintf(name, sizeof(name), "cpu %d", group.cpu);
	else if (group.socket >= 0)
		snprintf(name, sizeof(name), "socket %d", group.socket);
	if (show->measure->of_command)
		out_text(show->out, "events of", "the command");
	else
		out_text(show->out, "cores", group.socket < 0 ? "all" : name);
	for (size_t i = first; i < MIN(first + FIGURES_ACROSS, show->nr_figures); i++)
		if (show->figures[i].kind != FIGURE_REMAINDER)
			figure_cell(show, &show->figures[i], group);
	out_end_row(show->out);
}

static int end_table(struct show *show)
{
	if (out_end_table(show->out))
		return -1;
	fputc('\n', show->out->file);
	return 0;
}

static int figure_tables(struct show *show)
{
	for (size_t first = 0; first < show->nr_figures && show->figures[first].kind != FIGURE_REMAINDER;
	     first += FIGURES_ACROSS) {
		for (size_t i = 0; i < show->nr_groups; i++)
			figure_row(show, first, show->groups[i]);
		if (show->nr_groups > 1)
			figure_row(show, first, all_cpus);
		if (end_table(show))
			return -1;
	}
	return 0;
}

static void comparison_row(struct show *show, const char *source, struct figure_value value,
			   const char *remark)
{
	double megabytes = has_value(value.status) ? (double)value.integer / BYTES_PER_MB : NAN;

	out_text(show->out, "reads of the node", source);
	out_real(show->out, "MB", megabytes, 1);
	out_real(show->out, "MB/s", per_second(megabytes, value.interval_ns), 1);
	out_text(show->out, "status", pmcgate_status_name(value.status));
	out_text(show->out, "covers", remark);
	out_end_row(show->out);
}

/* The controllers' reads beside what the cores account for, which users expect to be equal. */
static int comparison_table(struct show *show)
{
	const struct measure *measure = show->measure;
	struct row node = measure_row(measure, show->window, WHOLE_NODE);
	struct figure_value reads = {
		.integer = (int64_t)node.traffic.read_bytes,
		.interval_ns = node.traffic.interval_ns,
		.status = node.traffic.status,
	};
	bool begun = false;

	for (size_t i = 0; i < show->nr_figures; i++) {
		struct figure figure = show->figures[i];
		bool misses = streq(figure.name, "llc-miss-bytes");
		struct figure_value value;

		if (!misses && figure.kind != FIGURE_REMAINDER)
			continue;
		if (!begun)
			comparison_row(show, "memory controllers", reads,
				       "all cores, I/O, prefetch");
		begun = true;
		value = figure_value(measure, show->window, &figure, PMCGATE_ALL, PMCGATE_ALL);
		if (misses) {
			comparison_row(show, "llc-misses x 64", value,
				       measure->of_command ? "the command, on demand" :
							     "these cores, on demand");
			continue;
		}
		figure.kind = FIGURE_BYTES;
		comparison_row(
			show, measure->of_command ? "the command" : "these cores",
			figure_value(measure, show->window, &figure, PMCGATE_ALL, PMCGATE_ALL),
			"their dram-reads-* x 64");
		comparison_row(show, "remainder", value,
			       measure->of_command ? "other programs, I/O, prefetch" :
						     "other cores, I/O, prefetch");
	}
	if (!begun)
		return 0;
	if (out_end_table(show->out))
		return -1;
	fputs("Writes cannot be measured per core: write-backs leave from the shared cache.\n\n",
	      show->out->file);
	return 0;
}

static void heading(const struct show *show)
{
	const struct measure *measure = show->measure;
	const struct pmcgate_scope *scope = measure->scope;
	uint64_t interval_ns =
		scope->nr_channels ?
			measure_row(measure, show->window, WHOLE_NODE).traffic.interval_ns :
			figure_value(measure, show->window, show->figures, PMCGATE_ALL, PMCGATE_ALL)
				.interval_ns;
	FILE *file = show->out->file;

	fprintf(file, "%s, %.3f s", measure->host, (double)interval_ns / NS_PER_S);
	if (show->window == PMCGATE_LAST)
		fprintf(file, " to %s", time_of_day(measure->sampled_ns));
	if (scope->nr_cpus) {
		struct unit_set cpus = { 0 };
		char *list;

		for (size_t i = 0; i < scope->nr_cpus; i++)
			cpus.has[scope->cpus[i].unit] = true;
		list = format_units(&cpus);
		fprintf(file, "; events of all that ran on CPU %s", list);
		free(list);
	} else if (scope->nr_events && measure->of_command) {
		fputs("; events of the command and its descendants, on any CPU", file);
	}
	fputs("\n\n", file);
}

int show_tables(struct show *show)
{
	const struct measure *measure = show->measure;

	/* A log of DRAM alone is one long table. */
	if (show->window == PMCGATE_LAST && !show->nr_figures && !show->bars) {
		dram_rows(show, time_of_day(measure->sampled_ns));
		return out_flush(show->out);
	}

	if (out_end_table(show->out))
		return -1;
	if (show->window == PMCGATE_WHOLE)
		fputc('\n', show->out->file);
	heading(show);
	if (measure->nr_places) {
		dram_rows(show, NULL);
		if (end_table(show))
			return -1;
	}
	if (figure_tables(show) || (measure->nr_places && measure->split && comparison_table(show)))
		return -1;
	return out_flush(show->out);
}
