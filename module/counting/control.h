/* SPDX-License-Identifier: GPL-2.0 */
/* Taking and restoring control registers. One is ours only while it holds what we wrote. */
#ifndef PMCGATE_CONTROL_H
#define PMCGATE_CONTROL_H

#include "counting/unit.h"

/* Whether @raw, read from the control's register, is what we wrote. */
static inline bool pmcgate_control_is_ours(const struct pmcgate_control *control, u64 raw)
{
	return control->armed && (raw & control->field) == control->written;
}

/* The register; 0 for a counter that has no control. */
static inline u64 pmcgate_control_read(const struct pmcgate_unit *unit,
				       const struct pmcgate_control *control)
{
	return control->field ? pmcgate_read(&unit->io, control->address) : 0;
}

int pmcgate_control_check(const struct pmcgate_unit *unit, struct pmcgate_control *control);
bool pmcgate_control_has_outsider(const struct pmcgate_unit *unit,
				  const struct pmcgate_control *control);
bool pmcgate_box_has_outsider(const struct pmcgate_unit *unit);
int pmcgate_control_save(const struct pmcgate_unit *unit, struct pmcgate_control *control);
int pmcgate_control_write(const struct pmcgate_unit *unit, const struct pmcgate_control *control,
			  u64 value);
int pmcgate_control_arm(const struct pmcgate_unit *unit, struct pmcgate_control *control, u64 value,
			u64 mark);
bool pmcgate_control_restore(const struct pmcgate_unit *unit, struct pmcgate_control *control);
void pmcgate_disturb(struct pmcgate_unit *unit, u64 global_bits);
int pmcgate_enable(struct pmcgate_unit *unit, u64 global_bits);

#endif
