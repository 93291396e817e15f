/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of this folder share. Boxes and channels are added only at load, under the
 * hotplug lock. Functions that add or build something sleep, and return 0 or an errno.
 */
#ifndef PMCGATE_DISCOVERY_INTERNAL_H
#define PMCGATE_DISCOVERY_INTERNAL_H

#include "discovery/node.h"
#include "discovery/table.h"

#define LEAF_AMD_PERFMON	0x80000022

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

/* How much of a whitelist one unit has. */
struct pmcgate_unit_spec {
	enum pmcgate_space space;
	const struct pmcgate_pmu *pmu;
	const struct pmcgate_core *core;
	const struct pmcgate_box_type *type;
	const struct pmcgate_event *events;
	unsigned long general;	/* a bit for each counter */
	unsigned long fixed;
	u32 absent_events;	/* as in CPUID 0xA */
	u32 offset;		/* added to the addresses of the general bank */
	u8 width;
	u8 fixed_width;
	bool narrow_writes;	/* general counters take 32 bits, and extend the sign */
	bool has_global;
	bool has_filters;
};

/* locate-pci.c, locate-msr.c, boxes.c */
int pmcgate_locate_pci(const struct pmcgate_box_type *type);
int pmcgate_locate_msr(const struct pmcgate_box_type *type);
int pmcgate_box_add(const struct pmcgate_box_type *type, const struct pmcgate_place *place);
int pmcgate_box_refuse(const struct pmcgate_box_type *type, const struct pmcgate_place *place,
		       enum pmcgate_decision decision);
void pmcgate_boxes_finish(void);

/* channels.c */
bool pmcgate_channel_exists(int socket, int controller, int number);
int pmcgate_next_controller(int socket);
int pmcgate_channels_add(struct pmcgate_unit *unit, const struct pmcgate_dram_recipe *recipe,
			 int first);
int pmcgate_channel_add_hidden(int socket);
int pmcgate_channels_finish(void);

/* hotplug.c, cores.c */
int pmcgate_hotplug_init(void);
void pmcgate_hotplug_exit(void);
void pmcgate_unit_set_home(struct pmcgate_unit *unit, int cpu);
const struct pmcgate_model *pmcgate_find_model(void);
int pmcgate_core_add(unsigned int cpu);

/* build.c, layout.c, policy.c. These touch no hardware. */
struct pmcgate_unit *pmcgate_unit_create(const struct pmcgate_unit_spec *spec);
void pmcgate_unit_free(struct pmcgate_unit *unit);
int pmcgate_layout_build(struct pmcgate_unit *unit, const struct pmcgate_unit_spec *spec);
void pmcgate_layouts_exit(void);
bool pmcgate_policy_denies(const char *name);
int pmcgate_policy_check(void);

/* topology.c */
int pmcgate_die_domain(int socket, int die);
int pmcgate_read_domain(unsigned int *per_package);
bool pmcgate_cpu_is_isolated(int cpu);
int pmcgate_domain_cpu(int domain, int except);
void pmcgate_find_by_node(struct pmcgate_place *place);
void pmcgate_find_socket(const struct pmcgate_ubox *ubox, struct pmcgate_place *place);
u64 pmcgate_ecam_page(struct pci_dev *pdev);

#endif
