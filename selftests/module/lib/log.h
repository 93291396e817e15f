/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model's log, without what the watchdog's NMI and the scheduler do. On a
 * real node it is empty. Each function consumes the entries so far.
 */
#ifndef LOG_H
#define LOG_H

#include "hardware.h"

struct log {
	struct model_access *entry;	/* valid until the next call */
	size_t nr;
};

void log_start(void);
struct log log_take(void);
void log_print(const struct model_access *access, const char *remark);

/* How many accesses, and how many writes, there were. Both print the first few. */
size_t log_accesses(void);
size_t log_writes(void);

/* Waits until the module's timer has stopped reading the DRAM clocks to learn their rates. */
void wait_for_clock_rates(void);

/* Prints the accesses that the oracle forbids, and returns how many there were. */
size_t log_forbidden(struct log log);

#endif
