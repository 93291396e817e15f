/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The real perf and the real pmcgate as child processes. Each counts from the return of its
 * start function until its stop function is called. A failure ends the test.
 */
#ifndef TOOLS_H
#define TOOLS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#define MAX_PERF_EVENTS 12

struct tool {
	pid_t pid;	/* 0 unless it runs */
	int input;
	FILE *output;
};

struct perf_figure {
	uint64_t count;
	bool multiplexed;
};

/* What pmcgate printed for the whole node. */
struct our_figure {
	uint64_t bytes;		/* read and written */
	bool ok;
};

/* @cpus is "-a" or "-C0". Stopping gives a figure for each of the @events, in their order. */
struct tool perf_stat_start(const char *cpus, const char *events);
void perf_stat_stop(struct tool *perf, struct perf_figure figures[MAX_PERF_EVENTS]);

struct tool run_start(void);
struct our_figure run_stop(struct tool *run);

struct tool watch_start(void);
struct our_figure watch_stop(struct tool *watch);

#endif
