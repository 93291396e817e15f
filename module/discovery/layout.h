/* SPDX-License-Identifier: GPL-2.0 */
/* From a whitelist and the administrator's policy to the registers that users may name. */
#ifndef PMCGATE_LAYOUT_H
#define PMCGATE_LAYOUT_H

#include "counting/unit.h"

/* How much of a whitelist one unit has. */
struct pmcgate_unit_spec {
	enum pmcgate_space space;
	const struct pmcgate_pmu *pmu;
	const struct pmcgate_core *core;
	const struct pmcgate_box_type *type;
	const struct pmcgate_event *events;
	unsigned long general;	/* a bit for each counter */
	unsigned long fixed;
	u32 absent_events;	/* as in CPUID 0xA */
	u32 offset;		/* added to the addresses of the general bank */
	u8 width;
	u8 fixed_width;
	bool narrow_writes;	/* general counters take 32 bits, and extend the sign */
	bool has_global;
	bool has_filters;
};

int pmcgate_layout_build(struct pmcgate_unit *unit, const struct pmcgate_unit_spec *spec);
const struct pmcgate_layout *pmcgate_layout(u32 id);
void pmcgate_layouts_exit(void);

#endif
