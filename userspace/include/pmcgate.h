/* SPDX-License-Identifier: MIT */
/*
 * libpmcgate: DRAM bandwidth and performance counters for ordinary users.
 *
 * A call that returns int returns 0 or a negative errno, and after a failure
 * pmcgate_error() names the cause and the fix. Threads may share a gate; a
 * plan or a meter serves one thread at a time.
 */
#ifndef PMCGATE_H
#define PMCGATE_H

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/pmcgate.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Results */

/* Stands wherever nothing was measured, so that it cannot pass for 0. */
#define PMCGATE_NO_VALUE UINT64_MAX

/* The first three come with a value, the others never. */
enum pmcgate_status {
	PMCGATE_OK,
	PMCGATE_ESTIMATE,	/* counted part of the time and scaled, or inexact by nature */
	PMCGATE_PARTIAL,	/* a total that lacks a channel or a CPU */
	PMCGATE_ABSENT,		/* an unpopulated channel */
	PMCGATE_UNCOUNTED,	/* got no counter, or too little time on one, or was not asked for */
	PMCGATE_HIDDEN,		/* firmware hides the counters */
	PMCGATE_OFFLINE,	/* the CPU, or every CPU of the socket */
	PMCGATE_FAILED,		/* the hardware does not answer */
	PMCGATE_MIGRATED,	/* only in stored results: a thread changed CPU inside a region */
	PMCGATE_SHARED,		/* FLOPs per byte, where other work shared the node */
	PMCGATE_DISTURBED,	/* another tool took, reset or froze the counter */
};

/* DRAM traffic in an interval. Some CPUs give only total_bytes. */
struct pmcgate_traffic {
	uint64_t read_bytes;
	uint64_t write_bytes;
	uint64_t total_bytes;
	uint64_t time_ns;	/* the interval's end, on CLOCK_MONOTONIC */
	uint64_t interval_ns;	/* between the kernel's timestamps: divide by this */
	enum pmcgate_status status;
	bool estimate;		/* also set when the status is PMCGATE_PARTIAL */
};

/* A core event in an interval. */
struct pmcgate_count {
	uint64_t value;		/* already scaled, if share is below 1 */
	uint64_t time_ns;
	uint64_t interval_ns;
	double share;		/* of the interval during which it was counted */
	enum pmcgate_status status;
};

/* "ok", "estimate", "partial" and so on. */
const char *pmcgate_status_name(enum pmcgate_status status);

/* The calling thread's last failure: one line, with no newline. */
const char *pmcgate_error(void);

/* The device */

struct pmcgate;

/* mode is O_RDONLY (DRAM only) or O_RDWR (also the cores of the caller's cpuset). */
int pmcgate_open(struct pmcgate **gate, int mode);

/* Destroy the gate's plans and meters first. NULL is ignored, as by every destroy. */
void pmcgate_close(struct pmcgate *gate);

const struct pmcgate_info *pmcgate_get_info(const struct pmcgate *gate);

/* Each gives an array as of now, which the caller frees. */
int pmcgate_list_units(struct pmcgate *gate, struct pmcgate_unit_info **units, size_t *count);
int pmcgate_list_registers(struct pmcgate *gate, uint32_t layout,
			   struct pmcgate_register_info **registers, size_t *count);
int pmcgate_list_channels(struct pmcgate *gate, struct pmcgate_channel_info **channels,
			  size_t *count);
int pmcgate_list_holds(struct pmcgate *gate, struct pmcgate_hold_info **holds, size_t *count);
/* Every box that the module found, used or not. A module of release 0.1.0 gives -EINVAL. */
int pmcgate_list_boxes(struct pmcgate *gate, struct pmcgate_box_info **boxes, size_t *count);

/* A register of a unit's layout, by its name in any case; -ENOENT if there is none. */
int pmcgate_register_find(struct pmcgate *gate, uint32_t layout, const char *name,
			  struct pmcgate_register_info *found);

/* Root: end a user's descriptors; stop the counters that a dead tool left enabled. */
int pmcgate_revoke(struct pmcgate *gate, uint32_t uid, size_t *descriptors);
int pmcgate_reclaim(struct pmcgate *gate, size_t *counters);

/* Batches and plans */

#ifdef __cplusplus
#define PMCGATE_OP_LITERAL pmcgate_op
#else
#define PMCGATE_OP_LITERAL (struct pmcgate_op)
#endif

