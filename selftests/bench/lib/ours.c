// SPDX-License-Identifier: GPL-2.0
/* pmcgate's ways to read registers and DRAM, through the bare ioctl and through the library. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "bench.h"

#define EVENT_RETIRED	0xc0			/* instructions, on Intel and AMD alike */
#define SELECT_USER	(1U << 16)
#define SELECT_ENABLE	(1U << 22)
#define FIXED_RINGS	0x3333333333333333ULL	/* in every field */
#define FIXED_USER	0x2222222222222222ULL

static __thread struct pmcgate_op *ops;
static __thread struct pmcgate_request request;
static __thread struct pmcgate_plan *plan;
static __thread int device;
static struct pmcgate_meter *meter;
static struct pmcgate *fresh_gate;

static void reserve_ops(size_t count)
{
	ops = allocate(count, sizeof(*ops));
	request = (struct pmcgate_request){ .ops = (uintptr_t)ops };
}

static void list_core_ops(enum pmcgate_op_kind kind)
{
	reserve_ops(work.ops);
	for (unsigned int i = 0; i < work.ops; i++)
		ops[request.nr_ops++] = PMCGATE_OP(kind, PMCGATE_SPACE_MSR, cpu_of_op(i),
						   msr_of_op(i), 0, 0);
}

static void list_reads(void)
{
	list_core_ops(PMCGATE_OP_READ);
}

/* The writes that start some of node.counters on each CPU of the work. */
static void list_starts(unsigned int first, unsigned int count)
{
	reserve_ops((size_t)work.cpus * count);
	for (unsigned int i = 0; i < work.cpus * count; i++) {
		const struct pmcgate_register_info *counter = &node.counters[first + i % count];
		unsigned int cpu = node.cpus[(first_cpu + i / count) % node.nr_cpus];
		bool fixed = counter->role == PMCGATE_ROLE_FIXED;

		ops[request.nr_ops++] = PMCGATE_OP(PMCGATE_OP_WRITE, PMCGATE_SPACE_MSR, cpu,
			counter->control,
			fixed ? FIXED_USER & counter->field :
				EVENT_RETIRED | SELECT_USER | SELECT_ENABLE,
			fixed ? counter->field & FIXED_RINGS : 0);
	}
}

/* The ioctl */

static void open_device(void)
{
	device = open(PMCGATE_DEVICE, O_RDWR | O_CLOEXEC);
	check_call(device >= 0, PMCGATE_DEVICE);
}

static void create_by_ioctl(void)
{
	int id = ioctl(device, PMCGATE_IOC_PLAN_CREATE, &request);

	check_call(id > 0, "PLAN_CREATE");
	request.plan = id;
}

static void run_plan_ioctl(void)
{
	check_call(!ioctl(device, PMCGATE_IOC_PLAN_RUN, &request), "PLAN_RUN");
}

static void run_batch_ioctl(void)
{
	check_call(!ioctl(device, PMCGATE_IOC_BATCH, &request), "BATCH");
}

static void prepare_batch_ioctl(void)
{
	open_device();
	list_reads();
}

static void prepare_plan_ioctl(void)
{
	prepare_batch_ioctl();
	create_by_ioctl();
}

static void prepare_checked_ioctl(void)
{
	open_device();
	list_starts(0, node.nr_counters);
	check_call(!ioctl(device, PMCGATE_IOC_BATCH, &request),
		   "taking the counters (is the NMI watchdog on?)");
	list_core_ops(PMCGATE_OP_COUNT);
	create_by_ioctl();
}

static void prepare_dram_ioctl(void)
{
	struct pmcgate_channel_info *channels;
	size_t count;

	open_device();
	check(pmcgate_list_channels(gate, &channels, &count));
	reserve_ops(2 * count);
	for (size_t i = 0; i < count; i++) {
		bool split = channels[i].flags & PMCGATE_CHANNEL_SPLIT;

#define COUNT_DRAM(address) PMCGATE_OP(PMCGATE_OP_COUNT, PMCGATE_SPACE_DRAM, i, address, 0, 0)
		ops[request.nr_ops++] = COUNT_DRAM(split ? PMCGATE_DRAM_READ_BYTES :
							   PMCGATE_DRAM_TOTAL_BYTES);
		if (split)
			ops[request.nr_ops++] = COUNT_DRAM(PMCGATE_DRAM_WRITE_BYTES);
		else if (channels[i].flags & PMCGATE_CHANNEL_ROTATED)
			ops[request.nr_ops++] = COUNT_DRAM(PMCGATE_DRAM_COUNTED_NS);
	}
	free(channels);
	create_by_ioctl();
}

