// SPDX-License-Identifier: GPL-2.0
/* Regions, through their getters. */
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include "lib/fixture.h"
#include "lib/regions.h"

#define THREADS 8

TEST_F(user, nested_regions_count_their_own_calls_and_traffic)
{
	char name[] = "inner";

	begin("outer");
	must(model_spread(1000, 100, NULL));
	for (int i = 0; i < 3; i++) {
		begin(name);
		known_loop();
		must(model_spread(50, 20, NULL));
		end("inner");
	}
	end("outer");
	must(model_spread(7, 7, NULL));

	EXPECT_EQ(3, result("inner").calls);
	EXPECT_EQ(1, result("inner").threads);
	EXPECT_LINES(150, 60, result("inner").dram);
	EXPECT_LINES(1150, 160, result("outer").dram);
	EXPECT_LOOPS(3, instructions("inner"));
	EXPECT_GT(instructions("outer").value, instructions("inner").value);
}

TEST_F(user, a_region_that_recurs_is_measured_once_and_two_may_overlap)
{
	use_events("instructions");
	begin("first");
	begin("first");
	known_loop();
	begin("second");
	end("first");
	end("first");
	known_loop();
	end("second");
	EXPECT_EQ(2, result("first").calls);
	EXPECT_LOOPS(1, instructions("first"));
	EXPECT_LOOPS(1, instructions("second"));
}

TEST_F(user, misuse_is_refused_with_the_reason)
{
	char long_name[2000] = { 0 };
	struct pmcgate_region region;
	struct pmcgate_count count;

	memset(long_name, 'x', sizeof(long_name) - 1);
	EXPECT_ERROR(-EINVAL, pmcgate_region_end("never"), "has not begun the region 'never'");
	EXPECT_ERROR(-EINVAL, pmcgate_region_begin(NULL), "needs a name");
	EXPECT_ERROR(-EINVAL, pmcgate_region_begin(""), "needs a name");
	EXPECT_ERROR(-EINVAL, pmcgate_region_begin(long_name), "1023");
	empty_region("once");
	EXPECT_ERROR(-EINVAL, pmcgate_region_end("once"), "has not begun");
	EXPECT_ERROR(-EINVAL, pmcgate_region_end(NULL), "has not begun");
	EXPECT_ERROR(-ENOENT, pmcgate_region_get("other", &region), "'other'");
	EXPECT_ERROR(-ENOENT, pmcgate_region_count("once", "llc-misses", &count), "PMCGATE_EVENTS");
	EXPECT_EQ(PMCGATE_NO_VALUE, count.value);
	EXPECT_EQ(1, result("once").calls);
}

static void run_loops(int loops)
{
	while (loops--)
		known_loop();
}

TEST_F(user, more_events_than_counters_take_turns_and_none_is_held)
{
	static const char *const events[] = { "r01c4", "r02c4", "r04c4", "r08c4", "r10c4", "r20c4" };
	double shares = 0;

	use_events("r01c4,r02c4,r04c4,r08c4,r10c4,r20c4");
	/* Each event counts 1,000 in each call that it is on a counter for. */
	for (int call = 0; call < 100; call++) {
		begin("turns");
		run_loops(2);
		for (size_t i = 0; i < ARRAY_SIZE(events); i++)
			must(model_add_events(HERE, strtoul(events[i] + 1, NULL, 16), 1000));
		end("turns");
	}
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct pmcgate_count counted = count("turns", events[i]);
		uint64_t unscaled = (uint64_t)((double)counted.value * counted.share + 500);

		EXPECT_EQ(PMCGATE_ESTIMATE, counted.status);
		EXPECT_LT(counted.share, 1);
		EXPECT_GT(counted.value, 0);
		EXPECT_LE(labs((long)(unscaled % 1000) - 500), 1);
		shares += counted.share;
	}
	/* The events are read one after another, so their shares are not of quite the same time. */
	EXPECT_LT(shares, machine.general_counters + 0.5);
	EXPECT_EQ(0, all_holds());
}

