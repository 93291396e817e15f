// SPDX-License-Identifier: GPL-2.0
/*
 * Each probe has two forms, which probe.sh compiles. HAS_X uses the interface. LACKS_X
 * compiles only on a kernel without it, mostly by declaring its name as something else.
 */
#include <linux/mm.h>
#include <linux/sched/isolation.h>
#include <linux/security.h>
#include <linux/topology.h>
#include <asm/mmu_context.h>
#include <asm/perf_event.h>

#if defined(HAS_LOCKDOWN_LEVELS)
#define USE security_locked_down(LOCKDOWN_PERF)
#elif defined(LACKS_LOCKDOWN_LEVELS) && !defined(CONFIG_SECURITY_LOCKDOWN_LSM)
enum { security_locked_down, LOCKDOWN_PERF };
#define USE kernel_is_locked_down("")

#elif defined(HAS_CPUID_API_H)
#include <asm/cpuid/api.h>
#define USE cpuid_eax(0)
#elif defined(LACKS_CPUID_API_H) && !__has_include("asm/cpuid/api.h")
#define USE cpuid_eax(0)

#elif defined(HAS_VM_FLAGS_SET)
#define USE vm_flags_set(vma, VM_DONTEXPAND)
#elif defined(LACKS_VM_FLAGS_SET)
enum { vm_flags_set };
#define USE (vma->vm_flags |= VM_DONTEXPAND)

#elif defined(HAS_MAX_DIES)
#define USE topology_max_dies_per_package()
#elif defined(LACKS_MAX_DIES)
enum { topology_max_dies_per_package };
#define USE topology_max_die_per_package()

#elif defined(HAS_LEAVE_MM_VOID)
#define USE leave_mm()
#elif defined(LACKS_LEAVE_MM_VOID)
#define USE leave_mm(0)

#elif defined(HAS_HK_TYPE)
#define USE HK_TYPE_TICK
#elif defined(LACKS_HK_TYPE)
enum { HK_TYPE_TICK };
#define USE HK_FLAG_TICK

#elif defined(HAS_CLEAR_DIRTY_COUNTERS)
#define USE perf_clear_dirty_counters
#elif defined(LACKS_CLEAR_DIRTY_COUNTERS)
enum { perf_clear_dirty_counters };
#define USE perf_check_microcode
#endif

static void __maybe_unused probe(struct vm_area_struct *vma)
{
	(void)USE;
}
