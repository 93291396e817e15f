// SPDX-License-Identifier: MIT
/*
 * check --bundle: one JSON file from which a fault can be mended without the machine.
 * It names no host, user or serial number. docs/admin.md lists what it holds.
 */
#include <sys/utsname.h>
#include <time.h>

#include "../../common/text.h"
#include "check.h"

#define BUNDLE_FORMAT	1
#define NR_SAMPLES	2
#define SAMPLE_GAP_NS	(100 * NS_PER_MS)

/* As text, since most JSON readers keep only 53 bits of a number. */
static json_t *hex_json(uint64_t value)
{
	char text[sizeof("0xffffffffffffffff")];

	snprintf(text, sizeof(text), "0x%" PRIx64, value);
	return json_string(text);
}

static json_t *measured_json(uint64_t value)
{
	return value == PMCGATE_NO_VALUE ? json_null() : json_integer((json_int_t)value);
}

static const char *space_name(uint32_t space)
{
	static const char *const names[] = {
		[PMCGATE_SPACE_MSR] = "msr", [PMCGATE_SPACE_PCI] = "pci",
		[PMCGATE_SPACE_MMIO] = "mmio", [PMCGATE_SPACE_UNCORE] = "uncore",
	};

	return space && space < ARRAY_SIZE(names) ? names[space] : "unknown";
}

static json_t *versions_json(void)
{
	struct utsname kernel;

	uname(&kernel);
	return json_pack("{ss so so}", "pmcgate", PMCGATE_VERSION,
			 "module", json_text(loaded_module_version()), "kernel", json_text(kernel.release));
}

static json_t *module_json(const struct pmcgate_info *info)
{
	return json_pack("{si so ss}", "abi", (int)info->abi_version, "flags", hex_json(info->flags),
			 "whitelist", info->whitelist);
}

static json_t *box_json(const struct pmcgate_box_info *box)
{
	char pci[24];

	snprintf(pci, sizeof(pci), "%04x:%02x:%02x.%x", box->pci >> 16, box->pci >> 8 & 0xff,
		 box->pci >> 3 & 0x1f, box->pci & 7);
	return json_pack("{si si si ss so ss si so so si s[ooo]}", "socket", box->socket,
			 "controller", box->controller, "channel", box->channel,
			 "decision", decision_name(box), "flags", box_flags_json(box->flags),
			 "space", space_name(box->space), "unit", box->unit,
			 "pci", json_text(box->pci == PMCGATE_NO_PCI ? NULL : pci),
			 "address", hex_json(box->address), "clock_khz", (int)box->clock_khz,
			 "entry", hex_json(box->entry[0]), hex_json(box->entry[1]), hex_json(box->entry[2]));
}

static json_t *outsider_json(const struct outsider *outsider)
{
	return json_pack("{ss si ss si so}", "space", space_name(outsider->unit->space),
			 "unit", (int)outsider->unit->unit, "counter", outsider->counter->name,
			 "index", outsider->counter->index, "control",
			 outsider->control == PMCGATE_NO_VALUE ? json_null() : hex_json(outsider->control));
}

/* Every register of a box as it reads, or why it does not. */
static json_t *registers_json(const struct inventory *inventory, const struct pmcgate_unit_info *box)
{
	const struct layout *layout = layout_of(inventory, box);
	json_t *registers = need(json_object());
	uint64_t time_ns = now_ns();

	for (size_t i = 0; i < layout->nr_registers; i++) {
		const struct pmcgate_register_info *reg = &layout->registers[i];
		struct pmcgate_op read = PMCGATE_OP(PMCGATE_OP_READ, box->space, box->unit, reg->address,
						    0, 0);
		int err = pmcgate_batch(inventory->gate, &read, 1);

		json_put(registers, reg->name, err ? json_text(strerror(-err)) : hex_json(read.value));
	}
	return json_pack("{si so so}", "unit", (int)box->unit, "time_ns", measured_json(time_ns),
			 "registers", registers);
}

static json_t *channel_json(const struct measure *dram, size_t index)
{
	struct place place = place_of(&dram->scope->channels[index]);
	struct pmcgate_reading reading = measure_reading(dram, index);

	return json_pack("{si si si ss so so so so so}", "socket", place.socket,
			 "controller", place.controller, "channel", place.channel,
			 "status", pmcgate_status_name(reading.status),
			 "read_bytes", measured_json(reading.read_bytes),
			 "write_bytes", measured_json(reading.write_bytes),
			 "total_bytes", measured_json(reading.total_bytes),
			 "generation", measured_json(reading.generation),
			 "time_ns", measured_json(reading.time_ns));
}

/* The module's totals, and beside them the raw registers, while the DRAM events are counted. */
static json_t *sample_json(struct node *node)
{
	const struct inventory *inventory = &node->inventory;
	json_t *channels = need(json_array()), *boxes = need(json_array());

	if (node->dram.scope && !measure_sample(&node->dram))
		for (size_t i = 0; i < node->dram.scope->nr_channels; i++)
			json_add(channels, channel_json(&node->dram, i));
	for (size_t i = 0; i < inventory->nr_units; i++)
		if (!is_cpu(&inventory->units[i]))
			json_add(boxes, registers_json(inventory, &inventory->units[i]));
	return json_pack("{so so}", "channels", channels, "boxes", boxes);
}

static void put_what_the_module_knows(json_t *bundle, struct node *node)
{
	json_t *boxes = need(json_array()), *outsiders = need(json_array());
	json_t *samples = need(json_array());

	for (size_t i = 0; i < node->nr_boxes; i++)
		json_add(boxes, box_json(&node->boxes[i]));
	for (size_t i = 0; i < node->nr_outsiders; i++)
		json_add(outsiders, outsider_json(&node->outsiders[i]));
	for (size_t i = 0; i < NR_SAMPLES; i++) {
		nanosleep(&(struct timespec){ .tv_nsec = SAMPLE_GAP_NS }, NULL);
		json_add(samples, sample_json(node));
	}
	json_put(bundle, "module", module_json(pmcgate_get_info(node->inventory.gate)));
	json_put(bundle, "boxes", boxes);
	json_put(bundle, "outsiders", outsiders);
	json_put(bundle, "samples", samples);
}

void write_bundle(struct node *node, const char *path)
{
	json_t *bundle = need(json_pack("{si ss so so so so so so}", "format", BUNDLE_FORMAT,
					"type", "bundle", "versions", versions_json(),
					"findings", findings_json(), "settings", settings_json(),
					"cpuid", cpuid_json(), "topology", topology_json(), "pci", pci_json()));
	FILE *file;

	if (node->inventory.gate)
		put_what_the_module_knows(bundle, node);
	file = streq(path, "-") ? stdout : fopen(path, "we");
	if (!file || json_dumpf(bundle, file, JSON_INDENT(1)) || fputc('\n', file) == EOF ||
	    (file == stdout ? fflush(file) : fclose(file)))
		die("cannot write the bundle to %s: %s", path, strerror(errno));
	json_decref(bundle);
}