TEST_F(user, an_event_that_cannot_be_counted_costs_neither_dram_nor_the_rest)
{
	use_events("dram,cylces,instructions,r2000c4");
	begin("loop");
	known_loop();
	must(model_spread(40, 30, NULL));
	end("loop");
	EXPECT_LINES(40, 30, result("loop").dram);
	EXPECT_LOOPS(1, instructions("loop"));
	EXPECT_VOID(PMCGATE_UNCOUNTED, count("loop", "cylces"), value);
	EXPECT_TRUE(error_says("nearest are cycles"));
	EXPECT_VOID(PMCGATE_UNCOUNTED, count("loop", "r2000c4"), value);
	EXPECT_TRUE(error_says("bits 0x200000"));
}

static void region_with_sleep(void *name)
{
	begin(name);
	usleep(1000);
	end(name);
}

TEST_F(user, a_core_only_region_makes_no_system_call_where_perf_is_open)
{
	uint64_t expected = perf_is_open() ? 0 : 2;

	use_events("instructions,cycles");
	EXPECT_EQ(expected, syscalls_of(empty_region, "empty"));
	EXPECT_EQ(expected + 1, syscalls_of(region_with_sleep, "switched out"));
}

TEST_F(user, dram_adds_one_system_call_at_each_end)
{
	EXPECT_EQ(perf_is_open() ? 2 : 4, syscalls_of(empty_region, "empty"));
}

TEST_F(user, a_thousand_names_in_one_buffer_stay_apart)
{
	use_events("r01c4");
	for (int i = 0; i < 1000; i++) {
		begin(format("%d", i * 1001));
		must(model_add_events(HERE, 0x01c4, i));
		end(format("%d", i * 1001));
	}
	for (int i = 0; i < 1000; i++)
		ASSERT_EQ(i, count(format("%d", i * 1001), "r01c4").value);
}

TEST_F(user, short_calls_are_flagged_and_time_is_that_of_the_clock)
{
	uint64_t start_ns, outside_ns;

	use_events("instructions");
	/* Inner calls read no counter, so they are short even in a guest that stalls. */
	begin("short");
	for (int i = 0; i < 1000000; i++)
		empty_region("short");
	end("short");
	EXPECT_TRUE(result("short").too_short);

	start_ns = now_ns();
	begin("long");
	sleep_ms(200);
	end("long");
	outside_ns = now_ns() - start_ns;
	EXPECT_FALSE(result("long").too_short);
	EXPECT_GT(result("long").time_ns, 190 * NS_PER_MS);
	EXPECT_LT(result("long").time_ns, outside_ns + outside_ns / 20);
}

TEST_F(user, counts_follow_a_thread_from_cpu_to_cpu)
{
	begin("outer");
	must(model_spread(300, 200, NULL));
	for (uint32_t cpu = 0; cpu < machine.cpus; cpu++) {
		pin(cpu);
		loop_in("inner");
	}
	pin(HERE);
	end("outer");
	EXPECT_LOOPS(machine.cpus, instructions("inner"));
	EXPECT_LOOPS(machine.cpus, instructions("outer"));
	EXPECT_LINES(300, 200, result("outer").dram);
}

TEST_F(user, another_user_on_the_same_cpu_adds_nothing_while_the_thread_runs_or_sleeps)
{
	volatile uint64_t *loops = allocate_shared(sizeof(*loops));
	pid_t rival = spawn();

	if (!rival) {
		become(BOB);
		for (;; ++*loops)
			known_loop();
	}
	use_events("instructions");
	begin("preempted");
	run_loops(20);
	end("preempted");
	begin("asleep");
	known_loop();
	for (uint64_t enough = *loops + 5; *loops < enough;)
		sleep_ms(200);
	end("asleep");
	kill_and_reap(rival);
	EXPECT_LOOPS(20, instructions("preempted"));
	EXPECT_LOOPS(1, instructions("asleep"));
}

static pthread_barrier_t all_inside;

static void *loop_with_the_others(void *unused)
{
	begin("crowd");
	pthread_barrier_wait(&all_inside);
	known_loop();
	end("crowd");
	return unused;
}

