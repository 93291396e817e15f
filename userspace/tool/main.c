// SPDX-License-Identifier: MIT
#include <pmcgate.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "commands.h"
#include "process.h"

static const struct command commands[] = {
	{
		"watch", cmd_watch, "eMInpPCJ", TAKES_NOTHING, "[OPTION...]",
		"show DRAM bandwidth or core events live",
		"  pmcgate watch --per channel\n"
		"  pmcgate watch -I 100ms -n 600 --csv > minute.csv\n"
		"  pmcgate watch -e dram-reads-local,dram-reads-remote --per core\n",
	}, {
		"run", cmd_run, "eMIopPCJ", TAKES_COMMAND, "[OPTION...] [--] COMMAND...",
		"measure while a command runs, and report on standard error",
		"  pmcgate run -- ./app input.dat\n"
		"  pmcgate run -e cycles,instructions,dram --per core -- ./app\n"
		"  srun pmcgate run -I 1s -o out.%j/%h.%r.json -- ./app\n",
	}, {
		"roofline", cmd_roofline, "eoCJ", TAKES_COMMAND, "[OPTION...] [--] COMMAND...",
		"say whether memory or arithmetic limits a command and each of its regions",
		"  pmcgate roofline -- ./app\n"
		"  srun pmcgate roofline -o out.%j/%h.%r.json -- ./app\n",
	}, {
		"peak", cmd_peak, "CJ", TAKES_NOTHING, "[OPTION...]",
		"measure and keep the DRAM bandwidth and FLOP/s that these CPUs can reach",
		"  pmcgate peak\n"
		"  srun --ntasks-per-node=1 --whole --cpu-bind=none pmcgate peak\n",
	}, {
		"report", cmd_report, "PGLXRDCJ", TAKES_WORDS, "[OPTION...] PATH...",
		"merge the JSON results of many ranks and nodes",
		"  pmcgate report out.4711\n"
		"  pmcgate report --per socket --plot job.svg out.4711\n"
		"  pmcgate report --roofline roofline.svg out.4711\n",
	}, {
		"export", cmd_export, "TeMIn", TAKES_NOTHING, "--textfile FILE [OPTION...]",
		"keep Prometheus counters in a file for node_exporter",
		"  pmcgate export --textfile /var/lib/prometheus/node-exporter/pmcgate.prom\n"
		"  pmcgate export --textfile node.prom -e flops,instructions\n",
	}, {
		"list", cmd_list, "EpbCJ", TAKES_WORDS, "[OPTION...] [WORD...]",
		"list the registers or events that contain every WORD",
		"  pmcgate list\n"
		"  pmcgate list --events l2 miss\n",
	}, {
		"read", cmd_read, "pbCJ", TAKES_WORDS, "[OPTION...] REGISTER...",
		"read registers by name, address or range, in one batch",
		"  pmcgate read -p 0-3 PMC0 0x38f\n"
		"  pmcgate read 0x186-0x189\n",
	}, {
		"write", cmd_write, "pb", TAKES_WORDS | TAKES_COMMAND,
		"[OPTION...] REGISTER=VALUE... -- COMMAND...",
		"hold values in registers while a command runs",
		"  pmcgate write -p 2 0x189=0x4100c0 PMC3=0 -- \\\n"
		"      sh -c 'taskset -c 2 ./app; pmcgate read -p 2 PMC3'\n",
	}, {
		"check", cmd_check, "BqJ", TAKES_NOTHING, "[OPTION...]",
		"say what works on this node, what does not, and the fix",
		"  pmcgate check\n"
		"  pmcgate check --quiet || echo unhealthy\n"
		"  pmcgate check --bundle node.json\n",
	}, {
		"verify", cmd_verify, "CJ", TAKES_NOTHING, "[OPTION...]",
		"stream a known volume on each socket and compare the counters",
		"  srun --exclusive pmcgate verify\n",
	}, {
		"status", cmd_status, "CJ", TAKES_NOTHING, "[OPTION...]",
		"show who holds which counters",
		"  pmcgate status\n",
	}, {
		"revoke", cmd_revoke, "", TAKES_WORDS, "USER",
		"end the access that a user's processes have (root)",
		"  sudo pmcgate revoke alice\n",
	}, {
		"reclaim", cmd_reclaim, "", TAKES_NOTHING, "",
		"stop counters that a dead tool left enabled (root)",
		"  sudo pmcgate reclaim\n",
	},
};

static void overview(void)
{
	puts("Usage: pmcgate [COMMAND] [OPTION...]\n\n"
	     "Measure DRAM bandwidth and read performance counters without root.\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-8s %s\n", commands[i].name, commands[i].summary);
	puts("\nExamples:\n"
	     "  pmcgate                                      the same as 'pmcgate watch'\n"
	     "  pmcgate run -- ./app                         bytes read and written while it runs\n"
	     "  pmcgate run -e cycles,instructions -- ./app  core events\n"
	     "  pmcgate roofline -- ./app                    is it memory-bound?\n"
	     "  pmcgate check                                when something does not work\n\n"
	     "See 'pmcgate COMMAND --help', 'pmcgate --version' and 'man pmcgate'.");
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (streq(name, commands[i].name))
			return &commands[i];
	die("'%s' is not a command; see 'pmcgate --help', or measure a program with 'pmcgate run -- %s'",
	    name, name);
}

/* Plain text is not checked where it is printed. Rows are, and have been reported. */
static void check_stdout(void)
{
	if (__fpending(stdout) && fflush(stdout) && errno != EPIPE) {
		complain("cannot write to standard output: %s", strerror(errno));
		_exit(EXIT_TOOL);
	}
}

int main(int argc, char **argv)
{
	static struct options options;
	const struct command *command = &commands[0];
	const char *first = argc > 1 ? argv[1] : "-";

	signals_init();
	atexit(check_stdout);

	if (streq(first, "--version") || streq(first, "-V")) {
		print_versions();
		return EXIT_SUCCESS;
	}
	if (streq(first, "help") && argc > 2)
		options_parse(find_command(argv[2]), 2, (char *[]){ argv[2], "-h", NULL },
			      &options);
	if (streq(first, "help") || streq(first, "--help") || streq(first, "-h")) {
		overview();
		return EXIT_SUCCESS;
	}
	if (*first != '-') {
		command = find_command(first);
		argc--;
		argv++;
	}
	options_parse(command, argc, argv, &options);
	return command->run(&options);
}
