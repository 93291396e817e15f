// SPDX-License-Identifier: GPL-2.0
/*
 * Task descriptors: core events that follow the calling thread, or the command that it
 * starts, for users to whom perf_event_paranoid refuses them. perf does the counting.
 * Such a descriptor can only be read, and does not keep the device's descriptor open.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "device/client.h"
#include "discovery/node.h"

#define CHUNK_EVENTS	4	/* that are read under the lock, and then copied out */

struct task_entry {
	struct perf_event *event;	/* NULL if it was refused */
	u64 tstamp;			/* the event's, when it was last read in full */
	u64 clock;			/* local_clock() just after that */
	/* Unused. perf charges its events to no memory cgroup, so this pays for one. */
	u8 charge[sizeof(struct perf_event)];
};

struct task_file {
	struct list_head link;
	const struct cred *cred;	/* of whoever opened the device */
	u64 id;				/* perf's, of one of the events */
	u32 nr_events;

	struct mutex lock;		/* guards the rest; never held while user memory is touched */
	bool revoked;
	struct task_entry entries[];
};

static DEFINE_MUTEX(files_lock);
static LIST_HEAD(files);

static void release_events(struct task_file *task)
{
	u32 i;

	for (i = 0; i < task->nr_events; i++) {
		if (task->entries[i].event)
			perf_event_release_kernel(task->entries[i].event);
		task->entries[i].event = NULL;
	}
}

static void task_free(struct task_file *task)
{
	mutex_lock(&files_lock);
	list_del(&task->link);
	mutex_unlock(&files_lock);
	release_events(task);
	put_cred(task->cred);
	kvfree(task);
}

static int task_release(struct inode *inode, struct file *file)
{
	task_free(file->private_data);
	return 0;
}

/*
 * A thread that reads its own event needs none of perf's locks, as in perf_event_read_local(),
 * which modules cannot call. perf changes .tstamp whenever it brings the event's times up
 * to date, so while that stays, the event has been running since it was read in full.
 */
static bool read_own_event(const struct task_entry *entry, struct pmcgate_task_reading *reading)
{
	struct perf_event *event = entry->event;
	unsigned long flags;
	bool running;

	local_irq_save(flags);
	running = !event->attr.inherit && READ_ONCE(event->oncpu) == smp_processor_id() &&
		  entry->clock && event->tstamp == entry->tstamp;
	if (running) {
		u64 since = local_clock() - entry->clock;

		event->pmu->read(event);
		reading->value = local64_read(&event->count);
		reading->enabled_ns = event->total_time_enabled + since;
		reading->running_ns = event->total_time_running + since;
	}
	local_irq_restore(flags);
	return running;
}

/* It needs the descriptor's lock. */
static void read_event(struct task_entry *entry, struct pmcgate_task_reading *reading)
{
	if (!entry->event) {
		*reading = (struct pmcgate_task_reading){ };
	} else if (!read_own_event(entry, reading)) {
		reading->value = perf_event_read_value(entry->event, &reading->enabled_ns,
						       &reading->running_ns);
		entry->tstamp = READ_ONCE(entry->event->tstamp);
		entry->clock = local_clock();
	}
}

static ssize_t read_events(struct task_file *task, struct pmcgate_task_reading __user *readings,
			   u64 size)
{
	struct pmcgate_task_reading chunk[CHUNK_EVENTS];
	u32 first, count, i;

	if (pmcgate_locked_down())
		return -EPERM;
	if (size < task->nr_events * sizeof(*readings))
		return -ENOSPC;
	for (first = 0; first < task->nr_events; first += count) {
		bool revoked;

		count = min_t(u32, task->nr_events - first, CHUNK_EVENTS);
		if (mutex_lock_killable(&task->lock))
			return -EINTR;
		revoked = task->revoked;
		for (i = 0; i < count; i++)
			read_event(&task->entries[first + i], &chunk[i]);
		mutex_unlock(&task->lock);
		if (revoked)
			return -EKEYREVOKED;
		if (copy_to_user(readings + first, chunk, count * sizeof(*chunk)))
			return -EFAULT;
	}
	return task->nr_events * sizeof(*readings);
}

