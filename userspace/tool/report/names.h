/* SPDX-License-Identifier: MIT */
/* A set of records, each of which starts with its name, a char *. */
#ifndef TOOL_NAMES_H
#define TOOL_NAMES_H

#include "../util.h"

struct names {
	struct name_entry *table;
	void **records;		/* as they were added, until names_sort() */
	size_t count;
};

void *names_find(const struct names *names, const char *name);
/* Finds the record, or adds one of @size bytes that is zero but for its name. */
void *names_get(struct names *names, const char *name, size_t size);
/* As people would: node2 before node10. */
void names_sort(struct names *names);
/* @release, unless NULL, frees what else a record has. */
void names_free(struct names *names, void (*release)(void *record));

/* Runs through the records with @record, a pointer to their type. */
#define names_for_each(record, names)						\
	for (size_t record##_index = 0;						\
	     record##_index < (names)->count && ((record) = (names)->records[record##_index]); \
	     record##_index++)

#endif
