/* SPDX-License-Identifier: MIT */
/* Reading result files. Calls that return int fail with -1 and failure(). */
#ifndef TOOL_RESULTS_H
#define TOOL_RESULTS_H

#include <jansson.h>

#include "../row.h"

typedef int result_visitor(const json_t *line, const char *type);

enum file_state {
	FILE_WHOLE,
	FILE_CUT,	/* as a killed job leaves it */
	FILE_DAMAGED,
};

/*
 * Visits each line, and names on standard error whatever it cannot use.
 * Unless @named by the user, a file of another kind is only passed over.
 */
enum file_state results_read(FILE *file, const char *path, bool named, result_visitor *visit);

int result_uint(const json_t *line, const char *key, uint64_t *value);
int result_hex(const json_t *line, const char *key, uint64_t *value);
int result_text(const json_t *line, const char *key, const char **text);
int result_status(const json_t *line, enum pmcgate_status *status);
/* The status and the three volumes, which must agree. */
int result_volumes(const json_t *line, struct row *row);
int result_place(const json_t *line, struct place *place);

#endif
