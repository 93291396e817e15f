// SPDX-License-Identifier: MIT
#include "../util.h"
#include "svg.h"

#define ELLIPSIS	0x2026
#define FIRST_WIDE	0x1100	/* from here on, a character may take two columns */

FILE *svg_create(const char *path, int width, int height)
{
	FILE *file = fopen(path, "we");

	if (!file)
		die("cannot write %s: %s", path, strerror(errno));
	fprintf(file,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"13\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n", width, height, width, height);
	return file;
}

void svg_close(FILE *file, const char *path)
{
	bool lost;

	fputs("</svg>\n", file);
	lost = ferror(file);
	if (fclose(file) || lost)
		die("cannot write %s: %s", path, strerror(errno));
}

/* Takes a character from @text. Those that XML forbids, or that turn the text round, become '?'. */
static uint32_t next_character(const char **text)
{
	uint32_t code = (unsigned char)*(*text)++;
	int more = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : code >= 0xc0;

	if (more)
		code &= 0x3fU >> more;
	for (; more && (**text & 0xc0) == 0x80; more--)
		code = code << 6 | (*(*text)++ & 0x3f);
	if (more || code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	    (code >= 0x2066 && code <= 0x2069) || (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe ||
	    code == 0xffff || code > 0x10ffff)
		return '?';
	return code;
}

static size_t columns_of(uint32_t code)
{
	return code >= FIRST_WIDE ? 2 : 1;
}

static void put_character(FILE *file, uint32_t code)
{
	if (code > '~' || strchr("<>&", (int)code))
		fprintf(file, "&#%u;", code);
	else
		fputc((int)code, file);
}

size_t svg_text(FILE *file, const char *text, size_t columns)
{
	size_t total = 0, at = 0;
	bool cut = false;

	for (const char *rest = text; *rest;)
		total += columns_of(next_character(&rest));
	/* Long names tend to differ at one end or the other. */
	while (file && *text) {
		uint32_t code = next_character(&text);
		size_t left = total - at;

		at += columns_of(code);
		if (total <= columns || at <= columns / 2 || left <= (columns - 1) / 2) {
			put_character(file, code);
		} else if (!cut) {
			put_character(file, ELLIPSIS);
			cut = true;
		}
	}
	return total < columns ? total : columns;
}
