/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The kernel interface of /dev/pmcgate. docs/abi.md lists every errno.
 *
 * No structure has implicit padding, and all are the same for 32-bit callers.
 * Unknown flags and non-zero reserved fields are refused, so that they can be
 * given a meaning later. A module that predates an ioctl or a list refuses it.
 */
#ifndef _UAPI_LINUX_PMCGATE_H
#define _UAPI_LINUX_PMCGATE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PMCGATE_VERSION "0.2.0"	/* of the release; interfaces have their own */
#define PMCGATE_DEVICE		"/dev/pmcgate"
#define PMCGATE_ABI_VERSION	1

#define PMCGATE_MAX_OPS		65536	/* in a batch or plan */
#define PMCGATE_MAX_PLANS	4096	/* of a descriptor */
#define PMCGATE_MAX_PLANNED_OPS	262144	/* in all plans of a descriptor */
#define PMCGATE_MAX_TASK_EVENTS	256	/* of a thread, with those of perf and inherited ones */
#define PMCGATE_CHUNK_OPS	64	/* on a CPU before interrupts come back on */
#define PMCGATE_NAME_SIZE	24	/* with the terminating zero */

/*
 * RDPMC: mmap(NULL, page size, PROT_NONE, MAP_SHARED, fd, PMCGATE_RDPMC_OFFSET)
 * lets every thread of the process execute RDPMC until munmap, exec or exit.
 * A forked child has to map the page again.
 */
#define PMCGATE_RDPMC_OFFSET	0x10000000

/* Where a register lives, and so what an operation's unit and address mean. */
enum pmcgate_space {
	PMCGATE_SPACE_MSR = 1,	/* a CPU; an MSR number */
	PMCGATE_SPACE_PCI,	/* a box; a config offset */
	PMCGATE_SPACE_MMIO,	/* a box; an offset in it */
	PMCGATE_SPACE_UNCORE,	/* a box; an MSR number that its CPUs share */
	PMCGATE_SPACE_DRAM,	/* a channel; enum pmcgate_dram_address */
};

/*
 * The DRAM space can only be counted and released. The first count starts the
 * whitelist's recipe on that channel's box, for as long as the descriptor lives.
 */
enum pmcgate_dram_address {
	PMCGATE_DRAM_READ_BYTES,	/* with PMCGATE_CHANNEL_SPLIT */
	PMCGATE_DRAM_WRITE_BYTES,	/* with PMCGATE_CHANNEL_SPLIT */
	PMCGATE_DRAM_TOTAL_BYTES,	/* without PMCGATE_CHANNEL_SPLIT */
	PMCGATE_DRAM_COUNTED_NS,	/* with PMCGATE_CHANNEL_ROTATED */
};

enum pmcgate_op_kind {
	PMCGATE_OP_READ = 1,	/* the raw value; a counter is read whole */
	PMCGATE_OP_WRITE,	/* writing a control makes the descriptor its holder */
	PMCGATE_OP_COUNT,	/* a held counter as a checked 64-bit total */
	PMCGATE_OP_RELEASE,	/* stop holding a control, or a box's DRAM recipe */
	PMCGATE_OP_PROBE,	/* of a counter: enum pmcgate_user */
	PMCGATE_OP_RECLAIM,	/* root: stop an outsider's counter; 1 if there was one */
};

/* Who uses a counter. */
enum pmcgate_user {
	PMCGATE_USER_NONE,
	PMCGATE_USER_SELF,	/* this descriptor, perhaps with others */
	PMCGATE_USER_OTHER,	/* other descriptors, or the DRAM recipe */
	PMCGATE_USER_OUTSIDE,	/* enabled without the module: perf, the watchdog, PCM */
};

struct pmcgate_op {
	__u8 kind;		/* in: enum pmcgate_op_kind */
	__u8 space;		/* in: enum pmcgate_space */
	__s16 status;		/* out: 0 or a negative errno; -ECANCELED if not run */
	__u32 unit;		/* in */
	__u32 address;		/* in */
	__u32 generation;	/* out: two counts can be subtracted only if these agree */
	__aligned_u64 value;	/* in for a write, else out; meaningless unless status is 0 */
	__aligned_u64 mask;	/* in: the bits to write or release; 0 for all */
	__aligned_u64 time_ns;	/* out: CLOCK_MONOTONIC, taken beside the access */
};

