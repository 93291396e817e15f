// SPDX-License-Identifier: GPL-2.0
/* Task descriptors, as a user to whom perf_event_paranoid refuses perf's. */
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "lib/fixture.h"
#include "lib/random.h"
#include "lib/task.h"

#define PARANOID_SETTING "/proc/sys/kernel/perf_event_paranoid"
#define CGROUP		"/sys/fs/cgroup/pmcgate-task"
#define FIXED_EVENT(n)	COUNTING(((n) + 1) << 8)
#define EVENT_LOAD_LATENCY 0x01cd

NODE_FIXTURE(task, NEED_CORE | NEED_MODEL)
NODE_FIXTURE(sibling, NEED_CORE | NEED_MODEL)
NODE_FIXTURE(anywhere, NEED_MODEL)

static struct pmcgate_task_reading reading_of(int task)
{
	struct pmcgate_task_reading reading;

	must(task_read(task, &reading, 1));
	return reading;
}

/* The status of one event. */
static int try_event(int fd, uint64_t select, uint64_t filter)
{
	struct pmcgate_task_event event = { .select = select, .filter = filter, .status = 1 };
	int task = task_open(fd, &event, 1, 0);

	if (task >= 0)
		close(task);
	return task >= 0 || task == event.status ? event.status : 1;
}

static struct pmcgate_task_event *many_events(size_t nr)
{
	struct pmcgate_task_event *events = allocate(nr, sizeof(*events));

	for (size_t i = 0; i < nr; i++)
		events[i].select = COUNTING(EVENT_A);
	return events;
}

static bool is_counting(int cpu, uint64_t event)
{
	for (uint32_t i = 0; i < machine.general_counters; i++)
		if ((hw_peek(msr(cpu, MSR_SELECT0 + i)) & (SELECT_EVENT | SELECT_ENABLE)) ==
		    (event | SELECT_ENABLE))
			return true;
	return false;
}

TEST_F(task, a_fixed_counters_event_counts_what_that_counter_does)
{
	for (int n = FIXED_INSTRUCTIONS; n <= FIXED_REFERENCE; n++) {
		struct pmcgate_task_event event = { .select = FIXED_EVENT(n) };
		int task = must(task_open(self->fd, &event, 1, 0));

		known_loop();
		EXPECT_GE(reading_of(task).value, LOOP_INSTRUCTIONS / 10)
			TH_LOG("fixed counter %d", n);
		close(task);
	}
}

TEST_F(task, counts_the_thread_on_any_cpu_where_perf_refuses)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .exclude_kernel = 1 };
	int narrow = open_as(ALICE, O_RDWR, HERE), task;
	struct pmcgate_task_reading before, after;
	struct utsname kernel;

	change_setting(PARANOID_SETTING, "3");
	/* That level is Debian's addition. The debug kernel has it too, and others take it for 2. */
	must(uname(&kernel));
	if (strstr(kernel.version, "Debian") || strstr(read_text("/proc/cmdline"), "/kernel-debug-"))
		ASSERT_EQ(-1, syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
	task = must(task_open_one(narrow, COUNTING(EVENT_INSTRUCTIONS), 0));
	close(narrow);
	before = reading_of(task);
	for (uint32_t cpu = 0; cpu < machine.cpus; cpu++) {
		pin(cpu);
		known_loop();
	}
	after = reading_of(task);
	EXPECT_TRUE(is_known_loop((after.value - before.value) / machine.cpus));
	EXPECT_GT(after.running_ns, before.running_ns);
	EXPECT_EQ(after.enabled_ns, after.running_ns);
	EXPECT_EQ(0, count_holds(self->fd));
	EXPECT_EQ(FD_CLOEXEC, fcntl(task, F_GETFD));
}

static void *loop(void *unused)
{
	known_loop();
	return unused;
}

TEST_F(task, counts_no_other_thread_and_no_child)
{
	int task = must(task_open_one(self->fd, COUNTING(EVENT_INSTRUCTIONS), 0));
	pthread_t thread;
	pid_t child = spawn();

	if (!child)
		_exit(loop(NULL) != NULL);
	ASSERT_EQ(0, pthread_create(&thread, NULL, loop, NULL));
	pthread_join(thread, NULL);
	ASSERT_EQ(0, reap(child));
	EXPECT_LT(reading_of(task).value, LOOP_INSTRUCTIONS / 20);
}

