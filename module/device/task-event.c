// SPDX-License-Identifier: GPL-2.0
/*
 * From an event that a user names to a perf event on the calling thread.
 *
 * perf_event_create_kernel_counter() checks no privilege, so the checks are all here. The
 * user gives a select and a filter, which must be ones that a batch could write. Every
 * other field of the perf event is set in this file: it only counts, on the core PMU.
 */
#include <linux/bitfield.h>
#include <linux/nospec.h>
#include <linux/sched/smt.h>

#include "counting/hold.h"
#include "device/client.h"
#include "discovery/node.h"

#define SEL_MODES	(SEL_USER | SEL_RING0)

/* The event of Intel's fixed counter n is named as event 0 with umask n + 1. */
static bool counts_on(const struct pmcgate_unit *unit, const struct pmcgate_register *reg,
		      u64 select)
{
	if (unit->pmu->fixed.count && !(select & SEL_EVENT))
		return reg->info.role == PMCGATE_ROLE_FIXED &&
		       (select & SEL_COUNTING) == FIELD_PREP(SEL_UMASK, reg->info.index + 1);
	return reg->info.role == PMCGATE_ROLE_COUNTER &&
	       pmcgate_can_count(unit, &unit->counters[reg->slot], select);
}

static int check_select(const struct pmcgate_unit *unit, u64 select)
{
	const struct pmcgate_register *reg;

	if (select & ~unit->pmu->general.writable || (select & SEL_RING0 && !pmcgate_policy.ring0))
		return -EPERM;
	if (!(select & SEL_ENABLE) || !(select & SEL_MODES))
		return -EINVAL;
	pmcgate_for_each_register(reg, unit)
		if (counts_on(unit, reg, select) && pmcgate_find_register(unit, reg->info.control))
			return 0;
	return -EOPNOTSUPP;
}

/* For other events perf would write the filter to other MSRs, such as those of PEBS. */
static int check_filter(const struct pmcgate_unit *unit, u64 select, u64 filter)
{
	const struct pmcgate_register *reg;

	pmcgate_for_each_register(reg, unit)
		if (reg->info.role == PMCGATE_ROLE_FILTER && !(filter & ~reg->info.mask) &&
		    reg->info.select == (select & (SEL_EVENT | SEL_UMASK)))
			return unit->core->filters_shared && sched_smt_active() ? -EOPNOTSUPP : 0;
	return filter ? -EPERM : 0;
}

/*
 * Each kind of core of a hybrid CPU is a PMU of its own in perf. A type that the user named
 * could be that of any PMU, so perf is asked which one counts cycles on that CPU.
 */
static int find_perf_type(unsigned int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE, .size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES, .disabled = 1,
	};
	struct perf_event *probe;
	int type;

	if (!cpu_is_hybrid())
		return PERF_TYPE_RAW;
	probe = perf_event_create_kernel_counter(&attr, cpu, current, NULL, NULL);
	if (IS_ERR(probe))
		return PTR_ERR(probe) == -ENOMEM ? -ENOMEM : -ENXIO;
	type = probe->pmu->type;
	perf_event_release_kernel(probe);
	return type;
}

/* Returns the type of perf's PMU if the event is allowed, or else a negative errno. */
static int check_event(const struct pmcgate_task_event *wanted)
{
	const struct pmcgate_unit *unit;
	unsigned int cpu;

	if (wanted->cpu >= nr_cpu_ids)
		return -ENXIO;
	cpu = array_index_nospec(wanted->cpu, nr_cpu_ids);
	unit = pmcgate_unit(cpu);
	if (!unit)
		return -ENODEV;
	return check_select(unit, wanted->select) ?:
	       check_filter(unit, wanted->select, wanted->filter) ?: find_perf_type(cpu);
}

/* On most CPUs, perf knows the first two fixed counters only by their events' usual codes. */
static u64 perf_config(u64 select)
{
	u64 config = select & ~(SEL_MODES | SEL_ENABLE);

	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)
		return config;
	if (config == SEL_CODE(0, 1))
		return SEL_CODE(0xc0, 0);
	return config == SEL_CODE(0, 2) ? SEL_CODE(0x3c, 0) : config;
}

/*
 * For a descriptor of the read-write tier. With @command, the caller's own event stays
 * disabled, and a child's copy starts when the child executes a program. Returns an
 * ERR_PTR() with an errno of docs/abi.md. Sleeps.
 */
struct perf_event *pmcgate_task_event_create(const struct pmcgate_task_event *wanted, bool command)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = perf_config(wanted->select),
		.config1 = wanted->filter,
		.exclude_user = !(wanted->select & SEL_USER),
		.exclude_kernel = !(wanted->select & SEL_RING0),
		.exclude_hv = 1, .exclude_guest = 1,
		.inherit = command, .disabled = command, .enable_on_exec = command,
	};
	int type = check_event(wanted);
	struct perf_event *event;

	if (type < 0)
		return ERR_PTR(type);
	attr.type = type;
	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOMEM ? event : ERR_PTR(-EPROTO);

	/*
	 * Each switch to the thread walks its events with interrupts off, and each fork copies
	 * them. The number includes those that it has inherited.
	 */
	if (READ_ONCE(event->ctx->nr_events) <= PMCGATE_MAX_TASK_EVENTS)
		return event;
	perf_event_release_kernel(event);
	return ERR_PTR(-EDQUOT);
}
