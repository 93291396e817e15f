// SPDX-License-Identifier: GPL-2.0
/* Every shipped table, for every model that it names, against the oracle. Needs no module. */
#include "kselftest_harness.h"

#include "../lib/oracle.h"
#include "../lib/registers.h"
#include "../../../whitelists/whitelist.h"

#define MOST_REGISTERS 64

/* A register as a table describes it. */
struct entry {
	char name[2 * PMCGATE_NAME_SIZE];
	uint32_t address;
	enum rule_kind kind;
	uint64_t bits;
};

struct entries {
	struct entry entry[MOST_REGISTERS];
	size_t nr;
};

static void add(struct entries *list, const char *name, int index, uint32_t address,
		enum rule_kind kind, uint64_t bits)
{
	struct entry *entry = &list->entry[list->nr++];

	*entry = (struct entry){ .address = address, .kind = kind, .bits = bits };
	snprintf(entry->name, sizeof(entry->name), index < 0 ? "%s" : "%s%d", name, index);
}

static void add_bank(struct entries *list, const struct pmcgate_bank *bank)
{
	uint64_t fields = 0;

	for (int n = 0; n < bank->count; n++) {
		add(list, bank->counter_name, n, bank->counter + n * bank->counter_step,
		    bank->control_name ? RULE_COUNTER : RULE_READ_ONLY, 0);
		if (bank->wide_alias)
			add(list, "wide alias ", n, bank->wide_alias + n, RULE_COUNTER, 0);
		if (bank->field_bits)
			fields |= bank->writable << n * bank->field_bits;
		else if (bank->control_name)
			add(list, bank->control_name, n, bank->control + n * bank->control_step,
			    RULE_CONTROL, bank->writable);
	}
	if (fields)
		add(list, bank->control_name, -1, bank->control, RULE_FIXED_CONTROL, fields);
}

static void add_pmu(struct entries *list, const struct pmcgate_pmu *pmu)
{
	add_bank(list, &pmu->general);
	add_bank(list, &pmu->fixed);
	if (pmu->global)
		add(list, pmu->global_name, -1, pmu->global, RULE_ENABLE,
		    LOW_BITS(pmu->general.count) << pmu->general.global_shift |
		    LOW_BITS(pmu->fixed.count) << pmu->fixed.global_shift);
	if (pmu->status)
		add(list, pmu->status_name, -1, pmu->status, RULE_READ_ONLY, 0);
	if (pmu->clock) {
		add(list, "clock", -1, pmu->clock, RULE_READ_ONLY, 0);
		add(list, "clock control", -1, pmu->clock_control, RULE_ENABLE, SELECT_ENABLE);
		add(list, "box control", -1, pmu->box_control, RULE_UNFREEZE, pmu->box_run);
	}
}

/* The problems of each kind go to standard error, and are counted. */
static int complain(struct cpu_id cpu, const struct entry *entry, const char *problem)
{
	fprintf(stderr, "# family %#x model %#x: %s at %#x, bits %#lx: %s\n", cpu.family, cpu.model,
		entry->name, entry->address, entry->bits, problem);
	return 1;
}

static int check_distinct(struct cpu_id cpu, const struct entries *list)
{
	int problems = 0;

	for (const struct entry *a = list->entry; a < list->entry + list->nr; a++) {
		if (strlen(a->name) >= PMCGATE_NAME_SIZE)
			problems += complain(cpu, a, "the name is too long");
		for (const struct entry *b = list->entry; b < a; b++)
			if (a->address == b->address || !strcmp(a->name, b->name))
				problems += complain(cpu, a, "a duplicate");
	}
	return problems;
}

static int check_rule(struct cpu_id cpu, const struct entry *entry, struct rule rule)
{
	if (rule.kind != entry->kind)
		return complain(cpu, entry, "not such a register on this CPU");
	if (rule.kind == RULE_UNFREEZE ? entry->bits != rule.bits : !!(entry->bits & ~rule.bits))
		return complain(cpu, entry, "unsafe bits");
	return 0;
}

static int check_msrs(struct cpu_id cpu, const struct entries *list)
{
	int problems = check_distinct(cpu, list);

	for (const struct entry *entry = list->entry; entry < list->entry + list->nr; entry++) {
		problems += check_rule(cpu, entry, oracle_msr(cpu, entry->address));
		for (size_t i = 0; i < nr_dangerous_msrs; i++)
			if (entry->address - dangerous_msrs[i].first < dangerous_msrs[i].nr)
				problems += complain(cpu, entry, "corrupts or leaks");
	}
	return problems;
}

static int check_box(struct cpu_id cpu, const struct entries *list, uint32_t size)
{
	int problems = check_distinct(cpu, list);

	for (const struct entry *entry = list->entry; entry < list->entry + list->nr; entry++) {
		if (entry->address % sizeof(uint32_t) || entry->address + sizeof(uint32_t) > size)
			problems += complain(cpu, entry, "misaligned, or outside the box");
		if (entry->kind == RULE_CONTROL)
			problems += check_rule(cpu, entry, oracle_box_select(cpu));
		if (entry->kind == RULE_UNFREEZE)
			problems += check_rule(cpu, entry, oracle_box_control(cpu));
	}
	return problems;
}

