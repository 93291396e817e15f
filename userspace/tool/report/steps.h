/* SPDX-License-Identifier: MIT */
/*
 * Who wrote each line: a process, on a host, in a step of a job. From that follows which
 * lines a report has seen before, and which it lacks.
 */
#ifndef TOOL_REPORT_STEPS_H
#define TOOL_REPORT_STEPS_H

#include "hosts.h"
#include "numbers.h"
#include "results.h"

#define NO_RANK (-1)

/* A step may have both kinds of results, and either may be whole without the other. */
enum source { FROM_RUN, FROM_REGIONS, NR_SOURCES };

/* One srun or mpirun. What a job runs without a launcher is one more. */
struct step {
	char *key;
	char *job, *name;	/* each NULL if there is none */
	bool job_known;		/* false for run and watch of version 0.1, which did not record it */
	char *path;		/* of the first file */
	uint64_t ranks;		/* 0 if not recorded */
	struct names members;
	struct names expected;	/* only names: the hosts that the launcher listed */
	struct names lists;	/* only names: the lists that gave them */
	bool has_nodes;		/* it has more than core events */

	/* Set by steps_finish(). */
	char *missing_ranks;	/* a sentence, or NULL */
	bool ranks_unplaced;	/* some of those belong to no member, as far as is known */
};

/* A host's part in a step. */
struct member {
	char *name;
	struct host *host;
	struct step *step;
	uint64_t ranks;		/* 0 if not recorded */
	void *tree;
	struct process **processes;
	size_t nr_processes;

	/* Set by steps_finish(). */
	char *loss;		/* why one of its processes is not whole, or NULL */
	bool lacks_ranks;	/* for certain or possibly */
};

struct process {
	uint64_t started_ns;	/* since 1970, rounded as by a JSON reader; 0 if not recorded */
	uint64_t born_ns;	/* tells apart forked children that had the same pid */
	uint32_t pid;
	int32_t rank;

	struct number_set lines;	/* the numbers of those that were counted */
	uint64_t nr_lines;		/* that it says it wrote */
	bool ended;			/* it has not measured more than it wrote */
	uint64_t last_ns;		/* since 1970: the end of its last sample */
	char *path;			/* of its first file; kept only outside a job */
};

struct origin {
	struct step *step;
	struct member *member;
	struct process *process;	/* NULL for a line without a pid, as of watch */
};

extern struct names steps[NR_SOURCES];

/* Finds or adds the line's step, member and process. Returns 0, or -1 with failure(). */
int steps_add(const json_t *line, enum source source, const char *path, struct origin *origin);

/* Before the first line: ranks and hosts that have no results are not missed. */
void steps_expect_nothing(void);

/* After the last line: sorts the steps, and finds what each lacks. */
void steps_finish(void);

/* These return 0, or -1 with a failure() that names two results that do not belong together. */
int steps_check_one_job(void);
int steps_check_one_run(void);

/* Whether it lacks ranks that may have run on any host, since the launcher listed none. */
static inline bool is_open_ended(const struct step *step)
{
	return step->ranks_unplaced && !step->expected.count;
}

/* Such as "77.0", as Slurm would write it. The text lasts until the next call. */
const char *step_label(const struct step *step);
/* The columns that tell steps apart. */
void step_out(struct out *out, const struct step *step);
void steps_free(void);

#endif
