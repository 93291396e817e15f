// SPDX-License-Identifier: GPL-2.0
/* agent PORT: a guest's process 1, which runs what the host asks and sends back the results. */
#include <argz.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <poll.h>
#include <pty.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "wire.h"

#define CHUNK 32768

struct request {
	const char *user, *cpus, *directory;
	bool terminal;
	char **command;
};

static struct job {
	pid_t pid;
	uint32_t channel;
	int streams[2];
} jobs[WIRE_MAX_JOBS];

/* The body sees each slot as "job". */
#define for_each_job() for (struct job *job = jobs; job < jobs + WIRE_MAX_JOBS; job++)

static struct wire_frame in, out;
static int port;

/* The port fails when the host has gone or the guest reboots. To exit then would be a kernel panic. */
static void wait_for_the_end(void)
{
	for (;;)
		pause();
}

static void reply(uint32_t channel, enum wire_type type, uint32_t value, uint32_t size)
{
	out.channel = channel;
	out.type = type;
	out.value = value;
	out.size = size;
	if (!wire_send(port, &out))
		wait_for_the_end();
}

/* Variables are set only in the child, so that they do not reach later commands. */
static struct request parse(int argc, char **argv, bool set_variables)
{
	struct request request = { .user = "alice", .directory = "/" };
	int option;

	optind = 0;
	while ((option = getopt(argc, argv, WIRE_OPTIONS)) != -1) {
		if (option == 'u')
			request.user = optarg;
		else if (option == 'c')
			request.cpus = optarg;
		else if (option == 'C')
			request.directory = optarg;
		else if (option == 't')
			request.terminal = true;
		else if (option == 'e' && set_variables)
			putenv(optarg);
	}
	request.command = argv + optind;
	return request;
}

static void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || !write_all(fd, text, strlen(text)))
		err(WIRE_FAILED, "writing %s to %s", text, path);
	close(fd);
}

static void enter_cpuset(const char *cpus)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/fs/cgroup/cpus-%s", cpus);
	if ((mkdir(path, 0755) && errno != EEXIST) || chdir(path))
		err(WIRE_FAILED, "%s", path);
	write_file("cpuset.cpus", cpus);
	write_file("cgroup.procs", "0");
}

static void become(const char *name)
{
	const struct passwd *user = getpwnam(name);

	if (!user)
		errx(WIRE_FAILED, "no user %s", name);
	setenv("USER", name, 0);
	setenv("HOME", user->pw_dir, 0);
	if (initgroups(name, user->pw_gid) || setgid(user->pw_gid) || setuid(user->pw_uid))
		err(WIRE_FAILED, "becoming %s", name);
}

static void execute(struct request request, int output, int errors)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	dup2(request.terminal ? output : open("/dev/null", O_RDONLY), STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	closefrom(STDERR_FILENO + 1);
	/* So that any user can open /dev/stdout and /dev/stderr. */
	fchmod(STDOUT_FILENO, 0666);
	fchmod(STDERR_FILENO, 0666);
	if (request.terminal) {
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
		setenv("TERM", "xterm", 0);
	}
	if (request.cpus)
		enter_cpuset(request.cpus);
	if (chdir(request.directory))
		err(WIRE_FAILED, "%s", request.directory);
	become(request.user);
	if (!request.command[0])
		errx(WIRE_FAILED, "no command");
	execvp(request.command[0], request.command);
	err(errno == ENOENT ? 127 : 126, "%s", request.command[0]);
}

static void start(void)
{
	const struct winsize window = { .ws_row = 24, .ws_col = 100 };
	int argc = (int)argz_count(in.data, in.size);
	char **argv = calloc(argc + 1, sizeof(*argv));
	int output[2], errors[2] = { -1, -1 };
	struct job *job = jobs;
	bool terminal;

	while (job->pid)
		if (++job == jobs + WIRE_MAX_JOBS)
			errx(1, "more than %d commands at once", WIRE_MAX_JOBS);
	if (!argv)
		err(1, "calloc");
	argz_extract(in.data, in.size, argv);
	terminal = parse(argc, argv, false).terminal;
	if (terminal ? openpty(&output[0], &output[1], NULL, NULL, &window) : pipe(output) || pipe(errors))
		err(1, "streams for a command");

	*job = (struct job){ fork(), in.channel, { output[0], errors[0] } };
	if (job->pid < 0)
		err(1, "fork");
	if (!job->pid)
		execute(parse(argc, argv, true), output[1], terminal ? output[1] : errors[1]);
	close(output[1]);
	close(errors[1]);
	fcntl(output[0], F_SETFL, O_NONBLOCK);
	fcntl(errors[0], F_SETFL, O_NONBLOCK);
	free(argv);
	reply(job->channel, WIRE_STARTED, job->pid, 0);
}

static void close_stream(struct job *job, int stream)
{
	close(job->streams[stream]);
	job->streams[stream] = -1;
}

/* Returns whether there was anything to forward. */
static bool forward(struct job *job, int stream)
{
	ssize_t size = read(job->streams[stream], out.data, CHUNK);

	if (size > 0)
		reply(job->channel, WIRE_OUTPUT, STDOUT_FILENO + stream, size);
	else if (!size || errno != EAGAIN)
		close_stream(job, stream);
	return size > 0;
}

static void finish(struct job *job, int status)
{
	for (int stream = 0; stream < 2; stream++) {
		while (forward(job, stream))
			;
		close_stream(job, stream);
	}
	job->pid = 0;
	reply(job->channel, WIRE_EXIT, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), 0);
}

static void reap(int flags)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, flags)) > 0)
		for_each_job()
			if (job->pid == pid)
				finish(job, status);
}

static void serve(void)
{
	if (!wire_receive(port, &in))
		wait_for_the_end();
	if (in.type == WIRE_RUN) {
		start();
	} else if (in.type == WIRE_SWEEP) {
		kill(-1, SIGKILL);
		reap(0);
		reply(in.channel, WIRE_EXIT, 0, 0);
	} else {
		for_each_job()
			if (job->pid && job->channel == in.channel && kill(-job->pid, SIGKILL))
				kill(job->pid, SIGKILL);
	}
}

int main(int argc, char **argv)
{
	struct signalfd_siginfo info;
	sigset_t child_exit;
	int exits;

	if (argc != 2 || getpid() != 1)
		errx(1, "runs only as a guest's init");
	sigemptyset(&child_exit);
	sigaddset(&child_exit, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_exit, NULL);
	exits = signalfd(-1, &child_exit, SFD_NONBLOCK);
	port = open(argv[1], O_RDWR);
	/* Reads give end of file until the port is connected, whereas a write waits. */
	reply(0, WIRE_STARTED, 1, 0);

	for (;;) {
		struct pollfd fds[2 + 2 * WIRE_MAX_JOBS] = { { port, POLLIN, 0 }, { exits, POLLIN, 0 } };
		nfds_t n = 2;

		for_each_job()
			for (int stream = 0; job->pid && stream < 2; stream++)
				fds[n++] = (struct pollfd){ job->streams[stream], POLLIN, 0 };
		poll(fds, n, -1);

		n = 2;
		for_each_job()
			for (int stream = 0; job->pid && stream < 2; stream++)
				if (fds[n++].revents)
					forward(job, stream);
		if (fds[1].revents && read(exits, &info, sizeof(info)) > 0)
			reap(WNOHANG);
		if (fds[0].revents)
			serve();
	}
}
