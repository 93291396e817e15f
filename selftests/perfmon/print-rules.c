// SPDX-License-Identifier: GPL-2.0
/* Prints "MODEL big|small [FIRST:LAST:UMASK:COUNTERS...]" for each Intel core of the whitelists. */
#include <stdio.h>

#include "../../whitelists/whitelist.h"

static void print_core(unsigned int model, const char *kind, const struct pmcgate_core *core)
{
	const struct pmcgate_constraint *rule = core ? core->constraints : NULL;

	printf("%x %s", model, kind);
	for (; rule && rule->last; rule++)
		printf(" %x:%x:%x:%x", rule->first, rule->last, rule->umask, rule->counters);
	putchar('\n');
}

static void print_row(const struct pmcgate_model *row)
{
	for (size_t i = 0; i < sizeof(row->models) / sizeof(row->models[0]) && row->models[i].last; i++) {
		for (unsigned int model = row->models[i].first; model <= row->models[i].last; model++) {
			print_core(model, "big", row->core);
			if (row->small_core)
				print_core(model, "small", row->small_core);
		}
	}
}

int main(void)
{
	for (const struct pmcgate_model *const *table = pmcgate_tables; *table; table++)
		for (const struct pmcgate_model *row = *table; row->name; row++)
			if (row->vendor == PMCGATE_INTEL && row->family == 6)
				print_row(row);
	return 0;
}
