// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <ftw.h>
#include <sys/param.h>
#include <unistd.h>

#include "gather.h"
#include "merge.h"
#include "plot.h"
#include "programs.h"
#include "records.h"
#include "regions.h"

#define OPEN_DIRECTORIES	16
#define FILES_PER_PROGRESS	1000
#define ERASE_LINE		"\r\033[K"

/* Neither nftw() nor scan_file() passes a context. */
static struct gathered gathered;
static uint64_t only_since_ns;
static struct stat output;	/* may lie among the results, and is still empty */
static struct {
	const char *path;
	bool has[NR_SOURCES];
	bool has_report;
	enum { LINE_UNNUMBERED, LINE_NEW, LINE_DEALT_WITH } line;	/* the one at hand */
} file;

/* Notes a line of run or watch. @is_new says whether it has not been seen before. */
static int add_run_line(const json_t *line, struct origin *origin, bool *is_new)
{
	uint64_t number = UINT64_MAX, nr_lines = 0, time_ns = 0;
	struct process *process;

	file.has[FROM_RUN] = true;
	if (result_optional(line, "line", INT64_MAX, &number) ||
	    result_optional(line, "lines", INT64_MAX, &nr_lines) ||
	    result_optional(line, "time_ns", INT64_MAX, &time_ns) ||
	    steps_add(line, FROM_RUN, file.path, origin))
		return -1;
	process = origin->process;
	/* Lines without a number may come again: what overlaps in time counts once. */
	*is_new = !process || number == UINT64_MAX || number_set_add(&process->lines, number);
	if (process && number != UINT64_MAX)
		file.line = *is_new ? LINE_NEW : LINE_DEALT_WITH;
	if (process) {
		process->ended |= result_flag(line, "final");
		process->nr_lines = MAX(process->nr_lines, nr_lines);
		process->last_ns = MAX(process->last_ns, time_ns);
	}
	return 0;
}

static int take_dram(const json_t *line)
{
	struct dram_line dram;
	struct origin origin;
	struct node *node;
	bool is_new;

	if (merge_parse_dram(line, &dram) || add_run_line(line, &origin, &is_new))
		return -1;
	if (!is_new || records_wanted())
		return 0;
	node = merge_node(&origin);
	if (merge_dram(node, &dram))
		return -1;
	plot_add(node, &dram.row);
	return 0;
}

static int take_event(const json_t *line)
{
	bool adds_up = programs_want_event(line), is_new;
	struct event_line event;
	struct origin origin;

	if ((adds_up && programs_parse_event(line, &event)) || add_run_line(line, &origin, &is_new))
		return -1;
	if (is_new && adds_up)
		programs_add_event(&origin, &event);
	gathered.nr_events += is_new && !adds_up;
	return 0;
}

static int take_load(const json_t *line)
{
	const char *others = result_string(line, "others");
	struct origin origin;
	struct load load;
	uint64_t pid;
	bool is_new;

	if (result_uint(line, "pid", &pid) || result_uint(line, "interval_ns", &load.window_ns) ||
	    result_load(line, &load) || add_run_line(line, &origin, &is_new))
		return -1;
	if (is_new)
		programs_add_load(&origin, load);
	if (others)
		points_add_others(origin.member->name, others);
	return 0;
}

/* One that a run has stored, or one that `pmcgate peak` has printed. */
static int take_peak(const json_t *line)
{
	struct origin origin = { 0 };
	const char *host;
	bool is_new;

	if (result_text(line, "host", &host) ||
	    (json_object_get(line, "pid") && add_run_line(line, &origin, &is_new)))
		return -1;
	return points_add_peak(line, host, origin.step);
}

static int take_start(const json_t *line)
{
	struct origin origin;
	bool is_new;

	if (add_run_line(line, &origin, &is_new))
		return -1;
	merge_node(&origin);
	return 0;
}

static int take_failure(const json_t *line)
{
	bool of_regions = streq(result_string(line, "of") ?: "", "regions"), is_new;
	struct origin origin;
	const char *reason;

	if (result_text(line, "reason", &reason))
		return -1;
	if (of_regions) {
		file.has[FROM_REGIONS] = true;
		if (steps_add(line, FROM_REGIONS, file.path, &origin))
			return -1;
		regions_failure(origin.step, origin.member->name, reason);
	} else {
		if (add_run_line(line, &origin, &is_new))
			return -1;
		merge_failure(merge_node(&origin), reason);
	}
	return 0;
}

static int add_region(const struct region_line *line)
{
	if (!records_wanted())
		return regions_add(line);
	records_print(line->json);
	return 0;
}

