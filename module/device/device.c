// SPDX-License-Identifier: GPL-2.0
/* /dev/pmcgate: the only way into the module. docs/abi.md describes each call. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/uaccess.h>

#include "device/client.h"
#include "device/device.h"
#include "discovery/node.h"

static u64 load_id;

static int device_open(struct inode *inode, struct file *file)
{
	/* The kernel has checked the open mode against the node's, and that is the privilege. */
	if (!(file->f_mode & FMODE_READ))
		return -EINVAL;
	/* On older kernels, io_uring's workers have every CPU, whatever their owner's cpuset. */
	if (current->flags & (PF_IO_WORKER | PF_KTHREAD))
		return -EOPNOTSUPP;
	file->private_data = pmcgate_client_create(file->f_mode & FMODE_WRITE);
	return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

static int device_release(struct inode *inode, struct file *file)
{
	pmcgate_plans_free(file->private_data);
	pmcgate_client_destroy(file->private_data);
	return 0;
}

static long get_info(const struct pmcgate_client *client, void __user *arg)
{
	struct pmcgate_info info = {
		.abi_version = PMCGATE_ABI_VERSION, .load_id = load_id,
		.family = boot_cpu_data.x86, .model = boot_cpu_data.x86_model,
	};

	if (client->holder.writable)
		info.flags |= pmcgate_locked_down() ? PMCGATE_INFO_LOCKDOWN : PMCGATE_INFO_WRITABLE;
	if (!pmcgate_policy.core)
		info.flags |= PMCGATE_INFO_CORE_OFF;
	if (!pmcgate_policy.ring0)
		info.flags |= PMCGATE_INFO_RING0_OFF;
	if (pmcgate_model && pmcgate_model->boxes)
		info.flags |= PMCGATE_INFO_DRAM_KNOWN;
	strscpy(info.vendor, boot_cpu_data.x86_vendor_id, sizeof(info.vendor));
	strscpy(info.whitelist, pmcgate_model ? pmcgate_model->name : "", sizeof(info.whitelist));
	return copy_to_user(arg, &info, sizeof(info)) ? -EFAULT : 0;
}

static long get_list(const struct pmcgate_client *client, const void __user *arg)
{
	struct pmcgate_list list;

	return copy_from_user(&list, arg, sizeof(list)) ? -EFAULT : pmcgate_list(client, &list);
}

static long serve_request(struct pmcgate_client *client, unsigned int command,
			  const void __user *arg)
{
	struct pmcgate_request request;
	struct pmcgate_op __user *ops;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if (request.flags || request.reserved || !request.nr_ops)
		return -EINVAL;
	if (request.nr_ops > PMCGATE_MAX_OPS)
		return -E2BIG;
	ops = u64_to_user_ptr(request.ops);
	if (command == PMCGATE_IOC_PLAN_RUN)
		return pmcgate_plan_run(client, ops, request.nr_ops, request.plan);
	if (request.plan)
		return -EINVAL;
	if (command == PMCGATE_IOC_BATCH)
		return pmcgate_batch(client, ops, request.nr_ops);
	return pmcgate_plan_create(client, ops, request.nr_ops);
}

static long revoke_user(unsigned long uid)
{
	kuid_t kuid = make_kuid(current_user_ns(), uid);
	int count;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (uid > U32_MAX || !uid_valid(kuid))
		return -EINVAL;
	count = pmcgate_clients_revoke(kuid);
	return count + pmcgate_tasks_revoke(kuid);
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct pmcgate_client *client = file->private_data;

	if (READ_ONCE(client->holder.revoked))
		return -EKEYREVOKED;
	switch (command) {
	case PMCGATE_IOC_BATCH:
	case PMCGATE_IOC_PLAN_CREATE:
	case PMCGATE_IOC_PLAN_RUN:
		return serve_request(client, command, (const void __user *)arg);
	case PMCGATE_IOC_PLAN_DESTROY:
		return pmcgate_plan_destroy(client, arg);
	case PMCGATE_IOC_INFO:
		return get_info(client, (void __user *)arg);
	case PMCGATE_IOC_LIST:
		return get_list(client, (const void __user *)arg);
	case PMCGATE_IOC_TASK_OPEN:
		return pmcgate_task_open(client, (const void __user *)arg);
	case PMCGATE_IOC_REVOKE:
		return revoke_user(arg);
	default:
		return -ENOTTY;
	}
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	const struct pmcgate_client *client = file->private_data;

	if (READ_ONCE(client->holder.revoked))
		return -EKEYREVOKED;
	return client->holder.writable ? pmcgate_rdpmc_mmap(vma) : -EACCES;
}

static const struct file_operations device_ops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = device_mmap,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pmcgate",
	.fops = &device_ops,
	.mode = 0600,
};

/* After discovery. From here on users can call. */
int pmcgate_device_init(void)
{
	load_id = get_random_u64();
	return misc_register(&device);
}

void pmcgate_device_exit(void)
{
	misc_deregister(&device);
}