struct pmcgate_request {
	__aligned_u64 ops;	/* in: address of the struct pmcgate_op array */
	__u32 nr_ops;		/* in */
	__u32 plan;		/* in: the plan to run; else 0 */
	__u32 flags;		/* in: 0 */
	__u32 reserved;		/* in: 0 */
};

#define PMCGATE_INFO_WRITABLE	(1U << 0)	/* the descriptor has the read-write tier */
#define PMCGATE_INFO_LOCKDOWN	(1U << 1)	/* lockdown took that tier away */
#define PMCGATE_INFO_CORE_OFF	(1U << 2)	/* loaded with core=0 */
#define PMCGATE_INFO_RING0_OFF	(1U << 3)	/* loaded with ring0=0 */
#define PMCGATE_INFO_DRAM_KNOWN	(1U << 4)	/* a whitelist has a DRAM recipe for this CPU */

/* All out. */
struct pmcgate_info {
	__u32 abi_version;
	__u32 flags;		/* PMCGATE_INFO_* */
	__aligned_u64 load_id;	/* random; DRAM totals of one load can be merged */
	__u32 family;
	__u32 model;
	char vendor[16];	/* as in /proc/cpuinfo */
	char whitelist[40];	/* the CPU's name there; empty if it is unknown */
};

enum pmcgate_list_kind {
	PMCGATE_LIST_UNITS = 1,	/* struct pmcgate_unit_info: CPUs in order, then boxes */
	PMCGATE_LIST_REGISTERS,	/* struct pmcgate_register_info, of a layout */
	PMCGATE_LIST_EVENTS,	/* struct pmcgate_event_info, of a layout */
	PMCGATE_LIST_CHANNELS,	/* struct pmcgate_channel_info; entry n is DRAM unit n */
	PMCGATE_LIST_HOLDS,	/* struct pmcgate_hold_info, of every descriptor */
	PMCGATE_LIST_BOXES,	/* struct pmcgate_box_info: all that were found, used or not */
};

/* The ioctl returns how many entries exist, and stores as many as fit. */
struct pmcgate_list {
	__aligned_u64 entries;	/* in: address of the array */
	__u32 capacity;		/* in: its length */
	__u32 entry_size;	/* in: size of one entry */
	__u32 kind;		/* in: enum pmcgate_list_kind */
	__u32 layout;		/* in: for registers and events; else 0 */
};

#define PMCGATE_UNIT_ONLINE	(1U << 0)
#define PMCGATE_UNIT_MINE	(1U << 1)	/* a box, or one of the descriptor's CPUs */

/* A CPU that has a core PMU, or a box: one set of counters outside the cores. */
struct pmcgate_unit_info {
	__u32 space;
	__u32 unit;
	__u32 flags;		/* PMCGATE_UNIT_* */
	__u32 layout;		/* units with the same registers share one */
	__u32 socket;		/* physical package id */
	__s32 core;		/* core id of a CPU; else -1 */
	__s32 controller;	/* of a box; else -1 */
	__s32 channel;		/* of a box that serves one channel; else -1 */
};

enum pmcgate_role {
	PMCGATE_ROLE_COUNTER = 1,	/* general: counts what its control selects */
	PMCGATE_ROLE_FIXED,		/* counts one event, under a field of a control */
	PMCGATE_ROLE_FREE,		/* always runs; read-only */
	PMCGATE_ROLE_CLOCK,		/* the DRAM clock; runs while its box is in use */
	PMCGATE_ROLE_CONTROL,
	PMCGATE_ROLE_FILTER,		/* OFFCORE_RESPONSE */
	PMCGATE_ROLE_ENABLE,		/* global enable bits: set, never cleared */
	PMCGATE_ROLE_STATUS,		/* read-only */
};

