/* SPDX-License-Identifier: MIT */
/*
 * What every file of the library needs. Functions that its files share are
 * named pmcgate__*, since the static library cannot hide them.
 */
#ifndef PMCGATE_ERROR_H
#define PMCGATE_ERROR_H

#include <errno.h>

#include <pmcgate.h>

#include "../common/base.h"

#define unlikely(condition)	__builtin_expect(!!(condition), 0)

#define MESSAGE_SIZE 512

void pmcgate__set_error(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

/* Set the message of pmcgate_error(), and give the negative errno. */
#define fail(err, ...)	(pmcgate__set_error(__VA_ARGS__), (err))
#define fail_memory()	fail(-ENOMEM, "out of memory")

#endif /* PMCGATE_ERROR_H */
