// SPDX-License-Identifier: GPL-2.0
/* Counts are 64-bit totals that never wrap, tear or go backwards. */
#include <err.h>

#include "lib/fixture.h"

#define BELOW	500	/* how far below a boundary a counter starts */
#define STEP	1000

NODE_FIXTURE(totals, NEED_ALL)
NODE_FIXTURE(dram, NEED_MODEL | NEED_DRAM)
NODE_FIXTURE(zen4, NEED_MODEL | NEED_DRAM)
NODE_FIXTURE(rotated, NEED_MODEL | NEED_DRAM)
NODE_FIXTURE(narrow_dram, NEED_MODEL | NEED_DRAM)
NODE_FIXTURE(narrow_core, NEED_MODEL | NEED_CORE)

/* The module takes the preset for a disturbance, and measures on from it. */
static struct pmcgate_op mark_at(int fd, struct reg counted, struct reg counter, uint64_t value)
{
	struct pmcgate_op mark;

	hw_poke(counter, value);
	mark = gate_mark(fd, counted);
	if (hw_peek(counter) != value)
		errx(EXIT_FAILURE, "the preset %#lx became %#lx", value, hw_peek(counter));
	return mark;
}

TEST_F(dram, uneven_traffic_is_exact_on_every_channel)
{
	struct pmcgate_op *marks = allocate(2 * (size_t)node.nr_channels, sizeof(*marks));

	for (int i = 0; i < 2 * node.nr_channels; i++)
		marks[i] = gate_mark(self->fd, dram(i / 2, i % 2));
	for (int i = 0; i < node.nr_channels; i++)
		hw_traffic(i, 1000 * (i + 1), 7 * (i + 1));
	for (int i = 0; i < 2 * node.nr_channels; i++)
		EXPECT_EQ((i % 2 ? 7 : 1000) * (i / 2 + 1) * MODEL_LINE_BYTES,
			  gate_since(self->fd, &marks[i]));
	free(marks);
}

TEST_F(totals, dram_total_outlives_its_readers_but_not_the_module)
{
	struct pmcgate_op before = gate_mark(self->fd, channel_bytes(0));
	uint64_t load_id = node.info.load_id;

	/* Closing has to take in what nobody has counted yet. */
	hw_traffic(0, STEP, 0);
	close(self->fd);
	hw_traffic(0, 77, 0);
	self->fd = open_as(BOB, O_RDONLY, HERE);
	node_load(self->fd);
	EXPECT_EQ(load_id, node.info.load_id);
	EXPECT_EQ(STEP * MODEL_LINE_BYTES,
		  gate_mark(self->fd, channel_bytes(0)).value - before.value);

	self->fd = module_reload(self->fd, "");
	EXPECT_NE(load_id, node.info.load_id);
	EXPECT_EQ(0, gate_mark(self->fd, channel_bytes(0)).value);
}

TEST_F(totals, core_total_starts_at_zero_whatever_the_counter_held)
{
	hw_poke(self->pmc.count, 0x123456789a);
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	hw_events(self->pmc.count, EVENT_A, STEP);
	EXPECT_EQ(STEP, gate_do(self->fd, op_count(self->pmc.count)));
}

TEST_F(totals, core_counter_crosses_bit_31_bit_47_and_its_wrap)
{
	const unsigned int bits[] = { 31, 32, self->pmc.width - 1, self->pmc.width };

	gate_do(self->fd, op_write(self->remote.control, COUNTING(EVENT_A)));
	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		struct pmcgate_op mark = mark_at(self->fd, self->remote.count, self->remote.count,
						 BIT(bits[i]) - BELOW);

		hw_events(self->remote.count, EVENT_A, STEP);
		EXPECT_EQ(STEP, gate_since(self->fd, &mark));
	}
	EXPECT_EQ(STEP - BELOW, hw_peek(self->remote.count));
}

