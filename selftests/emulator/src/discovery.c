// SPDX-License-Identifier: GPL-2.0
/* The tables in which firmware lists the uncore's boxes from Sapphire Rapids on. */
#include "pci.h"

#include "exec/address-spaces.h"
#include "qapi/error.h"
#include "qemu/cutils.h"

#define TABLE_DEVICE	0x09a7
#define TABLE_BYTES	(64 * KiB)
#define TABLE_BAR	2
#define DVSEC		0x100
#define DVSEC_ID	0x23
#define DVSEC_BYTES	0x10
#define DVSEC_PMON	1

#define ACCESS_MSR	(0ull << 62)
#define ACCESS_MMIO	(1ull << 62)
#define TYPE_PCU	4
#define TYPE_IMC	6
#define TYPE_HBM	14
#define PCU_BOX		0x2fc0

/* The header has the same form, with the stride and the number of entries in .shape. */
struct entry {
	uint64_t shape, address, name, unused;
};

static uint64_t shape(unsigned int counters, unsigned int control, unsigned int width,
		      unsigned int counter)
{
	return counters | control << 8 | width << 16 | (uint64_t)counter << 24;
}

/* Spoils the table as a whole, or one channel's entry. */
static void corrupt(const char *how, struct entry *header, struct entry *entry)
{
	if (!strcmp(how, "ones")) {
		memset(header, 0xff, TABLE_BYTES);
	} else if (!strcmp(how, "stride")) {
		header->shape = deposit64(header->shape, 8, 8, 0);
	} else if (!strcmp(how, "length")) {
		header->shape |= MAKE_64BIT_MASK(8, 18);
	} else if (!strcmp(how, "ram")) {
		entry->address = 64 * MiB;
	} else if (!strcmp(how, "misaligned")) {
		entry->address += 2;
	} else if (!strcmp(how, "counters")) {
		entry->shape |= MAKE_64BIT_MASK(0, 8);
	} else if (!strcmp(how, "offsets")) {
		entry->shape = deposit64(entry->shape, 8, 8, 0xfc);
	} else if (!strcmp(how, "width")) {
		entry->shape |= MAKE_64BIT_MASK(16, 8);
	} else if (!strcmp(how, "duplicate")) {
		entry[1].address = entry->address;
	} else if (qemu_strtou64(how, NULL, 0, &entry->shape)) {
		bad_key("discovery", how, "a corruption that the model has, or an entry's first word");
	}
}

static void corrupt_as_listed(const struct channel *channel, struct entry *header,
			      struct entry *entry)
{
	const char *list = machine.set.discovery;
	g_auto(GStrv) values = list_values(list, &channel->is);

	if (list && !strchr(list, ':') && channel == machine.channel)
		corrupt(list, header, entry);
	for (char **how = values; *how; how++)
		corrupt(*how, header, entry);
}

static bool in_table(const struct channel *channel, unsigned int part)
{
	unsigned int slots = machine.set.controllers * machine.set.channels;

	return !channel->is.hidden && channel->slot * machine.set.tables / slots == part;
}

static void fill_table(struct entry *table, const struct die *die, unsigned int part)
{
	unsigned int ddr_slots = (machine.set.controllers - machine.set.hbm) * machine.set.channels;
	/* A box of another type and an empty entry come before the channels. */
	struct entry *channels = &table[3], *entry = channels;

	table[1] = (struct entry){ ACCESS_MSR | shape(4, 2, UNCORE_WIDTH, 8), PCU_BOX,
				   TYPE_PCU | part << 16 };
	for_each_channel(channel, die) {
		const struct model_channel *is = &channel->is;

		if (!in_table(channel, part))
			continue;
		*entry++ = (struct entry){
			ACCESS_MMIO | shape(is->counters, is->control[0] - is->box_control, is->width,
					    is->counter[0] - is->box_control),
			is->base + is->box_control,
			channel->hbm ? TYPE_HBM | (channel->slot - ddr_slots) << 16 :
				       TYPE_IMC | channel->slot << 16,
		};
	}
	table[0] = (struct entry){ ACCESS_MSR | sizeof(*entry) / 8 << 8 | (entry - table - 1) << 16,
				   machine.set.global };
	for_each_channel(channel, die)
		if (in_table(channel, part))
			corrupt_as_listed(channel, table, channels++);
}

static void add_device(uint32_t bus, uint64_t address)
{
	struct function *function = function_add(bus | DEVFN(0, 0), TABLE_DEVICE);
	unsigned int bar = PCI_BASE_ADDRESS_0 + 4 * TABLE_BAR;

	pci_set_word(function->config + PCI_COMMAND, PCI_COMMAND_MEMORY);
	pci_set_quad(function->config + bar, address | PCI_BASE_ADDRESS_MEM_TYPE_64);
	pci_set_quad(function->writable + bar, -TABLE_BYTES);
	pci_set_long(function->config + DVSEC, PCI_EXT_CAP(DVSEC_ID, 1, 0));
	pci_set_long(function->config + DVSEC + 4, PCI_VENDOR_ID_INTEL | DVSEC_BYTES << 20);
	pci_set_long(function->config + DVSEC + 8, DVSEC_PMON);
	pci_set_long(function->config + DVSEC + 12, TABLE_BAR);
}

void discovery_build(struct die *die, uint64_t address)
{
	unsigned int tables = machine.set.tables;

	for (unsigned int part = 0; part < tables; part++, address += TABLE_BYTES) {
		g_autofree char *name = g_strdup_printf("discovery-%u-%u", die->index, part);
		MemoryRegion *region = g_new(MemoryRegion, 1);

		memory_region_init_rom_nomigrate(region, NULL, name, TABLE_BYTES, &error_fatal);
		fill_table(memory_region_get_ram_ptr(region), die, part);
		memory_region_add_subregion(get_system_memory(), address, region);
		add_device(bus_add(die, tables - part, die_node(die, part, tables), address,
				   TABLE_BYTES), address);
	}
}
