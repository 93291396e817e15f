/* SPDX-License-Identifier: GPL-2.0 */
/* The mapping that lets a process execute RDPMC. */
#ifndef PMCGATE_RDPMC_H
#define PMCGATE_RDPMC_H

#include <linux/mm_types.h>

int pmcgate_rdpmc_mmap(struct vm_area_struct *vma);

#endif
