// SPDX-License-Identifier: GPL-2.0
/*
 * Configuration space. The model answers for its own root buses before QEMU
 * looks for a device, and declares them in ACPI as firmware would.
 */
#include "pci.h"

#include "exec/address-spaces.h"
#include "hw/acpi/aml-build.h"

#define BUSES			256
#define ECAM_BYTES		(BUSES * MiB)
#define SEGMENTS_ECAM		0xd000000000ull
#define FILLER_ID		0x0d57
#define CLASS_PERFORMANCE	0x1101
#define EXPRESS_CAPABILITY	0x40
#define UBOX_MAP_DISTANCE	0x14
#define UBOX_NODES		8

struct bus {
	uint32_t address;
	unsigned int node;
	uint64_t window, window_bytes;
};

static struct bus buses[BUSES];
static unsigned int bus_count;
static GHashTable *functions;

static struct function *function_at(uint32_t address)
{
	return functions ? g_hash_table_lookup(functions, GUINT_TO_POINTER(address)) : NULL;
}

struct function *function_add(uint32_t address, uint16_t id)
{
	struct function *function = g_new0(struct function, 1);
	uint8_t *config = function->config;

	if (!functions)
		functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	/* A scan skips a device that has no function 0. */
	if (PCI_FUNC(address) && !function_at(address & ~7))
		function_add(address & ~7, FILLER_ID);
	g_hash_table_insert(functions, GUINT_TO_POINTER(address), function);

	pci_config_set_vendor_id(config, PCI_VENDOR_ID_INTEL);
	pci_config_set_device_id(config, id);
	pci_config_set_class(config, CLASS_PERFORMANCE);
	config[PCI_HEADER_TYPE] = PCI_HEADER_TYPE_MULTI_FUNCTION;
	config[PCI_STATUS] = PCI_STATUS_CAP_LIST;
	config[PCI_CAPABILITY_LIST] = EXPRESS_CAPABILITY;
	config[EXPRESS_CAPABILITY] = PCI_CAP_ID_EXP;
	config[EXPRESS_CAPABILITY + PCI_EXP_FLAGS] = PCI_EXP_TYPE_RC_END << 4 | 1;
	pci_set_word(function->writable + PCI_COMMAND, UINT16_MAX);
	return function;
}

void function_parse(const char *text, unsigned int *devfn, unsigned int *id)
{
	unsigned int device, function;

	if (!text || sscanf(text, "%x.%x:%x", &device, &function, id) != 3)
		bad_key("functions or others", text, "DEVICE.FUNCTION:ID");
	*devfn = DEVFN(device, function);
}

/* The NUMA node of one of a die's equal parts. */
unsigned int die_node(const struct die *die, unsigned int part, unsigned int parts)
{
	return (die->index * parts + part) * machine.nodes / (machine.dies * parts);
}

static unsigned int buses_per_die(void)
{
	return BUSES / (machine.dies / machine.set.segments);
}

static struct bus *bus_at(uint32_t address)
{
	for (struct bus *bus = buses; bus < buses + bus_count; bus++)
		if (bus->address == address)
			return bus;
	return NULL;
}

/* Declares a root bus, unless it is QEMU's own, or says more of one. */
static void bus_declare(struct bus bus)
{
	assert(bus_count < ARRAY_SIZE(buses));
	if (bus.address)
		*(bus_at(bus.address) ?: &buses[bus_count++]) = bus;
}

/* The die's entry in a list of SEGMENT:BUS[:DEVICE.FUNCTION]; false if that is "none". */
static bool address_of(const struct die *die, const char *key, const char *list, uint32_t *address)
{
	g_auto(GStrv) entries = list_split(list);
	const char *entry = entries[MIN(die->index, g_strv_length(entries))];
	unsigned int segment, bus, device = 0, function = 0;

	if (!g_strcmp0(entry, "none"))
		return false;
	if (!entry || sscanf(entry, "%x:%x:%x.%x", &segment, &bus, &device, &function) < 2)
		bad_key(key, entry, "a PCI address for this die");
	*address = segment << 16 | bus << 8 | DEVFN(device, function);
	return true;
}

static uint32_t top_bus(const struct die *die)
{
	unsigned int dies = machine.dies / machine.set.segments;
	uint32_t address;

	if (machine.set.buses && address_of(die, "buses", machine.set.buses, &address))
		return address;
	return die->index / dies << 16 | ((die->index % dies + 1) * buses_per_die() - 1) << 8;
}

