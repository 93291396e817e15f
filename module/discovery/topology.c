// SPDX-License-Identifier: GPL-2.0
/* What the platform says about a CPU's domain, and about a PCI function's socket and ECAM page. */
#include <linux/acpi.h>
#include <linux/bitfield.h>
#include <linux/sched/isolation.h>
#include <linux/topology.h>

#include "discovery/internal.h"

#define LEAF_AMD_TOPOLOGY	0x8000001e
#define UBOX_NODES		8
#define UBOX_NODE_BITS		3

static int die_of_cpu(int cpu)
{
	return max_t(int, topology_die_id(cpu), 0) % topology_max_dies_per_package();
}

/* The domain of an Intel die. */
int pmcgate_die_domain(int socket, int die)
{
	return socket * topology_max_dies_per_package() + die;
}

/* The present CPU's domain. Stores how many its package has that are found through MSRs. */
int pmcgate_read_domain(unsigned int *per_package)
{
	int cpu = raw_smp_processor_id();
	u64 id = PMCGATE_NO_ANSWER;

	if (boot_cpu_has(X86_FEATURE_TOPOEXT)) {
		id = cpuid_ecx(LEAF_AMD_TOPOLOGY);
		*per_package = FIELD_GET(GENMASK(10, 8), id) + 1;
		return FIELD_GET(GENMASK(7, 0), id);
	}
	if (boot_cpu_has(X86_FEATURE_NODEID_MSR))
		id = pmcgate_read_msr(MSR_FAM10H_NODE_ID);
	if (id != PMCGATE_NO_ANSWER) {
		*per_package = FIELD_GET(GENMASK(5, 3), id) + 1;
		return FIELD_GET(GENMASK(2, 0), id);
	}
	*per_package = 1;
	return pmcgate_die_domain(topology_physical_package_id(cpu), die_of_cpu(cpu));
}

/* Whether the administrator has set @cpu apart, with nohz_full= or isolcpus=. */
bool pmcgate_cpu_is_isolated(int cpu)
{
	return !housekeeping_cpu(cpu, HK_TYPE_TICK) || !housekeeping_cpu(cpu, HK_TYPE_DOMAIN);
}

/*
 * The home for a domain's boxes, leaving out CPU @except; or -1. Like perf, this takes the
 * first online CPU, but an isolated one only if there is no other. Needs the hotplug lock.
 */
int pmcgate_domain_cpu(int domain, int except)
{
	int cpu, isolated = -1;

	for_each_online_cpu(cpu) {
		if (cpu == except || per_cpu(pmcgate_domain, cpu) != domain)
			continue;
		if (!pmcgate_cpu_is_isolated(cpu))
			return cpu;
		if (isolated < 0)
			isolated = cpu;
	}
	return isolated;
}

/* Sets the socket and die from the CPUs of place->pdev's NUMA node, or of the machine. */
void pmcgate_find_by_node(struct pmcgate_place *place)
{
	int cpu, socket = -1, node = pcibus_to_node(place->pdev->bus);
	bool several = false, by_node = node >= 0 && num_online_nodes() > 1;

	/* Offline CPUs count too, or their package's boxes would pass for another's. */
	for_each_present_cpu(cpu) {
		/* One that has never started does not tell its package. */
		several |= !by_node && !cpu_data(cpu).initialized;
		if (!cpu_data(cpu).initialized || (by_node && cpu_to_node(cpu) != node))
			continue;
		several |= socket >= 0 && socket != topology_physical_package_id(cpu);
		socket = topology_physical_package_id(cpu);
		place->die = die_of_cpu(cpu);
	}
	place->socket = several ? -1 : socket;
}

/* Dies are numbered through the machine, and most packages have one. */
static int die_of_ubox(const struct pmcgate_ubox *ubox, struct pci_dev *pdev)
{
	u32 node, map;
	int die;

	if (pci_read_config_dword(pdev, ubox->node_id, &node) || node == U32_MAX ||
	    pci_read_config_dword(pdev, ubox->node_map, &map))
		return -1;
	for (die = 0; die < UBOX_NODES; die++, map >>= UBOX_NODE_BITS)
		if (map % UBOX_NODES == node % UBOX_NODES)
			return die;
	return -1;
}

/*
 * Sets the socket and die of place->pdev, from the nearest UBox in its segment or
 * else from its NUMA node. The socket is -1 if neither knows.
 */
void pmcgate_find_socket(const struct pmcgate_ubox *ubox, struct pmcgate_place *place)
{
	struct pci_bus *bus = place->pdev->bus;
	int dies = topology_max_dies_per_package();
	int nearest = INT_MAX, die = -1, found = 0;
	struct pci_dev *other = NULL;

	while ((other = pci_get_device(PCI_VENDOR_ID_INTEL, ubox->id, other))) {
		int distance = other->bus->number - bus->number;

		found++;
		if (ubox->below)
			distance = -distance;
		if (pci_domain_nr(other->bus) != pci_domain_nr(bus) || distance < 0 ||
		    distance >= nearest)
			continue;
		nearest = distance;
		die = die_of_ubox(ubox, other);
	}
	if (die >= 0 && found <= UBOX_NODES) {
		place->socket = die / dies;
		place->die = die % dies;
	} else {
		pmcgate_find_by_node(place);
	}
}

/*
 * The kernel reads offsets below 256 through port CF8, under one lock for the
 * whole machine. Gives 0 unless it has itself reached this function through ECAM.
 */
u64 pmcgate_ecam_page(struct pci_dev *pdev)
{
	const struct acpi_mcfg_allocation *entry, *end;
	struct acpi_table_header *table;
	u64 page = 0;

	if (pdev->cfg_size <= PCI_CFG_SPACE_SIZE ||
	    ACPI_FAILURE(acpi_get_table(ACPI_SIG_MCFG, 0, &table)))
		return 0;
	entry = (void *)table + sizeof(struct acpi_table_mcfg);
	end = (void *)table + table->length;
	for (; entry + 1 <= end; entry++)
		if (entry->pci_segment == pci_domain_nr(pdev->bus) &&
		    entry->start_bus_number <= pdev->bus->number &&
		    entry->end_bus_number >= pdev->bus->number)
			page = entry->address + ((u64)pci_dev_id(pdev) << 12);
	acpi_put_table(table);
	return page;
}
