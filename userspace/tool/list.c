// SPDX-License-Identifier: MIT
#include "commands.h"
#include "inventory.h"

struct listing {
	const struct options *options;
	struct out out;
	size_t found;
};

static bool wanted(struct listing *listing, const char *name, const char *description)
{
	for (size_t i = 0; i < listing->options->nr_words; i++) {
		const char *word = listing->options->words[i];

		if (!strcasestr(name, word) && !strcasestr(description, word))
			return false;
	}
	listing->found++;
	return true;
}

static void list_event(const char *name, const char *description, void *context)
{
	struct listing *listing = context;

	if (!wanted(listing, name, description))
		return;
	out_text(&listing->out, "event", name);
	out_text(&listing->out, "description", description);
	out_end_row(&listing->out);
}

static const char *role_name(enum pmcgate_role role)
{
	static const char *const names[] = {
		[PMCGATE_ROLE_COUNTER] = "counter", [PMCGATE_ROLE_FIXED] = "fixed counter",
		[PMCGATE_ROLE_FREE] = "free-running", [PMCGATE_ROLE_CLOCK] = "clock",
		[PMCGATE_ROLE_CONTROL] = "control", [PMCGATE_ROLE_FILTER] = "filter",
		[PMCGATE_ROLE_ENABLE] = "enable", [PMCGATE_ROLE_STATUS] = "status",
	};

	return role < ARRAY_SIZE(names) && names[role] ? names[role] : "other";
}

static void list_layout(struct listing *listing, const struct inventory *inventory,
			const struct layout *layout)
{
	const struct options *options = listing->options;
	struct out *out = &listing->out;
	struct unit_set units = { 0 };
	const char *kind = NULL;
	char *list;

	for (size_t i = 0; i < inventory->nr_units; i++) {
		const struct pmcgate_unit_info *unit = &inventory->units[i];
		const struct unit_set *only = is_cpu(unit) ? options->cpus : options->boxes;

		if (unit->layout != layout->id ||
		    (only ? !only->has[unit->unit] : options->cpus || options->boxes))
			continue;
		units.has[unit->unit] = true;
		kind = unit_kind(unit->space);
	}
	list = format_units(&units);
	for (size_t i = 0; kind && i < layout->nr_registers; i++) {
		const struct pmcgate_register_info *reg = &layout->registers[i];

		if (!wanted(listing, reg->name, role_name(reg->role)))
			continue;
		out_text(out, "kind", kind);
		out_text(out, "units", list);
		out_text(out, "register", reg->name);
		out_hex(out, "address", reg->address);
		out_text(out, "role", role_name(reg->role));
		out_uint(out, "bits", reg->width);
		out_hex(out, "writable", reg->mask);
		out_end_row(out);
	}
	free(list);
}

int cmd_list(const struct options *options)
{
	struct listing listing = { options, out_to_stdout(options->format), 0 };
	static struct inventory inventory;

	inventory_open(&inventory, O_RDONLY);
	if (!options->list_events)
		for (size_t i = 0; i < inventory.nr_layouts; i++)
			list_layout(&listing, &inventory, &inventory.layouts[i]);
	else if (pmcgate_event_search(inventory.gate, NULL, list_event, &listing))
		die("%s", pmcgate_error());
	out_finish(&listing.out);

	if (!listing.found)
		die("no %s of this node matches; %s", options->list_events ? "event" : "register",
		    options->nr_words ? "try fewer words" : "see 'pmcgate check'");
	return EXIT_SUCCESS;
}
