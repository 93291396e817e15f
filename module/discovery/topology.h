/* SPDX-License-Identifier: GPL-2.0 */
/* Where CPUs and boxes lie in the machine. */
#ifndef PMCGATE_TOPOLOGY_H
#define PMCGATE_TOPOLOGY_H

#include <linux/pci.h>

#include "discovery/table.h"

/* Where a box was found. */
struct pmcgate_place {
	struct pci_dev *pdev;	/* the box, or the function that told its address */
	u64 physical;		/* of an MMIO box */
	u64 entry[PMCGATE_TABLE_ENTRY_WORDS];	/* in a discovery table */
	u32 offset;		/* of an MSR box's registers from those of the whitelist */
	u32 nr_counters;	/* if not as many as the whitelist has */
	int domain;		/* of an MSR box */
	int socket;		/* -1 if it is not known */
	int die;		/* within the socket */
	int controller;
	int channel;
	bool optional;		/* an MMIO box that reads all ones if the part lacks it */
};

int pmcgate_die_domain(int socket, int die);
int pmcgate_read_domain(unsigned int *per_package);
bool pmcgate_cpu_is_isolated(int cpu);
int pmcgate_domain_cpu(int domain, int except);
void pmcgate_find_by_node(struct pmcgate_place *place);
void pmcgate_find_socket(const struct pmcgate_ubox *ubox, struct pmcgate_place *place);
u64 pmcgate_ecam_page(struct pci_dev *pdev);

#endif
