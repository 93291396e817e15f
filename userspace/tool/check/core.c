// SPDX-License-Identifier: MIT
/* Whether core counters and RDPMC work. Nothing here is a fault of the node. */
#include "check.h"

/* The top bit of a fixed counter's field asks for an interrupt, which perf always does. */
static bool is_fixed_and_not_perfs(const struct outsider *outsider)
{
	uint64_t field = outsider->counter->field;

	return outsider->counter->role == PMCGATE_ROLE_FIXED &&
	       !(outsider->control & field & ~(field >> 1));
}

/* Firmware that steers power by fixed counters has them on every CPU. Returns how many in all. */
static size_t check_firmware(const struct outsider *outsiders, size_t count, size_t nr_cpus)
{
	size_t cpus_with[UINT8_MAX + 1] = { 0 }, firmwares = 0;

	for (const struct outsider *outsider = outsiders; outsider < outsiders + count; outsider++) {
		if (!is_fixed_and_not_perfs(outsider) || ++cpus_with[outsider->counter->index] < nr_cpus)
			continue;
		firmwares += nr_cpus;
		say("core", NOTE,
		    "to free it, turn off the BIOS's own monitoring (HPE: Processor Power and Utilization Monitoring); if a killed tool left it, root runs 'pmcgate reclaim'",
		    "%s is enabled on every CPU, and not by perf: firmware probably owns it; the other counters work",
		    outsider->counter->name);
	}
	return firmwares;
}

static void check_counters(struct node *node, size_t nr_cpus)
{
	size_t first = node->nr_outsiders, probed = find_outsiders(node, true);
	size_t taken = node->nr_outsiders - first;
	size_t firmwares = taken ? check_firmware(node->outsiders + first, taken, nr_cpus) : 0;
	/* The watchdog explains one on each CPU. */
	bool unexplained = taken - firmwares > nr_cpus;

	say("core", unexplained ? NOTE : GOOD, unexplained ? RECLAIM_FIX : NULL,
	    "%zu counters on %zu CPU%s; the NMI watchdog or another tool has %zu more",
	    probed - taken, nr_cpus, plural(nr_cpus), taken - firmwares);
}

static void check_rdpmc(struct pmcgate *gate)
{
	if (pmcgate_rdpmc_enable(gate) || !pmcgate_rdpmc_is_direct())
		say("RDPMC", NOTE,
		    "root writes 1 to /sys/bus/event_source/devices/cpu/rdpmc, and checks whether the module's deny= names a counter",
		    "forbidden, so counters are read by system call");
	else
		say("RDPMC", GOOD, NULL, "counters are read without a system call");
}

/* Regions work either way. Only kernels with Debian's patch give 3 and 4 a meaning. */
static void check_regions(void)
{
	FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
	char text[16] = "";
	long level = file && fgets(text, sizeof(text), file) ? strtol(text, NULL, 10) : 0;

	if (level > 2)
		say("regions", NOTE,
		    "for cheaper calls, root sets kernel.perf_event_paranoid=2, which lets every user count their own programs with perf",
		    "users' core events are read through the module, by system call: perf_event_paranoid is %ld",
		    level);
	if (file)
		fclose(file);
}

void check_core(struct node *node)
{
	const struct inventory *inventory = &node->inventory;
	uint32_t flags = pmcgate_get_info(inventory->gate)->flags;
	size_t nr_cpus = 0;

	for (size_t i = 0; i < inventory->nr_units; i++)
		nr_cpus += is_cpu(&inventory->units[i]) && in_reach(&inventory->units[i]);

	if (flags & PMCGATE_INFO_CORE_OFF) {
		say("core", NOTE, "root reloads the module without that", "switched off by core=0");
	} else if (flags & PMCGATE_INFO_LOCKDOWN) {
		say("core", NOTE, "boot with lockdown=integrity",
		    "forbidden by lockdown=confidentiality");
	} else if (!nr_cpus) {
		say("core", NOTE, "in a virtual machine, enable the virtual PMU",
		    "the CPU has no PMU");
	} else if (!(flags & PMCGATE_INFO_WRITABLE)) {
		say("core", NOTE, "ask for write access to " PMCGATE_DEVICE,
		    "not available: this user may only read the device");
	} else {
		check_counters(node, nr_cpus);
		check_rdpmc(inventory->gate);
		check_regions();
	}
}
