// SPDX-License-Identifier: GPL-2.0
/* What real DRAM clocks and boxes may do must leave counts exact; a freeze must still show. */
#include "lib/fixture.h"

NODE_FIXTURE(sleep, NEED_MODEL | NEED_DRAM)
NODE_FIXTURE(rate, NEED_MODEL | NEED_DRAM)
NODE_FIXTURE(lacking, NEED_MODEL | NEED_DRAM)
NODE_FIXTURE(thaw, NEED_MODEL | NEED_BOX | NEED_DRAM)

#define HZ_PER_MHZ 1000000

static void freeze_for(uint64_t ns)
{
	uint64_t start;

	must(model_freeze(WHERE(node.channels[0]), true));
	start = now_ns();
	while (now_ns() - start < ns)
		;
	must(model_freeze(WHERE(node.channels[0]), false));
}

static void sleep_packages(unsigned int ms)
{
	must(model_sleep(MODEL_ALL, ms * NS_PER_MS));
	sleep_ms(ms + 1);
}

/* The last channel is in another socket than the test, which has not that one's residency. */
TEST_F(sleep, of_half_a_second_in_a_run_leaves_it_exact_on_every_socket)
{
	const int channels[] = { 0, node.nr_channels - 1 };
	struct pmcgate_op marks[ARRAY_SIZE(channels)];

	for (size_t i = 0; i < ARRAY_SIZE(channels); i++) {
		marks[i] = gate_mark(self->fd, channel_bytes(channels[i]));
		hw_traffic(channels[i], SOME_LINES, 0);
	}
	sleep_packages(500);
	for (size_t i = 0; i < ARRAY_SIZE(channels); i++) {
		hw_traffic(channels[i], SOME_LINES, 0);
		EXPECT_EQ(2 * SOME_BYTES, gate_since(self->fd, &marks[i]));
	}
}

TEST_F(sleep, through_the_first_count_ever_is_no_empty_channel)
{
	struct pmcgate_op mark;

	self->fd = module_reload(self->fd, "");
	must(model_sleep(MODEL_ALL, 60 * NS_PER_S));
	mark = op_count(channel_bytes(0));
	ASSERT_EQ(0, gate_batch(self->fd, &mark, 1));
	sleep_ms(20);
	EXPECT_EQ(0, gate_since(self->fd, &mark));
	must(model_sleep(MODEL_ALL, 0));
	hw_traffic(0, SOME_LINES, 0);
	EXPECT_EQ(SOME_BYTES, gate_since(self->fd, &mark));
}

TEST_F(sleep, does_not_excuse_a_freeze_beside_it)
{
	struct pmcgate_op mark = gate_mark(self->fd, channel_bytes(0));

	wait_for_clock_rates();
	sleep_packages(100);
	freeze_for(100 * NS_PER_MS);
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
}

TEST_F(rate, a_freeze_of_a_thousandth_shows_in_an_interval_of_a_second_or_more)
{
	for (unsigned int seconds = 1; seconds <= 2; seconds++) {
		struct pmcgate_op mark = gate_mark(self->fd, channel_bytes(0));
		struct pmcgate_op other = gate_mark(self->fd, channel_bytes(1));

		sleep_ms(seconds * 1000);
		freeze_for((now_ns() - mark.time_ns) / 999);
		EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
		EXPECT_EQ(0, gate_since(self->fd, &other));
	}
}

static int64_t measure_slowly(int fd)
{
	struct pmcgate_op mark = gate_mark(fd, channel_bytes(0));

	hw_traffic(0, SOME_LINES, 0);
	sleep_ms(300);
	return gate_since(fd, &mark);
}

TEST_F(rate, a_lower_one_is_learnt_during_a_run)
{
	struct pmcgate_op mark = gate_mark(self->fd, channel_bytes(0));

	wait_for_clock_rates();
	must(model_dram_mhz(machine.dram_hz / HZ_PER_MHZ / 2));
	sleep_ms(100);
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
	EXPECT_EQ(SOME_BYTES, measure_slowly(self->fd));
	mark = gate_mark(self->fd, channel_bytes(0));
	freeze_for(100 * NS_PER_MS);
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
}

TEST_F(rate, a_lower_one_between_runs_disturbs_nothing)
{
	gate_mark(self->fd, channel_bytes(0));
	wait_for_clock_rates();
	gate_do(self->fd, op_release(channel_bytes(0)));
	must(model_dram_mhz(machine.dram_hz / HZ_PER_MHZ / 2));
	EXPECT_EQ(SOME_BYTES, measure_slowly(self->fd));
}

