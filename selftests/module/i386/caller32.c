// SPDX-License-Identifier: GPL-2.0
/*
 * A 32-bit caller, with the device as standard input. It is freestanding, so
 * that building it needs no 32-bit C library.
 */
#include <asm/unistd_32.h>
#include <linux/errno.h>
#include <linux/mman.h>
#include <linux/perf_event.h>

#include <linux/pmcgate.h>

#define SELECT		0x186
#define VALUE		0xff0000c4
#define PAGE_SIZE	4096

static long call(long number, long b, long c, long d)
{
	asm volatile("int $0x80" : "+a"(number) : "b"(b), "c"(c), "d"(d) : "memory");
	return number;
}

#define CHECK(condition) ((condition) ? 0 : call(__NR_exit, __LINE__, 0, 0))
#define IOCTL(command, argument) call(__NR_ioctl, 0, (long)(command), (long)(argument))

static struct pmcgate_op ops[] = {
	{ .kind = PMCGATE_OP_WRITE, .space = PMCGATE_SPACE_MSR, .address = SELECT, .value = VALUE },
	{ .kind = PMCGATE_OP_READ, .space = PMCGATE_SPACE_MSR, .address = SELECT },
};

static struct pmcgate_request request = { .nr_ops = 2 };
static struct pmcgate_info info;
static struct pmcgate_hold_info hold;
static struct pmcgate_list list = {
	.capacity = 1, .entry_size = sizeof(hold), .kind = PMCGATE_LIST_HOLDS,
};

static struct pmcgate_task_event event = { .select = 0x4100c0 };
static struct pmcgate_task_request task_request = { .nr_events = 1 };
static struct pmcgate_task_reading reading;
static __u64 id;

/* The arguments of the old mmap call. */
static const long mapping[] = { 0, PAGE_SIZE, PROT_NONE, MAP_SHARED, 0, PMCGATE_RDPMC_OFFSET };

void run(void);

void run(void)
{
	long task;

	task_request.events = (unsigned long)&event;
	request.ops = (unsigned long)ops;
	list.entries = (unsigned long)&hold;

	CHECK(!IOCTL(PMCGATE_IOC_INFO, &info) && info.abi_version == PMCGATE_ABI_VERSION);
	CHECK(!IOCTL(PMCGATE_IOC_BATCH, &request) && ops[1].value == VALUE && ops[1].time_ns);
	CHECK(IOCTL(PMCGATE_IOC_LIST, &list) == 1 && hold.value == VALUE);

	request.plan = IOCTL(PMCGATE_IOC_PLAN_CREATE, &request);
	ops[1].value = 0;
	CHECK(!IOCTL(PMCGATE_IOC_PLAN_RUN, &request) && ops[1].value == VALUE);
	CHECK(!IOCTL(PMCGATE_IOC_PLAN_DESTROY, request.plan));
	CHECK(IOCTL(PMCGATE_IOC_REVOKE, 0) == -EPERM);

	task = IOCTL(PMCGATE_IOC_TASK_OPEN, &task_request);
	CHECK(call(__NR_read, task, (long)&reading, sizeof(reading)) == sizeof(reading) && reading.value);
	CHECK(!call(__NR_ioctl, task, (long)PERF_EVENT_IOC_ID, (long)&id) && id);

	CHECK(call(__NR_mmap, (long)mapping, 0, 0) % PAGE_SIZE == 0);
	asm volatile("rdpmc" : : "c"(0) : "eax", "edx");
	call(__NR_exit, 0, 0, 0);
}
