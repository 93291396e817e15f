// SPDX-License-Identifier: GPL-2.0
/* Reports the counters that the guest leaves enabled when it reboots or powers off. */
#include "machine.h"

#define FIXED_RINGS	(BIT(0) | BIT(1))
#define NEHALEM_CLOCK	BIT(0)

/* Those with an interrupt bit are perf's. */
static unsigned int enabled_in_core(const struct core *core)
{
	unsigned int count = 0;

	for (unsigned int n = 0; n < core->kind->general; n++)
		count += (core->general[n].control & (SELECT_ENABLE | SELECT_INTERRUPT)) == SELECT_ENABLE;
	for (unsigned int n = 0; n < core->kind->fixed; n++) {
		unsigned int field = extract64(core->fixed_control, 4 * n, 4);

		count += field & FIXED_RINGS && !(field & FIXED_INTERRUPT);
	}
	return count;
}

static unsigned int enabled(const struct counter *counters, unsigned int count, uint64_t bits)
{
	unsigned int found = 0;

	while (count--)
		found += !!(counters[count].control & bits);
	return found;
}

void model_shutdown(void)
{
	/* Where there is no enable bit, any event code counts. */
	uint64_t box_enable = machine.amd ? UMC_ENABLE : machine.set.control_bits & SELECT_ENABLE ?: 0xff;
	unsigned int core = 0, box = 0, clock = 0;

	QEMU_LOCK_GUARD(&machine.lock);
	for (unsigned int cpu = 0; cpu < machine.cpus; cpu++)
		core += enabled_in_core(&machine.core[cpu]);
	for (struct die *die = machine.die; die < machine.die + machine.dies; die++) {
		box += enabled(die->counter, MAX_DIE_COUNTERS, SELECT_ENABLE);
		clock += enabled(&die->clock, 1, NEHALEM_CLOCK);
	}
	for_each_channel(channel, &machine) {
		box += enabled(channel->counter, MODEL_BOX_COUNTERS, box_enable);
		clock += enabled(&channel->clock, 1, SELECT_ENABLE);
	}
	fprintf(stderr, "enabled at shutdown: core=%u box=%u clock=%u\n", core, box, clock);
}
