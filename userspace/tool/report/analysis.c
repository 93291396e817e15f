// SPDX-License-Identifier: MIT
#include "analysis.h"
#include "programs.h"
#include "regions.h"

struct points analysis_points(const struct summary *summaries, size_t count)
{
	struct points points = { 0 };

	programs_add_points(&points, summaries, count);
	regions_add_points(&points);
	for (size_t i = 0; i < points.count; i++)
		point_judge(&points.points[i]);
	return points;
}

void analysis_out_imbalance(struct out *out)
{
	programs_out_imbalance(out, regions_show_steps());
	regions_out_imbalance(out);
	if (out->used && out->format == FORMAT_TABLE)
		fputc('\n', out->file);
	out_finish(out);
}
