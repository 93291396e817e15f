// SPDX-License-Identifier: MIT
#include <search.h>

#include "names.h"

static int compare_records(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void *names_find(const struct names *names, const char *name)
{
	void **found = tfind(&name, &names->tree, compare_records);

	return found ? *found : NULL;
}

void *names_get(struct names *names, const char *name, size_t size)
{
	char **record = names_find(names, name);

	if (!record) {
		record = zalloc(1, size);
		*record = need(strdup(name));
		need(tsearch(record, &names->tree, compare_records));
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
	for (size_t i = 0; i < names->count; i++) {
		if (release)
			release(names->records[i]);
		free(*(char **)names->records[i]);
	}
	tdestroy(names->tree, free);
	free(names->records);
	*names = (struct names){ 0 };
}