TEST_F(task, a_command_counts_from_its_exec_and_its_starter_not_at_all)
{
	int task = must(task_open_one(self->fd, COUNTING(EVENT_INSTRUCTIONS), PMCGATE_TASK_COMMAND));
	pid_t child = spawn();

	known_loop();
	if (!child) {
		execlp("count-down", "count-down", "25000000", "2", NULL);
		_exit(127);
	}
	ASSERT_EQ(0, reap(child));
	EXPECT_TRUE(is_known_loop(reading_of(task).value / 50));
}

TEST_F(task, a_refused_event_reads_as_zero_and_costs_only_itself)
{
	struct pmcgate_task_event events[] = {
		{ .select = COUNTING(EVENT_A) | SELECT_INTERRUPT }, { .select = COUNTING(EVENT_B) },
		{ .select = COUNTING(EVENT_A), .cpu = 1 << 30 },
	};
	struct pmcgate_task_reading readings[ARRAY_SIZE(events)], zero = { 0 };
	int task = must(task_open(self->fd, events, ARRAY_SIZE(events), 0));

	EXPECT_EQ(-EPERM, events[0].status);
	EXPECT_EQ(0, events[1].status);
	EXPECT_EQ(-ENXIO, events[2].status);
	hw_events(self->pmc.count, EVENT_B, 1234);
	memset(readings, 0xff, sizeof(readings));
	ASSERT_EQ(0, task_read(task, readings, ARRAY_SIZE(readings)));
	EXPECT_EQ(0, memcmp(&readings[0], &zero, sizeof(zero)));
	EXPECT_EQ(1234, readings[1].value);
	EXPECT_EQ(0, memcmp(&readings[2], &zero, sizeof(zero)));
}

TEST_F(task, malformed_calls_are_refused)
{
	struct pmcgate_task_event event = { .select = COUNTING(EVENT_A) };
	struct pmcgate_task_event *fixed = allocate_shared(sizeof(event));
	int task = must(task_open(self->fd, &event, 1, 0));
	struct pmcgate_task_reading reading;

	*fixed = event;
	must(mprotect(fixed, sizeof(event), PROT_READ));
	EXPECT_EQ(-EFAULT, gate_ioctl(self->fd, PMCGATE_IOC_TASK_OPEN, 0));
	EXPECT_EQ(-EFAULT, task_open(self->fd, NULL, 1, 0));
	EXPECT_EQ(-EFAULT, task_open(self->fd, fixed, 1, 0));
	EXPECT_EQ(-EINVAL, task_open(self->fd, &event, 0, 0));
	EXPECT_EQ(-EINVAL, task_open(self->fd, &event, 1, 2));
	EXPECT_EQ(-E2BIG, task_open(self->fd, &event, PMCGATE_MAX_TASK_EVENTS + 1, 0));
	EXPECT_EQ(-EACCES, task_open(open_as(ALICE, O_RDONLY, HERE), &event, 1, 0));
	EXPECT_EQ(-EINVAL, try_event(self->fd, EVENT_A | SELECT_USER, 0));
	EXPECT_EQ(-EINVAL, try_event(self->fd, EVENT_A | SELECT_ENABLE, 0));

	EXPECT_EQ(-EFAULT, task_read(task, (void *)fixed, 1));
	EXPECT_EQ(-1, read(task, &reading, sizeof(reading) - 1));
	EXPECT_EQ(ENOSPC, errno);
	close(task);
	EXPECT_FALSE(is_counting(HERE, EVENT_A));
}

