// SPDX-License-Identifier: MIT
/* Metrics for node_exporter's textfile collector. */
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "export_events.h"
#include "metrics.h"
#include "process.h"

#define DEFAULT_INTERVAL_NS	(15 * NS_PER_S)
/* The Slurm prolog keeps a file UID/JOB there for each job on the node. */
#define JOB_FILES		"/run/pmcgate-jobs/*/*"

struct series {
	char labels[80];
	struct pmcgate_traffic total;	/* the bytes so far, and the last interval's status */
	uint64_t disturbances;
};

struct export {
	const char *path;
	struct measure measure;
	struct series *series;		/* one for each channel */
	size_t nr_series;
	struct event_totals events;
	uint64_t started_ns;		/* since 1970 */
	bool up;
};

static void write_bytes(FILE *file, const struct export *export, enum direction direction)
{
	static const char *const metrics[NR_DIRECTIONS][2] = {
		{ "dram_read_bytes_total", "Bytes read from DRAM." },
		{ "dram_write_bytes_total", "Bytes written to DRAM." },
		{ "dram_bytes_total", "Bytes read from and written to DRAM." },
	};
	const char *name = metrics[direction][0];

	metrics_family(file, name, "counter", metrics[direction][1]);
	for (size_t i = 0; i < export->nr_series; i++)
		if (BYTES(&export->series[i].total, direction) != PMCGATE_NO_VALUE)
			fprintf(file, "pmcgate_%s{%s} %" PRIu64 "\n", name,
				export->series[i].labels, BYTES(&export->series[i].total, direction));
}

static int compare_jobs(const void *a, const void *b)
{
	return strverscmp(basename(*(char *const *)a), basename(*(char *const *)b));
}

static void write_jobs(FILE *file)
{
	glob_t jobs;

	if (glob(JOB_FILES, GLOB_NOSORT, NULL, &jobs))
		return;
	qsort(jobs.gl_pathv, jobs.gl_pathc, sizeof(*jobs.gl_pathv), compare_jobs);
	metrics_family(file, "job_info", "gauge", "1 for each Slurm job on the node.");
	for (size_t i = 0; i < jobs.gl_pathc; i++) {
		if (i && !compare_jobs(&jobs.gl_pathv[i - 1], &jobs.gl_pathv[i]))
			continue;
		fputs("pmcgate_job_info{jobid=", file);
		metrics_label_value(file, basename(jobs.gl_pathv[i]));
		fputs("} 1\n", file);
	}
	globfree(&jobs);
}

static void write_metrics(FILE *file, const struct export *export)
{
	const struct series *end = export->series + export->nr_series;

	metrics_family(file, "up", "gauge", "1 if every channel was measured in the last interval.");
	fprintf(file, "pmcgate_up %d\n", export->up);
	if (!export->measure.sampled_ns)
		return;
	metrics_family(file, "start_timestamp_seconds", "gauge",
		       "When the exporter started; traffic before that may be missing from the totals.");
	fprintf(file, "pmcgate_start_timestamp_seconds %.3f\n", (double)export->started_ns / NS_PER_S);
	metrics_family(file, "last_sample_timestamp_seconds", "gauge",
		       "When the counters were read; it stands still if the exporter is gone.");
	fprintf(file, "pmcgate_last_sample_timestamp_seconds %.3f\n",
		(double)export->measure.sampled_ns / NS_PER_S);
	for (enum direction direction = READS; direction <= BOTH; direction++)
		write_bytes(file, export, direction);

	metrics_family(file, "dram_status", "gauge", "1, labelled with the last interval's status.");
	for (const struct series *series = export->series; series < end; series++)
		fprintf(file, "pmcgate_dram_status{%s,status=\"%s\"} 1\n", series->labels,
			pmcgate_status_name(series->total.status));
	metrics_family(file, "dram_disturbed_intervals_total", "counter",
		       "Intervals whose bytes are incomplete because another tool had the counters.");
	for (const struct series *series = export->series; series < end; series++)
		fprintf(file, "pmcgate_dram_disturbed_intervals_total{%s} %" PRIu64 "\n",
			series->labels, series->disturbances);
	event_totals_write(file, &export->events);
	write_jobs(file);
}

/* The collector reads only *.prom, so it never sees the file that is being written. */
static int replace_file(const struct export *export)
{
	char *temporary = text_of("%s.XXXXXX", export->path);
	int fd = mkstemp(temporary), err = 0;
	struct stat old;

	if (!stat(export->path, &old) && !S_ISREG(old.st_mode))
		err = fail("%s is not a regular file; name a file like pmcgate.prom", export->path);
	if (fd >= 0 && !err) {
		FILE *file = need(fdopen(fd, "w"));
		bool lost;

		write_metrics(file, export);
		lost = ferror(file) || fchmod(fd, 0644);
		if (fclose(file) || lost || rename(temporary, export->path))
			err = fail("cannot write %s: %s", export->path, strerror(errno));
	} else if (!err) {
		err = fail("cannot create a file beside %s: %s", export->path, strerror(errno));
	}
	if (err && fd >= 0)
		unlink(temporary);
	/* No metrics are better than frozen ones. */
	if (err && !stat(export->path, &old) && S_ISREG(old.st_mode))
		unlink(export->path);
	free(temporary);
	return err;
}

