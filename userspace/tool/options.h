/* SPDX-License-Identifier: MIT */
/* The command line. */
#ifndef TOOL_OPTIONS_H
#define TOOL_OPTIONS_H

#include "out.h"
#include "parse.h"

enum level {
	PER_DEFAULT,
	PER_NODE,
	PER_SOCKET,
	PER_CONTROLLER,
	PER_CHANNEL,
	PER_CORE,
	PER_STEP,
};

struct options {
	enum format format;
	enum level per;
	uint64_t interval_ns;		/* 0 if not given */
	uint64_t count;			/* 0 for no end */
	struct unit_set *cpus;		/* NULL if not given */
	struct unit_set *boxes;		/* likewise */
	char *events;			/* every -e, joined by commas; NULL if there is none */
	const char *output;
	const char *textfile;
	const char *bundle;
	const char *plot;
	const char *roofline;
	const char *expect;
	bool multiplex;
	bool list_events;
	bool regions;
	bool records;
	bool quiet;

	char **words;			/* the arguments that are not options */
	size_t nr_words;
	char **command;			/* the one to wrap, or NULL */
};

enum operands {
	TAKES_NOTHING = 0,
	TAKES_WORDS = 1 << 0,
	TAKES_COMMAND = 1 << 1,
};

struct command {
	const char *name;
	int (*run)(const struct options *options);
	const char *accepts;		/* the keys of its options */
	enum operands operands;
	const char *synopsis;
	const char *summary;
	const char *examples;
};

/* Exits after --help, and on bad usage. @argv starts with the command's name. */
void options_parse(const struct command *command, int argc, char **argv, struct options *options);

#endif
