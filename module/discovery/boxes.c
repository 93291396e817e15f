// SPDX-License-Identifier: GPL-2.0
/* Deciding on each box that a locator finds: checking its address, and making its unit. */
#include <linux/ioport.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "discovery/internal.h"

#define MAX_REAL_BOXES	(PMCGATE_MAX_BOXES - 64)	/* leaves a stand-in for each socket */
#define MAX_DECISIONS	(2 * PMCGATE_MAX_BOXES)
#define DIMM_PRESENT	BIT(15)

struct pmcgate_box_info *pmcgate_decisions;
unsigned int pmcgate_nr_decisions;

static enum pmcgate_space space_of(const struct pmcgate_box_type *type)
{
	if (type->locator == PMCGATE_LOCATE_PCI)
		return PMCGATE_SPACE_PCI;
	return type->pmu->size ? PMCGATE_SPACE_MMIO : PMCGATE_SPACE_UNCORE;
}

/* @unit is the box's number, or -1. */
static int record(const struct pmcgate_box_type *type, const struct pmcgate_place *place,
		  enum pmcgate_decision decision, int unit)
{
	struct pci_dev *pdev = place->pdev;
	struct pmcgate_box_info *info;

	if (unit < 0 && pmcgate_nr_decisions >= MAX_DECISIONS)
		return 0;
	info = krealloc(pmcgate_decisions, (pmcgate_nr_decisions + 1) * sizeof(*info), GFP_KERNEL);
	if (!info)
		return -ENOMEM;
	pmcgate_decisions = info;
	info += pmcgate_nr_decisions++;
	*info = (struct pmcgate_box_info){
		.kind = type->kind, .decision = decision, .space = space_of(type), .unit = unit,
		.socket = place->socket, .controller = place->controller, .channel = place->channel,
		.pci = pdev ? pci_domain_nr(pdev->bus) << 16 | pci_dev_id(pdev) : PMCGATE_NO_PCI,
		.address = pdev ? place->physical : type->pmu->general.control + place->offset,
	};
	memcpy(info->entry, place->entry, sizeof(info->entry));
	return 0;
}

/* Leaves a box out. Unless the part simply lacks it, its socket's total is not whole. */
int pmcgate_box_refuse(const struct pmcgate_box_type *type, const struct pmcgate_place *place,
		       enum pmcgate_decision decision)
{
	int err = record(type, place, decision, -1);

	if (err || type->kind != PMCGATE_BOX_DRAM || decision == PMCGATE_DECISION_NOT_IN_PART)
		return err;
	return pmcgate_channel_add_hidden(place->socket);
}

static int found_one(struct resource *resource, void *unused)
{
	return 1;
}

/* A box listed twice would count twice, and a write to another driver's range could do anything. */
static bool address_is_taken(const struct pmcgate_pmu *pmu, u64 physical)
{
	const struct pmcgate_box_info *box = pmcgate_decisions;

	for (; box - pmcgate_decisions < pmcgate_nr_decisions; box++)
		if (box->unit >= 0 && box->space == PMCGATE_SPACE_MMIO &&
		    box->address < physical + pmu->size && physical < box->address + pmu->size)
			return true;
	return pmu->general.control_name &&
	       walk_iomem_res_desc(IORES_DESC_NONE, IORESOURCE_MEM | IORESOURCE_BUSY, physical,
				   physical + pmu->size - 1, NULL, found_one) > 0;
}

/* The ECAM window is firmware's word too, so it is used only if it shows the same device. */
static void __iomem *map_ecam(struct pci_dev *pdev)
{
	void __iomem *base = pmcgate_map(pmcgate_ecam_page(pdev), SZ_4K);

	if (base && readl(base + PCI_VENDOR_ID) != ((u32)pdev->device << 16 | pdev->vendor)) {
		iounmap(base);
		return NULL;
	}
	return base;
}

/* Sets up unit->io, and decides whether the box is used. */
static enum pmcgate_decision map_box(struct pmcgate_unit *unit, const struct pmcgate_place *place)
{
	struct pmcgate_io *io = &unit->io;

