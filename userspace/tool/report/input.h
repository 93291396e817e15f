/* SPDX-License-Identifier: MIT */
/* A window on the text of a file, which may be compressed with gzip. */
#ifndef TOOL_REPORT_INPUT_H
#define TOOL_REPORT_INPUT_H

#include <zlib.h>

#include "../util.h"

#define INPUT_LOOKAHEAD	((size_t)1 << 20)

/* Start with the descriptor and zeroes. The buffers are shared, so only one can be in use. */
struct input {
	int fd;
	const char *at, *end;	/* the text that is not used up */
	bool ended;		/* nothing follows it */
	bool cut;		/* the file ends in the midst of compressed data */
	const char *error;	/* why the rest of the file cannot be read */

	z_stream stream;
	bool inflating;
	bool drained;		/* read() has nothing more */
	bool plain;		/* the rest is not compressed */
};

/* Makes the window hold INPUT_LOOKAHEAD bytes, or all that is left. Returns whether it has any. */
bool input_fill(struct input *input);
void input_end(struct input *input);

#endif
