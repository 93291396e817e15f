// SPDX-License-Identifier: GPL-2.0
/*
 * Finding boxes through PCI. Linux's uncore driver binds these functions, so we
 * only take references. pmcgate_box_add() checks every address before it maps it.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/io.h>
#include <linux/sizes.h>
#include <linux/topology.h>

#include "discovery/internal.h"

#define BAR_BASE		0xd0	/* of all controllers, in units of 8 MiB */
#define BAR_CONTROLLER		0xd8	/* of each, in units of 4 KiB */
#define MCHBAR			0x48
#define MCHBAR_ENABLE		BIT(0)
#define MCHBAR_CONTROLLER	SZ_64K
#define DVSEC			0x23
#define DVSEC_ID		0x08
#define DVSEC_ID_DISCOVERY	1
#define DVSEC_BAR		0x0c

static bool bus_has(const struct pci_bus *bus, u16 id)
{
	struct pci_dev *pdev = NULL;
	bool found = false;

	while ((pdev = pci_get_device(PCI_VENDOR_ID_INTEL, id, pdev)))
		found |= pdev->bus == bus;
	return found;
}

static unsigned int second_controllers_functions(const struct pmcgate_box_type *type,
						 const struct pci_bus *bus)
{
	const struct pmcgate_pci_channel *known;
	unsigned int count = 0;

	for (known = type->pci; known->id; known++)
		count += known->controller && bus_has(bus, known->id);
	return count;
}

static bool has_second_controller(const struct pmcgate_box_type *type, const struct pci_bus *bus)
{
	return !type->second_agent[0] || bus_has(bus, type->second_agent[0]) ||
	       bus_has(bus, type->second_agent[1]) || second_controllers_functions(type, bus) > 1;
}

/* The part's layout tells, and never a function's silence: a channel that dies is still one. */
static bool is_in_part(const struct pmcgate_box_type *type, const struct pmcgate_pci_channel *match,
		       const struct pci_bus *bus)
{
	u16 decoder = type->decoder[match->controller];

	if (type->channels && match->channel >= type->channels)
		return false;
	if (!has_second_controller(type, bus))
		return !match->controller;
	/* The decoders' ids are consecutive. Firmware may hide them all, and then they say nothing. */
	return !decoder || match->channel < 2 || !bus_has(bus, decoder) ||
	       bus_has(bus, decoder + match->channel);
}

static int add_function(const struct pmcgate_box_type *type, struct pmcgate_place *place)
{
	const struct pmcgate_pci_channel *known, *match = NULL;
	struct pci_dev *pdev = place->pdev;
	bool is_agent = type->second_agent[0] && (pdev->device == type->second_agent[0] ||
						  pdev->device == type->second_agent[1]);
	int controllers = 0;

	for (known = type->pci; known->id; known++) {
		if (known->id == pdev->device && (!known->devfn || known->devfn == pdev->devfn))
			match = known;
		controllers = max(controllers, known->controller + 1);
	}
	if (!match && (!is_agent || second_controllers_functions(type, pdev->bus)))
		return 0;
	pmcgate_find_socket(&type->ubox, place);
	place->controller = place->die * controllers + (match ? match->controller : 1);
	place->channel = match ? match->channel : -1;
	if (!match)
		return pmcgate_box_refuse(type, place, PMCGATE_DECISION_NOT_SHOWN);
	if (!is_in_part(type, match, pdev->bus))
		return pmcgate_box_refuse(type, place, PMCGATE_DECISION_NOT_IN_PART);
	return pmcgate_box_add(type, place);
}

static int add_bar(const struct pmcgate_box_type *type, struct pmcgate_place *place)
{
	u64 base = pmcgate_read_config(place->pdev, BAR_BASE);
	int err = 0;

	if (!base || base == U32_MAX)
		return 0;
	base = (base & GENMASK(28, 0)) << 23;
	pmcgate_find_socket(&type->ubox, place);
	for (; !err && place->controller < type->controllers; place->controller++) {
		u64 offset = pmcgate_read_config(place->pdev, BAR_CONTROLLER + 4 * place->controller);

		place->physical = (base | (offset & GENMASK(10, 0)) << 12) + type->box_offset;
		if (offset == U32_MAX)
			err = pmcgate_box_refuse(type, place, PMCGATE_DECISION_NOT_SHOWN);
		/* Only the first can be at the base itself: the part may have fewer controllers. */
		else if (offset & GENMASK(10, 0) || !place->controller)
			err = pmcgate_box_add(type, place);
	}
	return err;
}

static int add_mchbar(const struct pmcgate_box_type *type, struct pmcgate_place *place)
{
	u64 bar;
	int err = 0;

	if (pci_domain_nr(place->pdev->bus) || pci_dev_id(place->pdev))
		return 0;
	bar = (u64)pmcgate_read_config(place->pdev, MCHBAR + 4) << 32 |
	      pmcgate_read_config(place->pdev, MCHBAR);
	if (!(bar & MCHBAR_ENABLE) || !~bar)
		return 0;
	place->socket = topology_physical_package_id(0);	/* these parts have one */
	for (; !err && place->controller < type->controllers; place->controller++) {
		place->physical = ALIGN_DOWN(bar, SZ_4K) + place->controller * MCHBAR_CONTROLLER +
				  type->box_offset;
		place->optional = place->controller;
		err = pmcgate_box_add(type, place);
	}
	return err;
}

