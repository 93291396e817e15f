/* SPDX-License-Identifier: MIT */
/* Prometheus's text format. */
#ifndef TOOL_METRICS_H
#define TOOL_METRICS_H

#include <stdio.h>

static inline void metrics_family(FILE *file, const char *name, const char *type, const char *help)
{
	fprintf(file, "# HELP pmcgate_%s %s\n# TYPE pmcgate_%s %s\n", name, help, name, type);
}

/* In quotes. One byte that is not UTF-8 would cost the whole file, so only ASCII is kept. */
static inline void metrics_label_value(FILE *file, const char *text)
{
	fputc('"', file);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fputc('\\', file);
		fputc(*text >= ' ' && *text <= '~' ? *text : '?', file);
	}
	fputc('"', file);
}

#endif
