/* SPDX-License-Identifier: GPL-2.0 */
/* Region calls that have to work. */
#ifndef REGIONS_H
#define REGIONS_H

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support.h"

static inline void use_events(const char *events)
{
	must(setenv("PMCGATE_EVENTS", events, 1));
}

/* Whether regions read their events by RDPMC, and not through the module. */
static inline bool perf_is_open(void)
{
	/* Only Debian's and Ubuntu's kernels have a level above 2, so ask. */
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1, .exclude_kernel = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	return fd >= 0 && !close(fd);
}

static inline void begin(const char *name)
{
	works(pmcgate_region_begin(name));
}

static inline void end(const char *name)
{
	works(pmcgate_region_end(name));
}

static inline void loop_in(const char *name)
{
	begin(name);
	known_loop();
	end(name);
}

static inline void empty_region(void *name)
{
	begin(name);
	end(name);
}

static inline struct pmcgate_region result(const char *name)
{
	struct pmcgate_region region;

	works(pmcgate_region_get(name, &region));
	return region;
}

static inline struct pmcgate_count count(const char *name, const char *event)
{
	struct pmcgate_count counted;

	works(pmcgate_region_count(name, event, &counted));
	return counted;
}

static inline struct pmcgate_count instructions(const char *name)
{
	return count(name, "instructions");
}

#endif
