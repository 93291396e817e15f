/* SPDX-License-Identifier: MIT */
/* What a report has gathered from its files. Calls that return int fail with -1 and failure(). */
#ifndef TOOL_MERGE_H
#define TOOL_MERGE_H

#include "names.h"
#include "results.h"
#include "track.h"

struct node {
	char *name;
	struct track *tracks;	/* none if its results are missing */
	size_t nr_tracks;
	uint64_t nr_places;	/* that its files promise */
	uint64_t *running;	/* pids of runs whose last rows have not been seen */
	size_t nr_running;
	size_t file;		/* the last one that named it */
	bool in_paths;		/* its name is in those of its files */
	char *failure;		/* why results are lacking */
};

/* A row of the report. */
struct summary {
	struct row row;
	const struct node *node;
	size_t nr_tracks;	/* that were summed */
	int outlier;		/* -1 low, 1 high */
};

extern struct names nodes;

/* Takes a line of type "dram" or "failure". @row gets a dram line's content. */
int merge_dram(const json_t *line, struct row *row);
int merge_failure(const json_t *line);
int merge_start(const json_t *line);
/* Around each file. What a file that is not whole has lost is laid to the nodes in it. */
void merge_begin_file(const char *path);
void merge_end_file(enum file_state state);
/* A host that should have results. */
void merge_expect(const char *name);
/* A host that has regions, which do not stand in for the results of run. */
void merge_region_host(const char *name);
/* Rows for each node or socket, missing nodes too. The caller frees them. */
struct summary *merge_summaries(enum level per, size_t *count);
void merge_free(void);

#endif
