// SPDX-License-Identifier: GPL-2.0
/* Sandy Bridge-EP to Cascade Lake: a PCI function for each channel. */
#include "pci.h"

#define COUNTER0	0xa0
#define CLOCK_COUNTER	0xd0
#define CONTROL0	0xd8
#define CLOCK_CONTROL	0xf0
#define BOX_CONTROL	0xf4

static void build(struct die *die)
{
	g_auto(GStrv) slots = list_split(machine.set.functions);
	uint32_t bus = bus_add_uncore(die);

	for_each_channel(channel, die) {
		unsigned int devfn, id;

		function_parse(slots[MIN(channel->slot, g_strv_length(slots))], &devfn, &id);
		channel->is.space = MODEL_PCI;
		channel->is.pci = bus | devfn;
		box_place(channel, BOX_CONTROL, CONTROL0, COUNTER0, CLOCK_CONTROL, CLOCK_COUNTER);
		if (!channel->is.hidden)
			function_add(channel->is.pci, id)->channel = channel;
	}
}

const struct uncore uncore_pci = {
	.name = "pci",
	.build = build,
	.count = box_count,
	.msr = box_global_msr,
	.freeze = box_freeze_die,
};
