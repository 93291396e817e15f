// SPDX-License-Identifier: GPL-2.0
/* The tests' calls; selftests/model/model.h says what each does. */
#include "machine.h"

#include "exec/cpu_ldst.h"
#include "qemu/cutils.h"

#define MOST_LINES	BIT_ULL(56)
#define LONGEST_NS	BIT_ULL(56)
#define HIGHEST_MHZ	(UINT32_MAX / 1000000)

union answer {
	uint64_t number;
	struct model_lines lines;
	struct model_stats stats;
	struct model_access access;
	struct model_machine machine;
};

static size_t answer_bytes(enum model_call call)
{
	switch (call) {
	case MODEL_CALL_DESCRIBE:
		return offsetof(struct model_machine, channel[machine.channels]);
	case MODEL_CALL_TOTALS:
		return sizeof(struct model_lines);
	case MODEL_CALL_STATS:
		return sizeof(struct model_stats);
	case MODEL_CALL_LOG_ENTRY:
		return sizeof(struct model_access);
	case MODEL_CALL_PENDING:
	case MODEL_CALL_PEEK:
	case MODEL_CALL_LOG_LENGTH:
		return sizeof(uint64_t);
	default:
		return 0;
	}
}

static bool matches(int64_t asked, unsigned int actual)
{
	return asked == MODEL_ALL || asked == actual;
}

static void describe(struct model_machine *out)
{
	const struct settings *set = &machine.set;

	pstrcpy(out->name, sizeof(out->name), set->name ?: "");
	pstrcpy(out->uncore, sizeof(out->uncore), set->uncore);
	out->family = machine.family;
	out->model = machine.model;
	out->amd = machine.amd;
	out->cpus = machine.cpus;
	out->sockets = machine.sockets;
	out->dies = set->dies;
	out->nodes = machine.nodes / machine.sockets;
	out->pmu_version = set->pmu;
	out->general_counters = machine.core[0].kind->general;
	out->fixed_counters = machine.core[0].kind->fixed;
	out->counter_width = set->width;
	out->cache_bytes = set->cache_kib * KiB;
	out->cpu_hz = CPU_HZ;
	out->dram_hz = set->dram_mhz * 1000000ull;
	out->channels = machine.channels;
	for (unsigned int i = 0; i < machine.channels; i++)
		out->channel[i] = machine.channel[i].is;
}

static void preset(struct channel *channel, uint64_t value)
{
	for (unsigned int n = 0; n < MODEL_BOX_COUNTERS; n++)
		channel->counter[n].value = value & ONES(UNCORE_WIDTH);
	for (unsigned int n = 0; n < MAX_DIE_COUNTERS; n++)
		channel->die->counter[n].value = value & ONES(UNCORE_WIDTH);
	channel->first->free_reads = value & ONES(machine.set.free_width);
	channel->first->free_writes = channel->first->free_reads;
}

static int channel_call(struct channel *channel, enum model_call call, uint64_t a, uint64_t b,
			union answer *answer)
{
	switch (call) {
	case MODEL_CALL_ORDER:
		if (a > MOST_LINES || b > MOST_LINES)
			return EINVAL;
		channel->ordered.reads += a;
		channel->ordered.writes += b;
		break;
	case MODEL_CALL_BACKGROUND:
		if (a > MODEL_TOP_RATE / 2 || b > MODEL_TOP_RATE / 2 - a)
			return EINVAL;
		channel->rate = (struct model_lines){ a, b };
		break;
	case MODEL_CALL_TOTALS:
		answer->lines.reads += channel->total.reads;
		answer->lines.writes += channel->total.writes;
		break;
	case MODEL_CALL_FAULT:
		channel->is.faults = a;
		break;
	case MODEL_CALL_FREEZE:
		if (!channel->is.box_control)
			return ENOENT;
		channel->box_control = a ? machine.set.box_freeze : 0;
		break;
	case MODEL_CALL_PRESET:
		preset(channel, a);
		break;
	default:
		channel->tear = a;
		break;
	}
	return 0;
}

static int on_channels(enum model_call call, const int64_t *arg, union answer *answer)
{
	int err = ENOENT;

	for_each_channel(channel, &machine) {
		if (!matches(arg[0], channel->is.socket) || !matches(arg[1], channel->is.controller) ||
		    !matches(arg[2], channel->is.channel))
			continue;
		die_sync(channel->die);
		err = channel_call(channel, call, arg[3], arg[4], answer);
		if (err)
			break;
	}
	return err;
}

static int freeze_socket(int64_t socket, bool frozen)
{
	int err = ENOENT;

	for (struct die *die = machine.die; die < machine.die + machine.dies; die++) {
		if (machine.uncore->freeze && matches(socket, die->index / machine.set.dies)) {
			die_sync(die);
			machine.uncore->freeze(die, frozen);
			err = 0;
		}
	}
	return err;
}

static int sleep_package(int64_t socket, uint64_t ns)
{
	int err = ENOENT;

	if (ns > LONGEST_NS)
		return EINVAL;
	for (unsigned int i = 0; i < machine.sockets; i++) {
		struct package *package = &machine.package[i];

		if (matches(socket, i)) {
			package_sync(package);
			package->sleep_until_ns = package->synced_ns + ns;
			err = 0;
		}
	}
	return err;
}

static void sync_packages(void)
{
	for (unsigned int i = 0; i < machine.sockets; i++)
		package_sync(&machine.package[i]);
}

