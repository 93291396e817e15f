// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "hardware.h"
#include "system.h"
#include "tools.h"

/* The measured command. It says that it has started, and ends with its input. */
#define READY	"ready"
#define COMMAND	"--", "busybox", "cat"

enum { TIME, INTERVAL, READ_BYTES = 6, WRITE_BYTES, STATUS, TOTAL_BYTES, COLUMNS };
enum { PERF_COUNT, PERF_SHARE = 4 };

static struct tool start(uid_t user, const char *const argv[])
{
	int input[2], output[2];
	struct tool tool;

	must(pipe2(input, O_CLOEXEC));
	must(pipe2(output, O_CLOEXEC));
	tool = (struct tool){ spawn(), input[1], fdopen(output[0], "r") };
	if (!tool.pid) {
		must(dup2(input[0], STDIN_FILENO));
		must(dup2(output[1], STDOUT_FILENO));
		must(dup2(output[1], STDERR_FILENO));
		pin(ALL_CPUS);
		become(ROOT);
		must(setresuid(user, user, user));
		execvp(argv[0], (char *const *)argv);
		err(EXIT_FAILURE, "%s", argv[0]);
	}
	close(input[0]);
	close(output[1]);
	return tool;
}

/* Splits the next line that begins with a figure. Returns false at the end. */
static bool next_row(const struct tool *tool, const char *cells[COLUMNS])
{
	static char line[512];
	char *rest = line;

	do
		if (!fgets(line, sizeof(line), tool->output))
			return false;
	while (!strchr("0123456789<", line[0]));
	for (int i = 0; i < COLUMNS; i++)
		cells[i] = strsep(&rest, ",\n") ?: "";
	return true;
}

static uint64_t number(const char *cell)
{
	return strtoull(cell, NULL, 10);
}

static struct tool start_around_command(uid_t user, const char *const argv[])
{
	struct tool tool = start(user, argv);
	char line[512] = "";

	must(dprintf(tool.input, READY "\n"));
	while (strcmp(line, READY "\n") != 0)
		if (!fgets(line, sizeof(line), tool.output))
			errx(EXIT_FAILURE, "%s ended early: %s", argv[0], line);
	return tool;
}

static void finish(struct tool *tool)
{
	int status = reap(tool->pid);

	if (status && status != 128 + SIGTERM)
		errx(EXIT_FAILURE, "a tool ended with status %d", status);
	(void)fclose(tool->output);
	tool->pid = 0;
}

struct tool perf_stat_start(const char *cpus, const char *events)
{
	hw_expect_outsider();
	return start_around_command(ROOT, (const char *[]){ "perf", "stat", "-x,", cpus, "-e",
							    events, COMMAND, NULL });
}

void perf_stat_stop(struct tool *perf, struct perf_figure figures[MAX_PERF_EVENTS])
{
	const char *cells[COLUMNS];

	memset(figures, 0, MAX_PERF_EVENTS * sizeof(*figures));
	close(perf->input);
	for (int i = 0; i < MAX_PERF_EVENTS && next_row(perf, cells); i++)
		figures[i] = (struct perf_figure){ number(cells[PERF_COUNT]),
						   strcmp(cells[PERF_SHARE], "100.00") != 0 };
	finish(perf);
}

static void add_row(struct our_figure *figure, const char *const cells[COLUMNS])
{
	figure->bytes += number(cells[TOTAL_BYTES]) ?:
			 number(cells[READ_BYTES]) + number(cells[WRITE_BYTES]);
	figure->ok &= !strcmp(cells[STATUS], "ok");
}

struct tool run_start(void)
{
	return start_around_command(ALICE,
				    (const char *[]){ "pmcgate", "run", "--csv", COMMAND, NULL });
}

struct our_figure run_stop(struct tool *run)
{
	struct our_figure figure = { .ok = true };
	const char *cells[COLUMNS];

	close(run->input);
	while (next_row(run, cells))
		add_row(&figure, cells);
	finish(run);
	return figure;
}

/* No traffic is ordered before this returns, so the rows of the first sample add nothing. */
struct tool watch_start(void)
{
	struct tool watch = start(ALICE, (const char *[]){ "pmcgate", "watch", "--csv", "-I", "50ms",
							   NULL });
	const char *cells[COLUMNS];

	if (!next_row(&watch, cells))
		errx(EXIT_FAILURE, "pmcgate watch printed nothing");
	return watch;
}

/* Adds up its rows, until one comes whose interval began after this call. */
struct our_figure watch_stop(struct tool *watch)
{
	struct our_figure figure = { .ok = true };
	const char *cells[COLUMNS];
	uint64_t last = 0, before_last = 0;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	while (before_last < now.tv_sec * NS_PER_S + now.tv_nsec) {
		if (!next_row(watch, cells))
			errx(EXIT_FAILURE, "pmcgate watch ended early");
		if (number(cells[TIME]) != last)
			before_last = last;
		last = number(cells[TIME]);
		add_row(&figure, cells);
	}
	must(kill(watch->pid, SIGTERM));
	while (next_row(watch, cells))
		;
	close(watch->input);
	finish(watch);
	return figure;
}
