// SPDX-License-Identifier: MIT
/* pmcgate check: what works on this node, what does not, and the fix. */
#include "../commands.h"
#include "check.h"

static void check_cpu(const struct pmcgate_info *info)
{
	say("CPU", info->whitelist[0] ? GOOD : NOTE, NULL, "%s (%s family %u model %u)",
	    info->whitelist[0] ? info->whitelist : "unknown", info->vendor, info->family,
	    info->model);
}

int cmd_check(const struct options *options)
{
	static struct node node;
	struct out out = out_to_stdout(options->format);
	/* A health check runs beside jobs, and so leaves their CPUs alone. */
	bool faults_only = options->quiet && !options->bundle;
	struct pmcgate *gate = check_module(faults_only);

	if (gate) {
		check_cpu(pmcgate_get_info(gate));
		inventory_load(&node.inventory, gate);
		check_dram(&node);
		if (!faults_only)
			check_core(&node);
	}

	/* A bundle on standard output stands alone there. */
	if (!options->bundle || !streq(options->bundle, "-")) {
		print_findings(&out, options->quiet);
		if (options->format == FORMAT_JSON && !options->quiet)
			print_boxes(&out, &node);
		out_finish(&out);
	}
	if (options->bundle)
		write_bundle(&node, options->bundle);
	measure_close(&node.dram);
	return found_fault() ? EXIT_TOOL : EXIT_SUCCESS;
}
