/* SPDX-License-Identifier: MIT */
/* Measuring what the caller's CPUs can reach. */
#ifndef TOOL_PEAK_PEAK_H
#define TOOL_PEAK_PEAK_H

#include "roofs.h"

/* Takes about ten seconds, and keeps the result. Returns 0, or -1 with failure(). */
int peak_measure(struct peak *peak);

#endif
