// SPDX-License-Identifier: GPL-2.0
/*
 * flop-load [-t THREADS] [-u] PHASE...: a program whose FLOPs and traffic are known, because it
 * orders them from the model, evenly, while it keeps its CPU busy.
 *
 * A PHASE is REGION,MS,LINES[,EVENT=COUNT]... It lasts MS milliseconds, in a region unless REGION
 * is "-". Each channel gets LINES lines: three reads to a write. Each thread counts COUNT of
 * each EVENT. With -u, only the first thread enters the regions, as around a parallel loop.
 */
#include <err.h>
#include <pmcgate.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../userspace/common/base.h"
#include "model.h"

#define MAX_PHASES	64
#define MAX_ORDERS	8
#define MAX_THREADS	16
#define STEP_NS		(NS_PER_MS / 4)

struct phase {
	const char *region;
	uint64_t steps;
	uint64_t lines;
	size_t nr_orders;
	unsigned int events[MAX_ORDERS];
	uint64_t counts[MAX_ORDERS];
};

static struct phase phases[MAX_PHASES];
static size_t nr_phases;
static bool first_alone;
static pthread_barrier_t barrier;
static cpu_set_t allowed;

static uint64_t number(char **text)
{
	const char *word = strsep(text, ",=");
	char *end = "";
	double value = word ? strtod(word, &end) : -1;

	if (value < 0 || *end)
		errx(2, "a phase is REGION,MS,LINES[,EVENT=COUNT]...");
	return (uint64_t)value;
}

static void parse_phase(char *text, struct phase *phase)
{
	phase->region = strsep(&text, ",");
	if (!strcmp(phase->region, "-"))
		phase->region = NULL;
	phase->steps = number(&text) * NS_PER_MS / STEP_NS ?: 1;
	phase->lines = number(&text);
	for (; text && phase->nr_orders < MAX_ORDERS; phase->nr_orders++) {
		phase->events[phase->nr_orders] = (unsigned int)number(&text);
		phase->counts[phase->nr_orders] = number(&text);
	}
}

/* The part of @total that falls between two steps. */
static uint64_t part(const struct phase *phase, uint64_t total, uint64_t from, uint64_t to)
{
	return total * to / phase->steps - total * from / phase->steps;
}

static void run_phase(const struct phase *phase, int cpu, bool with_traffic)
{
	uint64_t start_ns = now_ns(), done = 0;

	while (done < phase->steps) {
		uint64_t due = (now_ns() - start_ns) / STEP_NS, writes;

		due = due < phase->steps ? due : phase->steps;
		if (due == done)
			continue;
		for (size_t i = 0; i < phase->nr_orders; i++)
			if (model_add_events(cpu, phase->events[i], part(phase, phase->counts[i], done, due)))
				errx(1, "this is not the emulator");
		writes = part(phase, phase->lines / 4, done, due);
		if (with_traffic)
			model_order(MODEL_ALL, MODEL_ALL, MODEL_ALL,
				    part(phase, phase->lines - phase->lines / 4, done, due), writes);
		done = due;
	}
	if (with_traffic)
		model_wait();
}

/* Events are ordered for a CPU, so thread n stays on the nth that is allowed. */
static int pin(size_t thread)
{
	cpu_set_t one;
	int cpu = -1;

	for (size_t seen = 0; seen <= thread % (size_t)CPU_COUNT(&allowed);) {
		cpu++;
		seen += !!CPU_ISSET(cpu, &allowed);
	}
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		err(1, "sched_setaffinity");
	return cpu;
}

static void *run_thread(void *argument)
{
	size_t thread = *(size_t *)argument;
	int cpu = pin(thread);

	for (const struct phase *phase = phases; phase < phases + nr_phases; phase++) {
		bool enters = phase->region && !(first_alone && thread);

		if (enters)
			pmcgate_region_begin(phase->region);
		pthread_barrier_wait(&barrier);
		run_phase(phase, cpu, !thread);
		pthread_barrier_wait(&barrier);
		if (enters)
			pmcgate_region_end(phase->region);
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	size_t nr_threads = 1, numbers[MAX_THREADS] = { 0 };
	pthread_t threads[MAX_THREADS];
	int first = 1;

	if (first + 1 < argc && !strcmp(argv[first], "-t")) {
		nr_threads = number(&argv[first + 1]);
		first += 2;
	}
	first_alone = first < argc && !strcmp(argv[first], "-u");
	first += first_alone;
	if (!nr_threads || nr_threads > MAX_THREADS || first == argc || argc - first > MAX_PHASES)
		errx(2, "usage: flop-load [-t THREADS] [-u] PHASE...");
	while (first < argc)
		parse_phase(argv[first++], &phases[nr_phases++]);

	sched_getaffinity(0, sizeof(allowed), &allowed);
	pthread_barrier_init(&barrier, NULL, (unsigned int)nr_threads);
	for (size_t i = 1; i < nr_threads; i++) {
		numbers[i] = i;
		if (pthread_create(&threads[i], NULL, run_thread, &numbers[i]))
			errx(1, "cannot start a thread");
	}
	run_thread(&numbers[0]);
	for (size_t i = 1; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