TEST_F(task, the_descriptor_has_an_id_and_none_of_perfs_other_powers)
{
	int task = must(task_open_one(self->fd, COUNTING(EVENT_A), 0));
	int others[] = {
		must(task_open_one(self->fd, COUNTING(EVENT_A), 0)),
		perf_on_task(PERF_TYPE_RAW, EVENT_A, 0),
	};
	uint64_t id, other_id, period = 1000;

	ASSERT_EQ(0, gate_ioctl(task, PERF_EVENT_IOC_ID, (uintptr_t)&id));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		ASSERT_EQ(0, gate_ioctl(others[i], PERF_EVENT_IOC_ID, (uintptr_t)&other_id));
		EXPECT_NE(id, other_id);
	}
	EXPECT_EQ(-ENOTTY, gate_ioctl(task, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period));
	EXPECT_EQ(-ENOTTY, gate_ioctl(task, PERF_EVENT_IOC_SET_BPF, 0));
	EXPECT_EQ(-ENOTTY, task_open_one(task, COUNTING(EVENT_A), 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, task, 0));
	EXPECT_EQ(-1, write(task, &id, sizeof(id)));
	EXPECT_FALSE(can_rdpmc());
}

TEST_F(task, the_ioctl_reads_only_the_descriptor_with_that_id)
{
	int task = must(task_open_one(self->fd, COUNTING(EVENT_A), 0));
	int other = must(task_open_one(self->fd, COUNTING(EVENT_B), 0));
	struct pmcgate_task_reading reading;
	struct pmcgate_task_read request = { .readings = (uintptr_t)&reading, .size = sizeof(reading) };

	must(gate_ioctl(task, PERF_EVENT_IOC_ID, (uintptr_t)&request.id));
	hw_events(self->pmc.count, EVENT_A, 77);
	EXPECT_EQ(sizeof(reading), gate_ioctl(task, PMCGATE_IOC_TASK_READ, (uintptr_t)&request));
	EXPECT_EQ(77, reading.value);
	EXPECT_EQ(-EBADF, gate_ioctl(other, PMCGATE_IOC_TASK_READ, (uintptr_t)&request));
	EXPECT_EQ(-ENOTTY, gate_ioctl(self->fd, PMCGATE_IOC_TASK_READ, (uintptr_t)&request));
	EXPECT_EQ(-EFAULT, gate_ioctl(task, PMCGATE_IOC_TASK_READ, 0));
	request.size--;
	EXPECT_EQ(-ENOSPC, gate_ioctl(task, PMCGATE_IOC_TASK_READ, (uintptr_t)&request));
}

/* A thread's own reads mostly take a shorter way than those of another process. */
TEST_F(task, counts_and_times_are_the_same_for_any_reader_and_leave_out_sleep)
{
	int task = must(task_open_one(self->fd, COUNTING(EVENT_A), 0));
	struct pmcgate_task_reading last = reading_of(task), *seen = allocate_shared(sizeof(*seen));
	uint64_t start_ns = now_ns(), start_enabled_ns = last.enabled_ns;
	pid_t child;

	for (uint64_t i = 1; i <= 200; i++) {
		struct pmcgate_task_reading reading;

		hw_events(self->pmc.count, EVENT_A, 1000);
		if (i % 50 == 25)
			sleep_ms(50);
		reading = reading_of(task);
		ASSERT_EQ(1000 * i, reading.value);
		ASSERT_GT(reading.enabled_ns, last.enabled_ns);
		ASSERT_EQ(reading.enabled_ns, reading.running_ns);
		last = reading;
	}
	EXPECT_LT(last.enabled_ns - start_enabled_ns, now_ns() - start_ns - 100 * NS_PER_MS);
	child = spawn();
	if (!child)
		_exit(task_read(task, seen, 1));
	ASSERT_EQ(0, reap(child));
	EXPECT_EQ(last.value, seen->value);
	EXPECT_GT(seen->enabled_ns, last.enabled_ns);
}

/* The oracle states the bits from the manuals, apart from the whitelist. */
TEST_F(anywhere, every_bit_of_a_select_is_allowed_only_as_in_a_register)
{
	const struct counter counter = cpu_counter(HERE, 0);
	uint64_t allowed = oracle_msr(hw_cpu_id(), counter.control.address).bits;

	for (int bit = 0; bit < 64; bit++) {
		int status = try_event(self->fd, COUNTING(EVENT_INSTRUCTIONS) | BIT(bit), 0);

		EXPECT_EQ(!(allowed & BIT(bit)), status == -EPERM)
			TH_LOG("bit %d: %d", bit, status);
	}
}

