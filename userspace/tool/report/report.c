// SPDX-License-Identifier: MIT
#include <ftw.h>
#include <math.h>
#include <sys/param.h>
#include <unistd.h>

#include "../commands.h"
#include "plot.h"
#include "regions.h"

#define OPEN_DIRECTORIES	16
#define FILES_PER_PROGRESS	1000
#define ERASE_LINE		"\r\033[K"

/* An outlier is this many robust standard deviations, and this share, away from the median. */
#define OUTLIER_DEVIATIONS	3
#define OUTLIER_SHARE		0.1
#define DEVIATIONS_PER_MAD	1.4826
#define MIN_FOR_OUTLIERS	3

enum statistic { MINIMUM, MEDIAN, MAXIMUM, SUM, NR_STATISTICS };

struct statistics {
	double rates[NR_STATISTICS][NR_DIRECTIONS];	/* MB/s; NAN if no row has one */
	size_t count;					/* of the rows that are whole */
};

/* nftw() passes no context. */
static struct {
	const struct options *options;
	struct names counted_files;	/* of regions, which would add up twice */
	const struct stat *file;
	struct stat output;		/* may lie among the results, and is still empty */
	enum { UNDECIDED, FIRST_TIME, AGAIN } visit;
	bool has_runs;			/* the current file */
	size_t nr_files;
	size_t nr_events;
	bool progress;
	bool damaged;
} walk;

static bool file_counted_before(void)
{
	if (walk.visit == UNDECIDED) {
		char *id = text_of("%jx:%jx", (uintmax_t)walk.file->st_dev,
				   (uintmax_t)walk.file->st_ino);

		walk.visit = names_find(&walk.counted_files, id) ? AGAIN : FIRST_TIME;
		names_get(&walk.counted_files, id, sizeof(char *));
		free(id);
	}
	return walk.visit == AGAIN;
}

static int take_line(const json_t *line, const char *type)
{
	struct row row;

	if (streq(type, "region"))
		return file_counted_before() ? 0 : regions_add(line);
	walk.has_runs = true;
	if (streq(type, "start"))
		return merge_start(line);
	if (streq(type, "failure"))
		return merge_failure(line);
	if (streq(type, "event")) {
		walk.nr_events++;
		return 0;
	}
	if (!streq(type, "dram"))
		return fail("not a line of run, watch or a region");
	if (merge_dram(line, &row))
		return -1;
	if (walk.options->plot)
		plot_add(&row);
	return 0;
}

static int take_path(const char *path, const struct stat *info, int kind, struct FTW *where)
{
	bool named = !where->level;
	enum file_state state = FILE_DAMAGED;
	FILE *file;

	if (kind == FTW_D || (kind == FTW_F && !named && !S_ISREG(info->st_mode)))
		return 0;
	if (kind == FTW_F && !named && info->st_dev == walk.output.st_dev &&
	    info->st_ino == walk.output.st_ino)
		return 0;
	walk.file = info;
	walk.visit = UNDECIDED;
	walk.has_runs = false;
	merge_begin_file(path);
	file = fopen(path, "re");
	if (file) {
		state = results_read(file, path, named, take_line);
		fclose(file);
	} else {
		complain("cannot read %s: %s", path, strerror(errno));
	}
	walk.damaged |= state == FILE_DAMAGED;
	/* A file that was lost before its first line could be of either kind. */
	if (state != FILE_WHOLE && (walk.visit != UNDECIDED || !walk.has_runs))
		regions_spoil();
	merge_end_file(walk.visit == UNDECIDED || walk.has_runs ? state : FILE_WHOLE);
	if (!(++walk.nr_files % FILES_PER_PROGRESS) && walk.progress)
		fprintf(stderr, ERASE_LINE "%zu files read\r", walk.nr_files);
	return 0;
}

static int compare_reals(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* Sorts the values. */
static double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_reals);
	return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

