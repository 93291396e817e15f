// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "commands.h"
#include "process.h"
#include "show.h"

#define CLEAR_SCREEN "\033[H\033[J"

static int watch(struct measure *measure, struct show *show, const struct options *options)
{
	uint64_t interval_ns = options->interval_ns ? options->interval_ns : NS_PER_S;
	uint64_t deadline = now_ns();

	if (measure_start(measure))
		return -1;
	for (uint64_t done = 0; !options->count || done < options->count; done++) {
		int stop;

		deadline = next_deadline(deadline, interval_ns);
		stop = measure_wait(measure, deadline);
		/* The interval that a signal cuts short is printed too, so that the rows add up. */
		if (stop < 0 || measure_sample(measure))
			return -1;
		if (show->bars && !options->count) {
			fputs(CLEAR_SCREEN, stdout);
			show->explained = 0;
		}
		if (show_sample(show, PMCGATE_LAST))
			return -1;
		if (stop)
			break;
	}
	return 0;
}

int cmd_watch(const struct options *options)
{
	static char buffer[OUT_BUFFER_SIZE];
	struct out out = out_to_stdout(options->format);
	const char *terminal = getenv("TERM");
	struct measure measure;
	struct show show;

	measure_check_options(options);
	stop_signals_hold();
	if (measure_open(&measure, options))
		die("%s", failure());
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	show_init(&show, &measure, &out, options->per);
	show.bars = out.format == FORMAT_TABLE && isatty(STDOUT_FILENO) &&
		    !(terminal && streq(terminal, "dumb"));

	if (watch(&measure, &show, options) && !out_reader_gone())
		die("%s", failure());
	out_finish(&out);
	show_free(&show);
	measure_close(&measure);
	return EXIT_SUCCESS;
}
