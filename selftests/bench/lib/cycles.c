// SPDX-License-Identifier: GPL-2.0
/* Modelled cycles: the emulator's counts, weighted by what each would cost on silicon. */
#include <math.h>

#include "bench.h"

static const double weights[WEIGHTED] = {
	[INSTRUCTIONS] = 1,
	[IPIS] = 2000,
	[RDPMCS] = 30,
	[CORE_MSRS] = 100,
	[UNCORE_MSRS] = 500,
	[CF8] = 1000,
	[MAPPED] = 500,	/* the only one that was measured: by McCalpin, on Skylake-SP */
};

double cycles(const struct cost *cost)
{
	double sum = 0;

	for (int i = 0; i < WEIGHTED; i++)
		sum += cost->of[i] * weights[i];
	return sum;
}

/* With each assumed weight doubled if its bit is set in @doubled, and else halved. */
static double skewed_cycles(const struct cost *cost, unsigned int doubled)
{
	struct cost skewed = *cost;

	for (int i = 0; i < WEIGHTED; i++)
		if (i != MAPPED)
			skewed.of[i] *= doubled >> i & 1 ? 2 : 0.5;
	return cycles(&skewed);
}

/* The range is over every way to halve some of the assumed weights and double the others. */
struct ratio cycles_ratio(const struct cost *peer, const struct cost *ours)
{
	struct ratio ratio = { cycles(peer) / cycles(ours), INFINITY, 0 };

	for (unsigned int doubled = 0; doubled < 1U << WEIGHTED; doubled++) {
		double skewed = skewed_cycles(peer, doubled) / skewed_cycles(ours, doubled);

		ratio.least = fmin(ratio.least, skewed);
		ratio.most = fmax(ratio.most, skewed);
	}
	return ratio;
}
