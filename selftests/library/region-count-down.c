// SPDX-License-Identifier: GPL-2.0
/*
 * region-count-down N THREADS SLEEP_MS: in one region, each thread executes 2 x N instructions
 * and sleeps. Prints the region's instructions and their status.
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/support.h"

#define MAX_THREADS 64

static unsigned long steps, pause_ms;

static void *count_down(void *unused)
{
	unsigned long left = steps;

	works(pmcgate_region_begin("work"));
	asm volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
	usleep(pause_ms * 1000);
	works(pmcgate_region_end("work"));
	return unused;
}

int main(int argc, char **argv)
{
	unsigned long nr_threads = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
	pthread_t threads[MAX_THREADS];
	struct pmcgate_count count;

	if (!nr_threads || nr_threads > MAX_THREADS)
		return EXIT_FAILURE;
	steps = strtoul(argv[1], NULL, 10);
	pause_ms = strtoul(argv[3], NULL, 10);
	for (size_t i = 0; i < nr_threads; i++)
		if (pthread_create(&threads[i], NULL, count_down, NULL))
			return EXIT_FAILURE;
	for (size_t i = 0; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
	works(pmcgate_region_count("work", "instructions", &count));
	printf("%" PRIu64 " %s\n", count.value, pmcgate_status_name(count.status));
	return EXIT_SUCCESS;
}
