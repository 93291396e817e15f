// SPDX-License-Identifier: MIT
#include "names.h"

#define uthash_fatal(message) die("%s", message)
#include <uthash.h>

struct name_entry {
	void *record;
	UT_hash_handle hh;
};

void *names_find(const struct names *names, const char *name)
{
	struct name_entry *entry;

	HASH_FIND_STR(names->table, name, entry);
	return entry ? entry->record : NULL;
}

void *names_get(struct names *names, const char *name, size_t size)
{
	char **record = names_find(names, name);
	struct name_entry *entry;

	if (!record) {
		record = zalloc(1, size);
		*record = need(strdup(name));
		entry = zalloc(1, sizeof(*entry));
		entry->record = record;
		HASH_ADD_KEYPTR(hh, names->table, *record, strlen(name), entry);
		*APPEND(names->records, names->count) = record;
	}
	return record;
}

static int compare_naturally(const void *a, const void *b)
{
	return strverscmp(**(char **const *)a, **(char **const *)b);
}

void names_sort(struct names *names)
{
	if (names->count)
		qsort(names->records, names->count, sizeof(*names->records), compare_naturally);
}

void names_free(struct names *names, void (*release)(void *record))
{
	struct name_entry *entry = names->table, *next;

	HASH_CLEAR(hh, names->table);
	for (; entry; entry = next) {
		next = entry->hh.next;
		free(entry);
	}
	for (size_t i = 0; i < names->count; i++) {
		if (release)
			release(names->records[i]);
		free(*(char **)names->records[i]);
		free(names->records[i]);
	}
	free(names->records);
	*names = (struct names){ 0 };
}
