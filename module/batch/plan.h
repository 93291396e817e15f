/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A plan is the kernel's copy of a user's operations, validated and sorted by unit.
 * A one-shot batch is a plan that runs once.
 */
#ifndef PMCGATE_PLAN_H
#define PMCGATE_PLAN_H

#include <linux/kref.h>
#include <linux/mutex.h>

#include "counting/dram.h"

/* For what users size: over their cgroup's limit it fails, rather than kill their job. */
#define PMCGATE_GFP		(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* A descriptor's rights, which are fixed at open, and what it holds. */
struct pmcgate_holder {
	kuid_t user;		/* the opener, or whoever made the opener's container */
	bool writable;		/* it has the read-write tier */
	bool revoked;		/* tested again under each unit's lock */
	cpumask_var_t cpus;	/* whose core counters it may use */
	u16 *held;		/* its slots in each unit, under that unit's lock */
};

enum pmcgate_action {
	PMCGATE_DO_READ_COUNTER,
	PMCGATE_DO_READ,	/* any other register */
	PMCGATE_DO_COUNT,
	PMCGATE_DO_COUNT_DRAM,
	PMCGATE_DO_PROBE,
	/* From here on they write, and so run at the unit's home. */
	PMCGATE_DO_WRITE_CONTROL,
	PMCGATE_DO_WRITE_COUNTER,
	PMCGATE_DO_ENABLE,
	PMCGATE_DO_RECLAIM,
	/* These two also work on a unit that is down. */
	PMCGATE_DO_RELEASE,
	PMCGATE_DO_RELEASE_DRAM,
};

/* A validated operation. From here on, only the whitelist says where it goes. */
struct pmcgate_step {
	struct pmcgate_op *op;
	struct pmcgate_step *next;	/* in the same unit */
	const struct pmcgate_register *reg;	/* unless it is in the DRAM space */
	const struct pmcgate_counter_register *counter;	/* if that is a counter */
	struct pmcgate_flow_range flows;	/* if it is in the DRAM space */
	bool repeats;				/* an earlier count, so it needs a later sample */
	enum pmcgate_action action;
};

/* A plan's steps in one unit. */
struct pmcgate_slice {
	struct pmcgate_unit *unit;
	struct pmcgate_step *first;
	struct pmcgate_step *last;
	bool writes;
	u32 counted;			/* DRAM figures that its steps take from the last sample */

	/* The state of a run. */
	bool needs_home;
	bool needs_flush;
	enum pmcgate_flush flush;
	int cpu;			/* that runs it in this round, or -1 */
	struct pmcgate_step *todo;	/* the next to run; NULL when it has finished */
	struct pmcgate_slice *next_other;	/* the list of plan->others */
};

struct pmcgate_plan {
	struct pmcgate_holder *holder;
	struct kref ref;		/* of a plan that a descriptor keeps */
	struct mutex lock;		/* held for a run of such a plan */
	u32 capacity;
	u32 nr_ops;
	bool needs_write_tier;
	bool needs_admin;
	bool counts_dram;
	bool failed;			/* some operation of this run did */
	bool unfinished;		/* this run needs another round */
	u64 ticket;			/* of this run: see pmcgate_dram_ticket() */
	struct pmcgate_slice *others;	/* slices of this round that are not their CPU's core */

	/* These lie in the same allocation, after the operations. */
	struct pmcgate_step *steps;
	struct pmcgate_slice *slices, *slices_end;
	struct cpumask *targets;	/* the CPUs of this round */
	u16 *slice_of;			/* for each unit: the index of its slice + 1, or 0 */
	struct pmcgate_op ops[];
};

/* What a CPU does between turning interrupts off and turning them on again. */
struct pmcgate_chunk {
	u64 now;	/* as in struct pmcgate_unit */
	u64 raw_now;
	int room;	/* for so many more MSR operations */
};

/* validate.c */
struct pmcgate_plan *pmcgate_plan_alloc(struct pmcgate_holder *holder, u32 capacity);
int pmcgate_validate(struct pmcgate_plan *plan);
int pmcgate_check_rights(const struct pmcgate_plan *plan);

/* execute.c */
int pmcgate_execute(struct pmcgate_plan *plan);

/* step.c */
void pmcgate_slice_run(struct pmcgate_plan *plan, struct pmcgate_slice *slice,
		       struct pmcgate_chunk *chunk);
void pmcgate_slice_fail(struct pmcgate_plan *plan, struct pmcgate_slice *slice, int status);

#endif
