// SPDX-License-Identifier: MIT
/* When the region report is written. */
#include <stdio.h>
#include <stdlib.h>

#include "region.h"

#define PATIENCE_S 3

const char *pmcgate__setting(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

bool pmcgate__lock_or_give_up(pthread_mutex_t *lock)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += PATIENCE_S;
	return !pthread_mutex_timedlock(lock, &deadline);
}

static void report(struct process *process, const char *refusal)
{
	if (process)
		pmcgate__report(process, pmcgate__setting("PMCGATE_OUTPUT"));
	else
		fprintf(stderr, "pmcgate: no region was measured: %s\n", refusal);
}

/* A closed pipe or a limit on file size must not change how the program ends. */
static void at_exit(void)
{
	static const struct timespec at_once;
	sigset_t signals, before;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &signals, &before);
	pmcgate__process_report(report);
	while (sigtimedwait(&signals, NULL, &at_once) > 0)
		;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_setcancelstate(cancel_state, NULL);
}

int pmcgate__exit_init(void)
{
	return atexit(at_exit) ? fail_memory() : 0;
}
