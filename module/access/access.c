// SPDX-License-Identifier: GPL-2.0
/* Reading and writing counter hardware. access.h says what holds for every function here. */
#include <linux/ioport.h>
#include <linux/sizes.h>
#include <asm/asm.h>
#include <asm/msr.h>

#include "access/access.h"

/* No source lists every register that a CPU lacks, so any MSR access may fault. */
u64 pmcgate_read_msr(u32 address)
{
	u32 low, high;

	return rdmsr_safe(address, &low, &high) ? PMCGATE_NO_ANSWER : (u64)high << 32 | low;
}

int pmcgate_write_msr(u32 address, u64 value)
{
	return wrmsr_safe(address, lower_32_bits(value), upper_32_bits(value)) ? -EIO : 0;
}

/* Several times as fast as RDMSR. The kernel has no RDPMC that survives a fault. */
u64 pmcgate_read_pmc(u32 operand)
{
	u64 low = PMCGATE_NO_ANSWER, high = PMCGATE_NO_ANSWER;

	asm volatile("1: rdpmc\n2:\n" _ASM_EXTABLE(1b, 2b) : "+a"(low), "+d"(high) : "c"(operand));
	return high << 32 | low;
}

/* Of a PCI or MMIO box. All ones if nothing answers. */
static inline u32 read_dword(const struct pmcgate_io *io, u32 address)
{
	u32 value;

	if (io->base)
		return readl(io->base + address);
	return pci_read_config_dword(io->pdev, address, &value) ? U32_MAX : value;
}

u64 pmcgate_read(const struct pmcgate_io *io, u32 address)
{
	u32 value;

	if (pmcgate_io_is_msr(io))
		return pmcgate_read_msr(address);
	value = read_dword(io, address);
	return value == U32_MAX ? PMCGATE_NO_ANSWER : value;
}

int pmcgate_write(const struct pmcgate_io *io, u32 address, u64 value)
{
	switch (io->space) {
	case PMCGATE_SPACE_PCI:
		/* The ECAM page is our own mapping, so writes go through the kernel instead. */
		return pci_write_config_dword(io->pdev, address, value) ? -EIO : 0;
	case PMCGATE_SPACE_MMIO:
		writel(value, io->base + address);
		return 0;
	default:
		return pmcgate_write_msr(address, value);
	}
}

/* These come in pairs. All ones is a fair count, so the other one tells whether it is dead. */
static u64 read_32_bit_counter(const struct pmcgate_io *io, u32 address)
{
	u32 value = read_dword(io, address);

	if (value == U32_MAX && read_dword(io, address ^ 4) == U32_MAX)
		return PMCGATE_NO_ANSWER;
	return value;
}

/* The low dword can carry into the high one between the reads. */
static u64 read_two_dwords(const struct pmcgate_io *io, u32 address)
{
	u32 high_before = read_dword(io, address + 4);
	u32 low = read_dword(io, address);
	u32 high = read_dword(io, address + 4);

	if (high_before == U32_MAX || high == U32_MAX)
		return PMCGATE_NO_ANSWER;
	if (high != high_before)
		low = read_dword(io, address);
	return (u64)high << 32 | low;
}

u64 pmcgate_read_counter(const struct pmcgate_io *io, const struct pmcgate_counter_register *reg)
{
	switch (io->space) {
	case PMCGATE_SPACE_MSR:
		return pmcgate_read_pmc(reg->rdpmc);
	case PMCGATE_SPACE_UNCORE:
		return pmcgate_read_msr(reg->address);
	case PMCGATE_SPACE_MMIO:
		return reg->mask > U32_MAX ? readq(io->base + reg->address) :
					     read_32_bit_counter(io, reg->address);
	default:
		return read_two_dwords(io, reg->address);
	}
}

/*
 * Reads a counter that held @last, and can have added at most @limit since. In config
 * space the low dword is then enough, provided that it was above @limit: both a carry
 * and a reset would leave it lower than it was. That saves two reads of three.
 */
u64 pmcgate_read_counter_since(const struct pmcgate_io *io,
			       const struct pmcgate_counter_register *reg, u64 last, u64 limit)
{
	u32 low, last_low = lower_32_bits(last);

	if (io->space == PMCGATE_SPACE_PCI && last_low > limit) {
		low = read_dword(io, reg->address);
		if (low != U32_MAX && low >= last_low && low - last_low <= limit)
			return last + (low - last_low);
	}
	return pmcgate_read_counter(io, reg);
}

int pmcgate_write_counter(const struct pmcgate_io *io, const struct pmcgate_counter_register *reg,
			  u64 value)
{
	u32 address = reg->write_address;

	switch (io->space) {
	case PMCGATE_SPACE_PCI:
		/* It may be running: clear the low half first, so that it cannot carry meanwhile. */
		return pmcgate_write(io, address, 0) ?:
		       pmcgate_write(io, address + 4, upper_32_bits(value)) ?:
		       pmcgate_write(io, address, lower_32_bits(value));
	case PMCGATE_SPACE_MMIO:
		writeq(value, io->base + address);
		return 0;
	default:
		return pmcgate_write_msr(address, value);
	}
}

/* Maps an address that firmware supplied. Returns NULL unless it can be a device's. Sleeps. */
void __iomem *pmcgate_map(u64 physical, size_t size)
{
	if (physical < SZ_1M || !IS_ALIGNED(physical, 8) ||
	    physical > BIT_ULL(boot_cpu_data.x86_phys_bits) - size ||
	    region_intersects(physical, size, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
	    REGION_DISJOINT)
		return NULL;
	return ioremap(physical, size);
}
