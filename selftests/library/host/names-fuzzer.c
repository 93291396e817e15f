// SPDX-License-Identifier: GPL-2.0
/* libFuzzer on lists of events and on patterns of paths. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../../userspace/lib/event.h"

static struct pmcgate gate = { .fd = -1, .info = { .vendor = INTEL, .family = 6, .model = 0xad } };
static struct pmcgate_event_info builtins[] = {
	{ .name = "cycles", .select = 0x3c, .fixed = 1 },
	{ .name = "local", .select = 0x01b7, .filter = 0x400001, .fixed = -1 },
};
static struct pmu pmu = {
	.writable = 0xffc7ffff, .builtins = builtins, .nr_builtins = ARRAY_SIZE(builtins),
	.filters = { { .select = 0x01b7, .mask = 0x3fffff8fff } }, .nr_filters = 1,
};
static const struct node node = {
	.gate = &gate, .pmus = &pmu, .nr_pmus = 1, .kinds = { { .name = "cpu", .pmu = &pmu } }, .nr_kinds = 1,
};
static unsigned long accepted;

static void __attribute__((destructor)) report(void)
{
	printf("events accepted: %lu\n", accepted);
}

static void try_event(const char *name)
{
	struct encoding encoding;

	assert(*name && (!strchr(name, ',') || strchr(name, '/')) && strlen(name) <= MAX_EVENT_NAME);
	if (pmcgate__event_encode(&node, &pmu, name, &encoding)) {
		assert(*pmcgate_error());
		return;
	}
	accepted++;
	assert(encoding.field && (encoding.select || encoding.fixed >= 0));
	assert(!(encoding.select & ~pmu.writable) && !(encoding.filter & ~pmu.filters[0].mask));
	assert(!encoding.select || (encoding.select & SELECT_ENABLE &&
				    encoding.select & (SELECT_USER | SELECT_KERNEL)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), *path;
	struct event_list list;

	if (!pmcgate__events_parse(text, &list))
		for (size_t i = 0; i < list.count; i++)
			try_event(list.names[i]);
	free(list.text);

	if (pmcgate_path_expand(text, &path))
		assert(!path && strchr(text, '%'));
	else
		assert(strchr(text, '%') || !strcmp(text, path));
	free(path);
	free(text);
	return 0;
}
