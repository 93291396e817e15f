/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. probes.c finds them. */
#ifndef PMCGATE_COMPAT_H
#define PMCGATE_COMPAT_H

#include <linux/mm.h>
#include <linux/security.h>
#include <asm/mmu_context.h>

#include "kernel/probes.h"

#ifndef LACKS_CPUID_API_H
#include <asm/cpuid/api.h>
#endif

#ifdef LACKS_VM_FLAGS_SET
#define vm_flags_set(vma, flags)	((vma)->vm_flags |= (flags))
#endif

#ifdef LACKS_MAX_DIES
#define topology_max_dies_per_package()	topology_max_die_per_package()
#endif

#ifdef LACKS_LEAVE_MM_VOID
#undef leave_mm
#define leave_mm()			leave_mm(smp_processor_id())
#endif

#ifdef LACKS_HK_TYPE
#define HK_TYPE_TICK			HK_FLAG_TICK
#define HK_TYPE_DOMAIN			HK_FLAG_DOMAIN
#endif

/* EL 8 has one level of lockdown, integrity, under which perf is allowed. */
#ifdef LACKS_LOCKDOWN_LEVELS
#define perf_is_locked_down()		false
#else
#define perf_is_locked_down()		(security_locked_down(LOCKDOWN_PERF) != 0)
#endif

#ifndef VM_ACCESS_FLAGS
#define VM_ACCESS_FLAGS			(VM_READ | VM_WRITE | VM_EXEC)
#endif

/* A kernel that does not know Hygon takes its CPUs for those of an unknown vendor. */
#ifdef X86_VENDOR_HYGON
#define cpu_is_hygon()			(boot_cpu_data.x86_vendor == X86_VENDOR_HYGON)
#else
#define cpu_is_hygon()			false
#endif

/* A kernel that lacks this flag has one PMU for all kinds of core. */
#ifdef X86_FEATURE_HYBRID_CPU
#define cpu_is_hybrid()			boot_cpu_has(X86_FEATURE_HYBRID_CPU)
#else
#define cpu_is_hybrid()			false
#endif

/* Whether perf zeroes the counters that it has left, before a process with RDPMC runs. */
#ifdef LACKS_CLEAR_DIRTY_COUNTERS
#define KERNEL_ZEROES_COUNTERS		false
#else
#define KERNEL_ZEROES_COUNTERS		true
#endif

#endif
