// SPDX-License-Identifier: GPL-2.0
/* Memory controllers with a window each: servers from Ice Lake on, and clients' MCHBAR. */
#include "pci.h"

#include "exec/address-spaces.h"

/* Above 4 GiB, so that an address computed in 32 bits goes wrong. */
#define FIRST_DIE		0xc000000000ull
#define DIE_BYTES		(16 * MiB)
#define TABLES_OFFSET		(8 * MiB)
#define SERVER_WINDOW		(512 * KiB)
#define CLIENT_WINDOW		(64 * KiB)
#define OLD_CLIENT_WINDOW	(32 * KiB)

#define BASE_CONFIG		0xd0
#define BASE_SHIFT		23
#define CONTROLLER_CONFIG	0xd8
#define CONTROLLER_SHIFT	12
#define MCHBAR_ENABLE		BIT(0)

#define FIRST_BOX		0x22800
#define BOX_STEP		0x4000
#define BOX_IN_CHANNEL		0x2000	/* at most this much of a channel's registers precedes its box */
#define COUNTER0		0x08
#define CLOCK_COUNTER		0x38
#define CONTROL0		0x40
#define CLOCK_CONTROL		0x54

static uint64_t window_access(struct channel *first, hwaddr offset, unsigned int bytes, bool write,
			      uint64_t value)
{
	struct model_stats *stats = &core_of(current_cpu)->stats;
	struct channel *channel = first;
	struct access access;

	for_each_channel(other, first->die)
		if (other->first == first && offset + BOX_IN_CHANNEL - other->is.box_control < BOX_STEP)
			channel = other;
	++*(write ? &stats->mmio_writes : &stats->mmio_reads);

	QEMU_LOCK_GUARD(&machine.lock);
	access = access_begin(MODEL_MMIO, channel->is.unit, offset, bytes, write, value);
	if (!box_access(channel, &access))
		access.is.flags |= MODEL_ACCESS_UNMODELLED;
	log_access(&access);
	return access.is.value;
}

static uint64_t window_read(void *first, hwaddr offset, unsigned int bytes)
{
	return window_access(first, offset, bytes, false, 0);
}

static void window_write(void *first, hwaddr offset, uint64_t value, unsigned int bytes)
{
	window_access(first, offset, bytes, true, value);
}

static uint64_t nothing_read(void *opaque, hwaddr offset, unsigned int bytes)
{
	return UINT64_MAX;
}

static void nothing_write(void *opaque, hwaddr offset, uint64_t value, unsigned int bytes)
{
}

#define ANY_SIZE .valid = { 1, 8 }, .impl = { 1, 8 }

static const MemoryRegionOps window_ops = { .read = window_read, .write = window_write, ANY_SIZE };
static const MemoryRegionOps nothing_ops = { .read = nothing_read, .write = nothing_write, ANY_SIZE };

static void map(const MemoryRegionOps *ops, void *opaque, uint64_t address, uint64_t bytes)
{
	MemoryRegion *region = g_new(MemoryRegion, 1);

	memory_region_init_io(region, NULL, ops, opaque, "memory-controller", bytes);
	memory_region_add_subregion_overlap(get_system_memory(), address, region, ops == &window_ops);
}

static void place(struct channel *channel, uint64_t base, uint64_t bytes)
{
	channel->is.space = MODEL_MMIO;
	channel->is.base = base;
	channel->is.free_reads = machine.set.free_running.of[0];
	channel->is.free_writes = machine.set.free_running.of[1];
	if (channel == channel->first && !channel->is.hidden)
		map(&window_ops, channel, base, bytes);
}

static void build_server(struct die *die)
{
	uint64_t base = FIRST_DIE + die->index * DIE_BYTES;
	uint32_t base_device = bus_add_uncore(die) | DEVFN(0, 1);
	uint8_t *config = NULL;

	map(&nothing_ops, NULL, base, TABLES_OFFSET);
	for_each_channel(channel, die) {
		unsigned int controller = channel->slot / machine.set.channels;
		uint32_t box = FIRST_BOX + BOX_STEP * channel->is.channel;
		uint32_t offset = (controller + 1) * SERVER_WINDOW;

		box_place(channel, box, box + CONTROL0, box + COUNTER0, box + CLOCK_CONTROL,
			  box + CLOCK_COUNTER);
		place(channel, base + offset, SERVER_WINDOW);
		channel->is.pci = base_device;
		if (machine.set.dimms_below && !channel->hbm)
			channel->is.dimms = box - machine.set.dimms_below;
		if (channel->is.hidden)
			continue;
		config = config ?: function_add(base_device, machine.set.base_device)->config;
		pci_set_long(config + BASE_CONFIG, base >> BASE_SHIFT);
		pci_set_long(config + CONTROLLER_CONFIG + 4 * controller, offset >> CONTROLLER_SHIFT);
	}
	if (config)
		discovery_build(die, base + TABLES_OFFSET);
}

static void build_client(struct die *die)
{
	uint8_t *config = function_add(0, machine.set.host_bridge)->config;
	uint64_t bytes = machine.set.free_width > 32 ? CLIENT_WINDOW : OLD_CLIENT_WINDOW;

	for_each_channel(channel, die) {
		place(channel, machine.set.mchbar + channel->is.controller * CLIENT_WINDOW, bytes);
		channel->is.width = machine.set.free_width;
		if (!channel->is.hidden)
			pci_set_quad(config + MCHBAR_CONFIG, machine.set.mchbar | MCHBAR_ENABLE);
	}
}

const struct uncore uncore_mmio = {
	.name = "mmio",
	.build = build_server,
	.count = box_count,
	.msr = box_global_msr,
	.freeze = box_freeze_die,
};

const struct uncore uncore_mchbar = {
	.name = "mchbar",
	.build = build_client,
	.count = box_count,
};
