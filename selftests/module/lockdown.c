// SPDX-License-Identifier: GPL-2.0
/* Kernel lockdown only rises, so these run in this order, and last in their guest. */
#include <sys/mount.h>

#include "lib/fixture.h"
#include "lib/task.h"

#define SECURITYFS "/sys/kernel/security"

NODE_FIXTURE(lockdown, NEED_ALL)

static void lock_down(const char *level)
{
	uid_t former = become(ROOT);

	if (access(SECURITYFS "/lockdown", F_OK))
		must(mount("securityfs", SECURITYFS, "securityfs", 0, NULL));
	must(write_text(SECURITYFS "/lockdown", level));
	become(former);
}

TEST_F(lockdown, integrity_leaves_everything)
{
	int fd;

	lock_down("integrity");
	fd = open_as(ALICE, O_RDWR, ALL_CPUS);
	EXPECT_EQ(PMCGATE_INFO_WRITABLE, gate_flags(fd) & ~PMCGATE_INFO_DRAM_KNOWN);
	EXPECT_EQ(0,
		  gate_try(fd, op_write(self->remote.control, COUNTING(EVENT_A) | SELECT_KERNEL)));
	EXPECT_EQ(0, gate_try(fd, op_write(self->imc.control, IMC_ACTIVATES)));
	EXPECT_EQ(0, gate_grant(fd, NULL));
	EXPECT_TRUE(can_rdpmc());
	EXPECT_EQ(SOME_BYTES, hw_measure(fd, 0));
	EXPECT_LE(0, task_open_one(fd, COUNTING(EVENT_B) | SELECT_KERNEL, 0));
}

TEST_F(lockdown, confidentiality_leaves_the_read_only_tier_even_to_older_descriptors)
{
	struct pmcgate_op core = op_read(self->pmc.count), bytes = op_count(channel_bytes(0));
	int core_plan = must(gate_plan_create(self->fd, &core, 1));
	int dram_plan = must(gate_plan_create(self->fd, &bytes, 1));
	int task = must(task_open_one(self->fd, COUNTING(EVENT_B), 0));
	struct pmcgate_task_reading reading;
	int fds[] = { self->fd, -1 };

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	lock_down("confidentiality");
	fds[1] = open_as(ALICE, O_RDWR, ALL_CPUS);
	EXPECT_EQ(-EPERM, gate_plan_run(self->fd, core_plan, &core, 1));
	EXPECT_EQ(0, gate_plan_run(self->fd, dram_plan, &bytes, 1));
	EXPECT_EQ(-EPERM, task_read(task, &reading, 1));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		EXPECT_EQ(PMCGATE_INFO_LOCKDOWN, gate_flags(fds[i]) & ~PMCGATE_INFO_DRAM_KNOWN);
		EXPECT_EQ(-EPERM, gate_try(fds[i], core));
		EXPECT_EQ(-EPERM, gate_plan_create(fds[i], &core, 1));
		EXPECT_EQ(-EPERM, gate_try(fds[i], op_write(self->imc.control, IMC_ACTIVATES)));
		EXPECT_EQ(-EPERM, gate_grant(fds[i], NULL));
		EXPECT_EQ(-EPERM, task_open_one(fds[i], COUNTING(EVENT_B), 0));
		EXPECT_EQ(SOME_BYTES, hw_measure(fds[i], 0));
	}
}

TEST_HARNESS_MAIN
