/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading and writing counter hardware: MSRs, config space and MMIO. No other folder
 * touches it. Every address comes from a whitelist, and none from a user.
 *
 * A read that faults, or that no device answers, gives PMCGATE_NO_ANSWER. A write
 * returns 0 or -EIO. MSRs are those of the CPU that the caller runs on.
 */
#ifndef PMCGATE_ACCESS_H
#define PMCGATE_ACCESS_H

#include <linux/io.h>
#include <linux/pci.h>
#include <linux/pmcgate.h>
#include <asm/asm.h>
#include <asm/msr.h>

#define PMCGATE_NO_ANSWER	U64_MAX

/* The way to a unit's registers. */
struct pmcgate_io {
	enum pmcgate_space space;
	void __iomem *base;	/* an MMIO box, or a PCI box's ECAM page, which is only read */
	struct pci_dev *pdev;	/* the PCI box, or the function that told an MMIO box's address */
};

/* A counter is read and written whole, however many accesses that takes. */
struct pmcgate_counter_register {
	u64 mask;		/* of its width */
	u32 address;
	u32 write_address;
	u32 rdpmc;		/* a core counter's operand for RDPMC */
};

static inline bool pmcgate_io_is_msr(const struct pmcgate_io *io)
{
	return io->space == PMCGATE_SPACE_MSR || io->space == PMCGATE_SPACE_UNCORE;
}

int pmcgate_write_msr(u32 address, u64 value);
int pmcgate_write(const struct pmcgate_io *io, u32 address, u64 value);
int pmcgate_write_counter(const struct pmcgate_io *io, const struct pmcgate_counter_register *reg,
			  u64 value);
u32 pmcgate_read_config(const struct pci_dev *pdev, u32 address);
u64 pmcgate_read_dwords(const struct pmcgate_io *io, const struct pmcgate_counter_register *reg);
void __iomem *pmcgate_map(u64 physical, size_t size);

/* No source lists every register that a CPU lacks, so any MSR access may fault. */
static __always_inline u64 pmcgate_read_msr(u32 address)
{
	u32 low, high;

	return rdmsr_safe(address, &low, &high) ? PMCGATE_NO_ANSWER : (u64)high << 32 | low;
}

/* Several times as fast as RDMSR. The kernel has no RDPMC that survives a fault. */
static __always_inline u64 pmcgate_read_pmc(u32 operand)
{
	u64 low = PMCGATE_NO_ANSWER, high = PMCGATE_NO_ANSWER;

	asm volatile("1: rdpmc\n2:\n" _ASM_EXTABLE(1b, 2b) : "+a"(low), "+d"(high) : "c"(operand));
	return high << 32 | low;
}

/* Of a PCI or MMIO box. All ones if nothing answers. */
static __always_inline u32 pmcgate_read_dword(const struct pmcgate_io *io, u32 address)
{
	return likely(io->base) ? readl(io->base + address) : pmcgate_read_config(io->pdev, address);
}

/* Two neighbouring 32-bit registers of an MMIO box, in one access. */
static inline u64 pmcgate_read_pair(const struct pmcgate_io *io, u32 address)
{
	return readq(io->base + address);
}

/* Any register but a counter. */
static __always_inline u64 pmcgate_read(const struct pmcgate_io *io, u32 address)
{
	u32 value;

	if (pmcgate_io_is_msr(io))
		return pmcgate_read_msr(address);
	value = pmcgate_read_dword(io, address);
	return value == U32_MAX ? PMCGATE_NO_ANSWER : value;
}

static __always_inline u64 pmcgate_read_counter(const struct pmcgate_io *io,
						const struct pmcgate_counter_register *reg)
{
	if (io->space == PMCGATE_SPACE_MSR)
		return pmcgate_read_pmc(reg->rdpmc);
	if (io->space == PMCGATE_SPACE_UNCORE)
		return pmcgate_read_msr(reg->address);
	if (io->space == PMCGATE_SPACE_MMIO && reg->mask > U32_MAX)
		return readq(io->base + reg->address);
	return pmcgate_read_dwords(io, reg);
}

/*
 * Reads a counter that held @last, and can have added at most @limit since. In config
 * space the low dword is then enough, provided that it was above @limit: both a carry
 * and a reset would leave it lower than it was. That saves two reads of three.
 */
static __always_inline u64 pmcgate_read_counter_since(const struct pmcgate_io *io,
						      const struct pmcgate_counter_register *reg,
						      u64 last, u64 limit)
{
	u32 low, last_low = lower_32_bits(last);

	if (io->space == PMCGATE_SPACE_PCI && likely(last_low > limit)) {
		low = pmcgate_read_dword(io, reg->address);
		/* In 64 bits, a step back is above any limit. */
		if (likely(low != U32_MAX && (u64)low - last_low <= limit))
			return last + (low - last_low);
	}
	return pmcgate_read_counter(io, reg);
}

/* A flush has Linux zero now, and not during our count, the counters that perf has left. */
enum pmcgate_flush {
	PMCGATE_FLUSH_UNTRIED,
	PMCGATE_FLUSH_DONE,
	PMCGATE_FLUSH_NEEDLESS,		/* this kernel never zeroes them */
	PMCGATE_FLUSH_IMPOSSIBLE,
};

/* pce.c */
int pmcgate_pce_init(void);
bool pmcgate_pce_grant(void);
void pmcgate_pce_withdraw(struct mm_struct *mm);
enum pmcgate_flush pmcgate_pce_flush(unsigned int cpu);

#endif
