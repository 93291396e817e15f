// SPDX-License-Identifier: MIT
#include <assert.h>
#include <ctype.h>
#include <math.h>

#include "../common/text.h"
#include "out.h"

/* Keeps the columns of a running table from moving as the figures grow. */
#define MIN_REAL_WIDTH	10

static bool reader_gone;

static void put(struct out *out, const char *bytes, size_t length)
{
	if (out->used + length >= out->capacity) {
		out->capacity = 2 * (out->used + length) + BUFSIZ;
		out->pending = need(realloc(out->pending, out->capacity));
	}
	memcpy(out->pending + out->used, bytes, length);
	out->used += length;
}

static void put_string(struct out *out, const char *text)
{
	put(out, text, strlen(text));
}

static void widen(struct out *out, size_t column, int width)
{
	if (out->widths[column] < width)
		out->widths[column] = width;
}

static void begin_cell(struct out *out, const char *name)
{
	assert(out->column < OUT_MAX_COLUMNS);
	out->names[out->column] = name;
	if (out->format == FORMAT_JSON) {
		put(out, out->column ? ",\"" : "{\"", 2);
		put_string(out, name);
		put(out, "\":", 2);
	} else if (out->format == FORMAT_CSV && out->column) {
		put(out, ",", 1);
	}
	out->column++;
}

/* A table's cells wait, each ended by a zero, until their widths are known. */
static void put_table_cell(struct out *out, const char *text)
{
	size_t start = out->used, length = strlen(text);

	put(out, text, length + 1);
	for (size_t i = start; i < start + length; i++)
		if (iscntrl((unsigned char)out->pending[i]))
			out->pending[i] = '?';
	widen(out, out->column - 1, (int)length);
}

static void put_csv_text(struct out *out, const char *text)
{
	/* A spreadsheet would run these as formulas. */
	bool formula = *text && strchr("=+-@\t\r", *text);

	if (!formula && !strpbrk(text, ",\"\r\n")) {
		put_string(out, text);
		return;
	}
	put_string(out, formula ? "\"'" : "\"");
	for (; *text; text++) {
		if (*text == '"')
			put(out, text, 1);
		put(out, text, 1);
	}
	put(out, "\"", 1);
}

static int put_json_piece(const char *bytes, size_t length, void *out)
{
	put(out, bytes, length);
	return 0;
}

static void put_json_text(struct out *out, const char *text)
{
	json_t *string = need(json_text(text));

	json_dump_callback(string, put_json_piece, out, JSON_ENCODE_ANY);
	json_decref(string);
}

void out_text(struct out *out, const char *name, const char *text)
{
	begin_cell(out, name);
	if (out->format == FORMAT_TABLE)
		put_table_cell(out, text ? text : "-");
	else if (out->format == FORMAT_CSV)
		put_csv_text(out, text ? text : "");
	else if (text)
		put_json_text(out, text);
	else
		put_string(out, "null");
}

void out_null(struct out *out, const char *name)
{
	out_text(out, name, NULL);
}

void out_raw(struct out *out, const char *name, const char *text)
{
	begin_cell(out, name);
	out->numeric[out->column - 1] = true;
	if (out->format == FORMAT_TABLE)
		put_table_cell(out, text);
	else
		put_string(out, text);
}

/* Most cells are integers, and printf would be most of the cost of a sample. */
static void out_integer(struct out *out, const char *name, uint64_t magnitude, bool negative)
{
	char text[sizeof("-18446744073709551615")];
	char *at = text + sizeof(text);

	*--at = '\0';
	do {
		*--at = (char)('0' + magnitude % 10);
		magnitude /= 10;
	} while (magnitude);
	if (negative)
		*--at = '-';
	out_raw(out, name, at);
}

void out_uint(struct out *out, const char *name, uint64_t value)
{
	out_integer(out, name, value, false);
}

void out_int(struct out *out, const char *name, int64_t value)
{
	out_integer(out, name, value < 0 ? -(uint64_t)value : (uint64_t)value, value < 0);
}

void out_index(struct out *out, const char *name, int32_t index)
{
	if (index < 0)
		out_null(out, name);
	else
		out_int(out, name, index);
}

void out_real(struct out *out, const char *name, double value, int decimals)
{
	char text[64];

	snprintf(text, sizeof(text), "%.*f", decimals, value);
	if (isfinite(value))
		out_raw(out, name, text);
	else
		out_null(out, name);
	out->numeric[out->column - 1] = true;
	widen(out, out->column - 1, MIN_REAL_WIDTH);
}

void out_hex(struct out *out, const char *name, uint64_t value)
{
	char text[sizeof("0xffffffffffffffff")];

	snprintf(text, sizeof(text), "0x%" PRIx64, value);
	out_text(out, name, text);
}

void out_end_row(struct out *out)
{
	if (out->format != FORMAT_TABLE)
		put_string(out, out->format == FORMAT_JSON ? "}\n" : "\n");
	out->nr_columns = out->column;
	out->column = 0;
}

static void write_aligned(struct out *out, size_t column, const char *text)
{
	int width = out->widths[column];

	if (column + 1 < out->nr_columns)
		fprintf(out->file, "%*s  ", out->numeric[column] ? width : -width, text);
	else
		fprintf(out->file, "%*s\n", out->numeric[column] ? width : 0, text);
}

static void write_header(struct out *out)
{
	for (size_t i = 0; i < out->nr_columns; i++) {
		if (out->format == FORMAT_TABLE) {
			widen(out, i, (int)strlen(out->names[i]));
			write_aligned(out, i, out->names[i]);
		} else if (out->format == FORMAT_CSV) {
			fputs(out->names[i], out->file);
			fputc(i + 1 < out->nr_columns ? ',' : '\n', out->file);
		}
	}
	out->header_done = true;
}

int out_flush(struct out *out)
{
	if (out->used && !out->header_done)
		write_header(out);
	if (out->format == FORMAT_TABLE) {
		for (size_t at = 0, cell = 0; at < out->used; at += strlen(out->pending + at) + 1)
			write_aligned(out, cell++ % out->nr_columns, out->pending + at);
	} else if (out->used) {
		fwrite(out->pending, 1, out->used, out->file);
	}
	out->used = 0;
	if (!fflush(out->file) && !ferror(out->file))
		return 0;
	reader_gone |= errno == EPIPE;
	return fail("cannot write to %s: %s", out->path, strerror(errno));
}

bool out_reader_gone(void)
{
	return reader_gone;
}

int out_end_table(struct out *out)
{
	int err = out_flush(out);

	free(out->pending);
	*out = (struct out){ .file = out->file, .path = out->path, .format = out->format };
	return err;
}

void out_finish(struct out *out)
{
	if (out_end_table(out) && !reader_gone)
		die("%s", failure());
}
