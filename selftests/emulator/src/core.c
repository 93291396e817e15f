// SPDX-License-Identifier: GPL-2.0
/* What the core counters count, on Intel and AMD alike, and their interrupt. */
#include "machine.h"

#include "hw/i386/apic_internal.h"
#include "qemu/main-loop.h"

#define SELECT_USER		BIT_ULL(16)
#define SELECT_KERNEL		BIT_ULL(17)
#define FIXED_KERNEL		BIT(0)
#define FIXED_USER		BIT(1)
#define FIRST_FIXED_BIT		32

#define INSTRUCTIONS		0x00c0
#define INTEL_CYCLES		0x003c
#define INTEL_BUS_CYCLES	0x013c
#define INTEL_REF_CYCLES	0x0300
#define INTEL_SLOTS		0x0400
#define INTEL_LLC_REFERENCES	0x4f2e
#define INTEL_LLC_MISSES	0x412e
#define AMD_CYCLES		0x0076
#define SLOTS_PER_CYCLE		4

/* No event comes faster, so a timer set by this never finds an overflow late. */
#define EVENTS_PER_NS		3
#define SHORTEST_TIMER_NS	SCALE_MS

static const unsigned int fixed_events[MAX_FIXED] = {
	INSTRUCTIONS, INTEL_CYCLES, INTEL_REF_CYCLES, INTEL_SLOTS,
};

uint64_t model_tsc(void)
{
	return cycles_in(now_ns());
}

/*
 * Cycles are the time that a CPU spends unhalted. So that other threads can
 * read it without a lock, that is one word: twice the time so far while halted,
 * and while running, twice its distance from the virtual clock, plus 1.
 */
void model_running(CPUState *cs, bool running)
{
	struct core *core = core_of(cs);
	int64_t ns = (core->run_clock >> 1) + (running ? -now_ns() : now_ns());

	qatomic_set(&core->run_clock, ns * 2 + running);
	package_note_halt(core, !running && cs->halted);
}

static uint64_t cycles_run(struct core *core)
{
	int64_t clock = qatomic_read(&core->run_clock);

	return cycles_in((clock >> 1) + (clock & 1 ? now_ns() : 0));
}

void model_unretire(CPUState *cs, uint32_t hflags)
{
	X86_CPU(cs)->env.model_instructions[(hflags & HF_CPL_MASK) > 0]--;
}

uint64_t core_counter_bits(const struct core *core)
{
	return (BIT_ULL(core->kind->general) - 1) |
	       (uint64_t)core->kind->fixed_mask << FIRST_FIXED_BIT;
}

/* Umask and event code, with AMD's four further bits of the code above them. */
unsigned int select_event(uint64_t select)
{
	return extract64(select, 0, 16) | (machine.amd ? extract64(select, 32, 4) << 16 : 0);
}

static bool general_enabled(const struct core *core, unsigned int n)
{
	return core->general[n].control & SELECT_ENABLE && core->global_control & BIT_ULL(n);
}

static unsigned int fixed_field(const struct core *core, unsigned int n)
{
	if (!(core->global_control & BIT_ULL(FIRST_FIXED_BIT + n)))
		return 0;
	return extract64(core->fixed_control, 4 * n, 4);
}

static void advance(struct core *core, uint64_t *value, uint64_t count, unsigned int status_bit,
		    bool interrupts)
{
	if (count > ONES(machine.set.width) - *value) {
		core->global_status |= BIT_ULL(status_bit);
		core->interrupt_due |= interrupts;
	}
	counter_add(value, count, machine.set.width);
}

void core_count(struct core *core, unsigned int event, uint64_t kernel, uint64_t user)
{
	for (unsigned int n = 0; n < core->kind->general; n++) {
		uint64_t select = core->general[n].control;

		if (general_enabled(core, n) && counter_counts(core, n, event))
			advance(core, &core->general[n].value,
				(select & SELECT_KERNEL ? kernel : 0) + (select & SELECT_USER ? user : 0),
				n, select & SELECT_INTERRUPT);
	}
	for (unsigned int n = 0; n < core->kind->fixed; n++) {
		unsigned int field = fixed_field(core, n);

		if (event && fixed_events[n] == event)
			advance(core, &core->fixed[n],
				(field & FIXED_KERNEL ? kernel : 0) + (field & FIXED_USER ? user : 0),
				FIRST_FIXED_BIT + n, field & FIXED_INTERRUPT);
	}
}

/* A total can step back by one, when an instruction that was seen here faults. */
static uint64_t growth(uint64_t *counted, uint64_t total)
{
	uint64_t step = total > *counted ? total - *counted : 0;

	*counted += step;
	return step;
}

static void count_cycles(struct core *core, uint64_t kernel, uint64_t user)
{
	if (machine.amd) {
		core_count(core, AMD_CYCLES, kernel, user);
		return;
	}
	core_count(core, INTEL_CYCLES, kernel, user);
	core_count(core, INTEL_BUS_CYCLES, kernel, user);
	core_count(core, INTEL_REF_CYCLES, kernel, user);
	core_count(core, INTEL_SLOTS, kernel * SLOTS_PER_CYCLE, user * SLOTS_PER_CYCLE);
}

