// SPDX-License-Identifier: GPL-2.0
/* What CPUID says about the counters, the caches, the dies and the clock. */
#include "machine.h"

struct leaf {
	uint32_t eax, ebx, ecx, edx;
};

#define APIC_TIMER_HZ		1000000000u
#define ARCHITECTURAL_EVENTS	7
#define CORE_TYPE_ATOM		0x20
#define CORE_TYPE_CORE		0x40
#define LEAF_PMU_EXTENSION	0x23

/* Leaf 4, and AMD's 0x8000001d. Only the last level is the cache mode's. */
static struct leaf cache_leaf(uint32_t index)
{
	const struct { uint32_t type, level, ways, bytes; } caches[] = {
		{ 1, 1, 8, 16 * KiB }, { 2, 1, 8, 16 * KiB }, { 3, 2, 8, 64 * KiB },
		{ 3, 3, CACHE_WAYS, machine.set.cache_kib * KiB },
	};
	uint32_t threads = first_cpu->nr_threads;
	uint32_t die_cpus = machine.cpus / machine.dies;
	uint32_t socket_ids = pow2ceil(die_cpus) * pow2ceil(machine.set.dies);
	/* AMD's last level never spans dies or NUMA nodes. */
	uint32_t sharers = machine.amd ? MIN(die_cpus, machine.cpus / machine.nodes) : socket_ids;

	if (index >= ARRAY_SIZE(caches))
		return (struct leaf){ 0 };
	if (caches[index].level < 3)
		sharers = threads;
	return (struct leaf){
		.eax = caches[index].type | caches[index].level << 5 | BIT(8) | (sharers - 1) << 14 |
		       (machine.amd ? 0 : (MIN(socket_ids / threads, 64) - 1) << 26),
		.ebx = (MODEL_LINE_BYTES - 1) | (caches[index].ways - 1) << 22,
		.ecx = caches[index].bytes / caches[index].ways / MODEL_LINE_BYTES - 1,
	};
}

/* A hybrid reports here what both kinds of core have. */
static struct leaf pmu_leaf(void)
{
	const struct settings *set = &machine.set;
	const struct core_kind *kind = set->small_cpus ? &set->small : &set->big;

	if (!set->pmu)
		return (struct leaf){ 0 };
	return (struct leaf){
		.eax = set->pmu | kind->general << 8 | set->width << 16 | ARCHITECTURAL_EVENTS << 24,
		.ecx = set->pmu >= 5 ? BIT(kind->fixed) - 1 : 0,
		.edx = kind->fixed | set->width << 5 | (set->pmu >= 5 ? BIT(15) : 0),
	};
}

static void intel_leaf(const struct core *core, uint32_t number, uint32_t index, struct leaf *leaf)
{
	const struct settings *set = &machine.set;
	bool extension = env_of(core)->cpuid_level >= LEAF_PMU_EXTENSION;

	switch (number) {
	case 1:
		leaf->ecx |= set->pmu ? CPUID_EXT_PDCM : 0;
		break;
	case 2:
		/* The one descriptor that says "see leaf 4". */
		*leaf = (struct leaf){ .eax = 0xff01 };
		break;
	case 4:
		*leaf = cache_leaf(index);
		break;
	case 7:
		if (index == 0) {
			leaf->eax |= extension;
			leaf->edx |= set->small_cpus ? BIT(15) : 0;
		} else if (index == 1 && extension) {
			leaf->eax |= BIT(8);
		}
		break;
	case 0xa:
		*leaf = pmu_leaf();
		break;
	case 0x15:
		/* Linux takes this crystal for the APIC timer's clock too. */
		*leaf = (struct leaf){ 10, CPU_HZ / (APIC_TIMER_HZ / 10), APIC_TIMER_HZ };
		break;
	case 0x16:
		*leaf = (struct leaf){ CPU_HZ / 1000000, CPU_HZ / 1000000, 100 };
		break;
	case 0x1a:
		if (set->small_cpus)
			leaf->eax = (core->kind == &set->small ? CORE_TYPE_ATOM : CORE_TYPE_CORE) << 24;
		break;
	case LEAF_PMU_EXTENSION:
		if (index == 0)
			leaf->eax = BIT(0) | BIT(1);
		else if (index == 1)
			*leaf = (struct leaf){ BIT(core->kind->general) - 1, core->kind->fixed_mask };
		break;
	}
}

