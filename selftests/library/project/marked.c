// SPDX-License-Identifier: GPL-2.0
/*
 * A program that knows only LIKWID: two threads warm up, reset, and work. Each prints its calls
 * and events. With an argument, only the first thread resets.
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <likwid-marker.h>

static void work(const char *order)
{
	LIKWID_MARKER_START("work");
#pragma omp barrier
#pragma omp master
	if (system(order)) /* NOLINT(cert-env33-c): as a user's program might */
		abort();
#pragma omp barrier
	LIKWID_MARKER_STOP("work");
#pragma omp barrier
}

int main(int argc, char **argv)
{
	(void)argv;
	LIKWID_MARKER_INIT;
	NVMON_MARKER_INIT;
#pragma omp parallel num_threads(2)
	{
		double events[4] = { 0 }, seconds = 0;
		int nr_events = 4, calls = 0;

		LIKWID_MARKER_THREADINIT;
		LIKWID_MARKER_REGISTER("work");
		work("modelctl traffic 0.0.1 777 777");
		if (argc == 1 || !omp_get_thread_num()) {
			LIKWID_MARKER_RESET("work");
		}
#pragma omp barrier
		work("modelctl traffic 0.0.1 3000 1000");
		LIKWID_MARKER_GET("work", &nr_events, events, &seconds, &calls);
		printf("%d calls, %d events, %s\n", calls, nr_events,
		       seconds > 0 && events[0] > 0 ? "counted" : "not counted");
	}
	LIKWID_MARKER_SWITCH;
	LIKWID_MARKER_CLOSE;
	_exit(fflush(stdout));
}