static int set_dram_mhz(uint64_t mhz)
{
	if (!mhz || mhz > HIGHEST_MHZ)
		return EINVAL;
	sync_packages();
	machine.set.dram_mhz = mhz;
	return 0;
}

static int backdoor(const int64_t *arg, bool write, uint64_t *value)
{
	uint64_t unit = arg[1];
	struct access access = access_begin(arg[0], unit, (uint32_t)arg[2], 8, write, arg[3]);
	bool found;

	access.backdoor = true;
	if (arg[0] == MODEL_MSR)
		found = unit < machine.cpus && msr_access(&machine.core[unit], &access);
	else
		found = unit < machine.channels && machine.channel[unit].is.space == arg[0] &&
			box_access(&machine.channel[unit], &access);
	*value = access.is.value;
	return found && !(access.is.flags & MODEL_ACCESS_FAULTED) ? 0 : ENOENT;
}

static void add_stats(struct core *core, struct model_stats *sum)
{
	const uint64_t *retired = env_of(core)->model_instructions;

	for (size_t i = 0; i < sizeof(*sum) / sizeof(uint64_t); i++)
		((uint64_t *)sum)[i] += ((uint64_t *)&core->stats)[i];
	sum->instructions += retired[0] + retired[1];
	sum->user_instructions += retired[1];
}

static int on_cores(enum model_call call, const int64_t *arg, union answer *answer)
{
	int err = ENOENT;

	for (unsigned int cpu = 0; cpu < machine.cpus; cpu++) {
		struct core *core = &machine.core[cpu];

		if (!matches(arg[0], cpu))
			continue;
		if (call == MODEL_CALL_STATS) {
			add_stats(core, &answer->stats);
		} else {
			core_sync(core);
			core_count(core, arg[1], 0, arg[2]);
			core_watch_overflow(core);
		}
		err = 0;
	}
	return err;
}

static int dispatch(enum model_call call, const int64_t *arg, union answer *answer)
{
	QEMU_LOCK_GUARD(&machine.lock);

	switch (call) {
	case MODEL_CALL_PRESENT:
		return 0;
	case MODEL_CALL_DESCRIBE:
		describe(&answer->machine);
		return 0;
	case MODEL_CALL_PENDING:
		sync_packages();
		for_each_channel(channel, &machine)
			answer->number += channel->ordered.reads + channel->ordered.writes;
		return 0;
	case MODEL_CALL_ORDER:
	case MODEL_CALL_BACKGROUND:
	case MODEL_CALL_TOTALS:
	case MODEL_CALL_FAULT:
	case MODEL_CALL_FREEZE:
	case MODEL_CALL_PRESET:
	case MODEL_CALL_TEAR:
		return on_channels(call, arg, answer);
	case MODEL_CALL_FREEZE_SOCKET:
		return freeze_socket(arg[0], arg[1]);
	case MODEL_CALL_SLEEP:
		return sleep_package(arg[0], arg[1]);
	case MODEL_CALL_DRAM_MHZ:
		return set_dram_mhz(arg[0]);
	case MODEL_CALL_LATENCY:
		if ((uint64_t)arg[0] > NANOSECONDS_PER_SECOND)
			return EINVAL;
		machine.latency_ns = arg[0];
		return 0;
	case MODEL_CALL_PEEK:
	case MODEL_CALL_POKE:
		return backdoor(arg, call == MODEL_CALL_POKE, &answer->number);
	case MODEL_CALL_ADD_EVENTS:
	case MODEL_CALL_STATS:
		return on_cores(call, arg, answer);
	case MODEL_CALL_CACHE:
		cache_switch(arg[0]);
		return 0;
	case MODEL_CALL_LOG_MODE:
		return log_set_mode(arg[0]);
	case MODEL_CALL_LOG_CLEAR:
		log_clear();
		return 0;
	case MODEL_CALL_LOG_LENGTH:
		return log_length(&answer->number);
	case MODEL_CALL_LOG_ENTRY:
		return log_entry(arg[0], &answer->access);
	}
	return EINVAL;
}

/*
 * Touching guest memory can fault, and CPUID then runs again from the start.
 * So no lock is held meanwhile, and only calls that change nothing have an answer.
 */
void hypercall(CPUX86State *env, uintptr_t host_pc)
{
	enum model_call call = (uint32_t)env->regs[R_ECX];
	target_ulong from = env->hflags & HF_CS64_MASK ? env->regs[R_EDX] : (uint32_t)env->regs[R_EDX];
	size_t bytes = answer_bytes(call);
	struct model_request request;
	union answer answer;
	int err;

	for (size_t at = 0; at < sizeof(request); at += 8)
		stq_he_p((char *)&request + at, cpu_ldq_data_ra(env, from + at, host_pc));
	memset(&answer, 0, bytes);
	err = dispatch(call, request.arg, &answer);
	for (size_t at = 0; !err && at < bytes; at += 8)
		cpu_stq_data_ra(env, request.out + at, ldq_he_p((char *)&answer + at), host_pc);
	for (unsigned int cpu = 0; cpu < machine.cpus; cpu++)
		core_interrupt(&machine.core[cpu]);

	env->regs[R_EAX] = MODEL_SIGNATURE;
	env->regs[R_EBX] = ~MODEL_SIGNATURE;
	env->regs[R_ECX] = err;
}
