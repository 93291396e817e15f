// SPDX-License-Identifier: GPL-2.0
/* What has to hold on many machines. Pick the tests with -t. */
#include "lib/fixture.h"
#include "lib/regions.h"

#define READS	700001
#define WRITES	300007

/* Lines a second on the first channel, and a tenth of that on the others. */
#define RATE	10000000

TEST_F(user, every_cpu_counts_a_loop_in_a_region)
{
	use_events("instructions,cycles");
	for (uint32_t cpu = 0; cpu < machine.cpus; cpu++) {
		pin(cpu);
		loop_in("loop");
	}
	begin("across");
	for (uint32_t cpu = 0; cpu < machine.cpus; cpu++) {
		pin(cpu);
		for (int i = 0; i < 10; i++)
			known_loop();
	}
	end("across");
	EXPECT_LOOPS(machine.cpus, instructions("loop"));
	EXPECT_LOOPS(10 * machine.cpus, instructions("across"));
	EXPECT_EQ(PMCGATE_OK, count("loop", "cycles").status);
	works(pmcgate_rdpmc_enable(self->gate));
	EXPECT_TRUE(pmcgate_rdpmc_is_direct());
}

TEST_F(user, snapshots_and_regions_give_the_ordered_traffic)
{
	struct pmcgate_dram before, after;
	struct pmcgate_traffic results[2];
	int err;

	must(model_preset(MODEL_ALL, MODEL_ALL, MODEL_ALL, -1000));
	err = pmcgate_dram_read(self->gate, &before);
	begin("traffic");
	must(model_spread(READS, WRITES, NULL));
	end("traffic");
	EXPECT_EQ(err, pmcgate_dram_read(self->gate, &after));
	works(pmcgate_dram_diff(&before, &after, &results[0]));
	results[1] = result("traffic").dram;

	/* A caller who subtracts read_bytes must have been stopped where there are none. */
	EXPECT_EQ(before.read_bytes == PMCGATE_NO_VALUE ? -ENODATA : 0, err);
	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		EXPECT_LE(results[i].status, PMCGATE_ESTIMATE);
		EXPECT_EQ((READS + WRITES) * LINE, results[i].total_bytes);
		EXPECT_EQ(err ? PMCGATE_NO_VALUE : READS * LINE, results[i].read_bytes);
	}
}

TEST_F(user, rotated_channels_are_scaled_to_an_estimate)
{
	double bytes_per_ns = (RATE + (machine.channels - 1) * RATE / 10.0) * LINE / NS_PER_S;
	struct pmcgate_traffic results[2];
	struct pmcgate_dram before, after;

	must(model_background(MODEL_ALL, MODEL_ALL, MODEL_ALL, RATE / 10, 0));
	must(model_background(0, machine.channel[0].controller, machine.channel[0].channel, RATE, 0));
	EXPECT_ERROR(-ENODATA, pmcgate_dram_read(self->gate, &before), "together");
	for (int i = 0; i < 200; i++) {
		begin("brief");
		sleep_ms(3);
		end("brief");
	}
	pmcgate_dram_read(self->gate, &after);
	works(pmcgate_dram_diff(&before, &after, &results[0]));
	results[1] = result("brief").dram;

	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		double ratio = results[i].total_bytes / (results[i].interval_ns * bytes_per_ns);

		EXPECT_EQ(PMCGATE_ESTIMATE, results[i].status);
		EXPECT_EQ(PMCGATE_NO_VALUE, results[i].read_bytes);
		EXPECT_TRUE(ratio > 0.8 && ratio < 1.2)
			TH_LOG("%f of the true traffic", ratio);
	}
}

