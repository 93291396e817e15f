/* SPDX-License-Identifier: MIT */
/* The marker functions of LIKWID, as regions. Many codes bring their own macros and call these. */
#ifndef PMCGATE_LIKWID_H
#define PMCGATE_LIKWID_H

#include <stdlib.h>

#include <pmcgate.h>

/* A region needs no preparation. */
static inline void likwid_markerInit(void)
{
}

static inline void likwid_markerThreadInit(void)
{
}

static inline int likwid_markerRegisterRegion(const char *name)
{
	(void)name;
	return 0;
}

/* There is one group: all of PMCGATE_EVENTS. */
static inline void likwid_markerNextGroup(void)
{
}

static inline int likwid_markerStartRegion(const char *name)
{
	return pmcgate_region_begin(name);
}

static inline int likwid_markerStopRegion(const char *name)
{
	return pmcgate_region_end(name);
}

static inline int likwid_markerResetRegion(const char *name)
{
	return pmcgate_region_reset(name);
}

/*
 * The calling thread's results. *nr_events is the room in events, and becomes the number
 * stored. An event that was not measured is NaN.
 */
static inline void likwid_markerGetRegion(const char *name, int *nr_events, double *events,
					  double *seconds, int *calls)
{
	struct pmcgate_thread_region own;
	int i;

	pmcgate_region_get_thread(name, &own);
	if (seconds)
		*seconds = (double)own.time_ns / 1e9;
	if (calls)
		*calls = own.calls < INT32_MAX ? (int)own.calls : INT32_MAX;
	if (!nr_events)
		return;
	if (!events || *nr_events < 0)
		*nr_events = 0;
	if (*nr_events > (int)own.nr_events)
		*nr_events = (int)own.nr_events;
	for (i = 0; i < *nr_events; i++)
		events[i] = own.events[i].value == PMCGATE_NO_VALUE ? __builtin_nan("") :
								      (double)own.events[i].value;
}

/* Results go to PMCGATE_OUTPUT, whatever the name. Without it, the table comes once, at exit. */
static inline int likwid_markerWriteFile(const char *ignored)
{
	const char *output = getenv("PMCGATE_OUTPUT");

	(void)ignored;
	return output && *output ? pmcgate_region_flush() : 0;
}

static inline void likwid_markerClose(void)
{
	likwid_markerWriteFile(NULL);
}

#include "likwid-marker.h"

#endif /* PMCGATE_LIKWID_H */
