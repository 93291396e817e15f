// SPDX-License-Identifier: MIT
/* pmcgate report: reads the files, refuses what does not belong together, and prints. */
#include "../commands.h"
#include "gather.h"
#include "nodes.h"
#include "plot.h"
#include "regions.h"

static struct gathered read_files(const struct options *options)
{
	struct gathered gathered;

	if (!options->nr_words)
		die("report needs the files or directories that 'pmcgate run --json -o' wrote");
	if (options->per > PER_SOCKET && options->per != PER_STEP)
		die("report takes --per node, socket or step");
	if (options->expect && parse_hosts(options->expect, merge_expect))
		die("%s", failure());
	if (options->per == PER_STEP)
		merge_keep_steps_apart();
	if (options->plot)
		plot_begin();

	for (size_t i = 0; i < options->nr_words; i++)
		gather_path(streq(options->words[i], "-") ? "/dev/stdin" : options->words[i]);
	gathered = gather_finish();
	if ((options->per != PER_STEP && steps_check_one_job()) || steps_check_one_run())
		die("%s", failure());
	if (gathered.nr_events)
		complain("left out %zu line%s of core events, since ranks may share cores; regions give events that add up",
			 gathered.nr_events, plural(gathered.nr_events));
	return gathered;
}

int cmd_report(const struct options *options)
{
	struct out out = out_to_stdout(options->format);
	struct gathered gathered = read_files(options);
	bool sockets = options->per == PER_SOCKET, with_nodes;
	struct summary *summaries;
	size_t count;

	if (!regions_any() && (options->regions || !merge_any())) {
		regions_out(&out, false);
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
		regions_out(&out, options->per == PER_STEP);
	}
	if (options->plot)
		plot_write(options->plot, summaries, count);

	free(summaries);
	gather_free();
	return gathered.damaged ? EXIT_TOOL : EXIT_SUCCESS;
}