/* Two counters of each box. */
static void prepare_dram_raw(void)
{
	struct pmcgate_unit_info *units;
	size_t count;

	open_device();
	check(pmcgate_list_units(gate, &units, &count));
	reserve_ops(2 * count);
	for (const struct pmcgate_unit_info *box = units; box < units + count; box++) {
		struct pmcgate_register_info *registers;
		size_t length;

		if (box->space == PMCGATE_SPACE_MSR)
			continue;
		check(pmcgate_list_registers(gate, box->layout, &registers, &length));
		for (size_t i = 0, taken = 0; i < length && taken < 2; i++) {
			if (registers[i].role != PMCGATE_ROLE_COUNTER &&
			    registers[i].role != PMCGATE_ROLE_FREE)
				continue;
			ops[request.nr_ops++] = PMCGATE_OP(PMCGATE_OP_READ, box->space, box->unit,
							   registers[i].address, 0, 0);
			taken++;
		}
		free(registers);
	}
	free(units);
	create_by_ioctl();
}

/* The library */

static void create_plan(void)
{
	check(pmcgate_plan_create(gate, ops, request.nr_ops, &plan));
}

static void destroy_plan(void)
{
	pmcgate_plan_destroy(plan);
}

static void run_plan(void)
{
	check(pmcgate_plan_run(plan));
}

static void run_batch(void)
{
	check(pmcgate_batch(gate, ops, request.nr_ops));
}

void take_counters(unsigned int first, unsigned int count)
{
	list_starts(first, count);
	run_batch();
}

static void prepare_plan(void)
{
	list_reads();
	create_plan();
}

static void prepare_checked(void)
{
	take_counters(0, node.nr_counters);
	list_core_ops(PMCGATE_OP_COUNT);
	create_plan();
}

static void snapshot_of(struct pmcgate *some_gate)
{
	struct pmcgate_dram snapshot;
	int err = pmcgate_dram_read(some_gate, &snapshot);

	/* ENODATA: this CPU gives only the sum of reads and writes. */
	if (err && err != -ENODATA)
		check(err);
}

static void take_snapshot(void)
{
	snapshot_of(gate);
}

static void prepare_meter(void)
{
	check(pmcgate_meter_create(gate, "dram", NULL, 0, 0, &meter));
}

static void sample_meter(void)
{
	struct pmcgate_traffic traffic;

	check(pmcgate_meter_sample(meter));
	check(pmcgate_meter_traffic(meter, PMCGATE_LAST, PMCGATE_ALL, PMCGATE_ALL, PMCGATE_ALL,
				    &traffic));
}

static void verify_meter(void)
{
	struct pmcgate_traffic traffic;

	/* Channels that share a counter need a turn each. */
	usleep(PMCGATE_ROTATE_NS / 1000);
	check(pmcgate_meter_sample(meter));
	check(pmcgate_meter_traffic(meter, PMCGATE_WHOLE, PMCGATE_ALL, PMCGATE_ALL, PMCGATE_ALL,
				    &traffic));
	if (traffic.status > PMCGATE_ESTIMATE)
		fail("the meter", pmcgate_status_name(traffic.status));
}

static void open_gate(void)
{
	check(pmcgate_open(&fresh_gate, O_RDONLY));
}

static void close_gate(void)
{
	pmcgate_close(fresh_gate);
}

static void open_close(void)
{
	open_gate();
	close_gate();
}

static void open_snapshot_close(void)
{
	open_gate();
	snapshot_of(fresh_gate);
	close_gate();
}

static void ask_parent(void)
{
	(void)getppid();
}

WAY(plan_ioctl, "plan, ioctl", prepare_plan_ioctl, run_plan_ioctl);
WAY(plan_library, "plan, library", prepare_plan, run_plan);
WAY(batch_ioctl, "one-shot, ioctl", prepare_batch_ioctl, run_batch_ioctl);
WAY(batch_library, "one-shot, library", list_reads, run_batch);
WAY(checked_ioctl, "checked counts, plan, ioctl", prepare_checked_ioctl, run_plan_ioctl);
WAY(checked_library, "checked counts, plan, library", prepare_checked, run_plan);
WAY(dram_raw, "raw reads, plan, ioctl", prepare_dram_raw, run_plan_ioctl);
WAY(dram_ioctl, "checked counts, plan, ioctl", prepare_dram_ioctl, run_plan_ioctl);
WAY(dram_library, "pmcgate_dram_read", NULL, take_snapshot);
WAY(dram_meter, "meter sample and node sum", prepare_meter, sample_meter, NULL, verify_meter);
WAY(open_and_close, "pmcgate_open and close", NULL, open_close);
WAY(first_snapshot, "open, first snapshot, close", NULL, open_snapshot_close);
WAY(plan_creation, "pmcgate_plan_create", list_reads, create_plan, destroy_plan);
WAY(empty_syscall, "getppid, for scale", NULL, ask_parent);
