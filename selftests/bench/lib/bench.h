/* SPDX-License-Identifier: GPL-2.0 */
/* A row of the benchmark is one way of doing one piece of work. */
#ifndef BENCH_H
#define BENCH_H

#include <errno.h>
#include <string.h>

#include <pmcgate.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_COUNTERS 7

struct work {
	unsigned int cpus;	/* to read: the caller's and those after it */
	unsigned int ops;	/* MSR reads, shared evenly among those CPUs */
	unsigned int names;	/* regions to visit in turn */
	unsigned int threads;	/* that work at once, each on the next CPU */
	unsigned int pause_ms;	/* before each run */
	unsigned int runs;	/* if not the usual number */
	bool dram;		/* regions count it as well */
	bool whole_node;	/* nothing is pinned, and all CPUs count as the caller */
	const char *command;
};

struct way {
	const char *name;
	void (*prepare)(void);	/* once in each thread */
	void (*run)(void);	/* the only part that is measured */
	void (*undo)(void);	/* after each run */
	void (*verify)(void);	/* after the last */
};

#define WAY(symbol, ...) const struct way symbol = { .name = __VA_ARGS__ }

/* Each is the sum over all CPUs. */
enum figure {
	INSTRUCTIONS,	/* nanoseconds when timing */
	IPIS,
	RDPMCS,
	CORE_MSRS,
	UNCORE_MSRS,
	CF8,		/* config accesses through the port */
	MAPPED,		/* ECAM and MMIO accesses */
	WEIGHTED,	/* those above are the modelled cycles' terms */
	SYSCALLS = WEIGHTED,
	USER,		/* of the instructions, those in user mode on the caller's CPU */
	OTHERS,		/* of the instructions, those on other CPUs */
	FIGURES
};

struct cost {
	double of[FIGURES];
	char lack[256];		/* why there are no figures; else empty */
};

/* What a row is compared with, and how many times cheaper it should be; 0 for no target. */
struct target {
	const struct cost *peer;
	double factor;
};

struct node {
	bool timing;		/* in nanoseconds, without the model */
	unsigned int nr_cpus, nr_counters, nr_boxes;
	enum pmcgate_space box_space;
	unsigned int *cpus;
	struct pmcgate_register_info counters[MAX_COUNTERS];
};

/* measure.c. Each row runs in a process of its own, so ways free nothing. */
extern struct node node;
extern struct work work;
extern struct pmcgate *gate;
extern __thread unsigned int first_cpu;	/* the thread's own, as an index into node.cpus */
extern unsigned int failures;

struct cost measure(const struct way *way, struct work asked);
struct cost cost_per(struct cost cost, double parts);
void pin(void);	/* to first_cpu */
void *allocate(size_t count, size_t size);
_Noreturn void fail(const char *what, const char *why);
_Noreturn void unavailable(const char *why);	/* of a peer: not a failure */

/* Of a call to the library. */
static inline void check(int err)
{
	if (err)
		fail("pmcgate", pmcgate_error());
}

/* Of a call that sets errno. */
static inline void check_call(bool ok, const char *what)
{
	if (!ok)
		fail(what, strerror(errno));
}

static inline unsigned int cpu_of_op(unsigned int op)
{
	return node.cpus[(first_cpu + op * work.cpus / work.ops) % node.nr_cpus];
}

static inline uint32_t msr_of_op(unsigned int op)
{
	return node.counters[op % node.nr_counters].address;
}

/* cycles.c */
struct ratio {
	double likely, least, most;
};

double cycles(const struct cost *cost);
struct ratio cycles_ratio(const struct cost *peer, const struct cost *ours);

/* report.c */
extern unsigned int targets_met, targets_missed;

__attribute__((format(printf, 1, 2))) void heading(const char *format, ...);
__attribute__((format(printf, 2, 3))) void print_target(bool met, const char *format, ...);
struct cost print_row(const char *name, struct cost cost, struct target target);
struct cost peer_row(const struct way *way, struct work asked);
void our_row(const struct way *way, struct work asked, struct target target);
const struct cost *cheaper(const struct cost *a, const struct cost *b);

/* The ways: ours.c, regions.c, msr.c, perf.c and command.c */
extern const struct way plan_ioctl, plan_library, batch_ioctl, batch_library, checked_ioctl,
	checked_library, dram_raw, dram_ioctl, dram_library, dram_meter, open_and_close,
	first_snapshot, plan_creation, empty_syscall;
extern const struct way inline_rdpmc, variable_rdpmc, papi_read, one_region, many_regions,
	module_region, one_papi_region, many_papi_regions;
extern const struct way dev_msr, msr_safe, perf_dram, perf_dram_first;

void take_counters(unsigned int first, unsigned int count);
struct cost command_cost(const char *text, unsigned int runs);

/* The groups of rows: targets.c, scale.c and wide.c */
void group_own(void);
void group_node(void);
void group_dram(void);
void group_inline(void);
void group_region(void);
void group_wrap(void);
void group_pcm(void);
void group_pair(void);
void group_sizes(void);
void group_readers(void);
void group_ranks(void);
void group_setup(void);
void group_regions(void);
void group_watch(void);
void group_commands(void);

#define PERF_STAT "perf stat -a -e uncore_imc/cas_count_read/,uncore_imc/cas_count_write/"

#endif