TEST_F(user, sixty_four_unpinned_threads_each_count_themselves)
{
	pthread_t threads[64];

	pin(ALL_CPUS);
	pthread_barrier_init(&all_inside, NULL, ARRAY_SIZE(threads));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, loop_with_the_others, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(ARRAY_SIZE(threads), result("crowd").threads);
	EXPECT_LOOPS(ARRAY_SIZE(threads), instructions("crowd"));
	EXPECT_EQ(PMCGATE_OK, count("crowd", "cycles").status);
}

TEST_F(user, calls_inside_one_that_never_ends_make_the_counts_partial)
{
	loop_in("left");
	begin("left");
	loop_in("left");
	EXPECT_EQ(2, result("left").calls);
	EXPECT_EQ(PMCGATE_PARTIAL, instructions("left").status);
	EXPECT_EQ(PMCGATE_PARTIAL, result("left").dram.status);
	end("left");
	EXPECT_LOOPS(2, instructions("left"));
}

static sem_t inside, may_leave;

static void *stay_inside(void *unused)
{
	begin("shared");
	sem_post(&inside);
	sem_wait(&may_leave);
	end("shared");
	return unused;
}

TEST_F(user, staggered_threads_count_dram_once_from_first_in_to_last_out)
{
	pthread_t threads[THREADS];

	sem_init(&inside, 0, 0);
	sem_init(&may_leave, 0, 0);
	pin(ALL_CPUS);
	for (int i = 0; i < THREADS; i++) {
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, stay_inside, NULL));
		sem_wait(&inside);
		must(model_spread(1000, 10, NULL));
	}
	for (int i = 0; i < THREADS; i++) {
		must(model_spread(1000, 10, NULL));
		sem_post(&may_leave);
		ASSERT_TRUE(eventually(result("shared").calls == i + 1U));
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	must(model_spread(5, 5, NULL));
	EXPECT_EQ(THREADS, result("shared").threads);
	EXPECT_LINES(2 * THREADS * 1000, 2 * THREADS * 10, result("shared").dram);
}

TEST_F(user, threads_that_overlap_on_one_cpu_count_apart)
{
	pthread_t thread;

	sem_init(&inside, 0, 0);
	sem_init(&may_leave, 0, 0);
	loop_in("before");
	begin("first");
	ASSERT_EQ(0, pthread_create(&thread, NULL, stay_inside, NULL));
	sem_wait(&inside);
	loop_in("undisturbed");
	end("first");
	sem_post(&may_leave);
	pthread_join(thread, NULL);
	loop_in("before");

	EXPECT_LOOPS(1, instructions("first"));
	EXPECT_EQ(PMCGATE_OK, instructions("shared").status);
	EXPECT_LT(instructions("shared").value, LOOP_INSTRUCTIONS / 100);
	EXPECT_EQ(PMCGATE_OK, result("shared").dram.status);
	EXPECT_LOOPS(1, instructions("undisturbed"));
	EXPECT_LOOPS(2, instructions("before"));
}

TEST_F(user, dram_is_partial_while_an_ended_call_waits_for_the_last_thread)
{
	pthread_t thread;

	sem_init(&inside, 0, 0);
	sem_init(&may_leave, 0, 0);
	empty_region("shared");
	ASSERT_EQ(0, pthread_create(&thread, NULL, stay_inside, NULL));
	sem_wait(&inside);
	EXPECT_EQ(PMCGATE_OK, result("shared").dram.status);
	empty_region("shared");
	EXPECT_EQ(PMCGATE_PARTIAL, result("shared").dram.status);
	sem_post(&may_leave);
	pthread_join(thread, NULL);
	EXPECT_EQ(PMCGATE_OK, result("shared").dram.status);
}

static void *loop_there(void *unused)
{
	pin(THERE);
	loop_in("loop");
	return unused;
}

/* In this process, in a thread that exits, and in a child that starts with nothing. */
static int count_everywhere(void)
{
	pthread_t thread;
	pid_t child;

	loop_in("loop");
	if (pthread_create(&thread, NULL, loop_there, NULL) || pthread_join(thread, NULL))
		return 1;
	child = spawn();
	if (!child) {
		loop_in("loop");
		_exit(result("loop").calls != 1 || !is_known_loop(instructions("loop").value));
	}
	if (reap(child))
		return 2;
	loop_in("loop");
	return result("loop").threads == 2 && is_known_loop(instructions("loop").value / 3) ? 0 : 3;
}

