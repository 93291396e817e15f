// SPDX-License-Identifier: MIT
/* What a bundle says of the CPUs, the uncore's PCI functions and the kernel's settings. */
#include <cpuid.h>
#include <glob.h>
#include <sched.h>

#include "../../common/text.h"
#include "check.h"

#define EXTENDED_LEAVES	0x80000000U
#define INTEL_VENDOR	0x8086

/* Never leaf 3, which is a serial number. Bits that only tell one CPU from the next are cleared. */
static const struct leaf {
	uint32_t number;
	uint32_t index;
	uint32_t cleared[4];
} leaves[] = {
	{ 0x00, 0, { 0 } },		/* vendor */
	{ 0x01, 0, { 0, 0xff000000 } },	/* model, features */
	{ 0x07, 0, { 0 } }, { 0x07, 1, { 0 } },
	{ 0x0a, 0, { 0 } },		/* Intel's PMU */
	{ 0x1a, 0, { 0 } },		/* the kind of core */
	{ 0x23, 0, { 0 } }, { 0x23, 1, { 0 } }, { 0x23, 3, { 0 } },
	{ 0x80000000, 0, { 0 } }, { 0x80000001, 0, { 0 } },
	{ 0x80000002, 0, { 0 } }, { 0x80000003, 0, { 0 } }, { 0x80000004, 0, { 0 } },	/* brand */
	{ 0x8000001e, 0, { UINT32_MAX, 0xff, 0xff } },	/* AMD's nodes in a package */
	{ 0x80000022, 0, { 0 } },	/* AMD's PMU and memory controllers */
};

/* The number in the file DIRECTORY/NAME, or -1. */
static int read_number(const char *directory, const char *name)
{
	char *path = text_of("%s/%s", directory, name), line[32];
	uint64_t value;
	bool valid = read_line(path, line, sizeof(line)) && !parse_number(line, &value);

	free(path);
	return valid ? (int)value : -1;
}

static int read_topology(int cpu, const char *name)
{
	char directory[64];

	snprintf(directory, sizeof(directory), "/sys/devices/system/cpu/cpu%d/topology", cpu);
	return read_number(directory, name);
}

/* Empty if the file is missing. The caller frees it. */
static struct unit_set *read_list(const char *path)
{
	struct unit_set *set = zalloc(1, sizeof(*set));
	char line[4096];

	if (read_line(path, line, sizeof(line)))
		parse_units(line, set);
	return set;
}

size_t count_numa_nodes(void)
{
	struct unit_set *nodes = read_list("/sys/devices/system/node/has_cpu");
	size_t count = 0;

	for (size_t i = 0; i < MAX_UNITS; i++)
		count += nodes->has[i];
	free(nodes);
	return count ?: 1;
}

static json_t *leaves_of_this_cpu(void)
{
	json_t *all = need(json_object());

	for (const struct leaf *leaf = leaves; leaf < leaves + ARRAY_SIZE(leaves); leaf++) {
		char name[24], text[40];
		uint32_t r[4];

		if (leaf->number > __get_cpuid_max(leaf->number & EXTENDED_LEAVES, NULL))
			continue;
		__cpuid_count(leaf->number, leaf->index, r[0], r[1], r[2], r[3]);
		for (size_t i = 0; i < ARRAY_SIZE(r); i++)
			r[i] &= ~leaf->cleared[i];
		snprintf(name, sizeof(name), "%x.%x", leaf->number, leaf->index);
		snprintf(text, sizeof(text), "%08x %08x %08x %08x", r[0], r[1], r[2], r[3]);
		json_put(all, name, json_string(text));
	}
	return all;
}

/* Takes over @kind. CPUs of one socket that answer alike share an entry. */
static void add_cpu(json_t *groups, int cpu, json_t *kind)
{
	json_t *group;
	size_t i;

	json_array_foreach(groups, i, group) {
		if (json_equal(json_object_get(group, "kind"), kind)) {
			json_add(json_object_get(group, "cpus"), json_integer(cpu));
			json_decref(kind);
			return;
		}
	}
	json_add(groups, json_pack("{s[i] so}", "cpus", cpu, "kind", kind));
}

/* Visits each CPU that this process may run on. */
json_t *cpuid_json(void)
{
	cpu_set_t own[MAX_UNITS / CPU_SETSIZE] = { 0 };
	json_t *groups = need(json_array());

	if (sched_getaffinity(0, sizeof(own), own))
		die("cannot tell which CPUs this process may run on: %s", strerror(errno));
	for (int cpu = 0; cpu < MAX_UNITS; cpu++)
		if (CPU_ISSET_S((size_t)cpu, sizeof(own), own) && move_to_cpu(cpu))
			add_cpu(groups, cpu,
				need(json_pack("{si so}", "socket", read_topology(cpu, "physical_package_id"),
					       "leaves", leaves_of_this_cpu())));
	sched_setaffinity(0, sizeof(own), own);
	return groups;
}

/* Each online CPU as its number, socket, die and core. */
json_t *topology_json(void)
{
	struct unit_set *online = read_list("/sys/devices/system/cpu/online");
	json_t *cpus = need(json_array());

	for (int cpu = 0; cpu < MAX_UNITS; cpu++)
		if (online->has[cpu])
			json_add(cpus, json_pack("[iiii]", cpu, read_topology(cpu, "physical_package_id"),
						 read_topology(cpu, "die_id"), read_topology(cpu, "core_id")));
	free(online);
	return json_pack("{so si}", "cpus", cpus, "numa_nodes", (int)count_numa_nodes());
}

/* The uncore is among Intel's functions on the root buses. Cards sit behind bridges. */
json_t *pci_json(void)
{
	json_t *functions = need(json_object());
	glob_t found = { 0 };

	glob("/sys/devices/pci*/*:??:??.?", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		char id[24];

		if (read_number(path, "vendor") != INTEL_VENDOR)
			continue;
		snprintf(id, sizeof(id), "%04x:%04x", INTEL_VENDOR, read_number(path, "device"));
		json_put(functions, basename(path),
			 json_pack("{ss si}", "id", id, "numa_node", read_number(path, "numa_node")));
	}
	globfree(&found);
	return functions;
}

/* Not the kernel's command line, which can name hosts and disks. */
json_t *settings_json(void)
{
	static const char *const paths[] = {
		MODULE_DIRECTORY "/parameters/core", MODULE_DIRECTORY "/parameters/ring0",
		MODULE_DIRECTORY "/parameters/ecam", MODULE_DIRECTORY "/parameters/deny",
		"/proc/sys/kernel/nmi_watchdog", "/proc/sys/kernel/perf_event_paranoid",
		"/sys/bus/event_source/devices/cpu/rdpmc", "/sys/kernel/security/lockdown",
		"/sys/devices/system/cpu/isolated", "/sys/devices/system/cpu/nohz_full",
		"/sys/devices/system/cpu/offline",
	};
	json_t *settings = need(json_object());
	char line[4096];

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		json_put(settings, basename(paths[i]), json_text(read_line(paths[i], line, sizeof(line))));
	return settings;
}
