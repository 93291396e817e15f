/* SPDX-License-Identifier: MIT */
/* How evenly time, calls and events are spread over threads and over ranks. */
#ifndef TOOL_REPORT_IMBALANCE_H
#define TOOL_REPORT_IMBALANCE_H

#include "steps.h"

/* One process's amount of something, and how that is spread over its threads. */
struct amount {
	uint64_t value;		/* PMCGATE_NO_VALUE if it was not measured */
	uint64_t least, sum, most;
};

/* The sum over processes. It is exact up to 2^64, which a large job's FLOPs pass, and has 19 digits beyond. */
struct summed {
	long double value;	/* NAN if the status promises none */
	enum pmcgate_status status;
};

/* A process, and its slowest thread. */
struct worker {
	const char *host;
	int32_t rank;		/* or NO_RANK */
	uint32_t pid;
	uint32_t threads;	/* 0 if they were not measured apart */
	uint32_t slowest;
};

struct spread {
	uint64_t count;
	uint64_t least, most;
	double sum;
	struct worker greatest;
	bool has_gaps;
};

enum over { OVER_THREADS, OVER_RANKS, NR_OVERS };

struct imbalance {
	struct spread over[NR_OVERS];
};

struct worker worker_of(const struct origin *origin);
void imbalance_add(struct imbalance *imbalance, const struct worker *worker, struct amount amount);

/* These stand for time and calls. Any other quantity is an event. */
#define TIME_QUANTITY	"elapsed_ns"
#define CALLS_QUANTITY	"calls"

#define WHOLE_PROGRAM	"(whole program)"

/* What a row is about. */
struct subject {
	const char *region;		/* NULL for the whole program */
	const struct step *step;	/* NULL unless steps are shown apart */
};

/* A row for threads and one for ranks, where there are several. */
void imbalance_out(struct out *out, struct subject subject, const char *quantity,
		   const struct imbalance *imbalance, enum pmcgate_status status);

/* The cells that begin a row of a table. */
void subject_out_table(struct out *out, struct subject subject);

#endif
