// SPDX-License-Identifier: GPL-2.0
/* The device "counter-model": takes a machine file's keys and builds the machine. */
#include "machine.h"

#include "hw/boards.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/cutils.h"
#include "qemu/error-report.h"

struct machine machine;

struct model_device {
	DeviceState parent;
	struct settings set;
};

static const struct uncore uncore_none = { .name = "none" };

static const struct uncore *const uncores[] = {
	&uncore_none, &uncore_pci, &uncore_mmio, &uncore_mchbar, &uncore_nehalem,
	&uncore_k10, &uncore_northbridge, &uncore_fabric, &uncore_umc,
};

static void set_pair(Object *object, Visitor *visitor, const char *name, void *property,
		     Error **errp)
{
	struct pair *pair = object_field_prop_ptr(object, property);
	g_autofree char *text = NULL;
	const char *rest;

	if (!visit_type_str(visitor, name, &text, errp) || !*text)
		return;
	if (qemu_strtou64(text, &rest, 0, &pair->of[0]) ||
	    (*rest && (*rest != '+' || qemu_strtou64(rest + 1, NULL, 0, &pair->of[1]))))
		error_setg(errp, "%s=%s is not NUMBER or NUMBER+NUMBER", name, text);
}

static const PropertyInfo pair_info = { .name = "str", .set = set_pair };

#define TEXT(key, field)	DEFINE_PROP_STRING(key, struct model_device, set.field)
#define FLAG(key, field)	DEFINE_PROP_BOOL(key, struct model_device, set.field, false)
#define NUMBER(key, field, n)	DEFINE_PROP_UINT32(key, struct model_device, set.field, n)
#define PAIR(key, field)	DEFINE_PROP(key, struct model_device, set.field, pair_info, struct pair)

static Property keys[] = {
	TEXT("name", name),
	NUMBER("dies", dies, 1),
	NUMBER("segments", segments, 1),
	FLAG("cache", cache),
	NUMBER("cache-kib", cache_kib, 256),
	FLAG("cache-keeps", cache_keeps),
	FLAG("sleeps", sleeps),
	NUMBER("stall-ms", stall_ms, 0),

	NUMBER("pmu", pmu, 0),
	NUMBER("width", width, 48),
	FLAG("full-width", full_width),
	NUMBER("counters", big.general, 0),
	NUMBER("fixed", big.fixed, 0),
	NUMBER("fixed-mask", big.fixed_mask, 0),
	NUMBER("fixed-control", fixed_control, 0),
	TEXT("cpuid", big.cpuid),
	PAIR("offcore-bits", big.offcore_bits),
	PAIR("offcore-events", big.offcore_events),
	PAIR("offcore-dram", offcore_dram),
	NUMBER("offcore-cluster", offcore_cluster, 0),
	NUMBER("small-cpus", small_cpus, 0),
	NUMBER("small-counters", small.general, 0),
	NUMBER("small-fixed", small.fixed, 0),
	NUMBER("small-fixed-mask", small.fixed_mask, 0),
	TEXT("small-cpuid", small.cpuid),
	PAIR("small-offcore-bits", small.offcore_bits),
	PAIR("small-offcore-events", small.offcore_events),

	TEXT("uncore", uncore),
	NUMBER("controllers", controllers, 1),
	NUMBER("channels", channels, 1),
	NUMBER("hbm", hbm, 0),
	NUMBER("dram-mhz", dram_mhz, 800),
	TEXT("hidden", hidden),
	TEXT("missing", missing),
	TEXT("unpopulated", unpopulated),
	TEXT("faults", faults),
	TEXT("box-controls", box_controls),
	NUMBER("umc-counters", umc_counters, 0),

	PAIR("reads", reads),
	PAIR("writes", writes),
	NUMBER("clock-event", clock_event, 0),
	NUMBER("dimms-below", dimms_below, 0),
	NUMBER("control-bits", control_bits, 0),
	NUMBER("box-freeze", box_freeze, 0),
	NUMBER("box-reset", box_reset, 0),
	NUMBER("global", global, 0),
	PAIR("global-bits", global_bits),
	PAIR("free-running", free_running),
	NUMBER("free-width", free_width, UNCORE_WIDTH),
	NUMBER("free-clock", free_clock, 0),

	TEXT("functions", functions),
	TEXT("others", others),
	TEXT("listing", listing),
	TEXT("buses", buses),
	TEXT("uboxes", uboxes),
	NUMBER("ubox", ubox, 0),
	NUMBER("ubox-node", ubox_node, 0),
	FLAG("ubox-below", ubox_below),
	NUMBER("base-device", base_device, 0),
	NUMBER("tables", tables, 0),
	TEXT("discovery", discovery),
	NUMBER("host-bridge", host_bridge, 0),
	NUMBER("mchbar", mchbar, 0),
	DEFINE_PROP_END_OF_LIST(),
};

void bad_key(const char *key, const char *value, const char *form)
{
	error_report("%s=: '%s' is not %s", key, value ?: "", form);
	exit(EXIT_FAILURE);
}

GStrv list_split(const char *list)
{
	return g_strsplit(list ?: "", "+", 0);
}

/* Of a list of WHERE[:VALUE], the values of those that name the channel, its controller or its socket. */
GStrv list_values(const char *list, const struct model_channel *channel)
{
	g_auto(GStrv) entries = list_split(list);
	g_autofree char *name = g_strdup_printf("%u.%u.%u.", channel->socket, channel->controller,
						channel->channel);
	GStrv values = g_new0(char *, g_strv_length(entries) + 1), next = values;

	for (char **entry = entries; *entry; entry++) {
		char *value = *entry, *place = strsep(&value, ":");

		if (g_str_has_prefix(name, place) && name[strlen(place)] == '.')
			*next++ = g_strdup(value ?: "");
	}
	return values;
}

