/* SPDX-License-Identifier: GPL-2.0 */
/* Making and freeing units. These sleep, and touch no hardware. */
#ifndef PMCGATE_BUILD_H
#define PMCGATE_BUILD_H

#include "discovery/layout.h"

struct pmcgate_unit *pmcgate_unit_create(const struct pmcgate_unit_spec *spec);
void pmcgate_unit_free(struct pmcgate_unit *unit);

#endif
