// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation and each copy of a call fails in turn. This needs the debug
 * kernel, whose leak scan then looks for what the error paths forgot.
 */
#include <sys/klog.h>
#include <sys/mount.h>

#include "lib/fixture.h"
#include "lib/task.h"

#define DEBUGFS		"/sys/kernel/debug"
#define LARGE		1024	/* operations; too many for any buffer on the stack */
#define NEVER		1000000
#define KLOG_READ_CLEAR	4

NODE_FIXTURE(allocations, NEED_MODEL | NEED_DRAM)

static int fail_nth;

static void prepare_injection(void)
{
	static const char *const settings[][2] = {
		{ "failslab/ignore-gfp-wait", "0" }, { "failslab/verbose", "0" },
		{ "fail_page_alloc/ignore-gfp-wait", "0" }, { "fail_page_alloc/min-order", "0" },
		{ "fail_page_alloc/verbose", "0" }, { "fail_usercopy/verbose", "0" },
	};

	become(ROOT);
	pin(ALL_CPUS);
	if (access(DEBUGFS "/failslab", F_OK))
		must(mount("debugfs", DEBUGFS, "debugfs", 0, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		must(write_text(format(DEBUGFS "/%s", settings[i][0]), settings[i][1]));
	fail_nth = must(open("/proc/thread-self/fail-nth", O_RDWR));
}

static void arm(int nth)
{
	const char *text = format("%d", nth);

	must(write(fail_nth, text, strlen(text)));
}

/* How far off the failure still is; 0 if it has happened. Looking may itself use it up. */
static long disarm(void)
{
	char left[16] = "";
	long remaining = pread(fail_nth, left, sizeof(left) - 1, 0) > 0 ? strtol(left, NULL, 0) : 1;

	while (write(fail_nth, "0", 1) < 0)
		;
	return remaining;
}

static struct pmcgate_op ops[LARGE];

/* Something of every kind that a descriptor can hold, and then reads. */
static void fill_ops(void)
{
	struct counter pmc = cpu_counter(THERE, 0);

	for (size_t i = 0; i < LARGE; i++)
		ops[i] = op_read(cpu_counter(HERE, 0).count);
	ops[0] = op_write(pmc.control, COUNTING(EVENT_A));
	ops[1] = op_count(pmc.count);
	ops[2] = op_count(channel_bytes(0));
}

static int call_open(int fd __attribute__((unused)))
{
	int other = open(PMCGATE_DEVICE, O_RDWR);

	return other < 0 ? -errno : close(other);
}

static int call_small_batch(int fd)
{
	return gate_batch(fd, ops, 4);
}

static int call_large_batch(int fd)
{
	return gate_batch(fd, ops, LARGE);
}

static int call_plan(int fd)
{
	int plan = gate_plan_create(fd, ops, LARGE);

	return plan < 0 ? plan : gate_plan_run(fd, plan, ops, LARGE);
}

static int call_list_holds(int fd)
{
	static struct pmcgate_hold_info holds[16];
	struct pmcgate_list list = {
		.entries = (uintptr_t)holds, .capacity = ARRAY_SIZE(holds),
		.entry_size = sizeof(*holds), .kind = PMCGATE_LIST_HOLDS,
	};
	int ret = call_small_batch(fd);

	return ret ? ret : gate_ioctl(fd, PMCGATE_IOC_LIST, (uintptr_t)&list);
}

static int call_grant(int fd)
{
	void *page = NULL;
	int ret = gate_grant(fd, &page);

	return ret ? ret : munmap(page, getpagesize());
}

static int call_close(int fd)
{
	int other = open(PMCGATE_DEVICE, O_RDWR);
	int ret = other < 0 ? -errno : call_small_batch(other);

	close(other);
	return ret ? ret : call_small_batch(fd);
}

TEST_F(allocations, each_call_fails_cleanly_and_works_the_next_time)
{
	static int (*const calls[])(int fd) = {
		call_open, call_small_batch, call_large_batch, call_plan, call_list_holds,
		call_grant, call_close,
	};

	prepare_injection();
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		int failures = 0;
		bool happened = true;

		for (int nth = 1; happened; nth++) {
			int fd = open_as(ROOT, O_RDWR, ALL_CPUS), ret;

			fill_ops();
			arm(nth);
			ret = calls[i](fd);
			happened = !disarm();
			ASSERT_TRUE(ret >= 0 || ret == -ENOMEM || ret == -EFAULT)
				TH_LOG("call %zu, failure %d: %d", i, nth, ret);
			failures += ret < 0;
			fill_ops();
			ASSERT_LE(0, calls[i](fd));
			close(fd);
			ASSERT_EQ(0, count_holds(self->fd) + hw_changed_controls());
			ASSERT_FALSE(can_rdpmc());
		}
		EXPECT_GT(failures, 0);
	}
}

TEST_F(allocations, a_task_descriptor_fails_cleanly_and_works_the_next_time)
{
	bool happened = true;
	int failures = 0;

	prepare_injection();
	for (int nth = 1; happened; nth++) {
		struct pmcgate_task_event events[] = {
			{ .select = COUNTING(EVENT_A) }, { .select = COUNTING(EVENT_B) },
		};
		struct pmcgate_task_reading readings[ARRAY_SIZE(events)];
		int task, ret;

		arm(nth);
		task = task_open(self->fd, events, ARRAY_SIZE(events), 0);
		ret = task < 0 ? task : task_read(task, readings, ARRAY_SIZE(readings));
		happened = !disarm();
		ret = ret ?: events[0].status ?: events[1].status;
		ASSERT_TRUE(!ret || ret == -ENOMEM || ret == -EFAULT)
			TH_LOG("failure %d: %d", nth, ret);
		failures += !!ret;
		close(task);
		close(must(task_open_one(self->fd, COUNTING(EVENT_A), 0)));
	}
	EXPECT_GE(failures, 4);
}

TEST_F(allocations, running_a_plan_needs_none)
{
	bool happened = true;
	int plan;

	prepare_injection();
	fill_ops();
	plan = must(gate_plan_create(self->fd, ops, LARGE));
	for (int nth = 1; happened; nth++) {
		int ret;

		arm(nth);
		ret = gate_plan_run(self->fd, plan, ops, LARGE);
		happened = !disarm();
		ASSERT_TRUE(!ret || ret == -EFAULT);
	}
}

static bool gcov_has_failed(void)
{
	char log[4096] = "";

	must(klogctl(KLOG_READ_CLEAR, log, sizeof(log) - 1));
	return strstr(log, "gcov: could not");
}

/*
 * The module's own allocations are the last of thousands in a load, so go
 * backwards, as far as those of gcov, whose constructors run just before it.
 * Earlier ones are the loader's, which raises a WARNING for some.
 */
TEST_F_TIMEOUT(allocations, loading_fails_whole_or_finds_everything, 3600)
{
	const int nr_units = node.nr_units, nr_channels = node.nr_channels;
	int failures = 0, loads = 0, nth;

	prepare_injection();
	close(self->fd);
	must(module_unload());
	arm(NEVER);
	must(module_insert(""));
	nth = NEVER - (int)disarm();
	must(module_unload());

	for (; nth > 0 && !gcov_has_failed(); nth--, loads++) {
		int ret, fd;

		arm(nth);
		ret = module_insert("");
		disarm();
		failures += !!ret;
		if (ret)
			continue;
		/* The kernel passes over a failure to make the node in /dev. */
		fd = open(PMCGATE_DEVICE, O_RDWR);
		if (fd >= 0) {
			node_load(fd);
			EXPECT_EQ(nr_units, node.nr_units);
			ASSERT_EQ(nr_channels, node.nr_channels);
			EXPECT_EQ(SOME_BYTES, hw_measure(fd, 0));
			close(fd);
		}
		must(module_unload());
	}
	TH_LOG("%d of %d loads failed", failures, loads);
	EXPECT_GE(failures, nr_units);
}

TEST_HARNESS_MAIN
