// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "region_start.h"
#include "task.h"

#define PID_BITS 22

struct start pmcgate__start;

const char *pmcgate__setting(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

/* From /proc/PID/stat. The time of birth is in clock ticks since boot. */
static bool read_process(pid_t pid, pid_t *parent, uint64_t *birth)
{
	enum { PARENT_FIELD = 4, BIRTH_FIELD = 22 };
	char text[1024], *at;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	file = fopen(text, "re");
	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);

	/* The second field is the program's name, in parentheses, and may hold anything. */
	at = strrchr(text, ')');
	for (int field = 3; at && field <= BIRTH_FIELD; field++) {
		at = strchr(at + 1, ' ');
		if (at && field == PARENT_FIELD)
			*parent = (pid_t)strtol(at, NULL, 10);
	}
	if (at)
		*birth = strtoull(at, NULL, 10);
	return at;
}

static bool runs_this_program(pid_t pid)
{
	char path[sizeof("/proc/-2147483648/exe")];
	struct stat own, other;

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return !stat("/proc/self/exe", &own) && !stat(path, &other) && own.st_dev == other.st_dev &&
	       own.st_ino == other.st_ino;
}

/*
 * The workers of a Python pool may each load the library afresh, and are still one run. So a
 * run is named for the oldest of the ancestors that run this program.
 */
static uint64_t identify_run(void)
{
	uint64_t run = 0, birth;
	pid_t pid = getpid(), parent = 0;

	while (read_process(pid, &parent, &birth)) {
		run = birth << PID_BITS | (uint64_t)pid;
		if (!runs_this_program(parent))
			break;
		pid = parent;
	}
	return run;
}

static const char *copy_of(const char *text)
{
	return text ? strdup(text) : NULL;
}

void __attribute__((constructor(101))) pmcgate__start_note(void)
{
	struct start *start = &pmcgate__start;
	int saved_errno = errno;

	if (!start->pid) {
		start->pid = getpid();
		start->unix_ns = clock_ns(CLOCK_REALTIME);
		start->ns = now_ns();
		start->tick = read_tick();
	}
	if (start->output || !pmcgate__setting("PMCGATE_OUTPUT"))
		return;
	start->output = copy_of(pmcgate__setting("PMCGATE_OUTPUT"));
	start->directory = getcwd(NULL, 0);
	start->launch = launch_from_environment();
	start->launch.job = copy_of(start->launch.job);
	start->launch.step = copy_of(start->launch.step);
	start->run = identify_run();
	pmcgate_host();
	errno = saved_errno;
}

int pmcgate__start_path(char **path)
{
	const struct start *start = &pmcgate__start;
	char *name;
	int err = pmcgate__path_expand(start->output, &start->launch, &name);

	*path = name;
	if (err || *name == '/' || !start->directory)
		return err;
	if (asprintf(path, "%s/%s", start->directory, name) < 0) {
		*path = NULL;
		err = fail_memory();
	}
	free(name);
	return err;
}
