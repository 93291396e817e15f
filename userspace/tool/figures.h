/* SPDX-License-Identifier: MIT */
/* A meter's core events, and the library's figures that follow from them. */
#ifndef TOOL_FIGURES_H
#define TOOL_FIGURES_H

#include "../lib/figures.h"
#include "measure.h"

/* The meter's events, then each figure whose inputs are among them. The caller frees the array. */
struct figure *figures_of(const struct pmcgate_scope *scope, size_t *count);

struct figure_value figure_value(const struct measure *measure, enum pmcgate_window window,
				 const struct figure *figure, int32_t socket, int32_t cpu);

#endif
