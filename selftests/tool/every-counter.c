// SPDX-License-Identifier: GPL-2.0
/*
 * On every CPU, count a loop of known length by RDPMC in each general counter
 * that is free. The module must list the counters that CPUID reports, up to eight.
 */
#include <cpuid.h>
#include <errno.h>
#include <error.h>
#include <glob.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>

#include <pmcgate.h>

#include "model.h"

#define COUNT_USER_INSTRUCTIONS	0x4100c0
#define ROUNDS			100000
/* Two instructions a round, and two between the first RDPMC and the loop's end. */
#define LOOP_INSTRUCTIONS	(2 * ROUNDS + 2)
#define MOST_CALL_INSTRUCTIONS	5000
#define MOST_LISTED		8
#define LEAF_PMU		0xa
#define LEAF_PMU_EXTENSION	0x23

static struct model_machine machine;
static struct pmcgate *gate;

static void must(int err)
{
	if (err)
		error(EXIT_FAILURE, 0, "%s", pmcgate_error());
}

static uint32_t count_loop(uint32_t counter)
{
	uint32_t before, after, rounds = ROUNDS;

	__asm__ volatile("rdpmc; mov %%eax, %0; 1: dec %2; jnz 1b; rdpmc"
			 : "=&r"(before), "=&a"(after), "+r"(rounds) : "c"(counter) : "edx");
	return after - before;
}

/* Linux allows RDPMC only where perf drives the PMU, which it does not on every vendor's CPU. */
static bool perf_has_pmu(void)
{
	glob_t found;
	bool has = !glob("/sys/bus/event_source/devices/cpu*", 0, NULL, &found);

	globfree(&found);
	return has;
}

/* By system calls, whose instructions in user mode count too. */
static uint32_t count_loop_without_rdpmc(uint32_t counter)
{
	uint64_t before = pmcgate_rdpmc(counter);
	uint32_t rounds = ROUNDS;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
	return (uint32_t)(pmcgate_rdpmc(counter) - before);
}

/* Of the current CPU: Intel's hybrids differ from one to the next. */
static unsigned int counters_here(void)
{
	unsigned int eax, ebx, ecx, edx;

	if (machine.amd)
		return machine.general_counters;
	if (__get_cpuid_count(LEAF_PMU_EXTENSION, 1, &eax, &ebx, &ecx, &edx))
		return __builtin_popcount(eax);
	__cpuid(LEAF_PMU, eax, ebx, ecx, edx);
	return eax >> 8 & 0xff;
}

/* Returns false if the counter is somebody else's, or unfit for the event. */
static bool try_counter(int cpu, const struct pmcgate_register_info *counter)
{
	struct pmcgate_op take = PMCGATE_WRITE_MSR(cpu, counter->control, COUNT_USER_INSTRUCTIONS);
	struct pmcgate_op release = PMCGATE_RELEASE_MSR(cpu, counter->control);
	int err = pmcgate_batch(gate, &take, 1);
	bool direct = perf_has_pmu();
	uint32_t counted;

	if (take.status == -EBUSY || take.status == -ENOSPC || take.status == -EOPNOTSUPP)
		return false;
	must(err);
	counted = direct ? count_loop(counter->rdpmc) : count_loop_without_rdpmc(counter->rdpmc);
	if (counted - LOOP_INSTRUCTIONS > (direct ? 0 : MOST_CALL_INSTRUCTIONS))
		error(EXIT_FAILURE, 0, "CPU %d: %s counted %" PRIu32 " of %d instructions", cpu,
		      counter->name, counted, LOOP_INSTRUCTIONS);
	must(pmcgate_batch(gate, &release, 1));
	return true;
}

static void try_cpu(int cpu, uint32_t layout)
{
	struct pmcgate_register_info *registers;
	unsigned int listed = 0, worked = 0;
	cpu_set_t only;
	size_t count;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_setaffinity(0, sizeof(only), &only))
		error(EXIT_FAILURE, errno, "CPU %d", cpu);
	must(pmcgate_list_registers(gate, layout, &registers, &count));
	for (size_t i = 0; i < count; i++) {
		if (registers[i].role == PMCGATE_ROLE_COUNTER) {
			listed++;
			worked += try_counter(cpu, &registers[i]);
		}
	}
	free(registers);
	/* The watchdog may hold one, and on K10 the DRAM recipe another. */
	if (listed != MIN(counters_here(), MOST_LISTED) || !worked || worked + 2 < listed)
		error(EXIT_FAILURE, 0, "CPU %d has %u counters; %u are listed and %u worked", cpu,
		      counters_here(), listed, worked);
}

int main(void)
{
	struct pmcgate_unit_info *units;
	unsigned int cpus = 0;
	size_t count;

	if (model_describe(&machine))
		error(EXIT_FAILURE, 0, "this is not an emulated machine");
	must(pmcgate_open(&gate, O_RDWR));
	must(pmcgate_rdpmc_enable(gate));
	must(pmcgate_list_units(gate, &units, &count));
	for (size_t i = 0; i < count; i++) {
		if (units[i].core >= 0) {
			try_cpu((int)units[i].unit, units[i].layout);
			cpus++;
		}
	}
	free(units);
	pmcgate_close(gate);
	if (cpus != machine.cpus)
		error(EXIT_FAILURE, 0, "%u of %u CPUs are listed", cpus, machine.cpus);
	return 0;
}