TEST_F(task, a_filter_goes_only_with_its_event_and_only_with_allowed_bits)
{
	uint64_t allowed = unit_register(node_unit(PMCGATE_SPACE_MSR, HERE), MSR_OFFCORE0)->mask;

	for (int bit = 0; bit < 64; bit++)
		EXPECT_EQ(allowed & BIT(bit) ? 0 : -EPERM,
			  try_event(self->fd, COUNTING(EVENT_OFFCORE0), BIT(bit)));
	EXPECT_EQ(-EPERM, try_event(self->fd, COUNTING(EVENT_LOAD_LATENCY), 3));
	EXPECT_EQ(-EPERM, try_event(self->fd, COUNTING(EVENT_A), FILTER_LOCAL_DRAM));
}

TEST_F(task, event_zero_names_only_the_fixed_counters_that_exist)
{
	EXPECT_EQ(0, try_event(self->fd, FIXED_EVENT(FIXED_REFERENCE), 0));
	EXPECT_EQ(-EOPNOTSUPP, try_event(self->fd, FIXED_EVENT(FIXED_REFERENCE) | SELECT_EDGE, 0));
	EXPECT_EQ(-EOPNOTSUPP, try_event(self->fd, COUNTING(0), 0));
	/* Among them are perf's codes for branch records and for the topdown metrics. */
	for (int n = FIXED_REFERENCE + 1; n < 255; n++)
		ASSERT_EQ(-EOPNOTSUPP, try_event(self->fd, FIXED_EVENT(n), 0));
}

TEST_F(sibling, an_event_that_spoils_the_sibling_thread_is_refused)
{
	EXPECT_EQ(-EOPNOTSUPP, try_event(self->fd, COUNTING(EVENT_LOADS_RETIRED), 0));
}

TEST_F(task, the_module_parameters_bind_it)
{
	int fd = self->fd;

	EXPECT_EQ(0, try_event(fd, COUNTING(EVENT_A) | SELECT_KERNEL, 0));
	fd = module_reload(fd, "ring0=0");
	EXPECT_EQ(0, try_event(fd, COUNTING(EVENT_A), 0));
	EXPECT_EQ(-EPERM, try_event(fd, COUNTING(EVENT_A) | SELECT_KERNEL, 0));
	EXPECT_EQ(-EPERM, try_event(fd, FIXED_EVENT(FIXED_REFERENCE) | SELECT_KERNEL, 0));
	fd = module_reload(fd, "core=0");
	EXPECT_EQ(-ENODEV, try_event(fd, COUNTING(EVENT_A), 0));
	fd = module_reload(fd, "deny=PERFEVTSEL2,FIXED_CTR2,OFFCORE_RSP_0");
	EXPECT_EQ(0, try_event(fd, COUNTING(EVENT_A), 0));
	EXPECT_EQ(-EOPNOTSUPP, try_event(fd, COUNTING(EVENT_L1_MISSES_PENDING), 0));
	EXPECT_EQ(-EOPNOTSUPP, try_event(fd, FIXED_EVENT(FIXED_REFERENCE), 0));
	EXPECT_EQ(-EPERM, try_event(fd, COUNTING(EVENT_OFFCORE0), FILTER_LOCAL_DRAM));
}

TEST_F(task, a_revocation_stops_the_events_even_after_the_device_was_closed)
{
	int bob = open_as(BOB, O_RDWR, HERE);
	int bobs = must(task_open_one(bob, COUNTING(EVENT_B), 0));
	int task = must(task_open_one(self->fd, COUNTING(EVENT_A), 0));
	struct pmcgate_task_reading reading;

	close(self->fd);
	ASSERT_TRUE(is_counting(HERE, EVENT_A));
	EXPECT_EQ(1, revoke_as_root(ALICE));
	EXPECT_EQ(0, revoke_as_root(ALICE));
	EXPECT_EQ(-EKEYREVOKED, task_read(task, &reading, 1));
	EXPECT_FALSE(is_counting(HERE, EVENT_A));
	EXPECT_EQ(0, task_read(bobs, &reading, 1));

	/* It belongs to whoever opened the device, and not to whoever was handed that. */
	EXPECT_EQ(2, revoke_as_root(BOB));
	EXPECT_EQ(-EKEYREVOKED, task_read(bobs, &reading, 1));
	EXPECT_EQ(-EKEYREVOKED, task_open_one(bob, COUNTING(EVENT_B), 0));
}

