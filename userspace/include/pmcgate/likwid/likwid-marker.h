/* SPDX-License-Identifier: MIT */
/* The marker macros of LIKWID. They measure regions with -DLIKWID_PERFMON, and else do nothing. */
#ifndef PMCGATE_LIKWID_MARKER_H
#define PMCGATE_LIKWID_MARKER_H

#if defined(LIKWID_NVMON) || defined(LIKWID_ROCMON)
#error "pmcgate counts nothing on GPUs: build without LIKWID_NVMON and LIKWID_ROCMON"
#endif

#ifdef LIKWID_PERFMON
#include "likwid.h"
#endif

/* A code may have its own copy, before or after this one, so the parameters keep their names. */
#ifndef LIKWID_MARKER_INIT
#ifdef LIKWID_PERFMON
#define LIKWID_MARKER_INIT			likwid_markerInit()
#define LIKWID_MARKER_THREADINIT		likwid_markerThreadInit()
#define LIKWID_MARKER_REGISTER(regionTag)	likwid_markerRegisterRegion(regionTag)
#define LIKWID_MARKER_START(regionTag)		likwid_markerStartRegion(regionTag)
#define LIKWID_MARKER_STOP(regionTag)		likwid_markerStopRegion(regionTag)
#define LIKWID_MARKER_RESET(regionTag)		likwid_markerResetRegion(regionTag)
#define LIKWID_MARKER_GET(regionTag, nevents, events, time, count) \
	likwid_markerGetRegion(regionTag, nevents, events, time, count)
#define LIKWID_MARKER_SWITCH			likwid_markerNextGroup()
#define LIKWID_MARKER_WRITE_FILE(markerfile)	likwid_markerWriteFile(markerfile)
#define LIKWID_MARKER_CLOSE			likwid_markerClose()
#else
#define LIKWID_MARKER_INIT
#define LIKWID_MARKER_THREADINIT
#define LIKWID_MARKER_REGISTER(regionTag)
#define LIKWID_MARKER_START(regionTag)
#define LIKWID_MARKER_STOP(regionTag)
#define LIKWID_MARKER_RESET(regionTag)
#define LIKWID_MARKER_GET(...)
#define LIKWID_MARKER_SWITCH
#define LIKWID_MARKER_WRITE_FILE(markerfile)
#define LIKWID_MARKER_CLOSE
#endif
#endif

#ifndef NVMON_MARKER_INIT
#define NVMON_MARKER_INIT
#define NVMON_MARKER_THREADINIT
#define NVMON_MARKER_REGISTER(regionTag)
#define NVMON_MARKER_START(regionTag)
#define NVMON_MARKER_STOP(regionTag)
#define NVMON_MARKER_RESET(regionTag)
#define NVMON_MARKER_GET(...)
#define NVMON_MARKER_SWITCH
#define NVMON_MARKER_WRITE_FILE(markerfile)
#define NVMON_MARKER_CLOSE
#endif

#ifndef ROCMON_MARKER_INIT
#define ROCMON_MARKER_INIT
#define ROCMON_MARKER_THREADINIT
#define ROCMON_MARKER_REGISTER(regionTag)
#define ROCMON_MARKER_START(regionTag)
#define ROCMON_MARKER_STOP(regionTag)
#define ROCMON_MARKER_RESET(regionTag)
#define ROCMON_MARKER_GET(...)
#define ROCMON_MARKER_SWITCH
#define ROCMON_MARKER_WRITE_FILE(markerfile)
#define ROCMON_MARKER_CLOSE
#endif

#endif /* PMCGATE_LIKWID_MARKER_H */
