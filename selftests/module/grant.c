// SPDX-License-Identifier: GPL-2.0
/* Who may execute RDPMC, and for how long. */
#include <pthread.h>
#include <sys/resource.h>
#include <x86intrin.h>

#include "lib/fixture.h"

#define PROBE_ARGUMENT "--expect-no-rdpmc"

NODE_FIXTURE(rdpmc, NEED_CORE)

static bool child_can_rdpmc(void)
{
	pid_t child = spawn();

	if (!child)
		_exit(can_rdpmc());
	return reap(child) == 1;
}

static int64_t count_loop(struct counter counter)
{
	uint64_t before = __rdpmc((int)counter.rdpmc);

	known_loop();
	return (int64_t)((__rdpmc((int)counter.rdpmc) - before) & LOW_BITS(counter.width));
}

TEST_F(rdpmc, an_ordinary_user_counts_a_known_loop_with_the_watchdog_on)
{
	struct counter fixed = cpu_fixed(HERE, FIXED_INSTRUCTIONS);

	change_setting(WATCHDOG_SETTING, "1");
	ASSERT_FALSE(can_rdpmc());
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_INSTRUCTIONS)));
	gate_do(self->fd, op_write(fixed.control, FIXED_USER(FIXED_INSTRUCTIONS)));
	ASSERT_EQ(0, gate_grant(self->fd, NULL));
	EXPECT_TRUE(is_known_loop(count_loop(self->pmc)));
	EXPECT_TRUE(is_known_loop(count_loop(fixed)));
}

TEST_F(rdpmc, it_lasts_across_context_switches_that_give_another_process_nothing)
{
	int ping[2], pong[2];
	pid_t unrelated;
	bool can;

	must(pipe(ping));
	must(pipe(pong));
	unrelated = spawn();
	while (!unrelated) {
		must(read(ping[0], &can, sizeof(can)));
		can = can_rdpmc();
		must(write(pong[1], &can, sizeof(can)));
	}
	must(gate_grant(self->fd, NULL));
	for (int i = 0; i < 20; i++) {
		EXPECT_TRUE(can_rdpmc());
		must(write(ping[1], "", sizeof(can)));
		must(read(pong[0], &can, sizeof(can)));
		EXPECT_FALSE(can);
		pin(i % node.nr_cpus);
	}
	kill_and_reap(unrelated);
}

enum { ASKED = -1 };

/* Spins, so that no context switch recomputes its CR4 behind the module's back. */
static void *answer(void *argument)
{
	volatile int *slot = argument;

	pin(THERE);
	for (;;)
		if (*slot == ASKED)
			*slot = can_rdpmc();
	return NULL;
}

static bool thread_can_rdpmc(volatile int *slot)
{
	*slot = ASKED;
	return eventually(*slot != ASKED) && *slot;
}

TEST_F(rdpmc, a_thread_running_elsewhere_gains_and_loses_it_at_once)
{
	static int slot;
	pthread_t thread;
	void *page = NULL;

	ASSERT_EQ(0, pthread_create(&thread, NULL, answer, &slot));
	EXPECT_FALSE(thread_can_rdpmc(&slot));
	must(gate_grant(self->fd, &page));
	EXPECT_TRUE(thread_can_rdpmc(&slot));
	munmap(page, getpagesize());
	EXPECT_FALSE(thread_can_rdpmc(&slot));
}

TEST_F(rdpmc, a_forked_child_has_to_map_the_page_again)
{
	void *inherited = NULL, *own = NULL;
	pid_t child;

	must(gate_grant(self->fd, &inherited));
	child = spawn();
	if (!child) {
		EXPECT_FALSE(can_rdpmc());
		must(gate_grant(self->fd, &own));
		munmap(inherited, getpagesize());
		EXPECT_TRUE(can_rdpmc());
		EXPECT_FALSE(child_can_rdpmc());
		munmap(own, getpagesize());
		EXPECT_FALSE(can_rdpmc());
		_exit(0);
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_TRUE(can_rdpmc());
}

TEST_F(rdpmc, exec_ends_it)
{
	pid_t child = spawn();

	if (!child) {
		must(gate_grant(self->fd, NULL));
		must(execl("/proc/self/exe", "grant", PROBE_ARGUMENT, NULL));
	}
	EXPECT_EQ(EXIT_SUCCESS, reap(child));
}

TEST_F(rdpmc, it_moves_with_mremap_and_ends_with_munmap)
{
	size_t size = getpagesize();
	void *page = NULL, *target = allocate_shared(size);

	must(gate_grant(self->fd, &page));
	EXPECT_EQ(MAP_FAILED, mremap(page, size, 2 * size, MREMAP_MAYMOVE));
	ASSERT_EQ(target, mremap(page, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, target));
	sleep_ms(1);
	EXPECT_TRUE(can_rdpmc());
	munmap(target, size);
	EXPECT_FALSE(can_rdpmc());
}

TEST_F(rdpmc, it_outlasts_close_and_ends_with_the_last_mapping)
{
	void *first = NULL, *second = NULL;

	must(gate_grant(self->fd, &first));
	must(gate_grant(self->fd, &second));
	close(self->fd);
	munmap(first, getpagesize());
	EXPECT_TRUE(can_rdpmc());
	munmap(second, getpagesize());
	EXPECT_FALSE(can_rdpmc());
}

TEST_F(rdpmc, it_and_perfs_own_grant_leave_each_other_alone)
{
	int event = perf_on_task(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0);
	size_t size = getpagesize();
	void *ours = NULL, *perfs = mmap(NULL, size, PROT_READ, MAP_SHARED, event, 0);

	ASSERT_NE(MAP_FAILED, perfs);
	must(gate_grant(self->fd, &ours));
	munmap(ours, size);
	EXPECT_TRUE(can_rdpmc());
	must(gate_grant(self->fd, &ours));
	munmap(perfs, size);
	EXPECT_TRUE(can_rdpmc());
	munmap(ours, size);
	EXPECT_FALSE(can_rdpmc());
}

TEST_F(rdpmc, sysfs_setting_0_refuses_it_and_counts_still_work)
{
	struct pmcgate_op mark;

	change_setting(RDPMC_SETTING, "0");
	EXPECT_EQ(-EOPNOTSUPP, gate_grant(self->fd, NULL));
	EXPECT_FALSE(can_rdpmc());
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_INSTRUCTIONS)));
	mark = gate_mark(self->fd, self->pmc.count);
	known_loop();
	EXPECT_TRUE(is_known_loop(gate_since(self->fd, &mark)));

	/* The refusal left no grant behind. */
	change_setting(RDPMC_SETTING, "1");
	EXPECT_FALSE(can_rdpmc());
}