#define PMCGATE_OP(kind, space, unit, address, value, mask)				\
	(PMCGATE_OP_LITERAL{ (__u8)(kind), (__u8)(space), 0, (__u32)(unit), (__u32)(address),	\
			     0, (__u64)(value), (__u64)(mask), 0 })
#define PMCGATE_READ_MSR(cpu, msr) \
	PMCGATE_OP(PMCGATE_OP_READ, PMCGATE_SPACE_MSR, cpu, msr, 0, 0)
#define PMCGATE_WRITE_MSR(cpu, msr, value) \
	PMCGATE_OP(PMCGATE_OP_WRITE, PMCGATE_SPACE_MSR, cpu, msr, value, 0)
#define PMCGATE_COUNT_MSR(cpu, msr) \
	PMCGATE_OP(PMCGATE_OP_COUNT, PMCGATE_SPACE_MSR, cpu, msr, 0, 0)
#define PMCGATE_RELEASE_MSR(cpu, msr) \
	PMCGATE_OP(PMCGATE_OP_RELEASE, PMCGATE_SPACE_MSR, cpu, msr, 0, 0)

struct pmcgate_plan;

/*
 * Returns the status of the first operation that did not succeed. When the
 * call fails as a whole, every operation gets that errno as its status.
 */
int pmcgate_batch(struct pmcgate *gate, struct pmcgate_op *ops, size_t count);

/* Each run stores its results in ops, which must outlive the plan. */
int pmcgate_plan_create(struct pmcgate *gate, struct pmcgate_op *ops, size_t count,
			struct pmcgate_plan **plan);
int pmcgate_plan_run(struct pmcgate_plan *plan);
void pmcgate_plan_destroy(struct pmcgate_plan *plan);

/*
 * Why an operation failed, with its register's name and, for EBUSY, the holder.
 * The text replaces that of pmcgate_error().
 */
const char *pmcgate_op_error(struct pmcgate *gate, const struct pmcgate_op *op);

/* DRAM snapshots of the whole node */

#define PMCGATE_MAX_ROTATED 32

struct pmcgate_dram {
	uint64_t read_bytes;
	uint64_t write_bytes;
	uint64_t time_ns;
	uint64_t generation;	/* two snapshots can be subtracted only if these agree */
	enum pmcgate_status status;

	/* Private to pmcgate_dram_diff(). */
	uint32_t nr_rotated;
	uint64_t unsplit_bytes;
	struct {
		uint64_t bytes;
		uint64_t counted_ns;
	} rotated[PMCGATE_MAX_ROTATED];
};

/*
 * Succeeds only if read_bytes and write_bytes cover the whole node. A CPU that
 * counts them together gives -ENODATA, and its total through pmcgate_dram_diff().
 */
int pmcgate_dram_read(struct pmcgate *gate, struct pmcgate_dram *snapshot);

/* Takes any two snapshots, failed ones too. Succeeds only if total_bytes is whole. */
int pmcgate_dram_diff(const struct pmcgate_dram *before, const struct pmcgate_dram *after,
		      struct pmcgate_traffic *traffic);

/* Events */

/* Whether a comma-separated list names anything but "dram", and so needs O_RDWR. */
bool pmcgate_events_need_cores(const char *events);

/*
 * Visit the built-in events, then libpfm4's, whose name or description holds
 * text in any case; NULL matches all. The strings last for the visit only.
 */
typedef void pmcgate_event_visitor(const char *name, const char *description, void *context);
int pmcgate_event_search(struct pmcgate *gate, const char *text, pmcgate_event_visitor *visit,
			 void *context);

/* Meters: DRAM channels and core events over the same window, in one system call a sample */

struct pmcgate_meter;

#define PMCGATE_MULTIPLEX	(1U << 0)	/* let events take turns if they do not all fit */
#define PMCGATE_COMMAND		(1U << 1)	/* count a command's core events, and not CPUs' */
#define PMCGATE_BEST_EFFORT	(1U << 2)	/* what cannot be counted costs only itself */
#define PMCGATE_ROTATE_NS	50000000	/* a good length for a turn */
#define PMCGATE_ALL		(-1)		/* sockets, controllers, channels or CPUs */

enum pmcgate_window {
	PMCGATE_LAST,		/* between the last two samples */
	PMCGATE_WHOLE,		/* from the start to the last sample */
};

