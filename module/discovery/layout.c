// SPDX-License-Identifier: GPL-2.0
/* From a whitelist and the administrator's policy to the registers that users may name. */
#include <linux/slab.h>
#include <linux/xarray.h>

#include "discovery/internal.h"

#define NO_INDEX	(-1)

static DEFINE_XARRAY_ALLOC(layouts);

/* @index is appended to the name. @slots are those that the register is, or governs. */
static void add(const struct pmcgate_unit *unit, struct pmcgate_layout *layout, const char *name,
		int index, u16 slots, struct pmcgate_register_info info)
{
	struct pmcgate_register *reg = &layout->registers[layout->nr_registers];

	snprintf(info.name, sizeof(info.name), index == NO_INDEX ? "%s" : "%s%d", name, index);
	info.index = max(index, 0);
	if (!info.width)
		info.width = pmcgate_io_is_msr(&unit->io) ? 64 : 32;
	if (!unit->nr_for_users)
		info.mask = 0;
	if (pmcgate_policy_denies(info.name)) {
		/* RDPMC reads every core counter, and on AMD the fabric's too. */
		if (info.field && (!pmcgate_is_box(unit) || unit->pmu->general.rdpmc))
			WRITE_ONCE(pmcgate_policy.rdpmc, false);
		return;
	}
	reg->info = info;
	reg->slots = slots;
	reg->slot = slots ? __ffs(slots) : 0;
	layout->nr_registers++;
}

#define INFO(...)	((struct pmcgate_register_info){ __VA_ARGS__ })

static void add_counter(const struct pmcgate_unit *unit, struct pmcgate_layout *layout,
			unsigned int slot, bool narrow)
{
	const struct pmcgate_counter *counter = &unit->counters[slot];
	const struct pmcgate_control *control = &counter->control;
	enum pmcgate_role role = slot >= unit->nr_general ? PMCGATE_ROLE_FIXED :
				 control->field ? PMCGATE_ROLE_COUNTER : PMCGATE_ROLE_FREE;
	bool writable = control->field && !counter->bank->saturates;

	add(unit, layout, counter->bank->counter_name, counter->index, BIT(slot),
	    INFO(.address = counter->reg.address, .role = role, .width = fls64(counter->reg.mask),
		 .mask = !writable ? 0 : narrow ? S32_MAX : counter->reg.mask,
		 .control = control->address, .field = control->field,
		 .rdpmc = unit->type ? 0 : counter->reg.rdpmc));
}

/* The control of the counters in slots @first to @end - 1. */
static void add_control(const struct pmcgate_unit *unit, struct pmcgate_layout *layout,
			unsigned int first, unsigned int end)
{
	const struct pmcgate_counter *counter = &unit->counters[first];
	const struct pmcgate_bank *bank = counter->bank;
	u64 mask = 0, writable = bank->writable & ~(pmcgate_policy.ring0 ? 0 : bank->ring0);
	unsigned int i;

	for (i = first; i < end; i++)
		mask |= writable << unit->counters[i].index * bank->field_bits;
	if (bank->control_name)
		add(unit, layout, bank->control_name, bank->field_bits ? NO_INDEX : counter->index,
		    GENMASK(end - 1, first), INFO(.address = counter->control.address,
						  .role = PMCGATE_ROLE_CONTROL, .mask = mask));
}

