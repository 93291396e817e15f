// SPDX-License-Identifier: GPL-2.0
/* The orders of events in which we could most easily spoil a figure of the real perf stat. */
#include "lib/fixture.h"
#include "lib/tools.h"

NODE_FIXTURE(intel, NEED_ALL)
NODE_FIXTURE(rotating, NEED_MODEL | NEED_DRAM)

#define ACTIVATES	"uncore_imc_0/config=0x1/"
#define READS		"uncore_imc_0/config=0x304/"
#define WRITES		"uncore_imc_0/config=0xc04/"
#define CLOCK		"uncore_imc_0/config=0xff/"
#define SOME		((uint64_t)SOME_LINES)

/* Orders a quarter of the writes, ends our run, and orders the rest. */
static void end_ours_first(struct __test_metadata *_metadata, struct tool *run)
{
	struct our_figure ours;

	hw_traffic(0, 0, SOME);
	ours = run_stop(run);
	EXPECT_TRUE(!ours.ok || ours.bytes == SOME_BYTES);
	hw_traffic(0, 0, 3 * SOME);
}

TEST_F(intel, perf_that_puts_our_very_event_on_our_counter_counts_on_after_us)
{
	struct perf_figure figures[MAX_PERF_EVENTS];
	struct tool run, perf;

	perf_load_uncore();
	run = run_start();
	perf = perf_stat_start("-a", ACTIVATES "," READS "," WRITES);
	end_ours_first(_metadata, &run);
	perf_stat_stop(&perf, figures);
	EXPECT_EQ(4 * SOME, figures[2].count);
}

TEST_F(intel, so_does_a_second_perf_with_writes_before_reads)
{
	struct perf_figure figures[MAX_PERF_EVENTS];
	struct tool run, first, second;

	perf_load_uncore();
	run = run_start();
	first = perf_stat_start("-a", READS "," WRITES);
	second = perf_stat_start("-a", WRITES "," READS);
	end_ours_first(_metadata, &run);
	hw_traffic(0, SOME, 0);
	perf_stat_stop(&second, figures);
	EXPECT_EQ(4 * SOME, figures[0].count);
	EXPECT_EQ(SOME, figures[1].count);
	perf_stat_stop(&first, figures);
	EXPECT_EQ(SOME, figures[0].count);
	EXPECT_EQ(4 * SOME, figures[1].count);
}

TEST_F(intel, perf_that_counts_only_the_clock_gets_every_tick)
{
	const struct reg clock = unit_counter(self->box, PMCGATE_ROLE_CLOCK, 0).count;
	struct perf_figure figures[MAX_PERF_EVENTS];
	struct tool run, perf;
	uint64_t start, ticks;

	perf_load_uncore();
	run = run_start();
	perf = perf_stat_start("-C0", CLOCK);
	start = now_ns();
	run_stop(&run);
	sleep_ms(300);
	ticks = (now_ns() - start) / 1000 * (machine.dram_hz / 1000000);
	perf_stat_stop(&perf, figures);
	EXPECT_GE(figures[0].count, ticks);
	EXPECT_LE(figures[0].count, hw_peek(clock));
}

TEST_F(intel, a_clock_that_was_left_for_perf_stops_when_its_driver_goes)
{
	const struct reg control = unit_reg(self->box, IMC_CLOCK_CONTROL);

	perf_load_uncore();
	hw_poke(control, 0);
	gate_mark(self->fd, channel_bytes(0));
	close(self->fd);
	EXPECT_EQ(SELECT_ENABLE, hw_peek(control));
	run_command((const char *[]){ "rmmod", "intel_uncore", NULL });
	EXPECT_EQ(0, hw_peek(control));
}

/* Each of our eight events comes onto each counter that perf takes, at one time or another. */
TEST_F(rotating, our_turns_never_write_a_counter_that_perf_has_taken)
{
	static const char *const orders[] = {
		"amd_df/config=0x3807/,amd_df/config=0x3847/,amd_df/config=0x3887/,amd_df/config=0x38c7/",
		"amd_df/config=0x38c7/,amd_df/config=0x3887/,amd_df/config=0x3847/,amd_df/config=0x3807/",
	};
	struct tool watch;

	perf_load_uncore();
	watch = watch_start();
	for (int run = 0; run < 8; run++) {
		struct tool perf = perf_stat_start("-C0", orders[run % ARRAY_SIZE(orders)]);
		struct perf_figure figures[MAX_PERF_EVENTS];

		for (int turn = 0; turn < 4; turn++) {
			must(model_traffic(MODEL_ALL, MODEL_ALL, MODEL_ALL, SOME, 0));
			sleep_ms(11);
		}
		perf_stat_stop(&perf, figures);
		for (int i = 0; i < 4; i++)
			EXPECT_EQ(4 * SOME, figures[i].count);
	}
	watch_stop(&watch);
}

TEST_HARNESS_MAIN
