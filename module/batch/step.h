/* SPDX-License-Identifier: GPL-2.0 */
/* Running the steps of one slice. */
#ifndef PMCGATE_STEP_H
#define PMCGATE_STEP_H

#include "batch/plan.h"

/* What a CPU does between turning interrupts off and turning them on again. */
struct pmcgate_chunk {
	u64 now;	/* as in struct pmcgate_unit */
	u64 raw_now;
	int room;	/* for so many more MSR operations */
};

void pmcgate_slice_run(struct pmcgate_plan *plan, struct pmcgate_slice *slice,
		       struct pmcgate_chunk *chunk);
void pmcgate_slice_fail(struct pmcgate_plan *plan, struct pmcgate_slice *slice, int status);

#endif
