// SPDX-License-Identifier: MIT
#include "cores.h"

#define MAX_LIST	4096

/* A file in a CPU's directory. The text lasts until the next call. */
static const char *cpu_file(uint32_t cpu, const char *directory, const char *name)
{
	static char line[MAX_LIST];
	char *path = text_of("/sys/devices/system/cpu/cpu%u/%s/%s", cpu, directory, name);
	const char *text = read_line(path, line, sizeof(line));

	free(path);
	return text;
}

/* How many of the CPUs in @list are in @set, and below @limit. */
static size_t count_among(const char *list, const struct unit_set *set, uint32_t limit)
{
	struct unit_set listed = { 0 };
	size_t count = 0;

	if (!list || parse_units(list, &listed))
		return 0;
	for (uint32_t cpu = 0; cpu < limit; cpu++)
		count += listed.has[cpu] && set->has[cpu];
	return count;
}

/* Returns whether it is the first of the @chosen on its last-level cache. */
static bool add_caches(struct core *core, const struct unit_set *chosen)
{
	bool first = true;

	for (int index = 0;; index++) {
		char directory[32];
		const char *text;
		size_t bytes;

		snprintf(directory, sizeof(directory), "cache/index%d", index);
		text = cpu_file(core->cpu, directory, "size");
		if (!text)
			return first;
		bytes = strtoul(text, NULL, 10) << 10;
		text = cpu_file(core->cpu, directory, "shared_cpu_list");
		core->cache_bytes += bytes / (count_among(text, chosen, MAX_UNITS) ?: 1);
		first = !count_among(text, chosen, core->cpu);
	}
}

int cores_find(const struct unit_set *cpus, struct cores *cores)
{
	struct unit_set chosen = { 0 }, sockets = { 0 };

	*cores = (struct cores){ 0 };
	for (uint32_t cpu = 0; cpu < MAX_UNITS; cpu++) {
		const char *text;
		uint64_t socket;
		uint32_t threads;

		if (!cpus->has[cpu])
			continue;
		cores->nr_cpus++;
		text = cpu_file(cpu, "topology", "thread_siblings_list");
		if (count_among(text, cpus, cpu))
			continue;
		threads = (uint32_t)count_among(text, cpus, MAX_UNITS) ?: 1;
		text = cpu_file(cpu, "topology", "physical_package_id");
		if (!text || parse_number(text, &socket) || socket >= MAX_UNITS)
			return fail("/sys does not say which socket CPU %u is in", cpu);
		*APPEND(cores->cores, cores->count) =
			(struct core){ .cpu = cpu, .nr_cpus = threads, .socket = (int32_t)socket };
		chosen.has[cpu] = true;
		cores->nr_sockets += !sockets.has[socket];
		sockets.has[socket] = true;
	}
	for (size_t i = 0; i < cores->count; i++)
		cores->nr_caches += add_caches(&cores->cores[i], &chosen);
	return 0;
}
