// SPDX-License-Identifier: MIT
#include <search.h>

#include "numbers.h"

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void *numbered_find(void *const *tree, uint64_t number)
{
	void **found = tfind(&number, tree, compare_numbers);

	return found ? *found : NULL;
}

void *numbered_get(void **tree, uint64_t number, size_t size)
{
	uint64_t *record = numbered_find(tree, number);

	if (!record) {
		record = zalloc(1, size);
		*record = number;
		need(tsearch(record, tree, compare_numbers));
	}
	return record;
}

bool number_set_has(const struct number_set *set, uint64_t number)
{
	return number < set->first_missing || numbered_find(&set->later, number);
}

bool number_set_add(struct number_set *set, uint64_t number)
{
	uint64_t *next;

	if (number_set_has(set, number))
		return false;
	if (number > set->first_missing) {
		numbered_get(&set->later, number, sizeof(number));
		return true;
	}
	while ((next = numbered_find(&set->later, ++set->first_missing))) {
		tdelete(next, &set->later, compare_numbers);
		free(next);
	}
	return true;
}

void number_set_free(struct number_set *set)
{
	tdestroy(set->later, free);
}
