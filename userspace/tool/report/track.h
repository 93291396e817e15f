/* SPDX-License-Identifier: MIT */
/* The union of the windows in which one place was measured: what overlaps counts once. */
#ifndef TOOL_TRACK_H
#define TOOL_TRACK_H

#include "../row.h"

/* A report's sum. Unlike a sample, it cannot pass for a dip, so it goes on without what is uncounted. */
struct sum {
	struct pmcgate_traffic traffic;
	long double bytes[NR_DIRECTIONS];	/* the same, where a large job passes 2^64 */
	bool begun;
	bool has_gap;
};

/* Makes the status no better than @status, and drops the bytes if it then promises none. */
void traffic_degrade(struct pmcgate_traffic *traffic, enum pmcgate_status status);

/* Channels without memory add nothing but their time. */
void sum_add(struct sum *sum, const struct pmcgate_traffic *part);
struct pmcgate_traffic sum_result(const struct sum *sum);
/* The bytes of that result, which never wrap; or NAN. */
long double sum_bytes(const struct sum *sum, enum direction direction);

/* A window, as the module's totals at both ends. A region's start at 0. */
struct span {
	uint64_t load_id;
	struct pmcgate_reading start;	/* its time_ns is on the node's CLOCK_MONOTONIC */
	struct pmcgate_reading end;
	uint64_t inside_ns;		/* of a region, which is entered and left; else 0 */
};

struct track {
	struct place place;
	struct sum rows;		/* as they were reported, overlapping or not */
	enum pmcgate_status overlap;	/* what joining the windows has found */
	bool has_stub;			/* a run ended with a row that was too short to count */
	uint64_t nr_rows;
	uint64_t first_ns;		/* since 1970 */
	long double counted_bytes;	/* less than the rows' if counted part of the time */

	struct span *spans;
	size_t nr_spans;
	size_t capacity;
};

#define TRACK_AT(where) ((struct track){ .place = (where), .first_ns = UINT64_MAX })

/* @span is ignored if the traffic has no value. */
void track_add(struct track *track, const struct pmcgate_traffic *traffic, const struct span *span);
/* For the last row of a run, if it is uncounted. */
void track_add_stub(struct track *track, const struct pmcgate_traffic *traffic);
struct pmcgate_traffic track_total(struct track *track);

#endif
