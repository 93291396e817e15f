/* SPDX-License-Identifier: MIT */
/* What the pictures have in common. */
#ifndef TOOL_REPORT_SVG_H
#define TOOL_REPORT_SVG_H

#include <stdio.h>

/* Both exit on failure. */
FILE *svg_create(const char *path, int width, int height);
void svg_close(FILE *file, const char *path);

/*
 * Writes users' UTF-8 text so that it stays text, cut in the middle to @columns of a
 * fixed-width font. Returns the columns that it takes. With no @file, it only measures.
 */
size_t svg_text(FILE *file, const char *text, size_t columns);

#endif
