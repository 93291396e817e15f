/* SPDX-License-Identifier: MIT */
/* The loops that `pmcgate peak` times, for each width of vector. */
#ifndef TOOL_PEAK_KERNELS_H
#define TOOL_PEAK_KERNELS_H

#include <stdbool.h>
#include <stddef.h>

/* Arrays start on a cache line, and their length is a multiple of this. */
#define STREAM_BLOCK	64
/* Independent chains of multiply-adds: more than any CPU's latency times its pipes. */
#define FLOP_CHAINS	12

/* No one mix of reads and writes is the fastest on every machine. */
enum stream {
	STREAM_LOAD,		/* sum += a[i] */
	STREAM_UPDATE,		/* a[i] = s * a[i] */
	STREAM_TRIAD,		/* a[i] = b[i] + s * c[i] */
	STREAM_TRIAD_NT,	/* the same, with stores that bypass the cache */
	NR_STREAMS
};

enum precision { DOUBLE, SINGLE, NR_PRECISIONS };

/* STREAM_LOAD returns its sum, and the others 0. */
typedef double stream_kernel(double *a, const double *b, const double *c, double s, size_t length);

/*
 * Sets every lane of chain n to n, does x = x * factor + addend on all of them
 * @steps times, and returns their sum.
 */
typedef double flop_kernel(double factor, double addend, size_t steps);

struct kernels {
	const char *name;
	size_t vector_bytes;
	bool (*supported)(void);
	stream_kernel *stream[NR_STREAMS];
	flop_kernel *flop[NR_PRECISIONS];
};

/* From the widest down, ending with NULL. */
extern const struct kernels *const kernel_sets[];

const struct kernels *kernels_widest(void);
/* The widest below AVX-512, with which some CPUs stream faster. */
const struct kernels *kernels_up_to_256_bits(void);

static inline size_t flops_per_step(const struct kernels *kernels, enum precision precision)
{
	size_t lanes = kernels->vector_bytes / (precision == DOUBLE ? sizeof(double) : sizeof(float));

	return lanes * FLOP_CHAINS * 2;
}

#endif
