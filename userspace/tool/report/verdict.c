// SPDX-License-Identifier: MIT
#include <math.h>
#include <sys/param.h>

#include "../../common/text.h"
#include "../../lib/figures.h"
#include "../row.h"
#include "verdict.h"

/* A roof is the best of ideal loops. Real code that it limits reaches about this much of it, or more. */
#define BOUND_SHARE	0.6
/* Beyond this, the roof is not the one under which the program ran. */
#define ABOVE_SHARE	1.1
#define MAX_DECIMALS	6

static const char *const bound_names[] = {
	[MEMORY_BOUND] = "memory", [COMPUTE_BOUND] = "compute", [NEITHER_BOUND] = "neither",
};

static const char *const precision_names[NR_PRECISIONS] = { "double", "single" };

int decimals_for(double value)
{
	double limit = 99.95;
	int decimals = 0;

	for (; value > 0 && value < limit && decimals < MAX_DECIMALS; decimals++)
		limit /= 10;
	return decimals;
}

static int percent_decimals(double share)
{
	return share > 0 && share < 0.01;
}

static double ratio(struct summed count, double divisor)
{
	return has_value(count.status) && divisor > 0 ? (double)count.value / divisor : NAN;
}

/* "flops" does not tell the precision, but no double-precision code is faster than its roof. */
static enum precision precision_of(const struct point *point)
{
	if (streq(point->event, "flops-dp"))
		return DOUBLE;
	if (streq(point->event, "flops-sp"))
		return SINGLE;
	return point->flops_per_s > ABOVE_SHARE * point->peak.roofs.flops_per_s[DOUBLE] ? SINGLE : DOUBLE;
}

static char *share_text(double share, const char *whose, double peak, const char *unit)
{
	return text_of("%.*f%% of %s %.*f %s", percent_decimals(share), 100 * share, whose,
		       decimals_for(peak / GIGA), peak / GIGA, unit);
}

static char *verdict_text(const struct point *point)
{
	char *whose = point->nodes == 1 ? text_of("this node's") : text_of("these %zu nodes'", point->nodes);
	char *unit = text_of("GFLOP/s in %s precision", precision_names[point->precision]);
	char *memory = share_text(point->memory_share, whose, point->peak.roofs.bytes_per_s, "GB/s");
	char *compute = share_text(point->compute_share, point->bound == COMPUTE_BOUND ? whose :
				   point->nodes == 1 ? "its" : "their",
				   point->peak.roofs.flops_per_s[point->precision], unit);
	const char *estimate = point->status == PMCGATE_ESTIMATE ? " (estimate)" : "";
	const char *above = MAX(point->memory_share, point->compute_share) > ABOVE_SHARE ?
			    "; that is above the peak, so run 'pmcgate peak' again" : "";
	char *text;

	if (point->bound == NEITHER_BOUND)
		text = text_of("far from both roofs: %s, and %s%s", memory, compute, estimate);
	else
		text = text_of("%s-bound: %s%s%s", bound_names[point->bound],
			       point->bound == MEMORY_BOUND ? memory : compute, estimate, above);
	free(whose);
	free(unit);
	free(memory);
	free(compute);
	return text;
}

/* Why there is no ratio, for the caller to free; or NULL. */
static char *obstacle(const struct point *point)
{
	if (point->flops.status > PMCGATE_ESTIMATE)
		return text_of("its FLOPs are %s", pmcgate_status_name(point->flops.status));
	if (point->bytes.status > PMCGATE_ESTIMATE)
		return text_of("its DRAM traffic is %s", pmcgate_status_name(point->bytes.status));
	if (!point->elapsed_ns || !point->dram_ns)
		return text_of("it took no time");
	return point->no_ratio ? text_of("%s", point->no_ratio) : NULL;
}

