/* SPDX-License-Identifier: MIT */
/* Measuring while a command runs. */
#ifndef TOOL_RUN_H
#define TOOL_RUN_H

#include "options.h"
#include "peak/roofs.h"

/* There, trouble with measuring never keeps the command from running. */
bool run_is_in_job(void);

struct run_extras {
	const struct peak *peaks;	/* stored in JSON that has FLOPs and DRAM */
	size_t nr_peaks;
	unsigned int explained;		/* a bit for each status that needs no advice */
};

/* As `pmcgate run`. Returns the exit status. */
int run_command(const struct options *options, const struct run_extras *extras);

#endif