struct pmcgate_register_info {
	char name[PMCGATE_NAME_SIZE];
	__u32 address;
	__u8 role;		/* enum pmcgate_role */
	__u8 width;		/* in bits */
	__u8 index;		/* of a counter or filter, among those of its role */
	__u8 reserved;
	__aligned_u64 mask;	/* the writable bits; 0 if read-only */
	__aligned_u64 field;	/* general or fixed counter: its bits of the control */
	__u32 control;		/* general or fixed counter: address of the control */
	__u32 rdpmc;		/* core counter: the operand of RDPMC */
	__u32 select;		/* filter: umask << 8 | event of the selects that use it */
	__u32 reserved2;
};

/* A core event that the whitelist knows by name. */
struct pmcgate_event_info {
	char name[PMCGATE_NAME_SIZE];
	__aligned_u64 select;	/* event and umask bits; 0 if only a fixed counter has it */
	__aligned_u64 filter;	/* if not 0, write this to a filter and use that one's select */
	__s32 fixed;		/* index of the fixed counter that counts it, or -1 */
	__u32 reserved;
};

#define PMCGATE_CHANNEL_SPLIT	(1U << 0)	/* reads and writes are counted apart */
#define PMCGATE_CHANNEL_ROTATED	(1U << 1)	/* counted part of the time: scale by COUNTED_NS */
#define PMCGATE_CHANNEL_ESTIMATE (1U << 2)	/* not an exact count of DRAM traffic */
#define PMCGATE_CHANNEL_HIDDEN	(1U << 3)	/* stands for counters that were not found */

struct pmcgate_channel_info {
	__u32 socket;
	__s32 controller;	/* -1 if hidden */
	__s32 channel;		/* within the controller; -1 if the entry is all of them */
	__u32 flags;		/* PMCGATE_CHANNEL_* */
};

#define PMCGATE_HOLD_DRAM	(1U << 0)	/* held through the DRAM recipe */

struct pmcgate_hold_info {
	__u32 space;
	__u32 unit;
	__u32 address;		/* of the control or filter; of a counter that has none */
	__u32 flags;		/* PMCGATE_HOLD_* */
	__aligned_u64 field;	/* the bits that are held */
	__aligned_u64 value;
	__u32 uid;		/* of the opener, in the caller's namespace */
	__u32 pid;		/* likewise; 0 if it is not visible there */
};

enum pmcgate_box_kind {
	PMCGATE_BOX_DRAM = 1,
};

/* What the module made of a box, or of a discovery table, when it was loaded. */
enum pmcgate_decision {
	PMCGATE_DECISION_USED = 1,
	PMCGATE_DECISION_NOT_IN_PART,	/* of a channel that this part lacks; nothing is lost */
	/* Each of the others leaves a hidden channel. */
	PMCGATE_DECISION_NO_SOCKET,	/* nothing tells its socket */
	PMCGATE_DECISION_DUPLICATE,	/* an earlier box has its place, or there are too many */
	PMCGATE_DECISION_BAD_ADDRESS,	/* in RAM, misaligned, out of range or another's */
	PMCGATE_DECISION_BAD_ENTRY,	/* its discovery entry has other registers than the whitelist */
	PMCGATE_DECISION_BAD_TABLE,	/* unreadable, or .entry is a header that makes no sense */
	PMCGATE_DECISION_NOT_SHOWN,	/* the controller exists, and firmware hides its counters */
};

#define PMCGATE_BOX_ECAM	(1U << 0)	/* read through memory-mapped config space */
#define PMCGATE_BOX_HBM		(1U << 1)	/* its memory is in the package */
#define PMCGATE_BOX_POPULATED	(1U << 2)	/* the controller says that it has memory */
#define PMCGATE_BOX_EMPTY	(1U << 3)	/* the controller says that it has none */
#define PMCGATE_BOX_ISOLATED	(1U << 4)	/* every CPU beside it is isolated */
/* Checks that are off because the hardware lacks what they need. Known once it has counted. */
#define PMCGATE_BOX_NO_PRESET	(1U << 5)	/* a reset of a low counter can go unseen */
#define PMCGATE_BOX_NO_CLOCK	(1U << 6)	/* a freeze goes unseen */
#define PMCGATE_BOX_NO_MARK	(1U << 7)	/* perf writing our very event goes unseen */

#define PMCGATE_NO_PCI		0xffffffffU

