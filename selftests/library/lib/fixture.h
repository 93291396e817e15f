/* SPDX-License-Identifier: GPL-2.0 */
/* The fixture of the library's tests: ALICE on CPU HERE, with a gate open for writing. */
#ifndef FIXTURE_H
#define FIXTURE_H

#include "kselftest_harness.h"

#include "support.h"

/* Emulated guests are slow, and stall when the host is busy. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 600

FIXTURE(user) {
	struct pmcgate *gate;
};

FIXTURE_SETUP(user)
{
	enter();
	self->gate = open_gate(O_RDWR);
}

FIXTURE_TEARDOWN_PARENT(user)
{
	leave();
}

#define EXPECT_ERROR(err, call, text)						\
	do {									\
		EXPECT_EQ(err, call);						\
		EXPECT_TRUE(error_says(text))					\
			TH_LOG("the message was: %s", pmcgate_error());		\
	} while (0)

#define EXPECT_LOOPS(loops, count)						\
	do {									\
		EXPECT_EQ(PMCGATE_OK, (count).status);				\
		EXPECT_TRUE(is_known_loop((count).value / (loops)))		\
			TH_LOG("counted %llu", (unsigned long long)(count).value); \
	} while (0)

#define EXPECT_LINES(reads, writes, traffic)					\
	do {									\
		EXPECT_EQ((reads) * LINE, (traffic).read_bytes);		\
		EXPECT_EQ((writes) * LINE, (traffic).write_bytes);		\
		EXPECT_EQ(((reads) + (writes)) * LINE, (traffic).total_bytes);	\
	} while (0)

#define EXPECT_VOID(reason, result, member)					\
	do {									\
		EXPECT_EQ(reason, (result).status);				\
		EXPECT_EQ(PMCGATE_NO_VALUE, (result).member);			\
	} while (0)

#endif
