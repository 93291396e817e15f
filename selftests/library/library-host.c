// SPDX-License-Identifier: GPL-2.0
/* What real programs do around their regions. None may notice the library. */
#include <limits.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "lib/fixture.h"
#include "lib/regions.h"

#define TEXT		"the program's own"
#define NR_FILES	16

static sem_t ready;

static size_t open_descriptors(void)
{
	size_t open = 0;

	for (int fd = 0; fd < 1024; fd++)
		open += fcntl(fd, F_GETFD) >= 0;
	return open;
}

/* The cancellation is pending from before the first region, and has to wait for the program. */
static void *start_cancelled(void *reached)
{
	pthread_cancel(pthread_self());
	loop_in("cancelled");
	instructions("cancelled");
	begin("left open");
	*(bool *)reached = true;
	pthread_testcancel();
	return NULL;
}

TEST_F(user, no_region_call_is_a_cancellation_point)
{
	bool reached = false;
	pthread_t thread;
	void *outcome;

	use_events("dram,instructions,BR_INST_RETIRED:NEAR_CALL");
	ASSERT_EQ(0, pthread_create(&thread, NULL, start_cancelled, &reached));
	pthread_join(thread, &outcome);
	EXPECT_EQ(PTHREAD_CANCELED, outcome);
	EXPECT_TRUE(reached);
	loop_in("left open");
	EXPECT_LOOPS(1, instructions("cancelled"));
	EXPECT_LOOPS(1, instructions("left open"));
	EXPECT_EQ(PMCGATE_OK, result("left open").dram.status);
}

static void *call_for_ever(void *unused)
{
	/* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous) */
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	sem_post(&ready);
	for (;;)
		empty_region("busy");
	return unused;
}

TEST_F(user, threads_cancelled_at_any_instruction_leave_the_region_usable)
{
	uint64_t before;

	sem_init(&ready, 0, 0);
	pin(ALL_CPUS);
	for (int i = 0; i < 30; i++) {
		pthread_t thread;

		ASSERT_EQ(0, pthread_create(&thread, NULL, call_for_ever, NULL));
		sem_wait(&ready);
		usleep(100 * i);
		pthread_cancel(thread);
		pthread_join(thread, NULL);
	}
	empty_region("busy");
	before = result("busy").dram.read_bytes;
	must(model_spread(7, 7, NULL));
	begin("busy");
	must(model_spread(40, 30, NULL));
	end("busy");
	EXPECT_EQ(PMCGATE_OK, result("busy").dram.status);
	EXPECT_EQ(before + 40 * LINE, result("busy").dram.read_bytes);
}

/* As a daemon does. Its own files then take the numbers that were the library's. */
static void replace_descriptors(void)
{
	closefrom(STDERR_FILENO + 1);
	for (int i = 0; i < NR_FILES; i++) {
		int fd = must(open("/tmp", O_TMPFILE | O_RDWR, 0600));

		must(pwrite(fd, TEXT, sizeof(TEXT), 0));
	}
}

static bool files_are_untouched(void)
{
	for (int fd = STDERR_FILENO + 1; fd <= STDERR_FILENO + NR_FILES; fd++)
		if (lseek(fd, 0, SEEK_CUR) != 0 || lseek(fd, 0, SEEK_END) != sizeof(TEXT) ||
		    lseek(fd, 0, SEEK_SET))
			return false;
	return true;
}

static void *replace_inside(void *unused)
{
	begin("across");
	replace_descriptors();
	pmcgate_region_end("across");
	return unused;
}

TEST_F(user, files_that_took_the_numbers_of_closed_descriptors_are_left_alone)
{
	pthread_t thread;
	pid_t child;

	works(pmcgate_rdpmc_enable(self->gate));
	loop_in("before");
	ASSERT_EQ(0, pthread_create(&thread, NULL, replace_inside, NULL));
	pthread_join(thread, NULL);
	child = spawn();
	if (!child)
		_exit(!files_are_untouched());
	EXPECT_EQ(0, reap(child));

	begin("after");
	known_loop();
	must(model_spread(40, 30, NULL));
	end("after");
	EXPECT_TRUE(files_are_untouched());
	EXPECT_LOOPS(1, instructions("before"));
	EXPECT_LOOPS(1, instructions("after"));
	EXPECT_LINES(40, 30, result("after").dram);
	EXPECT_VOID(PMCGATE_FAILED, result("across").dram, total_bytes);
	EXPECT_EQ(perf_is_open() ? PMCGATE_OK : PMCGATE_FAILED, instructions("across").status);
}

TEST_F(user, a_gate_of_the_program_at_the_librarys_old_number_survives_a_fork)
{
	struct pmcgate_dram snapshot;
	struct pmcgate *gate;
	pid_t child;

	closefrom(STDERR_FILENO + 1);
	empty_region("before");
	closefrom(STDERR_FILENO + 1);
	gate = open_gate(O_RDONLY);
	child = spawn();
	if (!child)
		_exit(-pmcgate_dram_read(gate, &snapshot));
	EXPECT_EQ(0, reap(child));
}

TEST_F(user, closed_standard_descriptors_stay_free_and_errno_stays)
{
	close(STDIN_FILENO);
	errno = EDOM;
	loop_in("daemon");
	EXPECT_LOOPS(1, instructions("daemon"));
	EXPECT_EQ(EDOM, errno);
	EXPECT_EQ(STDIN_FILENO, open("/dev/null", O_RDONLY));
}

static void *loop_and_stay(void *unused)
{
	loop_in("many");
	sem_post(&ready);
	for (;;)
		pause();
	return unused;
}

