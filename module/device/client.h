/* SPDX-License-Identifier: GPL-2.0 */
/* An open descriptor of the device. */
#ifndef PMCGATE_CLIENT_H
#define PMCGATE_CLIENT_H

#include <linux/cred.h>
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

struct pmcgate_client *pmcgate_client_create(bool writable);
void pmcgate_client_destroy(struct pmcgate_client *client);
struct pmcgate_client *pmcgate_client_next(struct pmcgate_client *client);
bool pmcgate_answers_for(kuid_t uid, const struct cred *cred);
int pmcgate_clients_revoke(kuid_t uid);

#endif
