/* SPDX-License-Identifier: GPL-2.0 */
/* Finding boxes whose registers are MSRs. */
#ifndef PMCGATE_LOCATE_MSR_H
#define PMCGATE_LOCATE_MSR_H

#include "whitelist.h"

int pmcgate_locate_msr(const struct pmcgate_box_type *type);

#endif