TEST_F(user, a_burst_shorter_than_a_turn_of_rotated_channels_gives_no_number)
{
	struct pmcgate_traffic results[3];
	struct pmcgate_dram before, after;
	struct pmcgate_meter *meter;
	int brief = 0;

	use_events("dram");
	works(pmcgate_meter_create(self->gate, "dram", NULL, 0, 0, &meter));
	/* Most such windows hold a change of turn, so that each channel is counted for a while. */
	for (int i = 0; i < 2000 && brief < 20; i++) {
		uint64_t start_ns = now_ns();

		pmcgate_dram_read(self->gate, &before);
		works(pmcgate_meter_restart(meter));
		begin(format("%d", i));
		must(model_spread(READS, WRITES, NULL));
		sleep_ms(7);
		end(format("%d", i));
		works(pmcgate_meter_sample(meter));
		pmcgate_dram_read(self->gate, &after);
		if (now_ns() - start_ns >= 19 * NS_PER_MS)
			continue;

		brief++;
		EXPECT_ERROR(-EAGAIN, pmcgate_dram_diff(&before, &after, &results[0]), "in turns");
		works(pmcgate_meter_traffic(meter, PMCGATE_LAST, PMCGATE_ALL, PMCGATE_ALL, PMCGATE_ALL,
					    &results[1]));
		results[2] = result(format("%d", i)).dram;
		for (size_t k = 0; k < ARRAY_SIZE(results); k++)
			EXPECT_VOID(PMCGATE_UNCOUNTED, results[k], total_bytes);
	}
	EXPECT_EQ(20, brief);
}

/* In a process of its own, whose count passes @boundary inside a region. */
static int count_across(uint64_t boundary)
{
	pid_t child = spawn();

	if (child)
		return reap(child);
	use_events("r01c4");
	begin("outer");
	/* A sleep lets perf read the counter, as the overflow interrupt does on real time scales. */
	for (uint64_t left = boundary - 500, step; left; left -= step) {
		step = left < BIT(30) ? left : BIT(30);
		must(model_add_events(HERE, 0x01c4, step));
		usleep(1);
	}
	begin("inner");
	must(model_add_events(HERE, 0x01c4, 1000));
	end("inner");
	end("outer");
	_exit(count("inner", "r01c4").value != 1000 || count("outer", "r01c4").value != boundary + 500);
}

TEST_F(user, counts_are_exact_across_every_boundary_by_rdpmc_and_by_ioctl)
{
	const unsigned int bits[] = { 31, 32, 39, 40 };

	for (int rdpmc = 1; rdpmc >= 0; rdpmc--) {
		change_setting(RDPMC_SETTING, format("%d", rdpmc));
		for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
			EXPECT_EQ(0, count_across(BIT(bits[i])))
				TH_LOG("across bit %u with rdpmc=%d", bits[i], rdpmc);
		}
	}
}

TEST_F(user, a_region_outlasts_a_whole_wrap_of_a_core_counter)
{
	const uint64_t step = BIT(30), steps = BIT(machine.counter_width) / step + 1;

	ASSERT_EQ(40, machine.counter_width);
	use_events("r01c4");
	begin("long");
	for (uint64_t i = 0; i < steps; i++) {
		sleep_ms(1);
		must(model_add_events(HERE, 0x01c4, step));
	}
	end("long");
	EXPECT_EQ(steps * step, count("long", "r01c4").value);
}

TEST_F(user, a_region_outlasts_several_wraps_of_a_dram_counter)
{
	const uint64_t reads = 2 * BIT(32) + 12345;

	ASSERT_EQ(32, machine.channel[0].width);
	begin("long");
	must(model_spread(reads, 99, NULL));
	end("long");
	EXPECT_LINES(reads, 99, result("long").dram);
}

TEST_F(user, a_counter_that_only_big_cores_have_is_read_without_a_fault)
{
	works(pmcgate_rdpmc_enable(self->gate));
	pin(0);
	EXPECT_NE(PMCGATE_NO_VALUE, pmcgate_rdpmc(machine.general_counters - 1));
	pin(machine.cpus - 1);
	EXPECT_ERROR(PMCGATE_NO_VALUE, pmcgate_rdpmc(machine.general_counters - 1), "no counter");
}

TEST_HARNESS_MAIN
