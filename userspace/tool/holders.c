// SPDX-License-Identifier: MIT
/* status, revoke and reclaim: who has the counters, and taking them away. */
#include <pwd.h>

#include "commands.h"
#include "inventory.h"

/* All that must agree for two holds to share a row. */
static int hold_compare(const void *a, const void *b)
{
	const struct pmcgate_hold_info *x = a, *y = b;
	const uint64_t keys[][2] = {
		{ x->uid, y->uid }, { x->pid, y->pid }, { x->flags, y->flags },
		{ x->space, y->space }, { x->address, y->address }, { x->field, y->field },
		{ x->value, y->value },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] != keys[i][1])
			return COMPARE(keys[i][0], keys[i][1]);
	return 0;
}

static void out_holder(struct out *out, const struct pmcgate_hold_info *hold)
{
	const struct passwd *user = getpwuid(hold->uid);
	char *uid = text_of("%u", hold->uid), *path = text_of("/proc/%u/comm", hold->pid);
	char command[32];

	out_text(out, "user", user ? user->pw_name : uid);
	out_index(out, "pid", hold->pid ? (int32_t)hold->pid : -1);
	out_text(out, "command", read_line(path, command, sizeof(command)));
	free(path);
	free(uid);
}

/* A row for each run of equal holds, with the list of their units. */
static void out_holds(struct out *out, const struct inventory *inventory,
		      struct pmcgate_hold_info *holds, size_t count, bool outsiders)
{
	if (count)
		qsort(holds, count, sizeof(*holds), hold_compare);
	for (size_t i = 0; i < count;) {
		const struct pmcgate_hold_info *hold = &holds[i];
		const struct pmcgate_register_info *reg =
			register_at(inventory, hold->space, hold->unit, hold->address);
		bool dram = hold->flags & PMCGATE_HOLD_DRAM;
		struct unit_set units = { 0 };
		char *list;

		for (; i < count && !hold_compare(hold, &holds[i]); i++)
			units.has[holds[i].unit] = true;
		if (outsiders) {
			out_text(out, "user", "(outside)");
			out_null(out, "pid");
			out_null(out, "command");
		} else {
			out_holder(out, hold);
		}
		list = format_units(&units);
		out_text(out, "kind", unit_kind(hold->space));
		out_text(out, "units", list);
		out_text(out, "register", dram ? "dram" : reg ? reg->name : NULL);
		if (dram || outsiders)
			out_null(out, "value");
		else
			out_hex(out, "value", hold->value);
		out_end_row(out);
		free(list);
	}
}

static size_t out_outsiders(struct out *out, const struct inventory *inventory, bool cpus)
{
	size_t nr_probes, count = 0;
	struct pmcgate_op *probes = probe_counters(inventory, cpus, &nr_probes);
	struct pmcgate_hold_info *holds = zalloc(nr_probes, sizeof(*holds));

	for (size_t i = 0; i < nr_probes; i++)
		if (outsider_has(&probes[i]))
			holds[count++] = (struct pmcgate_hold_info){
				.space = probes[i].space,
				.unit = probes[i].unit,
				.address = probes[i].address,
			};
	out_holds(out, inventory, holds, count, true);
	free(holds);
	free(probes);
	return count;
}

int cmd_status(const struct options *options)
{
	struct out out = out_to_stdout(options->format);
	static struct inventory inventory;
	struct pmcgate_hold_info *holds;
	size_t count, outside;

	inventory_open(&inventory, O_RDONLY);
	if (pmcgate_list_holds(inventory.gate, &holds, &count))
		die("%s", pmcgate_error());
	/* The registers of the DRAM recipe are one row. */
	for (size_t i = 0; i < count; i++)
		if (holds[i].flags & PMCGATE_HOLD_DRAM)
			holds[i].value = holds[i].field = holds[i].address = 0;
	out_holds(&out, &inventory, holds, count, false);
	free(holds);
	outside = out_outsiders(&out, &inventory, true);
	outside += out_outsiders(&out, &inventory, false);
	out_finish(&out);

	if (options->format == FORMAT_TABLE && outside)
		puts("\n(outside) is the NMI watchdog, perf, or another tool that programs the counters itself.");
	else if (options->format == FORMAT_TABLE && !count)
		puts("No counter is in use.");
	return EXIT_SUCCESS;
}

int cmd_revoke(const struct options *options)
{
	const struct passwd *user;
	struct pmcgate *gate;
	uint64_t uid;
	size_t count;

	if (options->nr_words != 1)
		die("revoke needs one user, by name or uid");
	user = getpwnam(options->words[0]);
	if (user)
		uid = user->pw_uid;
	else if (parse_number(options->words[0], &uid) || uid >= UINT32_MAX)
		die("there is no user '%s'; give a name or a uid", options->words[0]);

	if (open_best(&gate) || pmcgate_revoke(gate, (uint32_t)uid, &count))
		die("%s", pmcgate_error());
	printf("Revoked %zu descriptor%s of %s.\n", count, plural(count), options->words[0]);
	pmcgate_close(gate);
	return EXIT_SUCCESS;
}

int cmd_reclaim(const struct options *options)
{
	struct pmcgate *gate;
	size_t count;

	(void)options;
	if (pmcgate_open(&gate, O_RDWR) || pmcgate_reclaim(gate, &count))
		die("%s", pmcgate_error());
	printf("Reclaimed %zu counter%s.\n", count, plural(count));
	pmcgate_close(gate);
	return EXIT_SUCCESS;
}
