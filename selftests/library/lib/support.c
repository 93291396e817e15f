// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

void enter(void)
{
	become(ALICE);
	pin(HERE);
}

void leave(void)
{
	struct pmcgate *gate;
	size_t counters;

	restore_settings();
	model_fault(MODEL_ALL, MODEL_ALL, MODEL_ALL, 0);
	model_background(MODEL_ALL, MODEL_ALL, MODEL_ALL, 0, 0);
	for (int cpu = THERE; cpu <= HERE; cpu++)
		for (int i; (i = counter_with(cpu, PERF_SELECT)) >= 0;)
			poke_msr(cpu, EVTSEL(i), 0);

	/* A box that was dead when its last holder left could not be restored. */
	become(ROOT);
	gate = open_gate(O_RDWR);
	works(pmcgate_reclaim(gate, &counters));
	pmcgate_close(gate);
}

void library_works(int err, const char *call, const char *file, int line)
{
	if (err)
		errx(EXIT_FAILURE, "%s:%d: %s gave %d: %s", file, line, call, err, pmcgate_error());
}

struct pmcgate *open_gate(int mode)
{
	struct pmcgate *gate;

	works(pmcgate_open(&gate, mode));
	return gate;
}

bool error_says(const char *text)
{
	return strstr(pmcgate_error(), text);
}

size_t all_holds(void)
{
	struct pmcgate *gate = open_gate(O_RDONLY);
	struct pmcgate_hold_info *holds;
	size_t count;

	works(pmcgate_list_holds(gate, &holds, &count));
	free(holds);
	pmcgate_close(gate);
	return count;
}

uint64_t peek_msr(int cpu, uint32_t address)
{
	uint64_t value;

	must(model_peek(MODEL_MSR, cpu, address, &value));
	return value;
}

void poke_msr(int cpu, uint32_t address, uint64_t value)
{
	must(model_poke(MODEL_MSR, cpu, address, value));
}

int counter_with(int cpu, uint64_t select)
{
	uint64_t value;

	for (uint32_t i = 0; i < machine.general_counters; i++)
		if (!model_peek(MODEL_MSR, cpu, EVTSEL(i), &value) && value == select)
			return (int)i;
	return -1;
}

/* The tracer stops the child as it enters and leaves each call. getppid() marks the start. */
uint64_t syscalls_of(void (*work)(void *), void *argument)
{
	pid_t child = spawn();
	uint64_t stops = 0;
	int status;

	if (!child) {
		must(prctl(PR_SET_DUMPABLE, 1));
		must(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
		work(argument);
		raise(SIGSTOP);
		syscall(SYS_getppid);
		work(argument);
		syscall(SYS_exit_group, 0);
	}
	while (must(waitpid(child, &status, 0)) && WIFSTOPPED(status)) {
		struct user_regs_struct registers;

		must(ptrace(PTRACE_GETREGS, child, NULL, &registers));
		if (registers.orig_rax == SYS_getppid)
			stops = 0;
		else if (registers.orig_rax != SYS_exit_group)
			stops++;
		must(ptrace(PTRACE_SYSCALL, child, NULL, NULL));
	}
	if (status)
		errx(EXIT_FAILURE, "the traced child ended with status 0x%x", status);
	return stops / 2;
}

void filter_syscall(unsigned int number, uint32_t action)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { .len = ARRAY_SIZE(steps), .filter = steps };

	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

void disturb_channel(unsigned int channel)
{
	const struct model_channel *box = &machine.channel[channel];

	must(model_poke(box->space, box->unit, box->control[box->counters - 1], 0));
}

int with_rdpmc_setting(int setting, int (*work)(void))
{
	pid_t child;

	change_setting(RDPMC_SETTING, format("%d", setting));
	child = spawn();
	if (!child)
		_exit(work());
	return reap(child);
}

void revoke_alice(void)
{
	uid_t former = become(ROOT);
	struct pmcgate *gate = open_gate(O_RDONLY);
	size_t descriptors;

	works(pmcgate_revoke(gate, ALICE, &descriptors));
	pmcgate_close(gate);
	become(former);
}
