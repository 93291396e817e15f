/* SPDX-License-Identifier: MIT */
/* Sets of numbers that come from files, and so may be sparse and in any order. */
#ifndef TOOL_REPORT_NUMBERS_H
#define TOOL_REPORT_NUMBERS_H

#include "../util.h"

/* Records that each start with their number, a uint64_t, in a tree for tdestroy(). */
void *numbered_find(void *const *tree, uint64_t number);
/* Finds the record, or adds one of @size bytes that is zero but for its number. */
void *numbered_get(void **tree, uint64_t number, size_t size);

/* It takes no memory while the numbers arrive in order from 0. */
struct number_set {
	uint64_t first_missing;
	void *later;
};

bool number_set_has(const struct number_set *set, uint64_t number);
/* Returns whether the number is new. */
bool number_set_add(struct number_set *set, uint64_t number);
void number_set_free(struct number_set *set);

#endif
