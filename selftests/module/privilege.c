// SPDX-License-Identifier: GPL-2.0
/* What only root may do, who is not root, and what users cannot do to each other. */
#include <limits.h>
#include <linux/io_uring.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/fixture.h"

#define OVERFLOW_UID 65534

NODE_FIXTURE(revoking, NEED_XEON)
NODE_FIXTURE(namespace, NEED_XEON)
NODE_FIXTURE(neighbour, NEED_ALL)
NODE_FIXTURE(compat, NEED_CORE)

TEST_F(revoking, by_an_ordinary_user_is_eperm_even_on_roots_descriptor)
{
	EXPECT_EQ(-EPERM, gate_revoke(self->fd, ALICE));
	EXPECT_EQ(-EPERM, gate_revoke(open_as(ROOT, O_RDWR, HERE), ALICE));
	EXPECT_EQ(-EPERM, gate_try(open_as(ROOT, O_RDWR, HERE), op_reclaim(self->pmc.count)));
}

TEST_F(revoking, ends_every_call_on_that_users_descriptors)
{
	struct pmcgate_op op = op_read(self->pmc.count);
	struct pmcgate_list list = { .entry_size = sizeof(struct pmcgate_unit_info),
				     .kind = PMCGATE_LIST_UNITS };
	int plan = must(gate_plan_create(self->fd, &op, 1));
	int reader = open_as(ALICE, O_RDONLY, HERE), bob = open_as(BOB, O_RDWR, HERE);

	EXPECT_EQ(0, revoke_as_root(CAROL));
	EXPECT_EQ(-EINVAL, revoke_as_root(BIT(32) | ALICE));
	EXPECT_EQ(2, revoke_as_root(ALICE));
	EXPECT_EQ(0, revoke_as_root(ALICE));
	log_start();
	EXPECT_EQ(-EKEYREVOKED, gate_batch(self->fd, &op, 1));
	EXPECT_EQ(-EKEYREVOKED, gate_plan_create(self->fd, &op, 1));
	EXPECT_EQ(-EKEYREVOKED, gate_plan_run(self->fd, plan, &op, 1));
	EXPECT_EQ(-EKEYREVOKED, gate_ioctl(self->fd, PMCGATE_IOC_LIST, (uintptr_t)&list));
	EXPECT_EQ(-EKEYREVOKED, gate_grant(self->fd, NULL));
	EXPECT_EQ(-EKEYREVOKED, gate_try(reader, op_count(channel_bytes(0))));
	EXPECT_EQ(0, log_accesses());
	EXPECT_EQ(0, gate_try(bob, op));
	EXPECT_EQ(0, gate_try(open_as(ALICE, O_RDWR, HERE), op));
}

TEST_F(revoking, gives_back_what_they_held_but_leaves_rdpmc)
{
	gate_do(self->fd, op_write(self->remote.control, COUNTING(EVENT_A)));
	gate_mark(self->fd, channel_bytes(0));
	must(gate_grant(self->fd, NULL));
	EXPECT_EQ(1, revoke_as_root(ALICE));
	EXPECT_EQ(0, count_holds(open_as(BOB, O_RDONLY, HERE)));
	EXPECT_EQ(0, hw_changed_controls());
	EXPECT_TRUE(can_rdpmc());
}

#define SUBORDINATE_UID 100000

