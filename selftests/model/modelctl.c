// SPDX-License-Identifier: GPL-2.0
/* The calls of model.h for shell tests; that file lists the commands. */
#include <errno.h>
#include <error.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CHOICE(word, names) choice(word, names, ARRAY_SIZE(names))
#define EXIT_USAGE 2
#define NS_PER_MS 1000000

static struct model_machine machine;
static const char *const spaces[] = { "msr", "pci", "mmio" };

struct place {
	int socket, controller, channel;
};

#define AT(place) (place).socket, (place).controller, (place).channel

static uint64_t number(const char *word)
{
	char *end;
	uint64_t value;

	errno = 0;
	value = strtoull(word, &end, 0);
	if (errno || end == word || *end)
		error(EXIT_USAGE, 0, "'%s' is not a number", word);
	return value;
}

static unsigned int choice(const char *word, const char *const *names, size_t count)
{
	for (unsigned int i = 0; i < count; i++)
		if (!strcmp(word, names[i]))
			return i;
	error(EXIT_USAGE, 0, "'%s' is not one of the words that model.h lists", word);
	return 0;
}

static int index_or_all(const char *word)
{
	return !word || !strcmp(word, "all") ? MODEL_ALL : (int)number(word);
}

static struct place place(char *word)
{
	struct place at;

	at.socket = index_or_all(strsep(&word, "."));
	at.controller = index_or_all(strsep(&word, "."));
	at.channel = index_or_all(word);
	return at;
}

static bool covers(struct place at, const struct model_channel *channel)
{
	return (at.socket == MODEL_ALL || at.socket == (int)channel->socket) &&
	       (at.controller == MODEL_ALL || at.controller == (int)channel->controller) &&
	       (at.channel == MODEL_ALL || at.channel == (int)channel->channel);
}

static int unit(enum model_space space, char *word)
{
	struct place at = place(word);

	if (space == MODEL_MSR)
		return at.socket;
	for (size_t i = 0; i < machine.channels; i++)
		if (covers(at, &machine.channel[i]))
			return (int)i;
	return -1;
}

/* Prints the field if it is the one asked for, or none was; returns whether it did. */
static bool show_text(const char *asked, const char *key, const char *value)
{
	if (!asked)
		return printf("%s %s\n", key, value) > 0;
	return !strcmp(asked, key) && puts(value) >= 0;
}

static bool show(const char *asked, const char *key, uint64_t value)
{
	char text[24];

	(void)snprintf(text, sizeof(text), "%" PRIu64, value);
	return show_text(asked, key, text);
}

#define SHOW(from, field) show(key, #field, (from).field)

static int describe(char **args)
{
	const char *key = args[0];
	int shown = show_text(key, "name", machine.name);

	shown += show_text(key, "uncore", machine.uncore);
	shown += SHOW(machine, family);
	shown += SHOW(machine, model);
	shown += SHOW(machine, amd);
	shown += SHOW(machine, cpus);
	shown += SHOW(machine, sockets);
	shown += SHOW(machine, dies);
	shown += SHOW(machine, nodes);
	shown += SHOW(machine, pmu_version);
	shown += SHOW(machine, general_counters);
	shown += SHOW(machine, fixed_counters);
	shown += SHOW(machine, counter_width);
	shown += SHOW(machine, cache_bytes);
	shown += SHOW(machine, cpu_hz);
	shown += SHOW(machine, dram_hz);
	shown += SHOW(machine, channels);
	return shown ? 0 : -ENOENT;
}

static int stats(char **args)
{
	const char *key = args[0] ? args[1] : NULL;
	struct model_stats now;
	int shown = 0, err = model_stats(index_or_all(args[0]), &now);

	if (err)
		return err;
	shown += SHOW(now, instructions);
	shown += SHOW(now, user_instructions);
	shown += SHOW(now, syscalls);
	shown += SHOW(now, ipis_sent);
	shown += SHOW(now, ipis_received);
	shown += SHOW(now, rdmsr);
	shown += SHOW(now, wrmsr);
	shown += SHOW(now, rdpmc);
	shown += SHOW(now, cf8_reads);
	shown += SHOW(now, cf8_writes);
	shown += SHOW(now, ecam_reads);
	shown += SHOW(now, ecam_writes);
	shown += SHOW(now, mmio_reads);
	shown += SHOW(now, mmio_writes);
	shown += SHOW(now, nmis);
	shown += SHOW(now, interrupts);
	shown += SHOW(now, uncore_msr);
	return shown ? 0 : -ENOENT;
}

static int channels(void)
{
	for (const struct model_channel *at = machine.channel;
	     at < machine.channel + machine.channels; at++)
		printf("%u %u %u %s %s %04x:%02x:%02x.%x\n", at->socket, at->controller,
		       at->channel, at->hidden ? "hidden" : "visible", spaces[at->space],
		       at->pci >> 16, at->pci >> 8 & 0xff, at->pci >> 3 & 0x1f, at->pci & 7);
	return 0;
}

static void print_bytes(const struct model_channel *at, struct model_lines lines)
{
	printf("%u %u %u %" PRIu64 " %" PRIu64 "\n", at->socket, at->controller, at->channel,
	       lines.reads * MODEL_LINE_BYTES, lines.writes * MODEL_LINE_BYTES);
}

