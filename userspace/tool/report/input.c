// SPDX-License-Identifier: MIT
/* Not gzread(), which silently drops plain text that was appended to a compressed file. */
#include <sys/param.h>
#include <unistd.h>

#include "input.h"

#define GZIP_MAGIC	"\x1f\x8b"
#define GZIP_ONLY	(MAX_WBITS + 16)

static char window[2 * INPUT_LOOKAHEAD];
static unsigned char raw[1 << 16];

/* Reads until @wanted bytes of the file are at hand. */
static bool read_raw(struct input *input, unsigned int wanted)
{
	z_stream *stream = &input->stream;

	while (stream->avail_in < wanted && !input->drained) {
		ssize_t got;

		if (stream->avail_in)
			memmove(raw, stream->next_in, stream->avail_in);
		stream->next_in = raw;
		got = read(input->fd, raw + stream->avail_in, sizeof(raw) - stream->avail_in);
		if (got < 0)
			input->error = strerror(errno);
		if (got > 0)
			stream->avail_in += (unsigned int)got;
		else
			input->drained = true;
	}
	return stream->avail_in >= wanted;
}

static void inflate_some(struct input *input)
{
	int result;

	read_raw(input, 1);
	result = inflate(&input->stream, Z_NO_FLUSH);
	if (result == Z_OK)
		return;
	input_end(input);
	input->ended = result != Z_STREAM_END;
	input->cut = result == Z_BUF_ERROR;
	if (input->ended && !input->cut)
		input->error = "the compressed data is damaged";
}

static void copy_some(struct input *input)
{
	z_stream *stream = &input->stream;
	unsigned int length;

	input->ended = !read_raw(input, 1);
	if (input->ended)
		return;
	length = MIN(stream->avail_in, stream->avail_out);
	stream->next_out = mempcpy(stream->next_out, stream->next_in, length);
	stream->avail_out -= length;
	stream->next_in += length;
	stream->avail_in -= length;
}

bool input_fill(struct input *input)
{
	size_t left = input->at ? (size_t)(input->end - input->at) : 0;
	z_stream *stream = &input->stream;

	if (left >= INPUT_LOOKAHEAD || input->ended)
		return left;
	if (left)
		memmove(window, input->at, left);
	stream->next_out = (unsigned char *)window + left;
	stream->avail_out = (unsigned int)(sizeof(window) - left);
	while (stream->avail_out && !input->ended) {
		if (input->inflating) {
			inflate_some(input);
		} else if (input->plain) {
			copy_some(input);
		} else if (read_raw(input, 2) && !memcmp(stream->next_in, GZIP_MAGIC, 2)) {
			if (inflateInit2(stream, GZIP_ONLY) != Z_OK)
				die("out of memory");
			input->inflating = true;
		} else {
			input->plain = true;
		}
	}
	input->at = window;
	input->end = (const char *)stream->next_out;
	return input->end > input->at;
}

void input_end(struct input *input)
{
	if (input->inflating)
		inflateEnd(&input->stream);
	input->inflating = false;
}