TEST_F(rdpmc, sysfs_setting_2_keeps_it_after_munmap)
{
	void *page = NULL;

	change_setting(RDPMC_SETTING, "2");
	ASSERT_EQ(0, gate_grant(self->fd, &page));
	EXPECT_TRUE(can_rdpmc());
	munmap(page, getpagesize());
	EXPECT_TRUE(can_rdpmc());
	change_setting(RDPMC_SETTING, "1");
	EXPECT_FALSE(can_rdpmc());
}

TEST_F(rdpmc, a_grant_made_under_setting_2_holds_under_1)
{
	change_setting(RDPMC_SETTING, "2");
	must(gate_grant(self->fd, NULL));
	change_setting(RDPMC_SETTING, "1");
	EXPECT_TRUE(can_rdpmc());
	EXPECT_FALSE(child_can_rdpmc());
}

static int map_error(int fd, size_t length, int protection, int flags, off_t offset)
{
	return mmap(NULL, length, protection, flags, fd, offset) == MAP_FAILED ? errno : 0;
}

TEST_F(rdpmc, any_other_mapping_is_einval)
{
	const off_t offset = PMCGATE_RDPMC_OFFSET;
	int page = getpagesize();

	EXPECT_EQ(EINVAL, map_error(self->fd, page, PROT_NONE, MAP_SHARED, 0));
	EXPECT_EQ(EINVAL, map_error(self->fd, page, PROT_NONE, MAP_SHARED, offset + page));
	EXPECT_EQ(EINVAL, map_error(self->fd, page + 1, PROT_NONE, MAP_SHARED, offset));
	EXPECT_EQ(EINVAL, map_error(self->fd, page, PROT_READ, MAP_SHARED, offset));
	EXPECT_EQ(EINVAL, map_error(self->fd, page, PROT_WRITE, MAP_SHARED, offset));
	EXPECT_FALSE(can_rdpmc());
}

TEST_F(rdpmc, no_memory_lies_behind_the_page)
{
	void *page = NULL;
	int sink[2];

	must(pipe(sink));
	must(gate_grant(self->fd, &page));
	mprotect(page, getpagesize(), PROT_READ);
	EXPECT_EQ(-1, write(sink[1], page, 1));
	EXPECT_EQ(EFAULT, errno);
}

TEST_F(rdpmc, a_read_only_descriptor_is_eacces)
{
	EXPECT_EQ(-EACCES, gate_grant(open_as(ALICE, O_RDONLY, ALL_CPUS), NULL));
	EXPECT_FALSE(can_rdpmc());
}

#define SPIN_NS		(4 * NS_PER_S)

struct spinner {
	volatile bool spins, may_stop;
	bool had_rdpmc;
};

static void *spin_in_real_time(void *argument)
{
	struct spinner *spinner = argument;
	uint64_t end = now_ns() + SPIN_NS;

	pin(THERE);
	spinner->spins = true;
	while (!spinner->may_stop && now_ns() < end)
		;
	spinner->had_rdpmc = can_rdpmc();
	return NULL;
}

/* How often the calling thread has slept. */
static long count_switches(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

/* An emulator's time says little, so this asserts that the calls never waited for anything. */
TEST_F(rdpmc, neither_it_nor_taking_a_counter_waits_for_a_real_time_thread)
{
	const bool zeroes = kernel_zeroes_counters();
	struct spinner spinner = {};
	struct pmcgate_op mark;
	pthread_t thread;
	long switches;

	hw_poke(self->remote.count, -1000);	/* as perf leaves it */
	keep_cpu(true);
	must(-pthread_create(&thread, NULL, spin_in_real_time, &spinner));
	keep_cpu(false);
	ASSERT_TRUE(eventually(spinner.spins));
	count_switches();

	switches = count_switches();
	EXPECT_EQ(0, gate_grant(self->fd, NULL));
	EXPECT_EQ(0, gate_try(self->fd, op_write(self->remote.control, COUNTING(EVENT_A))));
	EXPECT_EQ(switches, count_switches());

	mark = gate_mark(self->fd, self->remote.count);
	hw_events(self->remote.count, EVENT_A, 500);
	EXPECT_EQ(500, gate_since(self->fd, &mark));
	hw_poke(self->remote.count, 0);	/* as Linux may, now that nothing made it do so before */
	EXPECT_TRUE(gate_since(self->fd, &mark) == -ESTALE || !zeroes);
	spinner.may_stop = true;
	pthread_join(thread, NULL);
	EXPECT_TRUE(spinner.had_rdpmc);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], PROBE_ARGUMENT))
		return can_rdpmc() ? EXIT_FAILURE : EXIT_SUCCESS;
	return test_harness_run(argc, argv);
}
