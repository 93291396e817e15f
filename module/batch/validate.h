/* SPDX-License-Identifier: GPL-2.0 */
/* Checking every operation of a plan before any of them runs. */
#ifndef PMCGATE_VALIDATE_H
#define PMCGATE_VALIDATE_H

#include "batch/plan.h"

int pmcgate_validate(struct pmcgate_plan *plan);
int pmcgate_check_rights(const struct pmcgate_plan *plan);

#endif
