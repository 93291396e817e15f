/* SPDX-License-Identifier: MIT */
/* One process's lines in a result file that others may share. Each save replaces the one before. */
#ifndef PMCGATE_REGION_FILE_H
#define PMCGATE_REGION_FILE_H

#include <sys/types.h>

#include "error.h"

struct result_file {
	char *path;
	/* Each is -1 while closed. Two, since a file server may keep to the O_APPEND of an open(). */
	int append_fd, edit_fd;
	bool stream;		/* a pipe, a device or the program's own output, which is only added to */
	char *saved;		/* the bytes of the last save, padded with spaces; or NULL */
	size_t size;		/* of those */
	off_t offset;
};

/* Takes over @path. It makes no file yet. */
void pmcgate__file_init(struct result_file *file, char *path);

/*
 * These return 0 or a negative errno, with the message set. @text is whole lines, and @last
 * says that no room for more is needed. The file stays open.
 */
int pmcgate__file_store(struct result_file *file, const char *text, bool last);
int pmcgate__file_close(struct result_file *file);

#endif /* PMCGATE_REGION_FILE_H */
