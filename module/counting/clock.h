/* SPDX-License-Identifier: GPL-2.0 */
/* Finding freezes of a box by its DRAM clock. */
#ifndef PMCGATE_CLOCK_H
#define PMCGATE_CLOCK_H

#include "counting/unit.h"

/* Whether perf's driver for Intel's boxes is loaded. */
extern bool pmcgate_perf_has_uncore;

#define PMCGATE_RATE_SHIFT	20	/* a clock's rate is in ticks per 2^20 ns */

/* Has the next check start the clock. */
static inline void pmcgate_clock_forget(struct pmcgate_unit *unit)
{
	if (unit->pmu->clock)
		unit->clock.state = PMCGATE_CLOCK_TO_START;
}

static inline bool pmcgate_clock_is_learning(const struct pmcgate_unit *unit)
{
	return unit->clock.state == PMCGATE_CLOCK_TICKING && !unit->clock.rate_is_precise;
}

void pmcgate_clock_learn(struct pmcgate_unit *unit);
int pmcgate_clock_examine(struct pmcgate_unit *unit);
void pmcgate_clock_stop(struct pmcgate_unit *unit);

/*
 * Every count begins with this. Returns 0 if the unit has counted all the time since the
 * last check. Else it has raised the generations, and returns -ESTALE for a freeze, -EIO
 * for a dead box or -ENOMEDIUM for an empty channel; or it returns -EREMOTE.
 */
static inline int pmcgate_clock_check(struct pmcgate_unit *unit)
{
	return unit->clock.state == PMCGATE_CLOCK_NONE ? 0 : pmcgate_clock_examine(unit);
}

#endif
