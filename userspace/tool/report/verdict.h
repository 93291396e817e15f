/* SPDX-License-Identifier: MIT */
/* What limits a program or a region: its rates, compared with the roofs. */
#ifndef TOOL_REPORT_VERDICT_H
#define TOOL_REPORT_VERDICT_H

#include "../peak/roofs.h"
#include "imbalance.h"

enum bound { NO_VERDICT, MEMORY_BOUND, COMPUTE_BOUND, NEITHER_BOUND };

/* A program or a region, summed over its nodes. */
struct point {
	struct subject subject;
	const char *event;		/* flops, flops-dp or flops-sp */
	size_t nodes;
	uint64_t elapsed_ns;
	struct summed flops;
	struct summed vector_flops;
	struct summed bytes;
	uint64_t dram_ns;		/* in which those were counted */
	struct peak peak;		/* of the same nodes */
	char *no_ratio;			/* why its FLOPs and the nodes' bytes do not belong together */
	char *no_peak;			/* why .peak is empty */

	/* From point_judge(). A figure that is not known is NAN. */
	enum pmcgate_status status;
	double bytes_per_s;
	double flops_per_s;
	double flops_per_byte;
	double vector_share;
	double memory_share;		/* of the peak */
	double compute_share;
	enum precision precision;	/* of the roof that compute_share refers to */
	enum bound bound;
	char *name;			/* for people, with the step if it has one */
	char *verdict;			/* one line */
};

void point_judge(struct point *point);
void point_free(struct point *point);

/* The table and each verdict, or a row for each point in CSV and JSON. */
void points_out(struct out *out, const struct point *points, size_t count);

/* How many decimals give a rate or a ratio three significant digits. */
int decimals_for(double value);

#endif
