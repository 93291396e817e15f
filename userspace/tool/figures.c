// SPDX-License-Identifier: MIT
#include <math.h>
#include <sys/param.h>

#include "figures.h"

/* None gives a core's writes: write-backs leave from the shared cache, and no core counts them. */
static const struct figure derived[] = {
	{ "ipc", "IPC", FIGURE_RATIO, { "instructions", "cycles" } },
	{ "llc-miss-ratio", "LLC miss ratio", FIGURE_RATIO, { "llc-misses", "llc-references" } },
	{ "llc-miss-bytes", "LLC miss MB/s", FIGURE_BYTES, { "llc-misses" } },
	{ "local-read-bytes", "local read MB/s", FIGURE_BYTES, { "dram-reads-local" } },
	{ "remote-read-bytes", "remote read MB/s", FIGURE_BYTES, { "dram-reads-remote" } },
	{ "unexplained-read-bytes", NULL, FIGURE_REMAINDER,
	  { "dram-reads-local", "dram-reads-remote" } },
};

/* As the user wrote it, or NULL. */
static const char *counted(const struct pmcgate_scope *scope, const char *event)
{
	for (size_t i = 0; event && i < scope->nr_events; i++)
		if (!strcasecmp(scope->events[i], event))
			return scope->events[i];
	return NULL;
}

struct figure *figures_of(const struct pmcgate_scope *scope, size_t *count)
{
	struct figure *figures = zalloc(scope->nr_events + ARRAY_SIZE(derived), sizeof(*figures));

	for (*count = 0; *count < scope->nr_events; ++*count) {
		const char *event = scope->events[*count];

		figures[*count] = (struct figure){ event, event, FIGURE_COUNT, { event } };
	}
	for (size_t i = 0; i < ARRAY_SIZE(derived); i++) {
		struct figure figure = derived[i];
		const char *first = counted(scope, figure.inputs[0]);
		const char *second = counted(scope, figure.inputs[1]);

		if (figure.kind == FIGURE_REMAINDER) {
			if (!scope->nr_channels || (!first && !second))
				continue;
		} else if (!first || (figure.kind == FIGURE_RATIO && !second)) {
			continue;
		}
		figure.inputs[0] = first;
		figure.inputs[1] = second;
		figures[(*count)++] = figure;
	}
	return figures;
}

struct value figure_value(const struct measure *measure, enum pmcgate_window window,
			  const struct figure *figure, int32_t socket, int32_t cpu)
{
	bool in_bytes = figure->kind == FIGURE_BYTES || figure->kind == FIGURE_REMAINDER;
	struct value value = { .share = 1, .status = in_bytes ? PMCGATE_ESTIMATE : PMCGATE_OK };
	uint64_t inputs[ARRAY_SIZE(figure->inputs)] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		struct pmcgate_count count;

		if (!figure->inputs[i])
			continue;
		pmcgate_meter_count(measure->meter, window, figure->inputs[i], socket, cpu, &count);
		inputs[i] = count.value;
		value.interval_ns = count.interval_ns;
		value.share = MIN(value.share, count.share);
		value.status = worse(value.status, count.status);
	}
	value.integer = (int64_t)(in_bytes ? (inputs[0] + inputs[1]) * LINE_BYTES : inputs[0]);
	value.ratio = inputs[1] ? (double)inputs[0] / (double)inputs[1] : NAN;

	if (figure->kind == FIGURE_REMAINDER) {
		struct row node = measure_row(measure, window, WHOLE_NODE);

		value.integer = (int64_t)(node.traffic.read_bytes - (uint64_t)value.integer);
		value.status = worse(value.status, node.traffic.status);
		if (!measure->split)
			value.status = worse(value.status, PMCGATE_UNCOUNTED);
	}
	return value;
}
