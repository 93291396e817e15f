// SPDX-License-Identifier: MIT
/* Trouble with measuring is reported, and never reaches the command. */
#include <sys/param.h>
#include <unistd.h>

#include "commands.h"
#include "destination.h"
#include "peak/cache.h"
#include "process.h"
#include "run.h"
#include "show.h"
#include "show_records.h"

/* How long a command gets to obey SIGTERM before the results so far are saved from SIGKILL. */
#define GRACE_NS	(500 * NS_PER_MS)

struct run {
	const struct options *options;
	struct out out;
	struct measure measure;
	struct show show;
	long start_bytes;	/* of the line that stands for the run until it has rows */
	bool has_rows;
	bool failed;		/* nothing is measured any more */
	bool lacking;		/* that, or DRAM is not measured or the results are not stored */
};

bool run_is_in_job(void)
{
	return pmcgate_job() || pmcgate_rank() >= 0;
}

static void note_failure(struct run *run, const char *reason, const char *consequence)
{
	complain("%s%s", reason, consequence);
	if (run->out.format == FORMAT_JSON && !ferror(run->out.file)) {
		show_failure(&run->out, reason);
		if (out_flush(&run->out))
			complain("%s", failure());
	}
	run->lacking = true;
}

static void stop_measuring(struct run *run, const char *reason, const char *consequence)
{
	note_failure(run, reason, consequence);
	measure_close(&run->measure);
	run->failed = true;
}

/* CSV and JSON get intervals, which add up; a table ends with the whole. */
static int report(struct run *run, bool last)
{
	bool whole = last && run->out.format == FORMAT_TABLE;

	if (measure_sample(&run->measure))
		return -1;
	if (!run->has_rows && run->options->output)
		destination_begin_rows(&run->out, run->start_bytes);
	run->has_rows = true;
	if ((!whole || run->options->interval_ns) && show_sample(&run->show, PMCGATE_LAST))
		return -1;
	return whole ? show_sample(&run->show, PMCGATE_WHOLE) : 0;
}

/* Returns when the command has ended, or early with -1 if measuring fails. */
static int follow(struct run *run)
{
	uint64_t interval_ns = run->options->interval_ns;
	uint64_t sample_ns = interval_ns ? now_ns() + interval_ns : NEVER;
	uint64_t rescue_ns = NEVER;
	int err = 0;

	while (!err) {
		uint64_t deadline = MIN(MIN(sample_ns, rescue_ns), run->measure.next_turn_ns);
		enum child_news news = child_wait(deadline);

		if (news == CHILD_ENDED) {
			run->show.final = true;
			return 0;
		}
		if (news == CHILD_TOLD_TO_END) {
			rescue_ns = MIN(rescue_ns, now_ns() + GRACE_NS);
		} else if (deadline == rescue_ns) {
			rescue_ns = NEVER;
			err = report(run, true);
		} else if (deadline == sample_ns) {
			err = report(run, false);
			sample_ns = next_deadline(sample_ns, interval_ns);
		} else {
			err = measure_take_turns(&run->measure);
		}
	}
	return err;
}

/* Lets a report name the node, should this process be killed before its first rows. */
static int announce(struct run *run)
{
	if (run->out.format != FORMAT_JSON || !run->options->output || !destination_is_own(&run->out))
		return 0;
	show_start(&run->out, run->show.pid);
	run->start_bytes = (long)run->out.used;
	return out_flush(&run->out);
}

/* A mistake in the request is refused before the command costs any time, except within a job. */
static void prepare(struct run *run)
{
	static char buffer[OUT_BUFFER_SIZE];
	const struct options *options = run->options;
	char *reason = NULL;

	if (measure_open(&run->measure, options))
		reason = text_of("%s", failure());
	if (run->measure.bad_request && !run_is_in_job())
		die("%s", failure());
	if (options->output && destination_open(&run->out, options->output)) {
		if (!run_is_in_job())
			die("%s", failure());
		complain("%s; the results go to standard error", failure());
	}
	setvbuf(run->out.file, buffer, _IOFBF, sizeof(buffer));

	if (!reason) {
		show_init(&run->show, &run->measure, &run->out, options->per);
		run->show.pid = getpid();
		if (pmcgate_meter_error(run->measure.meter, PMCGATE_WHOLE, "dram"))
			note_failure(run, pmcgate_error(), "; counting only core events");
		if (announce(run) || measure_start(&run->measure))
			reason = text_of("%s", failure());
		else if (run->out.format != FORMAT_JSON || run->out.file != stderr)
			show_reasons(&run->show);
	}
	if (reason)
		stop_measuring(run, reason, "; running the command unmeasured");
	free(reason);
}

int run_command(const struct options *options, const struct run_extras *extras)
{
	static struct run run;
	int status;

	run.options = options;
	run.out =
		(struct out){ .file = stderr, .path = "standard error", .format = options->format };
	prepare(&run);
	if (extras->nr_peaks)
		show_add_peaks(&run.show, extras->peaks, extras->nr_peaks);
	run.show.explained |= extras->explained;
	child_start(options->command);

	if (!run.failed && follow(&run))
		stop_measuring(&run, failure(), "; the command runs on unmeasured");
	status = child_finish();
	if (!run.failed && report(&run, true))
		stop_measuring(&run, failure(), "");
	/* Network file systems report a full disk only now. */
	if (run.out.file != stderr && run.out.file != stdout && fclose(run.out.file) &&
	    !run.failed) {
		complain("cannot write to %s: %s", run.out.path, strerror(errno));
		run.lacking = true;
	}

	/* Launchers and batch scripts end a job when one part of it fails. */
	return run.lacking && !status && !run_is_in_job() ? EXIT_TOOL : status;
}

int cmd_run(const struct options *options)
{
	struct peak *peaks = NULL;
	size_t nr_peaks = 0;
	int status;

	if (!options->command)
		die("run needs a command, as in 'pmcgate run -- ./app'");
	measure_check_options(options);
	if (options->format == FORMAT_JSON && options->events && strcasestr(options->events, "flops"))
		peaks = cache_load_for_caller(&nr_peaks);
	status = run_command(options, &(struct run_extras){ peaks, nr_peaks, 0 });
	free(peaks);
	return status;
}