uint32_t bus_add(const struct die *die, unsigned int from_top, unsigned int node,
		 uint64_t window, uint64_t window_bytes)
{
	uint32_t address = top_bus(die) - (from_top << 8);

	while (window && bus_at(address))
		address -= 1 << 8;
	bus_declare((struct bus){ address, node, window, window_bytes });
	return address;
}

/* The functions of a real machine. They are inert, until an uncore takes the place of some. */
void listing_build(void)
{
	g_auto(GStrv) entries = list_split(machine.set.listing);
	unsigned int segment, bus, device, function, id;

	for (char **entry = entries; *entry; entry++) {
		if (sscanf(*entry, "%x:%x:%x.%x:%x", &segment, &bus, &device, &function, &id) != 5 ||
		    segment >= machine.set.segments)
			bad_key("listing", *entry, "SEGMENT:BUS:DEVICE.FUNCTION:ID, in one of the segments");
		bus_declare((struct bus){ .address = segment << 16 | bus << 8 });
		function_add(segment << 16 | bus << 8 | DEVFN(device, function), id);
	}
}

/* Node ids run against the packages' order, so that only the map gives the answer. */
static void add_ubox(const struct die *die, uint32_t address)
{
	uint8_t *config = function_add(address, machine.set.ubox)->config;
	uint32_t map = 0;

	for (unsigned int i = 0; i < MIN(machine.dies, UBOX_NODES); i++)
		map |= (machine.dies - 1 - i) % UBOX_NODES << 3 * i;
	/* In the oldest UBox the node id stands where the capability would. */
	config[PCI_STATUS] = 0;
	pci_set_long(config + machine.set.ubox_node, (machine.dies - 1 - die->index) % UBOX_NODES);
	pci_set_long(config + machine.set.ubox_node + UBOX_MAP_DISTANCE, map);
}

uint32_t bus_add_uncore(const struct die *die)
{
	g_auto(GStrv) others = list_split(machine.set.others);
	unsigned int node = die_node(die, 0, 1), devfn, id;
	uint32_t bus = bus_add(die, 0, node, 0, 0), ubox;

	if (machine.set.uboxes) {
		if (address_of(die, "uboxes", machine.set.uboxes, &ubox)) {
			bus_declare((struct bus){ ubox & ~0xff, node });
			add_ubox(die, ubox);
		}
	} else if (machine.set.ubox_below) {
		add_ubox(die, bus_add(die, buses_per_die() * 3 / 4, node, 0, 0) | DEVFN(0x08, 0));
	} else {
		add_ubox(die, bus | DEVFN(machine.set.base_device ? 0x00 : 0x0b, 0));
	}
	for (char **other = others; *other; other++) {
		function_parse(*other, &devfn, &id);
		function_add(bus | devfn, id);
	}
	return bus;
}

static void plain_access(struct function *function, struct access *access)
{
	for (unsigned int i = 0; i < access->is.bytes; i++) {
		unsigned int offset = (access->is.address + i) % PCIE_CONFIG_SPACE_SIZE;
		uint8_t *byte = &function->config[offset];
		uint8_t writable = offset < PCI_CONFIG_HEADER_SIZE ? function->writable[offset] : 0;

		*(is_write(access) ? &access->is.old : &access->is.value) |= (uint64_t)*byte << 8 * i;
		if (is_write(access))
			*byte = (*byte & ~writable) | (access->is.value >> 8 * i & writable);
	}
}

/* The BIOS must find QEMU's own host bridge, so only 64-bit code sees the client's. */
static bool overlays_host_bridge(unsigned int offset)
{
	return X86_CPU(current_cpu)->env.hflags & HF_LMA_MASK &&
	       (offset < PCI_COMMAND || offset - MCHBAR_CONFIG < 8);
}

static bool config_access(uint32_t address, unsigned int offset, unsigned int bytes, bool ecam,
			  bool write, uint64_t *value)
{
	struct function *function = function_at(address);
	struct model_stats *stats;
	struct channel *channel;
	struct access access;

	if (!current_cpu)
		return false;
	stats = &core_of(current_cpu)->stats;
	++*(ecam ? write ? &stats->ecam_writes : &stats->ecam_reads :
		   write ? &stats->cf8_writes : &stats->cf8_reads);
	if (!function || (!address && !overlays_host_bridge(offset)))
		return false;

	QEMU_LOCK_GUARD(&machine.lock);
	channel = function->channel;
	access = access_begin(MODEL_PCI, channel ? channel->is.unit : 0, offset, bytes, write,
			      write ? *value : 0);
	access.is.flags |= ecam ? MODEL_ACCESS_ECAM : 0;
	/* No fault of a box hides its function. */
	if (!channel || offset < PCI_CONFIG_HEADER_SIZE || !box_access(channel, &access)) {
		access.is.flags |= MODEL_ACCESS_UNMODELLED;
		plain_access(function, &access);
	}
	if (channel)
		log_access(&access);
	*value = access.is.value;
	return true;
}

