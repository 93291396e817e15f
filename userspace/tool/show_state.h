/* SPDX-License-Identifier: MIT */
/* What is known while samples are printed, in any format. */
#ifndef TOOL_SHOW_STATE_H
#define TOOL_SHOW_STATE_H

#include "figures.h"
#include "peak/roofs.h"

/* The CPUs of a row of core events. Each may be PMCGATE_ALL. */
struct group {
	int32_t socket;
	int32_t cpu;
};

struct show {
	const struct measure *measure;
	struct out *out;
	enum pmcgate_window window;	/* being printed */

	struct figure *figures;
	size_t nr_figures;
	struct group *groups;
	size_t nr_groups;

	pid_t pid;			/* of a run, whose rows say if they are its last; else 0 */
	bool final;
	uint64_t nr_lines;		/* of JSON so far */
	uint64_t nr_lines_after_sample;

	const struct peak *roofs;	/* to store with a run's first rows */
	size_t nr_roofs;
	char *allowed_cpus;		/* of that run, as a list */
	char *others;			/* what else ran in this sample, as far as it was seen; or NULL */
	char *crowd;			/* why that leaves no FLOPs per byte; or NULL */

	bool bars;			/* tables go to a terminal */
	double peaks[2];		/* in MB/s: of a row, and of the node */
	unsigned int seen;		/* a bit for each status that was printed */
	unsigned int explained;
	uint64_t explained_events;	/* a bit for each whose reason was given */
};

static inline void show_note(struct show *show, enum pmcgate_status status)
{
	show->seen |= 1U << status;
}

/* Where an event lacks all or part of its count, its own reason says more than the status. */
static inline void show_note_event(struct show *show, enum pmcgate_status status)
{
	if (status != PMCGATE_UNCOUNTED && (status != PMCGATE_PARTIAL || !show->measure->of_command))
		show_note(show, status);
}

#endif
