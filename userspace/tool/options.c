// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <getopt.h>

#include "options.h"

#define SHORT_KEYS	"eInopbqh"
#define WORD		1	/* what getopt returns for an argument that is no option */

static const struct option_spec {
	char key;
	const char *name;
	const char *argument;
	const char *help;
} specs[] = {
	{ 'e', "event", "EVENTS", "count these, separated by commas (default: dram)" },
	{ 'M', "multiplex", NULL, "let events take turns if they do not fit; gives estimates" },
	{ 'I', "interval", "TIME", "time between samples, with its unit: 100ms, 1s, 5m" },
	{ 'n', "count", "N", "stop after N samples" },
	{ 'o', "output", "FILE", "write there; %h host, %j job, %s step, %r rank, %p pid" },
	{ 'p', "cpus", "LIST", "whatever runs on these CPUs, like 0-3,8" },
	{ 'b', "boxes", "LIST", "these memory-controller boxes" },
	{ 'P', "per", "LEVEL", "a row per node, socket, controller, channel, core or step" },
	{ 'E', "events", NULL, "list events instead of registers" },
	{ 'T', "textfile", "FILE", "the .prom file to keep up to date; - prints it once" },
	{ 'G', "plot", "FILE.svg", "also draw bandwidth over time" },
	{ 'L', "roofline", "FILE.svg", "also draw the roofline" },
	{ 'X', "expect", "HOSTS", "name those that have no results, out of node[01-16],gpu3" },
	{ 'R', "regions", NULL, "only the regions" },
	{ 'D', "records", NULL, "merge nothing: print each line of results once, as JSON" },
	{ 'B', "bundle", "FILE", "also describe the node there, for a bug report; - prints it" },
	{ 'q', "quiet", NULL, "print only faults" },
	{ 'C', "csv", NULL, "CSV" },
	{ 'J', "json", NULL, "JSON Lines" },
	{ 'h', "help", NULL, "this text" },
};

static bool accepts(const struct command *command, const struct option_spec *spec)
{
	return spec->key == 'h' || strchr(command->accepts, spec->key);
}

static const char *help_of(const struct command *command, const struct option_spec *spec)
{
	if (spec->key == 'e' && streq(command->name, "roofline"))
		return "flops (the default), flops-dp or flops-sp";
	if (spec->key == 'e' && streq(command->name, "export"))
		return "also count these core events, on every CPU";
	return spec->help;
}

static _Noreturn void help(const struct command *command)
{
	printf("Usage: pmcgate %s %s\n\n%c%s.\n\n", command->name, command->synopsis,
	       toupper(command->summary[0]), command->summary + 1);
	for (const struct option_spec *spec = specs; spec < specs + ARRAY_SIZE(specs); spec++) {
		if (!accepts(command, spec))
			continue;
		printf(strchr(SHORT_KEYS, spec->key) ? "  -%c, " : "      ", spec->key);
		printf("--%s %-*s %s\n", spec->name, 16 - (int)strlen(spec->name),
		       spec->argument ? spec->argument : "", help_of(command, spec));
	}
	printf("\nExamples:\n%s", command->examples);
	exit(EXIT_SUCCESS);
}

static int parse_level(const char *text, enum level *level)
{
	static const char *const names[] = {
		[PER_NODE] = "node", [PER_SOCKET] = "socket", [PER_CONTROLLER] = "controller",
		[PER_CHANNEL] = "channel", [PER_CORE] = "core", [PER_STEP] = "step",
	};

	for (*level = PER_NODE; *level <= PER_STEP; ++*level)
		if (streq(text, names[*level]))
			return 0;
	return fail("--per takes node, socket, controller, channel, core or step, not '%s'", text);
}

static int add_units(const char *text, struct unit_set **set)
{
	if (!*set)
		*set = zalloc(1, sizeof(**set));
	return parse_units(text, *set);
}

static void add_events(const char *text, struct options *options)
{
	char *earlier = options->events;

	options->events = earlier ? text_of("%s,%s", earlier, text) : text_of("%s", text);
	free(earlier);
}

