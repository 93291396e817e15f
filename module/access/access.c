// SPDX-License-Identifier: GPL-2.0
/* Reading and writing counter hardware. access.h says what holds for every function here. */
#include <linux/ioport.h>
#include <linux/sizes.h>

#include "access/access.h"

int pmcgate_write_msr(u32 address, u64 value)
{
	return wrmsr_safe(address, lower_32_bits(value), upper_32_bits(value)) ? -EIO : 0;
}

/* Through the kernel, which uses port CF8. */
u32 pmcgate_read_config(const struct pci_dev *pdev, u32 address)
{
	u32 value;

	return pci_read_config_dword(pdev, address, &value) ? U32_MAX : value;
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
	u32 value = pmcgate_read_dword(io, address);

	if (value == U32_MAX && pmcgate_read_dword(io, address ^ 4) == U32_MAX)
		return PMCGATE_NO_ANSWER;
	return value;
}

/* The low dword can carry into the high one between the reads. */
static u64 read_two_dwords(const struct pmcgate_io *io, u32 address)
{
	u32 high_before = pmcgate_read_dword(io, address + 4);
	u32 low = pmcgate_read_dword(io, address);
	u32 high = pmcgate_read_dword(io, address + 4);

	if (high_before == U32_MAX || high == U32_MAX)
		return PMCGATE_NO_ANSWER;
	if (high != high_before)
		low = pmcgate_read_dword(io, address);
	return (u64)high << 32 | low;
}

/* A counter whose reads are 32 bits wide. */
u64 pmcgate_read_dwords(const struct pmcgate_io *io, const struct pmcgate_counter_register *reg)
{
	return reg->mask > U32_MAX ? read_two_dwords(io, reg->address) :
				     read_32_bit_counter(io, reg->address);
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
