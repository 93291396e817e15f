/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The raw interface of /dev/pmcgate. Functions that return int give the
 * ioctl's result or a negative errno; the others end the test on failure.
 */
#ifndef GATE_H
#define GATE_H

#include <stddef.h>
#include <stdint.h>

#include <linux/pmcgate.h>

/* A register, as an operation names it. */
struct reg {
	uint8_t space;
	uint32_t unit, address;
};

static inline struct reg msr(uint32_t cpu, uint32_t address)
{
	return (struct reg){ PMCGATE_SPACE_MSR, cpu, address };
}

static inline struct reg dram(uint32_t channel, enum pmcgate_dram_address address)
{
	return (struct reg){ PMCGATE_SPACE_DRAM, channel, address };
}

static inline struct pmcgate_op op_of(uint8_t kind, struct reg reg, uint64_t value, uint64_t mask)
{
	return (struct pmcgate_op){
		.kind = kind, .space = reg.space, .unit = reg.unit, .address = reg.address,
		.value = value, .mask = mask,
	};
}

#define op_read(reg)			op_of(PMCGATE_OP_READ, reg, 0, 0)
#define op_write(reg, value)		op_of(PMCGATE_OP_WRITE, reg, value, 0)
#define op_write_bits(reg, value, mask)	op_of(PMCGATE_OP_WRITE, reg, value, mask)
#define op_count(reg)			op_of(PMCGATE_OP_COUNT, reg, 0, 0)
#define op_release(reg)			op_of(PMCGATE_OP_RELEASE, reg, 0, 0)
#define op_release_bits(reg, mask)	op_of(PMCGATE_OP_RELEASE, reg, 0, mask)
#define op_probe(reg)			op_of(PMCGATE_OP_PROBE, reg, 0, 0)
#define op_reclaim(reg)			op_of(PMCGATE_OP_RECLAIM, reg, 0, 0)

int gate_ioctl(int fd, unsigned long command, uintptr_t argument);
int gate_request(int fd, unsigned long command, struct pmcgate_op *ops, size_t nr, uint32_t plan);

#define gate_info(fd, info)		gate_ioctl(fd, PMCGATE_IOC_INFO, (uintptr_t)(info))
#define gate_batch(fd, ops, nr)		gate_request(fd, PMCGATE_IOC_BATCH, ops, nr, 0)
#define gate_plan_create(fd, ops, nr)	gate_request(fd, PMCGATE_IOC_PLAN_CREATE, ops, nr, 0)
#define gate_plan_run(fd, plan, ops, nr) gate_request(fd, PMCGATE_IOC_PLAN_RUN, ops, nr, plan)
#define gate_plan_destroy(fd, plan)	gate_ioctl(fd, PMCGATE_IOC_PLAN_DESTROY, plan)
#define gate_revoke(fd, uid)		gate_ioctl(fd, PMCGATE_IOC_REVOKE, uid)

/* PMCGATE_INFO_* */
uint32_t gate_flags(int fd);

/* A whole list, for the caller to free(). */
void *gate_list(int fd, enum pmcgate_list_kind kind, uint32_t layout, int *nr);

/* A batch of one operation: its status; the value of one that has to succeed. */
int gate_try(int fd, struct pmcgate_op op);
uint64_t gate_do(int fd, struct pmcgate_op op);

/* @nr copies of @op, for the caller to free(). */
struct pmcgate_op *op_repeat(struct pmcgate_op op, size_t nr);

/* A count to measure from. One disturbance is passed over, as the ABI allows. */
struct pmcgate_op gate_mark(int fd, struct reg counter);

/*
 * Counts again and moves the mark. Returns the difference, or the negative
 * status; -ESTALE also when the generation has changed.
 */
int64_t gate_since(int fd, struct pmcgate_op *mark);

int revoke_as_root(uintptr_t uid);

/* The RDPMC mapping; its address goes to @page unless that is NULL. */
int gate_grant(int fd, void **page);

#endif
