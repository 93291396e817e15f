/* SPDX-License-Identifier: MIT */
/* Users' text, where it cannot go as it is. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

/* Show as \xNN the bytes below @from, and those from @to up. */
static inline void put_escaped(const char *text, unsigned char from, unsigned int to, FILE *out)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		fprintf(out, *at < from || *at == 0x7f || *at >= to ? "\\x%02x" : "%c", *at);
}

/* JSON holds only UTF-8, and a name may be in Latin-1. NULL if memory runs out. */
static inline json_t *json_text(const char *text)
{
	json_t *json = text ? json_string(text) : json_null();
	char *escaped = NULL;
	size_t size;
	FILE *out = json || !text ? NULL : open_memstream(&escaped, &size);

	if (out) {
		put_escaped(text, 0, 0x80, out);
		json = fclose(out) ? NULL : json_string(escaped);
		free(escaped);
	}
	return json;
}

#endif /* COMMON_TEXT_H */