/* NAN unless the row is whole: a partial one would pass for a slow node. */
static double whole_rate(const struct row *row, enum direction direction)
{
	double rates[NR_DIRECTIONS];

	row_rates(row, rates);
	return row->traffic.status < PMCGATE_PARTIAL && isfinite(rates[direction]) ? rates[direction] : NAN;
}

static struct statistics analyse(struct summary *summaries, size_t count)
{
	double *values = zalloc(count, sizeof(*values)), median, limit;
	struct statistics statistics;
	size_t n = 0;

	for (enum direction direction = READS; direction <= BOTH; direction++) {
		double sum = 0;

		n = 0;
		for (size_t i = 0; i < count; i++) {
			values[n] = whole_rate(&summaries[i].row, direction);
			if (!isnan(values[n]))
				sum += values[n++];
			else if (!isnan(whole_rate(&summaries[i].row, BOTH)))
				sum = NAN;
		}
		statistics.rates[MEDIAN][direction] = median_of(values, n);
		statistics.rates[MINIMUM][direction] = n ? values[0] : NAN;
		statistics.rates[MAXIMUM][direction] = n ? values[n - 1] : NAN;
		statistics.rates[SUM][direction] = n ? sum : NAN;
	}
	statistics.count = n;

	median = statistics.rates[MEDIAN][BOTH];
	for (size_t i = 0; i < n; i++)
		values[i] = fabs(values[i] - median);
	limit = MAX(OUTLIER_DEVIATIONS * DEVIATIONS_PER_MAD * median_of(values, n),
		    OUTLIER_SHARE * median);
	for (size_t i = 0; n >= MIN_FOR_OUTLIERS && i < count; i++) {
		double distance = whole_rate(&summaries[i].row, BOTH) - median;

		summaries[i].outlier = (distance > limit) - (distance < -limit);
	}
	free(values);
	return statistics;
}

static const char *outlier_name(const struct summary *summary)
{
	return !summary->outlier ? NULL : summary->outlier > 0 ? "high" : "low";
}

static void out_summary(struct out *out, const struct summary *summary, bool split, bool sockets)
{
	const struct row *row = &summary->row;
	double rates[NR_DIRECTIONS];

	result_begin(out, "node");
	if (out->format == FORMAT_TABLE) {
		row_rates(row, rates);
		out_text(out, "host", row->host);
		if (sockets)
			out_index(out, "socket", row->place.socket);
		out_real(out, "seconds", row->traffic.time_ns ? (double)row->traffic.interval_ns / NS_PER_S : NAN,
			 3);
		row_out_volumes(out, row, split);
		out_real(out, "total MB/s", rates[BOTH], 1);
		out_text(out, "status", row_status(row));
	} else {
		row_out(out, row, !split);
	}
	if (out->format == FORMAT_JSON) {
		out_text(out, "outlier", outlier_name(summary));
		out_text(out, "reason", summary->node->failure);
	}
	out_end_row(out);
}

static void out_statistics(struct out *out, const struct statistics *statistics, size_t count,
			   bool split)
{
	static const char *const names[] = { "minimum", "median", "maximum", "sum" };
	static const char *const keys[] = { "read_mb_s", "write_mb_s", "total_mb_s" };
	char *heading = text_of("over %zu of %zu", statistics->count, count);

	for (enum statistic which = MINIMUM; which < NR_STATISTICS; which++) {
		result_begin(out, "statistic");
		if (out->format == FORMAT_TABLE) {
			out_text(out, heading, names[which]);
			row_out_rates(out, statistics->rates[which], split);
		} else {
			out_text(out, "statistic", names[which]);
			for (enum direction direction = READS; direction <= BOTH; direction++)
				out_real(out, keys[direction], statistics->rates[which][direction],
					 3);
			out_uint(out, "over", statistics->count);
			out_uint(out, "of", count);
		}
		out_end_row(out);
	}
	out_finish(out);
	free(heading);
}

