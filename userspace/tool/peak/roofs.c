// SPDX-License-Identifier: MIT
#include "../parse.h"
#include "roofs.h"

/* Far above any node, and low enough that no sum or product of rates overflows. */
#define MAX_RATE	1e18

static const char *const flops_keys[NR_PRECISIONS] = { "flops_dp_per_s", "flops_sp_per_s" };

void peak_out(struct out *out, const struct peak *peak)
{
	out_uint(out, "cpus", peak->cpus);
	out_uint(out, "cores", peak->cores);
	out_real(out, "bytes_per_s", peak->roofs.bytes_per_s, 0);
	for (enum precision precision = DOUBLE; precision < NR_PRECISIONS; precision++)
		out_real(out, flops_keys[precision], peak->roofs.flops_per_s[precision], 0);
	out_text(out, "status", pmcgate_status_name(peak->status));
}

static int parse_positive(const json_t *line, const char *key, double most, double *value)
{
	*value = json_number_value(json_object_get(line, key));
	return *value >= 1 && *value <= most ? 0 : fail("\"%s\" is missing or out of range", key);
}

int peak_parse(const json_t *line, struct peak *peak)
{
	const char *status = json_string_value(json_object_get(line, "status")) ?: "";
	struct roofs *roofs = &peak->roofs;
	double cpus, cores;

	if (parse_positive(line, "cpus", MAX_UNITS, &cpus) || parse_positive(line, "cores", cpus, &cores) ||
	    parse_positive(line, "bytes_per_s", MAX_RATE, &roofs->bytes_per_s) ||
	    parse_positive(line, flops_keys[DOUBLE], MAX_RATE, &roofs->flops_per_s[DOUBLE]) ||
	    parse_positive(line, flops_keys[SINGLE], MAX_RATE, &roofs->flops_per_s[SINGLE]))
		return -1;
	peak->cpus = (uint32_t)cpus;
	peak->cores = (uint32_t)cores;
	for (peak->status = PMCGATE_OK; peak->status <= PMCGATE_ESTIMATE; peak->status++)
		if (streq(status, pmcgate_status_name(peak->status)))
			return 0;
	return fail("a peak's \"status\" is ok or estimate");
}