/* Exits with 0 if the newest descriptor has ended too once the device's has. */
static int open_until_revoked(int fd, volatile uint64_t *opened)
{
	struct pmcgate_task_reading reading;
	int task = -1, next;

	for (; (next = task_open_one(fd, COUNTING(EVENT_A), 0)) >= 0; ++*opened) {
		close(task);
		task = next;
		task_read(task, &reading, 1);
	}
	return next != -EKEYREVOKED || !eventually(task_read(task, &reading, 1) == -EKEYREVOKED);
}

TEST_F(task, none_that_is_opened_during_a_revocation_survives_it)
{
	volatile uint64_t *opened = allocate_shared(sizeof(*opened));

	for (int round = 0; round < 20; round++) {
		int fd = open_as(BOB, O_RDWR, ALL_CPUS);
		pid_t child;

		*opened = 0;
		child = spawn();
		if (!child) {
			pin(THERE);
			_exit(open_until_revoked(fd, opened));
		}
		ASSERT_TRUE(eventually(*opened));
		must(revoke_as_root(BOB));
		ASSERT_EQ(0, reap(child));
		close(fd);
	}
}

TEST_F(task, it_keeps_the_module_loaded)
{
	int task = must(task_open_one(self->fd, COUNTING(EVENT_A), 0));

	close(self->fd);
	EXPECT_EQ(-EAGAIN, module_unload());
	close(task);
	EXPECT_EQ(0, module_unload());
}

TEST_F(task, a_thread_has_a_limit_that_takes_in_what_it_inherited)
{
	struct pmcgate_task_event *events = many_events(PMCGATE_MAX_TASK_EVENTS);
	int task = must(task_open(self->fd, events, PMCGATE_MAX_TASK_EVENTS - 1, PMCGATE_TASK_COMMAND));
	pid_t child = spawn();

	if (!child) {
		must(task_open(open_as(ALICE, O_RDWR, HERE), events, 2, 0));
		_exit(events[0].status || events[1].status != -EDQUOT);
	}
	EXPECT_EQ(0, reap(child));
	must(task_open(self->fd, events, 1, 0));
	EXPECT_EQ(-EDQUOT, try_event(self->fd, COUNTING(EVENT_A), 0));
	close(task);
	EXPECT_EQ(0, try_event(self->fd, COUNTING(EVENT_A), 0));
	free(events);
}

static void *open_many(void *fd)
{
	struct pmcgate_task_event *events = many_events(PMCGATE_MAX_TASK_EVENTS);
	int task = task_open(*(int *)fd, events, PMCGATE_MAX_TASK_EVENTS, PMCGATE_TASK_COMMAND);

	free(events);
	return task < 0 ? NULL : fd;
}

/* The descriptors of threads that have exited escape the limit of a thread. */
TEST_F(task, events_are_charged_to_the_memory_cgroup)
{
	const int threads = 16;
	long before;

	become(ROOT);
	rmdir(CGROUP);
	must(mkdir(CGROUP, 0755));
	must(write_text(CGROUP "/cgroup.procs", "0"));
	become(ALICE);
	before = read_number(CGROUP "/memory.current");
	for (int i = 0; i < threads; i++) {
		pthread_t thread;
		void *opened;

		ASSERT_EQ(0, pthread_create(&thread, NULL, open_many, &self->fd));
		pthread_join(thread, &opened);
		ASSERT_NE(NULL, opened);
	}
	EXPECT_GT(read_number(CGROUP "/memory.current") - before,
		  threads * PMCGATE_MAX_TASK_EVENTS * 1000L);
}

