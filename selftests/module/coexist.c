// SPDX-License-Identifier: GPL-2.0
/* The real perf and the real watchdog use the same counters and ask nobody. */
#include "lib/fixture.h"

NODE_FIXTURE(uncore, NEED_ALL)
NODE_FIXTURE(core, NEED_CORE)
NODE_FIXTURE(watchdog, NEED_ALL)

struct imc_events {
	int fd[MODEL_BOX_COUNTERS];
	int nr;
};

/* perf gives them the counters of channel 0 in this order, from the lowest up. */
static struct imc_events start_perf(const uint64_t *selects, int nr)
{
	struct imc_events events = { .nr = nr };

	for (int i = 0; i < nr; i++)
		events.fd[i] = perf_on_imc(0, selects[i]);
	return events;
}

#define START_PERF(...) \
	start_perf((uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })))

static void stop_perf(struct imc_events events)
{
	while (events.nr--)
		close(events.fd[events.nr]);
}

TEST_F(uncore, perf_with_two_events_and_we_are_both_exact)
{
	struct pmcgate_op reads, writes;
	struct imc_events perf;

	perf_load_uncore();
	gate_mark(self->fd, channel_bytes(0));
	perf = START_PERF(IMC_READS, IMC_WRITES);
	reads = gate_mark(self->fd, dram(0, PMCGATE_DRAM_READ_BYTES));
	writes = gate_mark(self->fd, dram(0, PMCGATE_DRAM_WRITE_BYTES));
	hw_traffic(0, SOME_LINES, SOME_LINES / 2);
	EXPECT_EQ(SOME_BYTES, gate_since(self->fd, &reads));
	EXPECT_EQ(SOME_BYTES / 2, gate_since(self->fd, &writes));
	close(self->fd);
	hw_traffic(0, SOME_LINES, SOME_LINES / 2);
	EXPECT_EQ(2 * SOME_LINES, perf_count(perf.fd[0]));
	EXPECT_EQ(SOME_LINES, perf_count(perf.fd[1]));
}

TEST_F(uncore, perf_with_four_events_disturbs_us_until_it_ends_and_is_unharmed)
{
	struct imc_events perf;
	struct pmcgate_op mark;

	perf_load_uncore();
	mark = gate_mark(self->fd, channel_bytes(0));
	perf = START_PERF(IMC_ACTIVATES, IMC_PRECHARGES, IMC_READS, IMC_WRITES);
	hw_traffic(0, SOME_LINES, SOME_LINES / 2);
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
	EXPECT_EQ(-EBUSY, gate_since(self->fd, &mark));
	hw_traffic(0, SOME_LINES, SOME_LINES / 2);
	EXPECT_EQ(2 * SOME_LINES, perf_count(perf.fd[2]));
	EXPECT_EQ(SOME_LINES, perf_count(perf.fd[3]));
	stop_perf(perf);
	EXPECT_EQ(SOME_BYTES, hw_measure(self->fd, 0));
}

TEST_F(uncore, perf_with_three_events_disturbs_us_and_is_unharmed)
{
	struct imc_events perf;
	struct pmcgate_op mark;

	perf_load_uncore();
	mark = gate_mark(self->fd, dram(0, PMCGATE_DRAM_WRITE_BYTES));
	perf = START_PERF(IMC_ACTIVATES, IMC_PRECHARGES, IMC_READS);
	hw_traffic(0, SOME_LINES, SOME_LINES / 2);
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
	close(self->fd);
	hw_traffic(0, SOME_LINES, 0);
	EXPECT_EQ(2 * SOME_LINES, perf_count(perf.fd[2]));
}

TEST_F(uncore, a_second_perf_for_bandwidth_leaves_a_trace)
{
	struct pmcgate_op mark;

	perf_load_uncore();
	mark = gate_mark(self->fd, channel_bytes(0));
	START_PERF(IMC_READS, IMC_WRITES);
	START_PERF(IMC_READS, IMC_WRITES);
	hw_traffic(0, SOME_LINES, SOME_LINES / 2);
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
}

