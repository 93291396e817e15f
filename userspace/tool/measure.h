/* SPDX-License-Identifier: MIT */
/* A meter as the command line describes it. Calls that return int fail with -1 and failure(). */
#ifndef TOOL_MEASURE_H
#define TOOL_MEASURE_H

#include "load.h"
#include "row.h"

struct measure {
	struct pmcgate *gate;
	struct pmcgate_meter *meter;
	const struct pmcgate_scope *scope;
	const char *host;
	bool of_command;	/* core events are the command's, and not the CPUs' */
	bool fine;		/* rows are finer than sockets */
	struct place *places;	/* the DRAM rows of a sample */
	size_t nr_places;
	bool split;		/* every channel tells reads from writes */
	bool bad_request;	/* failure() names a mistake in what was asked */
	struct load_meter load;

	uint64_t epoch_ns;	/* the time since 1970, less CLOCK_MONOTONIC */
	uint64_t sampled_ns;	/* the end of the last sample, since 1970 */
	uint64_t next_turn_ns;	/* NEVER unless multiplexed */
};

/* Exits if the options contradict each other. */
void measure_check_options(const struct options *options);
/* With a command, what cannot be counted costs only itself: see pmcgate_meter_error(). */
int measure_open(struct measure *measure, const struct options *options);
/* Begins the first interval, and the whole window. */
int measure_start(struct measure *measure);
int measure_sample(struct measure *measure);
/* For whoever was woken at next_turn_ns. */
int measure_take_turns(struct measure *measure);
/* Lets events take their turns until the deadline. Returns 0; 1 if told to stop before it; or -1. */
int measure_wait(struct measure *measure, uint64_t deadline_ns);
void measure_close(struct measure *measure);

struct row measure_row(const struct measure *measure, enum pmcgate_window window,
		       struct place place);
/* What a channel's last sample says of it. */
struct pmcgate_reading measure_reading(const struct measure *measure, size_t channel);

/* What a status means for the user and what to do about it; NULL for PMCGATE_OK. */
const char *status_advice(enum pmcgate_status status);

#endif
