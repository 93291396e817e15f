// SPDX-License-Identifier: GPL-2.0
/* RDMSR, WRMSR and RDPMC, what all register accesses share, and the statistics. */
#include "machine.h"

#include "tcg/helper-tcg.h"

/* The host cannot be trusted to end a shorter sleep on time. */
#define SHORTEST_NAP_NS (200 * SCALE_US)

static __thread uint64_t latency_owed_ns;

struct access access_begin(enum model_space space, unsigned int unit, uint64_t address,
			   unsigned int bytes, bool write, uint64_t value)
{
	const CPUX86State *env = current_cpu->env_ptr;

	return (struct access){ .is = {
		.cpu = current_cpu->cpu_index,
		.space = space,
		.unit = unit,
		.address = address,
		.bytes = bytes,
		.value = write ? value : 0,
		.flags = (write ? MODEL_ACCESS_WRITE : 0) |
			 (env->hflags2 & HF2_NMI_MASK ? MODEL_ACCESS_IN_NMI : 0) |
			 (env->eflags & IF_MASK ? 0 : MODEL_ACCESS_IRQS_OFF),
	} };
}

void access_owe_latency(void)
{
	latency_owed_ns += machine.latency_ns;
}

/* Holds this CPU for its last access. It runs once both locks are released. */
void model_wait_latency(void)
{
	int64_t until, left;

	if (!latency_owed_ns)
		return;
	until = now_ns() + latency_owed_ns;
	latency_owed_ns = 0;
	while ((left = until - now_ns()) > 0 && !qatomic_read(&current_cpu->stop))
		if (left > SHORTEST_NAP_NS)
			g_usleep((left - SHORTEST_NAP_NS / 2) / SCALE_US);
}

/* Whether one of the channel's faults has dealt with the access, which may be to a @counter. */
bool access_fails(struct access *access, const struct channel *channel, bool counter)
{
	unsigned int faults = access->backdoor ? 0 : channel->is.faults;

	if (is_write(access))
		return faults & (MODEL_FAULT_ALL_ONES | MODEL_FAULT_IGNORES_WRITES |
				 (counter ? MODEL_FAULT_NO_PRESET : 0));
	if (faults & MODEL_FAULT_ALL_ONES)
		access->is.value = ONES(access->is.bytes * 8);
	return faults & MODEL_FAULT_ALL_ONES;
}

/* These three return true, which a decoder passes on as "this MSR is mine". */
bool msr_absent(struct access *access)
{
	access->is.flags |= MODEL_ACCESS_FAULTED;
	return true;
}

bool msr_register(struct access *access, uint64_t *value, uint64_t valid)
{
	if (!is_write(access)) {
		access->is.value = *value;
		return true;
	}
	access->is.old = *value;
	if (access->is.value & ~valid && !access->backdoor)
		return msr_absent(access);
	*value = access->is.value & valid;
	return true;
}

bool msr_constant(struct access *access, uint64_t value)
{
	return is_write(access) ? msr_absent(access) : msr_register(access, &value, 0);
}

bool msr_in(const struct access *access, uint32_t first, unsigned int count, unsigned int *index)
{
	*index = access->is.address - first;
	return *index < count;
}

bool msr_access(struct core *core, struct access *access)
{
	core_sync(core);
	if (machine.uncore->msr && machine.uncore->msr(core->die, access)) {
		access->uncore_msr = true;
		if (!access->backdoor)
			access_owe_latency();
		return true;
	}
	if (package_residency_msr(core->die->package, access)) {
		access->uncore_msr = true;
		return true;
	}
	if (!(machine.amd ? amd_msr : intel_msr)(core, access))
		return false;
	if (is_write(access))
		core_watch_overflow(core);
	return true;
}

static void finish(struct core *core, bool faulted, const uint64_t *result, uintptr_t host_pc)
{
	CPUX86State *env = env_of(core);

	core_interrupt(core);
	if (faulted)
		raise_exception_err_ra(env, EXCP0D_GPF, 0, host_pc);
	if (result) {
		env->regs[R_EAX] = (uint32_t)*result;
		env->regs[R_EDX] = *result >> 32;
	}
}

bool model_msr(CPUState *cs, bool write, uintptr_t host_pc)
{
	struct core *core = core_of(cs);
	const target_ulong *regs = env_of(core)->regs;
	struct access access = access_begin(MODEL_MSR, cs->cpu_index, (uint32_t)regs[R_ECX], 8,
					    write, deposit64(regs[R_EAX], 32, 32, regs[R_EDX]));
	bool modelled;

	++*(write ? &core->stats.wrmsr : &core->stats.rdmsr);
	qemu_mutex_lock(&machine.lock);
	modelled = msr_access(core, &access);
	if (!modelled)
		access.is.flags |= MODEL_ACCESS_UNMODELLED;
	core->stats.uncore_msr += access.uncore_msr;
	log_access(&access);
	qemu_mutex_unlock(&machine.lock);
	model_wait_latency();
	finish(core, access.is.flags & MODEL_ACCESS_FAULTED,
	       modelled && !write ? &access.is.value : NULL, host_pc);
	return modelled;
}

void model_rdpmc(CPUState *cs, uintptr_t host_pc)
{
	struct core *core = core_of(cs);
	uint64_t value = 0;
	bool exists;

	core->stats.rdpmc++;
	qemu_mutex_lock(&machine.lock);
	core_sync(core);
	exists = (machine.amd ? amd_rdpmc : intel_rdpmc)(core, env_of(core)->regs[R_ECX], &value);
	qemu_mutex_unlock(&machine.lock);
	finish(core, !exists, &value, host_pc);
}

void model_count_syscall(void)
{
	core_of(current_cpu)->stats.syscalls++;
}

void model_count_interrupt(void)
{
	core_of(current_cpu)->stats.interrupts++;
}

void model_count_nmi(void)
{
	core_of(current_cpu)->stats.nmis++;
}

void model_count_ipi(CPUState *target)
{
	core_of(current_cpu)->stats.ipis_sent++;
	core_of(target)->stats.ipis_received++;
}
