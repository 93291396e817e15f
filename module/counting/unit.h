/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A unit is one set of counters under one lock: a CPU's core PMU, or a box.
 *
 * The lock guards the unit's state and its hardware, and is held with interrupts off.
 * Every function in this folder that takes a unit needs it, unless it says otherwise.
 *
 * A unit has a home CPU: a core's own, and for a box the one on which perf programs
 * it. Any CPU in reach may read a unit. It is written only at home, where perf cannot
 * run between our look at a register and our write. A function that finds elsewhere
 * that it has to write returns -EREMOTE, and is called again at home.
 */
#ifndef PMCGATE_UNIT_H
#define PMCGATE_UNIT_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "access/access.h"
#include "whitelist.h"

#define PMCGATE_MAX_BOXES	512
#define PMCGATE_MAX_COUNTERS	(PMCGATE_MAX_GENERAL + PMCGATE_MAX_FIXED)
#define PMCGATE_MAX_REGISTERS	28

/*
 * A slot is something that a descriptor can hold in a unit: slot n is the control of
 * counter n, then come the filters, then the DRAM recipe. A u16 is a set of slots.
 */
#define PMCGATE_FILTER_SLOT	PMCGATE_MAX_COUNTERS
#define PMCGATE_DRAM_SLOT	(PMCGATE_FILTER_SLOT + PMCGATE_MAX_FILTERS)

struct pmcgate_register {
	struct pmcgate_register_info info;
	u16 slots;	/* a counter's own slot, or those that a control governs */
	u8 slot;	/* the lowest of them */
};

/* What users may name in a unit: its whitelist, less what the administrator denies. Constant. */
struct pmcgate_layout {
	u32 nr_registers;
	u32 nr_events;
	struct pmcgate_register registers[PMCGATE_MAX_REGISTERS];
	struct pmcgate_event_info events[PMCGATE_MAX_EVENTS];
};

/* A control register, a field of one, or a filter. */
struct pmcgate_control {
	u32 address;
	u32 holders;	/* descriptors, and one for the DRAM recipe */
	u64 field;	/* its bits of the register; 0 for a counter that needs no control */
	u64 enable;	/* it counts if any of these bits is set */
	u64 value;	/* what the holders want */
	u64 written;	/* that, with the mark if it has one */
	u64 saved;	/* what was there before */
	u64 stranded;	/* .written, if the device did not answer when it was time to restore */
	bool armed;	/* it was still ours, and held .written, when we last looked */
	bool write_twice;
};

struct pmcgate_counter {
	struct pmcgate_control control;
	struct pmcgate_counter_register reg;
	u64 last;		/* its raw value at .time */
	u64 time;
	u64 total;
	u64 ceiling;		/* above this raw value it is set back */
	u64 global_bit;		/* that enables it in the global control; 0 if there is none */
	struct pmcgate_control *filter;		/* the one that control.value selects */
	const struct pmcgate_bank *bank;
	u32 generation;		/* rises whenever counts may have been lost */
	u8 index;		/* in its bank */
	u8 rate_shift;		/* it adds at most 2^n a nanosecond */
	bool recipe;		/* the DRAM recipe is among its holders */
	bool merged;		/* its holders' event takes the next counter too: see merge.c */
	bool preset;		/* we have set it high, and nobody has written it since */
};

/* A read of the DRAM clock, between two times on CLOCK_MONOTONIC_RAW. */
struct pmcgate_clock_reading {
	u64 ticks;
	u64 before;
	u64 after;
};

enum pmcgate_clock_state {
	PMCGATE_CLOCK_NONE,	/* the box has none that works, so freezes go unseen */
	PMCGATE_CLOCK_TO_START,	/* not tried yet, or it stood still at the last try */
	PMCGATE_CLOCK_TICKING,
	PMCGATE_CLOCK_SILENT,	/* the channel has never shown life, or says that it is empty */
};

