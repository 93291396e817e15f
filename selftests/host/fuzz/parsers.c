// SPDX-License-Identifier: GPL-2.0
/* libFuzzer target for the tool's parsers. Every input goes to all of them. */
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../../userspace/tool/report/analysis.h"
#include "../../../userspace/tool/report/chart.h"
#include "../../../userspace/tool/report/gather.h"
#include "../../../userspace/tool/report/nodes.h"
#include "../../../userspace/tool/report/programs.h"
#include "../../../userspace/tool/report/regions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_units(const char *text)
{
	struct unit_set set = { 0 }, again = { 0 };
	char *list;

	if (parse_units(text, &set))
		return;
	list = format_units(&set);
	assert(!parse_units(list, &again) && !memcmp(&set, &again, sizeof(set)));
	free(list);
}

static void try_registers(const char *text)
{
	struct register_word first, last;

	if (parse_registers(text, &first, &last))
		return;
	/* Nothing is trimmed or guessed: the word is what was typed. */
	if (first.name[0])
		assert(isalpha(*text) && !strncmp(text, first.name, strlen(first.name)));
	else
		assert(text[0] == '0' && strtoull(text, NULL, 16) == first.address);
}

static void try_numbers(const char *text)
{
	uint64_t value;

	if (!parse_interval(text, &value))
		assert(value >= MIN_INTERVAL_NS && value <= MAX_INTERVAL_NS &&
		       isalpha(text[strlen(text) - 1]));
	if (!parse_number(text, &value))
		assert(isdigit(*text) && isxdigit(text[strlen(text) - 1]));
}

static void check_host(const char *name)
{
	assert(*name && strlen(name) <= HOST_NAME_MAX && !strpbrk(name, "[], "));
}

static void try_results(const char *bytes, size_t size)
{
	struct out out = out_to_stdout((enum format)(size % (FORMAT_JSON + 1)));
	int fd = memfd_create("input", 0);
	struct summary *summaries;
	struct points points;
	size_t count;

	if (pwrite(fd, bytes, size, 0) != (ssize_t)size)
		abort();
	if (size & 2)
		merge_keep_steps_apart();
	gather_file(fd, "input", true);
	close(fd);
	gather_finish();
	steps_check_one_job();
	steps_check_one_run();
	programs_finish(size & 2);
	regions_finish(size & 2);
	summaries = merge_summaries(size & 1 ? PER_NODE : PER_SOCKET, &count);
	for (size_t i = 0; i < count; i++)
		assert(has_value(summaries[i].row.traffic.status) ||
		       summaries[i].row.traffic.total_bytes == PMCGATE_NO_VALUE);
	nodes_out(&out, summaries, count, !(size & 1));
	regions_out(&out);
	programs_out_events(&out);
	out_finish(&out);
	points = analysis_points(summaries, count);
	points_out(&out, points.points, points.count);
	analysis_out_imbalance(&out);
	chart_write("/dev/null", points.points, points.count);
	points_free(&points);
	free(summaries);
	gather_free();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = memcpy(zalloc(size + 1, 1), data, size);

	try_units(text);
	try_registers(text);
	try_numbers(text);
	parse_hosts(text, check_host);
	if (size)
		try_results(text, size);
	free(text);
	return 0;
}
