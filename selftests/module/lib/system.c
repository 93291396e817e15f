// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <linux/pmcgate.h>

#include "system.h"

/* Shared, because the test that changes a setting may crash before it is put back. */
static struct {
	size_t nr;
	struct {
		char path[128], text[32];
	} entry[16];
} *changed;

static __attribute__((constructor)) void share_settings(void)
{
	changed = allocate_shared(sizeof(*changed));
}

int must_succeed(long result, const char *call, const char *file, int line)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s:%d: %s gave %ld: %s", file, line, call, result,
		     strerror(result == -1 ? errno : (int)-result));
	return (int)result;
}

void *allocate(size_t nr, size_t size)
{
	void *memory = calloc(nr, size);

	if (!memory)
		err(EXIT_FAILURE, "calloc");
	return memory;
}

void *allocate_shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	return memory;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void sleep_ms(unsigned int ms)
{
	usleep(ms * 1000);
}

uid_t become(uid_t uid)
{
	uid_t former = geteuid();
	struct stat device;

	must(setresuid(ROOT, ROOT, ROOT));
	if (uid != ROOT && !stat(PMCGATE_DEVICE, &device))
		must(setresgid(device.st_gid, device.st_gid, ROOT));
	must(setresuid(uid, uid, ROOT));
	return former;
}

void pin(int cpu)
{
	cpu_set_t cpus;

	memset(&cpus, cpu == ALL_CPUS ? 0xff : 0, sizeof(cpus));
	if (cpu != ALL_CPUS)
		CPU_SET(cpu, &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus));
}

void keep_cpu(bool keep)
{
	const struct sched_param priority = { keep };
	uid_t former = become(ROOT);

	must(sched_setscheduler(0, keep ? SCHED_FIFO : SCHED_OTHER, &priority));
	become(former);
}

int open_as(uid_t uid, int mode, int cpu)
{
	uid_t former = become(uid);
	cpu_set_t cpus;
	int fd;

	must(sched_getaffinity(0, sizeof(cpus), &cpus));
	pin(cpu);
	fd = must(open(PMCGATE_DEVICE, mode | O_CLOEXEC));
	must(sched_setaffinity(0, sizeof(cpus), &cpus));
	become(former);
	return fd;
}

pid_t spawn(void)
{
	return must(fork());
}

/* The harness has made this process the leader of the test's group. */
void kill_leftovers(void)
{
	must(setpgid(0, getpgid(getppid())));
	if (!eventually(kill(-getpid(), SIGKILL) < 0))
		errx(EXIT_FAILURE, "a process of the test does not die");
}

int reap(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int kill_and_reap(pid_t child)
{
	uid_t former = become(ROOT);

	must(kill(child, SIGKILL));
	become(former);
	return reap(child);
}

/* The result lasts until the next call but three. */
const char *format(const char *pattern, ...)
{
	static char buffers[4][256];
	static unsigned int turn;
	char *buffer = buffers[turn++ % ARRAY_SIZE(buffers)];
	va_list arguments;

	va_start(arguments, pattern);
	vsnprintf(buffer, sizeof(buffers[0]), pattern, arguments);
	va_end(arguments);
	return buffer;
}

/* Without its last newline. The result lasts until the next call. */
const char *read_text(const char *path)
{
	static char text[4096];
	uid_t former = become(ROOT);
	int fd = open(path, O_RDONLY), length;

	if (fd < 0)
		err(EXIT_FAILURE, "%s", path);
	length = must(read(fd, text, sizeof(text) - 1));
	text[length - (length && text[length - 1] == '\n')] = '\0';
	close(fd);
	become(former);
	return text;
}

long read_number(const char *path)
{
	return strtol(read_text(path), NULL, 0);
}

int write_text(const char *path, const char *text)
{
	uid_t former = become(ROOT);
	int fd = open(path, O_WRONLY);
	int ret = fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;

	if (fd >= 0)
		close(fd);
	become(former);
	return ret;
}

void change_setting(const char *path, const char *text)
{
	size_t i = 0;

	while (i < changed->nr && strcmp(changed->entry[i].path, path) != 0)
		i++;
	if (i == ARRAY_SIZE(changed->entry))
		errx(EXIT_FAILURE, "too many changed settings");
	if (i == changed->nr) {
		snprintf(changed->entry[i].path, sizeof(changed->entry[i].path), "%s", path);
		snprintf(changed->entry[i].text, sizeof(changed->entry[i].text), "%ld",
			 read_number(path));
		changed->nr++;
	}
	must(write_text(path, text));
}

void set_online(int cpu, bool online)
{
	change_setting(format("/sys/devices/system/cpu/cpu%d/online", cpu), online ? "1" : "0");
}

void restore_settings(void)
{
	while (changed->nr) {
		changed->nr--;
		must(write_text(changed->entry[changed->nr].path,
				changed->entry[changed->nr].text));
	}
}

void run_command(const char *const argv[])
{
	pid_t child = spawn();

	if (!child) {
		become(ROOT);
		execvp(argv[0], (char *const *)argv);
		err(EXIT_FAILURE, "%s", argv[0]);
	}
	if (reap(child))
		errx(EXIT_FAILURE, "%s failed", argv[0]);
}
