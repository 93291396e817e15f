// SPDX-License-Identifier: GPL-2.0
/* Kbuild compiles this once for each probe, and defines HAVE_X if PROBE_X builds. */
#include <linux/mm.h>
#include <linux/sched/isolation.h>
#include <linux/topology.h>
#include <asm/mmu_context.h>
#ifdef PROBE_CPUID_API_H
#include <asm/cpuid/api.h>
#endif

static void __maybe_unused probe(struct vm_area_struct *vma)
{
#ifdef PROBE_VM_FLAGS_SET
	vm_flags_set(vma, VM_DONTEXPAND);
#endif
#ifdef PROBE_MAX_DIES
	(void)topology_max_dies_per_package();
#endif
#ifdef PROBE_LEAVE_MM_VOID
	leave_mm();
#endif
#ifdef PROBE_HK_TYPE
	(void)HK_TYPE_TICK;
#endif
}