struct pmcgate_clock {
	enum pmcgate_clock_state state;
	struct pmcgate_control control;
	struct pmcgate_counter_register reg;
	struct pmcgate_clock_reading last;	/* no freeze lies before this */
	struct pmcgate_clock_reading lesson;	/* the last that pmcgate_clock_learn() took */
	u64 due;		/* for the next check, on CLOCK_MONOTONIC */
	u64 residency;		/* how long the package had slept at .residency_time */
	u64 residency_time;
	u32 rate;		/* the least that it runs at; 0 until it has run */
	u32 short_rate;		/* of the last interval, if that fell short; else 0 */
	bool rate_is_precise;
	bool saw_traffic;	/* while it was silent, so the channel has memory after all */
};

/* One event of the DRAM recipe. Its figures are these plus those of its present counter. */
struct pmcgate_flow {
	struct pmcgate_counter *counter;
	u64 count;
	u64 counted_ns;
	u32 generation;
	bool waiting;		/* for its turn on the counters */
	int status;		/* at the last sample */
	u64 raw;		/* its counter's value, during a sample */
};

/* Why a unit's hardware must not be touched. */
#define PMCGATE_DOWN_OFFLINE	BIT(0)
#define PMCGATE_DOWN_SUSPENDED	BIT(1)	/* or about to reboot */
#define PMCGATE_DOWN_GONE	BIT(2)

struct pmcgate_unit {
	raw_spinlock_t lock;

	/* Constant once it is published. */
	u32 id;			/* index in pmcgate_units[] */
	struct pmcgate_io io;	/* .space is 0 in the stand-in for counters that were not found */
	struct pmcgate_unit_info info;
	const struct pmcgate_pmu *pmu;
	const struct pmcgate_core *core;		/* NULL for a box, or an unknown core */
	const struct pmcgate_box_type *type;		/* NULL for a core */
	const struct pmcgate_dram_recipe *recipe;	/* NULL unless the box is of that kind */
	const struct pmcgate_layout *layout;
	u32 global;		/* address of the global control, if the CPU has it */
	int domain;		/* of a box: see pmcgate_domain; else -1 */
	u8 nr_general;
	u8 nr_counters;		/* general, then fixed */
	bool home_only;		/* its MSRs are one CPU's, not the domain's */

	u8 down;		/* PMCGATE_DOWN_* */
	u8 nr_for_users;	/* general counters that users may hold */
	bool isolated;		/* the home of this box is an isolated CPU, for lack of another */
	int home;		/* -1 if its CPUs are offline, or if it is never written */
	u32 flags;		/* PMCGATE_BOX_* */
	u64 mark;		/* the whitelist's, once it has proved harmless here */
	u32 nr_holds;		/* of all kinds */
	struct delayed_work timer;
	unsigned long period;	/* of the timer, in jiffies */
	unsigned long longest_period;	/* for what is held now */
	unsigned long usual_period;

	/* These last while the lock is held. */
	bool at_home;
	bool was_slow;		/* the last operation took many accesses */
	enum pmcgate_flush flush;	/* for the present slice */
	u64 now;		/* CLOCK_MONOTONIC, no later than the present access */
	u64 raw_now;		/* the same on CLOCK_MONOTONIC_RAW, or 0 */
	u64 global_seen;	/* the enable bits that were read */

	u32 nr_readers;		/* descriptors that hold the DRAM recipe */
	u64 sample_ticket;	/* calls up to this one may use the last sample */
	u64 sample_time;
	struct pmcgate_flow *flows, *flows_end;
	u8 line_shift;		/* a flow counts 2^n bytes at a time */
	struct pmcgate_clock clock;
	struct pmcgate_control filters[PMCGATE_MAX_FILTERS];
	struct pmcgate_counter counters[];
};

/* Indexed by CPU, and from nr_cpu_ids on by box. Entries last until the module is unloaded. */
extern struct pmcgate_unit **pmcgate_units;
extern unsigned int pmcgate_nr_units;

/* A domain is the CPUs that share an uncore: an Intel die, or an AMD node. */
DECLARE_PER_CPU(int, pmcgate_domain);

/* NULL for a CPU that has no PMU, or has never been online. Needs no lock. */
static inline struct pmcgate_unit *pmcgate_unit(unsigned int id)
{
	/* Pairs with pmcgate_unit_publish(). */
	return smp_load_acquire(&pmcgate_units[id]);
}

