// SPDX-License-Identifier: GPL-2.0
/*
 * The mapping that lets a process execute RDPMC. It has no memory behind it: being a
 * mapping only ties the grant to the address space, so that munmap, exec and exit end it.
 */
#include "device/client.h"
#include "discovery/node.h"

/* vm_private_data is set in a mapping that stands for a grant. */
static void grant_open(struct vm_area_struct *vma)
{
	atomic_t *grants = &vma->vm_mm->context.perf_rdpmc_allowed;

	if (vma->vm_mm != current->mm) {
		/* fork has copied the parent's count, but the child has to ask for itself. */
		atomic_set(grants, 0);
		vma->vm_private_data = NULL;
	} else if (vma->vm_private_data) {
		atomic_inc(grants);	/* mremap, which goes on to close the old mapping */
	}
}

static void grant_close(struct vm_area_struct *vma)
{
	if (vma->vm_private_data)
		pmcgate_pce_withdraw(vma->vm_mm);
}

static const struct vm_operations_struct grant_ops = { .open = grant_open, .close = grant_close };

static bool has_core_pmu(void)
{
	unsigned int id = 0;

	return pmcgate_next_unit(&id) && id < nr_cpu_ids;
}

/* For a descriptor of the read-write tier. Returns 0, or an errno of docs/abi.md. */
int pmcgate_rdpmc_mmap(struct vm_area_struct *vma)
{
	if (vma->vm_pgoff != PMCGATE_RDPMC_OFFSET >> PAGE_SHIFT || vma_pages(vma) != 1 ||
	    vma->vm_flags & (VM_READ | VM_WRITE | VM_EXEC) || vma->vm_mm != current->mm)
		return -EINVAL;
	if (!has_core_pmu())
		return -ENODEV;
	if (!READ_ONCE(pmcgate_policy.rdpmc) || pmcgate_locked_down())
		return -EPERM;
	if (!pmcgate_pce_grant())
		return -EOPNOTSUPP;
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_private_data = vma->vm_file;
	vma->vm_ops = &grant_ops;
	return 0;
}
