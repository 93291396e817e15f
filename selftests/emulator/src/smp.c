// SPDX-License-Identifier: GPL-2.0
/* What QEMU needs to run several CPUs well on a busy host. */
#include "machine.h"

#include "exec/exec-all.h"
#include "tcg/tcg.h"

#define LOOP_INSTRUCTIONS	64	/* PAUSEs this close together are one spin */
#define PATIENCE		256	/* rounds: about what a running CPU needs to answer an IPI */
#define NAP_US			20
#define INT3			0xcc
#define SAME_MOMENT		1000	/* instructions */

static uint64_t retired_by(const CPUState *cs)
{
	const CPUX86State *env = cs->env_ptr;

	return env->model_instructions[0] + env->model_instructions[1];
}

/*
 * A guest CPU that spins is usually waiting for one that the host has taken
 * off its core. Sleeping gives the host's core to that one.
 */
void model_pause(CPUState *cs)
{
	static __thread uint64_t last, rounds;
	uint64_t now = retired_by(cs);

	rounds = now - last <= LOOP_INSTRUCTIONS ? rounds + 1 : 0;
	last = now;
	if (rounds > PATIENCE && qemu_tcg_mttcg_enabled())
		g_usleep(NAP_US);
}

/*
 * QEMU 7.2 drops a page's translations before it stores to the page, so another
 * CPU can translate the old byte in between and keep it. Linux patches its text
 * by way of an INT3, and dies if that outlives the patching.
 */
void model_int3(CPUState *cs, uintptr_t host_pc)
{
	CPUX86State *env = cs->env_ptr;
	uint8_t opcode;

	if (env->hflags & HF_CPL_MASK ||
	    cpu_memory_rw_debug(cs, env->segs[R_CS].base + env->eip, &opcode, 1, false) ||
	    opcode == INT3)
		return;
	tb_phys_invalidate(tcg_tb_lookup(host_pc), -1);
	model_unretire(cs, env->hflags);
	cpu_loop_exit_noexc(cs);
}

/*
 * At boot, Linux reads the APIC timer and then the ACPI PM timer, and takes them for one moment.
 * If the host runs something else in between, Linux gets the APIC's rate wrong, by a
 * thousandfold and more. Its ticks then come many seconds apart, and the guest seems to hang.
 * So the second read gives the time of the first. QEMU's big lock guards this.
 */
static struct {
	const CPUState *cs;
	uint64_t retired;
	int64_t ns;
} apic_read;

int64_t model_apic_clock(void)
{
	static unsigned int reads;

	apic_read.ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
	apic_read.cs = current_cpu;
	apic_read.retired = current_cpu ? retired_by(current_cpu) : 0;
	/* Linux measures from its second read on. */
	if (++reads == 2)
		g_usleep(machine.set.stall_ms * 1000UL);
	return apic_read.ns;
}

int64_t model_pm_clock(void)
{
	if (current_cpu && current_cpu == apic_read.cs &&
	    retired_by(current_cpu) - apic_read.retired < SAME_MOMENT)
		return apic_read.ns;
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}
