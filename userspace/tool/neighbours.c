// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <dirent.h>
#include <pwd.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "neighbours.h"
#include "util.h"

#define WATCH_US	100000
#define MIN_BUSY_NS	(30 * (int64_t)NS_PER_MS)
#define MAX_LOOKS	5
#define MAX_NAMED	3
#define MINOR_PARTS	4	/* a process with less than this part of the busiest one's time is not named */

struct process {
	pid_t pid;
	int64_t start_ns;
	int64_t cpu_ns;		/* since then */
};

/* 0 if the process has gone. */
static int64_t cpu_time_ns(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		return 0;
	return time.tv_sec * (int64_t)NS_PER_S + time.tv_nsec;
}

static int busiest_first(const void *a, const void *b)
{
	return COMPARE(((const struct process *)b)->cpu_ns, ((const struct process *)a)->cpu_ns);
}

/* "COMMAND (USER)", or NULL. Its owner chose the command's name, so that is made harmless. */
static char *describe(pid_t pid)
{
	char path[32], command[32];
	const struct passwd *user;
	struct stat info;

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	if (!read_line(path, command, sizeof(command)))
		return NULL;
	*strrchr(path, '/') = '\0';
	if (stat(path, &info))
		return NULL;
	for (char *at = command; *at; at++)
		if (!isprint((unsigned char)*at))
			*at = '?';
	user = getpwuid(info.st_uid);
	return user ? text_of("%s (%s)", command, user->pw_name) :
		      text_of("%s (uid %u)", command, info.st_uid);
}

static struct process *list_processes(size_t *count)
{
	struct process *processes = NULL;
	DIR *directory = opendir("/proc");
	const struct dirent *entry;

	*count = 0;
	while (directory && (entry = readdir(directory))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && pid != getpid())
			*APPEND(processes, *count) = (struct process){ pid, cpu_time_ns(pid), 0 };
	}
	if (directory)
		closedir(directory);
	return processes;
}

char *neighbours_busiest(void)
{
	size_t count, named = 0;
	struct process *processes = list_processes(&count);
	char *text = NULL;
	int64_t least_ns;

	if (!processes)
		return NULL;
	/* The kernel updates a running process's time only at a timer tick, which may be long in coming. */
	for (int look = 0; look < MAX_LOOKS && processes[0].cpu_ns < MIN_BUSY_NS; look++) {
		usleep(WATCH_US);
		for (size_t i = 0; i < count; i++)
			processes[i].cpu_ns = cpu_time_ns(processes[i].pid) - processes[i].start_ns;
		qsort(processes, count, sizeof(*processes), busiest_first);
	}
	least_ns = MAX(MIN_BUSY_NS, processes[0].cpu_ns / MINOR_PARTS);
	for (size_t i = 0; i < count && named < MAX_NAMED && processes[i].cpu_ns >= least_ns; i++) {
		char *name = describe(processes[i].pid), *earlier = text;

		if (name && !(text && strstr(text, name))) {
			text = earlier ? text_of("%s, %s", earlier, name) : text_of("%s", name);
			free(earlier);
			named++;
		}
		free(name);
	}
	free(processes);
	return text;
}

char *neighbours_explain(struct load load, const char *who, const char *others)
{
	return text_of("%s had only %d%% of the node's busy CPU time, so the DRAM traffic is not its own: other work kept %.1f CPUs busy%s%s",
		       who, (int)(100 * (double)load.counted_ns / (double)load.busy_ns),
		       ((double)load.busy_ns - (double)load.counted_ns) / (double)load.window_ns,
		       others ? ", such as " : "", others ?: "");
}