static void add_registers(const struct pmcgate_unit *unit, struct pmcgate_layout *layout,
			  const struct pmcgate_unit_spec *spec)
{
	const struct pmcgate_pmu *pmu = unit->pmu;
	u64 global_bits = 0;
	unsigned int i;

	BUILD_BUG_ON(PMCGATE_MAX_COUNTERS + PMCGATE_MAX_GENERAL + PMCGATE_MAX_FILTERS + 4 >
		     PMCGATE_MAX_REGISTERS);
	for (i = 0; i < unit->nr_counters; i++) {
		add_counter(unit, layout, i, spec->narrow_writes && i < unit->nr_general);
		global_bits |= unit->counters[i].global_bit;
	}
	for (i = 0; i < unit->nr_general; i++)
		add_control(unit, layout, i, i + 1);
	if (unit->nr_counters > unit->nr_general)
		add_control(unit, layout, unit->nr_general, unit->nr_counters);
	for (i = 0; i < PMCGATE_MAX_FILTERS && unit->filters[i].field; i++)
		add(unit, layout, "OFFCORE_RSP_", i, BIT(PMCGATE_FILTER_SLOT + i),
		    INFO(.address = unit->filters[i].address, .role = PMCGATE_ROLE_FILTER,
			 .mask = unit->core->filter_mask[i],
			 .select = unit->core->filter_select[i]));
	if (unit->global)
		add(unit, layout, pmu->global_name, NO_INDEX, 0,
		    INFO(.address = pmu->global, .role = PMCGATE_ROLE_ENABLE, .mask = global_bits));
	if (unit->global && pmu->status)
		add(unit, layout, pmu->status_name, NO_INDEX, 0,
		    INFO(.address = pmu->status, .role = PMCGATE_ROLE_STATUS));
	if (pmu->clock)
		add(unit, layout, "IMC_CLOCK", NO_INDEX, 0,
		    INFO(.address = pmu->clock, .role = PMCGATE_ROLE_CLOCK, .width = spec->width));
}

/* whitelists/core.c checks at build time that there is room. */
static void add_event(struct pmcgate_layout *layout, const char *name, u64 select, u64 filter,
		      int fixed)
{
	struct pmcgate_event_info *event = &layout->events[layout->nr_events];

	if (!select && fixed < 0)
		return;
	strscpy(event->name, name, sizeof(event->name));
	event->select = select;
	event->filter = filter;
	event->fixed = fixed;
	layout->nr_events++;
}

static void add_dram_event(struct pmcgate_layout *layout, const struct pmcgate_unit_spec *spec,
			   const char *name, u64 code)
{
	if (!spec->core->filter_mask[0])
		add_event(layout, name, code, 0, -1);
	else if (code && spec->has_filters)
		add_event(layout, name, spec->core->filter_select[0], code, -1);
}

static void add_events(struct pmcgate_layout *layout, const struct pmcgate_unit_spec *spec)
{
	const struct pmcgate_event *event;

	for (event = spec->events; event && event->name; event++)
		add_event(layout, event->name,
			  event->absent & spec->absent_events ? 0 : event->select, 0,
			  event->fixed >= 0 && spec->fixed & BIT(event->fixed) ?
			  event->fixed : -1);
	if (spec->core) {
		add_dram_event(layout, spec, "dram-reads-local", spec->core->local_dram);
		add_dram_event(layout, spec, "dram-reads-remote", spec->core->remote_dram);
	}
}

/* Gives @unit its layout, which it shares with units like it. Returns 0 or -ENOMEM. Sleeps. */
int pmcgate_layout_build(struct pmcgate_unit *unit, const struct pmcgate_unit_spec *spec)
{
	struct pmcgate_layout *known, *layout = kzalloc(sizeof(*layout), GFP_KERNEL);
	unsigned long id;
	int err;

	if (!layout)
		return -ENOMEM;
	/* A box that borrows a core's counters must not be a second way to that CPU. */
	if (!pmcgate_is_box(unit) || !unit->home_only)
		add_registers(unit, layout, spec);
	add_events(layout, spec);

	xa_for_each(&layouts, id, known) {
		if (memcmp(known, layout, sizeof(*layout)))
			continue;
		kfree(layout);
		unit->layout = known;
		unit->info.layout = id;
		return 0;
	}
	unit->layout = layout;
	err = xa_alloc(&layouts, &unit->info.layout, layout, xa_limit_31b, GFP_KERNEL);
	if (err)
		kfree(layout);
	return err;
}

/* NULL if there is none with that id. */
const struct pmcgate_layout *pmcgate_layout(u32 id)
{
	return xa_load(&layouts, id);
}

void pmcgate_layouts_exit(void)
{
	struct pmcgate_layout *layout;
	unsigned long id;

	xa_for_each(&layouts, id, layout)
		kfree(layout);
	xa_destroy(&layouts);
}