TEST_F(user, threads_and_children_count_right_whatever_the_rdpmc_setting)
{
	EXPECT_EQ(0, with_rdpmc_setting(0, count_everywhere));
	EXPECT_EQ(0, with_rdpmc_setting(1, count_everywhere));
	EXPECT_EQ(0, with_rdpmc_setting(2, count_everywhere));
}

TEST_F(user, perf_that_comes_and_goes_inside_a_region_leaves_it_exact)
{
	int events[3];

	use_events("instructions");
	begin("beside perf");
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = perf_on_cpu(PERF_TYPE_RAW, BIT(i) << 8 | 0xc4, HERE);
	run_loops(5);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		close(events[i]);
	end("beside perf");
	EXPECT_LOOPS(5, instructions("beside perf"));
}

TEST_F(user, a_counter_that_an_outsider_resets_gives_no_number_and_spares_the_rest)
{
	use_events("r01c4,instructions");
	loop_in("before");
	begin("reset");
	known_loop();
	poke_msr(HERE, PMC(0), 0);
	end("reset");
	loop_in("after");
	EXPECT_VOID(PMCGATE_DISTURBED, count("reset", "r01c4"), value);
	EXPECT_LOOPS(1, instructions("reset"));
	EXPECT_EQ(0, count("before", "r01c4").value);
	EXPECT_EQ(0, count("after", "r01c4").value);
}

/* Has perf keep every general counter of CPU THERE. Returns the descriptor of the last. */
static int take_all_counters(void)
{
	struct perf_event_attr pinned = { .type = PERF_TYPE_RAW, .size = sizeof(pinned), .pinned = 1 };
	int last = -1;

	become(ROOT);
	for (pinned.config = 1; pinned.config <= machine.general_counters; pinned.config++)
		last = (int)must(syscall(SYS_perf_event_open, &pinned, -1, THERE, -1, 0));
	become(ALICE);
	return last;
}

TEST_F(user, an_event_that_waits_through_a_sleep_and_half_a_call_is_an_estimate)
{
	int outsider;

	use_events("r01c4");
	loop_in("first");
	outsider = take_all_counters();
	pin(THERE);
	sleep_ms(500);
	begin("waiting");
	known_loop();
	close(outsider);
	pin(HERE);
	known_loop();
	end("waiting");
	EXPECT_EQ(PMCGATE_ESTIMATE, count("waiting", "r01c4").status);
}

TEST_F(user, an_event_that_never_gets_a_counter_is_uncounted_and_never_zero)
{
	use_events("r01c4");
	loop_in("here");
	take_all_counters();
	pin(THERE);
	loop_in("there");
	EXPECT_VOID(PMCGATE_UNCOUNTED, count("there", "r01c4"), value);
	EXPECT_TRUE(error_says("NMI watchdog"));
	EXPECT_EQ(PMCGATE_OK, count("here", "r01c4").status);
}

TEST_F(user, a_disturbed_channel_voids_the_traffic_of_the_region_it_fell_in)
{
	begin("disturbed");
	disturb_channel(5);
	end("disturbed");
	disturb_channel(1);
	begin("clean");
	must(model_spread(40, 30, NULL));
	end("clean");
	EXPECT_VOID(PMCGATE_DISTURBED, result("disturbed").dram, total_bytes);
	EXPECT_LINES(40, 30, result("clean").dram);
}

TEST_F(user, after_a_revocation_the_program_runs_on_and_gets_no_number_from_the_module)
{
	begin("loop");
	known_loop();
	revoke_alice();
	EXPECT_ERROR(-EKEYREVOKED, pmcgate_region_end("loop"), "revoked");
	EXPECT_VOID(PMCGATE_FAILED, result("loop").dram, total_bytes);
	EXPECT_EQ(perf_is_open() ? PMCGATE_OK : PMCGATE_FAILED, instructions("loop").status);
	EXPECT_EQ(perf_is_open(), instructions("loop").value != PMCGATE_NO_VALUE);
}

TEST_HARNESS_MAIN