/* A miss by a load is a demand data read (filter bit 0), by a store an RFO (bit 1). */
static void count_dram_reads(struct core *core, enum distance distance, bool store, uint64_t count)
{
	bool remote = distance == OTHER_SOCKET;
	uint64_t supplier = distance == OWN_SOCKET && machine.set.offcore_cluster ?
			    machine.set.offcore_cluster : machine.set.offcore_dram.of[remote];

	if (machine.amd) {
		core_count(core, remote ? 0x4043 : 0x0843, 0, count);
		core_count(core, remote ? 0x4044 : 0x0844, 0, count);
		return;
	}
	for (int n = 0; n < 2; n++)
		if (core->offcore[n] & BIT(store) && core->offcore[n] & supplier)
			core_count(core, core->kind->offcore_events.of[n], 0, count);
}

static void count_cache(struct core *core)
{
	uint64_t references = growth(&core->counted.cache_references, core->done.cache_references);
	uint64_t misses = 0;
	bool zen = machine.family >= 0x17;

	if (!references)
		return;
	for (enum distance distance = 0; distance < DISTANCES; distance++) {
		for (int store = 0; store < 2; store++) {
			uint64_t count = growth(&core->counted.cache_misses[distance][store],
						core->done.cache_misses[distance][store]);

			count_dram_reads(core, distance, store, count);
			misses += count;
		}
	}
	/* On AMD, the events that Linux gives these two names. */
	core_count(core, !machine.amd ? INTEL_LLC_REFERENCES : zen ? 0xff60 : 0x077d, 0, references);
	core_count(core, !machine.amd ? INTEL_LLC_MISSES : zen ? 0x0964 : 0x077e, 0, misses);
}

void core_sync(struct core *core)
{
	uint64_t *retired = env_of(core)->model_instructions;
	uint64_t kernel = growth(&core->counted_instructions[0], qatomic_read(&retired[0]));
	uint64_t user = growth(&core->counted_instructions[1], qatomic_read(&retired[1]));

	if (kernel + user) {
		/* The rings share the cycles as they shared the instructions. */
		uint64_t cycles = growth(&core->counted_cycles, cycles_run(core));
		uint64_t user_cycles = (__uint128_t)cycles * user / (kernel + user);

		core_count(core, INSTRUCTIONS, kernel, user);
		count_cycles(core, cycles - user_cycles, user_cycles);
	}
	count_cache(core);
	if (machine.uncore == &uncore_k10)
		die_sync(core->die);
}

void core_watch_overflow(struct core *core)
{
	uint64_t highest = 0;
	bool armed = false;

	for (unsigned int n = 0; n < core->kind->general; n++) {
		if (general_enabled(core, n) && core->general[n].control & SELECT_INTERRUPT) {
			highest = MAX(highest, core->general[n].value);
			armed = true;
		}
	}
	for (unsigned int n = 0; n < core->kind->fixed; n++) {
		if (fixed_field(core, n) & FIXED_INTERRUPT) {
			highest = MAX(highest, core->fixed[n]);
			armed = true;
		}
	}
	if (armed)
		timer_mod_anticipate_ns(core->overflow_timer, now_ns() +
			MAX((ONES(machine.set.width) - highest) / EVENTS_PER_NS, SHORTEST_TIMER_NS));
}

/* Delivers an overflow through the local APIC. Call it without machine.lock. */
void core_interrupt(struct core *core)
{
	bool locked;
	uint32_t *entry;

	if (!qatomic_read(&core->interrupt_due) || !qatomic_xchg(&core->interrupt_due, false))
		return;
	locked = qemu_mutex_iothread_locked();
	if (!locked)
		qemu_mutex_lock_iothread();
	entry = &APIC_COMMON(X86_CPU(core->cs)->apic_state)->lvt[APIC_LVT_PERFORM];
	if (!(*entry & APIC_LVT_MASKED) && extract32(*entry, 8, 3) == APIC_DM_NMI) {
		/* Intel masks the entry until the handler has seen to it. */
		if (!machine.amd)
			*entry |= APIC_LVT_MASKED;
		cpu_interrupt(core->cs, CPU_INTERRUPT_NMI);
	}
	if (!locked)
		qemu_mutex_unlock_iothread();
}

static void check_overflow(void *core)
{
	qemu_mutex_lock(&machine.lock);
	core_sync(core);
	core_watch_overflow(core);
	qemu_mutex_unlock(&machine.lock);
	core_interrupt(core);
}

void core_init(struct core *core)
{
	/* As after reset; a PMU that has no global control keeps it so. */
	core->global_control = BIT_ULL(core->kind->general) - 1;
	/* What firmware left counting. */
	core->fixed_control = machine.set.fixed_control;
	for (unsigned int n = 0; n < core->kind->fixed; n++)
		if (extract64(core->fixed_control, 4 * n, 4))
			core->global_control |= BIT_ULL(FIRST_FIXED_BIT + n);
	core->overflow_timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, check_overflow, core);
}
