/* SPDX-License-Identifier: MIT */
/*
 * Regions. A thread times and counts its own calls in its own slots, with no lock. A signal
 * handler may do the same in the middle of that, and may never return to it.
 */
#ifndef PMCGATE_REGION_H
#define PMCGATE_REGION_H

#include <pthread.h>

#include "dram.h"
#include "figures.h"
#include "host.h"
#include "region_start.h"
#include "task_call.h"

#define MAX_REGION_NAME	1023
#define NR_HINTS	2048
#define NR_BUCKETS	2048
#define PAGE_ALIGNED	__attribute__((aligned(4096)))

/* For what one thread writes and a reporting thread reads. They compile to plain moves. */
#define PEEK(variable)		__atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define POKE(variable, value)	__atomic_store_n(&(variable), value, __ATOMIC_RELEASE)

/* What the calls that have ended add up to: one thread's, or those of threads that have exited. */
struct totals {
	uint64_t calls;
	uint64_t ticks;
	uint64_t missing;	/* the events that were not open during some call */
	bool failed;		/* the counters could not be read in some call */
	bool pending;		/* calls have ended inside one that has not, and are not measured yet */
	struct task_reading *events;
};

/* The least and the most that any one thread has of some quantity. */
struct range {
	uint64_t least;
	uint64_t most;		/* PMCGATE_NO_VALUE if a thread has no value */
};

/* How a region's work is spread over the threads that have ended a call. */
struct spread {
	uint32_t threads;
	pid_t slowest;
	struct range ticks, calls;
	struct range *events;	/* of each named event */
};

struct region_load {
	int64_t busy_ns;	/* the process's in all visits, and that of others up to .probe */
	uint64_t pending_ns;	/* the time inside since then */
	struct load_probe probe;
	uint64_t entry_ns, entry_own_ns;
	bool blind;		/* a probe has failed */
};

/* One thread's use of one region. */
struct slot {
	const char *literal;	/* an address that always holds its name, or NULL */
	const char *name;	/* the region's */
	struct region *region;
	pid_t tid;
	uint32_t depth;		/* calls begun and not ended; only the outermost is measured */
	bool visiting;		/* it is among the region's threads inside */
	uint64_t start_tick;
	struct totals totals;
	struct slot *same_hash;
	struct slot *in_thread;
	struct slot *prev, *next;	/* in the region */
	struct task_mark marks[];	/* of each event, and at least one; then the events of the totals */
};

struct region {
	const char *name;
	struct region *same_hash;
	struct region *next;	/* in the order of first use */
	struct slot *slots;
	struct totals exited;
	struct spread exited_spread;
	bool abandoned;		/* by a thread that exited inside */

	bool dram_stuck;	/* a thread jumped out of a sample, and dram_lock stays taken */
	uint64_t dram_turns;	/* how often that lock was taken */
	pthread_mutex_t dram_lock;	/* guards the rest */
	uint32_t inside;	/* threads */
	bool owing;		/* a call has ended whose traffic is still in the open visit */
	bool stale;		/* the sums hold calls that a thread has reset */
	bool cut;		/* a reset took the beginning of a visit */
	uint64_t visits;
	uint64_t first_ns, last_ns;
	struct region_load load;
	struct pmcgate_reading *entry;	/* of each channel, when this visit began */
	struct pmcgate_reading sums[];	/* of each channel, as the end of a span from zero */
};

struct thread {
	/* A forked child finds these two empty, and so never uses its parent's slots. */
	struct slot *hints[NR_HINTS];	/* by the address of a name */
	struct slot *buckets[NR_BUCKETS];

	struct process *process PAGE_ALIGNED;
	pid_t tid;
	bool dram;
	struct slot *slots;
	struct arena arena;	/* of the slots */
	struct thread *prev, *next;	/* in the process */
	struct task_counters counters;
};

struct process {
	bool *original;		/* false in a forked child, which finds that page wiped */
	pid_t pid;
	uint64_t save_tick;	/* a call that ends from then on has to ask for a save */
	struct saver *saver;	/* NULL unless PMCGATE_OUTPUT is set */
	int failure;		/* the errno, if only time and calls can be measured */
	char failure_reason[MESSAGE_SIZE];
	struct pmcgate *gate;	/* replaced if the program closes its descriptor; NULL on failure */
	const struct sampler *sampler;	/* NULL unless DRAM is counted */
	char dram_reason[MESSAGE_SIZE];	/* why not, if it was asked for */
	uint64_t start_tick, start_ns;
	bool needs_load;	/* FLOPs and DRAM are both counted */

	pthread_mutex_t probe_lock;	/* is only ever tried. It guards these three */
	struct load_probe probe, earlier_probe;
	struct load_probe last_probe;	/* for results */
	struct process *parent;

	pthread_mutex_t lock;	/* guards the rest, and the regions' slots and exited threads */
	struct event_set set;
	struct region *regions, *last_region;
	size_t nr_regions;
	struct region *buckets[NR_BUCKETS];
	struct arena arena;	/* of the regions */
	struct thread *threads;
	bool ended;		/* by exit() or dlclose() */
};

