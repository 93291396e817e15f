/* SPDX-License-Identifier: MIT */
/* Measuring while a command runs. */
#ifndef TOOL_RUN_H
#define TOOL_RUN_H

#include "options.h"
#include "peak/roofs.h"

/* There, trouble with measuring never keeps the command from running. */
bool run_is_in_job(void);

/* As `pmcgate run`. JSON with FLOPs and DRAM also gets the peaks. Returns the exit status. */
int run_command(const struct options *options, const struct peak *peaks, size_t nr_peaks);

#endif
