/* SPDX-License-Identifier: MIT */
/* The figures that follow from events. The tool uses this table too, so each is defined once. */
#ifndef PMCGATE_FIGURES_H
#define PMCGATE_FIGURES_H

#include "../common/load.h"

#define FIGURE_INPUTS	2
#define RATIO_DECIMALS	4
#define PER_BYTE_DECIMALS 6

enum figure_kind {
	FIGURE_COUNT,		/* of the first input; the table has none, but a plain event is one */
	FIGURE_FLOPS,		/* a sum of the CPU's FLOP events. It is named and read like an event */
	FIGURE_RATIO,		/* of the first input to the second */
	FIGURE_BYTES,		/* a cache line for each of the first input */
	FIGURE_PER_BYTE,	/* the first input, for each byte of the node's DRAM traffic */
	FIGURE_REMAINDER,	/* the node's DRAM reads, less a line for each of either input */
};

struct figure {
	const char *name;	/* in a list of events, CSV and JSON; NULL ends the table */
	const char *heading;	/* in a table, with the unit; of FIGURE_FLOPS, a description */
	enum figure_kind kind;
	unsigned int sorts;	/* of FIGURE_FLOPS: see flops.h */
	const char *inputs[FIGURE_INPUTS];
};

extern const struct figure pmcgate__figures[];

#define for_each_figure(each) \
	for (const struct figure *(each) = pmcgate__figures; (each)->name; (each)++)

struct figure_value {
	int64_t integer;
	double ratio;		/* if figure_is_ratio(); NAN if nothing was there to divide by */
	double share;		/* of the interval that was counted */
	uint64_t interval_ns;
	enum pmcgate_status status;
};

static inline bool figure_is_ratio(const struct figure *figure)
{
	return figure->kind == FIGURE_RATIO || figure->kind == FIGURE_PER_BYTE;
}

/* Whether it takes the whole node's traffic, and so has no value for a socket or a core. */
static inline bool figure_needs_dram(const struct figure *figure)
{
	return figure->kind == FIGURE_PER_BYTE || figure->kind == FIGURE_REMAINDER;
}

/*
 * Whether @figure follows from the @count events in @names, and from DRAM if that is counted.
 * @indexes gets each input's place among them, or -1.
 */
bool pmcgate__figure_follows(const struct figure *figure, const char *const *names, size_t count,
			     bool dram, int indexes[FIGURE_INPUTS]);

/* Whether some figure of these events and DRAM depends on what else the node runs. */
bool pmcgate__figures_need_load(const char *const *names, size_t count);

/* The CPU time of a meter's command, from its start to the last sample. */
uint64_t pmcgate__meter_command_ns(const struct pmcgate_meter *meter);

/*
 * An input that is not there is NULL. @dram and @load matter only if figure_needs_dram().
 * The status is the worst of the inputs', or PMCGATE_SHARED if the node's bytes are not
 * those of the counted threads.
 */
struct figure_value pmcgate__figure_value(const struct figure *figure,
					  const struct pmcgate_count *const inputs[FIGURE_INPUTS],
					  const struct pmcgate_traffic *dram, struct load load);

/* What was measured in one window. */
struct measured {
	const char *const *names;
	const struct pmcgate_count *counts;
	size_t count;
	const struct pmcgate_traffic *dram;	/* NULL if it was not asked for */
	struct load load;
};

/* Both of the above: returns whether @figure follows, and then sets @value. */
bool pmcgate__figure_of(const struct figure *figure, const struct measured *measured,
			struct figure_value *value);

#endif /* PMCGATE_FIGURES_H */
