/* SPDX-License-Identifier: MIT */
/* Messages, memory and units that every part of the tool uses. */
#ifndef TOOL_UTIL_H
#define TOOL_UTIL_H

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/base.h"

#define EXIT_TOOL	125	/* our own failure, as with env and timeout */

#define BYTES_PER_MB	1e6
#define LINE_BYTES	64

#define COMPARE(a, b)	(((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(n)	__attribute__((format(printf, n, (n) + 1)))

void complain(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void die(const char *format, ...) PRINTF_LIKE(1);

/*
 * For failures that one caller reports and another outlives: fail() keeps the
 * message for failure() and is -1.
 */
#define fail(...) (set_failure(__VA_ARGS__), -1)
void set_failure(const char *format, ...) PRINTF_LIKE(1);
const char *failure(void);

/* These exit when memory runs out. */
void *need(void *allocated) __attribute__((returns_nonnull));
void *zalloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *text_of(const char *format, ...) PRINTF_LIKE(1);
char *vtext_of(const char *format, va_list args) __attribute__((format(printf, 1, 0)));

/* Makes room for element @count of an array that only this function has sized. */
void *grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

#define APPEND(array, count) \
	((array) = grow(array, count, sizeof(typeof(*(array)))), &(array)[(count)++])

/* The first line of a small file, without its newline; NULL if it cannot be read. */
char *read_line(const char *path, char *line, int size);

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static inline bool streq(const char *a, const char *b)
{
	return !strcmp(a, b);
}

/* For qsort(). */
static inline int compare_reals(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static inline double per_second(double amount, uint64_t ns)
{
	return amount * (double)NS_PER_S / (double)ns;
}

#endif
