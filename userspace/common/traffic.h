/* SPDX-License-Identifier: MIT */
/* DRAM traffic is a struct pmcgate_traffic everywhere. This is how it adds up. */
#ifndef COMMON_TRAFFIC_H
#define COMMON_TRAFFIC_H

#include "status.h"

#define NO_TRAFFIC(reason)							\
	((struct pmcgate_traffic){ .read_bytes = PMCGATE_NO_VALUE,		\
				   .write_bytes = PMCGATE_NO_VALUE,		\
				   .total_bytes = PMCGATE_NO_VALUE, .status = (reason) })

enum direction {
	READS,
	WRITES,
	BOTH,
	NR_DIRECTIONS
};

/* The member of a struct pmcgate_traffic or pmcgate_reading that holds a direction's bytes. */
#define BYTES(of, direction)							\
	(*((direction) == READS ? &(of)->read_bytes :				\
	   (direction) == WRITES ? &(of)->write_bytes : &(of)->total_bytes))

/* A channel, or a sum over channels: each coordinate may be PMCGATE_ALL. */
struct place {
	int32_t socket;
	int32_t controller;
	int32_t channel;
};

#define WHOLE_NODE ((struct place){ PMCGATE_ALL, PMCGATE_ALL, PMCGATE_ALL })

/* Traffic, and where it was measured. */
struct row {
	const char *host;	/* NULL within the library */
	struct place place;
	struct pmcgate_traffic traffic;
};

static inline struct place place_of(const struct pmcgate_channel_info *channel)
{
	return (struct place){ (int32_t)channel->socket, channel->controller, channel->channel };
}

/* Whether @sum is @part, or a sum that holds it. */
static inline bool place_covers(struct place sum, struct place part)
{
	return (sum.socket == PMCGATE_ALL || sum.socket == part.socket) &&
	       (sum.controller == PMCGATE_ALL || sum.controller == part.controller) &&
	       (sum.channel == PMCGATE_ALL || sum.channel == part.channel);
}

/*
 * Whether rows[index], among all the rows of a node, is a channel without memory, which
 * leaves a total whole. If no channel of a socket ever ran, its counters are more likely
 * stuck than its slots empty: then the total lacks that socket.
 */
static inline bool is_unpopulated(const struct row *rows, size_t count, size_t index)
{
	if (rows[index].traffic.status != PMCGATE_ABSENT)
		return false;
	for (size_t i = 0; i < count; i++)
		if (rows[i].place.socket == rows[index].place.socket &&
		    rows[i].traffic.status != PMCGATE_ABSENT)
			return true;
	return false;
}

/* Adds a further @part to @sum, which began as a copy of the first. Both times are the largest. */
static inline void traffic_add(struct pmcgate_traffic *sum, const struct pmcgate_traffic *part)
{
	struct pmcgate_traffic total = NO_TRAFFIC(status_sum(sum->status, part->status));

	total.time_ns = sum->time_ns > part->time_ns ? sum->time_ns : part->time_ns;
	total.interval_ns = sum->interval_ns > part->interval_ns ? sum->interval_ns :
								   part->interval_ns;
	if (has_value(total.status)) {
		const struct pmcgate_traffic *measured = has_value(sum->status) ? sum : part;
		const struct pmcgate_traffic none = { 0 }, *more = &none;

		if (has_value(sum->status) && has_value(part->status))
			more = part;
		total.estimate = measured->estimate || more->estimate;
		total.total_bytes = measured->total_bytes + more->total_bytes;
		if (measured->read_bytes != PMCGATE_NO_VALUE && more->read_bytes != PMCGATE_NO_VALUE) {
			total.read_bytes = measured->read_bytes + more->read_bytes;
			total.write_bytes = measured->write_bytes + more->write_bytes;
		}
	}
	*sum = total;
}

#endif /* COMMON_TRAFFIC_H */
