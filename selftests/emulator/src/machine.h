/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of the emulated counter hardware. Nothing here runs by itself:
 * counters are brought up to the virtual clock when somebody looks.
 *
 * machine.lock covers all of it. QEMU's big lock, if needed, is taken first.
 */
#ifndef MODEL_MACHINE_H
#define MODEL_MACHINE_H

#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "qemu/lockable.h"
#include "qemu/timer.h"
#include "qemu/units.h"
#include "cpu.h"

#include "hooks.h"
#include "hypercall.h"

#define CPU_HZ			2600000000u
#define CACHE_WAYS		16
#define MAX_DIES		32
#define MAX_GENERAL		10
#define MAX_FIXED		8
#define MAX_DIE_COUNTERS	16
#define UNCORE_WIDTH		48

#define ONES(bits)		MAKE_64BIT_MASK(0, bits)
#define SELECT_EDGE		BIT_ULL(18)
#define SELECT_INTERRUPT	BIT_ULL(20)
#define SELECT_ENABLE		BIT_ULL(22)
#define SELECT_INVERT		BIT_ULL(23)
#define SELECT_THRESHOLD	MAKE_64BIT_MASK(24, 8)
#define FIXED_INTERRUPT		BIT(3)
#define UMC_ENABLE		BIT_ULL(31)

/* A machine file's "A+B". */
struct pair {
	uint64_t of[2];
};

struct core_kind {
	uint32_t general, fixed, fixed_mask;
	char *cpuid;
	struct pair offcore_bits, offcore_events;
};

/* The keys of a machine file; docs/emulator.md explains each. */
struct settings {
	char *name, *uncore;
	uint32_t dies, segments;
	bool cache, cache_keeps, sleeps;
	uint32_t stall_ms;
	uint32_t cache_kib;

	uint32_t pmu, width, small_cpus, fixed_control;
	bool full_width;
	struct core_kind big, small;
	struct pair offcore_dram;
	uint32_t offcore_cluster;

	uint32_t controllers, channels, hbm, dram_mhz, umc_counters;
	char *hidden, *missing, *unpopulated, *faults, *box_controls;

	struct pair reads, writes, global_bits, free_running;
	uint32_t control_bits, box_freeze, box_reset, global, free_width, free_clock;
	uint32_t clock_event, dimms_below;
	char *functions, *others, *discovery, *listing, *buses, *uboxes;
	uint32_t ubox, ubox_node, base_device, host_bridge, mchbar, tables;
	bool ubox_below;
};

struct counter {
	uint64_t control, value;
};

/* Where a line lives, as a CPU sees it. */
enum distance { OWN_NODE, OTHER_SOCKET, OWN_SOCKET, DISTANCES };

/* What a CPU has done since boot. Only its own thread writes these. */
struct activity {
	uint64_t cache_references;
	uint64_t cache_misses[DISTANCES][2];	/* by where the line lives; by whether it was a store */
};

struct core {
	CPUState *cs;
	const struct core_kind *kind;
	struct die *die;
	struct counter general[MAX_GENERAL];
	uint64_t fixed[MAX_FIXED], fixed_control, global_control, global_status, offcore[2];
	int64_t run_clock;	/* see model_running() */
	struct activity done, counted;
	uint64_t counted_instructions[2], counted_cycles;
	bool interrupt_due;
	bool running;		/* not halted; kept only where packages sleep by themselves */
	QEMUTimer *overflow_timer;
	struct model_stats stats;
};

/* What a channel carried in one step, each kind in a larger and a smaller part. */
struct flow {
	struct pair reads, writes;
	uint64_t clocks;
};

struct channel {
	struct model_channel is;
	struct die *die;
	unsigned int slot;	/* controller and channel as one number within the die */
	bool hbm;		/* a line takes two of its commands */
	struct channel *first;	/* of its controller; holds the free-running counters */
	struct counter counter[MODEL_BOX_COUNTERS], clock;
	uint64_t box_control, free_reads, free_writes, free_clocks, dimms[2];
	struct model_lines total, ordered, rate, arrived;
	uint64_t tear;
};

struct package {
	struct channel *channel;
	unsigned int channels, running_cpus;
	int64_t synced_ns, awake_ns;	/* of the time up to the first, it was awake for the second */
	int64_t sleep_until_ns;
};

/* The scope of the uncore's MSRs: a socket, unless that has several dies. */
struct die {
	unsigned int index, lowest_cpu, cpus;
	struct package *package;
	struct channel *channel;
	unsigned int channels;
	struct counter counter[MAX_DIE_COUNTERS], clock;
	uint64_t global_control, clock_synced;
	bool frozen;
};

struct access {
	struct model_access is;
	bool backdoor;
	bool uncore_msr;
};

