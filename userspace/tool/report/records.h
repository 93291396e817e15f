/* SPDX-License-Identifier: MIT */
/* report --records: the lines of results themselves, for programs such as Python's load(). */
#ifndef TOOL_REPORT_RECORDS_H
#define TOOL_REPORT_RECORDS_H

#include "results.h"

void records_begin(void);
bool records_wanted(void);

void records_print(const json_t *line);
/* For a line without a number: prints it unless an equal one came before. */
void records_print_once(const json_t *line);

/* After steps_finish(): names what is known to lack, and returns how many lines were printed. */
size_t records_end(void);

#endif
