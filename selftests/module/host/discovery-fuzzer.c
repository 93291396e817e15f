// SPDX-License-Identifier: GPL-2.0
/*
 * libFuzzer target: firmware's discovery table, walked with the module's own
 * parser. Whatever that accepts as a channel must be safe to map and write.
 */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../../module/discovery/table.h"

#define ENTRY_BYTES	(PMCGATE_TABLE_ENTRY_WORDS * sizeof(__u64))
#define LARGEST_TABLE	(2u << 20)	/* 1,024 entries at the widest stride */

/* An entry of a memory channel, byte by byte as the vendor lays it out. */
enum { COUNTERS, CONTROL_OFFSET, WIDTH, COUNTER_OFFSET, ACCESS = 7, ADDRESS, TYPE = 16 };
#define ACCESS_MMIO	1
#define TYPE_CHANNEL	6

static const struct pmcgate_box_type *dram;
static unsigned long channels;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Tells the caller that the inputs got past the parser's checks. */
static void report(void)
{
	fprintf(stderr, "channels accepted: %lu\n", channels);
}

int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv __attribute__((unused)))
{
	for (const struct pmcgate_model *const *table = pmcgate_tables; *table; table++)
		for (const struct pmcgate_model *model = *table; model->name; model++)
			if (model->boxes && model->boxes->locator == PMCGATE_LOCATE_TABLE)
				dram = model->boxes;
	assert(dram);
	return atexit(report);
}

static void check_entry(const uint8_t *entry)
{
	__u64 words[PMCGATE_TABLE_ENTRY_WORDS];
	struct pmcgate_table_box box;

	memcpy(words, entry, sizeof(words));
	if (pmcgate_table_entry(words, dram, &box) != PMCGATE_ENTRY_BOX)
		return;
	channels++;
	assert(entry[TYPE] == TYPE_CHANNEL && !entry[TYPE + 1]);
	assert(entry[ACCESS] >> 6 == ACCESS_MMIO && entry[WIDTH] == 48 && entry[COUNTERS] <= 4);
	assert(entry[CONTROL_OFFSET] + sizeof(__u32) * entry[COUNTERS] <= dram->pmu->size);
	assert(entry[COUNTER_OFFSET] + sizeof(__u64) * entry[COUNTERS] <= dram->pmu->size);
	assert(!memcmp(&box.physical, entry + ADDRESS, sizeof(box.physical)));
	assert(box.physical && box.physical % sizeof(__u64) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__u64 words[PMCGATE_TABLE_ENTRY_WORDS];
	struct pmcgate_table_header header;

	if (size < ENTRY_BYTES)
		return 0;
	memcpy(words, data, sizeof(words));
	if (pmcgate_table_header(words, &header))
		return 0;
	assert(header.stride >= ENTRY_BYTES && header.stride % sizeof(__u64) == 0);
	assert((header.nr_entries + 1ull) * header.stride <= LARGEST_TABLE);
	for (size_t n = 1; n <= header.nr_entries && n * header.stride + ENTRY_BYTES <= size; n++)
		check_entry(data + n * header.stride);
	return 0;
}
