/* SPDX-License-Identifier: GPL-2.0 */
/* What the library's tests share. They start as root, in a guest. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <errno.h>
#include <pmcgate.h>

#include "../../module/lib/hardware.h"
#include "../../module/lib/perf.h"
#include "../../module/lib/registers.h"
#include "model.h"

#define HERE		1	/* the CPU that tests run on */
#define THERE		0

#define PMC(n)		(MSR_COUNTER0 + (n))
#define EVTSEL(n)	(MSR_SELECT0 + (n))
#define INSTRUCTIONS	COUNTING(EVENT_INSTRUCTIONS)
#define PERF_SELECT	0x53003c	/* cycles, with the interrupt bit */

#define PARANOID_SETTING "/proc/sys/kernel/perf_event_paranoid"

#define LINE		((uint64_t)MODEL_LINE_BYTES)

/* Become ALICE, on CPU HERE. */
void enter(void);

/* Undo the test's settings and the faults that it gave the model. */
void leave(void);

/* These end the test with pmcgate_error() if the library fails. */
#define works(call) library_works(call, #call, __FILE__, __LINE__)
void library_works(int err, const char *call, const char *file, int line);
struct pmcgate *open_gate(int mode);

bool error_says(const char *text);
size_t all_holds(void);
uint64_t peek_msr(int cpu, uint32_t address);
void poke_msr(int cpu, uint32_t address, uint64_t value);

/* The general counter of @cpu whose select is @select, or -1. */
int counter_with(int cpu, uint64_t select);

/* The system calls that @work makes when a traced child runs it for the second time. */
uint64_t syscalls_of(void (*work)(void *), void *argument);

/* Clear the select that counts a channel's reads, as a tool does when it ends. */
void disturb_channel(unsigned int channel);

/* The result of @work in a process of its own, since the library asks for RDPMC once. */
int with_rdpmc_setting(int setting, int (*work)(void));

void revoke_alice(void);

/* From here on, that system call has the seccomp @action. */
void filter_syscall(unsigned int number, uint32_t action);

#endif