static int spread(char **args)
{
	struct model_lines shares[MODEL_MAX_CHANNELS];
	int err = model_spread(number(args[0]), number(args[1]), shares);

	for (size_t i = 0; !err && i < machine.channels; i++)
		print_bytes(&machine.channel[i], shares[i]);
	return err;
}

static int totals(struct place where)
{
	int err = -ENOENT;

	for (const struct model_channel *at = machine.channel;
	     at < machine.channel + machine.channels; at++) {
		struct model_lines lines;

		if (!covers(where, at))
			continue;
		err = model_totals((int)at->socket, (int)at->controller, (int)at->channel, &lines);
		print_bytes(at, lines);
	}
	return err;
}

static int peek_or_poke(char **args)
{
	enum model_space space = CHOICE(args[0], spaces);
	uint32_t address = (uint32_t)number(args[2]);
	uint64_t value;
	int err;

	if (args[3])
		return model_poke(space, unit(space, args[1]), address, number(args[3]));
	err = model_peek(space, unit(space, args[1]), address, &value);
	if (!err)
		printf("0x%" PRIx64 "\n", value);
	return err;
}

static int show_log(void)
{
	static const char *const flags[] = {
		"faulted", "nmi", "ecam", "unmodelled", "reserved", "irqs-off", "irqs-were-on"
	};
	struct model_access *log;
	size_t count;
	int err = model_log_read(&log, &count);

	for (const struct model_access *at = log; !err && at < log + count; at++) {
		const char *separator = "";

		printf("%u %s %s %u 0x%" PRIx64 " 0x%" PRIx64 " 0x%" PRIx64 " ", at->cpu,
		       at->flags & MODEL_ACCESS_WRITE ? "write" : "read", spaces[at->space],
		       at->unit, at->address, at->old, at->value);
		for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
			if (at->flags & MODEL_ACCESS_FAULTED << i) {
				printf("%s%s", separator, flags[i]);
				separator = ",";
			}
		}
		puts(*separator ? "" : "-");
	}
	free(log);
	return err;
}

static int log_command(const char *word)
{
	static const char *const modes[] = { "stop", "start-writes", "start" };

	if (!strcmp(word, "show"))
		return show_log();
	if (!strcmp(word, "clear"))
		return model_log_clear();
	return CHOICE(word, modes) ? model_log_start(CHOICE(word, modes)) : model_log_stop();
}

static unsigned int faults(char *words)
{
	static const char *const names[] = { MODEL_FAULT_NAMES };
	unsigned int bits = 0;

	while (words)
		bits |= 1U << CHOICE(strsep(&words, "+"), names) >> 1;
	return bits;
}

/* Whether the command is @name with that many arguments. */
#define IS(name, arguments) (!strcmp(command, name) && count == (arguments))

static int run_on_channels(const char *command, int count, char **args)
{
	struct place at = place(args[0]);

	if (IS("traffic", 3))
		return model_traffic(AT(at), number(args[1]), number(args[2]));
	if (IS("background", 3))
		return model_background(AT(at), number(args[1]), number(args[2]));
	if (IS("totals", 0) || IS("totals", 1))
		return totals(at);
	if (IS("fault", 2))
		return model_fault(AT(at), faults(args[1]));
	if (IS("freeze", 1) || IS("unfreeze", 1))
		return model_freeze(AT(at), command[0] == 'f');
	if (IS("freeze", 2))
		return model_freeze(AT(at), true) ?: usleep((useconds_t)number(args[1])) ?:
		       model_freeze(AT(at), false);
	if (IS("freeze-socket", 1) || IS("unfreeze-socket", 1))
		return model_freeze_socket(at.socket, command[0] == 'f');
	if (IS("sleep", 2))
		return model_sleep(at.socket, number(args[1]) * NS_PER_MS);
	if (IS("preset", 2))
		return model_preset(AT(at), number(args[1]));
	if (IS("tear", 2))
		return model_tear(AT(at), number(args[1]));
	error(EXIT_USAGE, 0, "no command '%s' with %d arguments; see model.h", command, count);
	return 0;
}

static int run(const char *command, int count, char **args)
{
	static const char *const off_on[] = { "off", "on" };

	if (IS("describe", 0) || IS("describe", 1))
		return describe(args);
	if (IS("channels", 0))
		return channels();
	if (IS("spread", 2))
		return spread(args);
	if (IS("peek", 3) || IS("poke", 4))
		return peek_or_poke(args);
	if (IS("events", 3))
		return model_add_events(index_or_all(args[0]), (unsigned int)number(args[1]),
					number(args[2]));
	if (IS("dram-mhz", 1))
		return model_dram_mhz((unsigned int)number(args[0]));
	if (IS("latency", 1))
		return model_latency(number(args[0]));
	if (IS("cache", 1))
		return model_cache(CHOICE(args[0], off_on));
	if (!strcmp(command, "stats") && count <= 2)
		return stats(args);
	if (IS("log", 1))
		return log_command(args[0]);
	return run_on_channels(command, count, args);
}

int main(int argc, char **argv)
{
	int err;

	if (argc < 2)
		error(EXIT_USAGE, 0, "no command; selftests/model/model.h lists them");
	if (!strcmp(argv[1], "present"))
		return !model_present();
	if (model_describe(&machine))
		error(EXIT_FAILURE, 0, "this is not an emulated machine");
	err = run(argv[1], argc - 2, argv + 2);
	if (err)
		error(EXIT_FAILURE, -err, "%s", argv[1]);
	return 0;
}
