/* SPDX-License-Identifier: MIT */
/* Lines of type "region". Each region of each process counts once, as it was last saved. */
#ifndef TOOL_REPORT_REGION_LINES_H
#define TOOL_REPORT_REGION_LINES_H

#include "imbalance.h"
#include "track.h"

struct region_count {
	const char *name;
	struct amount amount;
	enum pmcgate_status status;
	const char *reason;	/* why it has no value, or NULL */
};

struct region_line {
	struct origin origin;
	json_t *json;		/* as it was read; only for records.h */
	const char *name;
	uint64_t run;		/* the same in a program and its workers; 0 if not recorded */
	uint64_t save;
	struct amount calls;
	struct amount elapsed_ns;
	bool has_spread;	/* over its threads, which version 0.1 did not record */
	uint32_t threads;
	uint32_t slowest;
	struct load load;
	bool partial;		/* saved while the process ran on */
	bool too_short;
	bool unfinished;
	bool has_dram;		/* it was asked for */
	struct pmcgate_traffic dram;
	const char *dram_reason;
	struct span span;
	size_t nr_events;
	struct region_count events[];
};

/* All three return 0, or -1 with failure(). The line and its texts last only for the call. */
typedef int region_line_visitor(const struct region_line *line);
/* Visits the line now, if it is new and its process's last word. */
int region_lines_add(const json_t *json, const char *path, region_line_visitor *visit);
/* Visits the latest lines of the processes that did not end. */
int region_lines_finish(region_line_visitor *visit);

#endif
