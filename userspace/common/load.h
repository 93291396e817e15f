/* SPDX-License-Identifier: MIT */
/*
 * Whether a program had the node to itself. DRAM bytes are the node's and FLOPs are the
 * program's, so only then does their ratio mean anything.
 */
#ifndef COMMON_LOAD_H
#define COMMON_LOAD_H

#include <fcntl.h>
#include <pmcgate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base.h"

#define OWN_PERCENT		90

/* /proc/stat counts in hundredths of a second, so it says nothing of a shorter window than this. */
#define STAT_TICK_NS		(10 * NS_PER_MS)
#define MIN_LOAD_WINDOW_NS	(5 * STAT_TICK_NS)

/* CPU time in a window, summed over CPUs. */
struct load {
	uint64_t window_ns;	/* 0 if the load is not known */
	uint64_t counted_ns;	/* of the threads whose events were counted */
	int64_t busy_ns;	/* of all threads on the node, rounded by /proc/stat */
};

static inline void load_add(struct load *sum, struct load part)
{
	sum->window_ns += part.window_ns;
	sum->counted_ns += part.counted_ns;
	sum->busy_ns = (int64_t)((uint64_t)sum->busy_ns + (uint64_t)part.busy_ns);
}

/* The benefit of the rounding goes to the program. */
static inline bool had_the_node(struct load load)
{
	uint64_t slack_ns = load.window_ns / 10 < 2 * STAT_TICK_NS ? load.window_ns / 10 : 2 * STAT_TICK_NS;

	return load.window_ns &&
	       (double)load.counted_ns * 100 >= ((double)load.busy_ns - (double)slack_ns) * OWN_PERCENT;
}

/* CPU time since boot, from one "cpu" line of /proc/stat. */
struct stat_times {
	uint64_t busy_ns;	/* user, nice and system */
	uint64_t all_ns;	/* also idle, I/O wait, interrupts and steal */
};

static inline struct stat_times stat_line_times(char *line)
{
	struct stat_times times = { 0 };

	line += strcspn(line, " ");
	for (int field = 0; field < 8; field++) {
		times.all_ns += strtoull(line, &line, 10) * STAT_TICK_NS;
		if (field < 3)
			times.busy_ns = times.all_ns;
	}
	return times;
}

/* The CPU time of the node and of this process at a moment. All 0 if /proc/stat cannot be read. */
struct load_probe {
	uint64_t time_ns;
	uint64_t own_ns;
	struct stat_times node;
};

/* It allocates nothing, and is no cancellation point. */
static inline struct load_probe load_probe(void)
{
	long fd = syscall(SYS_openat, AT_FDCWD, "/proc/stat", O_RDONLY | O_CLOEXEC), length;
	char line[256] = "";

	if (fd < 0)
		return (struct load_probe){ 0 };
	length = syscall(SYS_read, fd, line, sizeof(line) - 1);
	syscall(SYS_close, fd);
	if (length <= 0 || strncmp(line, "cpu ", 4) != 0)
		return (struct load_probe){ 0 };
	return (struct load_probe){ now_ns(), clock_ns(CLOCK_PROCESS_CPUTIME_ID), stat_line_times(line) };
}

/*
 * The CPU time of all other processes between two probes. Idle time is measured, but busy time
 * is counted in timer ticks, of which a virtual machine can lose many. So time that is in no
 * column was busy too, beyond what interrupts and the reading itself explain: a hundredth of
 * all CPUs, and half of one.
 */
static inline int64_t others_between(const struct load_probe *from, const struct load_probe *to)
{
	int64_t window_ns = (int64_t)(to->time_ns - from->time_ns);
	int64_t lost_ns = window_ns * sysconf(_SC_NPROCESSORS_ONLN) / 100 * 99 - window_ns / 2 -
			  (int64_t)(to->node.all_ns - from->node.all_ns);

	return (int64_t)(to->node.busy_ns - from->node.busy_ns - (to->own_ns - from->own_ns)) +
	       (lost_ns > 0 ? lost_ns : 0);
}

#endif /* COMMON_LOAD_H */