static int take_region(const json_t *line)
{
	file.has[FROM_REGIONS] = true;
	file.line = LINE_DEALT_WITH;
	return region_lines_add(line, file.path, add_region);
}

static int take_no_regions(const json_t *line)
{
	struct origin origin;

	file.has[FROM_REGIONS] = true;
	if (steps_add(line, FROM_REGIONS, file.path, &origin))
		return -1;
	if (origin.process)
		origin.process->ended = true;
	return 0;
}

static int take_report(const json_t *line)
{
	(void)line;
	file.has_report = true;
	file.line = LINE_DEALT_WITH;
	return 0;
}

static bool started_here(const json_t *line)
{
	return streq(result_string(line, "host") ?: "", pmcgate_host()) &&
	       json_integer_value(json_object_get(line, "started_unix_ns")) >= (json_int_t)only_since_ns;
}

static int take_with(int (*take)(const json_t *line), const json_t *line)
{
	file.line = LINE_UNNUMBERED;
	if (take(line))
		return -1;
	if (records_wanted() && file.line == LINE_NEW)
		records_print(line);
	else if (records_wanted() && file.line == LINE_UNNUMBERED)
		records_print_once(line);
	return 0;
}

static int take_line(const json_t *line, const char *type)
{
	static const struct {
		const char *type;
		int (*take)(const json_t *line);
	} types[] = {
		{ "dram", take_dram },
		{ "region", take_region },
		{ "event", take_event },
		{ "load", take_load },
		{ "peak", take_peak },
		{ "start", take_start },
		{ "failure", take_failure },
		{ "no_regions", take_no_regions },
		{ "node", take_report },
		{ "statistic", take_report },
		{ "region_total", take_report },
		{ "region_event", take_report },
		{ "event_total", take_report },
		{ "imbalance", take_report },
		{ "roofline", take_report },
	};

	if (only_since_ns && !started_here(line))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (streq(type, types[i].type))
			return take_with(types[i].take, line);
	return fail("'%.40s' is not a type of line that run, watch or regions write", type);
}

void gather_only_here(uint64_t since_unix_ns)
{
	only_since_ns = since_unix_ns;
	steps_expect_nothing();
}

/* A negative @fd stands for a file that cannot be opened, with the reason in errno. */
void gather_file(int fd, const char *path, bool named)
{
	enum file_state state = FILE_DAMAGED;

	if (fd < 0)
		complain("cannot read %s: %s", path, strerror(errno));
	file = (typeof(file)){ .path = path };
	hosts_begin_file(path);
	if (fd >= 0)
		state = scan_file(fd, path, take_line);
	if (file.has_report)
		complain("%s: passed over the lines of an earlier report", path);
	if (named && state > FILE_DAMAGED)
		state = FILE_DAMAGED;
	hosts_end_file(state, file.has[FROM_RUN], file.has[FROM_REGIONS]);
	gathered.damaged |= state == FILE_DAMAGED;
	gathered.nr_files++;
}

static int take_path(const char *path, const struct stat *info, int kind, struct FTW *where)
{
	bool named = !where->level;
	int fd;

	if (kind == FTW_D)
		return 0;
	if (kind == FTW_F && !named && info->st_dev == output.st_dev && info->st_ino == output.st_ino)
		return 0;
	if (kind == FTW_F && !named && !S_ISREG(info->st_mode)) {
		complain("%s: passed over: not a regular file", path);
		return 0;
	}
	fd = open(path, O_RDONLY | O_CLOEXEC);
	gather_file(fd, path, named);
	if (fd >= 0)
		close(fd);
	if (!(gathered.nr_files % FILES_PER_PROGRESS) && isatty(STDERR_FILENO))
		fprintf(stderr, ERASE_LINE "%zu files read\r", gathered.nr_files);
	return 0;
}

void gather_path(const char *path)
{
	if (!gathered.nr_files)
		fstat(STDOUT_FILENO, &output);
	if (nftw(path, take_path, OPEN_DIRECTORIES, 0))
		die("cannot read %s: %s", path, strerror(errno));
}

struct gathered gather_finish(void)
{
	if (gathered.nr_files >= FILES_PER_PROGRESS && isatty(STDERR_FILENO))
		fputs(ERASE_LINE, stderr);
	if (region_lines_finish(add_region)) {
		complain("%s", failure());
		gathered.damaged = true;
	}
	hosts_find_losses();
	steps_finish();
	return gathered;
}

void gather_free(void)
{
	merge_free();
	programs_free();
	regions_free();
	points_forget_peaks();
	steps_free();
	hosts_free();
	gathered = (struct gathered){ 0 };
}
