/* SPDX-License-Identifier: MIT */
/* What was so when the program started. Nothing that it does later changes where results go. */
#ifndef PMCGATE_REGION_START_H
#define PMCGATE_REGION_START_H

#include <sys/types.h>

#include "path.h"

struct start {
	pid_t pid;		/* a forked child has its parent's, as of all the rest */
	uint64_t unix_ns;
	uint64_t ns, tick;	/* the same moment on the clocks of regions */
	const char *output;	/* PMCGATE_OUTPUT, or NULL */
	const char *directory;	/* the working directory; NULL if it has no name */
	struct launch launch;
	uint64_t run;		/* the same in a program and the workers that it starts; or 0 */
};

extern struct start pmcgate__start;

/* Before the first region, for a program that has set PMCGATE_OUTPUT itself. */
void pmcgate__start_note(void);

/* The result file of this process, for the caller to free. Returns 0 or a negative errno. */
int pmcgate__start_path(char **path);

/* An environment variable, or NULL if it is empty. */
const char *pmcgate__setting(const char *name);

#endif /* PMCGATE_REGION_START_H */
