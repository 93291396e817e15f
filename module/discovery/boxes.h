/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Deciding on each box that a locator finds. This happens only at load, under the hotplug
 * lock. The functions sleep, and return 0 or an errno.
 */
#ifndef PMCGATE_BOXES_H
#define PMCGATE_BOXES_H

#include "discovery/topology.h"

/* What was decided for each box, in the order in which they were found. */
extern struct pmcgate_box_info *pmcgate_decisions;
extern unsigned int pmcgate_nr_decisions;

int pmcgate_box_add(const struct pmcgate_box_type *type, const struct pmcgate_place *place);
int pmcgate_box_refuse(const struct pmcgate_box_type *type, const struct pmcgate_place *place,
		       enum pmcgate_decision decision);
void pmcgate_boxes_finish(void);
void pmcgate_boxes_exit(void);

#endif
