// SPDX-License-Identifier: GPL-2.0
/* The device "counter-model": takes a machine file's keys and builds the machine. */
#include "machine.h"

#include "hw/boards.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/cutils.h"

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
	FLAG("sleeps", sleeps),

	NUMBER("pmu", pmu, 0),
	NUMBER("width", width, 48),
	FLAG("full-width", full_width),
	NUMBER("counters", big.general, 0),
	NUMBER("fixed", big.fixed, 0),
	PAIR("offcore-bits", big.offcore_bits),
	PAIR("offcore-events", big.offcore_events),
	PAIR("offcore-dram", offcore_dram),
	NUMBER("small-cpus", small_cpus, 0),
	NUMBER("small-counters", small.general, 0),
	NUMBER("small-fixed", small.fixed, 0),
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

/* Whether a list such as "1+0.0.2" names the channel, its controller or its socket. */
static bool listed(const char *list, const struct model_channel *channel)
{
	g_auto(GStrv) places = g_strsplit(list ?: "", "+", 0);
	g_autofree char *name = g_strdup_printf("%u.%u.%u.", channel->socket, channel->controller,
						channel->channel);

	for (char **place = places; *place; place++)
		if (g_str_has_prefix(name, *place) && name[strlen(*place)] == '.')
			return true;
	return false;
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
		is.faults = listed(set->unpopulated, &is) ? MODEL_FAULT_UNPOPULATED : 0;
		*channel = (struct channel){ .is = is, .die = die, .slot = slot, .first = channel };
		channel->hbm = slot / set->channels + set->hbm >= set->controllers;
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
	       MAX(set->big.fixed, set->small.fixed) <= MAX_FIXED;
}

static void realize(DeviceState *device, Error **errp)
{
	struct settings *set = &machine.set;

	*set = container_of(device, struct model_device, parent)->set;
	machine.amd = IS_AMD_CPU(&X86_CPU(first_cpu)->env);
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
	model_cache_on = set->cache;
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
