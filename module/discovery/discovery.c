// SPDX-License-Identifier: GPL-2.0
/* Finding what this node has: its CPU model, a unit for each core, and a unit for each box. */
#include <linux/cpu.h>
#include <linux/slab.h>

#include "discovery/internal.h"

static int find_boxes(const struct pmcgate_box_type *type)
{
	int err = 0;

	cpus_read_lock();
	/* What a hypervisor shows under these addresses is not this guest's. */
	for (; type && !err && !boot_cpu_has(X86_FEATURE_HYPERVISOR); type = type->next)
		err = type->locator < PMCGATE_LOCATE_NODE ? pmcgate_locate_pci(type) :
							    pmcgate_locate_msr(type);
	pmcgate_boxes_finish();
	err = err ?: pmcgate_channels_finish();
	cpus_read_unlock();
	return err;
}

static void free_all(void)
{
	struct pmcgate_unit *unit;
	unsigned int id;

	/* A box's timer looks at other boxes, so all timers end before any unit does. */
	pmcgate_for_each_unit(unit, id, 0)
		cancel_delayed_work_sync(&unit->timer);
	pmcgate_for_each_unit(unit, id, 0)
		pmcgate_unit_free(unit);
	kfree(pmcgate_channels);
	kfree(pmcgate_decisions);
	pmcgate_layouts_exit();
	pmcgate_units_exit();
}

/* Returns 0, or an errno with everything undone. It writes no register. */
int pmcgate_discover(void)
{
	int err = pmcgate_units_init();

	if (err)
		return err;
	pmcgate_model = pmcgate_find_model();
	err = pmcgate_hotplug_init();
	if (err) {
		free_all();
		return err;
	}
	if (pmcgate_model && pmcgate_model->boxes)
		err = find_boxes(pmcgate_model->boxes);
	err = err ?: pmcgate_policy_check();
	if (err)
		pmcgate_discovery_exit();
	return err;
}

/* Nothing is held any more. */
void pmcgate_discovery_exit(void)
{
	pmcgate_hotplug_exit();
	free_all();
}