#define pmcgate_for_each_unit(unit, id, first) \
	for (id = (first); ((unit) = pmcgate_next_unit(&id)); id++)
#define pmcgate_for_each_box(unit, id)	pmcgate_for_each_unit(unit, id, nr_cpu_ids)

#define pmcgate_for_each_register(reg, unit)	\
	for (reg = (unit)->layout->registers;	\
	     reg < (unit)->layout->registers + (unit)->layout->nr_registers; reg++)

/* The whitelist: a register that is not in the unit's layout cannot be named. Needs no lock. */
static inline const struct pmcgate_register *pmcgate_find_register(const struct pmcgate_unit *unit,
								   u32 address)
{
	const struct pmcgate_register *reg;

	pmcgate_for_each_register(reg, unit)
		if (reg->info.address == address)
			return reg;
	return NULL;
}

static inline bool pmcgate_is_box(const struct pmcgate_unit *unit)
{
	return unit->type;
}

/* The roles of general, fixed and free-running counters come first in their enum. */
static inline bool pmcgate_is_counter(const struct pmcgate_register *reg)
{
	return reg->info.role <= PMCGATE_ROLE_FREE;
}

/* The control or filter of a slot below PMCGATE_DRAM_SLOT. */
static inline struct pmcgate_control *pmcgate_slot(struct pmcgate_unit *unit, unsigned int slot)
{
	if (slot >= PMCGATE_FILTER_SLOT)
		return &unit->filters[slot - PMCGATE_FILTER_SLOT];
	return &unit->counters[slot].control;
}

/* Whether @cpu has the MSRs of @unit's core or package. */
static inline bool pmcgate_unit_is_beside(const struct pmcgate_unit *unit, int cpu)
{
	return unit->home_only ? cpu == READ_ONCE(unit->home) :
				 unit->domain == per_cpu(pmcgate_domain, cpu);
}

static inline bool pmcgate_unit_in_reach(const struct pmcgate_unit *unit, int cpu)
{
	return !pmcgate_io_is_msr(&unit->io) || pmcgate_unit_is_beside(unit, cpu);
}

/*
 * Call this first under the lock, with times that were taken since interrupts went off.
 * Returns false if the unit is out of this CPU's reach.
 */
static inline bool pmcgate_unit_enter(struct pmcgate_unit *unit, bool sent_home, u64 now,
				      u64 raw_now)
{
	int cpu = smp_processor_id();

	/* An isolated home is not used, so the CPU that pmcgate_unit_cpu() chose has to do. */
	unit->at_home = unit->home == cpu || unit->home < 0 || (unit->isolated && sent_home);
	unit->was_slow = false;
	unit->now = max(unit->now, now);
	unit->raw_now = raw_now;
	unit->global_seen = 0;
	return pmcgate_unit_in_reach(unit, cpu) || unit->home < 0;
}

int pmcgate_units_init(void);
void pmcgate_units_exit(void);
void pmcgate_unit_publish(struct pmcgate_unit *unit, unsigned int id);
struct pmcgate_unit *pmcgate_next_unit(unsigned int *id);
int pmcgate_isolated_box_cpu(const struct pmcgate_unit *unit, int here, const struct cpumask *own);
bool pmcgate_unit_call(struct pmcgate_unit *unit, const struct cpumask *own,
		       void (*fn)(struct pmcgate_unit *unit, void *arg), void *arg);
void pmcgate_unit_set_timer(struct pmcgate_unit *unit);

/*
 * The CPU that serves as @unit's home for a caller on CPU @here. An isolated CPU is
 * interrupted only if it is among the caller's @own, which may be NULL. Where there is
 * no CPU to send the work to, this returns @here. Needs preemption off, and no lock.
 */
static inline int pmcgate_unit_cpu(const struct pmcgate_unit *unit, int here,
				   const struct cpumask *own)
{
	int cpu = READ_ONCE(unit->home);

	if (unlikely(READ_ONCE(unit->isolated)))
		return pmcgate_isolated_box_cpu(unit, here, own);
	return cpu < 0 ? here : cpu;
}

#endif
