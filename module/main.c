// SPDX-License-Identifier: GPL-2.0
/*
 * pmcgate: whitelisted access to performance counters for ordinary users.
 *
 * This file loads and unloads the module. docs/architecture.md is the map of the rest.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "device/device.h"
#include "discovery/node.h"

module_param_named(core, pmcgate_policy.core, bool, 0444);
MODULE_PARM_DESC(core, "Offer the core counters and RDPMC (default: yes)");
module_param_named(ring0, pmcgate_policy.ring0, bool, 0444);
MODULE_PARM_DESC(ring0, "Let core counters count in kernel mode (default: yes)");
module_param_named(ecam, pmcgate_policy.ecam, bool, 0444);
MODULE_PARM_DESC(ecam, "Read PCI counters through memory-mapped config space (default: yes)");
module_param_array_named(deny, pmcgate_policy.deny, charp, &pmcgate_policy.nr_denied, 0444);
MODULE_PARM_DESC(deny, "Registers that nobody may read or write, named as by pmcgate list");

static int __init pmcgate_init(void)
{
	int err = pmcgate_policy.core ? pmcgate_pce_init() : 0;

	err = err ?: pmcgate_discover();
	if (err)
		return err;
	err = pmcgate_device_init();
	if (err) {
		pmcgate_discovery_exit();
		return err;
	}

	if (pmcgate_model && pmcgate_model->boxes)
		pr_info("%s, %u DRAM channels\n", pmcgate_model->name, pmcgate_nr_channels);
	else
		pr_info("no DRAM counters known for family %u model %u\n", boot_cpu_data.x86,
			boot_cpu_data.x86_model);
	return 0;
}

/* Every descriptor is closed by now, so nothing is held. */
static void __exit pmcgate_exit(void)
{
	pmcgate_device_exit();
	pmcgate_discovery_exit();
}

module_init(pmcgate_init);
module_exit(pmcgate_exit);

MODULE_DESCRIPTION("Whitelisted access to performance counters and DRAM bandwidth");
MODULE_VERSION(PMCGATE_VERSION);
MODULE_LICENSE("GPL");
