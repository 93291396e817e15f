/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's uncore discovery tables. Pure functions, which build in user space too. */
#ifndef PMCGATE_DISCOVERY_TABLE_H
#define PMCGATE_DISCOVERY_TABLE_H

#include "whitelist.h"

#define PMCGATE_TABLE_ENTRY_WORDS	3	/* the header too */

struct pmcgate_table_header {
	__u32 stride;		/* in bytes; entry n is at (n + 1) * stride */
	__u32 nr_entries;
};

enum pmcgate_table_entry {
	PMCGATE_ENTRY_OTHER,	/* empty, or a box of another type */
	PMCGATE_ENTRY_BOX,
	PMCGATE_ENTRY_CORRUPT,	/* of that type, but not what the whitelist describes */
};

struct pmcgate_table_box {
	__u64 physical;		/* still to be checked against the memory map */
	__u32 id;
};

/* Returns 0, or -1 if the header makes no sense. */
int pmcgate_table_header(const __u64 words[PMCGATE_TABLE_ENTRY_WORDS],
			 struct pmcgate_table_header *header);

/* Fills in @box for an entry of @type. */
enum pmcgate_table_entry pmcgate_table_entry(const __u64 words[PMCGATE_TABLE_ENTRY_WORDS],
					     const struct pmcgate_box_type *type,
					     struct pmcgate_table_box *box);

#endif