/* What a meter measures. It stays valid and unchanged as long as the meter. */
struct pmcgate_scope {
	const struct pmcgate_channel_info *channels;	/* none without "dram" */
	size_t nr_channels;
	const struct pmcgate_unit_info *cpus;		/* ascending; none unless events are per CPU */
	size_t nr_cpus;
	const char *const *events;			/* the core events, as they were written */
	size_t nr_events;
	bool multiplexed;				/* pmcgate_meter_rotate() is needed */
};

/* A channel's totals since the module was loaded. pmcgate_info has the load's id. */
struct pmcgate_reading {
	uint64_t read_bytes;
	uint64_t write_bytes;
	uint64_t total_bytes;	/* not scaled */
	uint64_t counted_ns;	/* of a rotated channel; else PMCGATE_NO_VALUE */
	uint64_t time_ns;
	uint64_t generation;
	enum pmcgate_status status;
};

/*
 * Program the counters and start. events is a comma-separated list, in which
 * "dram" stands for the channels. With no cpus, core events are counted on
 * every online CPU of the gate. -ENOSPC if they do not fit, and -EBUSY if
 * they would but for counters that others hold.
 *
 * With PMCGATE_COMMAND, give no cpus. Core events are then those of the next command that
 * the calling thread starts, and of its descendants, from exec to exit on any CPU. They take
 * turns by themselves. With PMCGATE_BEST_EFFORT it fails only if nothing can be counted.
 */
int pmcgate_meter_create(struct pmcgate *gate, const char *events, const uint32_t *cpus,
			 size_t nr_cpus, unsigned int flags, struct pmcgate_meter **meter);
void pmcgate_meter_destroy(struct pmcgate_meter *meter);
const struct pmcgate_scope *pmcgate_meter_scope(const struct pmcgate_meter *meter);

/* Forget what was measured, and start both windows now. */
int pmcgate_meter_restart(struct pmcgate_meter *meter);

/*
 * End an interval and begin the next. Trouble with single counters is in the
 * results' statuses, and measuring resumes by itself. This fails only when
 * nothing could be read, as after a revocation.
 */
int pmcgate_meter_sample(struct pmcgate_meter *meter);

/* Give the next events their turn. Call it between samples, every PMCGATE_ROTATE_NS. */
int pmcgate_meter_rotate(struct pmcgate_meter *meter);

/*
 * Sum the channels, or the CPUs, that match. These two fail only with -ENOENT,
 * when nothing matches or the event is not the meter's: look at the status.
 */
int pmcgate_meter_traffic(const struct pmcgate_meter *meter, enum pmcgate_window window,
			  int socket, int controller, int channel, struct pmcgate_traffic *traffic);
int pmcgate_meter_count(const struct pmcgate_meter *meter, enum pmcgate_window window,
			const char *event, int socket, int cpu, struct pmcgate_count *count);

/*
 * 0, or why an event of the list, which may be "dram", was not counted in full in that
 * window. -ENOENT stands for a name that is unknown.
 */
int pmcgate_meter_error(const struct pmcgate_meter *meter, enum pmcgate_window window,
			const char *event);

/* The two ends of a window, for the scope's channels[index]. Either pointer may be NULL. */
int pmcgate_meter_readings(const struct pmcgate_meter *meter, enum pmcgate_window window,
			   size_t index, struct pmcgate_reading *start,
			   struct pmcgate_reading *end);

/* The traffic of one channel, with these PMCGATE_CHANNEL_* flags, between readings of one load. */
void pmcgate_reading_diff(const struct pmcgate_reading *start, const struct pmcgate_reading *end,
			  uint32_t flags, struct pmcgate_traffic *traffic);

/* RDPMC */

#define PMCGATE_RDPMC_FIXED (1U << 30)	/* plus the index of a fixed counter */

/*
 * Let this process and its forked children use pmcgate_rdpmc() until they exec.
 * Where the kernel forbids the instruction this still succeeds, and each read
 * is a system call: pmcgate_rdpmc_is_direct() tells.
 */
int pmcgate_rdpmc_enable(struct pmcgate *gate);
bool pmcgate_rdpmc_is_direct(void);

/* Private to pmcgate_rdpmc(): the operands that cannot fault, and the way round. */
extern uint64_t pmcgate_rdpmc_operands;
uint64_t pmcgate_rdpmc_slow(uint32_t counter);

/* General counters have bits 0 to 31 of a set of operands, fixed ones the rest. */
#define PMCGATE_RDPMC_BIT(counter) (((counter) | (counter) >> 25) & 63)