/* Two equal shortfalls tell it from a freeze. The first interval has both rates in it. */
TEST_F(rate, one_that_is_lower_by_a_hundredth_is_learnt_within_three_intervals)
{
	struct pmcgate_op mark = gate_mark(self->fd, channel_bytes(0));

	wait_for_clock_rates();
	must(model_dram_mhz(machine.dram_hz / HZ_PER_MHZ * 99 / 100));
	for (int i = 0; i < 3; i++) {
		sleep_ms(300);
		gate_since(self->fd, &mark);
	}
	EXPECT_EQ(SOME_BYTES, measure_slowly(self->fd));
}

static uint32_t flags_of_box(int fd, int channel)
{
	const struct pmcgate_channel_info *where = &node.channels[channel];
	int nr;
	const struct pmcgate_box_info *boxes = gate_list(fd, PMCGATE_LIST_BOXES, 0, &nr);

	for (const struct pmcgate_box_info *box = boxes; box < boxes + nr; box++)
		if (box->socket == (int)where->socket && box->controller == where->controller &&
		    box->channel == where->channel)
			return box->flags &
			       (PMCGATE_BOX_NO_PRESET | PMCGATE_BOX_NO_CLOCK | PMCGATE_BOX_NO_MARK);
	return ~0U;
}

static void expect_exact_with(struct __test_metadata *_metadata, int fd, unsigned int fault,
			      uint32_t flags)
{
	must(model_preset(WHERE(node.channels[0]), 0));
	must(model_fault(WHERE(node.channels[0]), fault));
	fd = module_reload(fd, "");
	for (int run = 0; run < 3; run++) {
		struct pmcgate_op mark = op_count(channel_bytes(0));

		EXPECT_EQ(0, gate_batch(fd, &mark, 1));
		hw_traffic(0, SOME_LINES, 0);
		sleep_ms(20);
		EXPECT_EQ(SOME_BYTES, gate_since(fd, &mark));
		gate_do(fd, op_release(channel_bytes(0)));
	}
	EXPECT_EQ(SOME_BYTES, hw_measure(fd, 1));
	EXPECT_EQ(flags, flags_of_box(fd, 0));
	EXPECT_EQ(0, flags_of_box(fd, 1));
}

TEST_F(lacking, a_preset_it_counts_and_is_listed_so)
{
	expect_exact_with(_metadata, self->fd, MODEL_FAULT_NO_PRESET, PMCGATE_BOX_NO_PRESET);
}

TEST_F(lacking, a_clock_it_counts_and_is_listed_so)
{
	expect_exact_with(_metadata, self->fd, MODEL_FAULT_NO_CLOCK, PMCGATE_BOX_NO_CLOCK);
}

TEST_F(lacking, a_harmless_mark_it_counts_and_is_listed_so)
{
	expect_exact_with(_metadata, self->fd, MODEL_FAULT_COMPARES, PMCGATE_BOX_NO_MARK);
}

TEST_F(lacking, all_three_it_counts_and_is_listed_so)
{
	expect_exact_with(_metadata, self->fd,
			  MODEL_FAULT_NO_PRESET | MODEL_FAULT_NO_CLOCK | MODEL_FAULT_COMPARES,
			  PMCGATE_BOX_NO_PRESET | PMCGATE_BOX_NO_CLOCK | PMCGATE_BOX_NO_MARK);
}

TEST_F(thaw, never_under_a_tool_that_uses_another_box_of_the_socket)
{
	const struct unit *other = node_unit(self->box->info.space, self->box->info.unit + 1);
	struct counter theirs = unit_counter(other, PMCGATE_ROLE_COUNTER, 0);
	uint64_t count;

	ASSERT_EQ(self->box->info.socket, other->info.socket);
	hw_poke(theirs.control, IMC_READS);
	must(model_freeze_socket(0, true));
	count = hw_peek(theirs.count);
	EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(channel_bytes(0))));
	EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(channel_bytes(0))));
	must(model_traffic(WHERE(other->info), SOME_LINES, 0));
	EXPECT_EQ(count, hw_peek(theirs.count));

	hw_poke(theirs.control, 0);
	EXPECT_EQ(SOME_BYTES, hw_measure(self->fd, 0));
}

TEST_HARNESS_MAIN