TEST_F(totals, box_counter_crosses_bit_31_bit_47_and_its_wrap)
{
	const unsigned int bits[] = { 31, 32, self->imc.width - 1, self->imc.width };

	gate_do(self->fd, op_write(self->imc.control, IMC_READS));
	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		struct pmcgate_op mark = mark_at(self->fd, self->imc.count, self->imc.count,
						 BIT(bits[i]) - BELOW);

		hw_traffic(0, STEP, 0);
		EXPECT_EQ(STEP, gate_since(self->fd, &mark));
	}
	EXPECT_EQ(STEP - BELOW, hw_peek(self->imc.count));
}

TEST_F(totals, dram_counter_crosses_its_wrap)
{
	struct counter reads = unit_counter(self->box, PMCGATE_ROLE_COUNTER, 3);
	struct pmcgate_op mark = mark_at(self->fd, channel_bytes(0), reads.count,
					 BIT(reads.width) - BELOW);

	hw_traffic(0, STEP, 0);
	EXPECT_EQ(STEP * MODEL_LINE_BYTES, gate_since(self->fd, &mark));
	EXPECT_EQ(STEP - BELOW, hw_peek(reads.count));
}

TEST_F(totals, carry_between_the_two_dwords_tears_no_read)
{
	const uint64_t start = 5 * BIT(32) - BELOW;
	uint64_t value;

	gate_do(self->fd, op_write(self->imc.control, IMC_READS));
	hw_poke(self->imc.count, start);
	must(model_tear(WHERE(node.channels[0]), STEP));
	value = gate_do(self->fd, op_read(self->imc.count));
	ASSERT_EQ(start + STEP, hw_peek(self->imc.count));
	EXPECT_TRUE(value == start || value == start + STEP)
		TH_LOG("read %#lx", value);
}

TEST_F(totals, carry_between_the_two_dwords_tears_no_total)
{
	struct counter reads = unit_counter(self->box, PMCGATE_ROLE_COUNTER, 3);
	const uint64_t start = BIT(reads.width - 1) + 5 * BIT(32) - BELOW;
	struct pmcgate_op mark = mark_at(self->fd, channel_bytes(0), reads.count, start);
	int64_t during;

	/* Time for that many lines to be plausible. */
	sleep_ms(1);
	must(model_tear(WHERE(node.channels[0]), STEP));
	during = gate_since(self->fd, &mark);
	ASSERT_EQ(start + STEP, hw_peek(reads.count));
	EXPECT_GE(during, 0);
	EXPECT_EQ(STEP * MODEL_LINE_BYTES, during + gate_since(self->fd, &mark));
}

TEST_F(totals, steady_traffic_never_looks_disturbed)
{
	struct pmcgate_op mark = gate_mark(self->fd, channel_bytes(0));
	struct model_lines before, after;
	int64_t sum = 0;

	must(model_totals(WHERE(node.channels[0]), &before));
	must(model_background(WHERE(node.channels[0]), MODEL_TOP_RATE / 2, 0));
	for (int i = 0; i < 2000; i++) {
		int64_t bytes = gate_since(self->fd, &mark);

		ASSERT_GE(bytes, 0);
		sum += bytes;
	}
	must(model_background(WHERE(node.channels[0]), 0, 0));
	must(model_totals(WHERE(node.channels[0]), &after));
	EXPECT_EQ((after.reads - before.reads) * MODEL_LINE_BYTES,
		  sum + gate_since(self->fd, &mark));
}

TEST_F(zen4, core_counter_never_overflows_and_loses_nothing)
{
	struct counter pmc = cpu_counter(THERE, 0);
	struct pmcgate_op mark;

	ASSERT_EQ(47, pmc.width);
	gate_do(self->fd, op_write(pmc.control, COUNTING(EVENT_A)));
	mark = mark_at(self->fd, pmc.count, pmc.count, BIT(pmc.width) - BELOW);
	for (int i = 0; i < 2; i++) {
		hw_events(pmc.count, EVENT_A, STEP);
		EXPECT_EQ(STEP, gate_since(self->fd, &mark));
	}
	EXPECT_EQ(2 * STEP - BELOW, hw_peek(pmc.count));
}

