/* SPDX-License-Identifier: MIT */
/* Reading a report's files, and handing each line once to whatever adds it up. */
#ifndef TOOL_REPORT_GATHER_H
#define TOOL_REPORT_GATHER_H

#include "../options.h"

struct gathered {
	size_t nr_files;
	size_t nr_events;	/* lines of events of CPUs, which were left out */
	bool damaged;		/* the report is to end with a failure */
};

/* Takes only what was started on this host since then, as if that were a whole job. */
void gather_only_here(uint64_t since_unix_ns);

/* Reads one file. One that the user @named is expected to hold results. */
void gather_file(int fd, const char *path, bool named);
/* Reads a file, or all that are in and below a directory. Exits if @path is not there. */
void gather_path(const char *path);
/* After the last file: settles what is lacking. */
struct gathered gather_finish(void);
/* Frees all that was gathered. */
void gather_free(void);

#endif
