// SPDX-License-Identifier: GPL-2.0
/* Zen counts FLOPs on an even counter, and the module joins the odd one above to it. */
#include <unistd.h>

#include "lib/fixture.h"

#define FLOPS		0x0f03
#define MERGE		(0xf000000ffull | SELECT_ENABLE)
#define EVEN		cpu_counter(THERE, 1)
#define ODD		cpu_counter(THERE, 0)
#define SOME		6400

NODE_FIXTURE(pair, NEED_MODEL)

static int64_t measure_flops(int fd, uint64_t count)
{
	struct pmcgate_op mark = gate_mark(fd, EVEN.count);

	hw_events(EVEN.count, FLOPS, count);
	return gate_since(fd, &mark);
}

TEST_F(pair, merge_comes_and_goes_with_the_event)
{
	hw_poke(ODD.count, 0xffff);
	gate_do(self->fd, op_write(EVEN.control, COUNTING(FLOPS)));
	EXPECT_EQ(MERGE, hw_peek(ODD.control));
	EXPECT_EQ(0, hw_peek(ODD.count));
	EXPECT_EQ(SOME, measure_flops(self->fd, SOME));

	gate_do(self->fd, op_write(EVEN.control, COUNTING(EVENT_A)));
	EXPECT_EQ(0, hw_peek(ODD.control));
	gate_do(self->fd, op_write(EVEN.control, COUNTING(FLOPS)));
	EXPECT_EQ(MERGE, hw_peek(ODD.control));
	gate_do(self->fd, op_release(EVEN.control));
	EXPECT_EQ(0, hw_peek(ODD.control));
	EXPECT_EQ(0, gate_try(self->fd, op_write(ODD.control, COUNTING(EVENT_A))));
}

TEST_F(pair, nobody_writes_merge_or_counts_flops_on_an_odd_counter)
{
	EXPECT_EQ(-EOPNOTSUPP, gate_try(self->fd, op_write(ODD.control, MERGE)));
	EXPECT_EQ(-EOPNOTSUPP, gate_try(self->fd, op_write(EVEN.control, MERGE)));
	EXPECT_EQ(-EOPNOTSUPP, gate_try(self->fd, op_write(ODD.control, COUNTING(FLOPS))));
}

TEST_F(pair, holds_both_counters_and_can_be_shared)
{
	int other = open_as(BOB, O_RDWR, ALL_CPUS);

	gate_do(self->fd, op_write(EVEN.control, COUNTING(FLOPS)));
	EXPECT_EQ(PMCGATE_USER_SELF, gate_do(self->fd, op_probe(ODD.count)));
	EXPECT_EQ(PMCGATE_USER_OTHER, gate_do(other, op_probe(ODD.count)));
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(ODD.control, COUNTING(EVENT_A))));
	EXPECT_EQ(-EBUSY, gate_try(other, op_write(ODD.control, 0)));

	gate_do(other, op_write(EVEN.control, COUNTING(FLOPS)));
	gate_do(self->fd, op_release(EVEN.control));
	EXPECT_EQ(SOME, measure_flops(other, SOME));
	close(other);
	EXPECT_EQ(0, hw_peek(ODD.control));
}

TEST_F(pair, needs_the_odd_counter_free)
{
	gate_do(self->fd, op_write(ODD.control, COUNTING(EVENT_A)));
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(EVEN.control, COUNTING(FLOPS))));
	gate_do(self->fd, op_release(ODD.control));

	hw_poke(ODD.control, COUNTING(EVENT_B));
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(EVEN.control, COUNTING(FLOPS))));
	EXPECT_EQ(COUNTING(EVENT_B), hw_peek(ODD.control));
	EXPECT_EQ(0, hw_peek(EVEN.control));
}

