/* SPDX-License-Identifier: GPL-2.0 */
/* Core events that follow the calling thread, or the command that it starts. */
#ifndef PMCGATE_TASK_H
#define PMCGATE_TASK_H

#include "device/client.h"

int pmcgate_task_open(const struct pmcgate_client *client, const void __user *arg);
int pmcgate_tasks_revoke(kuid_t uid);

#endif
