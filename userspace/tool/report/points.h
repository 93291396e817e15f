/* SPDX-License-Identifier: MIT */
/* The points of a roofline: a program or a region, with the peaks and the load of its nodes. */
#ifndef TOOL_REPORT_POINTS_H
#define TOOL_REPORT_POINTS_H

#include "totals.h"
#include "track.h"
#include "verdict.h"

struct points {
	struct point *points;
	size_t count;
};

/* These take a line of type "peak", and what a "load" line saw run. @step is NULL for `pmcgate peak`. */
int points_add_peak(const json_t *line, const char *host, const struct step *step);
void points_add_others(const char *host, const char *others);

/* Starts a point, which lasts until the next call. NULL if @totals hold no FLOPs. */
struct point *point_begin(struct points *points, struct subject subject, const struct totals *totals);

/* Gives it the traffic of all its nodes. */
void point_set_traffic(struct point *point, const struct sum *sum);

/*
 * Adds a node to it. @load is the sum over its processes, whose windows may overlap, and
 * @interval_ns the time in which any of them measured.
 */
void point_add_node(struct point *point, const struct step *step, const char *host, struct load load,
		    uint64_t interval_ns);

void points_free(struct points *points);
void points_forget_peaks(void);

#endif