TEST_F(zen4, dram_counter_is_emptied_before_it_saturates_and_flagged_if_it_has)
{
	struct pmcgate_op mark;

	must(model_preset(WHERE(node.channels[0]), BIT(47) - BELOW));
	mark = gate_mark(self->fd, channel_bytes(0));
	for (int i = 0; i < 2; i++) {
		hw_traffic(0, STEP, 0);
		EXPECT_EQ(STEP * MODEL_LINE_BYTES, gate_since(self->fd, &mark));
	}
	must(model_preset(WHERE(node.channels[0]), BIT(48) - 1));
	hw_traffic(0, STEP, 0);
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
	EXPECT_EQ(SOME_BYTES, hw_measure(self->fd, 0));
}

/* Channels that share counters in turns. */
TEST_F(rotated, estimate_of_steady_traffic_is_within_5_percent)
{
	const double rate = MODEL_TOP_RATE / 10.0;

	must(model_background(MODEL_ALL, MODEL_ALL, MODEL_ALL, (uint64_t)rate, 0));
	for (int channel = 0; channel < node.nr_channels; channel += 5) {
		struct pmcgate_op before[] = {
			op_count(dram(channel, PMCGATE_DRAM_TOTAL_BYTES)),
			op_count(dram(channel, PMCGATE_DRAM_COUNTED_NS)),
		}, after[] = { before[0], before[1] };
		double share;

		ASSERT_TRUE(node.channels[channel].flags & PMCGATE_CHANNEL_ROTATED);
		ASSERT_EQ(0, gate_batch(self->fd, before, 2));
		ASSERT_TRUE(eventually(gate_batch(self->fd, after, 2) ||
				       after[1].value - before[1].value > NS_PER_S));
		ASSERT_EQ(0, after[0].status);
		EXPECT_EQ(before[0].generation, after[0].generation);
		EXPECT_LT(after[1].value - before[1].value, after[1].time_ns - before[1].time_ns);
		share = (double)(after[0].value - before[0].value) / MODEL_LINE_BYTES * NS_PER_S /
			(double)(after[1].value - before[1].value) / rate;
		EXPECT_TRUE(share > 0.95 && share < 1.05)
			TH_LOG("channel %d: %.3f of the truth", channel, share);
	}
}

/* More than the counter can hold, at the model's top rate, while nobody reads. */
static void expect_lines_counted(struct __test_metadata *_metadata, int fd, uint64_t lines)
{
	struct pmcgate_op mark = gate_mark(fd, channel_bytes(0));
	struct model_lines before, after;

	ASSERT_EQ(32, node.units[node.nr_cpus].registers->width);
	must(model_totals(MODEL_ALL, MODEL_ALL, MODEL_ALL, &before));
	hw_traffic(0, lines, 0);
	must(model_totals(MODEL_ALL, MODEL_ALL, MODEL_ALL, &after));
	EXPECT_EQ((after.reads - before.reads) * MODEL_LINE_BYTES, gate_since(fd, &mark));
}

TEST_F(narrow_dram, one_wrap_with_nobody_reading)
{
	expect_lines_counted(_metadata, self->fd, BIT(32) + STEP);
}

TEST_F(narrow_dram, several_wraps_with_nobody_reading)
{
	expect_lines_counted(_metadata, self->fd, 3 * BIT(32) + STEP);
}

TEST_F(narrow_core, a_wrap_with_nobody_reading)
{
	const uint64_t per_ns = 12;	/* below any top rate that the module may assume */
	struct pmcgate_op mark;
	uint64_t added = 0;

	ASSERT_EQ(40, self->remote.width);
	gate_do(self->fd, op_write(self->remote.control, COUNTING(EVENT_A)));
	mark = gate_mark(self->fd, self->remote.count);
	/* The sleep comes last. A read by the timer just before the last events would make them too fast. */
	while (added <= BIT(self->remote.width)) {
		hw_events(self->remote.count, EVENT_A, 100 * NS_PER_MS * per_ns);
		added += 100 * NS_PER_MS * per_ns;
		sleep_ms(100);
	}
	EXPECT_EQ(added, gate_since(self->fd, &mark));
}

TEST_HARNESS_MAIN