void point_judge(struct point *point)
{
	const struct roofs *roofs = &point->peak.roofs;
	const char *name = point->subject.region ?: WHOLE_PROGRAM;
	char *reason = obstacle(point);

	point->name = point->subject.step ? text_of("%s %s", step_label(point->subject.step), name) : text_of("%s", name);
	point->status = worse(worse(point->flops.status, point->bytes.status), point->peak.status);
	point->bytes_per_s = ratio(point->bytes, (double)point->dram_ns / NS_PER_S);
	point->flops_per_s = ratio(point->flops, (double)point->elapsed_ns / NS_PER_S);
	/* Where only some processes tell their vector FLOPs, the share would be too low. */
	point->vector_share = point->vector_flops.status <= worse(point->flops.status, PMCGATE_ESTIMATE) ?
			      ratio(point->vector_flops, (double)point->flops.value) : NAN;
	point->flops_per_byte = reason ? NAN : ratio(point->flops, (double)point->bytes.value);
	point->memory_share = point->compute_share = NAN;
	point->bound = NO_VERDICT;
	if (reason || point->no_peak) {
		point->verdict = text_of("no verdict: %s", reason ?: point->no_peak);
		free(reason);
		return;
	}
	point->precision = precision_of(point);
	point->memory_share = point->bytes_per_s / roofs->bytes_per_s;
	point->compute_share = point->flops_per_s / roofs->flops_per_s[point->precision];
	if (MAX(point->memory_share, point->compute_share) < BOUND_SHARE)
		point->bound = NEITHER_BOUND;
	else
		point->bound = point->memory_share >= point->compute_share ? MEMORY_BOUND : COMPUTE_BOUND;
	point->verdict = verdict_text(point);
}

void point_free(struct point *point)
{
	free(point->no_ratio);
	free(point->no_peak);
	free(point->name);
	free(point->verdict);
}

static void out_significant(struct out *out, const char *name, double value)
{
	out_real(out, name, value, decimals_for(value));
}

static void out_percent(struct out *out, const char *name, double share)
{
	char *text = isnan(share) ? text_of("-") : text_of("%.*f%%", percent_decimals(share), 100 * share);

	out_raw(out, name, text);
	free(text);
}

static void out_table_row(struct out *out, const struct point *point)
{
	out_text(out, "region", point->name);
	out_real(out, "seconds", (double)point->elapsed_ns / NS_PER_S, 3);
	out_significant(out, "GB/s", point->bytes_per_s / GIGA);
	out_significant(out, "GFLOP/s", point->flops_per_s / GIGA);
	out_significant(out, "FLOPs/byte", point->flops_per_byte);
	out_percent(out, "vector", point->vector_share);
	out_percent(out, "of peak GB/s", point->memory_share);
	out_percent(out, "of peak GFLOP/s", point->compute_share);
	out_text(out, "status", pmcgate_status_name(point->status));
}

static void out_record(struct out *out, const struct point *point)
{
	const struct roofs *roofs = &point->peak.roofs;
	bool judged = point->bound != NO_VERDICT;

	result_begin(out, "roofline");
	out_text(out, "region", point->subject.region);
	out_uint(out, "nodes", point->nodes);
	out_uint(out, "elapsed_ns", point->elapsed_ns);
	out_sum(out, "total_bytes", point->bytes.value);
	out_sum(out, "flops", point->flops.value);
	out_real(out, "bytes_per_s", point->bytes_per_s, 0);
	out_real(out, "flops_per_s", point->flops_per_s, 0);
	out_real(out, "flops_per_byte", point->flops_per_byte, PER_BYTE_DECIMALS);
	out_real(out, "vector_share", point->vector_share, RATIO_DECIMALS);
	out_real(out, "peak_bytes_per_s", judged ? roofs->bytes_per_s : NAN, 0);
	out_real(out, "peak_flops_per_s", judged ? roofs->flops_per_s[point->precision] : NAN, 0);
	out_text(out, "precision", judged ? precision_names[point->precision] : NULL);
	out_real(out, "memory_share", point->memory_share, RATIO_DECIMALS);
	out_real(out, "compute_share", point->compute_share, RATIO_DECIMALS);
	out_text(out, "bound", bound_names[point->bound]);
	out_text(out, "verdict", point->verdict);
	out_text(out, "status", pmcgate_status_name(point->status));
	if (point->subject.step)
		step_out(out, point->subject.step);
}

void points_out(struct out *out, const struct point *points, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		(out->format == FORMAT_TABLE ? out_table_row : out_record)(out, &points[i]);
		out_end_row(out);
	}
	out_finish(out);
	if (out->format != FORMAT_TABLE || !count)
		return;
	fputc('\n', out->file);
	for (size_t i = 0; i < count; i++) {
		if (count > 1 || points[i].subject.region) {
			put_escaped(points[i].name, ' ', 0x100, out->file);
			fputs(": ", out->file);
		}
		put_escaped(points[i].verdict, ' ', 0x100, out->file);
		fputc('\n', out->file);
	}
	out_finish(out);
}
