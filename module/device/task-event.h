/* SPDX-License-Identifier: GPL-2.0 */
/* From an event that a user names to a perf event on the calling thread. */
#ifndef PMCGATE_TASK_EVENT_H
#define PMCGATE_TASK_EVENT_H

#include <linux/perf_event.h>
#include <linux/pmcgate.h>

struct perf_event *pmcgate_task_event_create(const struct pmcgate_task_event *wanted, bool command);

#endif
