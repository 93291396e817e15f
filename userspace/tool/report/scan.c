// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <sys/param.h>

#include "input.h"
#include "results.h"
#include "scan.h"

#define LINE_START	"{\"format\""
#define SNIFF_BYTES	4096

/* Before an object: white space, a byte-order mark, or the punctuation of an array. */
#define FILLER		" \t\r\xef\xbb\xbf[],"

struct scan {
	struct input input;
	const char *path;
	result_visitor *visit;
	size_t line;
	enum file_state state;
	bool has_objects;
	bool has_text;
	bool has_table;
};

static const char *find(const char *from, const char *to, const char *text)
{
	return memmem(from, (size_t)(to - from), text, strlen(text));
}

static const char *find_byte(const char *from, const char *to, char byte)
{
	return memchr(from, byte, (size_t)(to - from));
}

static const char *skip_filler(const char *from, const char *to)
{
	while (from < to && *from && strchr(FILLER, *from))
		from++;
	return from;
}

static void advance(struct scan *scan, const char *to)
{
	for (const char *at = scan->input.at; (at = find_byte(at, to, '\n')); at++)
		scan->line++;
	scan->input.at = to;
}

static void note_cut(struct scan *scan, const char *how)
{
	if (scan->state != FILE_WHOLE)
		return;
	complain("%s:%zu: %s", scan->path, scan->line, how);
	scan->state = FILE_CUT;
}

static void note_damage(struct scan *scan, const char *how)
{
	if (scan->state != FILE_DAMAGED)
		complain("%s:%zu: %s; this and any later bad line are left out", scan->path,
			 scan->line, how);
	scan->state = FILE_DAMAGED;
}

/* A banner, a rank's label or a program's output does no harm. What is left of a result does. */
static void skip_text(struct scan *scan, const char *to)
{
	const char *from = skip_filler(scan->input.at, to), *last = to;

	while (last > from && isspace((unsigned char)last[-1]))
		last--;
	if (from < last) {
		scan->has_text = true;
		scan->has_table |= find(from, last, "MB/s") || find(from, last, "time_ns,");
		if (find_byte(from, last, '\0'))
			note_damage(scan, "binary data");
		else if (last[-1] == '}' && find(from, last, "\":") && !find(from, last, " {"))
			note_cut(scan, "this line lacks its beginning; the others are used");
	}
	advance(scan, to);
}

static int visit_object(const json_t *line, result_visitor *visit)
{
	const char *type;
	uint64_t format;

	if (!json_object_get(line, "format"))
		return fail("not a result of pmcgate: it has no \"format\"");
	if (result_uint(line, "format", &format))
		return -1;
	if (format != PMCGATE_FORMAT)
		return fail("format %" PRIu64
			    " needs another version of pmcgate; this one reads %d",
			    format, PMCGATE_FORMAT);
	return result_text(line, "type", &type) ? -1 : visit(line, type);
}

/* Such as a line that the program has printed. The inner objects of a broken result have a status. */
static bool is_foreign(const json_t *object)
{
	return !json_object_get(object, "format") && !json_object_get(object, "host") &&
	       !json_object_get(object, "status");
}

/* The object may go on past @line_end, if it is indented. */
static void take_object(struct scan *scan, const char *line_end)
{
	const struct input *input = &scan->input;
	size_t left = (size_t)(input->end - input->at), length = MIN(left, INPUT_LOOKAHEAD);
	json_error_t error;
	json_t *line = json_loadb(input->at, length,
				  JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
	bool foreign = line && is_foreign(line);

	scan->has_objects |= !foreign;
	scan->has_text |= foreign;
	if (line) {
		if (!foreign && visit_object(line, scan->visit))
			note_damage(scan, failure());
		json_decref(line);
		advance(scan, input->at + error.position);
		return;
	}
	if ((size_t)error.position < length && line_end < input->end)
		note_damage(scan, error.text);
	else if (left == length && input->ended)
		note_cut(scan, "cut short; the lines before it are used");
	else
		note_damage(scan, "longer than 1 MiB");
	/* A file that was cut may have had another appended. */
	advance(scan, find(input->at + 1, line_end, LINE_START) ?: line_end);
}

/* Where an object starts in the rest of a line, or NULL. */
static const char *find_object(const char *from, const char *line_end)
{
	const char *at = skip_filler(from, line_end), *next;

	if (at < line_end && *at == '{') {
		next = skip_filler(at + 1, line_end);
		if (next == line_end || *next == '"')
			return at;
	}
	next = find(at, line_end, LINE_START);
	if (next)
		return next;
	/* After a label, with the keys in another order. */
	at = find_byte(at, line_end, '{');
	return at && find(at, line_end, "\"format\"") && find(at, line_end, "\"type\"") ? at : NULL;
}

static void scan_lines(struct scan *scan)
{
	struct input *input = &scan->input;
	const char *line_end = NULL, *before = NULL, *object;

	for (; input_fill(input); before = input->at) {
		/* Only once for a line that holds many objects, unless the window has moved. */
		if (!line_end || input->at != before || input->at > line_end)
			line_end = find_byte(input->at, input->end, '\n') ?: input->end;
		object = find_object(input->at, line_end);
		if (object == input->at)
			take_object(scan, line_end);
		else
			skip_text(scan, object ?: line_end + (line_end < input->end));
	}
}

static enum file_state pass_over(const char *path, enum file_state state)
{
	complain("%s:1: passed over: not JSON Lines, as 'pmcgate run --json' writes them, plain or with gzip",
		 path);
	return state;
}

static enum file_state scan_input(struct scan *scan)
{
	struct input *input = &scan->input;

	if (input_fill(input)) {
		const char *head = input->at + MIN(input->end - input->at, SNIFF_BYTES);

		if (find(input->at, head, "\xff\xfe") == input->at ||
		    find(input->at, head, "\xfe\xff") == input->at) {
			complain("%s:1: the file is UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'",
				 scan->path);
			return FILE_DAMAGED;
		}
		if (find_byte(input->at, head, '\0') && !find(input->at, head, LINE_START))
			return pass_over(scan->path, FILE_FOREIGN);
	}
	scan_lines(scan);
	if (input->error)
		note_damage(scan, input->error);
	if (input->cut)
		note_cut(scan, "cut short; the lines before it are used");
	if (!scan->has_objects && scan->state == FILE_WHOLE) {
		if (scan->has_text)
			return pass_over(scan->path, scan->has_table ? FILE_TABLE : FILE_FOREIGN);
		scan->line = 1;
		note_cut(scan, "empty: its process was killed, or still runs");
	}
	return scan->state;
}

enum file_state scan_file(int fd, const char *path, result_visitor *visit)
{
	struct scan scan = { .input.fd = fd, .path = path, .visit = visit, .line = 1 };
	enum file_state state = scan_input(&scan);

	input_end(&scan.input);
	return state;
}