TEST_F(uncore, perf_that_takes_our_counters_for_our_events_shows_at_once)
{
	struct imc_events perf;
	struct pmcgate_op mark;

	perf_load_uncore();
	mark = gate_mark(self->fd, channel_bytes(0));
	perf = START_PERF(IMC_ACTIVATES, IMC_PRECHARGES, IMC_WRITES, IMC_READS);
	hw_traffic(0, SOME_LINES, 0);
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
	EXPECT_EQ(-EBUSY, gate_since(self->fd, &mark));
	EXPECT_EQ(SOME_LINES, perf_count(perf.fd[3]));
	stop_perf(perf);
	hw_traffic(0, SOME_LINES, 0);
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
	EXPECT_EQ(SOME_BYTES, hw_measure(self->fd, 0));
}

TEST_F(uncore, reloading_perfs_driver_disturbs_one_interval)
{
	struct pmcgate_op mark;
	int64_t bytes;

	perf_load_uncore();
	run_command((const char *[]){ "rmmod", "intel_uncore", NULL });
	mark = gate_mark(self->fd, channel_bytes(0));
	hw_traffic(0, SOME_LINES, 0);
	perf_load_uncore();
	hw_traffic(0, SOME_LINES, 0);
	/* The driver asks for a reset, which Sandy Bridge-EP is free to ignore. */
	bytes = gate_since(self->fd, &mark);
	EXPECT_TRUE(bytes == -ESTALE || bytes == 2 * SOME_BYTES)
		TH_LOG("%ld bytes", bytes);
	EXPECT_EQ(SOME_BYTES, hw_measure(self->fd, 0));
}

/* The loop's length by the module's count of @counter, or the status. */
static int64_t count_loop(int fd, struct reg counter)
{
	struct pmcgate_op mark = gate_mark(fd, counter);

	known_loop();
	return gate_since(fd, &mark);
}

static int64_t perf_count_loop(int event)
{
	uint64_t before = perf_count(event);

	known_loop();
	return (int64_t)(perf_count(event) - before);
}

TEST_F(core, perf_and_we_count_the_same_loop)
{
	struct pmcgate_op mark;
	int event;

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_INSTRUCTIONS)));
	mark = gate_mark(self->fd, self->pmc.count);
	event = perf_on_task(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0);
	EXPECT_TRUE(is_known_loop(perf_count_loop(event)));
	EXPECT_GE(gate_since(self->fd, &mark), LOOP_INSTRUCTIONS);
	EXPECT_TRUE(is_known_loop(count_loop(self->fd, self->pmc.count)));
}

static int count_general(void)
{
	return unit_count_role(node.units, PMCGATE_ROLE_COUNTER);
}

TEST_F(core, a_task_that_wakes_with_its_events_disturbs_us)
{
	struct pmcgate_op mark;
	int alarm[2];
	pid_t task;

	must(pipe(alarm));
	task = spawn();
	if (!task)
		_exit(read(alarm[0], alarm, 1) != 1);
	ASSERT_TRUE(eventually(strstr(read_text(format("/proc/%d/stat", task)), ") S ")));
	for (int i = 0; i < count_general(); i++)
		perf_on_task(PERF_TYPE_RAW, EVENT_B, task);

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_INSTRUCTIONS)));
	mark = gate_mark(self->fd, self->pmc.count);
	must(write(alarm[1], "", 1));
	EXPECT_EQ(0, reap(task));
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
	EXPECT_TRUE(is_known_loop(count_loop(self->fd, self->pmc.count)));
}

