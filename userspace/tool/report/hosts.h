/* SPDX-License-Identifier: MIT */
/* The hosts of a report, and which of them a file that is not whole counts against. */
#ifndef TOOL_REPORT_HOSTS_H
#define TOOL_REPORT_HOSTS_H

#include "names.h"
#include "scan.h"

struct host {
	char *name;
	size_t file;		/* the last one that had a line of it */
	bool in_paths;		/* its name is in those of its files */
	const char *loss;	/* why a file may have held more of its results, or NULL */
};

/* For a line of the current file. @slurm_name may be NULL. */
struct host *hosts_add(const char *name, const char *slurm_name);
/* By its name, its name without the domain, or Slurm's name for it. NULL if it has no line. */
struct host *hosts_find(const char *name);

/* Around each file. @has_runs and @has_regions tell which kinds of line it had. */
void hosts_begin_file(const char *path);
void hosts_end_file(enum file_state state, bool has_runs, bool has_regions);
/* After the last file: sets each host's loss. */
void hosts_find_losses(void);

/* Why a host that has no line at all may lack from the report, or NULL. */
const char *hosts_unplaced_loss(void);
/* Why some regions may be lacking, or NULL. */
const char *hosts_region_loss(void);
void hosts_free(void);

#endif