static int set_format(struct options *options, enum format format)
{
	if (options->format != FORMAT_TABLE && options->format != format)
		return fail("give --csv or --json, not both");
	options->format = format;
	return 0;
}

/* By the name's last extension, not counting those such as .%r that follow it. */
static enum format format_by_name(const char *path)
{
	char *name = need(strdup(basename(path))), *dot;
	enum format format = FORMAT_TABLE;

	while ((dot = strrchr(name, '.')) && dot[1] == '%')
		*dot = '\0';
	if (dot && (!strcasecmp(dot, ".json") || !strcasecmp(dot, ".jsonl") || !strcasecmp(dot, ".ndjson")))
		format = FORMAT_JSON;
	else if (dot && !strcasecmp(dot, ".csv"))
		format = FORMAT_CSV;
	free(name);
	return format;
}

static int apply(int key, char *argument, struct options *options)
{
	switch (key) {
	case 'e':
		add_events(argument, options);
		break;
	case 'I':
		return parse_interval(argument, &options->interval_ns);
	case 'n':
		if (parse_number(argument, &options->count) || !options->count)
			return fail("-n takes a number of samples above 0, not '%s'", argument);
		break;
	case 'p':
		return add_units(argument, &options->cpus);
	case 'b':
		return add_units(argument, &options->boxes);
	case 'P':
		return parse_level(argument, &options->per);
	case 'C':
		return set_format(options, FORMAT_CSV);
	case 'J':
		return set_format(options, FORMAT_JSON);
	case 'o':
		options->output = argument;
		break;
	case 'T':
		options->textfile = argument;
		break;
	case 'B':
		options->bundle = argument;
		break;
	case 'G':
		options->plot = argument;
		break;
	case 'L':
		options->roofline = argument;
		break;
	case 'X':
		options->expect = argument;
		break;
	case 'M':
		options->multiplex = true;
		break;
	case 'E':
		options->list_events = true;
		break;
	case 'R':
		options->regions = true;
		break;
	case 'D':
		options->records = true;
		break;
	case 'q':
		options->quiet = true;
		break;
	default:
		*APPEND(options->words, options->nr_words) = argument;
	}
	return 0;
}

void options_parse(const struct command *command, int argc, char **argv, struct options *options)
{
	struct option longs[ARRAY_SIZE(specs) + 1] = { 0 }, *next_long = longs;
	char shorts[2 * sizeof(SHORT_KEYS) + 1] = { 0 }, *next_short = shorts;
	int key;

	/* "+" stops at a wrapped command's first word, so that its options stay its own. */
	*next_short++ = command->operands == TAKES_COMMAND ? '+' : '-';
	for (const struct option_spec *spec = specs; spec < specs + ARRAY_SIZE(specs); spec++) {
		if (!accepts(command, spec))
			continue;
		*next_long++ = (struct option){ spec->name, !!spec->argument, NULL, spec->key };
		if (strchr(SHORT_KEYS, spec->key)) {
			*next_short++ = spec->key;
			if (spec->argument)
				*next_short++ = ':';
		}
	}

	argv[0] = "pmcgate";	/* for getopt's messages */
	while ((key = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		if (key == 'h')
			help(command);
		if (key == '?')
			die("see 'pmcgate %s --help'", command->name);
		if (apply(key, optarg, options))
			die("%s", failure());
	}
	if (command->operands & TAKES_COMMAND)
		options->command = optind < argc ? argv + optind : NULL;
	else
		while (optind < argc)
			apply(WORD, argv[optind++], options);

	if (options->output && options->format == FORMAT_TABLE)
		options->format = format_by_name(options->output);
	if (options->per == PER_STEP && !streq(command->name, "report"))
		die("--per step is for 'pmcgate report'");
	if (options->nr_words && !(command->operands & TAKES_WORDS))
		die("%s takes no argument like '%s'; see 'pmcgate %s --help'", command->name,
		    options->words[0], command->name);
}
