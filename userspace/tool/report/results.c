// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "results.h"

#define MAX_LINE_BYTES	(1 << 20)
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

struct reader {
	FILE *file;
	size_t line;
	size_t taken;		/* bytes of the current object */
};

int result_uint(const json_t *line, const char *key, uint64_t *value)
{
	const json_t *field = json_object_get(line, key);
	double real = json_real_value(field);

	if (json_is_integer(field) && json_integer_value(field) >= 0)
		*value = (uint64_t)json_integer_value(field);
	/* Tools such as jq rewrite large integers with an exponent. */
	else if (json_is_real(field) && real >= 0 && real < (double)INT64_MAX &&
		 (double)(uint64_t)real == real)
		*value = (uint64_t)real;
	else
		return fail("\"%s\" is missing or not a whole number", key);
	return 0;
}

static int result_measured(const json_t *line, const char *key, uint64_t *value)
{
	*value = PMCGATE_NO_VALUE;
	return json_is_null(json_object_get(line, key)) ? 0 : result_uint(line, key, value);
}

int result_text(const json_t *line, const char *key, const char **text)
{
	*text = json_string_value(json_object_get(line, key));
	return *text ? 0 : fail("\"%s\" is missing or not text", key);
}

int result_hex(const json_t *line, const char *key, uint64_t *value)
{
	const char *text;
	char *end;

	if (result_text(line, key, &text))
		return -1;
	*value = strtoull(text, &end, 16);
	return *end || end == text ? fail("\"%s\" is not hexadecimal", key) : 0;
}

int result_status(const json_t *line, enum pmcgate_status *status)
{
	const char *text;

	if (result_text(line, "status", &text))
		return -1;
	for (*status = PMCGATE_OK; *status <= PMCGATE_DISTURBED; ++*status)
		if (streq(text, pmcgate_status_name(*status)))
			return 0;
	return fail("\"status\" is not one that this version knows");
}

int result_volumes(const json_t *line, struct row *row)
{
	struct pmcgate_traffic *traffic = &row->traffic;

	if (result_status(line, &traffic->status) ||
	    result_uint(line, "interval_ns", &traffic->interval_ns))
		return -1;
	for (enum direction direction = READS; direction <= BOTH; direction++)
		if (result_measured(line, bytes_names[direction], &BYTES(traffic, direction)))
			return -1;
	if (has_value(traffic->status) && traffic->total_bytes == PMCGATE_NO_VALUE)
		return fail("the status promises a value, but \"total_bytes\" is null");
	if ((traffic->read_bytes != PMCGATE_NO_VALUE || traffic->write_bytes != PMCGATE_NO_VALUE) &&
	    (traffic->read_bytes > traffic->total_bytes ||
	     traffic->write_bytes != traffic->total_bytes - traffic->read_bytes))
		return fail("reads and writes do not add up to \"total_bytes\"");
	return 0;
}

static int result_index(const json_t *line, const char *key, int32_t *index)
{
	uint64_t value;

	if (result_measured(line, key, &value))
		return -1;
	if (value != PMCGATE_NO_VALUE && value >= MAX_UNITS)
		return fail("\"%s\" is too large", key);
	*index = value == PMCGATE_NO_VALUE ? PMCGATE_ALL : (int32_t)value;
	return 0;
}

int result_place(const json_t *line, struct place *place)
{
	if (result_index(line, "socket", &place->socket) ||
	    result_index(line, "controller", &place->controller))
		return -1;
	return result_index(line, "channel", &place->channel);
}

static int next_byte(struct reader *reader)
{
	int byte = getc_unlocked(reader->file);

	reader->line += byte == '\n';
	return byte;
}

/* Passes over white space and byte-order marks, which files that were joined have anywhere. */
static int peek_object(struct reader *reader)
{
	int byte;

	do
		byte = next_byte(reader);
	while (byte > 0 && (isspace(byte) || strchr(BYTE_ORDER_MARK, byte)));
	return ungetc(byte, reader->file);
}

/* One byte at a time, so that jansson takes nothing of the next object. */
static size_t feed(void *buffer, size_t size, void *context)
{
	struct reader *reader = context;
	int byte = ++reader->taken > MAX_LINE_BYTES ? EOF : next_byte(reader);

	(void)size;
	*(char *)buffer = (char)byte;
	return byte != EOF;
}

static int visit_object(const json_t *line, result_visitor *visit)
{
	const char *type;
	uint64_t format;

	if (result_uint(line, "format", &format))
		return fail("not a result of pmcgate: it has no \"format\"");
	if (format != PMCGATE_FORMAT)
		return fail("format %" PRIu64
			    " needs another version of pmcgate; this one reads %d",
			    format, PMCGATE_FORMAT);
	return result_text(line, "type", &type) ? -1 : visit(line, type);
}

static enum file_state foreign_file(const char *path, size_t line, int first, bool named)
{
	bool utf16 = first == 0xff || first == 0xfe;

	if (utf16)
		complain("%s:%zu: the file is UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'",
			 path, line);
	else if (first == '[')
		complain("%s:%zu: an array, not JSON Lines; convert it with jq -c '.[]'", path, line);
	else
		complain("%s:%zu: passed over: not JSON Lines, as 'pmcgate run --json' writes them",
			 path, line);
	return named || utf16 || first == '[' ? FILE_DAMAGED : FILE_WHOLE;
}

static enum file_state cut_short(const char *path, size_t line, const char *how)
{
	complain("%s:%zu: %s", path, line, how);
	return FILE_CUT;
}

enum file_state results_read(FILE *file, const char *path, bool named, result_visitor *visit)
{
	struct reader reader = { .file = file, .line = 1 };
	enum file_state state = FILE_WHOLE;
	int first = peek_object(&reader);

	if (first == EOF && !ferror(file))
		return cut_short(path, 1, "empty: its process was killed, or still runs");
	if (first != EOF && first != '{')
		return foreign_file(path, reader.line, first, named);

	while (peek_object(&reader) != EOF) {
		size_t number = reader.line;
		json_error_t error;
		json_t *line;
		int err;

		reader.taken = 0;
		line = json_load_callback(feed, &reader, JSON_DISABLE_EOF_CHECK |
					  JSON_REJECT_DUPLICATES, &error);
		if (!line && feof(file) && state == FILE_WHOLE)
			return cut_short(path, number, "cut short; the lines before it are used");
		if (line)
			err = visit_object(line, visit);
		else if (reader.taken > MAX_LINE_BYTES)
			err = fail("longer than %d bytes", MAX_LINE_BYTES);
		else
			err = fail("%s", error.text);
		if (err && state == FILE_WHOLE) {
			complain("%s:%zu: %s; this and any later bad line are left out", path, number,
				 failure());
			state = FILE_DAMAGED;
		}
		if (reader.taken > MAX_LINE_BYTES)
			break;
		while (!line && reader.line == number && next_byte(&reader) != EOF)
			;
		json_decref(line);
	}
	if (ferror(file))
		complain("%s:%zu: %s", path, reader.line, strerror(errno));
	return ferror(file) ? FILE_DAMAGED : state;
}
