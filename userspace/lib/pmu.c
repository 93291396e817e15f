// SPDX-License-Identifier: MIT
/* The node's CPUs, and the counters of each kind of core. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmu.h"

/* perf takes counters from the lowest up, and rewrites all the fixed ones whenever it needs one. */
static int by_preference(const void *left, const void *right)
{
	const struct pmcgate_register_info *a = left, *b = right;

	return a->role != b->role ? a->role - b->role : b->index - a->index;
}

static int load_pmu(struct pmcgate *gate, struct pmu *pmu)
{
	struct pmcgate_register_info *registers;
	size_t count;
	int err = pmcgate_list_registers(gate, pmu->layout, &registers, &count);

	if (err)
		return err;
	qsort(registers, count, sizeof(*registers), by_preference);
	for (size_t i = 0; i < count; i++) {
		const struct pmcgate_register_info *reg = &registers[i];

		if (reg->role == PMCGATE_ROLE_FILTER && pmu->nr_filters < MAX_FILTERS)
			pmu->filters[pmu->nr_filters++] = *reg;
		if (reg->role != PMCGATE_ROLE_COUNTER && reg->role != PMCGATE_ROLE_FIXED)
			continue;
		/* A counter is of no use if the administrator has denied its control. */
		for (size_t j = 0; j < count && pmu->nr_counters < MAX_COUNTERS; j++) {
			if (registers[j].address != reg->control)
				continue;
			pmu->counters[pmu->nr_counters++] = *reg;
			if (reg->role == PMCGATE_ROLE_COUNTER)
				pmu->writable = registers[j].mask;
		}
	}
	free(registers);
	return pmcgate__list_events(gate, pmu->layout, &pmu->builtins, &pmu->nr_builtins);
}

const struct pmu *pmcgate__node_pmu(const struct node *node, uint32_t layout)
{
	for (size_t i = 0; i < node->nr_pmus; i++)
		if (node->pmus[i].layout == layout)
			return &node->pmus[i];
	return NULL;
}

static int add_pmu(struct node *node, uint32_t layout)
{
	struct pmu *pmus = reallocarray(node->pmus, node->nr_pmus + 1, sizeof(*pmus));

	if (!pmus)
		return fail_memory();
	node->pmus = pmus;
	pmus[node->nr_pmus] = (struct pmu){ .layout = layout };
	return load_pmu(node->gate, &pmus[node->nr_pmus++]);
}

bool pmcgate__kind_read(const char *kind, const char *file, char *text, size_t size)
{
	char path[384];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/%s", kind, file);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	text[length > 0 ? length : 0] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return *text;
}

const char *pmcgate__kind_of(const struct node *node, const struct pmu *pmu)
{
	for (size_t i = 0; i < node->nr_kinds; i++)
		if (node->kinds[i].pmu == pmu)
			return node->kinds[i].name;
	return "cpu";
}

static void find_kinds(struct node *node)
{
	static const char *const hybrid[MAX_KINDS] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	const struct pmcgate_unit_info *cpu;

	for (size_t i = 0; i < MAX_KINDS && !strcmp(node->gate->info.vendor, INTEL); i++) {
		char type[16], cpus[16];

		if (!pmcgate__kind_read(hybrid[i], "type", type, sizeof(type)))
			break;
		if (!pmcgate__kind_read(hybrid[i], "cpus", cpus, sizeof(cpus)))
			continue;
		cpu = pmcgate__cpu_find(node->cpus, node->nr_cpus, strtoul(cpus, NULL, 10));
		if (cpu)
			node->kinds[node->nr_kinds++] = (struct core_kind){
				hybrid[i], strtoul(type, NULL, 10), cpu->unit,
				pmcgate__node_pmu(node, cpu->layout),
			};
	}
	if (node->nr_kinds)
		return;
	for (cpu = node->cpus; cpu < node->cpus + node->nr_cpus - 1; cpu++)
		if (cpu->flags & PMCGATE_UNIT_ONLINE)
			break;
	node->kinds[node->nr_kinds++] = (struct core_kind){
		"cpu", PERF_TYPE_RAW, cpu->unit, pmcgate__node_pmu(node, cpu->layout),
	};
}

int pmcgate__node_load(struct pmcgate *gate, struct node *node)
{
	size_t count;
	int err;

	*node = (struct node){ .gate = gate };
	err = pmcgate_list_units(gate, &node->cpus, &count);
	while (!err && node->nr_cpus < count && node->cpus[node->nr_cpus].space == PMCGATE_SPACE_MSR) {
		uint32_t layout = node->cpus[node->nr_cpus++].layout;

		if (!pmcgate__node_pmu(node, layout))
			err = add_pmu(node, layout);
	}
	if (!err && !node->nr_cpus)
		err = fail(-ENODEV,
			   "this CPU shows no core counters: a virtual machine needs a virtual PMU");
	if (!err)
		find_kinds(node);
	return err;
}

void pmcgate__node_free(struct node *node)
{
	for (size_t i = 0; i < node->nr_pmus; i++)
		free(node->pmus[i].builtins);
	free(node->pmus);
	free(node->cpus);
	*node = (struct node){ 0 };
}

static int by_number(const void *key, const void *entry)
{
	uint32_t cpu = *(const uint32_t *)key;
	const struct pmcgate_unit_info *unit = entry;

	return (cpu > unit->unit) - (cpu < unit->unit);
}

const struct pmcgate_unit_info *pmcgate__cpu_find(const struct pmcgate_unit_info *cpus,
						  size_t count, uint32_t cpu)
{
	return count ? bsearch(&cpu, cpus, count, sizeof(*cpus), by_number) : NULL;
}
