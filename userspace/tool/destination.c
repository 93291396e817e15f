// SPDX-License-Identifier: MIT
/* Every writer holds a shared lock, so whoever gets an exclusive one is alone. */
#include <jansson.h>
#include <pmcgate.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "../common/launch.h"
#include "../common/text.h"
#include "destination.h"

#define LOCK_TRIES	1000
#define LOCK_PAUSE_US	1000

/* Tables and CSV do not say which job wrote them, so their file does. */
#define JOB_ATTRIBUTE	"user.pmcgate.job"

static bool name_is_unique;

bool destination_is_own(const struct out *out)
{
	struct stat file, other;

	if (fstat(fileno(out->file), &file) || !S_ISREG(file.st_mode))
		return false;
	/* Such as /dev/stderr, which may be the job's log. */
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (!fstat(fd, &other) && other.st_dev == file.st_dev && other.st_ino == file.st_ino)
			return false;
	return true;
}

static bool lock_alone(int fd)
{
	/* Some parallel file systems have no locks. */
	return !flock(fd, LOCK_EX | LOCK_NB) || (errno != EWOULDBLOCK && name_is_unique);
}

/* Never waits for long: a stranger's lock must not hold up the job. */
static void lock_shared(int fd)
{
	for (int i = 0; i < LOCK_TRIES && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK; i++)
		usleep(LOCK_PAUSE_US);
}

static bool key_is(const json_t *line, const char *key, const char *text)
{
	json_t *wanted = need(json_text(text));
	bool equal = json_equal(json_object_get(line, key) ?: json_null(), wanted);

	json_decref(wanted);
	return equal;
}

enum author { UNKNOWN, THIS_JOB, EARLIER_JOB };

static enum author author_of(const json_t *line, const struct launch *launch)
{
	const json_t *rank = json_object_get(line, "rank");

	if (!json_object_get(line, "format"))
		return UNKNOWN;
	if (!key_is(line, "job", launch->job))
		return EARLIER_JOB;
	if (launch->job)
		return THIS_JOB;
	/* With no batch system, a job is one mpirun, and starts each rank once. */
	if (!key_is(line, "step", launch->step))
		return EARLIER_JOB;
	if (launch->step)
		return THIS_JOB;
	return !json_is_integer(rank) || json_integer_value(rank) == launch->rank ? EARLIER_JOB : UNKNOWN;
}

/* Whether it is certain that this job has written nothing to the file. */
static bool left_by_earlier_job(const char *path, const struct launch *launch)
{
	char job[NAME_MAX + 1] = "", *text = NULL;
	enum author author = UNKNOWN;
	size_t size;
	FILE *file;

	if (getxattr(path, JOB_ATTRIBUTE, job, sizeof(job) - 1) > 0 && launch->job)
		author = streq(job, launch->job) ? THIS_JOB : EARLIER_JOB;
	file = fopen(path, "re");
	if (!file)
		return false;
	while (author != THIS_JOB && getline(&text, &size, file) > 0) {
		json_t *line = json_loads(text, 0, NULL);

		author = author_of(line, launch) ?: author;
		json_decref(line);
	}
	if (ferror(file))
		author = UNKNOWN;
	free(text);
	fclose(file);
	return author == EARLIER_JOB;
}

/* Empties the file, unless somebody else is writing it or it may hold results of this job. */
static int take_over(const struct out *out, const struct launch *launch)
{
	bool in_job = launch->job || launch->rank >= 0;
	int fd = fileno(out->file), err = 0;

	if (lock_alone(fd) && lseek(fd, 0, SEEK_END) > 0 &&
	    (!in_job || left_by_earlier_job(out->path, launch)) && ftruncate(fd, 0))
		err = fail("cannot empty %s: %s", out->path, strerror(errno));
	/* A name that stayed from an earlier job would let the next rank empty the file. */
	if (launch->job && out->format != FORMAT_JSON &&
	    fsetxattr(fd, JOB_ATTRIBUTE, launch->job, strlen(launch->job), 0))
		fremovexattr(fd, JOB_ATTRIBUTE);
	lock_shared(fd);
	return err;
}

/* NFS gives a shared lock only to a reader. But a pipe must not have us for one. */
static FILE *open_to_append(const char *path)
{
	struct stat info;
	bool regular = stat(path, &info) || S_ISREG(info.st_mode);

	return (regular ? fopen(path, "a+e") : NULL) ?: fopen(path, "ae");
}

int destination_open(struct out *out, const char *pattern)
{
	struct launch launch = launch_from_environment();
	struct out opened = { .format = out->format };
	char *path;

	if (streq(pattern, "-")) {
		*out = out_to_stdout(out->format);
		return 0;
	}
	if (pmcgate_path_expand(pattern, &path) || pmcgate_path_prepare(path))
		return fail("%s", pmcgate_error());
	opened.path = path;
	opened.file = open_to_append(path);
	if (!opened.file)
		return fail("cannot write to %s: %s", path, strerror(errno));

	name_is_unique = launch.rank < 0 || strstr(pattern, "%r") || strstr(pattern, "%p");
	if (destination_is_own(&opened) && take_over(&opened, &launch)) {
		fclose(opened.file);
		return -1;
	}
	*out = opened;
	return 0;
}

void destination_begin_rows(struct out *out, long own_bytes)
{
	int fd = fileno(out->file);

	if (!destination_is_own(out))
		return;
	if (own_bytes) {
		/* A line that stays does no harm: the rows answer it. */
		if (lock_alone(fd) && lseek(fd, 0, SEEK_END) == own_bytes)
			(void)!ftruncate(fd, 0);
		lock_shared(fd);
	}
	if (out->format == FORMAT_CSV && lseek(fd, 0, SEEK_END) > 0)
		out->header_done = true;
}