/* So that nobody has to search a thousand rows for them. */
static void out_exceptions(struct out *out, const struct summary *summaries, size_t count)
{
	for (const struct summary *summary = summaries; summary < summaries + count; summary++) {
		const struct row *row = &summary->row;
		char *name;

		if (!summary->outlier && row->traffic.status < PMCGATE_PARTIAL)
			continue;
		name = row->place.socket < 0 ? text_of("%s", row->host) :
					       text_of("%s %s", row->host, place_name(row->place));
		out_text(out, "look at", name);
		out_text(out, "because", summary->outlier ? "outlying" : row_status(row));
		out_text(out, "detail",
			 summary->outlier ? outlier_name(summary) : summary->node->failure);
		out_end_row(out);
		free(name);
	}
	if (out->used)
		fputc('\n', out->file);
	out_finish(out);
}

static void out_nodes(struct out *out, const struct summary *summaries, size_t count,
		      const struct statistics *statistics)
{
	bool split = true, table = out->format == FORMAT_TABLE;

	for (size_t i = 0; i < count; i++)
		if (has_value(summaries[i].row.traffic.status) &&
		    summaries[i].row.traffic.read_bytes == PMCGATE_NO_VALUE)
			split = false;
	for (size_t i = 0; i < count; i++)
		out_summary(out, &summaries[i], split, walk.options->per == PER_SOCKET);
	out_finish(out);
	if (table)
		fputc('\n', out->file);
	if (out->format != FORMAT_CSV)
		out_statistics(out, statistics, count, split);
	if (table)
		out_exceptions(out, summaries, count);
}

static void gather(const struct options *options)
{
	if (!options->nr_words)
		die("report needs the files or directories that 'pmcgate run --json -o' wrote");
	if (options->per > PER_SOCKET)
		die("report takes --per node or --per socket");
	if (options->expect && parse_hosts(options->expect, merge_expect))
		die("%s", failure());
	if (options->plot)
		plot_begin();

	walk.options = options;
	fstat(STDOUT_FILENO, &walk.output);
	walk.progress = isatty(STDERR_FILENO);
	for (size_t i = 0; i < options->nr_words; i++) {
		const char *path = streq(options->words[i], "-") ? "/dev/stdin" : options->words[i];

		if (nftw(path, take_path, OPEN_DIRECTORIES, 0))
			die("cannot read %s: %s", path, strerror(errno));
	}
	if (walk.progress && walk.nr_files >= FILES_PER_PROGRESS)
		fputs(ERASE_LINE, stderr);
	if (walk.nr_events)
		complain("left out %zu line%s of core events, since ranks may share cores; regions give events that add up",
			 walk.nr_events, plural(walk.nr_events));
}

int cmd_report(const struct options *options)
{
	struct out out = out_to_stdout(options->format);
	struct statistics statistics;
	struct summary *summaries;
	bool with_nodes;
	size_t count;

	gather(options);
	if (!regions_any() && (options->regions || !nodes.count)) {
		if (!walk.damaged)
			complain("found no %s in %zu file%s",
				 options->regions ? "regions" : "results", walk.nr_files,
				 plural(walk.nr_files));
		return EXIT_TOOL;
	}
	with_nodes = !options->regions && (nodes.count || out.format != FORMAT_CSV);
	summaries = merge_summaries(options->per == PER_SOCKET ? PER_SOCKET : PER_NODE, &count);
	statistics = analyse(summaries, count);

	with_nodes = with_nodes && count;
	if (with_nodes)
		out_nodes(&out, summaries, count, &statistics);
	if (regions_any() && with_nodes && out.format == FORMAT_CSV) {
		complain("CSV has one header: --regions gives the regions");
	} else if (regions_any()) {
		if (with_nodes && out.format == FORMAT_TABLE)
			putchar('\n');
		regions_out(&out);
	}
	if (options->plot)
		plot_write(options->plot, summaries, count);

	free(summaries);
	merge_free();
	regions_free();
	return walk.damaged ? EXIT_TOOL : EXIT_SUCCESS;
}
