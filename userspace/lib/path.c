// SPDX-License-Identifier: MIT
/* Who this process is in a job, and the names of its result files. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "path.h"

static struct utsname this_system;

static void name_system(void)
{
	uname(&this_system);
}

const char *pmcgate_host(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, name_system);
	return this_system.nodename;
}

const char *pmcgate_job(void)
{
	return launch_from_environment().job;
}

int pmcgate_rank(void)
{
	return launch_from_environment().rank;
}

/* A slash from the environment must not lead to another directory. */
static void put_component(const char *text, FILE *out)
{
	for (; *text; text++)
		fputc(*text == '/' ? '_' : *text, out);
}

static bool put_field(char letter, const struct launch *launch, FILE *out)
{
	switch (letter) {
	case 'h':
		put_component(pmcgate_host(), out);
		return true;
	case 'j':
		put_component(launch->job ?: "0", out);
		return true;
	case 's':
		put_component(launch->step ?: "0", out);
		return true;
	case 'r':
		fprintf(out, "%d", launch->rank < 0 ? 0 : launch->rank);
		return true;
	case 'p':
		fprintf(out, "%d", getpid());
		return true;
	case '%':
		fputc('%', out);
		return true;
	default:
		return false;
	}
}

int pmcgate__path_expand(const char *pattern, const struct launch *launch, char **path)
{
	size_t size;
	FILE *out;
	int err = 0;

	*path = NULL;
	out = open_memstream(path, &size);
	if (!out)
		return fail_memory();
	for (const char *at = pattern; !err && *at; at++) {
		if (*at != '%')
			fputc(*at, out);
		else if (!put_field(*++at, launch, out))
			err = fail(-EINVAL,
				   "'%%%.1s' in '%s' means nothing: use %%h (host), %%j (job), %%s (step), %%r (rank), %%p (pid) or %%%%",
				   at, pattern);
	}
	if (fclose(out) && !err)
		err = fail_memory();
	if (err) {
		free(*path);
		*path = NULL;
	}
	return err;
}

int pmcgate_path_expand(const char *pattern, char **path)
{
	struct launch launch = launch_from_environment();

	return pmcgate__path_expand(pattern, &launch, path);
}

int pmcgate_path_prepare(const char *path)
{
	char *copy = strdup(path);
	int err = 0;

	if (!copy)
		return fail_memory();
	for (char *slash = strchr(copy, '/'); slash && !err; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		/* Other ranks are making the same directories. */
		if (*copy && access(copy, F_OK) && mkdir(copy, 0777) && errno != EEXIST) {
			err = -errno;
			pmcgate__set_error("cannot create the directory %s: %s", copy, strerror(-err));
		}
		*slash = '/';
	}
	free(copy);
	return err;
}