bool model_cf8(uint32_t address, unsigned int bytes, bool write, uint64_t *value)
{
	return config_access(extract32(address, 8, 16), extract32(address, 0, 8), bytes, false,
			     write, value);
}

/* The bits above one segment's window are the segment's number. */
bool model_ecam(uint64_t address, unsigned int bytes, bool write, uint64_t *value)
{
	return config_access(address >> 12, extract64(address, 0, 12), bytes, true, write, value);
}

static uint64_t segments_read(void *opaque, hwaddr offset, unsigned int bytes)
{
	uint64_t value;

	return model_ecam(ECAM_BYTES + offset, bytes, false, &value) ? value : UINT64_MAX;
}

static void segments_write(void *opaque, hwaddr offset, uint64_t value, unsigned int bytes)
{
	model_ecam(ECAM_BYTES + offset, bytes, true, &value);
}

static uint64_t segments_bytes(void)
{
	return (machine.set.segments - 1) * ECAM_BYTES;
}

void segments_build(void)
{
	static const MemoryRegionOps ops = { .read = segments_read, .write = segments_write };
	static MemoryRegion region;

	if (!segments_bytes())
		return;
	memory_region_init_io(&region, NULL, &ops, NULL, "segments", segments_bytes());
	memory_region_add_subregion(get_system_memory(), SEGMENTS_ECAM, &region);
}

void model_acpi_segments(GArray *mcfg)
{
	for (unsigned int segment = 1; segment < machine.set.segments; segment++) {
		build_append_int_noprefix(mcfg, SEGMENTS_ECAM + (segment - 1) * ECAM_BYTES, 8);
		build_append_int_noprefix(mcfg, segment, 2);
		build_append_int_noprefix(mcfg, 0, 1);
		build_append_int_noprefix(mcfg, BUSES - 1, 1);
		build_append_int_noprefix(mcfg, 0, 4);
	}
}

static void add_device(Aml *scope, Aml *device, const char *id, Aml *resources, uint64_t window,
		       uint64_t bytes)
{
	if (bytes)
		aml_append(resources, aml_qword_memory(AML_POS_DECODE, AML_MIN_FIXED, AML_MAX_FIXED,
						       AML_NON_CACHEABLE, AML_READ_WRITE, 0, window,
						       window + bytes - 1, 0, bytes));
	aml_append(device, aml_name_decl("_HID", aml_eisaid(id)));
	aml_append(device, aml_name_decl("_CRS", resources));
	aml_append(scope, device);
}

int model_acpi_buses(Aml *dsdt)
{
	Aml *scope = aml_scope("\\_SB");
	unsigned int lowest = BUSES;

	for (unsigned int i = 0; i < bus_count; i++) {
		const struct bus *bus = &buses[i];
		unsigned int number = extract32(bus->address, 8, 8);
		Aml *device = aml_device("UN%02X", i), *resources = aml_resource_template();

		if (!(bus->address >> 16))
			lowest = MIN(lowest, number);
		aml_append(device, aml_name_decl("_UID", aml_int(BUSES + i)));
		aml_append(device, aml_name_decl("_SEG", aml_int(bus->address >> 16)));
		aml_append(device, aml_name_decl("_BBN", aml_int(number)));
		aml_append(device, aml_name_decl("_PXM", aml_int(bus->node)));
		aml_append(resources, aml_word_bus_number(AML_MIN_FIXED, AML_MAX_FIXED, AML_POS_DECODE,
							  0, number, number, 0, 1));
		add_device(scope, device, "PNP0A03", resources, bus->window, bus->window_bytes);
	}
	/* Linux uses a segment's window only if the board reserves it. */
	if (segments_bytes())
		add_device(scope, aml_device("SEGS"), "PNP0C02", aml_resource_template(),
			   SEGMENTS_ECAM, segments_bytes());
	aml_append(dsdt, scope);
	return lowest - 1;
}
