// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gate.h"
#include "system.h"

int gate_ioctl(int fd, unsigned long command, uintptr_t argument)
{
	int ret = ioctl(fd, command, argument);

	return ret < 0 ? -errno : ret;
}

int gate_request(int fd, unsigned long command, struct pmcgate_op *ops, size_t nr, uint32_t plan)
{
	struct pmcgate_request request = { .ops = (uintptr_t)ops, .nr_ops = nr, .plan = plan };

	return gate_ioctl(fd, command, (uintptr_t)&request);
}

uint32_t gate_flags(int fd)
{
	struct pmcgate_info info = {};

	must(gate_info(fd, &info));
	return info.flags;
}

void *gate_list(int fd, enum pmcgate_list_kind kind, uint32_t layout, int *nr)
{
	static const uint32_t sizes[] = {
		[PMCGATE_LIST_UNITS] = sizeof(struct pmcgate_unit_info),
		[PMCGATE_LIST_REGISTERS] = sizeof(struct pmcgate_register_info),
		[PMCGATE_LIST_EVENTS] = sizeof(struct pmcgate_event_info),
		[PMCGATE_LIST_CHANNELS] = sizeof(struct pmcgate_channel_info),
		[PMCGATE_LIST_BOXES] = sizeof(struct pmcgate_box_info),
		[PMCGATE_LIST_HOLDS] = sizeof(struct pmcgate_hold_info),
	};
	struct pmcgate_list list = { .entry_size = sizes[kind], .kind = kind, .layout = layout };
	void *entries;

	list.capacity = must(gate_ioctl(fd, PMCGATE_IOC_LIST, (uintptr_t)&list));
	entries = allocate(list.capacity + 1, list.entry_size);
	list.entries = (uintptr_t)entries;
	*nr = must(gate_ioctl(fd, PMCGATE_IOC_LIST, (uintptr_t)&list));
	if (*nr > (int)list.capacity)
		*nr = (int)list.capacity;
	return entries;
}

/* The header promises that a call fails with the status of its first bad operation. */
static int run_one(int fd, struct pmcgate_op *op)
{
	const int16_t unstored = 1;
	int ret;

	op->status = unstored;
	ret = gate_batch(fd, op, 1);
	if (op->status != ret && (op->status != unstored || !ret))
		errx(EXIT_FAILURE, "a call gave %d, its only operation %d", ret, op->status);
	return ret;
}

static struct pmcgate_op run_or_fail(int fd, struct pmcgate_op op)
{
	int ret = run_one(fd, &op);

	if (ret)
		errx(EXIT_FAILURE, "operation %u on space %u, unit %u, address %#x: %s",
		     op.kind, op.space, op.unit, op.address, strerrorname_np(-ret));
	return op;
}

int gate_try(int fd, struct pmcgate_op op)
{
	return run_one(fd, &op);
}

uint64_t gate_do(int fd, struct pmcgate_op op)
{
	return run_or_fail(fd, op).value;
}

struct pmcgate_op *op_repeat(struct pmcgate_op op, size_t nr)
{
	struct pmcgate_op *ops = allocate(nr, sizeof(op));

	for (size_t i = 0; i < nr; i++)
		ops[i] = op;
	return ops;
}

struct pmcgate_op gate_mark(int fd, struct reg counter)
{
	struct pmcgate_op op = op_count(counter);

	return run_one(fd, &op) ? run_or_fail(fd, op) : op;
}

int64_t gate_since(int fd, struct pmcgate_op *mark)
{
	struct pmcgate_op before = *mark, now = *mark;
	int ret = run_one(fd, &now);

	if (ret)
		return ret;
	*mark = now;
	if (now.generation != before.generation)
		return -ESTALE;
	if (now.value < before.value)
		errx(EXIT_FAILURE, "a total fell from %llu to %llu", before.value, now.value);
	return (int64_t)(now.value - before.value);
}

int revoke_as_root(uintptr_t uid)
{
	int root = open_as(ROOT, O_RDONLY, ALL_CPUS), ret;
	uid_t former = become(ROOT);

	ret = gate_revoke(root, uid);
	become(former);
	close(root);
	return ret;
}

int gate_grant(int fd, void **page)
{
	void *address = mmap(NULL, getpagesize(), PROT_NONE, MAP_SHARED, fd, PMCGATE_RDPMC_OFFSET);

	if (address == MAP_FAILED)
		return -errno;
	if (page)
		*page = address;
	return 0;
}
