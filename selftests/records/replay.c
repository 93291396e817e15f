// SPDX-License-Identifier: GPL-2.0
/*
 * replay FILE [FIRST LAST]: plays a recording of memory-controller counters on the model, in
 * real time, from sample FIRST to LAST. docs/emulator.md describes the file.
 */
#include <errno.h>
#include <error.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "model.h"

#define NS_PER_S	1000000000
#define COUNTER_MASK	((UINT64_C(1) << 48) - 1)
/* Each interval's traffic comes in this many parts, so that it is roughly steady. */
#define STEPS		16
/* A recorder stamps a whole sample once, so a clock that is short by less than this ran. */
#define STAMP_ERROR	0.1

struct reading {
	uint64_t reads, writes, clock;
};

struct sample {
	uint64_t number, tsc;
	struct reading channel[MODEL_MAX_CHANNELS];	/* as in model_machine.channel */
};

static struct model_machine machine;
static struct sample *samples;
static size_t nr_samples;

static void must(int err, const char *what)
{
	if (err)
		error(EXIT_FAILURE, -err, "%s", what);
}

/* A recording numbers a socket's channels from 0. */
static size_t channel_index(uint64_t socket, uint64_t channel)
{
	uint64_t left = channel;

	for (size_t i = 0; i < machine.channels; i++)
		if (machine.channel[i].socket == socket && !left--)
			return i;
	error(EXIT_FAILURE, 0, "this machine has no channel %" PRIu64 " in socket %" PRIu64, channel,
	      socket);
	return 0;
}

static void read_recording(const char *path)
{
	enum { NUMBER, TSC, SOCKET, CHANNEL, READS, WRITES, CLOCK, COLUMNS };
	FILE *file = fopen(path, "re");
	char line[256];

	if (!file || !fgets(line, sizeof(line), file))
		error(EXIT_FAILURE, errno, "cannot read %s", path);
	for (unsigned int number = 2; fgets(line, sizeof(line), file); number++) {
		uint64_t cell[COLUMNS];
		char *at = line, *end;

		if (*at == '\r' || *at == '\n')
			continue;
		for (int i = 0; i < COLUMNS; i++, at = end + (*end == ',')) {
			cell[i] = strtoull(at, &end, 10);
			if (end == at)
				error_at_line(EXIT_FAILURE, 0, path, number, "expected %d integers", COLUMNS);
		}
		if (!nr_samples || samples[nr_samples - 1].number != cell[NUMBER]) {
			samples = reallocarray(samples, nr_samples + 1, sizeof(*samples));
			if (!samples)
				error(EXIT_FAILURE, errno, "%s", path);
			samples[nr_samples++] = (struct sample){ .number = cell[NUMBER], .tsc = cell[TSC] };
		}
		samples[nr_samples - 1].channel[channel_index(cell[SOCKET], cell[CHANNEL])] =
			(struct reading){ cell[READS], cell[WRITES], cell[CLOCK] };
	}
	(void)fclose(file);
	if (nr_samples < 2)
		error(EXIT_FAILURE, 0, "%s has fewer than two samples", path);
}

static struct reading growth(const struct sample *end, size_t channel)
{
	const struct reading *to = &end->channel[channel], *from = &end[-1].channel[channel];

	return (struct reading){ (to->reads - from->reads) & COUNTER_MASK,
				 (to->writes - from->writes) & COUNTER_MASK,
				 (to->clock - from->clock) & COUNTER_MASK };
}

/* DRAM clocks for each TSC tick in an interval, on the socket's fastest channel. */
static double clock_ratio(const struct sample *end, int socket)
{
	uint64_t most = 0;

	for (size_t i = 0; i < machine.channels; i++)
		if ((socket == MODEL_ALL || socket == (int)machine.channel[i].socket) &&
		    growth(end, i).clock > most)
			most = growth(end, i).clock;
	return (double)most / (double)(end->tsc - end[-1].tsc);
}

static int compare_ratios(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median. */
static double nominal_ratio(void)
{
	double ratios[nr_samples - 1];

	for (size_t i = 1; i < nr_samples; i++)
		ratios[i - 1] = clock_ratio(&samples[i], MODEL_ALL);
	qsort(ratios, nr_samples - 1, sizeof(*ratios), compare_ratios);
	return ratios[(nr_samples - 1) / 2];
}

static uint64_t part(uint64_t whole, unsigned int step)
{
	return whole * (step + 1) / STEPS - whole * step / STEPS;
}

static void play_interval(const struct sample *end, double nominal)
{
	double ns = (double)(end->tsc - end[-1].tsc) * nominal / (double)machine.dram_hz * NS_PER_S;
	uint64_t step_ns = (uint64_t)ns / STEPS;

	for (int socket = 0; socket < (int)machine.sockets; socket++) {
		double asleep = 1 - clock_ratio(end, socket) / nominal;

		if (asleep <= STAMP_ERROR)
			continue;
		must(model_sleep(socket, (uint64_t)(ns * asleep)), "sleep");
		printf("sample %" PRIu64 ": socket %d sleeps for %.0f ms\n", end->number, socket,
		       ns * asleep / 1e6);
	}
	for (unsigned int step = 0; step < STEPS; step++) {
		for (size_t i = 0; i < machine.channels; i++) {
			const struct model_channel *at = &machine.channel[i];

			must(model_order((int)at->socket, (int)at->controller, (int)at->channel,
					 part(growth(end, i).reads, step),
					 part(growth(end, i).writes, step)), "traffic");
		}
		nanosleep(&(struct timespec){ (time_t)(step_ns / NS_PER_S), (long)(step_ns % NS_PER_S) },
			  NULL);
	}
}

int main(int argc, char **argv)
{
	uint64_t first = argc == 4 ? strtoull(argv[2], NULL, 10) : 0;
	uint64_t last = argc == 4 ? strtoull(argv[3], NULL, 10) : UINT64_MAX;
	double nominal;

	if (argc != 2 && argc != 4)
		error(EXIT_FAILURE, 0, "usage: replay FILE [FIRST LAST]");
	must(model_describe(&machine), "this is not an emulated machine");
	read_recording(argv[1]);
	nominal = nominal_ratio();
	for (size_t i = 1; i < nr_samples; i++)
		if (samples[i - 1].number >= first && samples[i].number <= last)
			play_interval(&samples[i], nominal);
	must(model_wait(), "traffic");
	return 0;
}
