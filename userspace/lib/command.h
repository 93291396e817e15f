/* SPDX-License-Identifier: MIT */
/* The core events of a meter that counts a command and its descendants. */
#ifndef PMCGATE_COMMAND_H
#define PMCGATE_COMMAND_H

#include "task.h"

struct command_sample {
	uint64_t time_ns;
	uint64_t children_user_ns;	/* the CPU time of the children that have been waited for */
	uint64_t children_ns;
	bool failed;
	struct task_reading readings[MAX_EVENTS];
};

struct command_counts {
	struct task_counters counters;
	struct command_sample start[PMCGATE_WHOLE + 1];	/* of each window */
	struct command_sample end;
};

/* Ends an interval. */
int pmcgate__command_sample(struct command_counts *command);

/* Starts both windows at the last sample. */
void pmcgate__command_restart(struct command_counts *command);

struct pmcgate_count pmcgate__command_count(const struct command_counts *command,
					    enum pmcgate_window window, size_t event);

/* Since the start. Where the command has ended, that includes its exec and its exit. */
uint64_t pmcgate__command_cpu_ns(const struct command_counts *command);

/* Whether the command has used CPU time that the event has not seen, and why that may be. */
bool pmcgate__command_escaped(const struct command_counts *command, size_t event);
#define ESCAPED_REASON \
	"the kernel stops counting a process when it executes a set-user-ID or unreadable program"

#endif /* PMCGATE_COMMAND_H */
