/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading and writing counter hardware: MSRs, config space and MMIO. No other file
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

u64 pmcgate_read_msr(u32 address);
u64 pmcgate_read_pmc(u32 operand);
int pmcgate_write_msr(u32 address, u64 value);

/* Any register but a counter. */
u64 pmcgate_read(const struct pmcgate_io *io, u32 address);
int pmcgate_write(const struct pmcgate_io *io, u32 address, u64 value);

/* Two neighbouring 32-bit registers of an MMIO box, in one access. */
static inline u64 pmcgate_read_pair(const struct pmcgate_io *io, u32 address)
{
	return readq(io->base + address);
}

u64 pmcgate_read_counter(const struct pmcgate_io *io, const struct pmcgate_counter_register *reg);
u64 pmcgate_read_counter_since(const struct pmcgate_io *io,
			       const struct pmcgate_counter_register *reg, u64 last, u64 limit);
int pmcgate_write_counter(const struct pmcgate_io *io, const struct pmcgate_counter_register *reg,
			  u64 value);

void __iomem *pmcgate_map(u64 physical, size_t size);

#endif
