/* SPDX-License-Identifier: MIT */
/* How watch and run print a sample. Calls that return int fail with -1 and failure(). */
#ifndef TOOL_SHOW_H
#define TOOL_SHOW_H

#include "show_state.h"

void show_init(struct show *show, const struct measure *measure, struct out *out, enum level per);
/* For a run's first rows. They have to outlast it. */
void show_add_peaks(struct show *show, const struct peak *peaks, size_t count);
void show_free(struct show *show);
int show_sample(struct show *show, enum pmcgate_window window);
/* Says on standard error why events are not counted, once for each. */
void show_reasons(struct show *show);

#endif
