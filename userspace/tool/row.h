/* SPDX-License-Identifier: MIT */
/* A row of DRAM results, whether it is measured, printed or read back. */
#ifndef TOOL_ROW_H
#define TOOL_ROW_H

#include "../common/traffic.h"
#include "options.h"

/* In the tool, a row's time_ns is since 1970, and 0 if the host is missing. */

extern const char *const bytes_names[NR_DIRECTIONS];

struct place place_at(struct place place, enum level level);
int place_compare(const void *a, const void *b);
/* For tables. The text lasts until the next call. */
const char *place_name(struct place place);

const char *row_status(const struct row *row);
/* Decimal MB/s; NAN where nothing was measured. */
void row_rates(const struct row *row, double rates[NR_DIRECTIONS]);

/* Starts a JSON line; does nothing in other formats. */
void result_begin(struct out *out, const char *type);
/* The first four of the documented columns, and all of them. JSON always has total_bytes. */
void row_out_origin(struct out *out, const struct row *row);
void row_out(struct out *out, const struct row *row, bool with_total);
/* The columns of a table; only a total unless @split. */
void row_out_volumes(struct out *out, const struct row *row, bool split);
void row_out_rates(struct out *out, const double rates[NR_DIRECTIONS], bool split);
/* Null if it is PMCGATE_NO_VALUE. */
void out_measured(struct out *out, const char *name, uint64_t value);
/* A whole number that may need more than 64 bits, or NAN. */
void out_sum(struct out *out, const char *name, long double value);

#endif
