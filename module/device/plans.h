/* SPDX-License-Identifier: GPL-2.0 */
/* Batches and plans as ioctls. Each returns what its ioctl does. */
#ifndef PMCGATE_PLANS_H
#define PMCGATE_PLANS_H

#include "device/client.h"

int pmcgate_batch(struct pmcgate_client *client, struct pmcgate_op __user *ops, u32 nr_ops);
int pmcgate_plan_create(struct pmcgate_client *client, struct pmcgate_op __user *ops, u32 nr_ops);
int pmcgate_plan_run(struct pmcgate_client *client, struct pmcgate_op __user *ops, u32 nr_ops,
		     u32 id);
int pmcgate_plan_destroy(struct pmcgate_client *client, unsigned long id);
void pmcgate_plans_free(struct pmcgate_client *client);

#endif
