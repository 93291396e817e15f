// SPDX-License-Identifier: GPL-2.0
/*
 * What a sample costs, in the model's counts of system calls, IPIs and register
 * accesses. Every call is counted. The test keeps its CPU to itself, so system
 * calls are exact. IPIs and reads are a mean, rounded down: the kernel's tick sends
 * an IPI now and then, and a clock's low dword wraps every few seconds.
 */
#include <pmcgate.h>

#include "lib/fixture.h"

#define RUNS 200

NODE_FIXTURE(cost, NEED_ALL)
NODE_FIXTURE(dram_cost, NEED_MODEL | NEED_DRAM)
NODE_FIXTURE(idle, NEED_MODEL | NEED_DRAM)

#define STAT(name) offsetof(struct model_stats, name)

static uint64_t stat_of(int cpu, size_t offset)
{
	struct model_stats stats;
	uint64_t value;

	must(model_stats(cpu, &stats));
	memcpy(&value, (char *)&stats + offset, sizeof(value));
	return value;
}

/* The sum over RUNS calls. */
#define TOTAL(cpu, name, call) ({						\
	uint64_t total_;							\
										\
	keep_cpu(true);								\
	total_ = -stat_of(cpu, STAT(name));					\
	for (int run_ = 0; run_ < RUNS; run_++)					\
		must(call);							\
	total_ += stat_of(cpu, STAT(name));					\
	keep_cpu(false);							\
	total_;									\
})

#define MEAN(name, call)	(TOTAL(HERE, name, call) / RUNS)
#define IPIS_SENT(call)		MEAN(ipis_sent, call)
#define IPIS_TO(cpu, call)	(TOTAL(cpu, ipis_received, call) / RUNS)

/* The same operations as a batch and as a plan. */
struct sample {
	int fd, plan;
	struct pmcgate_op *ops;
	size_t nr;
};

static struct sample sample_of(int fd, struct pmcgate_op *ops, size_t nr)
{
	return (struct sample){ fd, must(gate_plan_create(fd, ops, nr)), ops, nr };
}

static int run_plan(struct sample sample)
{
	return gate_plan_run(sample.fd, sample.plan, sample.ops, sample.nr);
}

static int run_after_a_pause(struct sample sample)
{
	for (uint64_t end = now_ns() + NS_PER_MS / 4; now_ns() < end;)
		;
	return run_plan(sample);
}

static int run_batch(struct sample sample)
{
	return gate_batch(sample.fd, sample.ops, sample.nr);
}

static struct sample dram_sample(int fd)
{
	size_t nr = 2 * (size_t)node.nr_channels;
	struct pmcgate_op *ops = allocate(nr, sizeof(*ops));

	for (size_t i = 0; i < nr; i++)
		ops[i] = op_count(dram(i / 2, i % 2));
	must(gate_batch(fd, ops, nr));
	return sample_of(fd, ops, nr);
}

TEST_F(cost, a_sample_is_one_system_call)
{
	struct pmcgate_op ops[] = {
		op_read(self->pmc.count), op_read(self->remote.count), op_count(channel_bytes(0)),
	};
	struct pmcgate_plan *plan;
	struct pmcgate_dram bytes;
	struct pmcgate *gate;

	must(pmcgate_open(&gate, O_RDWR));
	must(pmcgate_plan_create(gate, ops, ARRAY_SIZE(ops), &plan));
	must(pmcgate_dram_read(gate, &bytes));
	EXPECT_EQ(RUNS, TOTAL(HERE, syscalls, pmcgate_plan_run(plan)));
	EXPECT_EQ(RUNS, TOTAL(HERE, syscalls, pmcgate_batch(gate, ops, ARRAY_SIZE(ops))));
	EXPECT_EQ(RUNS, TOTAL(HERE, syscalls, pmcgate_dram_read(gate, &bytes)));
	pmcgate_close(gate);
}

TEST_F(cost, the_callers_cpu_needs_no_ipi)
{
	struct sample sample = sample_of(self->fd, op_repeat(op_read(self->pmc.count), 200), 200);

	EXPECT_EQ(0, IPIS_SENT(run_plan(sample)));
	EXPECT_EQ(0, IPIS_SENT(run_batch(sample)));
}

