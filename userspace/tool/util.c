// SPDX-License-Identifier: MIT
#include <stdarg.h>

#include "util.h"

static char message[1024];

static void say(const char *format, va_list args)
{
	char line[sizeof(message)];

	/* One write, so that the lines of many ranks do not mix. */
	vsnprintf(line, sizeof(line), format, args);
	fprintf(stderr, "pmcgate: %s\n", line);
	fflush(stderr);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	exit(EXIT_TOOL);
}

void set_failure(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
}

const char *failure(void)
{
	return message;
}

void *need(void *allocated)
{
	if (!allocated)
		die("out of memory");
	return allocated;
}

void *zalloc(size_t count, size_t size)
{
	return need(calloc(count ? count : 1, size));
}

char *vtext_of(const char *format, va_list args)
{
	char *text;

	return need(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *text_of(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vtext_of(format, args);
	va_end(args);
	return text;
}

void *grow(void *array, size_t count, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (count & (count - 1))
		return array;
	return need(reallocarray(array, count ? 2 * count : 1, size));
}

char *read_line(const char *path, char *line, int size)
{
	FILE *file = fopen(path, "re");
	char *got;

	if (!file)
		return NULL;
	got = fgets(line, size, file);
	fclose(file);
	if (got)
		line[strcspn(line, "\n")] = '\0';
	return got;
}
