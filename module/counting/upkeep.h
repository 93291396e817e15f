/* SPDX-License-Identifier: GPL-2.0 */
/* What happens to a whole unit: its timer, a descriptor's end, and leaving its hardware. */
#ifndef PMCGATE_UPKEEP_H
#define PMCGATE_UPKEEP_H

#include "counting/unit.h"

void pmcgate_unit_timer(struct work_struct *work);
void pmcgate_unit_release(struct pmcgate_unit *unit, u16 *held, const struct cpumask *own);
void pmcgate_unit_park(struct pmcgate_unit *unit);

#endif
