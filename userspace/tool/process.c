// SPDX-License-Identifier: MIT
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process.h"

#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127
#define EXIT_SIGNALLED	128
#define STUCK_SECONDS	3

static sigset_t inherited_mask;
static sigset_t awaited;
static volatile sig_atomic_t told_to_stop;

static volatile struct {
	pid_t pid;		/* 0 once it has ended */
	int status;
	bool told_to_end;	/* since child_wait() last said so */
	bool unwanted;		/* so we do not outlast it for a reader that never reads */
} child;

uint64_t next_deadline(uint64_t deadline, uint64_t period)
{
	uint64_t now = now_ns();

	return deadline + period + (now > deadline ? (now - deadline) / period * period : 0);
}

struct unit_set *own_cpus(void)
{
	cpu_set_t mask[MAX_UNITS / CPU_SETSIZE];
	struct unit_set *cpus = zalloc(1, sizeof(*cpus));

	if (sched_getaffinity(0, sizeof(mask), mask))
		die("cannot tell which CPUs are allowed: %s", strerror(errno));
	for (size_t cpu = 0; cpu < MAX_UNITS; cpu++)
		cpus->has[cpu] = CPU_ISSET_S(cpu, sizeof(mask), mask);
	return cpus;
}

void leave_isolated_cpus(void)
{
	FILE *file = fopen("/sys/devices/system/cpu/nohz_full", "re");
	struct unit_set *cpus = own_cpus(), *isolated = zalloc(1, sizeof(*isolated));
	cpu_set_t mask[MAX_UNITS / CPU_SETSIZE] = {};
	char *list = NULL;

	if (file && fscanf(file, "%m[0-9,-]", &list) == 1 && !parse_units(list, isolated)) {
		for (size_t cpu = 0; cpu < MAX_UNITS; cpu++)
			if (cpus->has[cpu] && !isolated->has[cpu])
				CPU_SET_S(cpu, sizeof(mask), mask);
		/* The kernel refuses an empty mask. */
		(void)sched_setaffinity(0, sizeof(mask), mask);
	}
	if (file)
		(void)fclose(file);
	free(list);
	free(isolated);
	free(cpus);
}

void signals_init(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, &inherited_mask);
}

/* Returns false at the deadline. */
static bool await_signal(uint64_t deadline, siginfo_t *info)
{
	do {
		uint64_t now = now_ns();
		uint64_t left = deadline > now ? deadline - now : 0;
		struct timespec timeout = { (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) };

		if (sigtimedwait(&awaited, info, deadline == NEVER ? NULL : &timeout) > 0)
			return true;
	} while (errno == EINTR && !told_to_stop);
	return false;
}

/* The alarm breaks a write to a pipe that nobody reads. */
static void on_stop(int number)
{
	(void)number;
	told_to_stop = 1;
	alarm(STUCK_SECONDS);
}

static const struct sigaction break_write = { .sa_handler = on_stop };

void stop_signals_hold(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = on_stop, .sa_flags = SA_RESTART }, old;

	sigaction(SIGALRM, &break_write, NULL);
	sigemptyset(&awaited);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		/* As under nohup. */
		if (signals[i] == SIGHUP && !sigaction(SIGHUP, NULL, &old) && old.sa_handler == SIG_IGN)
			continue;
		sigaction(signals[i], &action, NULL);
		sigaddset(&awaited, signals[i]);
	}
}

bool stop_requested(uint64_t deadline)
{
	siginfo_t info;

	if (!told_to_stop && await_signal(deadline, &info))
		on_stop(info.si_signo);
	return told_to_stop;
}

/*
 * Also a handler, so that the command is served while we are stuck in a write.
 * Never runs twice at once.
 */
static void on_signal(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno, status;
	/* The terminal has sent its keys' signals to the command too. */
	bool has_it = (number == SIGINT || number == SIGQUIT) && info->si_code == SI_KERNEL;

	(void)context;
	if (number == SIGCHLD) {
		if (child.pid && waitpid(child.pid, &status, WNOHANG) > 0) {
			child.status = WIFEXITED(status) ? WEXITSTATUS(status) :
							   EXIT_SIGNALLED + WTERMSIG(status);
			child.pid = 0;
		}
	} else if (child.pid && !has_it && !(number == SIGABRT && info->si_pid == getpid())) {
		kill(child.pid, number);
	}
	child.told_to_end |= number == SIGTERM || number == SIGXCPU;
	child.unwanted |= child.told_to_end || number == SIGINT;
	if (child.unwanted && !child.pid) {
		sigaction(SIGALRM, &break_write, NULL);
		alarm(STUCK_SECONDS);
	}
	errno = saved_errno;
}

void child_start(char **argv)
{
	/* Job control, and our own faults. Every other signal is passed on. */
	static const int own[] = {
		SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH, SIGPIPE, SIGXFSZ, SIGSEGV, SIGBUS,
		SIGFPE, SIGILL, SIGTRAP, SIGSYS,
	};
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART };
	static volatile int error;
	pid_t pid, self = getpid();

	/* If it were ignored, the status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	sigfillset(&awaited);
	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		sigdelset(&awaited, own[i]);
	sigprocmask(SIG_BLOCK, &awaited, NULL);

	/* posix_spawnp() would not run a script that lacks a #! line, as env and shells do. */
	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	pid = vfork();
	if (!pid) {
		/* SIGKILL is the one signal that we cannot pass on, so the kernel does. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != self)
			_exit(EXIT_SIGNALLED + SIGKILL);
		sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
		execvp(argv[0], argv);
		error = errno;
		_exit(EXIT_NOT_FOUND);
	}
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	if (pid < 0)
		die("cannot start a process: %s", strerror(errno));
	if (error) {
		complain("cannot run '%s': %s", argv[0], strerror(error));
		exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	}
	child.pid = pid;

	/* Only now, so that the command inherits what was ignored. */
	action.sa_mask = awaited;
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&awaited, number))
			sigaction(number, &action, NULL);
	sigprocmask(SIG_UNBLOCK, &awaited, NULL);
}

enum child_news child_wait(uint64_t deadline)
{
	enum child_news news;
	siginfo_t info;

	sigprocmask(SIG_BLOCK, &awaited, NULL);
	while (child.pid && !child.told_to_end && await_signal(deadline, &info))
		on_signal(info.si_signo, &info, NULL);
	news = !child.pid ? CHILD_ENDED : child.told_to_end ? CHILD_TOLD_TO_END : CHILD_RUNS;
	child.told_to_end = false;
	sigprocmask(SIG_UNBLOCK, &awaited, NULL);
	return news;
}

int child_finish(void)
{
	while (child_wait(NEVER) != CHILD_ENDED)
		;
	return child.status;
}