/* The address of the discovery table that capability @dvsec names, or 0. */
static u64 table_address(const struct pci_dev *pdev, int dvsec)
{
	u64 index = pmcgate_read_config(pdev, dvsec + DVSEC_BAR), bar;

	if (index >= PCI_STD_NUM_BARS)
		return 0;
	bar = pmcgate_read_config(pdev, PCI_BASE_ADDRESS_0 + 4 * index);
	if (bar & PCI_BASE_ADDRESS_SPACE_IO)
		return 0;
	if (bar & PCI_BASE_ADDRESS_MEM_TYPE_64)
		bar |= (u64)pmcgate_read_config(pdev, PCI_BASE_ADDRESS_0 + 4 * index + 4) << 32;
	return bar & PCI_BASE_ADDRESS_MEM_MASK;
}

/* Reads the header or an entry into place->entry. */
static bool read_entry(struct pmcgate_place *place, u64 physical)
{
	void __iomem *entry = pmcgate_map(physical, sizeof(place->entry));

	place->physical = physical;
	place->controller = -1;
	place->channel = -1;
	if (!entry)
		return false;
	memcpy_fromio(place->entry, entry, sizeof(place->entry));
	iounmap(entry);
	return true;
}

static int add_table(const struct pmcgate_box_type *type, struct pmcgate_place *place, u64 table)
{
	const u64 *words = place->entry;
	struct pmcgate_table_header header;
	int first, i, err = 0;

	pmcgate_find_by_node(place);
	if (place->socket < 0)
		pmcgate_find_socket(&type->ubox, place);
	first = pmcgate_next_controller(place->socket);
	if (!read_entry(place, table) || pmcgate_table_header(words, &header))
		return pmcgate_box_refuse(type, place, PMCGATE_DECISION_BAD_TABLE);

	for (i = 0; !err && i < header.nr_entries; i++) {
		enum pmcgate_table_entry entry;
		struct pmcgate_table_box box;

		if (!read_entry(place, table + (i + 1) * header.stride))
			return pmcgate_box_refuse(type, place, PMCGATE_DECISION_BAD_TABLE);
		entry = pmcgate_table_entry(words, type, &box);
		if (entry == PMCGATE_ENTRY_OTHER)
			continue;
		place->physical = box.physical;
		place->controller = first + box.id / type->channels;
		place->channel = box.id % type->channels;
		if (entry == PMCGATE_ENTRY_BOX) {
			err = pmcgate_box_add(type, place);
		} else {
			pr_notice("%s: discovery entry %d is refused: %llx %llx %llx\n",
				  pci_name(place->pdev), i, words[0], words[1], words[2]);
			err = pmcgate_box_refuse(type, place, PMCGATE_DECISION_BAD_ENTRY);
		}
	}
	return err;
}

static int add_tables(const struct pmcgate_box_type *type, struct pmcgate_place *place)
{
	/* The walk ends by itself only if firmware's list has no loop. */
	int left = PCI_CFG_SPACE_EXP_SIZE / 16, dvsec = 0, err = 0;

	while (!err && left-- && (dvsec = pci_find_next_ext_capability(place->pdev, dvsec, DVSEC)))
		if ((u16)pmcgate_read_config(place->pdev, dvsec + DVSEC_ID) == DVSEC_ID_DISCOVERY)
			err = add_table(type, place, table_address(place->pdev, dvsec));
	return err;
}

static bool has_dvsec(unsigned int id)
{
	struct pci_dev *pdev = pci_get_device(PCI_VENDOR_ID_INTEL, id, NULL);
	bool found = pdev && pci_find_ext_capability(pdev, DVSEC);

	pci_dev_put(pdev);
	return found;
}

/* Adds every box of @type. Returns 0 or an errno; one that is not found is hidden, and no error. */
int pmcgate_locate_pci(const struct pmcgate_box_type *type)
{
	static int (*const add[])(const struct pmcgate_box_type *, struct pmcgate_place *) = {
		[PMCGATE_LOCATE_PCI] = add_function,	[PMCGATE_LOCATE_BAR] = add_bar,
		[PMCGATE_LOCATE_TABLE] = add_tables,	[PMCGATE_LOCATE_MCHBAR] = add_mchbar,
	};
	unsigned int id = type->bar_id ?: PCI_ANY_ID;
	struct pci_dev *pdev = NULL;
	int err = 0;

	/* Where the usual function has no discovery table, any may. */
	if (type->locator == PMCGATE_LOCATE_TABLE && !has_dvsec(id))
		id = PCI_ANY_ID;
	while (!err && (pdev = pci_get_device(PCI_VENDOR_ID_INTEL, id, pdev)))
		err = add[type->locator](type, &(struct pmcgate_place){ .pdev = pdev });
	pci_dev_put(pdev);
	return err;
}