static bool listed(const char *list, const struct model_channel *channel)
{
	g_auto(GStrv) values = list_values(list, channel);

	return values[0];
}

static unsigned int faults_at_boot(const struct model_channel *channel)
{
	static const char *const names[] = { MODEL_FAULT_NAMES };
	g_auto(GStrv) values = list_values(machine.set.faults, channel);
	unsigned int faults = listed(machine.set.unpopulated, channel) ? MODEL_FAULT_UNPOPULATED : 0;

	for (char **value = values; *value; value++) {
		size_t i = 0;

		while (strcmp(*value, names[i]))
			if (++i == ARRAY_SIZE(names))
				bad_key("faults", *value, "a fault that model.h lists");
		faults |= 1U << i >> 1;
	}
	return faults;
}

static void set_controls_at_boot(struct channel *channel)
{
	g_auto(GStrv) values = list_values(machine.set.box_controls, &channel->is);
	unsigned int n, control;

	for (char **value = values; *value; value++) {
		if (sscanf(*value, "%u:%x", &n, &control) != 2 || n >= MODEL_BOX_COUNTERS)
			bad_key("box-controls", *value, "COUNTER:VALUE");
		channel->counter[n].control = control;
	}
}

static void add_channels(struct die *die)
{
	const struct settings *set = &machine.set;

	die->channel = &machine.channel[machine.channels];
	die->package->channel = die->package->channel ?: die->channel;
	for (unsigned int slot = 0; slot < set->controllers * set->channels; slot++) {
		struct channel *channel = &machine.channel[machine.channels];
		struct model_channel is = {
			.socket = die->index / set->dies,
			.controller = die->index % set->dies * set->controllers + slot / set->channels,
			.channel = slot % set->channels,
			.unit = machine.channels,
			.width = UNCORE_WIDTH,
		};

		if (listed(set->missing, &is))
			continue;
		is.hidden = listed(set->hidden, &is);
		is.faults = faults_at_boot(&is);
		*channel = (struct channel){ .is = is, .die = die, .slot = slot, .first = channel };
		channel->hbm = slot / set->channels + set->hbm >= set->controllers;
		set_controls_at_boot(channel);
		if (die->channels && channel[-1].is.controller == is.controller)
			channel->first = channel[-1].first;
		die->channels++;
		die->package->channels++;
		machine.channels++;
	}
}

static void add_cores(void)
{
	CPUState *cs;

	CPU_FOREACH(cs) {
		struct core *core = core_of(cs);
		bool small = cs->cpu_index + machine.set.small_cpus >= machine.cpus;

		core->cs = cs;
		core->kind = small ? &machine.set.small : &machine.set.big;
		core->die = &machine.die[cs->cpu_index / (machine.cpus / machine.dies)];
		core_init(core);
	}
}

static bool fits(const struct settings *set)
{
	return machine.cpus <= MODEL_MAX_CPUS && machine.sockets <= MODEL_MAX_SOCKETS &&
	       machine.dies <= MAX_DIES && set->segments && machine.dies % set->segments == 0 &&
	       machine.dies * set->controllers * set->channels <= MODEL_MAX_CHANNELS &&
	       MAX(set->big.general, set->small.general) <= MAX_GENERAL &&
	       (set->big.fixed_mask | set->small.fixed_mask) < BIT(MAX_FIXED);
}

static void realize(DeviceState *device, Error **errp)
{
	g_autofree char *vendor = object_property_get_str(OBJECT(first_cpu), "vendor", &error_abort);
	struct settings *set = &machine.set;

	*set = container_of(device, struct model_device, parent)->set;
	set->big.fixed_mask |= BIT(set->big.fixed) - 1;
	set->small.fixed_mask |= BIT(set->small.fixed) - 1;
	machine.amd = !strcmp(vendor, CPUID_VENDOR_AMD) || !strcmp(vendor, CPUID_VENDOR_HYGON);
	machine.family = object_property_get_int(OBJECT(first_cpu), "family", &error_abort);
	machine.model = object_property_get_int(OBJECT(first_cpu), "model", &error_abort);
	machine.cpus = current_machine->smp.cpus;
	machine.sockets = current_machine->smp.sockets;
	machine.nodes = current_machine->numa_state->num_nodes;
	machine.dies = machine.sockets * set->dies;
	for (size_t i = 0; i < ARRAY_SIZE(uncores); i++)
		if (!g_strcmp0(set->uncore, uncores[i]->name))
			machine.uncore = uncores[i];
	if (!machine.uncore) {
		error_setg(errp, "uncore=%s is not one that the model has", set->uncore ?: "");
		return;
	}
	if (!fits(set)) {
		error_setg(errp, "too many CPUs, sockets, segments, channels or counters");
		return;
	}

	qemu_mutex_init(&machine.lock);
	add_cores();
	listing_build();
	for (unsigned int i = 0; i < machine.dies; i++) {
		struct die *die = &machine.die[i];

		die->index = i;
		die->package = &machine.package[i / set->dies];
		die->cpus = machine.cpus / machine.dies;
		die->lowest_cpu = i * die->cpus;
		add_channels(die);
		if (machine.uncore->build)
			machine.uncore->build(die);
	}
	segments_build();
	cache_build();
}

static void class_init(ObjectClass *class, void *data)
{
	DeviceClass *device = DEVICE_CLASS(class);

	device->realize = realize;
	device->hotpluggable = false;
	device_class_set_props(device, keys);
}

static const TypeInfo types[] = {
	{
		.name = "counter-model",
		.parent = TYPE_DEVICE,
		.instance_size = sizeof(struct model_device),
		.class_init = class_init,
	},
};

DEFINE_TYPES(types)