TEST_F(task, a_raw_counter_that_it_takes_is_flagged_as_for_any_perf_event)
{
	struct counter lowest = cpu_counter(HERE, (int)machine.general_counters - 1);
	struct pmcgate_op mark;
	int task;

	gate_do(self->fd, op_write(lowest.control, COUNTING(EVENT_B)));
	mark = gate_mark(self->fd, lowest.count);
	task = must(task_open_one(self->fd, COUNTING(EVENT_A), 0));
	hw_events(lowest.count, EVENT_A, 1000);
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
	EXPECT_EQ(1000, reading_of(task).value);
}

static struct pmcgate_task_event choose_event(uint64_t allowed)
{
	struct pmcgate_task_event event = {
		.select = one_in(4) ? any_bits() & allowed : COUNTING(below(0x10000)),
		.cpu = one_in(16) ? any_bits() : below(machine.cpus + 1),
	};

	if (one_in(4))
		event.select = COUNTING(one_in(2) ? EVENT_OFFCORE0 : below(8) << 8);
	if (one_in(4))
		event.filter = one_in(2) ? BIT(below(64)) : any_bits();
	if (one_in(8))
		event.select ^= BIT(below(64));
	return event;
}

/* The log is the oracle for what perf was told. It adds the interrupt bit, and AMD's host bit. */
static size_t count_forbidden_selects(struct log log, uint64_t allowed)
{
	size_t nr = 0;

	for (const struct model_access *access = log.entry; access < log.entry + log.nr; access++) {
		const struct unit *cpu = node_unit(PMCGATE_SPACE_MSR, access->cpu);
		const struct pmcgate_register_info *reg =
			access->space == MODEL_MSR && cpu ? unit_register(cpu, access->address) : NULL;
		uint64_t forbidden = 0;

		if (reg && reg->role == PMCGATE_ROLE_FILTER)
			forbidden = ~reg->mask;
		if (reg && reg->role == PMCGATE_ROLE_CONTROL && access->address != MSR_FIXED_CONTROL)
			forbidden = ~(allowed | SELECT_INTERRUPT | (machine.amd ? BIT(41) : 0));
		if (access->flags & MODEL_ACCESS_WRITE && access->value & forbidden && !nr++)
			log_print(access, "perf was given forbidden bits");
	}
	return nr;
}

static void run_calls(struct __test_metadata *_metadata, int fd, int calls)
{
	uint64_t allowed = oracle_msr(hw_cpu_id(), cpu_counter(HERE, 0).control.address).bits;
	int tasks[4] = { -1, -1, -1, -1 }, opened = 0;
	size_t accesses = 0;

	seed_choices();
	log_start();
	for (int call = 0; call < calls; call++) {
		struct pmcgate_task_event events[8];
		struct pmcgate_task_reading readings[ARRAY_SIZE(events)];
		int *task = &tasks[below(ARRAY_SIZE(tasks))];
		uint32_t nr = below(ARRAY_SIZE(events) + 1);
		struct log log;

		for (uint32_t i = 0; i < nr; i++)
			events[i] = choose_event(allowed);
		close(*task);
		*task = task_open(fd, events, nr, one_in(16) ? any_bits() : below(2));
		for (uint32_t i = 0; i < nr && *task >= 0; i++)
			ASSERT_TRUE(events[i].status || !(events[i].select & ~allowed));
		opened += *task >= 0;
		task_read(*task, readings, below(ARRAY_SIZE(readings) + 1));
		if (one_in(16))
			pin((int)below(machine.cpus));
		if (one_in(64)) {
			pid_t child = spawn();

			if (!child)
				_exit(execlp("busybox", "true", NULL));
			ASSERT_EQ(0, reap(child));
		}
		log = log_take();
		accesses += log.nr;
		ASSERT_EQ(0, count_forbidden_selects(log, allowed));
	}
	/* Inputs that were all refused would prove nothing. */
	EXPECT_GT(opened, calls / 4);
	EXPECT_GT(accesses, (size_t)calls);
}

TEST_F(anywhere, a_thousand_seeded_calls)
{
	run_calls(_metadata, self->fd, 1000);
}

TEST_F_TIMEOUT(anywhere, fifty_thousand_seeded_calls, 3600)
{
	run_calls(_metadata, self->fd, 50000);
}

TEST_HARNESS_MAIN
