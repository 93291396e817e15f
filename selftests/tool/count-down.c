// SPDX-License-Identifier: GPL-2.0
/*
 * count-down N [THREADS]: each thread executes 2 x N instructions, beside those of starting
 * and ending.
 */
#include <pthread.h>
#include <stdlib.h>

#define MAX_THREADS 1024

static void *count_down(void *steps)
{
	unsigned long left = *(unsigned long *)steps;

	asm volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
	return NULL;
}

int main(int argc, char **argv)
{
	unsigned long steps = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	unsigned long nr_threads = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
	pthread_t threads[MAX_THREADS];

	if (!steps || nr_threads > MAX_THREADS)
		return EXIT_FAILURE;
	for (size_t i = 1; i < nr_threads; i++)
		if (pthread_create(&threads[i], NULL, count_down, &steps))
			return EXIT_FAILURE;
	count_down(&steps);
	for (size_t i = 1; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
	return EXIT_SUCCESS;
}