/* FNV-1a. */
static inline size_t bucket_of(const char *name)
{
	uint32_t hash = 2166136261U;

	while (*name)
		hash = (hash ^ (unsigned char)*name++) * 16777619U;
	return hash % NR_BUCKETS;
}

/*
 * region_process.c. Whoever calls these, or takes the process's lock, holds
 * interruptions off.
 */
int pmcgate__process(struct process **process);

/* The errno with which pmcgate__process() has failed for good, or 0. It needs no such care. */
int pmcgate__process_refusal(void);

/* The gate, opened again if the program has closed it. It needs the process's lock. */
struct pmcgate *pmcgate__process_gate(struct process *process);

/* region_thread.c. These too need interruptions held off. */
extern __thread struct thread *pmcgate__thread;
int pmcgate__threads_init(void);
void pmcgate__threads_forget(struct process *process);
void pmcgate__threads_end(struct process *process);

/* Makes the calling thread's slot, and first the thread and the region if they are new. */
int pmcgate__slot_create(const char *name, struct slot **slot);

/* NULL if there is none. It needs the process's lock. */
struct region *pmcgate__region_find(const struct process *process, const char *name);

/* For a thread that finds, at the beginning of a call of @slot, that its descriptors were closed. */
void pmcgate__thread_reopen(struct thread *thread, const struct slot *slot);

/* region_dram.c. A visit lasts from the first thread in to the last one out. */
int pmcgate__visit_begin(struct process *process, struct slot *slot);
int pmcgate__visit_end(struct process *process, struct slot *slot);

/* After the slot's thread has forgotten its calls. @is_last says that no other has any. */
int pmcgate__visits_reset(struct process *process, struct slot *slot, bool is_last);

/* Takes the region's dram_lock, unless its holder is never going to give it back. */
bool pmcgate__dram_lock(struct region *region);

/*
 * region_load.c. These need the region's dram_lock. The first may be slow, and comes
 * before and after a visit's DRAM samples; the next two come between them.
 */
void pmcgate__load_probe(struct process *process, struct region_load *load);
void pmcgate__load_enter(struct region_load *load);
void pmcgate__load_leave(struct region_load *load);
/* The node's busy CPU time in the visits so far. Returns false if that is not known. */
bool pmcgate__load_busy(struct process *process, const struct region_load *load, int64_t *busy_ns);

/* region_result.c. These need the process's lock. */
struct summary {
	struct pmcgate_region region;
	uint64_t dram_start_ns;
	bool unfinished;
	struct load load;
	struct pmcgate_count counts[MAX_EVENTS];	/* of each named event */
	pid_t slowest;
	uint64_t all_threads_ns;
	struct range thread_ns, thread_calls, thread_counts[MAX_EVENTS];
};

void pmcgate__summary_gather(struct process *process, struct region *region,
			     struct summary *summary);

/* Why an event has no value, where its status alone does not say; else NULL. */
const char *pmcgate__summary_reason(const struct process *process, const struct summary *summary,
				    size_t event);

/* One thread's share. */
void pmcgate__summary_of_slot(const struct process *process, const struct slot *slot,
			      struct pmcgate_thread_region *own);

/* Adds @part, which its thread may be writing, to @sum. */
void pmcgate__totals_add(struct totals *sum, const struct totals *part, size_t nr_events);

/* Adds a slot that has ended a call. */
void pmcgate__spread_add(const struct process *process, struct spread *spread, const struct slot *slot);

/* region_report.c. These return text to free, or NULL. With a process, they need its lock. */
enum save_reason {
	SAVE_DUE,
	SAVE_NO_THREADS,	/* the last thread with regions has ended */
	SAVE_FLUSH,		/* this and the next are not marked partial */
	SAVE_EXIT,
	NR_SAVE_REASONS
};

char *pmcgate__report_table(struct process *process);
char *pmcgate__report_json(struct process *process, uint64_t save, enum save_reason reason);
char *pmcgate__report_no_regions(void);

/* region_save.c. All but the last need interruptions held off, and none the process's lock. */
int pmcgate__saver_create(struct process *process);
/* After a thread has made its first slot, and after it is gone. */
void pmcgate__saver_add_thread(struct process *process);
void pmcgate__saver_remove_thread(struct process *process);
int pmcgate__saver_save(struct process *process, enum save_reason reason);
void pmcgate__saver_call_ended(struct process *process) __attribute__((cold));

/* region_exit.c */
#define EXITED_INSIDE "pmcgate: no region report: the program exited from inside a region call\n"
#define PATIENCE_S 3

/* Takes the process, or why nothing was measured, or neither if there was no region. */
void pmcgate__exit_report(struct process *process, const char *refusal);
/* On standard error. It takes the process's lock. */
void pmcgate__print_table(struct process *process);

/* exit() from the handler of a fault may find a lock held by its own thread. */
bool pmcgate__lock_or_give_up(pthread_mutex_t *lock);

#endif /* PMCGATE_REGION_H */