TEST_F(user, many_threads_leave_the_program_half_of_its_descriptors)
{
	const struct rlimit few = { 32, 32 };
	size_t before = open_descriptors();
	pthread_t thread;

	sem_init(&ready, 0, 0);
	must(setrlimit(RLIMIT_NOFILE, &few));
	for (size_t i = 0; i < few.rlim_cur; i++) {
		ASSERT_EQ(0, pthread_create(&thread, NULL, loop_and_stay, NULL));
		sem_wait(&ready);
	}
	if (perf_is_open()) {
		EXPECT_EQ(before + 1, open_descriptors());
		EXPECT_LOOPS(few.rlim_cur, instructions("many"));
	} else {
		EXPECT_EQ(before + 1 + few.rlim_cur / 2, open_descriptors());
		EXPECT_VOID(PMCGATE_UNCOUNTED, instructions("many"), value);
		EXPECT_TRUE(error_says("ulimit -n"));
	}
}

TEST_F(user, a_filter_that_kills_on_unusual_system_calls_lets_regions_run)
{
	filter_syscall(SYS_sched_setaffinity, SECCOMP_RET_KILL_PROCESS);
	filter_syscall(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	begin("confined");
	known_loop();
	must(model_spread(40, 30, NULL));
	end("confined");
	EXPECT_LINES(40, 30, result("confined").dram);
	EXPECT_LOOPS(1, instructions("confined"));
}

static volatile sig_atomic_t signals_seen;
static sigjmp_buf escape;

static void on_timer(void (*handler)(int))
{
	const struct itimerval often = { { 0, 3000 }, { 0, 3000 } }, never = { 0 };

	signal(SIGALRM, handler ?: SIG_IGN);
	must(setitimer(ITIMER_REAL, handler ? &often : &never, NULL));
}

/* The region that the thread is in, and one that is new. */
static void use_regions(int number)
{
	char name[] = { 'h', (char)('0' + signals_seen), '\0' };

	(void)number;
	if (signals_seen == 60)
		return;
	empty_region("main");
	empty_region(name);
	signals_seen++;
}

TEST_F(user, a_signal_handler_may_use_regions_inside_a_region_call_or_malloc)
{
	uint64_t calls = 1;

	empty_region("main");
	on_timer(use_regions);
	for (; signals_seen < 60; calls++) {
		void *volatile memory = malloc(5000);

		empty_region("main");
		free(memory);
	}
	on_timer(NULL);
	EXPECT_EQ(calls + 60, result("main").calls);
	EXPECT_EQ(PMCGATE_OK, instructions("main").status);
	EXPECT_EQ(PMCGATE_OK, result("main").dram.status);
	EXPECT_EQ(1, result("h9").calls);
}

static void jump_out(int number)
{
	(void)number;
	siglongjmp(escape, 1); /* NOLINT: unsafe, and common in real programs */
}

static void *use_after_jump(void *unused)
{
	pmcgate_region_begin("jumped");
	known_loop();
	pmcgate_region_end("jumped");
	return unused;
}

TEST_F(user, a_jump_out_of_a_dram_sample_hangs_no_other_thread)
{
	pthread_t thread;

	use_events("dram");
	empty_region("jumped");
	signal(SIGSYS, jump_out);
	filter_syscall(SYS_ioctl, SECCOMP_RET_TRAP);
	if (!sigsetjmp(escape, 1)) {
		pmcgate_region_begin("jumped");
		ASSERT_TRUE(false);
	}
	ASSERT_EQ(0, pthread_create(&thread, NULL, use_after_jump, NULL));
	pthread_join(thread, NULL);
	EXPECT_EQ(2, result("jumped").calls);
	EXPECT_VOID(PMCGATE_FAILED, result("jumped").dram, total_bytes);
}

static void *measure_first(void *counted)
{
	loop_in("small");
	*(struct pmcgate_count *)counted = instructions("small");
	return NULL;
}

TEST_F(user, the_smallest_stack_is_enough_even_for_the_first_region)
{
	struct pmcgate_count counted;
	pthread_attr_t small;
	pthread_t thread;

	use_events("dram,instructions,BR_INST_RETIRED:NEAR_CALL,cylces");
	pthread_attr_init(&small);
	ASSERT_EQ(0, pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN));
	ASSERT_EQ(0, pthread_create(&thread, &small, measure_first, &counted));
	pthread_join(thread, NULL);
	EXPECT_LOOPS(1, counted);
}

static int count_afresh(size_t descriptors)
{
	if (pmcgate_region_end("parent") != -EINVAL)
		return 1;
	loop_in("parent");
	if (result("parent").calls != 1 || !is_known_loop(instructions("parent").value))
		return 2;
	return open_descriptors() == descriptors ? 0 : 3;
}

TEST_F(user, children_of_fork_vfork_and_raw_clone_leave_the_parents_region_exact)
{
	size_t descriptors;
	pid_t child;

	loop_in("parent");
	descriptors = open_descriptors();
	begin("parent");
	child = spawn();
	if (!child)
		_exit(count_afresh(descriptors));
	EXPECT_EQ(0, reap(child));

	child = _Fork();
	if (!child)
		_exit(count_afresh(descriptors));
	EXPECT_EQ(0, reap(child));

	child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
	if (!child) {
		execlp("count-down", "count-down", "10000000", NULL);
		_exit(127);
	}
	EXPECT_EQ(0, reap(child));
	for (int i = 0; i < 9; i++)
		known_loop();
	end("parent");
	EXPECT_LOOPS(10, instructions("parent"));
}

TEST_HARNESS_MAIN
