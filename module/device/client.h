/* SPDX-License-Identifier: GPL-2.0 */
/* An open descriptor of the device, and the calls that it serves. */
#ifndef PMCGATE_CLIENT_H
#define PMCGATE_CLIENT_H

#include <linux/cred.h>
#include <linux/perf_event.h>
#include <linux/xarray.h>

#include "batch/plan.h"

struct pmcgate_client {
	struct pmcgate_holder holder;
	struct kref ref;		/* the file's, and those of pmcgate_client_next() */
	u32 id;
	const struct cred *cred;	/* of the opener */
	struct pid *pid;
	struct xarray plans;		/* by id */
	atomic_t planned_ops;
	struct pmcgate_plan *spare;	/* the memory of the last small batch */
	u16 held[];			/* behind holder.held */
};

/* client.c */
struct pmcgate_client *pmcgate_client_create(bool writable);
void pmcgate_client_destroy(struct pmcgate_client *client);
struct pmcgate_client *pmcgate_client_next(struct pmcgate_client *client);
bool pmcgate_answers_for(kuid_t uid, const struct cred *cred);
int pmcgate_clients_revoke(kuid_t uid);

/* plans.c */
int pmcgate_batch(struct pmcgate_client *client, struct pmcgate_op __user *ops, u32 nr_ops);
int pmcgate_plan_create(struct pmcgate_client *client, struct pmcgate_op __user *ops, u32 nr_ops);
int pmcgate_plan_run(struct pmcgate_client *client, struct pmcgate_op __user *ops, u32 nr_ops,
		     u32 id);
int pmcgate_plan_destroy(struct pmcgate_client *client, unsigned long id);
void pmcgate_plans_free(struct pmcgate_client *client);

/* list.c, rdpmc.c */
int pmcgate_list(const struct pmcgate_client *client, const struct pmcgate_list *list);
int pmcgate_rdpmc_mmap(struct vm_area_struct *vma);

/* task.c, task-event.c */
int pmcgate_task_open(const struct pmcgate_client *client, const void __user *arg);
int pmcgate_tasks_revoke(kuid_t uid);
struct perf_event *pmcgate_task_event_create(const struct pmcgate_task_event *wanted, bool command);

#endif
