/* SPDX-License-Identifier: MIT */
/* DRAM channels: from operations to readings, and from readings to traffic. */
#ifndef PMCGATE_DRAM_H
#define PMCGATE_DRAM_H

#include "../common/traffic.h"
#include "gate.h"
#include "status.h"

/* A gate's channels, and a plan that counts them all. It never changes, so threads share it. */
struct sampler {
	uint32_t plan;
	uint32_t nr_ops;
	size_t nr_channels;
	struct pmcgate_channel_info channels[];
};

/* The module's turn. Less than that, scaled up, says little about the rest of an interval. */
#define MIN_COUNTED_NS (10 * NS_PER_MS)

/* A rotated channel's bytes in the whole interval, or PMCGATE_NO_VALUE. */
static inline uint64_t rotated_bytes(uint64_t bytes, uint64_t counted_ns, uint64_t interval_ns)
{
	return counted_ns < MIN_COUNTED_NS ? PMCGATE_NO_VALUE :
					     extrapolate(bytes, counted_ns, interval_ns);
}

int pmcgate__sampler(struct pmcgate *gate, const struct sampler **sampler);

/* Store the sampler's nr_ops operations. */
void pmcgate__dram_ops(const struct sampler *sampler, struct pmcgate_op *ops);

/* One reading for each channel. True if counting again at once would give a new baseline. */
bool pmcgate__dram_decode(const struct sampler *sampler, const struct pmcgate_op *ops,
			  struct pmcgate_reading *readings);

/* Read every channel once. Returns 1 if reading again would give a new baseline, 0, or an errno. */
int pmcgate__dram_read(struct pmcgate *gate, const struct sampler *sampler,
		       struct pmcgate_reading *readings);

/* Read every channel. For a @baseline, once more if one was disturbed. */
int pmcgate__dram_sample(struct pmcgate *gate, const struct sampler *sampler, bool baseline,
			 struct pmcgate_reading *readings);

/* Whether two readings of a channel can be subtracted, or else why not. */
enum pmcgate_status pmcgate__dram_span(const struct pmcgate_reading *start,
				       const struct pmcgate_reading *end);

/* The status of the node's total. */
enum pmcgate_status pmcgate__dram_status(const struct sampler *sampler,
					 const struct pmcgate_reading *readings);

/* The traffic of the channels that match. False, with @traffic untouched, if none does. */
bool pmcgate__dram_sum(const struct sampler *sampler, const struct pmcgate_reading *start,
		       const struct pmcgate_reading *end, int socket, int controller, int channel,
		       struct pmcgate_traffic *traffic);

#endif /* PMCGATE_DRAM_H */
