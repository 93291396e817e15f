// SPDX-License-Identifier: MIT
/*
 * pmcgate roofline: `run` with FLOPs and DRAM, for the command and its regions, and then the
 * part of `report` that judges them. The two meet in a file of results.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "../../common/launch.h"
#include "../../lib/figures.h"
#include "../commands.h"
#include "../measure.h"
#include "../peak/cache.h"
#include "../peak/peak.h"
#include "analysis.h"
#include "gather.h"
#include "programs.h"
#include "regions.h"
#include "../run.h"

static char *temporary;

static void remove_temporary(void)
{
	if (temporary)
		unlink(temporary);
}

static char *events_to_count(const char *chosen)
{
	for_each_figure(figure)
		if (figure->kind == FIGURE_PER_BYTE && !strcasecmp(chosen ?: "flops", figure->inputs[0]))
			return text_of("%s,dram", figure->inputs[0]);
	die("roofline takes -e flops, flops-dp or flops-sp, not '%s'; count other events with 'pmcgate run'", chosen);
}

/* Before the peak and the command cost any time: fails unless FLOPs and DRAM can both be counted. */
static int check_countable(const struct options *options)
{
	struct measure measure;
	int err = measure_open(&measure, options);

	if (!err && (pmcgate_meter_error(measure.meter, PMCGATE_WHOLE, measure.scope->events[0]) ||
		     pmcgate_meter_error(measure.meter, PMCGATE_WHOLE, "dram")))
		err = fail("%s", pmcgate_error());
	measure_close(&measure);
	return err;
}

/* Alone on its node, it measures the peak if none is kept. Without one, the command still runs. */
static struct peak *find_peaks(size_t *count)
{
	struct peak *peaks = cache_load_for_caller(count), peak;

	if (*count)
		return peaks;
	if (shares_node_with_ranks()) {
		complain("no peak is kept for this kind of node, and ranks that share one cannot measure it: " ONE_PEAK_A_NODE);
		return NULL;
	}
	if (!isatty(STDERR_FILENO))
		complain("measuring this node's peak first, which takes about ten seconds");
	if (peak_measure(&peak))
		complain("%s", failure());
	else
		*APPEND(peaks, *count) = peak;
	return peaks;
}

static const char *make_temporary(void)
{
	const char *directory = env_text("TMPDIR") ?: "/tmp";
	int fd;

	temporary = text_of("%s/pmcgate-roofline.XXXXXX", directory);
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		die("cannot create a file for the results in %s: %s; give one with -o, or set TMPDIR", directory,
		    strerror(errno));
	close(fd);
	atexit(remove_temporary);
	return temporary;
}

/* The file that -o names, as a pattern that means the same to every process in every directory. */
static char *fixed_pattern(const char *pattern, char **path)
{
	char *directory, *fixed, *at;

	if (pmcgate_path_expand(pattern, path))
		die("%s", pmcgate_error());
	directory = **path == '/' ? NULL : get_current_dir_name();
	if (directory) {
		char *relative = *path;

		*path = text_of("%s/%s", directory, relative);
		free(relative);
		free(directory);
	}
	at = fixed = zalloc(2 * strlen(*path) + 1, 1);
	for (const char *from = *path; *from; from++) {
		if (*from == '%')
			*at++ = '%';
		*at++ = *from;
	}
	return fixed;
}

static void check_output(const char *path)
{
	struct stat info;

	if (streq(basename(path), "-") || (!stat(path, &info) && !S_ISREG(info.st_mode)))
		die("roofline reads its results back, so -o takes a regular file; --json prints the figures");
}

/* Other runs of the job may share the file. */
static void judge(const struct options *options, const char *path, uint64_t since_unix_ns)
{
	/* With -o, the format is the file's. */
	struct out out = {
		.file = stderr, .path = "standard error", .format = options->output ? FORMAT_TABLE : options->format,
	};
	struct summary *summaries;
	struct points points;
	size_t count;
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	gather_only_here(since_unix_ns);
	gather_file(fd, path, true);
	if (fd >= 0)
		close(fd);
	gather_finish();
	summaries = merge_summaries(PER_NODE, &count);
	programs_finish(false);
	regions_finish(false);
	points = analysis_points(summaries, count);
	if (points.count && out.format == FORMAT_TABLE)
		fputc('\n', stderr);
	points_out(&out, points.points, points.count);
	if (out.format != FORMAT_CSV)
		analysis_out_imbalance(&out);
	points_free(&points);
	free(summaries);
	gather_free();
}

/* Ranks that share a node can be judged only together. */
static void refer_to_report(const struct options *options)
{
	if (options->output && pmcgate_rank() > 0)
		return;
	complain("ranks that share a node are judged together: %s'pmcgate report' gives the verdict",
		 options->output ? "" : "store their results, as with -o out.%j/%h.%r.json, and ");
}

int cmd_roofline(const struct options *options)
{
	bool shared = shares_node_with_ranks();
	char *path = NULL, *pattern = NULL;
	struct options run = *options;
	struct peak *peaks = NULL;
	/* The verdict says what else ran, and no advice belongs in the midst of CSV or JSON. */
	unsigned int explained = !options->output && options->format != FORMAT_TABLE ? ~0U : 1U << PMCGATE_SHARED;
	uint64_t since_unix_ns;
	size_t nr_peaks = 0;
	int status;

	if (!options->command)
		die("roofline needs a command, as in 'pmcgate roofline -- ./app'");
	if (options->output && options->format == FORMAT_CSV)
		die("-o stores JSON Lines, for 'pmcgate report'; leave it out to print CSV");
	run.events = events_to_count(options->events);
	if (options->output || !shared) {
		run.output = options->output ?: make_temporary();
		run.format = FORMAT_JSON;
		pattern = fixed_pattern(run.output, &path);
		check_output(path);
		setenv("PMCGATE_OUTPUT", pattern, true);
	}
	setenv("PMCGATE_EVENTS", run.events, true);

	if (!check_countable(&run))
		peaks = find_peaks(&nr_peaks);
	else if (!run_is_in_job())
		die("%s", failure());
	since_unix_ns = clock_ns(CLOCK_REALTIME);
	status = run_command(&run, &(struct run_extras){ peaks, nr_peaks, explained });
	if (shared)
		refer_to_report(options);
	else
		judge(options, path, since_unix_ns);
	free(run.events);
	free(peaks);
	free(pattern);
	free(path);
	return status;
}
