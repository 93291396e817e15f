/* SPDX-License-Identifier: MIT */
/* Each node's traffic, from the lines of run and watch. Calls that return int fail with -1 and failure(). */
#ifndef TOOL_MERGE_H
#define TOOL_MERGE_H

#include "steps.h"
#include "track.h"

/* A host's results: of all steps, or of one if they are kept apart. */
struct node {
	char *key;
	const char *name;
	const struct step *step;	/* NULL unless steps are kept apart */
	struct track *tracks;		/* none if its results are missing */
	size_t nr_tracks;
	uint64_t nr_places;		/* that its files promise */
	char *failure;			/* why results are lacking */
	size_t nr_unplaced;		/* of its steps that lack ranks on unknown hosts */
	size_t first_summary;		/* set by merge_summaries() */
};

/* A row of the report. */
struct summary {
	struct row row;
	const struct node *node;
	size_t nr_tracks;	/* that were summed */
	int outlier;		/* -1 low, 1 high */
};

/* A line of type "dram". */
struct dram_line {
	struct row row;
	struct span span;
	uint64_t nr_places;
	bool final;
};

/* Before the first line. */
void merge_keep_steps_apart(void);

/* Finds or adds the node of a line. */
struct node *merge_node(const struct origin *origin);
/* Checking comes apart from adding, so that a bad line leaves nothing behind. */
int merge_parse_dram(const json_t *line, struct dram_line *dram);
int merge_dram(struct node *node, const struct dram_line *dram);
/* The first reason stays. */
void merge_failure(struct node *node, const char *reason);

bool merge_any(void);
/* A host that should have results. */
void merge_expect(const char *name);
/* After the last line: such a host that has none, or NULL. */
const char *merge_missing_host(void);
/*
 * After steps_finish(): rows for each node or socket, missing nodes too, in the order of
 * steps and hosts. The caller frees them.
 */
struct summary *merge_summaries(enum level per, size_t *count);
void merge_free(void);

#endif