TEST_F(cost, a_remote_cpu_gets_at_most_one_ipi_a_chunk_and_the_others_none)
{
	static const size_t sizes[] = { 1, PMCGATE_CHUNK_OPS, PMCGATE_CHUNK_OPS + 1,
					4 * (size_t)PMCGATE_CHUNK_OPS };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t nr = sizes[i], chunks = (nr + PMCGATE_CHUNK_OPS - 1) / PMCGATE_CHUNK_OPS;
		struct pmcgate_op *ops = op_repeat(op_read(self->remote.count), nr);
		struct sample sample = sample_of(self->fd, ops, nr);

		EXPECT_GE(chunks, IPIS_SENT(run_plan(sample)));
		EXPECT_GE(chunks, IPIS_SENT(run_batch(sample)));
		EXPECT_EQ(0, IPIS_TO(THERE + 1, run_plan(sample)));
	}
}

TEST_F(cost, interleaved_cpus_get_one_ipi_each)
{
	const size_t nr = 7 * (size_t)node.nr_cpus;
	struct pmcgate_op *ops = allocate(nr, sizeof(*ops));
	struct sample sample;

	for (size_t i = 0; i < nr; i++)
		ops[i] = op_read(msr(i % node.nr_cpus, MSR_SELECT0));
	sample = sample_of(self->fd, ops, nr);
	EXPECT_GE(node.nr_cpus - 1, IPIS_SENT(run_plan(sample)));
	EXPECT_GE(node.nr_cpus - 1, IPIS_SENT(run_batch(sample)));

	/* Each sees only its own slice. */
	log_start();
	must(run_plan(sample));
	EXPECT_EQ(nr, log_take().nr);
}

TEST_F(cost, closing_interrupts_only_the_cpus_that_hold_something)
{
	struct pmcgate_op op = op_write(self->remote.control, COUNTING(EVENT_A));
	int fds[RUNS], next = 0;

	for (int i = 0; i < RUNS; i++) {
		fds[i] = open_as(ALICE, O_RDWR, ALL_CPUS);
		must(gate_batch(fds[i], &op, 1));
	}
	EXPECT_EQ(0, IPIS_TO(THERE + 1, close(fds[next++])));
}

TEST_F(cost, a_reader_that_is_not_the_last_comes_and_goes_without_an_ipi)
{
	struct sample sample = dram_sample(self->fd);

	EXPECT_EQ(0, IPIS_SENT(({
		int fd = must(open(PMCGATE_DEVICE, O_RDONLY));

		gate_batch(fd, sample.ops, sample.nr) ?: close(fd);
	})));
}

TEST_F(dram_cost, no_ipi)
{
	struct sample sample = dram_sample(self->fd);

	EXPECT_EQ(0, IPIS_SENT(run_plan(sample)));
	EXPECT_EQ(0, IPIS_SENT(run_batch(sample)));
}

/* The low dwords of two counters and their two controls; and the clock, if it is due. */
#define CONFIG_READS_OF_COUNTS	4
#define CONFIG_READS_A_CHANNEL	(CONFIG_READS_OF_COUNTS + 1)

static void expect_config_reads(struct __test_metadata *_metadata, int fd, bool ecam)
{
	const int reads = CONFIG_READS_A_CHANNEL * node.nr_channels;
	struct sample sample = dram_sample(fd);
	uint64_t before = sample.ops[0].value;

	wait_for_clock_rates();
	EXPECT_EQ(ecam ? reads : 0, MEAN(ecam_reads, run_after_a_pause(sample)));
	EXPECT_EQ(ecam ? 0 : reads, MEAN(cf8_reads, run_after_a_pause(sample)));
	EXPECT_EQ(0, TOTAL(HERE, cf8_writes, run_plan(sample)));
	hw_traffic(0, 1000, 0);
	must(run_plan(sample));
	EXPECT_EQ(1000 * MODEL_LINE_BYTES, sample.ops[0].value - before);
}

TEST_F(cost, config_reads_of_a_dram_sample_through_ecam)
{
	expect_config_reads(_metadata, self->fd, true);
}

TEST_F(cost, config_reads_of_a_dram_sample_through_cf8)
{
	expect_config_reads(_metadata, module_reload(self->fd, "ecam=0"), false);
}