TEST_F(core, a_change_of_perfs_fixed_counters_is_flagged_if_it_erased_ours)
{
	struct counter fixed = cpu_fixed(HERE, FIXED_INSTRUCTIONS);
	struct pmcgate_op mark;
	int64_t count;
	bool erased;
	int event;

	gate_do(self->fd, op_write(fixed.control, FIXED_USER(FIXED_INSTRUCTIONS)));
	mark = gate_mark(self->fd, fixed.count);
	event = perf_on_cpu(PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, HERE);
	/* From Linux 6.1 perf writes the whole register from its own copy. */
	erased = !(gate_do(self->fd, op_read(fixed.control)) & fixed.field);
	known_loop();
	count = gate_since(self->fd, &mark);
	EXPECT_TRUE(erased ? count == -ESTALE : count >= LOOP_INSTRUCTIONS);
	EXPECT_TRUE(is_known_loop(count_loop(self->fd, fixed.count)));
	close(self->fd);
	EXPECT_GT(perf_count_loop(event), 0);
}

TEST_F(core, closing_after_perf_started_leaves_perf_counting)
{
	int event;

	change_setting(WATCHDOG_SETTING, "0");
	if (model_present())
		hw_poke(msr(HERE, MSR_GLOBAL_CONTROL), 0);
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_INSTRUCTIONS)));
	EXPECT_TRUE(is_known_loop(count_loop(self->fd, self->pmc.count)));
	event = perf_on_task(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0);
	close(self->fd);
	EXPECT_TRUE(is_known_loop(perf_count_loop(event)));
}

TEST_F(core, perf_that_replaces_only_our_filter_disturbs_us)
{
	const struct reg filter = msr(HERE, MSR_OFFCORE0);
	struct pmcgate_op mark;
	uint64_t perfs;
	int event;

	gate_do(self->fd, op_write(filter, FILTER_LOCAL_DRAM));
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_OFFCORE0)));
	mark = gate_mark(self->fd, self->pmc.count);
	event = perf_on_cpu(PERF_TYPE_HW_CACHE, PERF_LLC_LOAD_MISSES, HERE);
	perfs = gate_do(self->fd, op_read(filter));
	ASSERT_NE(FILTER_LOCAL_DRAM, perfs);
	ASSERT_EQ(COUNTING(EVENT_OFFCORE0), gate_do(self->fd, op_read(self->pmc.control)));

	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
	EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(self->pmc.count)));
	EXPECT_EQ(perfs, gate_do(self->fd, op_read(filter)));
	close(event);
	gate_mark(self->fd, self->pmc.count);
	EXPECT_EQ(FILTER_LOCAL_DRAM, gate_do(self->fd, op_read(filter)));
}

/* Makes perf mark every general counter of a CPU as one to zero later. */
static void let_perf_use_every_counter(int cpu)
{
	int events[16], nr = count_general();

	for (int i = 0; i < nr; i++)
		events[i] = perf_on_cpu(PERF_TYPE_RAW, EVENT_B, cpu);
	for (int i = 0; i < nr; i++)
		close(events[i]);
}

static void run_rdpmc_process(int fd, int cpu)
{
	pid_t child = spawn();

	if (!child) {
		must(gate_grant(fd, NULL));
		pin(cpu);
		_exit(!can_rdpmc());
	}
	must(-reap(child));
}

TEST_F(watchdog, a_counter_that_perf_used_earlier_is_not_zeroed_under_us)
{
	for (int cpu = HERE; cpu <= THERE; cpu++) {
		struct counter pmc = cpu_counter(cpu, 0);
		struct pmcgate_op mark;

		let_perf_use_every_counter(cpu);
		gate_do(self->fd, op_write(pmc.control, COUNTING(EVENT_A)));
		mark = gate_mark(self->fd, pmc.count);
		hw_events(pmc.count, EVENT_A, 5000);
		run_rdpmc_process(self->fd, cpu);
		hw_events(pmc.count, EVENT_A, 400);
		EXPECT_EQ(5400, gate_since(self->fd, &mark));
	}
}

