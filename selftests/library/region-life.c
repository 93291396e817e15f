// SPDX-License-Identifier: GPL-2.0
/*
 * region-life ACTION...: does what real programs do around their regions, in that order.
 * An action is a name from the table below, and for some a number, as in calls=5.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/seccomp.h>

#include "lib/support.h"

static long late_calls;

static void call(const char *name)
{
	must(pmcgate_region_begin(name));
	must(pmcgate_region_end(name));
}

static void calls(long count)
{
	while (count--)
		call("work");
}

static void regions(long count)
{
	char name[32];

	while (count--) {
		snprintf(name, sizeof(name), "region %ld", count);
		call(name);
	}
}

/* Until standard input ends. */
static void read_input(long unused)
{
	(void)unused;
	while (getchar() != EOF)
		;
}

static void rest_ms(long ms)
{
	sleep_ms(ms);
}

/* Prints how many there were, and how many writes the process has made. */
static void calls_for_ms(long ms)
{
	uint64_t end_ns = now_ns() + ms * NS_PER_MS;
	long count = 0;
	char line[64];
	FILE *io;

	for (; now_ns() < end_ns; count++) {
		call("work");
		usleep(1000);
	}
	printf("calls: %ld\n", count);
	io = fopen("/proc/self/io", "re");
	while (io && fgets(line, sizeof(line), io))
		if (!strncmp(line, "syscw", strlen("syscw")))
			fputs(line, stdout);
	if (io)
		fclose(io);
	fflush(stdout);
}

/* Each has a getppid() inside, for strace to show. */
static void marked_calls(long count)
{
	while (count--) {
		must(pmcgate_region_begin("work"));
		getppid();
		must(pmcgate_region_end("work"));
	}
}

static void in_exit_handler(void)
{
	call("handler");
}

static void __attribute__((destructor)) in_destructor(void)
{
	for (long i = 0; i < late_calls; i++)
		call("destructor");
}

static void late(long count)
{
	late_calls = count;
	must(-atexit(in_exit_handler));
}

static void wander(long unused)
{
	(void)unused;
	must(chdir("/"));
	must(setenv("PMCGATE_OUTPUT", "/tmp/elsewhere.json", 1));
	must(setenv("SLURM_JOB_ID", "666", 1));
	must(unsetenv("SLURM_PROCID"));
	closefrom(STDERR_FILENO + 1);
}

/* As a daemon does. The lowest numbers must be the program's at every moment. */
static void reopen_for_ms(long ms)
{
	for (uint64_t end_ns = now_ns() + ms * NS_PER_MS; now_ns() < end_ns;) {
		call("work");
		closefrom(STDERR_FILENO + 1);
		for (int i = 0; i < 100; i++) {
			int fd = open("own-file", O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

			if (fd != STDERR_FILENO + 1 || close(fd))
				errx(EXIT_FAILURE, "got descriptor %d", fd);
		}
	}
}

static void jail(long uid)
{
	must(chroot("/proc"));
	must(setuid(uid));
}

static void confine(long unused)
{
	(void)unused;
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	filter_syscall(SYS_clone, SECCOMP_RET_KILL_PROCESS);
	filter_syscall(SYS_clone3, SECCOMP_RET_KILL_PROCESS);
}

static void *one_call(void *unused)
{
	calls(1);
	return unused;
}

static void threads(long count)
{
	pthread_t thread;

	while (count--) {
		must(-pthread_create(&thread, NULL, one_call, NULL));
		pthread_join(thread, NULL);
	}
}

/* The children do the remaining actions, all at once. */
static void workers(long count)
{
	pid_t children[count];

	for (long i = 0; i < count; i++) {
		children[i] = spawn();
		if (!children[i])
			return;
	}
	for (long i = 0; i < count; i++)
		must(-reap(children[i]));
	exit(EXIT_SUCCESS);
}

static void failed_vfork(long unused)
{
	pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

	if (!child)
		exit((int)unused); /* NOLINT: wrong, and common in real programs */
	must(-reap(child));
}

static void flush(long unused)
{
	(void)unused;
	must(pmcgate_region_flush());
}

static void wait_for_signal(long unused)
{
	(void)unused;
	pause();
}

static void leave_main(long unused)
{
	(void)unused;
	printf("still buffered");
	pthread_exit(NULL);
}

static void exit_now(long status)
{
	_exit((int)status);
}

static void die_of(long number)
{
	kill(getpid(), (int)number);
}

static const struct {
	const char *name;
	void (*act)(long number);
} actions[] = {
	{ "calls", calls }, { "regions", regions }, { "calls-for-ms", calls_for_ms },
	{ "marked-calls", marked_calls }, { "flush", flush },
	{ "sleep-ms", rest_ms }, { "pause", wait_for_signal }, { "late", late },
	{ "wander", wander }, { "reopen-for-ms", reopen_for_ms }, { "jail", jail },
	{ "confine", confine }, { "threads", threads }, { "workers", workers },
	{ "vfork", failed_vfork }, { "pthread_exit", leave_main }, { "_exit", exit_now },
	{ "signal", die_of }, { "read", read_input },
};

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *name = strsep(&argv[i], "=");
		size_t k = 0;

		while (strcmp(name, actions[k].name) != 0)
			if (++k == ARRAY_SIZE(actions))
				errx(EXIT_FAILURE, "no action is named %s", name);
		actions[k].act(argv[i] ? strtol(argv[i], NULL, 10) : 0);
	}
	return EXIT_SUCCESS;
}
