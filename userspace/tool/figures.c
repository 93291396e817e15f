// SPDX-License-Identifier: MIT
#include "figures.h"

struct figure *figures_of(const struct pmcgate_scope *scope, size_t *count)
{
	struct figure *figures = NULL;
	int indexes[FIGURE_INPUTS];

	*count = 0;
	for (size_t i = 0; i < scope->nr_events; i++) {
		const char *event = scope->events[i];

		*APPEND(figures, *count) = (struct figure){ event, event, FIGURE_COUNT, 0, { event } };
	}
	for_each_figure(derived) {
		struct figure figure = *derived;

		if (!pmcgate__figure_follows(derived, scope->events, scope->nr_events, scope->nr_channels, indexes))
			continue;
		for (size_t i = 0; i < FIGURE_INPUTS; i++)
			figure.inputs[i] = indexes[i] < 0 ? NULL : scope->events[indexes[i]];
		*APPEND(figures, *count) = figure;
	}
	return figures;
}

struct figure_value figure_value(const struct measure *measure, enum pmcgate_window window,
				 const struct figure *figure, int32_t socket, int32_t cpu)
{
	const struct pmcgate_count *inputs[FIGURE_INPUTS] = { NULL };
	struct load load = load_meter_window(&measure->load, window);
	struct pmcgate_count counts[FIGURE_INPUTS];
	struct row node = { 0 };

	for (size_t i = 0; i < FIGURE_INPUTS; i++) {
		if (!figure->inputs[i])
			continue;
		pmcgate_meter_count(measure->meter, window, figure->inputs[i], socket, cpu, &counts[i]);
		inputs[i] = &counts[i];
	}
	if (figure_needs_dram(figure))
		node = measure_row(measure, window, WHOLE_NODE);
	if (load.window_ns < MIN_LOAD_WINDOW_NS)
		load.window_ns = 0;
	return pmcgate__figure_value(figure, inputs, &node.traffic, load);
}
