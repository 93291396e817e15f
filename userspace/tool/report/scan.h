/* SPDX-License-Identifier: MIT */
/* Finding the result lines of a file, among whatever a launcher or an editor has added. */
#ifndef TOOL_REPORT_SCAN_H
#define TOOL_REPORT_SCAN_H

#include <jansson.h>

#include "../util.h"

/* Returns 0, or -1 with the reason in failure(). */
typedef int result_visitor(const json_t *line, const char *type);

enum file_state {
	FILE_WHOLE,
	FILE_CUT,	/* as a killed job leaves it */
	FILE_DAMAGED,
	FILE_TABLE,	/* no JSON, but what may be results as a table or CSV */
	FILE_FOREIGN,	/* no results at all */
};

/* Visits each line, and names on standard error whatever it cannot use. */
enum file_state scan_file(int fd, const char *path, result_visitor *visit);

#endif
