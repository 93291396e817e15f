// SPDX-License-Identifier: GPL-2.0
/* Finding boxes whose registers are MSRs. Each domain has its own. */
#include <linux/bitfield.h>
#include <linux/topology.h>

#include "discovery/internal.h"

/* What CPUID says on one CPU of a domain. */
struct domain_facts {
	unsigned int per_package;	/* domains */
	unsigned int umc_counters;
	unsigned long active_umcs;
};

static void read_facts(void *arg)
{
	struct domain_facts *facts = arg;

	pmcgate_read_domain(&facts->per_package);
	if (boot_cpu_data.extended_cpuid_level < LEAF_AMD_PERFMON)
		return;
	facts->umc_counters = FIELD_GET(GENMASK(23, 16), cpuid_ebx(LEAF_AMD_PERFMON));
	facts->active_umcs = cpuid_ecx(LEAF_AMD_PERFMON);
}

/* The active controllers share the counters evenly, in order. Any that are left over go unused. */
static int add_umcs(const struct pmcgate_box_type *type, struct pmcgate_place *place,
		    const struct domain_facts *facts)
{
	const struct pmcgate_bank *bank = &type->pmu->general;
	unsigned int umc, each = facts->umc_counters / max(hweight_long(facts->active_umcs), 1UL);
	int first = place->controller, err = 0;

	if (each < type->dram.nr_flows)
		return pmcgate_box_refuse(type, place, PMCGATE_DECISION_NOT_SHOWN);
	place->nr_counters = min_t(u32, each, bank->count);
	for_each_set_bit(umc, &facts->active_umcs, 32) {
		place->controller = first + umc;
		err = err ?: pmcgate_box_add(type, place);
		place->offset += each * bank->counter_step;
	}
	return err;
}

static bool is_home(int cpu)
{
	return pmcgate_domain_cpu(per_cpu(pmcgate_domain, cpu), -1) == cpu;
}

static int add_domain(const struct pmcgate_box_type *type, int cpu)
{
	struct pmcgate_place place = {
		.domain = per_cpu(pmcgate_domain, cpu), .socket = topology_physical_package_id(cpu),
	};
	struct domain_facts facts = { };
	unsigned int online = 0;
	int other, err;

	smp_call_function_single(cpu, read_facts, &facts, true);
	place.controller = pmcgate_next_controller(place.socket);
	err = type->locator == PMCGATE_LOCATE_UMC ? add_umcs(type, &place, &facts) :
						    pmcgate_box_add(type, &place);

	/* A domain whose CPUs are all offline cannot be reached, but has its DRAM. */
	for_each_online_cpu(other)
		online += topology_physical_package_id(other) == place.socket && is_home(other);
	return !err && online < facts.per_package ? pmcgate_channel_add_hidden(place.socket) : err;
}

/* Adds every box of @type. Returns 0 or an errno; one that is not found is hidden, and no error. */
int pmcgate_locate_msr(const struct pmcgate_box_type *type)
{
	int cpu, sockets = 0, err = 0;
	bool unstarted = false;

	if (pmcgate_model->vendor == PMCGATE_AMD && type->locator == PMCGATE_LOCATE_NODE &&
	    !boot_cpu_has(X86_FEATURE_PERFCTR_NB))
		return 0;
	for_each_present_cpu(cpu) {
		if (!err && cpu_online(cpu) && is_home(cpu))
			err = add_domain(type, cpu);
		if (cpu_data(cpu).initialized)
			sockets = max_t(int, sockets, topology_physical_package_id(cpu) + 1);
		else
			unstarted |= num_online_nodes() == 1 || cpu_to_node(cpu) < 0 ||
				     !nr_cpus_node(cpu_to_node(cpu));
	}
	/* Unless its NUMA node says otherwise, a CPU that maxcpus= left out may be a package. */
	return !err && unstarted ? pmcgate_channel_add_hidden(sockets) : err;
}
