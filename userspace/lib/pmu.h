/* SPDX-License-Identifier: MIT */
/* The node's CPUs, and the counters of each kind of core. */
#ifndef PMCGATE_PMU_H
#define PMCGATE_PMU_H

#include "gate.h"

#define INTEL		"GenuineIntel"
#define AMD		"AuthenticAMD"

#define MAX_COUNTERS	32
#define MAX_FILTERS	4

/* Bits of an event select, the same on Intel and AMD. */
#define SELECT_EVENT		0x00ffULL
#define SELECT_CODE		0xffffULL	/* event and umask */
#define SELECT_UMASK_SHIFT	8
#define SELECT_USER		(1ULL << 16)
#define SELECT_KERNEL		(1ULL << 17)
#define SELECT_INTERRUPT	(1ULL << 20)
#define SELECT_ENABLE		(1ULL << 22)

/* Bits of a fixed counter's field. */
#define FIELD_KERNEL		(1ULL << 0)
#define FIELD_USER		(1ULL << 1)

/* One layout. A hybrid CPU has two. */
struct pmu {
	uint32_t layout;
	size_t nr_counters;
	size_t nr_filters;
	size_t nr_builtins;
	uint64_t writable;	/* the bits of a select */
	/* In the order to take them: general before fixed, and from the highest down. */
	struct pmcgate_register_info counters[MAX_COUNTERS];
	struct pmcgate_register_info filters[MAX_FILTERS];
	struct pmcgate_event_info *builtins;
};

#define MAX_KINDS	3

/* A core PMU as perf knows it. A hybrid CPU has one for each kind of core. */
struct core_kind {
	const char *name;	/* in sysfs: "cpu", "cpu_core", "cpu_atom" or "cpu_lowpower" */
	uint32_t perf_type;
	uint32_t cpu;		/* one of that kind */
	const struct pmu *pmu;
};

struct node {
	struct pmcgate *gate;
	struct pmcgate_unit_info *cpus;		/* ascending; the gate's and the others */
	size_t nr_cpus;
	struct pmu *pmus;
	size_t nr_pmus;
	struct core_kind kinds[MAX_KINDS];
	size_t nr_kinds;
};

/* The first line of a file of perf's PMU of that name in sysfs. False if there is none. */
bool pmcgate__kind_read(const char *kind, const char *file, char *text, size_t size);

/* The name of perf's PMU for the cores that have @pmu. */
const char *pmcgate__kind_of(const struct node *node, const struct pmu *pmu);

/* Fails if no CPU has a PMU. Free the node either way. */
int pmcgate__node_load(struct pmcgate *gate, struct node *node);
void pmcgate__node_free(struct node *node);

/* The entry for a CPU among ascending ones, or NULL. */
const struct pmcgate_unit_info *pmcgate__cpu_find(const struct pmcgate_unit_info *cpus,
						  size_t count, uint32_t cpu);

const struct pmu *pmcgate__node_pmu(const struct node *node, uint32_t layout);

#endif /* PMCGATE_PMU_H */
