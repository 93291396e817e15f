// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hardware.h"
#include "perf.h"
#include "registers.h"

static int open_event(struct perf_event_attr attr, pid_t task, int cpu)
{
	uid_t former = become(ROOT);
	int event;

	attr.size = sizeof(attr);
	hw_expect_outsider();
	event = must(syscall(SYS_perf_event_open, &attr, task, cpu, -1, PERF_FLAG_FD_CLOEXEC));
	become(former);
	return event;
}

static struct perf_event_attr user_mode(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){ .type = type, .config = config, .exclude_kernel = 1 };
}

int perf_on_cpu(uint32_t type, uint64_t config, int cpu)
{
	return open_event(user_mode(type, config), -1, cpu);
}

int perf_on_task(uint32_t type, uint64_t config, pid_t task)
{
	return open_event(user_mode(type, config), task, -1);
}

void perf_load_uncore(void)
{
	hw_expect_outsider();
	/* Some kernels have AMD's driver built in, under another name. */
	if (machine.amd)
		run_command((const char *[]){ "sh", "-c", "modprobe -q amd-uncore || true", NULL });
	else
		run_command((const char *[]){ "modprobe", "intel-uncore", NULL });
}

int perf_on_imc(int channel, uint64_t select)
{
	struct perf_event_attr attr = {
		.type = read_number(format("/sys/bus/event_source/devices/uncore_imc_%d/type",
					   channel)),
		.config = select & SELECT_EVENT,
	};

	return open_event(attr, -1, 0);
}

uint64_t perf_count(int event)
{
	uint64_t count = 0;

	must(read(event, &count, sizeof(count)));
	return count;
}

bool kernel_zeroes_counters(void)
{
	pid_t grep = spawn();

	if (!grep)
		_exit(execlp("grep", "grep", "-q", "perf_clear_dirty_counters", "/proc/kallsyms", NULL));
	return !reap(grep);
}

void known_loop(void)
{
	uint64_t turns = LOOP_INSTRUCTIONS / 2;

	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc", "memory");
}

bool is_known_loop(int64_t count)
{
	if (count >= LOOP_INSTRUCTIONS && count <= LOOP_INSTRUCTIONS + LOOP_INSTRUCTIONS / 100)
		return true;
	fprintf(stderr, "# counted %ld of %d instructions\n", count, LOOP_INSTRUCTIONS);
	return false;
}

static __thread sigjmp_buf refused;

static void on_fault(int signal)
{
	siglongjmp(refused, signal);
}

bool can_rdpmc(void)
{
	struct sigaction catch = { .sa_handler = on_fault }, former;
	volatile bool works = false;

	sigaction(SIGSEGV, &catch, &former);
	if (!sigsetjmp(refused, 1)) {
		asm volatile("rdpmc" : : "c"(0) : "eax", "edx");
		works = true;
	}
	sigaction(SIGSEGV, &former, NULL);
	return works;
}
