// SPDX-License-Identifier: GPL-2.0
/* What the node has and who holds it. No lock is held while user memory is written. */
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "counting/clock.h"
#include "device/client.h"
#include "discovery/node.h"

static const u8 entry_sizes[] = {
	[PMCGATE_LIST_UNITS] = sizeof(struct pmcgate_unit_info),
	[PMCGATE_LIST_REGISTERS] = sizeof(struct pmcgate_register_info),
	[PMCGATE_LIST_EVENTS] = sizeof(struct pmcgate_event_info),
	[PMCGATE_LIST_CHANNELS] = sizeof(struct pmcgate_channel_info),
	[PMCGATE_LIST_HOLDS] = sizeof(struct pmcgate_hold_info),
	[PMCGATE_LIST_BOXES] = sizeof(struct pmcgate_box_info),
};

/* Counts an entry, and stores it if it fits. *@count becomes -EFAULT for good if that fails. */
static inline void emit(const struct pmcgate_list *list, int *count, const void *entry, size_t size)
{
	if (*count < 0 || *count == INT_MAX)
		return;
	if (*count < list->capacity &&
	    copy_to_user(u64_to_user_ptr(list->entries) + *count * size, entry, size))
		*count = -EFAULT;
	else
		++*count;
}

static void emit_units(const struct pmcgate_list *list, int *count,
		       const struct pmcgate_client *client)
{
	struct pmcgate_unit *unit;
	unsigned int id;

	pmcgate_for_each_unit(unit, id, 0) {
		struct pmcgate_unit_info info = unit->info;

		if (!READ_ONCE(unit->down))
			info.flags |= PMCGATE_UNIT_ONLINE;
		if (id >= nr_cpu_ids || cpumask_test_cpu(id, client->holder.cpus))
			info.flags |= PMCGATE_UNIT_MINE;
		if (unit->io.space)
			emit(list, count, &info, sizeof(info));
	}
}

/* Returns whether @client holds that slot. Takes the unit's lock. */
static bool describe_hold(const struct pmcgate_client *client, struct pmcgate_unit *unit,
			  unsigned int slot, struct pmcgate_hold_info *info)
{
	bool recipe, held;

	raw_spin_lock_irq(&unit->lock);
	recipe = client->held[unit->id] & BIT(PMCGATE_DRAM_SLOT) && slot < unit->nr_counters &&
		 unit->counters[slot].recipe;
	held = recipe || client->held[unit->id] & BIT(slot);
	if (held) {
		const struct pmcgate_control *control = pmcgate_slot(unit, slot);

		*info = (struct pmcgate_hold_info){
			.space = unit->io.space, .unit = unit->info.unit,
			.address = control->field ? control->address :
						    unit->counters[slot].reg.address,
			.flags = recipe ? PMCGATE_HOLD_DRAM : 0,
			.field = control->field, .value = control->value,
			.uid = from_kuid_munged(current_user_ns(), client->cred->euid),
			.pid = pid_vnr(client->pid),
		};
	}
	raw_spin_unlock_irq(&unit->lock);
	return held;
}

static void emit_holds(const struct pmcgate_list *list, int *count)
{
	struct pmcgate_client *client = NULL;
	struct pmcgate_hold_info info;
	struct pmcgate_unit *unit;
	unsigned int id, slot;

	while ((client = pmcgate_client_next(client)))
		pmcgate_for_each_unit(unit, id, 0)
			for (slot = 0; slot < PMCGATE_DRAM_SLOT && READ_ONCE(client->held[id]); slot++)
				if (describe_hold(client, unit, slot, &info))
					emit(list, count, &info, sizeof(info));
}

static void emit_boxes(const struct pmcgate_list *list, int *count)
{
	unsigned int i;

	for (i = 0; i < pmcgate_nr_decisions; i++) {
		struct pmcgate_box_info info = pmcgate_decisions[i];

		if (info.unit >= 0) {
			const struct pmcgate_unit *box = pmcgate_unit(nr_cpu_ids + info.unit);

			info.flags = READ_ONCE(box->flags) |
				     (READ_ONCE(box->isolated) ? PMCGATE_BOX_ISOLATED : 0);
			info.clock_khz = READ_ONCE(box->clock.rate) * (u64)NSEC_PER_MSEC >>
					 PMCGATE_RATE_SHIFT;
		}
		emit(list, count, &info, sizeof(info));
	}
}

/* Returns how many entries exist, or an errno. */
int pmcgate_list(const struct pmcgate_client *client, const struct pmcgate_list *list)
{
	u32 kind = list->kind, i;
	bool of_layout = kind == PMCGATE_LIST_REGISTERS || kind == PMCGATE_LIST_EVENTS;
	const struct pmcgate_layout *layout = pmcgate_layout(list->layout);
	int count = 0;

	if (!kind || kind >= ARRAY_SIZE(entry_sizes) || (list->layout && !of_layout) ||
	    list->entry_size != entry_sizes[array_index_nospec(kind, ARRAY_SIZE(entry_sizes))])
		return -EINVAL;
	if (of_layout && !layout)
		return -ENOENT;

	if (kind == PMCGATE_LIST_UNITS)
		emit_units(list, &count, client);
	for (i = 0; kind == PMCGATE_LIST_REGISTERS && i < layout->nr_registers; i++)
		emit(list, &count, &layout->registers[i].info, sizeof(layout->registers[i].info));
	for (i = 0; kind == PMCGATE_LIST_EVENTS && i < layout->nr_events; i++)
		emit(list, &count, &layout->events[i], sizeof(layout->events[i]));
	for (i = 0; kind == PMCGATE_LIST_CHANNELS && i < pmcgate_nr_channels; i++)
		emit(list, &count, &pmcgate_channels[i].info, sizeof(pmcgate_channels[i].info));
	if (kind == PMCGATE_LIST_HOLDS)
		emit_holds(list, &count);
	if (kind == PMCGATE_LIST_BOXES)
		emit_boxes(list, &count);
	return count;
}
