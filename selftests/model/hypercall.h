/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What passes between a guest and the model of the counter hardware. Both
 * sides include this file; tests use it through model.h.
 *
 * A call is CPUID with EAX = MODEL_LEAF, ECX = the call and RDX pointing to a
 * struct model_request. The model answers EAX = MODEL_SIGNATURE, EBX = its
 * complement, ECX = 0 or an errno. No real CPU implements that leaf.
 */
#ifndef MODEL_HYPERCALL_H
#define MODEL_HYPERCALL_H

#include <stdint.h>

#define MODEL_LEAF		0x4f504d43u
#define MODEL_SIGNATURE		0x4c444f4du

#define MODEL_LINE_BYTES	64
#define MODEL_MAX_CPUS		255
#define MODEL_MAX_SOCKETS	8
#define MODEL_MAX_CHANNELS	128
#define MODEL_BOX_COUNTERS	4
#define MODEL_LOG_ENTRIES	(1u << 20)
/* Lines a second on one channel, reads and writes together. */
#define MODEL_TOP_RATE		750000000ull
/* As a socket, controller, channel or CPU: every one. */
#define MODEL_ALL		(-1)

/* A register is (space, unit, address). */
enum model_space {
	MODEL_MSR,	/* unit: a CPU */
	MODEL_PCI,	/* unit: an index into model_machine.channel; address: config offset */
	MODEL_MMIO,	/* unit: the same; address: offset from that channel's .base */
};

enum model_fault {
	MODEL_FAULT_ALL_ONES = 1 << 0,		/* every register reads all ones */
	MODEL_FAULT_IGNORES_WRITES = 1 << 1,
	MODEL_FAULT_UNPOPULATED = 1 << 2,	/* no DIMM: no clock, and it takes no traffic */
	MODEL_FAULT_DROPS_TRAFFIC = 1 << 3,	/* the clock runs, the traffic goes uncounted */
	MODEL_FAULT_NO_PRESET = 1 << 4,		/* ignores writes to counters, but not to controls */
	MODEL_FAULT_NO_CLOCK = 1 << 5,		/* the fixed clock never ticks */
	MODEL_FAULT_COMPARES = 1 << 6,		/* edge or invert with threshold 0 counts nothing */
	MODEL_FAULT_STOPPED = 1 << 7,		/* it has memory; its clock and counters stand */
};

/* No fault, then each bit's name. */
#define MODEL_FAULT_NAMES \
	"none", "all-ones", "ignores-writes", "unpopulated", "drops-traffic", "no-preset", \
	"no-clock", "compares", "stopped"

/*
 * Controllers and channels are numbered from 0 within their socket and
 * controller, as the hardware's slots are: a missing channel leaves a gap.
 * An address of 0 means that there is no such register.
 */
struct model_channel {
	uint32_t socket, controller, channel;
	uint32_t hidden;	/* firmware hides it; it still carries traffic */
	uint32_t faults;
	uint32_t space, unit;	/* of the registers below */
	uint32_t counters, width;
	uint32_t control[MODEL_BOX_COUNTERS], counter[MODEL_BOX_COUNTERS];
	uint32_t box_control, clock_control, clock_counter;
	uint32_t free_reads, free_writes;	/* free-running counters */
	uint32_t dimms;		/* the first of two DIMMMTR registers */
	uint32_t pci;		/* segment << 16 | bus << 8 | device << 3 | function */
	uint64_t base;		/* physical address of its controller's window */
};

struct model_machine {
	char name[32];		/* of the machine file */
	char uncore[16];	/* its "uncore" key; "none" without DRAM counters */
	uint32_t family, model, amd;
	uint32_t cpus;		/* CPU n is in socket n / (cpus / sockets) */
	uint32_t sockets, dies, nodes;	/* dies and NUMA nodes of one socket */
	uint32_t pmu_version;	/* CPUID 0xA's; on AMD 1, or 2 with PerfMonV2; 0: no PMU */
	uint32_t general_counters, fixed_counters, counter_width;	/* of CPU 0 */
	uint32_t cache_bytes;	/* the last-level cache of one socket */
	uint64_t cpu_hz, dram_hz;
	uint64_t channels;
	struct model_channel channel[MODEL_MAX_CHANNELS];
};

/* Cache lines since boot. */
struct model_lines {
	uint64_t reads, writes;
};

/* Since boot. An instruction counts when it retires, one with REP once. */
struct model_stats {
	uint64_t instructions, user_instructions;
	uint64_t syscalls;
	uint64_t ipis_sent, ipis_received;	/* sent: one for each target */
	uint64_t rdmsr, wrmsr, rdpmc;
	uint64_t cf8_reads, cf8_writes, ecam_reads, ecam_writes;	/* of any device */
	uint64_t mmio_reads, mmio_writes;	/* of the model's windows */
	uint64_t nmis;
	uint64_t interrupts;	/* external ones taken: the timer's, IPIs and devices' */
	uint64_t uncore_msr;	/* of rdmsr and wrmsr, those to the uncore or a package residency */
};

enum model_access_flag {
	MODEL_ACCESS_WRITE = 1 << 0,
	MODEL_ACCESS_FAULTED = 1 << 1,	/* raised #GP */
	MODEL_ACCESS_IN_NMI = 1 << 2,
	MODEL_ACCESS_ECAM = 1 << 3,
	/* Not a register of the model: FS_BASE, say, or the iMC's thermal control. */
	MODEL_ACCESS_UNMODELLED = 1 << 4,
	/* Set a bit that is reserved, in a register that cannot fault. */
	MODEL_ACCESS_RESERVED = 1 << 5,
	MODEL_ACCESS_IRQS_OFF = 1 << 6,
	/* Interrupts were on at some moment since this CPU's last logged access. */
	MODEL_ACCESS_IRQS_WERE_ON = 1 << 7,
};

struct model_access {
	uint16_t cpu;		/* that made the access */
	uint16_t space, unit;
	uint8_t flags, bytes;
	uint64_t address;
	uint64_t old;		/* before a write; 0 for an unmodelled MSR */
	uint64_t value;		/* written or read; 0 for a read of an unmodelled MSR */
};

enum model_log_mode {
	MODEL_LOG_OFF,
	MODEL_LOG_WRITES,
	MODEL_LOG_ALL,
};

/* The arguments are those of model.h's function of the same name. */
enum model_call {
	MODEL_CALL_PRESENT,
	MODEL_CALL_DESCRIBE,
	MODEL_CALL_ORDER,
	MODEL_CALL_PENDING,
	MODEL_CALL_BACKGROUND,
	MODEL_CALL_TOTALS,
	MODEL_CALL_FAULT,
	MODEL_CALL_FREEZE,
	MODEL_CALL_FREEZE_SOCKET,
	MODEL_CALL_PEEK,
	MODEL_CALL_POKE,
	MODEL_CALL_PRESET,
	MODEL_CALL_TEAR,
	MODEL_CALL_ADD_EVENTS,
	MODEL_CALL_CACHE,
	MODEL_CALL_STATS,
	MODEL_CALL_LOG_MODE,
	MODEL_CALL_LOG_CLEAR,
	MODEL_CALL_LOG_LENGTH,
	MODEL_CALL_LOG_ENTRY,
	MODEL_CALL_SLEEP,
	MODEL_CALL_DRAM_MHZ,
	MODEL_CALL_LATENCY,
};

struct model_request {
	int64_t arg[5];
	uint64_t out;		/* where the answer goes */
};

#endif
