/* SPDX-License-Identifier: MIT */
/* The descriptor, and the ioctls without their messages. */
#ifndef PMCGATE_GATE_H
#define PMCGATE_GATE_H

#include <sys/ioctl.h>
#include <sys/types.h>

#include "error.h"

/* The kernel's largest NR_CPUS. */
#define MAX_CPUS 8192

/* Above every status that the kernel stores. */
#define NOT_STORED 1

struct pmcgate {
	int fd;
	dev_t device;			/* these two identify a private gate's descriptor */
	int mark;
	struct pmcgate *replaced;	/* the private gate whose descriptor the program closed */
	struct pmcgate_info info;
	struct sampler *sampler;	/* made on first use, in one allocation */
};

/*
 * A gate that the library keeps for itself. The program does not know of its descriptor,
 * and may close it and reuse the number. It has the CPUs of the caller's whole @cpuset,
 * which takes sched_setaffinity(), or else those of the caller's affinity.
 */
int pmcgate__private_open(struct pmcgate **gate, int mode, bool cpuset);

/* Whether the descriptor is still the one that was opened. */
bool pmcgate__private_is_open(const struct pmcgate *gate);

/* The ioctl's result, or a negative errno. */
static inline int gate_request(const struct pmcgate *gate, unsigned long command,
			       struct pmcgate_op *ops, size_t count, uint32_t plan)
{
	struct pmcgate_request request = { .ops = (uintptr_t)ops, .nr_ops = count, .plan = plan };
	int result;

	ops[0].status = NOT_STORED;
	result = ioctl(gate->fd, command, &request);
	return unlikely(result < 0) ? -errno : result;
}

/*
 * A batch, or a plan if @plan is not 0, for callers that go by each operation's
 * status. It fails only if nothing ran.
 */
int pmcgate__run(struct pmcgate *gate, struct pmcgate_op *ops, size_t count, uint32_t plan);

/* Returns the plan's id. */
int pmcgate__plan(struct pmcgate *gate, struct pmcgate_op *ops, size_t count);
void pmcgate__unplan(struct pmcgate *gate, uint32_t plan);

int pmcgate__list_events(struct pmcgate *gate, uint32_t layout, struct pmcgate_event_info **events,
			 size_t *count);

/* 0 if the gate may use core counters, or else why not. */
int pmcgate__need_cores(const struct pmcgate *gate);

/* Explain the errno of a whole call, and return it. */
int pmcgate__call_failed(int err);

#endif /* PMCGATE_GATE_H */