static int check_core(struct cpu_id cpu, const struct pmcgate_pmu *pmu,
		      const struct pmcgate_core *core)
{
	struct entries list = {};
	struct pmcgate_pmu present = *pmu;
	int problems = 0;

	/* The module offers AMD's global registers only where CPUID reports them. */
	if (cpu.amd && oracle_msr(cpu, pmu->global).kind == RULE_FORBIDDEN)
		present.global = present.status = 0;
	add_pmu(&list, &present);
	for (int n = 0; core && n < PMCGATE_MAX_FILTERS && core->filter_select[n]; n++) {
		add(&list, "filter ", n, PMCGATE_OFFCORE_RSP + n, RULE_CONTROL,
		    core->filter_mask[n]);
		if ((core->local_dram | core->remote_dram) & ~core->filter_mask[n])
			problems += complain(cpu, &list.entry[list.nr - 1],
					     "cannot take its events");
	}
	return problems + check_msrs(cpu, &list);
}

static int check_boxes(struct cpu_id cpu, const struct pmcgate_box_type *type)
{
	const struct pmcgate_bank *bank = &type->pmu->general;
	struct entries list = {};
	int problems = 0;

	if (type->thaw_msr) {
		add(&list, "global unfreeze", -1, type->thaw_msr, RULE_UNFREEZE, type->thaw_value);
		problems += check_msrs(cpu, &list);
		list.nr = 0;
	}
	add_pmu(&list, type->pmu);
	for (int n = 0; bank->control_name && n < type->dram.nr_flows; n++)
		if (type->dram.flows[n].control & ~bank->writable ||
		    !(type->dram.flows[n].control & bank->enable))
			problems += complain(cpu, list.entry,
					     "the recipe breaks the control's mask");
	if ((type->pmu->ticks_event | type->pmu->mark) & ~bank->writable ||
	    type->pmu->mark & ~(SELECT_INVERT | SELECT_EDGE))
		problems += complain(cpu, list.entry, "the module's own controls break the mask");
	if (type->locator >= PMCGATE_LOCATE_NODE)
		return problems + check_msrs(cpu, &list);
	return problems + check_box(cpu, &list,
				    type->locator == PMCGATE_LOCATE_PCI ? 256 : type->pmu->size);
}

static int check_model(struct cpu_id cpu, const struct pmcgate_model *model)
{
	int problems = 0;

	for (const struct pmcgate_box_type *type = model->boxes; type; type = type->next)
		problems += check_boxes(cpu, type);
	if (cpu.amd)
		return problems + check_core(cpu, &pmcgate_amd_legacy_core, model->core) +
		       check_core(cpu, &pmcgate_amd_core, model->core);
	return problems + check_core(cpu, &pmcgate_intel_core, model->core) +
	       check_core(cpu, &pmcgate_intel_core, model->small_core);
}

static bool names_cpu(const struct pmcgate_model *model, struct cpu_id cpu)
{
	if (model->family != cpu.family || (model->vendor == PMCGATE_AMD) != cpu.amd)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(model->models) && model->models[i].last; i++)
		if (cpu.model >= model->models[i].first && cpu.model <= model->models[i].last)
			return true;
	return false;
}

/* Returns how many tables name @cpu, and adds their problems to @problems. */
static int check_cpu(struct cpu_id cpu, int *problems)
{
	int tables = 0;

	for (const struct pmcgate_model *const *table = pmcgate_tables; *table; table++) {
		for (const struct pmcgate_model *model = *table; model->name; model++) {
			if (names_cpu(model, cpu)) {
				*problems += check_model(cpu, model);
				tables++;
			}
		}
	}
	return tables;
}

TEST(every_table_is_safe_on_every_cpu_that_it_names_and_none_is_named_twice)
{
	int problems = 0, cpus = 0;

	for (unsigned int id = 0; id < BIT(17); id++) {
		struct cpu_id cpu = { .amd = id >> 16, .family = id >> 8 & 0xff,
				      .model = id & 0xff };
		int tables = check_cpu(cpu, &problems);

		EXPECT_LE(tables, 1)
			TH_LOG("family %#x model %#x", cpu.family, cpu.model);
		cpus += tables;
	}
	EXPECT_EQ(0, problems);
	EXPECT_GT(cpus, 50);
}

TEST(the_architectural_pmu_is_safe_on_an_unknown_cpu)
{
	EXPECT_EQ(0, check_core((struct cpu_id){ .family = 6, .model = 0xff }, &pmcgate_intel_core,
				NULL));
}

TEST(no_named_event_sets_more_than_its_event_and_umask)
{
	const struct pmcgate_event *lists[] = { pmcgate_intel_events, pmcgate_amd_events };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct pmcgate_event *event = lists[i]; event->name; event++) {
			EXPECT_EQ(0, event->select & ~SELECT_EVENT);
			EXPECT_LT(strlen(event->name), PMCGATE_NAME_SIZE);
		}
	}
}

TEST(the_checks_catch_an_interrupt_bit_a_dangerous_register_and_a_duplicate)
{
	const struct cpu_id cpu = { .family = 6, .model = 0x2d };
	struct pmcgate_pmu bad[] = { pmcgate_intel_core, pmcgate_intel_core, pmcgate_intel_core };

	bad[0].fixed.writable |= FIXED_INTERRUPT(0);
	bad[1].status = MSR_DS_AREA;
	bad[2].status_name = bad[2].global_name;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_GT(check_core(cpu, &bad[i], NULL), 0);
}

TEST_HARNESS_MAIN
