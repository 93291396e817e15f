// SPDX-License-Identifier: GPL-2.0
/* What happens to units when CPUs, devices or perf's driver come and go, or the node stops. */
#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/reboot.h>
#include <linux/suspend.h>

#include "counting/clock.h"
#include "counting/control.h"
#include "counting/hold.h"
#include "discovery/internal.h"

#define PERF_DRIVER	"intel_uncore"

static int hotplug_state;

/*
 * Makes @cpu the unit's home, or none if it is -1. If the unit's MSRs go out of reach,
 * this runs on the old home. Needs the hotplug lock, and takes the unit's.
 */
void pmcgate_unit_set_home(struct pmcgate_unit *unit, int cpu)
{
	bool borrows_core = pmcgate_is_box(unit) && unit->home_only;
	bool offline = cpu < 0 && pmcgate_io_is_msr(&unit->io);
	struct pmcgate_unit *core = cpu >= 0 ? pmcgate_unit(cpu) : NULL;

	raw_spin_lock_irq(&unit->lock);
	if (offline || borrows_core) {
		pmcgate_unit_enter(unit, true, ktime_get_ns(), 0);
		pmcgate_unit_park(unit);
	}
	WRITE_ONCE(unit->home, cpu);
	WRITE_ONCE(unit->isolated, unit->type && cpu >= 0 && pmcgate_cpu_is_isolated(cpu));
	unit->down = (unit->down & ~PMCGATE_DOWN_OFFLINE) | (offline ? PMCGATE_DOWN_OFFLINE : 0);
	raw_spin_unlock_irq(&unit->lock);
	/* A core returns without the box that had borrowed its counters. */
	if (core && unit->home_only)
		WRITE_ONCE(core->nr_for_users,
			   core->nr_general - (borrows_core ? unit->recipe->nr_flows : 0));
}

static int cpu_arrives(unsigned int cpu)
{
	unsigned int id, per_package;
	int domain = pmcgate_read_domain(&per_package);
	struct pmcgate_unit *box;

	per_cpu(pmcgate_domain, cpu) = domain;
	if (!pmcgate_unit(cpu) && pmcgate_policy.core && pmcgate_core_add(cpu))
		return -ENOMEM;
	if (pmcgate_unit(cpu))
		pmcgate_unit_set_home(pmcgate_unit(cpu), cpu);
	/* As with perf, a box stays at its home while that is online; unless it is isolated. */
	pmcgate_for_each_box(box, id)
		if (box->domain == domain && (box->home < 0 || (box->isolated && !box->home_only)))
			pmcgate_unit_set_home(box, pmcgate_domain_cpu(domain, -1));
	return 0;
}

static int cpu_leaves(unsigned int cpu)
{
	struct pmcgate_unit *unit;
	unsigned int id;

	pmcgate_for_each_unit(unit, id, 0)
		if (unit->home == cpu)
			pmcgate_unit_set_home(unit, pmcgate_domain_cpu(unit->domain, cpu));
	return 0;
}

static void call_on_all_units(void (*fn)(struct pmcgate_unit *unit, void *unused))
{
	struct pmcgate_unit *unit;
	unsigned int id;

	pmcgate_for_each_unit(unit, id, 0)
		pmcgate_unit_call(unit, cpu_online_mask, fn, NULL);
}

static void suspend_unit(struct pmcgate_unit *unit, void *unused)
{
	pmcgate_unit_park(unit);
	unit->down |= PMCGATE_DOWN_SUSPENDED;
}

static void resume_unit(struct pmcgate_unit *unit, void *unused)
{
	unit->down &= ~PMCGATE_DOWN_SUSPENDED;
}

/* Suspend saves no counter, and CLOCK_MONOTONIC stands still through it. */
static int power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	bool suspends = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
			event == PM_RESTORE_PREPARE;

	call_on_all_units(suspends ? suspend_unit : resume_unit);
	return NOTIFY_OK;
}

/* perf ends too, so even a clock that was left running for it can stop. */
static void shut_down_unit(struct pmcgate_unit *unit, void *unused)
{
	if (!unit->down)
		pmcgate_control_restore(unit, &unit->clock.control);
	suspend_unit(unit, NULL);
}

/* kexec and warm reboots keep the registers. The next kernel would take ours for an outsider's. */
static int reboot_event(struct notifier_block *block, unsigned long event, void *unused)
{
	call_on_all_units(shut_down_unit);
	return NOTIFY_OK;
}

static void remove_unit(struct pmcgate_unit *unit, void *unused)
{
	pmcgate_unit_park(unit);
	unit->down |= PMCGATE_DOWN_GONE;
}

/* Our reference keeps the struct pci_dev, not the hardware. */
static int pci_event(struct notifier_block *block, unsigned long event, void *device)
{
	struct pmcgate_unit *box;
	unsigned int id;

	pmcgate_for_each_box(box, id)
		if (event == BUS_NOTIFY_DEL_DEVICE && box->io.pdev && &box->io.pdev->dev == device)
			pmcgate_unit_call(box, NULL, remove_unit, NULL);
	return NOTIFY_DONE;
}

static void stop_idle_clock(struct pmcgate_unit *unit, void *unused)
{
	if (!unit->nr_holds)
		pmcgate_clock_stop(unit);
}

/* Clocks that were left running for perf's sake can stop when its driver goes. */
static int module_event(struct notifier_block *block, unsigned long event, void *module)
{
	struct pmcgate_unit *box;
	unsigned int id;

	if (strcmp(((struct module *)module)->name, PERF_DRIVER))
		return NOTIFY_DONE;
	WRITE_ONCE(pmcgate_perf_has_uncore, event != MODULE_STATE_GOING);
	pmcgate_for_each_box(box, id)
		if (event == MODULE_STATE_GOING)
			pmcgate_unit_call(box, NULL, stop_idle_clock, NULL);
	return NOTIFY_OK;
}

/* Looks for the driver among our neighbours in /sys/module. */
static void find_perf_driver(void)
{
	struct kobject *driver = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, PERF_DRIVER);

	if (driver || IS_BUILTIN(CONFIG_PERF_EVENTS_INTEL_UNCORE))
		WRITE_ONCE(pmcgate_perf_has_uncore, true);
	kobject_put(driver);
}

static struct notifier_block module_notifier = { .notifier_call = module_event };
static struct notifier_block power_notifier = { .notifier_call = power_event };
static struct notifier_block reboot_notifier = { .notifier_call = reboot_event };
static struct notifier_block pci_notifier = { .notifier_call = pci_event };

/* Gives each CPU its unit, now and whenever one comes online. Returns 0 or an errno. */
int pmcgate_hotplug_init(void)
{
	int err = bus_register_notifier(&pci_bus_type, &pci_notifier);

	if (err)
		return err;
	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pmcgate:online", cpu_arrives,
					  cpu_leaves);
	if (hotplug_state < 0) {
		bus_unregister_notifier(&pci_bus_type, &pci_notifier);
		return hotplug_state;
	}
	register_pm_notifier(&power_notifier);
	register_reboot_notifier(&reboot_notifier);
	register_module_notifier(&module_notifier);
	find_perf_driver();
	return 0;
}

void pmcgate_hotplug_exit(void)
{
	unregister_module_notifier(&module_notifier);
	unregister_reboot_notifier(&reboot_notifier);
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	bus_unregister_notifier(&pci_bus_type, &pci_notifier);
}