static ssize_t task_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	return read_events(file->private_data, (void __user *)buffer, size);
}

static long task_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct task_file *task = file->private_data;
	struct pmcgate_task_read request;

	/* PERF_EVENT_IOC_ID has the size of a pointer in its number, so there are two of them. */
	if (!((command ^ PERF_EVENT_IOC_ID) & ~IOCSIZE_MASK))
		return put_user(task->id, (u64 __user *)arg);
	if (command != PMCGATE_IOC_TASK_READ)
		return -ENOTTY;
	if (copy_from_user(&request, (const void __user *)arg, sizeof(request)))
		return -EFAULT;
	if (request.id != task->id)
		return -EBADF;
	return read_events(task, u64_to_user_ptr(request.readings), request.size);
}

static const struct file_operations task_ops = {
	.owner = THIS_MODULE,
	.read = task_read,
	.unlocked_ioctl = task_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.release = task_release,
};

/* An event that is refused costs only itself. Fails with the first errno if all are. */
static int add_events(struct task_file *task, const struct pmcgate_task_request *request)
{
	struct pmcgate_task_event __user *events = u64_to_user_ptr(request->events);
	int first_err = 0;
	u32 i;

	for (i = 0; i < task->nr_events; i++) {
		struct pmcgate_task_event wanted;
		struct perf_event *event;

		if (copy_from_user(&wanted, &events[i], sizeof(wanted)))
			return -EFAULT;
		event = pmcgate_task_event_create(&wanted, request->flags & PMCGATE_TASK_COMMAND);
		if (IS_ERR(event)) {
			first_err = first_err ?: PTR_ERR(event);
		} else {
			task->entries[i].event = event;
			task->id = event->id;
		}
		if (put_user(PTR_ERR_OR_ZERO(event), &events[i].status))
			return -EFAULT;
	}
	return task->id ? 0 : first_err;
}

/* A revocation marks the device's descriptor before it walks the list, so it misses none. */
static int publish(struct task_file *task, const struct pmcgate_client *client)
{
	mutex_lock(&files_lock);
	list_add(&task->link, &files);
	mutex_unlock(&files_lock);
	return READ_ONCE(client->holder.revoked) ? -EKEYREVOKED : 0;
}

/* PMCGATE_IOC_TASK_OPEN. Returns the new descriptor, or an errno of docs/abi.md. */
int pmcgate_task_open(const struct pmcgate_client *client, const void __user *arg)
{
	struct pmcgate_task_request request;
	struct task_file *task;
	int result;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if (request.flags & ~PMCGATE_TASK_COMMAND || !request.nr_events)
		return -EINVAL;
	if (request.nr_events > PMCGATE_MAX_TASK_EVENTS)
		return -E2BIG;
	if (!client->holder.writable)
		return -EACCES;
	if (pmcgate_locked_down())
		return -EPERM;

	task = kvzalloc(struct_size(task, entries, request.nr_events), PMCGATE_GFP);
	if (!task)
		return -ENOMEM;
	INIT_LIST_HEAD(&task->link);
	mutex_init(&task->lock);
	task->cred = get_cred(client->cred);
	task->nr_events = request.nr_events;
	result = add_events(task, &request) ?: publish(task, client) ?:
		 anon_inode_getfd("[pmcgate_task]", &task_ops, task, O_RDONLY | O_CLOEXEC);
	if (result < 0)
		task_free(task);
	return result;
}

/* After pmcgate_clients_revoke(). Stops a user's events, and returns in how many descriptors. */
int pmcgate_tasks_revoke(kuid_t uid)
{
	struct task_file *task;
	int count = 0;

	mutex_lock(&files_lock);
	list_for_each_entry(task, &files, link) {
		if (!pmcgate_answers_for(uid, task->cred))
			continue;
		mutex_lock(&task->lock);
		count += !task->revoked;
		task->revoked = true;
		release_events(task);
		mutex_unlock(&task->lock);
		cond_resched();
	}
	mutex_unlock(&files_lock);
	return count;
}