static void amd_leaf(const struct core *core, uint32_t number, uint32_t index, struct leaf *leaf)
{
	uint32_t threads = core->cs->nr_threads;
	uint32_t umcs = umc_bitmap(core->die);

	switch (number) {
	case 0x80000001:
		leaf->ecx |= (machine.family < 0x17 ? CPUID_EXT3_NODEID : 0) |
			     (machine.family >= 0x15 ? CPUID_EXT3_TOPOEXT : 0) |
			     (core->kind->general > 4 ? CPUID_EXT3_PERFCORE : 0) |
			     (fabric_counters() ? CPUID_EXT3_PERFNB : 0);
		break;
	case 0x8000001d:
		*leaf = cache_leaf(index);
		break;
	case 0x8000001e:
		*leaf = (struct leaf){
			.eax = X86_CPU(core->cs)->apic_id,
			.ebx = core->cs->cpu_index % (machine.cpus / machine.sockets) / threads |
			       (threads - 1) << 8,
			.ecx = core->die->index | (machine.set.dies - 1) << 8,
		};
		break;
	case 0x80000022:
		if (machine.set.pmu >= 2)
			*leaf = (struct leaf){
				.eax = BIT(0),
				.ebx = core->kind->general | fabric_counters() << 10 |
				       umc_counters(core->die) << 16,
				.ecx = umcs,
			};
		break;
	}
}

/* Each entry of a "cpuid" key replaces some bits of one register. */
static void take_from_dump(const char *list, uint32_t number, uint32_t index, struct leaf *leaf)
{
	uint32_t *const registers[] = { &leaf->eax, &leaf->ebx, &leaf->ecx, &leaf->edx };
	g_auto(GStrv) entries = list_split(list);

	for (char **entry = entries; *entry; entry++) {
		uint32_t its_number, its_index, value, mask;
		char *rest, name;

		its_number = strtoul(*entry, &rest, 16);
		its_index = *rest == '.' ? strtoul(rest + 1, &rest, 16) : index;
		if (sscanf(rest, ":e%cx:%x/%x", &name, &value, &mask) != 3 || name < 'a' || name > 'd')
			bad_key("cpuid", *entry, "LEAF[.SUBLEAF]:REGISTER:VALUE/MASK");
		if (its_number == number && its_index == index)
			*registers[name - 'a'] = (*registers[name - 'a'] & ~mask) | (value & mask);
	}
}

void model_cpuid(CPUState *cs, uintptr_t host_pc)
{
	CPUX86State *env = cs->env_ptr;
	uint32_t number = env->regs[R_EAX], index = env->regs[R_ECX];
	struct leaf leaf;

	if (number == MODEL_LEAF) {
		hypercall(env, host_pc);
		return;
	}
	cpu_x86_cpuid(env, number, index, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
	if (number <= (number & BIT(31) ? env->cpuid_xlevel : env->cpuid_level))
		(machine.amd ? amd_leaf : intel_leaf)(core_of(cs), number, index, &leaf);
	if (number == 0x80000006) {
		/* KiB of L2, and AMD's L3 in units of 512 KiB, which cannot say less. */
		leaf.ecx = deposit32(leaf.ecx, 16, 16, 64);
		leaf.edx = machine.amd ? deposit32(leaf.edx, 18, 14, 1) : 0;
	} else if (number == 0x80000007) {
		leaf.edx |= CPUID_APM_INVTSC;
	}
	take_from_dump(core_of(cs)->kind->cpuid, number, index, &leaf);
	env->regs[R_EAX] = leaf.eax;
	env->regs[R_EBX] = leaf.ebx;
	env->regs[R_ECX] = leaf.ecx;
	env->regs[R_EDX] = leaf.edx;
}