TEST_F(pair, is_refused_if_the_administrator_denies_the_odd_control)
{
	struct reg even = EVEN.control;
	int fd = module_reload(self->fd, "deny=PERF_CTL5");

	EXPECT_EQ(-EOPNOTSUPP, gate_try(fd, op_write(even, COUNTING(FLOPS))));
}

TEST_F(pair, is_flagged_while_an_outsider_has_the_odd_counter_and_resumes)
{
	struct pmcgate_op mark;

	gate_do(self->fd, op_write(EVEN.control, COUNTING(FLOPS)));
	mark = gate_mark(self->fd, EVEN.count);
	hw_poke(ODD.control, COUNTING(EVENT_B));
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
	EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(EVEN.count)));
	EXPECT_EQ(COUNTING(EVENT_B), hw_peek(ODD.control));

	hw_poke(ODD.control, 0);
	EXPECT_EQ(SOME, measure_flops(self->fd, SOME));
}

TEST_F(pair, is_flagged_also_when_another_counter_comes_first_in_the_batch)
{
	struct counter other = cpu_counter(THERE, 2);
	struct pmcgate_op ops[] = { op_count(other.count), op_count(EVEN.count) };

	gate_do(self->fd, op_write(other.control, COUNTING(EVENT_A)));
	gate_do(self->fd, op_write(EVEN.control, COUNTING(FLOPS)));
	hw_poke(ODD.control, COUNTING(EVENT_B));
	EXPECT_EQ(-ESTALE, gate_batch(self->fd, ops, ARRAY_SIZE(ops)));
	EXPECT_EQ(0, ops[0].status);
}

TEST_F(pair, stops_merging_within_seconds_even_if_nobody_counts)
{
	uint64_t start;

	gate_do(self->fd, op_write(EVEN.control, COUNTING(FLOPS)));
	hw_poke(EVEN.control, COUNTING(EVENT_B));
	start = now_ns();
	ASSERT_TRUE(eventually(!hw_peek(ODD.control)));
	/* The timer of other counters takes over half a minute. */
	EXPECT_LT(now_ns() - start, 20 * NS_PER_S);
}

TEST_F(pair, stops_merging_into_an_outsider_that_takes_the_even_counter)
{
	gate_do(self->fd, op_write(EVEN.control, COUNTING(FLOPS)));
	hw_poke(EVEN.control, COUNTING(EVENT_B));
	EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(EVEN.count)));
	EXPECT_EQ(0, hw_peek(ODD.control));

	hw_poke(EVEN.control, 0);
	EXPECT_EQ(SOME, measure_flops(self->fd, SOME));
}

/* perf takes pairs from the lowest up, so its second is the middle one. */
TEST_F(pair, leaves_merge_to_perf_when_that_counts_flops_on_the_same_pair)
{
	const struct counter middle = cpu_counter(THERE, 3);
	int events[2];

	gate_do(self->fd, op_write(middle.control, COUNTING(FLOPS)));
	hw_expect_outsider();
	for (int i = 0; i < 2; i++)
		events[i] = perf_on_cpu(PERF_TYPE_RAW, FLOPS, THERE);
	ASSERT_TRUE(hw_peek(middle.control) & SELECT_INTERRUPT);
	gate_do(self->fd, op_release(middle.control));
	hw_events(middle.count, FLOPS, SOME);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(SOME, perf_count(events[i]));
		close(events[i]);
	}
}

/* Zen 5 retires 64 FLOPs a cycle, which is more than any single counter could add. */
TEST_F(pair, keeps_up_with_the_fastest_core)
{
	const uint64_t flops_in_a_tenth = 64ull * 500000000;
	struct pmcgate_op mark;

	gate_do(self->fd, op_write(EVEN.control, COUNTING(FLOPS)));
	mark = gate_mark(self->fd, EVEN.count);
	usleep(100000);
	hw_events(EVEN.count, FLOPS, flops_in_a_tenth);
	EXPECT_EQ(flops_in_a_tenth, gate_since(self->fd, &mark));
}

TEST_HARNESS_MAIN
