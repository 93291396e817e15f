/* SPDX-License-Identifier: GPL-2.0 */
/* Users, CPUs, child processes and kernel settings. A failure ends the test. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

#define BIT(n)		(1ull << (n))
#define LOW_BITS(n)	((n) < 64 ? BIT((n) & 63) - 1 : ~0ull)

#define NS_PER_MS	1000000ull
#define NS_PER_S	1000000000ull

#define ROOT		0
#define ALICE		2001
#define BOB		2002
#define CAROL		2003

#define ALL_CPUS	(-1)

#define WATCHDOG_SETTING "/proc/sys/kernel/nmi_watchdog"
#define RDPMC_SETTING	"/sys/bus/event_source/devices/cpu/rdpmc"

/* The result of a call that must not be negative: -1 with errno, or a negative errno. */
#define must(call) must_succeed(call, #call, __FILE__, __LINE__)
int must_succeed(long result, const char *call, const char *file, int line);

/* Zeroed memory; the second kind stays shared with children. */
void *allocate(size_t nr, size_t size);
void *allocate_shared(size_t size);

uint64_t now_ns(void);
void sleep_ms(unsigned int ms);

/* Polls @condition for up to two minutes, since guests stall. */
#define eventually(condition) ({						\
	uint64_t deadline_ = now_ns() + 120 * NS_PER_S;				\
	bool met_;								\
										\
	while (!(met_ = (condition)) && now_ns() < deadline_)			\
		sleep_ms(1);							\
	met_;									\
})

/* Takes that uid and the device's group, keeping the way back. Returns the former uid. */
uid_t become(uid_t uid);

void pin(int cpu);

/* Makes the thread a real-time one, so that no other task runs on its CPU; or ends that. */
void keep_cpu(bool keep);

/* Opens the device as @uid while confined to @cpu, which may be ALL_CPUS. */
int open_as(uid_t uid, int mode, int cpu);

/* fork(). Children that outlive their test are killed after it. */
pid_t spawn(void);
void kill_leftovers(void);

/* Waits for a child: its exit status, or 128 plus the signal. */
int reap(pid_t child);
int kill_and_reap(pid_t child);

/* A file of sysfs or procfs, as root. Writing returns 0 or a negative errno. */
__attribute__((format(printf, 1, 2))) const char *format(const char *pattern, ...);
const char *read_text(const char *path);
long read_number(const char *path);
int write_text(const char *path, const char *text);

/* Changes a setting until the end of the test. */
void change_setting(const char *path, const char *text);
void set_online(int cpu, bool online);
void restore_settings(void);

/* A command of the guest, as root; it has to succeed. */
void run_command(const char *const argv[]);

#endif
