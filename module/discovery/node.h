/* SPDX-License-Identifier: GPL-2.0 */
/* What discovery has found on this node. */
#ifndef PMCGATE_NODE_H
#define PMCGATE_NODE_H

#include "counting/dram.h"
#include "kernel/compat.h"

#define PMCGATE_MAX_DENIED	64

/* The administrator's policy. It only narrows the whitelists. main.c describes the parameters. */
struct pmcgate_policy {
	bool core;
	bool ring0;
	bool ecam;
	bool rdpmc;	/* false if RDPMC would read a counter that is denied */
	char *deny[PMCGATE_MAX_DENIED];
	unsigned int nr_denied;
};

extern struct pmcgate_policy pmcgate_policy;

/* A DRAM channel, as users count it. */
struct pmcgate_channel {
	struct pmcgate_unit *unit;
	struct pmcgate_channel_info info;
	struct pmcgate_flow_range flows[PMCGATE_DRAM_COUNTED_NS + 1];	/* for each address */
};

extern struct pmcgate_channel *pmcgate_channels;
extern unsigned int pmcgate_nr_channels;

/* What was decided for each box, in the order in which they were found. */
extern struct pmcgate_box_info *pmcgate_decisions;
extern unsigned int pmcgate_nr_decisions;

extern const struct pmcgate_model *pmcgate_model;	/* NULL for an unknown CPU */

const struct pmcgate_layout *pmcgate_layout(u32 id);
int pmcgate_discover(void);
void pmcgate_discovery_exit(void);

/*
 * No whitelisted write can alter the kernel, so integrity lockdown takes nothing
 * away. Counters can watch the kernel, which is what this level forbids to perf.
 */
static inline bool pmcgate_locked_down(void)
{
	return perf_is_locked_down();
}

#endif
