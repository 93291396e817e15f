// SPDX-License-Identifier: MIT
/* The whole node's DRAM traffic, before and after. */
#include "dram.h"

static int not_whole(enum pmcgate_status status)
{
	switch (status) {
	case PMCGATE_DISTURBED:
		return fail(-ESTALE,
			    "disturbed: another tool took, reset or froze the DRAM counters; see 'pmcgate check'");
	case PMCGATE_UNCOUNTED:
		return fail(-EAGAIN,
			    "this CPU counts its DRAM channels in turns: measure for 30 ms or more");
	default:
		return fail(-EIO, "the node's DRAM total is %s: 'pmcgate check' names the channels",
			    pmcgate_status_name(status));
	}
}

static void add_channel(struct pmcgate_dram *snapshot, const struct pmcgate_reading *reading)
{
	snapshot->generation = (uint32_t)(snapshot->generation + reading->generation);
	if (reading->counted_ns != PMCGATE_NO_VALUE) {
		if (snapshot->nr_rotated == PMCGATE_MAX_ROTATED) {
			snapshot->status = PMCGATE_PARTIAL;
			return;
		}
		snapshot->rotated[snapshot->nr_rotated].bytes = reading->total_bytes;
		snapshot->rotated[snapshot->nr_rotated++].counted_ns = reading->counted_ns;
	} else if (reading->read_bytes == PMCGATE_NO_VALUE) {
		snapshot->unsplit_bytes += reading->total_bytes;
	} else {
		snapshot->read_bytes += reading->read_bytes;
		snapshot->write_bytes += reading->write_bytes;
	}
}

/* True if reads and writes were counted apart. */
static bool sum_channels(const struct sampler *sampler, const struct pmcgate_reading *readings,
			 struct pmcgate_dram *snapshot)
{
	bool split = true;

	*snapshot = (struct pmcgate_dram){ .status = pmcgate__dram_status(sampler, readings) };
	for (size_t i = 0; i < sampler->nr_channels; i++) {
		if (readings[i].status != PMCGATE_OK)
			continue;
		add_channel(snapshot, &readings[i]);
		snapshot->time_ns = snapshot->time_ns ?: readings[i].time_ns;
		split &= readings[i].read_bytes != PMCGATE_NO_VALUE;
	}
	if (!split)
		snapshot->unsplit_bytes += snapshot->read_bytes + snapshot->write_bytes;
	if (!split || snapshot->status > PMCGATE_ESTIMATE) {
		snapshot->read_bytes = PMCGATE_NO_VALUE;
		snapshot->write_bytes = PMCGATE_NO_VALUE;
	}
	return split;
}

/* The @first snapshot of a gate has no earlier one that a disturbance could have spoilt. */
static int take_snapshot(struct pmcgate *gate, const struct sampler *sampler, bool first,
			 struct pmcgate_dram *snapshot)
{
	struct pmcgate_reading readings[sampler->nr_channels];
	int result = pmcgate__dram_read(gate, sampler, readings);
	bool split, disturbed = result > 0;

	if (disturbed)
		result = pmcgate__dram_sample(gate, sampler, true, readings);
	split = sum_channels(sampler, readings, snapshot);
	if (result)
		return result;
	if (snapshot->status > PMCGATE_ESTIMATE)
		return not_whole(snapshot->status);
	/* The snapshot is a good baseline, but a caller who just subtracts has to be stopped. */
	if (disturbed && !first)
		return not_whole(PMCGATE_DISTURBED);
	if (!split)
		return fail(-ENODATA,
			    "this CPU counts DRAM reads and writes together: pmcgate_dram_diff() gives their total");
	return 0;
}

int pmcgate_dram_read(struct pmcgate *gate, struct pmcgate_dram *snapshot)
{
	bool first = !__atomic_load_n(&gate->sampler, __ATOMIC_RELAXED);
	const struct sampler *sampler;
	int err = pmcgate__sampler(gate, &sampler);

	if (!err)
		return take_snapshot(gate, sampler, first, snapshot);
	*snapshot = (struct pmcgate_dram){ .read_bytes = PMCGATE_NO_VALUE,
					   .write_bytes = PMCGATE_NO_VALUE, .status = PMCGATE_FAILED };
	return err;
}

/* The bytes that were not counted apart as reads and writes. */
static uint64_t unsplit_between(const struct pmcgate_dram *before, const struct pmcgate_dram *after)
{
	uint64_t bytes = after->unsplit_bytes - before->unsplit_bytes;

	for (uint32_t i = 0; i < after->nr_rotated; i++) {
		uint64_t more = rotated_bytes(after->rotated[i].bytes - before->rotated[i].bytes,
					      after->rotated[i].counted_ns - before->rotated[i].counted_ns,
					      after->time_ns - before->time_ns);

		if (more == PMCGATE_NO_VALUE)
			return PMCGATE_NO_VALUE;
		bytes += more;
	}
	return bytes;
}

int pmcgate_dram_diff(const struct pmcgate_dram *before, const struct pmcgate_dram *after,
		      struct pmcgate_traffic *traffic)
{
	*traffic = NO_TRAFFIC(worse(before->status, after->status));
	traffic->time_ns = after->time_ns;
	if (traffic->status > PMCGATE_ESTIMATE) {
		int err = not_whole(traffic->status);

		/* "partial" promises a value, and a snapshot keeps none that is not whole. */
		if (traffic->status == PMCGATE_PARTIAL)
			traffic->status = PMCGATE_FAILED;
		return err;
	}
	if (!before->time_ns || after->time_ns < before->time_ns) {
		traffic->status = PMCGATE_FAILED;
		return fail(-EINVAL, "pmcgate_dram_diff() needs two snapshots, the earlier one first");
	}
	traffic->interval_ns = after->time_ns - before->time_ns;

	if (before->generation != after->generation || before->nr_rotated != after->nr_rotated)
		traffic->status = PMCGATE_DISTURBED;
	else if (unsplit_between(before, after) == PMCGATE_NO_VALUE)
		traffic->status = PMCGATE_UNCOUNTED;
	if (!has_value(traffic->status))
		return not_whole(traffic->status);

	traffic->estimate = traffic->status == PMCGATE_ESTIMATE;
	traffic->total_bytes = unsplit_between(before, after);
	if (after->read_bytes != PMCGATE_NO_VALUE) {
		traffic->read_bytes = after->read_bytes - before->read_bytes;
		traffic->write_bytes = after->write_bytes - before->write_bytes;
		traffic->total_bytes = traffic->read_bytes + traffic->write_bytes;
	}
	return 0;
}
