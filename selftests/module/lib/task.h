/* SPDX-License-Identifier: GPL-2.0 */
/* The raw interface of task descriptors. Each function returns a negative errno on failure. */
#ifndef TASK_H
#define TASK_H

#include <errno.h>
#include <unistd.h>

#include "hardware.h"

/* perf does the programming, and does not put a control back as it found it. */
static inline int task_open(int fd, struct pmcgate_task_event *events, uint32_t nr, uint32_t flags)
{
	struct pmcgate_task_request request = { (uintptr_t)events, nr, flags };

	hw_expect_outsider();
	return gate_ioctl(fd, PMCGATE_IOC_TASK_OPEN, (uintptr_t)&request);
}

static inline int task_open_one(int fd, uint64_t select, uint32_t flags)
{
	return task_open(fd, &(struct pmcgate_task_event){ .select = select }, 1, flags);
}

static inline int task_read(int task, struct pmcgate_task_reading *readings, size_t nr)
{
	return read(task, readings, nr * sizeof(*readings)) < 0 ? -errno : 0;
}

#endif
