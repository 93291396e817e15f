// SPDX-License-Identifier: GPL-2.0
/* The CPU's model, and each CPU's core PMU, sized from its own CPUID. */
#include <linux/bitfield.h>
#include <linux/topology.h>

#include "discovery/internal.h"

#define LEAF_PERFMON		0x0a
#define LEAF_CORE_TYPE		0x1a
#define LEAF_PERFMON_EXTENDED	0x23
#define CORE_TYPE_SMALL		0x20
#define FAMILY_ZEN		0x17
#define FULL_WIDTH_WRITES	BIT_ULL(13)	/* of PERF_CAPABILITIES */

const struct pmcgate_model *pmcgate_model;

/* The whitelists' entry for this machine's CPU, or NULL. */
const struct pmcgate_model *pmcgate_find_model(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;
	int vendor = cpu->x86_vendor == X86_VENDOR_INTEL ? PMCGATE_INTEL :
		     cpu->x86_vendor == X86_VENDOR_AMD ? PMCGATE_AMD : 0;
	const struct pmcgate_model *const *table, *model;
	unsigned int i;

	for (table = pmcgate_tables; *table; table++) {
		for (model = *table; model->name; model++) {
			if (model->vendor != vendor || model->family != cpu->x86)
				continue;
			for (i = 0; i < ARRAY_SIZE(model->models) && model->models[i].last; i++)
				if (cpu->x86_model >= model->models[i].first &&
				    cpu->x86_model <= model->models[i].last)
					return model;
		}
	}
	return NULL;
}

static unsigned long first_bits(unsigned int count)
{
	return BIT(min(count, 32U)) - 1;
}

static void read_intel_pmu(struct pmcgate_unit_spec *spec)
{
	u32 eax, ebx, ecx, edx, version;
	u64 capabilities = 0;

	spec->pmu = &pmcgate_intel_core;
	spec->events = pmcgate_intel_events;
	if (boot_cpu_data.cpuid_level < LEAF_PERFMON)
		return;
	cpuid(LEAF_PERFMON, &eax, &ebx, &ecx, &edx);
	version = FIELD_GET(GENMASK(7, 0), eax);
	if (!version)
		return;
	spec->general = first_bits(FIELD_GET(GENMASK(15, 8), eax));
	spec->width = FIELD_GET(GENMASK(23, 16), eax);
	spec->absent_events = ebx | ~first_bits(FIELD_GET(GENMASK(31, 24), eax));
	spec->has_global = version >= 2;
	if (version >= 2) {
		spec->fixed = first_bits(FIELD_GET(GENMASK(4, 0), edx)) | (version >= 5 ? ecx : 0);
		spec->fixed_width = FIELD_GET(GENMASK(12, 5), edx);
	}

	/* On a hybrid, leaf 0xA has only what both kinds of core share. */
	if (version >= 2 && boot_cpu_data.cpuid_level >= LEAF_PERFMON_EXTENDED &&
	    cpuid_eax(LEAF_PERFMON_EXTENDED) & BIT(1)) {
		cpuid_count(LEAF_PERFMON_EXTENDED, 1, &eax, &ebx, &ecx, &edx);
		spec->general = eax;
		spec->fixed = ebx;
	}
	if (pmcgate_model && pmcgate_model->small_core &&
	    boot_cpu_data.cpuid_level >= LEAF_CORE_TYPE &&
	    cpuid_eax(LEAF_CORE_TYPE) >> 24 == CORE_TYPE_SMALL)
		spec->core = pmcgate_model->small_core;
	/* With this microcode, transactions corrupt counter 3. */
	if (boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) && boot_cpu_has(X86_FEATURE_RTM))
		spec->general &= ~BIT(3);

	if (boot_cpu_has(X86_FEATURE_PDCM))
		capabilities = pmcgate_read_msr(MSR_IA32_PERF_CAPABILITIES);
	spec->narrow_writes = capabilities == PMCGATE_NO_ANSWER ||
			      !(capabilities & FULL_WIDTH_WRITES);
	/* A hypervisor may show the model without its filters. */
	spec->has_filters = spec->core &&
			    pmcgate_read_msr(PMCGATE_OFFCORE_RSP) != PMCGATE_NO_ANSWER;
}

static void read_amd_pmu(struct pmcgate_unit_spec *spec)
{
	bool extended = boot_cpu_has(X86_FEATURE_PERFCTR_CORE);

	spec->pmu = extended ? &pmcgate_amd_core : &pmcgate_amd_legacy_core;
	spec->events = pmcgate_amd_events;
	if (!spec->core && boot_cpu_data.x86 >= FAMILY_ZEN)
		spec->core = &pmcgate_zen;
	spec->width = spec->pmu->general.width;
	spec->has_global = extended && boot_cpu_data.extended_cpuid_level >= LEAF_AMD_PERFMON &&
			   cpuid_eax(LEAF_AMD_PERFMON) & BIT(0);
	spec->general = spec->has_global ?
			first_bits(FIELD_GET(GENMASK(3, 0), cpuid_ebx(LEAF_AMD_PERFMON))) : ~0UL;
}

static bool is_width(u8 width)
{
	return width >= 32 && width <= 64;
}

/* Runs on @cpu, and gives it a unit if it has a working PMU. Returns 0 or -ENOMEM. Sleeps. */
int pmcgate_core_add(unsigned int cpu)
{
	struct pmcgate_unit_spec spec = {
		.space = PMCGATE_SPACE_MSR,
		.core = pmcgate_model ? pmcgate_model->core : NULL,
	};
	struct pmcgate_unit *unit;

	if (boot_cpu_data.x86_vendor == X86_VENDOR_AMD || cpu_is_hygon())
		read_amd_pmu(&spec);
	else
		read_intel_pmu(&spec);
	spec.general &= first_bits(spec.pmu->general.count);
	spec.fixed &= is_width(spec.fixed_width) ? first_bits(spec.pmu->fixed.count) : 0;
	if (!(spec.general & 1) || !is_width(spec.width) ||
	    pmcgate_read_msr(spec.pmu->general.control) == PMCGATE_NO_ANSWER ||
	    pmcgate_read_pmc(0) == PMCGATE_NO_ANSWER)
		return 0;

	unit = pmcgate_unit_create(&spec);
	if (!unit)
		return -ENOMEM;
	unit->down = PMCGATE_DOWN_OFFLINE;
	unit->info.socket = topology_physical_package_id(cpu);
	unit->info.core = topology_core_id(cpu);
	pmcgate_unit_publish(unit, cpu);
	return 0;
}
