/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. probes.c finds them. */
#ifndef PMCGATE_COMPAT_H
#define PMCGATE_COMPAT_H

#include <linux/mm.h>
#include <asm/mmu_context.h>

#include "kernel/probes.h"

#ifdef HAVE_CPUID_API_H
#include <asm/cpuid/api.h>
#endif

#ifndef HAVE_VM_FLAGS_SET
#define vm_flags_set(vma, flags)	((vma)->vm_flags |= (flags))
#endif

#ifndef HAVE_MAX_DIES
#define topology_max_dies_per_package()	topology_max_die_per_package()
#endif

#ifndef HAVE_LEAVE_MM_VOID
#undef leave_mm
#define leave_mm()			leave_mm(smp_processor_id())
#endif

#ifndef HAVE_HK_TYPE
#define HK_TYPE_TICK			HK_FLAG_TICK
#define HK_TYPE_DOMAIN			HK_FLAG_DOMAIN
#endif

/* A kernel that lacks this flag has one PMU for all kinds of core. */
#ifdef X86_FEATURE_HYBRID_CPU
#define cpu_is_hybrid()			boot_cpu_has(X86_FEATURE_HYBRID_CPU)
#else
#define cpu_is_hybrid()			false
#endif

#endif