static bool is_printed(const struct export *export)
{
	return streq(export->path, "-");
}

static void publish(const struct export *export)
{
	struct out out = out_to_stdout(FORMAT_TABLE);

	if (is_printed(export)) {
		write_metrics(stdout, export);
		out_finish(&out);
	} else if (replace_file(export)) {
		die("%s", failure());
	}
}

static void add_series(struct export *export, const struct pmcgate_channel_info *channel)
{
	struct series *series = APPEND(export->series, export->nr_series);
	char *at = series->labels;

	*series = (struct series){ .total = NO_TRAFFIC(PMCGATE_OK) };
	at += sprintf(at, "socket=\"%u\"", channel->socket);
	if (channel->controller >= 0)
		at += sprintf(at, ",controller=\"%d\"", channel->controller);
	if (channel->channel >= 0)
		sprintf(at, ",channel=\"%d\"", channel->channel);
}

/* Exact channels show the module's own totals, which outlast this process. */
static void update(struct export *export, bool first)
{
	const struct measure *measure = &export->measure;
	enum pmcgate_status node = measure_row(measure, PMCGATE_LAST, WHOLE_NODE).traffic.status;

	/* A first sample is too short for every rotated channel to have had a turn. */
	export->up = node < PMCGATE_PARTIAL || (first && node == PMCGATE_UNCOUNTED);
	event_totals_update(&export->events, measure, first);
	for (size_t i = 0; i < export->nr_series; i++) {
		uint32_t flags = measure->scope->channels[i].flags;
		struct series *series = &export->series[i];
		struct pmcgate_reading start, end;
		struct pmcgate_traffic traffic;

		pmcgate_meter_readings(measure->meter, PMCGATE_LAST, i, &start, &end);
		pmcgate_reading_diff(&start, &end, flags, &traffic);
		series->total.status = first ? end.status : traffic.status;
		series->disturbances += series->total.status == PMCGATE_DISTURBED;

		if (!has_value(end.status))
			continue;
		if (!(flags & PMCGATE_CHANNEL_ROTATED)) {
			series->total.read_bytes = end.read_bytes;
			series->total.write_bytes = end.write_bytes;
			series->total.total_bytes = end.total_bytes;
		} else if (series->total.total_bytes == PMCGATE_NO_VALUE) {
			series->total.total_bytes = 0;
		} else if (has_value(traffic.status)) {
			series->total.total_bytes += traffic.total_bytes;
		}
	}
}

/* Core events come on top of DRAM, and are the whole node's or nothing. */
static int open_meter(struct measure *measure, const struct options *options)
{
	struct options whole = *options;
	int err;

	if (!options->events || !pmcgate_events_need_cores(options->events))
		return measure_open(measure, options);
	whole.cpus = online_cpus();
	whole.events = text_of("dram,%s", options->events);
	err = whole.cpus ? measure_open(measure, &whole) : -1;
	free(whole.events);
	free(whole.cpus);
	return err;
}

/* Returns 1 if it was told to stop, and -1 on failure. */
static int keep_file(struct export *export, const struct options *options)
{
	uint64_t interval_ns = options->interval_ns ? options->interval_ns : DEFAULT_INTERVAL_NS;
	/* A reader of standard output takes one set of metrics, unless more were asked for. */
	uint64_t count = options->count ?: is_printed(export) && !options->interval_ns;
	uint64_t deadline = now_ns();
	struct measure *measure = &export->measure;

	if (open_meter(measure, options) || measure_start(measure))
		return -1;
	leave_isolated_cpus();
	for (size_t i = 0; i < measure->scope->nr_channels; i++)
		add_series(export, &measure->scope->channels[i]);
	event_totals_init(&export->events, measure);

	for (uint64_t done = 0;;) {
		int stop = done ? measure_wait(measure, deadline) : 0;

		/* Prometheus compares our times with its own, so they follow a step of the clock. */
		measure->epoch_ns = clock_ns(CLOCK_REALTIME) - now_ns();
		if (stop < 0 || measure_sample(measure))
			return -1;
		update(export, !done);
		if (stop)
			return 1;
		publish(export);
		if (++done == count || out_reader_gone())
			return 0;
		deadline = next_deadline(deadline, interval_ns);
	}
}

int cmd_export(const struct options *options)
{
	static struct export export;
	int result;

	if (!options->textfile)
		die("export needs --textfile FILE, a .prom file in node_exporter's textfile directory, or - for standard output");
	export.path = options->textfile;
	export.started_ns = clock_ns(CLOCK_REALTIME);
	stop_signals_hold();

	result = keep_file(&export, options);
	if (result < 0)
		complain("%s", failure());
	/* The counters stand still from here on, which must not pass for an idle node. */
	export.up = false;
	if (result)
		publish(&export);
	return result < 0 ? EXIT_TOOL : EXIT_SUCCESS;
}
