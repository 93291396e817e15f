// SPDX-License-Identifier: GPL-2.0
/* Descriptors: their rights are fixed at open, and all that they hold goes back at the end. */
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "counting/hold.h"
#include "device/client.h"

static DEFINE_XARRAY_FLAGS(clients, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);

static void client_free(struct kref *ref)
{
	struct pmcgate_client *client = container_of(ref, struct pmcgate_client, ref);

	put_cred(client->cred);
	put_pid(client->pid);
	free_cpumask_var(client->holder.cpus);
	kfree(client);
}

/* For the calling thread. Returns NULL if memory runs out. */
struct pmcgate_client *pmcgate_client_create(bool writable)
{
	const struct user_namespace *ns;
	struct pmcgate_client *client;

	client = kzalloc(struct_size(client, held, pmcgate_nr_units), GFP_KERNEL_ACCOUNT);
	if (!client)
		return NULL;
	kref_init(&client->ref);
	client->cred = get_current_cred();
	client->pid = get_pid(task_tgid(current));
	client->holder.user = current_euid();
	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			client->holder.user = ns->owner;
	client->holder.writable = writable;
	client->holder.held = client->held;
	xa_init_flags(&client->plans, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	if (!zalloc_cpumask_var(&client->holder.cpus, GFP_KERNEL_ACCOUNT))
		goto fail;
	/* The affinity lies within the cpuset, which modules cannot ask for. */
	cpumask_and(client->holder.cpus, &current->cpus_mask, cpu_online_mask);
	if (!xa_alloc(&clients, &client->id, client, xa_limit_31b, GFP_KERNEL_ACCOUNT))
		return client;
fail:
	client_free(&client->ref);
	return NULL;
}

static void release_all(struct pmcgate_client *client)
{
	struct pmcgate_holder *holder = &client->holder;
	struct pmcgate_unit *unit;
	unsigned int id;

	pmcgate_for_each_unit(unit, id, 0)
		pmcgate_unit_release(unit, &holder->held[id], holder->writable ? holder->cpus : NULL);
}

/* When the file is gone, after its plans were freed. */
void pmcgate_client_destroy(struct pmcgate_client *client)
{
	release_all(client);
	xa_erase(&clients, client->id);
	kref_put(&client->ref, client_free);
}

/* Walks the descriptors, from NULL to NULL. Each stays allocated until the next step. Sleeps. */
struct pmcgate_client *pmcgate_client_next(struct pmcgate_client *client)
{
	unsigned long id = client ? client->id + 1UL : 0;

	if (client)
		kref_put(&client->ref, client_free);
	cond_resched();
	xa_lock(&clients);
	client = xa_find(&clients, &id, ULONG_MAX, XA_PRESENT);
	if (client)
		kref_get(&client->ref);
	xa_unlock(&clients);
	return client;
}

/* A user also answers for the uids of any user namespace that they made, as in a container. */
bool pmcgate_answers_for(kuid_t uid, const struct cred *cred)
{
	const struct user_namespace *ns;

	for (ns = cred->user_ns; ns->parent; ns = ns->parent)
		if (uid_eq(ns->owner, uid))
			return true;
	return uid_eq(cred->euid, uid) || uid_eq(cred->uid, uid);
}

/* Ends a user's descriptors of the device, and returns how many. */
int pmcgate_clients_revoke(kuid_t uid)
{
	struct pmcgate_client *client = NULL;
	int count = 0;

	while ((client = pmcgate_client_next(client))) {
		if (!pmcgate_answers_for(uid, client->cred))
			continue;
		count += !xchg(&client->holder.revoked, true);
		release_all(client);
	}
	return count;
}
