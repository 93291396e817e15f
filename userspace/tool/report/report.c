// SPDX-License-Identifier: MIT
/* pmcgate report: reads the files, refuses what does not belong together, and prints. */
#include "../commands.h"
#include "analysis.h"
#include "chart.h"
#include "gather.h"
#include "nodes.h"
#include "plot.h"
#include "programs.h"
#include "records.h"
#include "regions.h"

static struct gathered gather_all(const struct options *options)
{
	if (!options->nr_words)
		die("report needs the files or directories that 'pmcgate run --json -o' wrote");
	for (size_t i = 0; i < options->nr_words; i++)
		gather_path(streq(options->words[i], "-") ? "/dev/stdin" : options->words[i]);
	return gather_finish();
}

/* Nothing is added up, so any jobs may be mixed. */
static int print_records(const struct options *options)
{
	struct gathered gathered;
	size_t count;

	if (options->per || options->plot || options->roofline || options->expect || options->regions ||
	    options->format == FORMAT_CSV)
		die("--records prints the lines as they are, and takes no other option");
	merge_keep_steps_apart();
	records_begin();
	gathered = gather_all(options);
	count = records_end();
	if (!count && !gathered.damaged)
		complain("found no results in %zu file%s", gathered.nr_files, plural(gathered.nr_files));
	gather_free();
	return gathered.damaged || !count ? EXIT_TOOL : EXIT_SUCCESS;
}

static struct gathered read_files(const struct options *options)
{
	struct gathered gathered;

	if (options->per > PER_SOCKET && options->per != PER_STEP)
		die("report takes --per node, socket or step");
	if (options->expect && parse_hosts(options->expect, merge_expect))
		die("%s", failure());
	if (options->per == PER_STEP)
		merge_keep_steps_apart();
	if (options->plot)
		plot_begin();

	gathered = gather_all(options);
	if ((options->per != PER_STEP && steps_check_one_job()) || steps_check_one_run())
		die("%s", failure());
	if (gathered.nr_events)
		complain("left out %zu line%s of core events, since they are those of CPUs, which ranks may share; without -p and --per core, run gives events that add up",
			 gathered.nr_events, plural(gathered.nr_events));
	if (options->regions)
		programs_free();
	programs_finish(options->per == PER_STEP);
	regions_finish(options->per == PER_STEP);
	return gathered;
}

/* What CSV has no columns for. @follows says that something stands above it. */
static void out_analysis(struct out *out, const struct points *points, bool follows)
{
	bool table = out->format == FORMAT_TABLE;

	if (out->format == FORMAT_CSV) {
		if (programs_any())
			complain("CSV has one header: --json gives the commands' events");
		return;
	}
	if (programs_any()) {
		if (table && follows)
			putchar('\n');
		programs_out_events(out);
		out_finish(out);
	}
	if (table && points->count)
		putchar('\n');
	points_out(out, points->points, points->count);
	analysis_out_imbalance(out);
}

static int print_report(const struct options *options)
{
	struct out out = out_to_stdout(options->format);
	struct gathered gathered = read_files(options);
	bool sockets = options->per == PER_SOCKET, with_nodes;
	struct summary *summaries;
	struct points points;
	size_t count;

	if (!regions_any() && (options->regions || (!merge_any() && !programs_any()))) {
		regions_out(&out);
		if (!gathered.damaged)
			complain("found no %s in %zu file%s", options->regions ? "regions" : "results",
				 gathered.nr_files, plural(gathered.nr_files));
		return EXIT_TOOL;
	}
	with_nodes = !options->regions && (merge_any() || out.format != FORMAT_CSV);
	summaries = merge_summaries(sockets ? PER_SOCKET : PER_NODE, &count);

	with_nodes = with_nodes && count;
	if (with_nodes)
		nodes_out(&out, summaries, count, sockets);
	if (regions_any() && with_nodes && out.format == FORMAT_CSV) {
		complain("CSV has one header: --regions gives the regions");
	} else {
		if (regions_any() && with_nodes && out.format == FORMAT_TABLE)
			putchar('\n');
		regions_out(&out);
	}
	points = analysis_points(summaries, count);
	out_analysis(&out, &points, with_nodes || regions_any());
	if (options->plot)
		plot_write(options->plot, summaries, count);
	if (options->roofline && chart_write(options->roofline, points.points, points.count))
		die("no roofline to draw: %s", failure());

	points_free(&points);
	free(summaries);
	gather_free();
	return gathered.damaged ? EXIT_TOOL : EXIT_SUCCESS;
}

int cmd_report(const struct options *options)
{
	return options->records ? print_records(options) : print_report(options);
}