TEST_F(watchdog, nor_is_one_that_we_took_back_from_perf)
{
	struct pmcgate_op mark;

	gate_do(self->fd, op_write(self->remote.control, COUNTING(EVENT_A)));
	let_perf_use_every_counter(THERE);
	mark = gate_mark(self->fd, self->remote.count);
	hw_events(self->remote.count, EVENT_A, 5000);
	run_rdpmc_process(self->fd, THERE);
	hw_events(self->remote.count, EVENT_A, 400);
	EXPECT_EQ(5400, gate_since(self->fd, &mark));
}

TEST_F(watchdog, its_counter_is_busy_and_not_even_root_reclaims_it)
{
	struct counter cycles = cpu_fixed(HERE, FIXED_CYCLES);
	int root = open_as(ROOT, O_RDWR, HERE);

	log_start();
	EXPECT_EQ(PMCGATE_USER_OUTSIDE, gate_do(self->fd, op_probe(cycles.count)));
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(cycles.control, FIXED_USER(FIXED_CYCLES))));
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write_bits(cycles.control, 0,
							   FIXED_USER(FIXED_CYCLES))));
	EXPECT_EQ(-ENODATA, gate_try(self->fd, op_write(cycles.count, 0)));
	become(ROOT);
	gate_try(root, op_reclaim(cycles.count));
	EXPECT_EQ(0, log_writes());
}

static uint64_t count_nmis(void)
{
	struct model_stats stats;

	must(model_stats(HERE, &stats));
	return stats.nmis;
}

/* Brings the watchdog's counter near its overflow, instead of waiting ten seconds. */
static bool watchdog_fires(void)
{
	uint64_t nmis = count_nmis();

	hw_poke(cpu_fixed(HERE, FIXED_CYCLES).count, -1000000);
	return eventually((known_loop(), count_nmis() > nmis));
}

TEST_F(watchdog, it_fires_during_a_measurement_and_after_and_disturbs_nothing)
{
	struct counter fixed = cpu_fixed(HERE, FIXED_INSTRUCTIONS);
	struct pmcgate_op general, instructions;

	gate_do(self->fd, op_write(fixed.control, FIXED_USER(FIXED_INSTRUCTIONS)));
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	general = gate_mark(self->fd, self->pmc.count);
	instructions = gate_mark(self->fd, fixed.count);
	hw_events(self->pmc.count, EVENT_A, 100);
	EXPECT_TRUE(watchdog_fires());
	EXPECT_TRUE(watchdog_fires());
	EXPECT_EQ(100, gate_since(self->fd, &general));
	EXPECT_GE(gate_since(self->fd, &instructions), 2 * LOOP_INSTRUCTIONS);
	close(self->fd);
	EXPECT_TRUE(watchdog_fires());
}

TEST_F(watchdog, toggling_it_and_perf_leaves_each_count_right_or_flagged)
{
	const struct counter counters[] = { self->pmc, cpu_fixed(HERE, FIXED_INSTRUCTIONS) };
	int exact = 0;

	hw_expect_outsider();
	gate_do(self->fd, op_write(counters[0].control, COUNTING(EVENT_INSTRUCTIONS)));
	gate_do(self->fd, op_write(counters[1].control, FIXED_USER(FIXED_INSTRUCTIONS)));
	for (int round = 0; round < 8; round++) {
		struct reg counter = counters[round % 2].count;
		struct pmcgate_op mark = gate_mark(self->fd, counter);
		int64_t count;
		int event;

		change_setting(WATCHDOG_SETTING, round & 2 ? "1" : "0");
		event = round & 4 ?
			perf_on_cpu(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, HERE) :
			perf_on_task(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0);
		EXPECT_GE(perf_count_loop(event), LOOP_INSTRUCTIONS);
		close(event);
		count = gate_since(self->fd, &mark);
		EXPECT_TRUE(count == -ESTALE ||
			    (count >= LOOP_INSTRUCTIONS && count < 2 * (int64_t)LOOP_INSTRUCTIONS))
			TH_LOG("round %d counted %ld", round, count);
		exact += count > 0;
	}
	/* perf never needed the highest general counter. */
	EXPECT_GE(exact, 4);
}

TEST_HARNESS_MAIN
