// SPDX-License-Identifier: GPL-2.0
/*
 * Prints what the parser makes of one socket's memory channels, as a published
 * run of Intel PCM listed them on a Sapphire Rapids. PCM does not print the
 * status offset, which is LIKWID's for Ice Lake-SP here.
 */
#include <stdio.h>

#include "../../../module/discovery/table.h"
#include "../../../whitelists/tables.h"

/* MMIO; status at 0x5c; counters at 8, of 48 bits; controls at 64; four of them. */
#define SHAPE		0x4000005c08304004ull
#define TYPE_IMC	6
#define SAPPHIRE_RAPIDS	0x8f

static const __u64 addresses[] = {
	0xc8aa2800, 0xc8aaa800, 0xc8b22800, 0xc8b2a800,
	0xc8ba2800, 0xc8baa800, 0xc8c22800, 0xc8c2a800,
};

int main(void)
{
	const struct pmcgate_model *model = pmcgate_intel_xeon_mmio;

	while (model->models[0].first != SAPPHIRE_RAPIDS)
		model++;
	for (__u64 id = 0; id < sizeof(addresses) / sizeof(*addresses); id++) {
		const __u64 words[] = { SHAPE, addresses[id], TYPE_IMC | id << 16 };
		struct pmcgate_table_box box;

		if (pmcgate_table_entry(words, model->boxes, &box) == PMCGATE_ENTRY_BOX)
			printf("%u.%u %llx\n", box.id / model->boxes->channels,
			       box.id % model->boxes->channels, box.physical);
	}
	return 0;
}