/* As in a rootless container: ALICE makes a user namespace, and takes a subordinate uid in it. */
TEST_F(revoking, reaches_what_they_opened_under_a_subordinate_uid)
{
	int made[2], mapped[2];
	pid_t container;
	char byte;

	must(pipe(made));
	must(pipe(mapped));
	close(self->fd);
	container = spawn();
	if (!container) {
		int fd;

		must(setresuid(ALICE, ALICE, ALICE));
		must(unshare(CLONE_NEWUSER));
		must(write(made[1], "", 1));
		must(read(mapped[0], &byte, 1));
		must(setresuid(1, 1, 1));
		fd = must(open(PMCGATE_DEVICE, O_RDWR));
		gate_do(fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
		must(write(made[1], "", 1));
		must(read(mapped[0], &byte, 1));
		_exit(gate_try(fd, op_read(self->pmc.count)) != -EKEYREVOKED);
	}
	close(made[1]);
	ASSERT_EQ(1, read(made[0], &byte, 1));
	must(write_text(format("/proc/%d/uid_map", container),
			format("0 %d 1\n1 %d 1\n", ALICE, SUBORDINATE_UID)));
	must(write(mapped[1], "", 1));
	ASSERT_EQ(1, read(made[0], &byte, 1));
	EXPECT_EQ(0, revoke_as_root(BOB));
	EXPECT_EQ(1, revoke_as_root(ALICE));
	EXPECT_EQ(0, hw_changed_controls());
	must(write(mapped[1], "", 1));
	EXPECT_EQ(0, reap(container));
}

/* Becomes uid 0, with every capability, of a new user namespace that maps only ALICE. */
static void enter_user_namespace(void)
{
	int map;

	must(setresuid(ALICE, ALICE, ALICE));
	must(prctl(PR_SET_DUMPABLE, 1));
	must(unshare(CLONE_NEWUSER | CLONE_NEWPID));
	map = must(open("/proc/self/uid_map", O_WRONLY));
	must(dprintf(map, "%d %d 1", ROOT, ALICE));
	close(map);
}

TEST_F(namespace, its_root_is_an_ordinary_user)
{
	int fd;

	enter_user_namespace();
	ASSERT_EQ(ROOT, geteuid());
	fd = must(open(PMCGATE_DEVICE, O_RDWR));
	EXPECT_EQ(-EPERM, gate_revoke(fd, ROOT));
	EXPECT_EQ(-EPERM, gate_try(fd, op_reclaim(self->imc.count)));
	EXPECT_EQ(0, gate_try(fd, op_read(self->imc.count)));
}

TEST_F(namespace, holders_outside_it_have_no_uid_and_no_pid_there)
{
	pid_t child;

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	gate_do(open_as(BOB, O_RDWR, THERE), op_write(self->remote.control, COUNTING(EVENT_A)));
	enter_user_namespace();
	child = spawn();
	if (!child) {
		int nr;
		struct pmcgate_hold_info *holds = gate_list(self->fd, PMCGATE_LIST_HOLDS, 0, &nr);

		EXPECT_EQ(2, nr);
		for (int i = 0; i < nr; i++) {
			EXPECT_EQ(holds[i].unit == HERE ? ROOT : OVERFLOW_UID, holds[i].uid);
			EXPECT_EQ(0, holds[i].pid);
		}
		_exit(0);
	}
	EXPECT_EQ(0, reap(child));
}

TEST_F(namespace, revoking_finds_a_user_inside_it)
{
	volatile int *fd = allocate_shared(sizeof(*fd));
	pid_t child;

	close(self->fd);
	child = spawn();
	if (!child) {
		enter_user_namespace();
		*fd = must(open(PMCGATE_DEVICE, O_RDWR));
		_exit(!eventually(gate_try(*fd, op_read(self->pmc.count)) == -EKEYREVOKED));
	}
	ASSERT_TRUE(eventually(*fd));
	EXPECT_EQ(1, revoke_as_root(ALICE));
	EXPECT_EQ(0, reap(child));
}

TEST_F(neighbour, a_job_on_one_cpu_reaches_no_other_core_but_every_channel)
{
	const int last = node.nr_cpus - 1;
	int fd = open_as(BOB, O_RDWR, last);

	pin(last);
	for (int cpu = 0; cpu < last; cpu++)
		EXPECT_EQ(-EACCES, gate_try(fd, op_read(cpu_counter(cpu, 0).count)));
	for (int channel = 0; channel < node.nr_channels; channel++)
		EXPECT_EQ(SOME_BYTES, hw_measure(fd, channel));
}

TEST_F(neighbour, one_that_was_revoked_leaves_no_gap_for_the_others)
{
	int exporter = open_as(CAROL, O_RDONLY, HERE);
	struct pmcgate_op mark;

	gate_mark(self->fd, channel_bytes(0));
	mark = gate_mark(exporter, channel_bytes(0));
	hw_traffic(0, SOME_LINES, 0);
	EXPECT_EQ(1, revoke_as_root(ALICE));
	hw_traffic(0, SOME_LINES, 0);
	EXPECT_EQ(2 * SOME_BYTES, gate_since(exporter, &mark));
}

static void *map_ring(int ring, size_t size, off_t offset)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);

	must(memory == MAP_FAILED ? -1 : 0);
	return memory;
}

TEST_F(neighbour, an_io_uring_worker_whose_cpus_are_not_the_jobs_cannot_open)
{
	struct io_uring_params layout = {};
	int ring = must(syscall(SYS_io_uring_setup, 1, &layout));
	struct io_uring_sqe *request = map_ring(ring, sizeof(*request), IORING_OFF_SQES);
	char *rings = map_ring(ring, getpagesize(), IORING_OFF_SQ_RING);

	*request = (struct io_uring_sqe){
		.opcode = IORING_OP_OPENAT, .flags = IOSQE_ASYNC, .fd = AT_FDCWD,
		.addr = (uintptr_t)PMCGATE_DEVICE, .open_flags = O_RDWR,
	};
	*(uint32_t *)(rings + layout.sq_off.tail) = 1;
	must(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0));
	EXPECT_EQ(-EOPNOTSUPP, ((struct io_uring_cqe *)(rings + layout.cq_off.cqes))->res);
}

TEST_F(compat, a_32_bit_program_uses_every_call)
{
	char path[PATH_MAX];
	pid_t child;

	ASSERT_NE(NULL, realpath("/proc/self/exe", path));
	*strrchr(path, '/') = '\0';
	child = spawn();
	if (!child) {
		must(dup2(self->fd, STDIN_FILENO));
		must(execl(format("%s/caller32", path), "caller32", NULL));
	}
	/* Its status is the line of the check that failed. */
	EXPECT_EQ(0, reap(child));
}

TEST_HARNESS_MAIN
