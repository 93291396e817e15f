// SPDX-License-Identifier: GPL-2.0
/* The results of the peak kernels, in every instruction set that this CPU has. */
#include <stdlib.h>

#include "../../userspace/tool/peak/kernels.h"
#include "kselftest_harness.h"

#define LENGTH	((size_t)5 * STREAM_BLOCK)
#define BEYOND	(LENGTH + STREAM_BLOCK)
#define SCALAR	3.0

#define for_each_set(set)							\
	for (const struct kernels *const *at = kernel_sets, *(set); ((set) = *at); at++)	\
		if ((set)->supported())

static _Alignas(64) double a[BEYOND], b[BEYOND], c[BEYOND];

static double run_stream(const struct kernels *set, enum stream stream)
{
	for (size_t i = 0; i < BEYOND; i++) {
		a[i] = (double)i + 1;
		b[i] = 1000 - (double)i;
		c[i] = (double)(i * i);
	}
	return set->stream[stream](a, b, c, SCALAR, LENGTH);
}

/* NOLINTBEGIN(bugprone-suspicious-semicolon): the harness's checks end in an optional block */

TEST(load_adds_every_element_once)
{
	for_each_set(set) {
		EXPECT_TRUE(2 * run_stream(set, STREAM_LOAD) == LENGTH * (LENGTH + 1))
			TH_LOG("%s", set->name);
	}
}

TEST(update_and_triads_store_every_element_and_no_more)
{
	for_each_set(set) {
		for (enum stream stream = STREAM_UPDATE; stream < NR_STREAMS; stream++) {
			run_stream(set, stream);
			for (size_t i = 0; i < BEYOND; i++) {
				double old = (double)i + 1;
				double new = stream == STREAM_UPDATE ? SCALAR * old : b[i] + SCALAR * c[i];

				ASSERT_TRUE(a[i] == (i < LENGTH ? new : old))
					TH_LOG("%s, stream %d, element %zu", set->name, stream, i);
			}
		}
	}
}

/* Each multiply-add of 1 and 1 raises the sum by one, so the sum counts them. */
TEST(flop_kernels_do_as_many_flops_as_they_claim)
{
	const size_t steps = 10007;

	for_each_set(set) {
		for (enum precision precision = DOUBLE; precision < NR_PRECISIONS; precision++) {
			double added = set->flop[precision](1, 1, steps) - set->flop[precision](1, 1, 0);

			EXPECT_EQ(2 * (size_t)added, steps * flops_per_step(set, precision))
				TH_LOG("%s, precision %d", set->name, precision);
		}
	}
}

TEST(flop_kernels_multiply_in_their_own_precision)
{
	const double tiny = 0x1p-30;

	for_each_set(set) {
		for (enum precision precision = DOUBLE; precision < NR_PRECISIONS; precision++) {
			flop_kernel *kernel = set->flop[precision];
			double values = (double)flops_per_step(set, precision) / 2, start = kernel(1, 0, 0);

			/* Ten times x = 2x + 1 gives 1024x + 1023. */
			EXPECT_TRUE(kernel(2, 1, 10) == 1024 * start + 1023 * values);
			EXPECT_EQ(kernel(1 + tiny, 0, 1) == start, precision == SINGLE);
		}
	}
}

TEST(the_widest_set_is_chosen)
{
	for_each_set(set) {
		EXPECT_GE(kernels_widest()->vector_bytes, set->vector_bytes);
	}
	EXPECT_TRUE(kernels_widest()->supported());
	EXPECT_TRUE(kernels_up_to_256_bits()->supported());
	EXPECT_GE(32U, kernels_up_to_256_bits()->vector_bytes);
}

/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
