// SPDX-License-Identifier: MIT
/*
 * A save is written over the last one if it fits, and is added to the file if not. Spaces fill
 * what is left over, so that the file is always JSON Lines with one line for each region.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <linux/magic.h>

#include "host.h"
#include "region_file.h"

#define LOCK_PAUSE_US	5000
#define IDLE_TRIES	200	/* for a lock whose holders write nothing */
#define BUSY_TRIES	24000
#define SHARED_TRIES	3

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

void pmcgate__file_init(struct result_file *file, char *path)
{
	struct stat info;

	*file = (struct result_file){ .path = path, .append_fd = -1, .edit_fd = -1 };
	file->stream = !stat(path, &info) && (!S_ISREG(info.st_mode) || is_open_as(&info, STDOUT_FILENO) ||
					      is_open_as(&info, STDERR_FILENO));
}

static int cannot_write(const struct result_file *file, int err)
{
	return fail(err, "cannot write %s: %s", file->path, strerror(-err));
}

int pmcgate__file_close(struct result_file *file)
{
	int err = file->append_fd >= 0 && close(file->append_fd) ? -errno : 0;

	if (file->edit_fd >= 0 && close(file->edit_fd))
		err = -errno;
	file->append_fd = file->edit_fd = -1;
	return err ? cannot_write(file, err) : 0;
}

static int open_path(const struct result_file *file, int flags)
{
	return pmcgate__above_stdio(open(file->path, flags | O_CLOEXEC | O_NOCTTY, 0666));
}

/* A file that was removed meanwhile, as gzip does, is made again. */
static int open_file(struct result_file *file)
{
	struct stat info;
	int fd;

	if (file->append_fd >= 0 && !fstat(file->append_fd, &info) && info.st_nlink)
		return 0;
	pmcgate__file_close(file);
	fd = open_path(file, O_WRONLY | O_CREAT | O_APPEND);
	if (fd == -ENOENT) {
		int err = pmcgate_path_prepare(file->path);

		if (err)
			return err;
		fd = open_path(file, O_WRONLY | O_CREAT | O_APPEND);
	}
	if (fd < 0)
		return cannot_write(file, fd);
	file->append_fd = fd;
	/* Without it, each save is added to the others. */
	fd = file->stream ? -1 : open_path(file, O_RDWR);
	file->edit_fd = fd < 0 ? -1 : fd;
	return 0;
}

/* It asks the file server, since a network file system may remember an old time. */
static bool was_written_since(int fd, struct statx_timestamp *seen)
{
	struct statx_timestamp before = *seen;
	struct statx info;

	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_MTIME, &info))
		return false;
	*seen = info.stx_mtime;
	return seen->tv_sec != before.tv_sec || seen->tv_nsec != before.tv_nsec;
}

/*
 * Appending is not atomic on network file systems. Other processes' saves are worth a wait,
 * while they get on. A shared lock is not: "pmcgate run -o" holds it until we have exited. Then we
 * keep a shared one too, so that nobody who takes the file for theirs alone cuts our lines off.
 * Returns whether the lock is exclusive.
 */
static bool lock_file(int fd)
{
	struct statx_timestamp seen = { 0 };

	for (int i = 1, shared = 0; i <= BUSY_TRIES; i++) {
		if (!flock(fd, LOCK_EX | LOCK_NB))
			return true;
		if (errno != EWOULDBLOCK)
			break;
		shared = flock(fd, LOCK_SH | LOCK_NB) ? 0 : shared + 1;
		if (shared == SHARED_TRIES)
			break;
		flock(fd, LOCK_UN);
		if (i % IDLE_TRIES == 1 && !was_written_since(fd, &seen))
			break;
		usleep(LOCK_PAUSE_US);
	}
	return false;
}

#define AT_END (-1)

static int write_at(const struct result_file *file, const char *bytes, size_t size, off_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = offset == AT_END ? write(file->append_fd, bytes + done, size - done) :
				  pwrite(file->edit_fd, bytes + done, size - done, offset + (off_t)done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}

/* Whether the last save is still there, and can be written over without harm to its neighbours. */
static bool may_replace(const struct result_file *file, bool locked)
{
	char *found = file->saved ? malloc(file->size) : NULL;
	bool intact = found && pread(file->edit_fd, found, file->size, file->offset) == (ssize_t)file->size &&
		      !memcmp(found, file->saved, file->size);
	struct statfs system;

	free(found);
	/* Without a lock, an NFS client may write back a whole page as it once saw it. */
	return intact && (locked || (!fstatfs(file->edit_fd, &system) && system.f_type != NFS_SUPER_MAGIC));
}

/* By reading, since the size that a network file system remembers may be out of date. */
static bool ends_file(const struct result_file *file)
{
	char next;

	return !pread(file->edit_fd, &next, 1, file->offset + (off_t)file->size);
}

/* Where the last save ends the file, it can shrink or grow in place. */
static int replace_at_end(struct result_file *file, const char *bytes, size_t size)
{
	/* The new part first, so that a full disk leaves the last save whole. */
	int err = size > file->size ? write_at(file, bytes + file->size, size - file->size, AT_END) : 0;

	if (err) {
		(void)!ftruncate(file->edit_fd, file->offset + (off_t)file->size);
		return err;
	}
	err = write_at(file, bytes, size < file->size ? size : file->size, file->offset);
	if (!err && size < file->size && ftruncate(file->edit_fd, file->offset + (off_t)size))
		err = -errno;
	return err;
}

static int append(struct result_file *file, const char *bytes, size_t size, bool erase_last)
{
	int err = write_at(file, bytes, size, AT_END);

	if (err)
		return err;
	if (erase_last) {
		/* If it fails, a report still takes the later of the two. */
		memset(file->saved, ' ', file->size);
		write_at(file, file->saved, file->size, file->offset);
	}
	file->offset = lseek(file->append_fd, 0, SEEK_CUR) - (off_t)size;
	return 0;
}

static int store_text(struct result_file *file, const char *text, bool last, bool locked)
{
	size_t length = strlen(text), size = last || file->stream ? length : length + length / 4;
	bool replace = may_replace(file, locked);
	bool at_end = replace && locked && ends_file(file);
	bool in_place = replace && !last && length <= file->size;
	char *bytes;
	int err;

	size = in_place ? file->size : size;
	bytes = malloc(size);
	if (!bytes)
		return -ENOMEM;
	memset(mempcpy(bytes, text, length - 1), ' ', size - length);
	bytes[size - 1] = '\n';

	if (in_place)
		err = write_at(file, bytes, size, file->offset);
	else
		err = at_end ? replace_at_end(file, bytes, size) : append(file, bytes, size, replace);
	if (err || file->stream) {
		free(bytes);
		return err;
	}
	free(file->saved);
	file->saved = bytes;
	file->size = size;
	return 0;
}

int pmcgate__file_store(struct result_file *file, const char *text, bool last)
{
	int err = open_file(file), fd;
	bool locked;

	if (err)
		return err;
	fd = file->edit_fd < 0 ? file->append_fd : file->edit_fd;
	locked = lock_file(fd);
	err = store_text(file, text, last, locked);
	flock(fd, LOCK_UN);
	return err ? cannot_write(file, err) : 0;
}
