// SPDX-License-Identifier: GPL-2.0
/* Batches and plans: their way from and to user space, and the plans that a descriptor keeps. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "device/client.h"

/* A descriptor keeps the memory of a batch up to this size for the next one. */
#define SPARE_OPS	4096

/* Returns @result, or -EFAULT. */
static inline int copy_results(const struct pmcgate_plan *plan, struct pmcgate_op __user *ops,
			       int result)
{
	return copy_to_user(ops, plan->ops, array_size(plan->nr_ops, sizeof(*ops))) ? -EFAULT : result;
}

/* The only read of the user's array. Changing it afterwards has no effect. */
static int copy_and_validate(struct pmcgate_plan *plan, struct pmcgate_op __user *ops, u32 nr_ops)
{
	int err;

	plan->nr_ops = nr_ops;
	if (copy_from_user(plan->ops, ops, array_size(nr_ops, sizeof(*ops))))
		return -EFAULT;
	err = pmcgate_validate(plan);
	return err ? copy_results(plan, ops, err) : 0;
}

/* Stores to each page of the array, so that a bad one is refused before any hardware is touched. */
static inline bool array_is_writable(const struct pmcgate_plan *plan,
				     struct pmcgate_op __user *ops)
{
	u8 __user *theirs = (u8 __user *)ops;
	const u8 *ours = (const u8 *)plan->ops;
	long offset;

	for (offset = plan->nr_ops * sizeof(*ops) - 1; offset > 0; offset -= PAGE_SIZE)
		if (put_user(ours[offset], theirs + offset))
			return false;
	return !put_user(ours[0], theirs);
}

static __always_inline int run_and_copy(struct pmcgate_plan *plan, struct pmcgate_op __user *ops)
{
	if (!array_is_writable(plan, ops))
		return -EFAULT;
	return copy_results(plan, ops, pmcgate_execute(plan));
}

int pmcgate_batch(struct pmcgate_client *client, struct pmcgate_op __user *ops, u32 nr_ops)
{
	struct pmcgate_plan *plan = xchg(&client->spare, NULL);
	int err;

	if (!plan || plan->capacity < nr_ops) {
		kvfree(plan);
		plan = pmcgate_plan_alloc(&client->holder, nr_ops);
		if (!plan)
			return -ENOMEM;
	}
	err = copy_and_validate(plan, ops, nr_ops) ?: run_and_copy(plan, ops);
	if (plan->capacity <= SPARE_OPS)
		plan = xchg(&client->spare, plan);
	kvfree(plan);
	return err;
}

/* Returns the plan's id, or an errno. */
static int keep_plan(struct pmcgate_client *client, struct pmcgate_plan *plan)
{
	u32 id;
	int err = xa_alloc(&client->plans, &id, plan, XA_LIMIT(1, PMCGATE_MAX_PLANS), PMCGATE_GFP);

	return err == -EBUSY ? -EDQUOT : err ?: id;
}

int pmcgate_plan_create(struct pmcgate_client *client, struct pmcgate_op __user *ops, u32 nr_ops)
{
	struct pmcgate_plan *plan = NULL;
	int result = -EDQUOT;

	if (atomic_add_return(nr_ops, &client->planned_ops) <= PMCGATE_MAX_PLANNED_OPS) {
		plan = pmcgate_plan_alloc(&client->holder, nr_ops);
		result = -ENOMEM;
		if (plan)
			result = copy_and_validate(plan, ops, nr_ops) ?: keep_plan(client, plan);
	}
	if (result < 0) {
		kvfree(plan);
		atomic_sub(nr_ops, &client->planned_ops);
	}
	return result;
}

/* A plan that is destroyed while it runs counts against the limit until that run ends. */
static void plan_free(struct kref *ref)
{
	struct pmcgate_plan *plan = container_of(ref, struct pmcgate_plan, ref);
	struct pmcgate_client *client = container_of(plan->holder, struct pmcgate_client, holder);

	atomic_sub(plan->capacity, &client->planned_ops);
	kvfree(plan);
}

static struct pmcgate_plan *get_plan(struct pmcgate_client *client, u32 id)
{
	struct pmcgate_plan *plan;

	xa_lock(&client->plans);
	plan = xa_load(&client->plans, id);
	if (plan)
		kref_get(&plan->ref);
	xa_unlock(&client->plans);
	return plan;
}

static int run_kept_plan(struct pmcgate_plan *plan, struct pmcgate_op __user *ops, u32 nr_ops)
{
	int err;

	if (nr_ops != plan->nr_ops)
		return -EINVAL;
	if (mutex_lock_killable(&plan->lock))
		return -EINTR;
	err = pmcgate_check_rights(plan) ?: run_and_copy(plan, ops);
	mutex_unlock(&plan->lock);
	return err;
}

int pmcgate_plan_run(struct pmcgate_client *client, struct pmcgate_op __user *ops, u32 nr_ops,
		     u32 id)
{
	struct pmcgate_plan *plan = get_plan(client, id);
	int err;

	if (!plan)
		return -EBADF;
	err = run_kept_plan(plan, ops, nr_ops);
	kref_put(&plan->ref, plan_free);
	return err;
}

int pmcgate_plan_destroy(struct pmcgate_client *client, unsigned long id)
{
	struct pmcgate_plan *plan = xa_erase(&client->plans, id);

	if (!plan)
		return -EBADF;
	kref_put(&plan->ref, plan_free);
	return 0;
}

/* For a descriptor that nobody can reach any more. */
void pmcgate_plans_free(struct pmcgate_client *client)
{
	struct pmcgate_plan *plan;
	unsigned long id;

	xa_for_each(&client->plans, id, plan)
		kvfree(plan);
	xa_destroy(&client->plans);
	kvfree(client->spare);
}