	io->pdev = pci_dev_get(place->pdev);
	if (io->space == PMCGATE_SPACE_PCI && pmcgate_policy.ecam) {
		io->base = map_ecam(place->pdev);
		unit->flags |= io->base ? PMCGATE_BOX_ECAM : 0;
	}
	if (io->space != PMCGATE_SPACE_MMIO)
		return PMCGATE_DECISION_USED;
	if (!address_is_taken(unit->pmu, place->physical))
		io->base = pmcgate_map(place->physical, unit->pmu->size);
	if (!io->base)
		return PMCGATE_DECISION_BAD_ADDRESS;
	if (place->optional && pmcgate_read_counter(io, &unit->counters[0].reg) == PMCGATE_NO_ANSWER)
		return PMCGATE_DECISION_NOT_IN_PART;
	return PMCGATE_DECISION_USED;
}

/* What the controller itself says about the channel's memory, as PMCGATE_BOX_* flags. */
static u32 memory_flags(const struct pmcgate_dram_recipe *recipe, u64 box)
{
	u64 address = box - recipe->dimm_distance;
	void __iomem *window;
	u32 dimms;

	if (recipe->in_package)
		return PMCGATE_BOX_HBM | PMCGATE_BOX_POPULATED;
	window = recipe->dimm_distance ? pmcgate_map(ALIGN_DOWN(address, 8), 16) : NULL;
	if (!window)
		return 0;
	dimms = readl(window + address % 8) | readl(window + address % 8 + 4);
	iounmap(window);
	if (dimms == U32_MAX)
		return 0;
	return dimms & DIMM_PRESENT ? PMCGATE_BOX_POPULATED : PMCGATE_BOX_EMPTY;
}

static void publish(struct pmcgate_unit *unit, const struct pmcgate_place *place)
{
	bool is_msr = pmcgate_io_is_msr(&unit->io);

	/* Free-running counters are never written, so they need no home. */
	if (unit->pmu->general.control_name) {
		unit->domain = is_msr ? place->domain : pmcgate_die_domain(place->socket, place->die);
		pmcgate_unit_set_home(unit, pmcgate_domain_cpu(unit->domain, -1));
	}
	pmcgate_unit_publish(unit, pmcgate_nr_units);
}

/* Makes a unit of the box at @place, or refuses it. */
int pmcgate_box_add(const struct pmcgate_box_type *type, const struct pmcgate_place *place)
{
	const struct pmcgate_dram_recipe *dram = type->kind == PMCGATE_BOX_DRAM ? &type->dram : NULL;
	const struct pmcgate_pmu *pmu = type->pmu;
	struct pmcgate_unit_spec spec = {
		.pmu = pmu, .type = type, .space = space_of(type), .offset = place->offset,
		.general = BIT(place->nr_counters ?: pmu->general.count) - 1,
		.width = pmu->general.width, .has_global = pmu->global,
	};
	int channel = dram && !dram->whole_controller ? place->channel : -1;
	enum pmcgate_decision decision;
	struct pmcgate_unit *unit;

	if (place->socket < 0)
		return pmcgate_box_refuse(type, place, PMCGATE_DECISION_NO_SOCKET);
	if (pmcgate_nr_units >= nr_cpu_ids + MAX_REAL_BOXES ||
	    (dram && pmcgate_channel_exists(place->socket, place->controller, channel)))
		return pmcgate_box_refuse(type, place, PMCGATE_DECISION_DUPLICATE);
	unit = pmcgate_unit_create(&spec);
	if (!unit)
		return -ENOMEM;
	decision = map_box(unit, place);
	if (decision != PMCGATE_DECISION_USED) {
		pmcgate_unit_free(unit);
		return pmcgate_box_refuse(type, place, decision);
	}

	unit->info.socket = place->socket;
	unit->info.controller = place->controller;
	if (dram) {
		bool has_one_channel = !dram->flows[dram->nr_flows - 1].channel;

		unit->info.channel = has_one_channel ? channel : -1;
		unit->flags |= memory_flags(dram, place->physical);
	}
	publish(unit, place);
	return record(type, place, decision, unit->info.unit) ?:
	       dram ? pmcgate_channels_add(unit, dram, channel) : 0;
}

/* After the last box. The node has memory, so DIMM registers that all deny it mean nothing. */
void pmcgate_boxes_finish(void)
{
	struct pmcgate_unit *box;
	unsigned int id;

	pmcgate_for_each_box(box, id)
		if (box->flags & PMCGATE_BOX_POPULATED)
			return;
	pmcgate_for_each_box(box, id)
		box->flags &= ~PMCGATE_BOX_EMPTY;
}
