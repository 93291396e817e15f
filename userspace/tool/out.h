/* SPDX-License-Identifier: MIT */
/* Rows of named cells, written as an aligned table, as CSV or as JSON Lines. */
#ifndef TOOL_OUT_H
#define TOOL_OUT_H

#include "util.h"

#define OUT_MAX_COLUMNS	48
#define OUT_BUFFER_SIZE	65536	/* for stdio, so that a sample is one write */

enum format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
};

/* The first row names the columns; in a table or CSV, every row has the same ones. */
struct out {
	FILE *file;
	const char *path;	/* for messages */
	enum format format;

	const char *names[OUT_MAX_COLUMNS];
	int widths[OUT_MAX_COLUMNS];
	bool numeric[OUT_MAX_COLUMNS];
	size_t nr_columns;
	size_t column;
	bool header_done;

	char *pending;		/* the rows since the last flush */
	size_t used;
	size_t capacity;
};

static inline struct out out_to_stdout(enum format format)
{
	return (struct out){ .file = stdout, .path = "standard output", .format = format };
}

/* NULL is a value that was not measured: "-" in a table, empty in CSV, null in JSON. */
void out_text(struct out *out, const char *name, const char *text);
void out_null(struct out *out, const char *name);
void out_uint(struct out *out, const char *name, uint64_t value);
void out_int(struct out *out, const char *name, int64_t value);
/* A socket, CPU or the like; null if negative. */
void out_index(struct out *out, const char *name, int32_t index);
/* Null if NAN. */
void out_real(struct out *out, const char *name, double value, int decimals);
/* As text, since most JSON readers keep only 53 bits of a number. */
void out_hex(struct out *out, const char *name, uint64_t value);
/* Ready-made JSON, or a number in any format. */
void out_raw(struct out *out, const char *name, const char *text);
void out_end_row(struct out *out);

/* Writes the rows so far. Returns 0, or -1 with the reason in failure(). */
int out_flush(struct out *out);
/* The same, and the next row starts a new table. */
int out_end_table(struct out *out);
/* The same, exiting on failure, unless it is only that the reader has gone. */
void out_finish(struct out *out);
/* Whether a write has failed because its pipe was closed, as by head. */
bool out_reader_gone(void);

#endif
