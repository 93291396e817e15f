// SPDX-License-Identifier: GPL-2.0
/* Making a unit from a whitelist, and freeing it. */
#include <linux/slab.h>

#include "counting/clock.h"
#include "counting/counter.h"
#include "counting/hold.h"
#include "discovery/internal.h"

#define LINE_SHIFT	6
#define ROTATION_MS	10
#define LONGEST_NS	(3600 * NSEC_PER_SEC)

static void add_counter(struct pmcgate_unit *unit, const struct pmcgate_unit_spec *spec,
			const struct pmcgate_bank *bank, unsigned int index, u8 width)
{
	struct pmcgate_counter *counter = &unit->counters[unit->nr_counters++];
	struct pmcgate_counter_register *reg = &counter->reg;
	struct pmcgate_control *control = &counter->control;
	unsigned int shift = index * bank->field_bits;
	u64 shortest_wrap_ns;

	counter->bank = bank;
	counter->index = index;
	reg->address = bank->counter + spec->offset + index * bank->counter_step;
	reg->write_address = bank->wide_alias && !spec->narrow_writes ? bank->wide_alias + index :
									reg->address;
	reg->rdpmc = bank->rdpmc + index;
	reg->mask = GENMASK_ULL(width - 1, 0);
	if (bank->never_overflows && unit->global)
		reg->mask /= 2;
	counter->ceiling = bank->saturates ? reg->mask / 2 : reg->mask;
	if (unit->global)
		counter->global_bit = BIT_ULL(bank->global_shift + index);
	if (bank->control_name) {
		control->address = bank->control + spec->offset + index * bank->control_step;
		control->field = bank->field_bits ? GENMASK_ULL(bank->field_bits - 1, 0) << shift :
						    U64_MAX;
		control->enable = bank->enable << shift;
		control->write_twice = bank->write_twice;
	}
	/* The timer reads it four times in its shortest wrap, so that three can come late. */
	shortest_wrap_ns = reg->mask >> pmcgate_counter_rate_shift(unit, counter);
	unit->usual_period = min(unit->usual_period, nsecs_to_jiffies(shortest_wrap_ns / 4));
}

static void add_clock(struct pmcgate_unit *unit)
{
	unit->clock.reg.address = unit->pmu->clock;
	unit->clock.reg.mask = unit->counters[0].reg.mask;
	unit->clock.control.address = unit->pmu->clock_control;
	unit->clock.control.field = U64_MAX;
	unit->clock.control.enable = SEL_ENABLE;
	pmcgate_clock_forget(unit);
}

static int add_flows(struct pmcgate_unit *unit)
{
	unit->nr_for_users -= min(unit->recipe->nr_flows, unit->nr_general);
	if (pmcgate_dram_rotates(unit))
		unit->usual_period = msecs_to_jiffies(ROTATION_MS);
	unit->flows = kcalloc(unit->recipe->nr_flows, sizeof(*unit->flows), GFP_KERNEL);
	unit->flows_end = unit->flows + unit->recipe->nr_flows;
	unit->line_shift = LINE_SHIFT - unit->recipe->half_lines;
	return unit->flows ? 0 : -ENOMEM;
}

/* Returns NULL if memory runs out. The unit has no home yet. */
struct pmcgate_unit *pmcgate_unit_create(const struct pmcgate_unit_spec *spec)
{
	const struct pmcgate_pmu *pmu = spec->pmu;
	unsigned int i, count = hweight_long(spec->general) + hweight_long(spec->fixed);
	struct pmcgate_unit *unit = kzalloc(struct_size(unit, counters, count), GFP_KERNEL);

	if (!unit)
		return NULL;
	raw_spin_lock_init(&unit->lock);
	INIT_DELAYED_WORK(&unit->timer, pmcgate_unit_timer);
	unit->io.space = spec->space;
	unit->pmu = pmu;
	unit->core = spec->core;
	unit->type = spec->type;
	if (spec->type && spec->type->kind == PMCGATE_BOX_DRAM)
		unit->recipe = &spec->type->dram;
	unit->global = spec->has_global ? pmu->global : 0;
	unit->home = -1;
	unit->domain = -1;
	unit->home_only = !spec->type || spec->type->locator == PMCGATE_LOCATE_CORE;
	unit->usual_period = nsecs_to_jiffies(LONGEST_NS);
	unit->info = (struct pmcgate_unit_info){
		.space = spec->space, .core = -1, .controller = -1, .channel = -1,
	};

	for_each_set_bit(i, &spec->general, pmu->general.count)
		add_counter(unit, spec, &pmu->general, i, spec->width);
	unit->nr_general = unit->nr_counters;
	unit->nr_for_users = unit->nr_general;
	for_each_set_bit(i, &spec->fixed, pmu->fixed.count)
		add_counter(unit, spec, &pmu->fixed, i, spec->fixed_width);
	for (i = 0; i < PMCGATE_MAX_FILTERS && spec->has_filters; i++) {
		unit->filters[i].address = PMCGATE_OFFCORE_RSP + i;
		unit->filters[i].field = spec->core->filter_mask[i] ? U64_MAX : 0;
	}
	/* With a clock, the mark is tried first. */
	if (pmu->clock)
		add_clock(unit);
	else
		unit->mark = pmu->mark;

	if ((unit->recipe && add_flows(unit)) || pmcgate_layout_build(unit, spec)) {
		pmcgate_unit_free(unit);
		return NULL;
	}
	return unit;
}

/* Its timer has ended, or never ran. */
void pmcgate_unit_free(struct pmcgate_unit *unit)
{
	if (unit->io.base)
		iounmap(unit->io.base);
	pci_dev_put(unit->io.pdev);
	kfree(unit->flows);
	kfree(unit);
}
