// SPDX-License-Identifier: GPL-2.0
/*
 * Package sleep. A package's clocks and traffic follow the time that it has been
 * awake, and its residency counter the rest.
 */
#include "machine.h"

#define PKG_C3_RESIDENCY	0x3f8
#define PKG_C6_RESIDENCY	0x3f9

/* How long the package must stay awake for the traffic that is waiting. */
static int64_t busy_ns(const struct package *package)
{
	uint64_t lines = 0;

	for_each_channel(channel, package) {
		if (channel->is.faults & MODEL_FAULT_UNPOPULATED)
			continue;
		if (channel->rate.reads || channel->rate.writes)
			return INT64_MAX;
		lines = MAX(lines, channel->ordered.reads + channel->ordered.writes);
	}
	/* One line more covers the rounding. */
	return lines ? muldiv64(lines + 1, NANOSECONDS_PER_SECOND, MODEL_TOP_RATE) + 1 : 0;
}

void package_sync(struct package *package)
{
	int64_t now = now_ns(), from = package->awake_ns;
	int64_t awake = MAX(now - MAX(package->synced_ns, package->sleep_until_ns), 0);

	if (machine.set.sleeps && !package->running_cpus)
		awake = MIN(awake, busy_ns(package));
	package->synced_ns = now;
	package->awake_ns += awake;
	for_each_channel(channel, package)
		channel_advance(channel, from, package->awake_ns);
}

void package_note_halt(struct core *core, bool halted)
{
	struct package *package = core->die->package;

	if (!machine.set.sleeps || core->running == !halted)
		return;
	QEMU_LOCK_GUARD(&machine.lock);
	package_sync(package);
	core->running = !halted;
	package->running_cpus += halted ? -1 : 1;
}

bool package_residency_msr(struct package *package, struct access *access)
{
	if (machine.amd)
		return false;
	/* Servers have no package C3 from Ice Lake on. */
	if (access->is.address == PKG_C3_RESIDENCY)
		return machine.uncore == &uncore_mmio ? msr_absent(access) : msr_constant(access, 0);
	if (access->is.address != PKG_C6_RESIDENCY)
		return false;
	package_sync(package);
	return msr_constant(access, cycles_in(package->synced_ns - package->awake_ns));
}
