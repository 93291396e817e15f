// SPDX-License-Identifier: MIT
/* The figures that follow from events. flops.c has the FLOP events of each CPU. */
#include <math.h>
#include <strings.h>

#include "../common/status.h"
#include "figures.h"
#include "flops.h"

#define LINE_BYTES	64

#define FLOPS(name, sorts, description)	{ name, description, FIGURE_FLOPS, sorts, { NULL } }
#define FIGURE(name, heading, kind, ...) { name, heading, kind, 0, { __VA_ARGS__ } }

/* None gives a core's writes: write-backs leave from the shared cache, and no core counts them. */
const struct figure pmcgate__figures[] = {
	FLOPS("flops", ALL_FLOPS, "Floating-point operations; a multiply-add is two"),
	FLOPS("flops-dp", DOUBLE_FLOPS, "Floating-point operations in double precision"),
	FLOPS("flops-sp", SINGLE_FLOPS, "Floating-point operations in single precision"),
	FLOPS("vector-flops", VECTOR_FLOPS, "Those of flops that vector instructions did"),
	FLOPS("vector-flops-dp", VECTOR_DOUBLE, "Those of flops-dp that vector instructions did"),
	FLOPS("vector-flops-sp", VECTOR_SINGLE, "Those of flops-sp that vector instructions did"),

	FIGURE("ipc", "IPC", FIGURE_RATIO, "instructions", "cycles"),
	FIGURE("llc-miss-ratio", "LLC miss ratio", FIGURE_RATIO, "llc-misses", "llc-references"),
	FIGURE("vector-share", "vector share", FIGURE_RATIO, "vector-flops", "flops"),
	FIGURE("vector-share-dp", "double vector share", FIGURE_RATIO, "vector-flops-dp", "flops-dp"),
	FIGURE("vector-share-sp", "single vector share", FIGURE_RATIO, "vector-flops-sp", "flops-sp"),
	FIGURE("llc-miss-bytes", "LLC miss MB/s", FIGURE_BYTES, "llc-misses"),
	FIGURE("local-read-bytes", "local read MB/s", FIGURE_BYTES, "dram-reads-local"),
	FIGURE("remote-read-bytes", "remote read MB/s", FIGURE_BYTES, "dram-reads-remote"),

	FIGURE("flops-per-byte", "FLOPs/byte", FIGURE_PER_BYTE, "flops"),
	FIGURE("flops-dp-per-byte", "double FLOPs/byte", FIGURE_PER_BYTE, "flops-dp"),
	FIGURE("flops-sp-per-byte", "single FLOPs/byte", FIGURE_PER_BYTE, "flops-sp"),
	FIGURE("unexplained-read-bytes", "unexplained read MB/s", FIGURE_REMAINDER,
	       "dram-reads-local", "dram-reads-remote"),
	{ 0 }
};

bool pmcgate__figure_follows(const struct figure *figure, const char *const *names, size_t count,
			     bool dram, int indexes[FIGURE_INPUTS])
{
	size_t needed = 0, found = 0;

	for (size_t input = 0; input < FIGURE_INPUTS; input++) {
		indexes[input] = -1;
		for (size_t i = 0; figure->inputs[input] && i < count; i++)
			if (!strcasecmp(names[i], figure->inputs[input]))
				indexes[input] = (int)i;
		needed += !!figure->inputs[input];
		found += indexes[input] >= 0;
	}
	return found && (found == needed || figure->kind == FIGURE_REMAINDER) &&
	       (dram || !figure_needs_dram(figure));
}

bool pmcgate__figures_need_load(const char *const *names, size_t count)
{
	int indexes[FIGURE_INPUTS];

	for_each_figure(figure)
		if (figure->kind == FIGURE_PER_BYTE && pmcgate__figure_follows(figure, names, count, true, indexes))
			return true;
	return false;
}

struct figure_value pmcgate__figure_value(const struct figure *figure,
					  const struct pmcgate_count *const inputs[FIGURE_INPUTS],
					  const struct pmcgate_traffic *dram, struct load load)
{
	bool in_bytes = figure->kind == FIGURE_BYTES || figure->kind == FIGURE_REMAINDER;
	struct figure_value value = { .share = 1, .status = in_bytes ? PMCGATE_ESTIMATE : PMCGATE_OK };
	uint64_t counts[FIGURE_INPUTS] = { 0 };

	for (size_t i = 0; i < FIGURE_INPUTS; i++) {
		if (!inputs[i])
			continue;
		counts[i] = inputs[i]->value;
		value.interval_ns = inputs[i]->interval_ns;
		value.share = inputs[i]->share < value.share ? inputs[i]->share : value.share;
		value.status = worse(value.status, inputs[i]->status);
	}
	value.integer = (int64_t)(in_bytes ? (counts[0] + counts[1]) * LINE_BYTES : counts[0]);
	if (figure_needs_dram(figure))
		value.status = worse(value.status, dram->status);

	if (figure->kind == FIGURE_REMAINDER) {
		value.integer = (int64_t)(dram->read_bytes - (uint64_t)value.integer);
		if (dram->read_bytes == PMCGATE_NO_VALUE)
			value.status = worse(value.status, PMCGATE_UNCOUNTED);
	} else if (figure->kind == FIGURE_PER_BYTE) {
		counts[1] = dram->total_bytes;
		if (has_value(value.status) && !had_the_node(load))
			value.status = load.window_ns ? PMCGATE_SHARED : PMCGATE_UNCOUNTED;
	}
	value.ratio = has_value(value.status) && counts[1] ? (double)counts[0] / (double)counts[1] : NAN;
	return value;
}

bool pmcgate__figure_of(const struct figure *figure, const struct measured *measured,
			struct figure_value *value)
{
	const struct pmcgate_count *inputs[FIGURE_INPUTS];
	int indexes[FIGURE_INPUTS];

	if (!pmcgate__figure_follows(figure, measured->names, measured->count, measured->dram, indexes))
		return false;
	for (size_t i = 0; i < FIGURE_INPUTS; i++)
		inputs[i] = indexes[i] < 0 ? NULL : &measured->counts[indexes[i]];
	*value = pmcgate__figure_value(figure, inputs, measured->dram, measured->load);
	return true;
}
