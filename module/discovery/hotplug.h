/* SPDX-License-Identifier: GPL-2.0 */
/* What hotplug, suspend and reboot do to units. */
#ifndef PMCGATE_HOTPLUG_H
#define PMCGATE_HOTPLUG_H

#include "counting/unit.h"

int pmcgate_hotplug_init(void);
void pmcgate_hotplug_exit(void);
void pmcgate_unit_set_home(struct pmcgate_unit *unit, int cpu);

#endif
