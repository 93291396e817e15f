// SPDX-License-Identifier: GPL-2.0
/* The administrator's policy, and the registers that it denies by name. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bitmap.h>
#include <linux/printk.h>

#include "discovery/internal.h"

struct pmcgate_policy pmcgate_policy = { .core = true, .ring0 = true, .ecam = true, .rdpmc = true };

static DECLARE_BITMAP(names_met, PMCGATE_MAX_DENIED);

bool pmcgate_policy_denies(const char *name)
{
	bool denied = false;
	unsigned int i;

	for (i = 0; i < pmcgate_policy.nr_denied; i++) {
		if (strcasecmp(pmcgate_policy.deny[i], name))
			continue;
		set_bit(i, names_met);
		denied = true;
	}
	return denied;
}

/* After discovery. A mistyped name would leave open what the administrator meant to close. */
int pmcgate_policy_check(void)
{
	unsigned int i = find_first_zero_bit(names_met, PMCGATE_MAX_DENIED);

	if (i >= pmcgate_policy.nr_denied)
		return 0;
	pr_err("deny=%s: this node has no such register; load without it and see pmcgate list\n",
	       pmcgate_policy.deny[i]);
	return -EINVAL;
}
