/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU's model, and each CPU's core PMU. */
#ifndef PMCGATE_CORES_H
#define PMCGATE_CORES_H

#include "whitelist.h"

#define LEAF_AMD_PERFMON	0x80000022

extern const struct pmcgate_model *pmcgate_model;	/* NULL for an unknown CPU */

const struct pmcgate_model *pmcgate_find_model(void);
int pmcgate_core_add(unsigned int cpu);

#endif
