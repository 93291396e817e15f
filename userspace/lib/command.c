// SPDX-License-Identifier: MIT
/* The core events of a meter that counts a command and its descendants. */
#include <sys/resource.h>

#include "command.h"
#include "status.h"

/* The kernel tells user time from system time only by the timer's tick. */
#define TICK_ERROR_NS	50000000
#define TICK_ERROR_PARTS 16

/* Starting and ending a process is not counted, but never takes this many times the rest. */
#define MAX_OVERHEAD	16

static uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * 1000000000ULL + time.tv_usec * 1000ULL;
}

int pmcgate__command_sample(struct command_counts *command)
{
	struct command_sample *end = &command->end;
	struct rusage children = { 0 };
	int err;

	command->start[PMCGATE_LAST] = *end;
	getrusage(RUSAGE_CHILDREN, &children);
	end->children_user_ns = timeval_ns(children.ru_utime);
	end->children_ns = end->children_user_ns + timeval_ns(children.ru_stime);
	err = pmcgate__task_read(&command->counters, end->readings);
	end->failed = err;
	end->time_ns = now_ns();
	return err;
}

void pmcgate__command_restart(struct command_counts *command)
{
	command->start[PMCGATE_LAST] = command->start[PMCGATE_WHOLE] = command->end;
}

uint64_t pmcgate__command_cpu_ns(const struct command_counts *command)
{
	const struct command_sample *start = &command->start[PMCGATE_WHOLE], *end = &command->end;
	uint64_t most_ns = end->children_ns - start->children_ns;

	for (size_t event = 0; event < command->counters.nr_events; event++)
		if (end->readings[event].enabled_ns > most_ns)
			most_ns = end->readings[event].enabled_ns;
	return most_ns;
}

bool pmcgate__command_escaped(const struct command_counts *command, size_t event)
{
	const struct command_sample *start = &command->start[PMCGATE_WHOLE], *end = &command->end;
	/* Since the exec: a child that is waited for brings the time of its whole life. */
	uint64_t seen_ns = end->readings[event].enabled_ns;

	return end->children_user_ns - start->children_user_ns >
	       seen_ns + seen_ns / TICK_ERROR_PARTS + TICK_ERROR_NS ||
	       end->children_ns - start->children_ns > MAX_OVERHEAD * seen_ns;
}

struct pmcgate_count pmcgate__command_count(const struct command_counts *command,
					    enum pmcgate_window window, size_t event)
{
	const struct command_sample *start = &command->start[window], *end = &command->end;
	struct task_reading difference = { 0 };
	struct pmcgate_count count;

	task_reading_add(&difference, &start->readings[event], &end->readings[event]);
	if (command->counters.missing & BIT(event))
		count = NO_COUNT(PMCGATE_UNCOUNTED);
	else if (start->failed || end->failed)
		count = NO_COUNT(PMCGATE_FAILED);
	else
		count = pmcgate__task_count(command->counters.set, &difference);
	if (pmcgate__command_escaped(command, event))
		count.status = worse(count.status, PMCGATE_PARTIAL);
	count.time_ns = end->time_ns;
	count.interval_ns = end->time_ns - start->time_ns;
	return count;
}
