/* SPDX-License-Identifier: MIT */
/* What some CPUs of a node can reach, and its line of JSON. */
#ifndef TOOL_PEAK_ROOFS_H
#define TOOL_PEAK_ROOFS_H

#include <jansson.h>
#include <pmcgate.h>

#include "../out.h"
#include "kernels.h"

#define GIGA 1e9
#define ONE_PEAK_A_NODE \
	"run one 'pmcgate peak' on each node first, as with 'srun --ntasks-per-node=1 --whole --cpu-bind=none pmcgate peak'"

struct roofs {
	double bytes_per_s;
	double flops_per_s[NR_PRECISIONS];
};

struct peak {
	uint32_t cpus;
	uint32_t cores;
	struct roofs roofs;
	enum pmcgate_status status;	/* ok or estimate */
};

/* The cells of a "peak" line, in CSV or JSON. */
void peak_out(struct out *out, const struct peak *peak);
/* The reverse. Returns 0, or -1 with failure(). */
int peak_parse(const json_t *line, struct peak *peak);

#endif
