/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The types of the whitelists. The tables are data only, and build in user
 * space too, where a test holds them to the invariants. A register that no
 * table names cannot be reached.
 */
#ifndef PMCGATE_WHITELIST_H
#define PMCGATE_WHITELIST_H

#include <linux/pmcgate.h>

#define WL_BIT(n)		(1ULL << (n))
#define WL_BITS(high, low)	((~0ULL >> (63 - (high))) & (~0ULL << (low)))

/* Bits that event selects have in common, core and uncore, Intel and AMD. */
#define SEL_EVENT		WL_BITS(7, 0)
#define SEL_UMASK		WL_BITS(15, 8)
#define SEL_USER		WL_BIT(16)
#define SEL_RING0		WL_BIT(17)
#define SEL_EDGE		WL_BIT(18)
#define SEL_ENABLE		WL_BIT(22)
#define SEL_INVERT		WL_BIT(23)
#define SEL_THRESHOLD		WL_BITS(31, 24)
#define SEL_AMD_EVENT_HIGH	WL_BITS(35, 32)
#define SEL_INTERRUPT		WL_BIT(20)	/* never writable: Linux takes it as an NMI */

#define SEL_CODE(event, umask)	(((event) & 0xff) | (umask) << 8 | ((event) >> 8) * WL_BIT(32))
#define SEL_AMD_MERGE		(SEL_EVENT | SEL_AMD_EVENT_HIGH)	/* event 0xfff */
#define SEL_COUNTING		(SEL_EVENT | SEL_UMASK | SEL_EDGE | SEL_INVERT | SEL_THRESHOLD)

#define PMCGATE_MAX_GENERAL	8	/* more would run into unrelated MSRs */
#define PMCGATE_MAX_FIXED	4
#define PMCGATE_MAX_FILTERS	2
#define PMCGATE_MAX_FLOWS	8
#define PMCGATE_MAX_EVENTS	8	/* of a core, with the two for DRAM reads */

/* A run of like counters, with their controls. Names get the index appended. */
struct pmcgate_bank {
	const char *counter_name;
	const char *control_name;	/* NULL if the counters always run */
	__u32 counter;
	__u32 counter_step;
	__u32 control;
	__u32 control_step;
	__u8 field_bits;	/* if not 0, one control has a field this wide for each */
	__u8 count;		/* the most there can be; CPUID may say fewer */
	__u8 width;		/* unless CPUID gives it */
	__u8 global_shift;	/* counter 0's bit in the global control */
	__u8 saturates;		/* stops at its top, so only the module may write it */
	__u8 never_overflows;	/* with a global control: the top bit is cleared in time */
	__u8 write_twice;	/* the event may stick only once the enable bit is set */
	__u32 rdpmc;		/* operand for counter 0; of a box, 0 if RDPMC cannot read it */
	__u32 wide_alias;	/* where counter 0 takes all its bits, if not at .counter */
	/* Of a control, or of field 0: */
	__u64 writable;
	__u64 enable;		/* it counts if any of these is set */
	__u64 ring0;
	__u64 interrupt;
};

/* The registers of one CPU, or of one box. An address of 0 means that there is none. */
struct pmcgate_pmu {
	struct pmcgate_bank general;
	struct pmcgate_bank fixed;
	const char *global_name;
	__u32 global;		/* an enable bit for each counter */
	const char *status_name;
	__u32 status;
	/* Users can read the clock. The rest is the module's alone. */
	__u32 clock;
	__u32 clock_control;
	__u32 box_control;	/* valid if there is a clock */
	__u32 box_run;		/* what it takes to unfreeze, and reset nothing */
	__u32 size;		/* of an MMIO box */
	__u64 ticks_event;	/* a control that counts the clock's ticks; valid if there is one */
	/*
	 * A bit that does nothing in a control without a threshold. The module sets it, so
	 * that its controls differ from perf's for the same event.
	 */
	__u64 mark;
};

struct pmcgate_event {
	const char *name;
	__u64 select;
	__s8 fixed;		/* index of the fixed counter that counts it, or -1 */
	__u32 absent;		/* the bit of CPUID 0xA EBX that says so */
};

/* Events that count wrongly on other counters. The first match holds. */
struct pmcgate_constraint {
	__u16 first;		/* event codes; a range below 0x100 ignores AMD's high bits */
	__u16 last;		/* 0 ends the list */
	__u8 counters;		/* a bit for each that is fit */
	__u8 umask;		/* 0 for any */
	__u8 corrupts_sibling;	/* refused while SMT is on */
};

/* What is particular to one kind of core. */
struct pmcgate_core {
	__u16 filter_select[PMCGATE_MAX_FILTERS];	/* the events that use OFFCORE_RSP_n */
	__u64 filter_mask[PMCGATE_MAX_FILTERS];
	__u64 local_dram;	/* a filter if the core has them, else a select */
	__u64 remote_dram;
	const struct pmcgate_constraint *constraints;
	__u8 merged_event;	/* if not 0, this event takes a pair of counters */
	__u8 need_ring0;	/* counters that stay at 0 if they count user mode alone */
	__u8 filters_shared;	/* by the threads of a core: refused while SMT is on */
};

