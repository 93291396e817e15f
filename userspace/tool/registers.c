// SPDX-License-Identifier: MIT
/* read and write: words become one batch. */
#include "../common/status.h"
#include "commands.h"
#include "inventory.h"
#include "process.h"

struct batch {
	struct inventory inventory;
	const struct options *options;
	struct unit_set *cpus;
	struct pmcgate_op *ops;
	struct target {
		const struct pmcgate_unit_info *unit;
		const struct pmcgate_register_info *reg;
	} *targets;		/* one for each operation */
	size_t count;
};

static void require_units(const struct inventory *inventory, const struct unit_set *set, bool cpus)
{
	struct unit_set lacking = *set;
	char *list;

	for (size_t i = 0; i < inventory->nr_units; i++)
		if (is_cpu(&inventory->units[i]) == cpus)
			lacking.has[inventory->units[i].unit] = false;
	list = format_units(&lacking);
	if (*list)
		die("this node has no %s %s with counters; 'pmcgate list' shows those that it has",
		    cpus ? "CPU" : "box", list);
	free(list);
}

static void batch_open(struct batch *batch, const struct options *options)
{
	batch->options = options;
	inventory_open(&batch->inventory, O_RDWR);
	batch->cpus = options->cpus ? options->cpus : own_cpus();
	if (options->cpus)
		require_units(&batch->inventory, options->cpus, true);
	if (options->boxes)
		require_units(&batch->inventory, options->boxes, false);
}

static const struct pmcgate_register_info *find(const struct layout *layout,
						const struct register_word *word)
{
	for (size_t i = 0; i < layout->nr_registers; i++) {
		const struct pmcgate_register_info *reg = &layout->registers[i];

		if (word->name[0] ? !strcasecmp(word->name, reg->name) :
				    word->address == reg->address)
			return reg;
	}
	return NULL;
}

/* Adds @op for each listed register from @first to @last, on each unit that has both. */
static void add_range(struct batch *batch, const struct register_word range[2], bool cpus,
		      struct pmcgate_op op)
{
	const struct unit_set *set = cpus ? batch->cpus : batch->options->boxes;

	for (size_t i = 0; i < batch->inventory.nr_units; i++) {
		const struct pmcgate_unit_info *unit = &batch->inventory.units[i];
		const struct layout *layout = layout_of(&batch->inventory, unit);
		const struct pmcgate_register_info *first, *last;

		if (is_cpu(unit) != cpus || (set && !set->has[unit->unit]))
			continue;
		first = find(layout, &range[0]);
		last = find(layout, &range[1]);
		for (size_t r = 0; first && last && r < layout->nr_registers; r++) {
			const struct pmcgate_register_info *reg = &layout->registers[r];

			if (reg->address < first->address || reg->address > last->address)
				continue;
			/* Where selects and counters alternate, PMC0-PMC3 still means counters. */
			if (range[0].name[0] && first->role == last->role &&
			    reg->role != first->role)
				continue;
			if (batch->count == PMCGATE_MAX_OPS)
				die("that is more than %d operations; name fewer registers or CPUs",
				    PMCGATE_MAX_OPS);
			op.space = (uint8_t)unit->space;
			op.unit = unit->unit;
			op.address = reg->address;
			batch->targets =
				grow(batch->targets, batch->count, sizeof(*batch->targets));
			batch->targets[batch->count] = (struct target){ unit, reg };
			*APPEND(batch->ops, batch->count) = op;
		}
	}
}

static void add_word(struct batch *batch, const char *word, struct pmcgate_op op)
{
	const struct options *options = batch->options;
	struct register_word range[2];
	size_t before = batch->count;

	if (parse_registers(word, &range[0], &range[1]))
		die("%s", failure());
	if (options->cpus || !options->boxes)
		add_range(batch, range, true, op);
	/* A bare address is an MSR's: it must not slip over to a box. */
	if (batch->count == before && (options->boxes || (range[0].name[0] && !options->cpus)))
		add_range(batch, range, false, op);
	if (batch->count == before)
		die("'%s' is not a whitelisted register, or a rising range of them; 'pmcgate list' shows the names and addresses, and -b selects boxes",
		    word);
}

/* The operation that a failed batch failed for. */
static const struct pmcgate_op *culprit(const struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		if (batch->ops[i].status && batch->ops[i].status != -ECANCELED)
			return &batch->ops[i];
	return batch->ops;
}

int cmd_read(const struct options *options)
{
	struct out out = out_to_stdout(options->format);
	static struct batch batch;
	bool any_read = false;
	int err;

	if (!options->nr_words)
		die("read needs a register, as in 'pmcgate read PMC0'; 'pmcgate list' shows them");
	batch_open(&batch, options);
	for (size_t i = 0; i < options->nr_words; i++)
		add_word(&batch, options->words[i], (struct pmcgate_op){ .kind = PMCGATE_OP_READ });

	err = pmcgate_batch(batch.inventory.gate, batch.ops, batch.count);
	for (size_t i = 0; i < batch.count; i++)
		any_read |= !batch.ops[i].status;
	for (size_t i = 0; any_read && i < batch.count; i++) {
		const struct pmcgate_op *op = &batch.ops[i];

		out_text(&out, "kind", unit_kind(op->space));
		out_uint(&out, "unit", op->unit);
		out_uint(&out, "socket", batch.targets[i].unit->socket);
		out_text(&out, "register", batch.targets[i].reg->name);
		out_hex(&out, "address", op->address);
		if (op->status) {
			out_null(&out, "value");
			out_null(&out, "decimal");
		} else {
			out_hex(&out, "value", op->value);
			out_uint(&out, "decimal", op->value);
		}
		out_text(&out, "status", pmcgate_status_name(op_status(op)));
		out_end_row(&out);
	}
	out_finish(&out);
	if (err)
		die("%s", pmcgate_op_error(batch.inventory.gate, culprit(&batch)));
	return EXIT_SUCCESS;
}

int cmd_write(const struct options *options)
{
	static struct batch batch;

	if (!options->nr_words || !options->command)
		die("write needs REGISTER=VALUE, and after -- a command: the old values return when it ends");
	batch_open(&batch, options);
	for (size_t i = 0; i < options->nr_words; i++) {
		char *word = options->words[i], *equals = strchr(word, '=');
		uint64_t value;

		if (!equals)
			die("'%s' has no value; write it like %s=0x4100c0", word, word);
		*equals = '\0';
		if (parse_number(equals + 1, &value))
			die("%s", failure());
		add_word(&batch, word,
			 (struct pmcgate_op){ .kind = PMCGATE_OP_WRITE, .value = value });
	}
	if (pmcgate_batch(batch.inventory.gate, batch.ops, batch.count))
		die("%s", pmcgate_op_error(batch.inventory.gate, culprit(&batch)));

	child_start(options->command);
	return child_finish();
}
