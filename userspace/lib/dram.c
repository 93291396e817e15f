// SPDX-License-Identifier: MIT
/* DRAM channels: from operations to readings, and from readings to traffic. */
#include <stdlib.h>
#include <string.h>

#include "dram.h"

#define INEXACT (PMCGATE_CHANNEL_ROTATED | PMCGATE_CHANNEL_ESTIMATE)

static size_t ops_of(uint32_t flags)
{
	return (flags & PMCGATE_CHANNEL_SPLIT ? 2 : 1) + !!(flags & PMCGATE_CHANNEL_ROTATED);
}

static struct pmcgate_op count_op(size_t channel, enum pmcgate_dram_address address)
{
	return PMCGATE_OP(PMCGATE_OP_COUNT, PMCGATE_SPACE_DRAM, channel, address, 0, 0);
}

void pmcgate__dram_ops(const struct sampler *sampler, struct pmcgate_op *ops)
{
	for (size_t i = 0; i < sampler->nr_channels; i++) {
		if (sampler->channels[i].flags & PMCGATE_CHANNEL_SPLIT) {
			*ops++ = count_op(i, PMCGATE_DRAM_READ_BYTES);
			*ops++ = count_op(i, PMCGATE_DRAM_WRITE_BYTES);
		} else {
			*ops++ = count_op(i, PMCGATE_DRAM_TOTAL_BYTES);
		}
		if (sampler->channels[i].flags & PMCGATE_CHANNEL_ROTATED)
			*ops++ = count_op(i, PMCGATE_DRAM_COUNTED_NS);
	}
}

static int no_channels(const struct pmcgate_info *info)
{
	if (info->flags & PMCGATE_INFO_DRAM_KNOWN)
		return fail(-ENODEV,
			    "the DRAM counters of this %s were not found: firmware or a hypervisor hides them",
			    info->whitelist);
	return fail(-ENODEV, "no DRAM counters known for family %u model %u (%s)", info->family,
		    info->model, info->vendor);
}

static int plan_sampler(struct pmcgate *gate, struct sampler *sampler)
{
	struct pmcgate_op ops[sampler->nr_ops];
	int id;

	pmcgate__dram_ops(sampler, ops);
	id = pmcgate__plan(gate, ops, sampler->nr_ops);
	if (id < 0)
		return id;
	sampler->plan = id;
	return 0;
}

static int make_sampler(struct pmcgate *gate, struct sampler **result)
{
	struct pmcgate_channel_info *channels;
	struct sampler *sampler = NULL;
	size_t count;
	int err = pmcgate_list_channels(gate, &channels, &count);

	if (!err && !count)
		err = no_channels(&gate->info);
	if (!err) {
		sampler = calloc(1, sizeof(*sampler) + count * sizeof(*channels));
		err = sampler ? 0 : fail_memory();
	}
	if (!err) {
		sampler->nr_channels = count;
		for (size_t i = 0; i < count; i++) {
			sampler->channels[i] = channels[i];
			sampler->nr_ops += ops_of(channels[i].flags);
		}
		err = plan_sampler(gate, sampler);
	}
	free(channels);
	if (err)
		free(sampler);
	else
		*result = sampler;
	return err;
}