struct pmcgate_box_info {
	__u32 kind;		/* enum pmcgate_box_kind */
	__u32 decision;		/* enum pmcgate_decision */
	__u32 flags;		/* PMCGATE_BOX_*, if it is used */
	__u32 space;
	__s32 unit;		/* -1 unless it is used */
	__s32 socket;		/* these three are -1 where unknown */
	__s32 controller;
	__s32 channel;
	__u32 pci;		/* segment << 16 | bus << 8 | devfn: the box, or what told its address */
	__u32 clock_khz;	/* the least that its clock runs at; 0 if unknown */
	__aligned_u64 address;	/* physical, of an MMIO box or a table; an MSR box's first control */
	__aligned_u64 entry[3];	/* its discovery entry as firmware wrote it; else 0 */
};

/* A core event that follows a task. It counts while the task runs on cores like @cpu. */
struct pmcgate_task_event {
	__aligned_u64 select;	/* in: as for a general counter; code (n + 1) << 8 is fixed n */
	__aligned_u64 filter;	/* in: for a select that uses one; else 0 */
	__u32 cpu;		/* in: any CPU; on a hybrid, an online one of the kind that is meant */
	__s32 status;		/* out: 0 or a negative errno */
};

/* Not the calling thread, but the next command that it starts, with all descendants. */
#define PMCGATE_TASK_COMMAND	(1U << 0)

struct pmcgate_task_request {
	__aligned_u64 events;	/* in: address of the struct pmcgate_task_event array */
	__u32 nr_events;	/* in */
	__u32 flags;		/* in: PMCGATE_TASK_* */
};

/* All out, and all 0 for an event that was refused. perf's descriptors read the same. */
struct pmcgate_task_reading {
	__aligned_u64 value;
	__aligned_u64 enabled_ns;	/* for which the task has run */
	__aligned_u64 running_ns;	/* the part of that in which the event had a counter */
};

struct pmcgate_task_read {
	__aligned_u64 id;	/* in: what PERF_EVENT_IOC_ID gave for the descriptor */
	__aligned_u64 readings;	/* in: address of the struct pmcgate_task_reading array */
	__aligned_u64 size;	/* in: its size in bytes */
};

#define PMCGATE_IOC_TYPE	0xBB

#define PMCGATE_IOC_INFO	_IOR(PMCGATE_IOC_TYPE, 0x40, struct pmcgate_info)
#define PMCGATE_IOC_LIST	_IOW(PMCGATE_IOC_TYPE, 0x41, struct pmcgate_list)

/*
 * Validate the operations, run them, and store the results in the same array.
 * Fails with the errno of the first operation that was refused or that failed.
 */
#define PMCGATE_IOC_BATCH	_IOW(PMCGATE_IOC_TYPE, 0x42, struct pmcgate_request)

/* Validate the operations and keep them. Returns the plan's id, which is above 0. */
#define PMCGATE_IOC_PLAN_CREATE	_IOW(PMCGATE_IOC_TYPE, 0x43, struct pmcgate_request)

/* As a batch, but the array is only written: it receives the plan's operations. */
#define PMCGATE_IOC_PLAN_RUN	_IOW(PMCGATE_IOC_TYPE, 0x44, struct pmcgate_request)

/* The argument is the plan's id. What the plan made the descriptor hold stays held. */
#define PMCGATE_IOC_PLAN_DESTROY _IO(PMCGATE_IOC_TYPE, 0x45)

/* Root: the argument is a uid. Ends that user's descriptors and returns how many. */
#define PMCGATE_IOC_REVOKE	_IO(PMCGATE_IOC_TYPE, 0x46)

/* Returns a new descriptor, whose read() gives a struct pmcgate_task_reading for each event. */
#define PMCGATE_IOC_TASK_OPEN	_IOW(PMCGATE_IOC_TYPE, 0x47, struct pmcgate_task_request)

/* Of that descriptor: as read(), for a caller whose program may have closed and reused it. */
#define PMCGATE_IOC_TASK_READ	_IOW(PMCGATE_IOC_TYPE, 0x48, struct pmcgate_task_read)

#endif /* _UAPI_LINUX_PMCGATE_H */