/* A flow is one of the counts that make up DRAM traffic, in lines of 64 bytes. */
struct pmcgate_flow_recipe {
	__u8 channel;		/* within the box */
	__u8 address;		/* enum pmcgate_dram_address; equal ones stand together */
	__u64 control;		/* unused where flow n has free-running counter n */
};

enum pmcgate_locator {
	PMCGATE_LOCATE_PCI = 1,	/* a PCI function for each channel */
	PMCGATE_LOCATE_BAR,	/* MMIO for each controller, from one function's registers */
	PMCGATE_LOCATE_TABLE,	/* MMIO for each channel, from the discovery tables */
	PMCGATE_LOCATE_MCHBAR,	/* MMIO for each controller, from the host bridge */
	/* From here on, PCI plays no part. */
	PMCGATE_LOCATE_NODE,	/* MSRs of each package, or of each AMD node */
	PMCGATE_LOCATE_CORE,	/* a core's own counters, on one CPU of each AMD node */
	PMCGATE_LOCATE_UMC,	/* MSRs for each controller that CPUID reports */
};

#define WL_DEVFN(device, function)	((device) << 3 | (function))

struct pmcgate_pci_channel {
	__u16 id;		/* 0 ends the list */
	__u8 controller;
	__u8 channel;
	__u8 devfn;		/* if not 0, it has to match too */
};

/* The device that tells which socket a PCI bus belongs to. */
struct pmcgate_ubox {
	__u16 id;
	__u16 node_id;		/* config offsets */
	__u16 node_map;
	__u8 below;		/* it is on the first bus of its socket, not the last */
};

/* How a box counts DRAM traffic. */
struct pmcgate_dram_recipe {
	/* If there are more flows than counters, the two halves take turns. */
	struct pmcgate_flow_recipe flows[PMCGATE_MAX_FLOWS];
	__u8 nr_flows;
	__u8 rate_shift;	/* no flow exceeds 2^n lines a nanosecond */
	__u8 half_lines;	/* the flows count 32 bytes, not lines */
	__u8 in_package;	/* HBM: no channel can be empty */
	__u8 estimate;
	__u8 whole_controller;	/* a box does not tell its channels apart */
	__u16 dimm_distance;	/* the channel's two DIMM registers lie so far below its box */
};

/* The boxes of one sort that a CPU has: what they count, where they are, and their registers. */
struct pmcgate_box_type {
	enum pmcgate_box_kind kind;
	enum pmcgate_locator locator;
	const struct pmcgate_pmu *pmu;
	struct pmcgate_dram_recipe dram;	/* for PMCGATE_BOX_DRAM */
	__u32 thaw_msr;		/* unfreezes every box of a die */
	__u64 thaw_value;
	struct pmcgate_ubox ubox;
	const struct pmcgate_pci_channel *pci;
	__u16 second_agent[2];	/* LOCATE_PCI: ids that only parts with a second controller show */
	__u16 decoder[2];	/* LOCATE_PCI: id of each controller's first address decoder */
	__u16 bar_id;		/* LOCATE_BAR and LOCATE_TABLE: the function */
	__u8 controllers;	/* LOCATE_BAR and LOCATE_MCHBAR */
	__u8 channels;		/* of a controller; with LOCATE_PCI, 0 for all that are shown */
	__u16 table_type;	/* LOCATE_TABLE: the type of their entries */
	__u32 box_offset;	/* LOCATE_BAR and LOCATE_MCHBAR: from the controller's base */
	const struct pmcgate_box_type *next;	/* the CPU's next sort */
};

enum pmcgate_vendor { PMCGATE_INTEL = 1, PMCGATE_AMD };

struct pmcgate_model {
	const char *name;	/* NULL ends a table */
	enum pmcgate_vendor vendor;
	__u8 family;
	struct { __u8 first, last; } models[8];	/* a last of 0 ends the list */
	const struct pmcgate_core *core;
	const struct pmcgate_core *small_core;	/* of a hybrid */
	const struct pmcgate_box_type *boxes;
};

#define WL_MODEL(n)	{ n, n }

/* Ends with NULL. */
extern const struct pmcgate_model *const pmcgate_tables[];

/* The architectural core PMUs, which need no model. */
extern const struct pmcgate_pmu pmcgate_intel_core;
extern const struct pmcgate_pmu pmcgate_amd_legacy_core;
extern const struct pmcgate_pmu pmcgate_amd_core;
extern const struct pmcgate_core pmcgate_zen;	/* holds for every family from 17h on */
extern const struct pmcgate_event pmcgate_intel_events[];
extern const struct pmcgate_event pmcgate_amd_events[];

#define PMCGATE_OFFCORE_RSP	0x1a6

#endif
