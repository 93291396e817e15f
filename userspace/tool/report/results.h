/* SPDX-License-Identifier: MIT */
/* The keys of a result line. Calls that return int fail with -1 and failure(). */
#ifndef TOOL_RESULTS_H
#define TOOL_RESULTS_H

#include <jansson.h>

#include "../../common/load.h"
#include "../row.h"

int result_uint(const json_t *line, const char *key, uint64_t *value);
/* Leaves @value alone if the key is missing or null. */
int result_optional(const json_t *line, const char *key, uint64_t limit, uint64_t *value);
int result_hex(const json_t *line, const char *key, uint64_t *value);
int result_text(const json_t *line, const char *key, const char **text);
int result_status(const json_t *line, enum pmcgate_status *status);
/* The status and the three volumes, which must agree. */
int result_volumes(const json_t *line, struct row *row);
/* "counted_ns" and "busy_ns". The window is the caller's to set. */
int result_load(const json_t *line, struct load *load);
int result_place(const json_t *line, struct place *place);

static inline bool result_flag(const json_t *line, const char *key)
{
	return json_is_true(json_object_get(line, key));
}

/* NULL if it is missing or not text. */
static inline const char *result_string(const json_t *line, const char *key)
{
	return json_string_value(json_object_get(line, key));
}

#endif
