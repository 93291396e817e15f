// SPDX-License-Identifier: GPL-2.0
/*
 * The DRAM channels behind the boxes. Counters that should be there and cannot be used
 * leave a hidden channel, so that no total passes for whole.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/topology.h>

#include "discovery/internal.h"

struct pmcgate_channel *pmcgate_channels;
unsigned int pmcgate_nr_channels;

static bool any_socket_may_lack_one;

#define for_each_channel(channel) \
	for (channel = pmcgate_channels; channel - pmcgate_channels < pmcgate_nr_channels; \
	     channel++)

bool pmcgate_channel_exists(int socket, int controller, int number)
{
	const struct pmcgate_channel *channel;

	for_each_channel(channel)
		if (channel->info.socket == socket && channel->info.controller == controller &&
		    channel->info.channel == number)
			return true;
	return false;
}

/* Dies and nodes number their controllers from 0: each one's go after those found so far. */
int pmcgate_next_controller(int socket)
{
	const struct pmcgate_channel *channel;
	int next = 0;

	for_each_channel(channel)
		if (channel->info.socket == socket)
			next = max(next, channel->info.controller + 1);
	return next;
}

static u32 channel_flags(const struct pmcgate_unit *unit, const struct pmcgate_flow_recipe *flow)
{
	u32 flags = flow->address == PMCGATE_DRAM_TOTAL_BYTES ? 0 : PMCGATE_CHANNEL_SPLIT;

	if (!unit->recipe)
		return flags | PMCGATE_CHANNEL_HIDDEN;
	return flags | (unit->recipe->estimate ? PMCGATE_CHANNEL_ESTIMATE : 0) |
	       (pmcgate_dram_rotates(unit) ? PMCGATE_CHANNEL_ROTATED : 0);
}

/* Adds the channels of a box, numbered from @first; of a stand-in, one. Returns 0 or -ENOMEM. */
int pmcgate_channels_add(struct pmcgate_unit *unit, const struct pmcgate_dram_recipe *recipe,
			 int first)
{
	size_t most = pmcgate_nr_channels + recipe->nr_flows;
	struct pmcgate_channel *channel;
	unsigned int i;

	channel = krealloc(pmcgate_channels, most * sizeof(*channel), GFP_KERNEL);
	if (!channel)
		return -ENOMEM;
	pmcgate_channels = channel;
	for (i = 0; i < recipe->nr_flows; i++) {
		const struct pmcgate_flow_recipe *flow = &recipe->flows[i];

		if (!i || (flow->channel != flow[-1].channel && unit->recipe)) {
			channel = &pmcgate_channels[pmcgate_nr_channels++];
			*channel = (struct pmcgate_channel){ unit, {
				unit->info.socket, unit->info.controller, first + flow->channel,
				channel_flags(unit, flow),
			} };
		}
		if (!channel->flows[flow->address].count++)
			channel->flows[flow->address].first = i;
		if (channel->info.flags & PMCGATE_CHANNEL_ROTATED)
			channel->flows[PMCGATE_DRAM_COUNTED_NS] = channel->flows[flow->address];
	}
	return 0;
}

/* Stands in for DRAM counters of @socket that cannot be used; of any socket, if it is -1. */
int pmcgate_channel_add_hidden(int socket)
{
	static const struct pmcgate_pmu nothing;
	struct pmcgate_unit *unit;

	any_socket_may_lack_one |= socket < 0;
	if (socket < 0 || pmcgate_channel_exists(socket, -1, -1))
		return 0;
	if (pmcgate_nr_units >= nr_cpu_ids + PMCGATE_MAX_BOXES)
		return -E2BIG;
	unit = pmcgate_unit_create(&(struct pmcgate_unit_spec){ .pmu = &nothing });
	if (!unit)
		return -ENOMEM;
	unit->down = PMCGATE_DOWN_GONE;
	unit->info.socket = socket;
	pmcgate_unit_publish(unit, pmcgate_nr_units);
	pr_notice("socket %d: some DRAM counters are hidden, or firmware describes them wrongly\n",
		  socket);
	return pmcgate_channels_add(unit, &pmcgate_model->boxes->dram, -1);
}

static int compare_channels(const void *left, const void *right)
{
	const struct pmcgate_channel_info *a = &((const struct pmcgate_channel *)left)->info;
	const struct pmcgate_channel_info *b = &((const struct pmcgate_channel *)right)->info;

	return (int)(a->socket - b->socket) ?: a->controller - b->controller ?:
	       a->channel - b->channel;
}

/* After the last box: gives each socket without one a hidden channel, and puts all in order. */
int pmcgate_channels_finish(void)
{
	int cpu, err = 0;

	/* A CPU that has gone offline still tells its package. */
	for_each_present_cpu(cpu) {
		int socket = topology_physical_package_id(cpu);

		if (!err && cpu_data(cpu).initialized &&
		    (any_socket_may_lack_one || !pmcgate_next_controller(socket)))
			err = pmcgate_channel_add_hidden(socket);
	}
	sort(pmcgate_channels, pmcgate_nr_channels, sizeof(*pmcgate_channels), compare_channels,
	     NULL);
	return err;
}
