/* SPDX-License-Identifier: GPL-2.0 */
/* The administrator's policy. It only narrows the whitelists, and is fixed at load. */
#ifndef PMCGATE_POLICY_H
#define PMCGATE_POLICY_H

#include "kernel/compat.h"

#define PMCGATE_MAX_DENIED	64

/* main.c describes those that are module parameters. */
struct pmcgate_policy {
	bool core;
	bool ring0;
	bool ecam;
	bool rdpmc;	/* false if RDPMC would read a counter that is denied */
	char *deny[PMCGATE_MAX_DENIED];
	unsigned int nr_denied;
};

extern struct pmcgate_policy pmcgate_policy;

bool pmcgate_policy_denies(const char *name);
int pmcgate_policy_check(void);

/*
 * No whitelisted write can alter the kernel, so integrity lockdown takes nothing
 * away. Counters can watch the kernel, which is what this level forbids to perf.
 */
static inline bool pmcgate_locked_down(void)
{
	return perf_is_locked_down();
}

#endif
