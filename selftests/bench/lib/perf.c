// SPDX-License-Identifier: GPL-2.0
/* DRAM traffic through perf_event_open: one group for each box, since a group cannot span two. */
#include <glob.h>
#include <libgen.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"

#define PMUS		"/sys/bus/event_source/devices/"
#define MAX_BOXES	256
#define UMASK_SHIFT	8

enum { READS, WRITES, FLOWS };

/* Linux's names for them, on Xeons, on client parts and on Nehalem. */
static const char *const event_names[][FLOWS] = {
	{ "cas_count_read", "cas_count_write" },
	{ "data_reads", "data_writes" },
	{ "qmc_normal_reads_any", "qmc_writes_full_any" },
};

static __thread struct box {
	int cpu;
	uint32_t type;
	uint64_t config[FLOWS];
	int event[FLOWS];
} boxes[MAX_BOXES], *boxes_end;

static const char *first_line(const char *directory, const char *name)
{
	static __thread char text[256];
	FILE *file;

	(void)snprintf(text, sizeof(text), "%s/%s", directory, name);
	file = fopen(text, "re");
	check_call(file && fgets(text, sizeof(text), file), name);
	(void)fclose(file);
	return text;
}

static uint64_t term(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? strtoull(found + strlen(key), NULL, 0) : 0;
}

/* AMD's driver names no events. These count CAS commands that read, and that write. */
static const uint64_t umc_events[FLOWS] = { 0x10a, 0x20a };

/* @names is NULL for one of AMD's memory controllers. */
static void add_boxes(const char *events, const char *const *names)
{
	struct box box = { .type = term(first_line(events, "../type"), "") };

	for (int flow = 0; flow < FLOWS; flow++) {
		const char *text = names ? first_line(events, names[flow]) : "";

		box.config[flow] = !names ? umc_events[flow] :
				   term(text, "event=") | term(text, "umask=") << UMASK_SHIFT;
	}
	/* One CPU of each socket, as in "0,16" or "0-1". */
	for (const char *at = first_line(events, "../cpumask"); *at;) {
		char *end;
		long first = strtol(at, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		for (box.cpu = (int)first; box.cpu <= last; box.cpu++) {
			if (boxes_end == boxes + MAX_BOXES)
				fail("perf", "too many boxes");
			*boxes_end++ = box;
		}
		at = end + !!*end;
	}
}

static void add_matching_boxes(const char *pattern, const char *const *names)
{
	glob_t found;

	if (boxes_end != boxes || glob(pattern, 0, NULL, &found))
		return;
	for (size_t path = 0; path < found.gl_pathc; path++)
		add_boxes(dirname(found.gl_pathv[path]), names);
	globfree(&found);
}

static void find_boxes(void)
{
	boxes_end = boxes;
	for (size_t i = 0; i < ARRAY_SIZE(event_names); i++) {
		char pattern[128];

		(void)snprintf(pattern, sizeof(pattern), PMUS "uncore*/events/%s",
			       event_names[i][READS]);
		add_matching_boxes(pattern, event_names[i]);
	}
	add_matching_boxes(PMUS "amd_umc_*/format/event", NULL);
	if (boxes_end == boxes)
		unavailable("this kernel's perf has no DRAM events here");
}

static void open_boxes(void)
{
	for (struct box *box = boxes; box < boxes_end; box++) {
		for (int flow = 0; flow < FLOWS; flow++) {
			struct perf_event_attr attr = {
				.size = sizeof(attr), .type = box->type,
				.config = box->config[flow], .read_format = PERF_FORMAT_GROUP,
			};

			box->event[flow] = (int)syscall(SYS_perf_event_open, &attr, -1, box->cpu,
							flow == READS ? -1 : box->event[READS], 0);
			if (box->event[flow] < 0 && errno == EACCES)
				unavailable("it needs root");
			check_call(box->event[flow] >= 0, "perf_event_open");
		}
	}
}

static void prepare_boxes(void)
{
	find_boxes();
	open_boxes();
}

static void read_boxes(void)
{
	uint64_t group[1 + FLOWS];

	for (const struct box *box = boxes; box < boxes_end; box++)
		check_call(read(box->event[READS], group, sizeof(group)) == sizeof(group), "read");
}

static void open_read_close(void)
{
	open_boxes();
	read_boxes();
	for (const struct box *box = boxes; box < boxes_end; box++) {
		close(box->event[WRITES]);
		close(box->event[READS]);
	}
}

WAY(perf_dram, "perf group reads", prepare_boxes, read_boxes);
WAY(perf_dram_first, "perf: open, read, close", find_boxes, open_read_close);
