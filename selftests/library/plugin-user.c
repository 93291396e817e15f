// SPDX-License-Identifier: GPL-2.0
/*
 * plugin-user PLUGIN: loads it three times. Each time a thread uses it and outlives it, and
 * the program forks. It prints the first free descriptor after each round, and exits with 43.
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/support.h"

static pthread_barrier_t step;
static int (*work)(void);

static void *outlive(void *unused)
{
	must(work());
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	return unused;
}

int main(int argc, char **argv)
{
	closefrom(STDERR_FILENO + 1);
	pthread_barrier_init(&step, NULL, 2);
	for (int round = 0; round < 3 && argc > 1; round++) {
		void *plugin = dlopen(argv[1], RTLD_NOW);
		pthread_t thread;
		pid_t child;
		int fd;

		if (!plugin)
			errx(EXIT_FAILURE, "%s", dlerror());
		work = dlsym(plugin, "plugin_work");
		must(work());
		must(-pthread_create(&thread, NULL, outlive, NULL));
		pthread_barrier_wait(&step);
		dlclose(plugin);
		pthread_barrier_wait(&step);
		pthread_join(thread, NULL);

		child = spawn();
		if (!child)
			_exit(EXIT_SUCCESS);
		fd = dup(STDIN_FILENO);
		printf("child %d, descriptor %d, %s\n", reap(child), fd,
		       dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) ? "loaded" : "unloaded");
		close(fd);
	}
	return 43;
}
