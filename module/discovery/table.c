// SPDX-License-Identifier: GPL-2.0
/* Checking the header and the entries of a discovery table. */
#include "table.h"

#define FIELD(word, high, low)	(((word) & WL_BITS(high, low)) >> (low))

#define ACCESS_MMIO	1
#define MAX_BOX_ID	255

static int is_empty(const __u64 *words)
{
	return !words[0] || !words[1] || !~words[0] || !~words[1] || !~words[2];
}

int pmcgate_table_header(const __u64 words[PMCGATE_TABLE_ENTRY_WORDS],
			 struct pmcgate_table_header *header)
{
	header->stride = FIELD(words[0], 15, 8) * sizeof(*words);
	header->nr_entries = FIELD(words[0], 25, 16);
	if (is_empty(words) || !header->nr_entries ||
	    header->stride < PMCGATE_TABLE_ENTRY_WORDS * sizeof(*words))
		return -1;
	return 0;
}

enum pmcgate_table_entry pmcgate_table_entry(const __u64 words[PMCGATE_TABLE_ENTRY_WORDS],
					     const struct pmcgate_box_type *type,
					     struct pmcgate_table_box *box)
{
	const struct pmcgate_bank *bank = &type->pmu->general;

	if (is_empty(words) || FIELD(words[2], 15, 0) != type->table_type)
		return PMCGATE_ENTRY_OTHER;
	box->physical = words[1];
	box->id = FIELD(words[2], 31, 16);
	if (FIELD(words[0], 63, 62) != ACCESS_MMIO || FIELD(words[0], 7, 0) != bank->count ||
	    FIELD(words[0], 15, 8) != bank->control || FIELD(words[0], 23, 16) != bank->width ||
	    FIELD(words[0], 31, 24) != bank->counter || box->physical % 8 || box->id > MAX_BOX_ID)
		return PMCGATE_ENTRY_CORRUPT;
	return PMCGATE_ENTRY_BOX;
}