/* One way of counting DRAM traffic. All but the name may be NULL. */
struct uncore {
	const char *name;
	void (*build)(struct die *die);
	void (*count)(struct channel *channel, const struct flow *flow);
	bool (*msr)(struct die *die, struct access *access);
	void (*freeze)(struct die *die, bool frozen);
};

struct machine {
	QemuMutex lock;
	struct settings set;
	const struct uncore *uncore;
	unsigned int family, model, cpus, sockets, nodes, dies, channels;
	bool amd;
	uint64_t latency_ns;
	struct package package[MODEL_MAX_SOCKETS];
	struct core core[MODEL_MAX_CPUS];
	struct die die[MAX_DIES];
	struct channel channel[MODEL_MAX_CHANNELS];
};

extern struct machine machine;
extern const struct uncore uncore_pci, uncore_mmio, uncore_mchbar, uncore_nehalem;
extern const struct uncore uncore_k10, uncore_northbridge, uncore_fabric, uncore_umc;

#define for_each_channel(at, owner) \
	for (struct channel *at = (owner)->channel; at < (owner)->channel + (owner)->channels; at++)

static inline int64_t now_ns(void)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static inline uint64_t cycles_in(int64_t ns)
{
	return muldiv64(ns, CPU_HZ, NANOSECONDS_PER_SECOND);
}

static inline struct core *core_of(CPUState *cs)
{
	return &machine.core[cs->cpu_index];
}

static inline CPUX86State *env_of(const struct core *core)
{
	return core->cs->env_ptr;
}

static inline bool has_fixed(const struct core *core, unsigned int n)
{
	return n < MAX_FIXED && core->kind->fixed_mask & BIT(n);
}

static inline bool is_write(const struct access *access)
{
	return access->is.flags & MODEL_ACCESS_WRITE;
}

static inline uint64_t both(struct pair pair)
{
	return pair.of[0] + pair.of[1];
}

static inline void counter_add(uint64_t *value, uint64_t count, unsigned int width)
{
	*value = (*value + count) & ONES(width);
}

/* machine.c */
GStrv list_split(const char *list);
GStrv list_values(const char *list, const struct model_channel *channel);
G_NORETURN void bad_key(const char *key, const char *value, const char *form);

/* access.c */
bool msr_access(struct core *core, struct access *access);
bool msr_register(struct access *access, uint64_t *value, uint64_t valid);
bool msr_constant(struct access *access, uint64_t value);
bool msr_absent(struct access *access);
bool msr_in(const struct access *access, uint32_t first, unsigned int count, unsigned int *index);
bool access_fails(struct access *access, const struct channel *channel, bool counter);
void access_owe_latency(void);
struct access access_begin(enum model_space space, unsigned int unit, uint64_t address,
			   unsigned int bytes, bool write, uint64_t value);

/* log.c */
void log_access(const struct access *access);
int log_set_mode(uint64_t mode);
void log_clear(void);
int log_length(uint64_t *length);
int log_entry(uint64_t index, struct model_access *entry);

/* core.c */
void core_init(struct core *core);
void core_sync(struct core *core);
void core_count(struct core *core, unsigned int event, uint64_t kernel, uint64_t user);
void core_watch_overflow(struct core *core);
void core_interrupt(struct core *core);
uint64_t core_counter_bits(const struct core *core);
unsigned int select_event(uint64_t select);
bool counter_counts(const struct core *core, unsigned int n, unsigned int event);

/* core-intel.c, core-amd.c */
bool intel_msr(struct core *core, struct access *access);
bool intel_rdpmc(struct core *core, uint32_t index, uint64_t *value);
bool amd_msr(struct core *core, struct access *access);
bool amd_rdpmc(struct core *core, uint32_t index, uint64_t *value);

/* traffic.c */
void channel_advance(struct channel *channel, int64_t from, int64_t to);
void die_sync(struct die *die);

/* package.c */
void package_sync(struct package *package);
void package_note_halt(struct core *core, bool halted);
bool package_residency_msr(struct package *package, struct access *access);

/* box.c */
void box_place(struct channel *channel, uint32_t box_control, uint32_t control, uint32_t counter,
	       uint32_t clock_control, uint32_t clock_counter);
bool box_access(struct channel *channel, struct access *access);
bool box_compares(const struct channel *channel, uint64_t control);
void box_count(struct channel *channel, const struct flow *flow);
bool box_global_msr(struct die *die, struct access *access);
void box_freeze_die(struct die *die, bool frozen);

/* uncore-amd.c */
unsigned int fabric_counters(void);
uint32_t umc_bitmap(const struct die *die);
unsigned int umc_counters(const struct die *die);

/* cache.c, hypercall.c, pci.c */
void listing_build(void);
void segments_build(void);
void cache_build(void);
void cache_switch(bool on);
void hypercall(CPUX86State *env, uintptr_t host_pc);

#endif
