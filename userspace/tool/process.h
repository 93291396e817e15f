/* SPDX-License-Identifier: MIT */
/* Time, signals and the wrapped command. */
#ifndef TOOL_PROCESS_H
#define TOOL_PROCESS_H

#include "parse.h"

#define NEVER	UINT64_MAX

/* The first multiple of @period after @deadline that is still ahead, so that ticks never drift. */
uint64_t next_deadline(uint64_t deadline, uint64_t period);

/* The CPUs that this process, and so a command that it starts, may run on. */
struct unit_set *own_cpus(void);

/* Keeps this process off the nohz_full CPUs, unless it may run on no other. */
void leave_isolated_cpus(void);

/* Makes a closed pipe or a file size limit an error of write(), which gets reported. */
void signals_init(void);

/* From here on, a request to stop waits for stop_requested(). */
void stop_signals_hold(void);
/* Sleeps until @deadline on CLOCK_MONOTONIC, or returns true as soon as it should stop. */
bool stop_requested(uint64_t deadline);

enum child_news {
	CHILD_RUNS,		/* at the deadline */
	CHILD_TOLD_TO_END,	/* a signal that is often followed by SIGKILL was passed on */
	CHILD_ENDED,
};

/* Signals are passed on from here on. Exits with 126 or 127 if the command cannot be run. */
void child_start(char **argv);
enum child_news child_wait(uint64_t deadline);
/* Waits to the end, and returns the exit status as a shell gives it. */
int child_finish(void);

#endif
