// SPDX-License-Identifier: GPL-2.0
/* A plugin that holds the static library, and more thread-local data than glibc keeps spare. */
#include <pmcgate.h>

__thread char scratch[65536];

int plugin_work(void)
{
	scratch[0]++;
	return pmcgate_region_begin("plugin") ?: pmcgate_region_end("plugin");
}