/* Two samples in one call, since no host can promise two calls within 100 us. */
TEST_F(cost, a_dram_sample_right_after_another_reads_no_clock)
{
	struct pmcgate_op ops[] = {
		op_count(dram(0, 0)), op_count(dram(0, 1)),
		op_count(dram(0, 0)), op_count(dram(0, 1)),
	};
	struct sample twice = sample_of(self->fd, ops, ARRAY_SIZE(ops));

	must(run_plan(twice));
	wait_for_clock_rates();
	EXPECT_EQ(CONFIG_READS_A_CHANNEL + CONFIG_READS_OF_COUNTS,
		  MEAN(ecam_reads, run_after_a_pause(twice)));
}

static uint64_t count_box_reads(void)
{
	return stat_of(MODEL_ALL, STAT(ecam_reads)) + stat_of(MODEL_ALL, STAT(mmio_reads));
}

/* The first reader's accesses last until the others have all begun their calls. */
TEST_F(cost, readers_that_ask_at_once_share_a_sample_that_began_after_their_calls)
{
	struct { int ready; bool go; } volatile *start = allocate_shared(sizeof(*start));
	struct pmcgate_op mark = gate_mark(self->fd, channel_bytes(0));
	pid_t readers[MODEL_MAX_CPUS] = {};
	uint64_t reads;

	wait_for_clock_rates();
	hw_traffic(0, SOME_LINES, 0);
	for (int cpu = 0; cpu < node.nr_cpus; cpu++) {
		readers[cpu] = spawn();
		if (readers[cpu])
			continue;
		pin(cpu);
		__atomic_fetch_add(&start->ready, 1, __ATOMIC_SEQ_CST);
		while (!start->go)
			sleep_ms(1);
		_exit(gate_since(self->fd, &mark) != SOME_BYTES);
	}
	ASSERT_TRUE(eventually(start->ready == node.nr_cpus));
	reads = count_box_reads();
	must(model_latency(200 * NS_PER_MS));
	start->go = true;
	for (int cpu = 0; cpu < node.nr_cpus; cpu++)
		EXPECT_EQ(0, reap(readers[cpu]));
	/* Two samples; a whole counter takes two more reads, and the clock's may need them. */
	ASSERT_GT(node.nr_cpus, 3);
	EXPECT_LE(count_box_reads() - reads, 2 * (CONFIG_READS_A_CHANNEL + 2) + 2);
}

/* The late reader waits for the first box, while the early one goes on to sample the second. */
TEST_F(cost, a_shared_sample_has_a_time_within_the_call_that_shares_it)
{
	struct pmcgate_op ops[] = { op_count(channel_bytes(0)), op_count(channel_bytes(1)) };
	uint64_t reads, start_ns;
	pid_t early;

	gate_mark(self->fd, channel_bytes(0));
	gate_mark(self->fd, channel_bytes(1));
	wait_for_clock_rates();
	pin(1);
	reads = count_box_reads();
	must(model_latency(100 * NS_PER_MS));
	early = spawn();
	if (!early) {
		pin(0);
		_exit(!!gate_batch(self->fd, ops, ARRAY_SIZE(ops)));
	}
	ASSERT_TRUE(eventually(count_box_reads() > reads));
	start_ns = now_ns();
	ASSERT_EQ(0, gate_batch(self->fd, ops, ARRAY_SIZE(ops)));
	EXPECT_EQ(0, reap(early));
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		EXPECT_GE(ops[i].time_ns, start_ns);
		EXPECT_LE(ops[i].time_ns, now_ns());
	}
}

TEST_F(cost, ecam_is_never_written)
{
	uint64_t before = stat_of(MODEL_ALL, STAT(ecam_writes));

	dram_sample(self->fd);
	close(self->fd);
	EXPECT_EQ(before, stat_of(MODEL_ALL, STAT(ecam_writes)));
}

/* For a machine whose counters wrap or rotate so fast that the module's timer shows. */
TEST_F(idle, the_timer_stops_with_the_last_descriptor)
{
	uint64_t start = now_ns(), period;

	gate_mark(self->fd, channel_bytes(0));
	log_start();
	ASSERT_TRUE(eventually(log_take().nr));
	period = now_ns() - start;
	close(self->fd);
	log_start();
	sleep_ms(2 * period / NS_PER_MS + 100);
	EXPECT_EQ(0, log_accesses());
}

TEST_HARNESS_MAIN