static inline bool pmcgate_rdpmc_among(uint64_t operands, uint32_t counter)
{
	return !(counter & ~(PMCGATE_RDPMC_FIXED | 31)) && operands >> PMCGATE_RDPMC_BIT(counter) & 1;
}

static inline uint64_t pmcgate_rdpmc_instruction(uint32_t counter)
{
	unsigned long low, high;

	__asm__ __volatile__("rdpmc" : "=a"(low), "=d"(high) : "c"(counter) : "memory");
	return (uint64_t)high << 32 | low;
}

/*
 * The raw value of a counter of the current CPU, unchecked and of the counter's
 * own width. PMCGATE_NO_VALUE if there is no such counter, or no access.
 */
static inline uint64_t pmcgate_rdpmc(uint32_t counter)
{
	uint64_t operands = __atomic_load_n(&pmcgate_rdpmc_operands, __ATOMIC_RELAXED);

	if (__builtin_expect(!pmcgate_rdpmc_among(operands, counter), 0))
		return pmcgate_rdpmc_slow(counter);
	return pmcgate_rdpmc_instruction(counter);
}

/* Regions: events from PMCGATE_EVENTS; at exit a report on standard error or in PMCGATE_OUTPUT */

struct pmcgate_region {
	uint64_t calls;		/* that have ended, in all threads */
	uint64_t time_ns;	/* of the thread that spent longest inside */
	struct pmcgate_traffic dram;	/* while any thread was inside */
	uint32_t threads;
	bool too_short;		/* the cost of measuring is a large part of the figures */
};

int pmcgate_region_begin(const char *name);
int pmcgate_region_end(const char *name);

/*
 * The results so far. A core event is the sum over the threads that called, each of which
 * counts itself alone. Both fail with -ENOENT for an unknown name: else look at the status.
 * Where a count is uncounted or failed, pmcgate_error() says why.
 */
int pmcgate_region_get(const char *name, struct pmcgate_region *region);
int pmcgate_region_count(const char *name, const char *event, struct pmcgate_count *count);

/*
 * Write the results so far to PMCGATE_OUTPUT, or without it as a table to standard error.
 * If no call follows, they are whole however the process ends.
 */
int pmcgate_region_flush(void);

/*
 * The report that exit() would make, for a process that is about to leave by _exit() or exec.
 * Nothing is reported after it.
 */
void pmcgate_region_finish(void);

/*
 * Let this signal make that report before it ends the process, though not in a forked child.
 * It starts a thread. -EBUSY if the program handles or ignores the signal, or has chosen one.
 */
int pmcgate_region_finish_on(int signal_number);

/*
 * Forget the calling thread's calls, as after a warm-up. DRAM traffic is not one thread's: it
 * is uncounted until every thread that has called has reset. -EBUSY inside the region.
 */
int pmcgate_region_reset(const char *name);

#define PMCGATE_MAX_REGION_EVENTS 64

struct pmcgate_thread_region {
	uint64_t calls;
	uint64_t time_ns;
	uint32_t nr_events;
	struct pmcgate_count events[PMCGATE_MAX_REGION_EVENTS];	/* in the order of PMCGATE_EVENTS */
};

/* The calling thread's share of the results so far. After a failure it has no calls or events. */
int pmcgate_region_get_thread(const char *name, struct pmcgate_thread_region *own);

#ifdef PMCGATE_REGIONS
#define PMCGATE_REGION_BEGIN(name)	((void)pmcgate_region_begin(name))
#define PMCGATE_REGION_END(name)	((void)pmcgate_region_end(name))
#define PMCGATE_REGION_FLUSH()		((void)pmcgate_region_flush())
#else
#define PMCGATE_REGION_BEGIN(name)	((void)sizeof(name))
#define PMCGATE_REGION_END(name)	((void)sizeof(name))
#define PMCGATE_REGION_FLUSH()		((void)0)
#endif

/* Result files */

#define PMCGATE_FORMAT 1	/* the "format" of every JSON line */

/* The host's name; the batch system's job id, or NULL; the launcher's rank, or -1. */
const char *pmcgate_host(void);
const char *pmcgate_job(void);
int pmcgate_rank(void);

/*
 * Replace %h, %j, %s, %r, %p and %% with the host, job, step, rank, pid and a
 * percent sign. Outside a job, %j, %s and %r give 0. The caller frees the path.
 */
int pmcgate_path_expand(const char *pattern, char **path);

/* Create the directories that a file's path lacks. */
int pmcgate_path_prepare(const char *path);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PMCGATE_H */
