/* SPDX-License-Identifier: GPL-2.0 */
/* Real perf events, opened as root and counting user mode, and work for them to count. */
#ifndef PERF_H
#define PERF_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PERF_LLC_LOAD_MISSES (PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
			      PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

int perf_on_cpu(uint32_t type, uint64_t config, int cpu);
int perf_on_task(uint32_t type, uint64_t config, pid_t task);

/* Loads Linux's uncore driver, which resets every box. */
void perf_load_uncore(void);

/* What the iMC control value @select counts, on a channel of socket 0. */
int perf_on_imc(int channel, uint64_t select);

uint64_t perf_count(int event);

/* Whether this kernel zeroes the counters that perf has left, before a process with RDPMC runs. */
bool kernel_zeroes_counters(void);

#define LOOP_INSTRUCTIONS 2000000

/* Retires LOOP_INSTRUCTIONS instructions. */
void known_loop(void);

/* Whether @count is the loop's length, plus at most 1% for the code around it. */
bool is_known_loop(int64_t count);

/* Whether RDPMC works in this thread, or raises SIGSEGV. */
bool can_rdpmc(void);

#endif
