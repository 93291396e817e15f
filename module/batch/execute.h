/* SPDX-License-Identifier: GPL-2.0 */
/* Running a validated plan. */
#ifndef PMCGATE_EXECUTE_H
#define PMCGATE_EXECUTE_H

#include "batch/plan.h"

int pmcgate_execute(struct pmcgate_plan *plan);

#endif