/* Without a lock, which a fork could leave taken. */
int pmcgate__sampler(struct pmcgate *gate, const struct sampler **result)
{
	struct sampler *known = __atomic_load_n(&gate->sampler, __ATOMIC_ACQUIRE), *made = NULL;

	if (!known) {
		int err = make_sampler(gate, &made);

		if (err)
			return err;
		if (!__atomic_compare_exchange_n(&gate->sampler, &known, made, false,
						 __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
			pmcgate__unplan(gate, made->plan);
			free(made);
		} else {
			known = made;
		}
	}
	*result = known;
	return 0;
}

/* True if an operation was disturbed just now. */
static bool decode_failure(const struct pmcgate_op *ops, size_t count,
			   struct pmcgate_reading *reading)
{
	bool stale = false;

	*reading = (struct pmcgate_reading){
		.read_bytes = PMCGATE_NO_VALUE, .write_bytes = PMCGATE_NO_VALUE,
		.total_bytes = PMCGATE_NO_VALUE, .counted_ns = PMCGATE_NO_VALUE,
		.time_ns = now_ns(),
	};
	for (size_t i = 0; i < count; i++) {
		reading->status = worse(reading->status, op_status(&ops[i]));
		reading->generation += ops[i].generation;
		stale |= ops[i].status == -ESTALE;
	}
	return stale;
}

static void decode_success(uint32_t flags, const struct pmcgate_op *op,
			   struct pmcgate_reading *reading)
{
	*reading = (struct pmcgate_reading){
		.read_bytes = PMCGATE_NO_VALUE, .write_bytes = PMCGATE_NO_VALUE,
		.total_bytes = op->value, .counted_ns = PMCGATE_NO_VALUE,
		.time_ns = op->time_ns, .generation = op->generation,
	};
	if (flags & PMCGATE_CHANNEL_SPLIT) {
		reading->read_bytes = op++->value;
		reading->write_bytes = op->value;
		reading->total_bytes += op->value;
		reading->generation += op->generation;
	}
	if (flags & PMCGATE_CHANNEL_ROTATED) {
		reading->counted_ns = op[1].value;
		reading->generation += op[1].generation;
	}
}

bool pmcgate__dram_decode(const struct sampler *sampler, const struct pmcgate_op *ops,
			  struct pmcgate_reading *readings)
{
	bool stale = false;

	for (size_t i = 0; i < sampler->nr_channels; i++) {
		uint32_t flags = sampler->channels[i].flags;
		size_t count = ops_of(flags);

		/* A channel has at most three operations. */
		if (ops[0].status || ops[count / 2].status || ops[count - 1].status)
			stale |= decode_failure(ops, count, &readings[i]);
		else
			decode_success(flags, ops, &readings[i]);
		ops += count;
	}
	return stale;
}

int pmcgate__dram_read(struct pmcgate *gate, const struct sampler *sampler,
		       struct pmcgate_reading *readings)
{
	struct pmcgate_op ops[sampler->nr_ops];
	bool stale;
	int err;

	/* A call that fails as a whole leaves all but the statuses as they are. */
	memset(ops, 0, sizeof(ops));
	err = pmcgate__run(gate, ops, sampler->nr_ops, sampler->plan);
	stale = pmcgate__dram_decode(sampler, ops, readings);
	return err ?: stale;
}

int pmcgate__dram_sample(struct pmcgate *gate, const struct sampler *sampler, bool baseline,
			 struct pmcgate_reading *readings)
{
	int result = pmcgate__dram_read(gate, sampler, readings);

	if (result > 0 && baseline)
		result = pmcgate__dram_read(gate, sampler, readings);
	return result < 0 ? result : 0;
}

enum pmcgate_status pmcgate__dram_span(const struct pmcgate_reading *start,
				       const struct pmcgate_reading *end)
{
	/* The cause that still holds says more than the one that has passed. */
	if (end->status != PMCGATE_OK)
		return end->status;
	if (start->status != PMCGATE_OK && start->status != PMCGATE_ABSENT)
		return start->status;
	if (start->status == PMCGATE_ABSENT || start->generation != end->generation ||
	    start->total_bytes > end->total_bytes)
		return PMCGATE_DISTURBED;
	return PMCGATE_OK;
}

void pmcgate_reading_diff(const struct pmcgate_reading *start, const struct pmcgate_reading *end,
			  uint32_t flags, struct pmcgate_traffic *traffic)
{
	*traffic = NO_TRAFFIC(pmcgate__dram_span(start, end));
	traffic->time_ns = end->time_ns;
	traffic->interval_ns = end->time_ns > start->time_ns ? end->time_ns - start->time_ns : 0;
	if (traffic->status != PMCGATE_OK)
		return;

	traffic->total_bytes = end->total_bytes - start->total_bytes;
	if (flags & PMCGATE_CHANNEL_ROTATED) {
		traffic->total_bytes = rotated_bytes(traffic->total_bytes,
						     end->counted_ns - start->counted_ns,
						     traffic->interval_ns);
		if (traffic->total_bytes == PMCGATE_NO_VALUE) {
			traffic->status = PMCGATE_UNCOUNTED;
			return;
		}
	} else if (flags & PMCGATE_CHANNEL_SPLIT) {
		traffic->read_bytes = end->read_bytes - start->read_bytes;
		traffic->write_bytes = end->write_bytes - start->write_bytes;
	}
	traffic->estimate = flags & INEXACT;
	if (traffic->estimate)
		traffic->status = PMCGATE_ESTIMATE;
}

static bool is_unpopulated_channel(const struct sampler *sampler,
				   const struct pmcgate_reading *readings, size_t index)
{
	struct row rows[sampler->nr_channels];

	for (size_t i = 0; i < sampler->nr_channels; i++) {
		rows[i].place = place_of(&sampler->channels[i]);
		rows[i].traffic.status = readings[i].status;
	}
	return is_unpopulated(rows, sampler->nr_channels, index);
}

enum pmcgate_status pmcgate__dram_status(const struct sampler *sampler,
					 const struct pmcgate_reading *readings)
{
	enum pmcgate_status total = PMCGATE_ABSENT;
	bool first = true;

	for (size_t i = 0; i < sampler->nr_channels; i++) {
		enum pmcgate_status status = readings[i].status;

		if (status == PMCGATE_ABSENT && is_unpopulated_channel(sampler, readings, i))
			continue;
		if (sampler->channels[i].flags & INEXACT)
			status = worse(status, PMCGATE_ESTIMATE);
		total = first || total == status ? status : status_sum(total, status);
		first = false;
	}
	return total;
}

bool pmcgate__dram_sum(const struct sampler *sampler, const struct pmcgate_reading *start,
		       const struct pmcgate_reading *end, int socket, int controller, int channel,
		       struct pmcgate_traffic *traffic)
{
	const struct place wanted = { socket, controller, channel };
	size_t count = sampler->nr_channels, parts = 0;
	uint64_t intervals_ns = 0;
	struct row rows[count];
	bool matched = false;

	for (size_t i = 0; i < count; i++) {
		rows[i].place = place_of(&sampler->channels[i]);
		pmcgate_reading_diff(&start[i], &end[i], sampler->channels[i].flags, &rows[i].traffic);
	}
	for (size_t i = 0; i < count; i++) {
		if (!place_covers(wanted, rows[i].place))
			continue;
		matched = true;
		/* Unpopulated channels stand for the sum only until another one comes. */
		if (!parts)
			*traffic = rows[i].traffic;
		if (is_unpopulated(rows, count, i))
			continue;
		if (parts++)
			traffic_add(traffic, &rows[i].traffic);
		intervals_ns += rows[i].traffic.interval_ns;
	}
	if (parts)
		traffic->interval_ns = intervals_ns / parts;
	return matched;
}
