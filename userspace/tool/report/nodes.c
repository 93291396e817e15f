// SPDX-License-Identifier: MIT
#include <math.h>
#include <sys/param.h>

#include "nodes.h"

/* An outlier is this many robust standard deviations, and this share, away from the median. */
#define OUTLIER_DEVIATIONS	3
#define OUTLIER_SHARE		0.1
#define DEVIATIONS_PER_MAD	1.4826
#define MIN_FOR_OUTLIERS	3

enum statistic { MINIMUM, MEDIAN, MAXIMUM, SUM, NR_STATISTICS };

struct statistics {
	double rates[NR_STATISTICS][NR_DIRECTIONS];	/* MB/s; NAN if no row has one */
	size_t count;					/* of the rows that are whole */
};

/* Sorts the values. */
static double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_reals);
	return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

/* NAN unless the row is whole: a partial one would pass for a slow node. */
static double whole_rate(const struct row *row, enum direction direction)
{
	double rates[NR_DIRECTIONS];

	row_rates(row, rates);
	return row->traffic.status < PMCGATE_PARTIAL && isfinite(rates[direction]) ? rates[direction] : NAN;
}

static struct statistics analyse(struct summary *summaries, size_t count)
{
	double *values = zalloc(count, sizeof(*values)), median, limit;
	struct statistics statistics;
	size_t n = 0;

	for (enum direction direction = READS; direction <= BOTH; direction++) {
		double sum = 0;

		n = 0;
		for (size_t i = 0; i < count; i++) {
			values[n] = whole_rate(&summaries[i].row, direction);
			if (!isnan(values[n]))
				sum += values[n++];
			else if (!isnan(whole_rate(&summaries[i].row, BOTH)))
				sum = NAN;
		}
		statistics.rates[MEDIAN][direction] = median_of(values, n);
		statistics.rates[MINIMUM][direction] = n ? values[0] : NAN;
		statistics.rates[MAXIMUM][direction] = n ? values[n - 1] : NAN;
		statistics.rates[SUM][direction] = n ? sum : NAN;
	}
	statistics.count = n;

	median = statistics.rates[MEDIAN][BOTH];
	for (size_t i = 0; i < n; i++)
		values[i] = fabs(values[i] - median);
	limit = MAX(OUTLIER_DEVIATIONS * DEVIATIONS_PER_MAD * median_of(values, n),
		    OUTLIER_SHARE * median);
	for (size_t i = 0; n >= MIN_FOR_OUTLIERS && i < count; i++) {
		double distance = whole_rate(&summaries[i].row, BOTH) - median;

		summaries[i].outlier = (distance > limit) - (distance < -limit);
	}
	free(values);
	return statistics;
}

static const char *outlier_name(const struct summary *summary)
{
	return !summary->outlier ? NULL : summary->outlier > 0 ? "high" : "low";
}

static void out_summary(struct out *out, const struct summary *summary, bool split, bool sockets)
{
	const struct step *step = summary->node->step;
	const struct row *row = &summary->row;
	double rates[NR_DIRECTIONS];

	result_begin(out, "node");
	if (out->format == FORMAT_TABLE) {
		row_rates(row, rates);
		if (step)
			out_text(out, "step", step_label(step));
		out_text(out, "host", row->host);
		if (sockets)
			out_index(out, "socket", row->place.socket);
		out_real(out, "seconds", row->traffic.time_ns ? (double)row->traffic.interval_ns / NS_PER_S : NAN,
			 3);
		row_out_volumes(out, row, split);
		out_real(out, "total MB/s", rates[BOTH], 1);
		out_text(out, "status", row_status(row));
	} else {
		row_out(out, row, !split);
		if (step)
			step_out(out, step);
	}
	if (out->format == FORMAT_JSON) {
		out_text(out, "outlier", outlier_name(summary));
		out_text(out, "reason", summary->node->failure);
	}
	out_end_row(out);
}

/* Why there may be nodes that have no row, or NULL. */
static const char *unplaced_loss(const struct step *only)
{
	const struct step *step;

	if (only)
		return is_open_ended(only) ? only->missing_ranks : hosts_unplaced_loss();
	names_for_each(step, &steps[FROM_RUN])
		if (is_open_ended(step))
			return step->missing_ranks;
	return hosts_unplaced_loss();
}

static void out_statistics(struct out *out, const struct statistics *statistics, size_t count,
			   const struct step *step, bool split)
{
	static const char *const names[] = { "minimum", "median", "maximum", "sum" };
	static const char *const keys[] = { "read_mb_s", "write_mb_s", "total_mb_s" };
	const char *loss = unplaced_loss(step);
	char *heading = text_of("over %zu of %zu%s", statistics->count, count, loss ? " or more" : "");

	for (enum statistic which = MINIMUM; which < NR_STATISTICS; which++) {
		result_begin(out, "statistic");
		if (out->format == FORMAT_TABLE) {
			out_text(out, heading, names[which]);
			row_out_rates(out, statistics->rates[which], split);
		} else {
			out_text(out, "statistic", names[which]);
			for (enum direction direction = READS; direction <= BOTH; direction++)
				out_real(out, keys[direction], statistics->rates[which][direction],
					 3);
			out_uint(out, "over", statistics->count);
			out_uint(out, "of", count);
			if (loss) {
				out_text(out, "status", pmcgate_status_name(PMCGATE_PARTIAL));
				out_text(out, "reason", loss);
			}
			if (step)
				step_out(out, step);
		}
		out_end_row(out);
	}
	out_finish(out);
	free(heading);
}

/* So that nobody has to search a thousand rows for them. */
static void out_exceptions(struct out *out, const struct summary *summaries, size_t count)
{
	const char *loss = unplaced_loss(summaries->node->step);

	for (const struct summary *summary = summaries; summary < summaries + count; summary++) {
		const struct row *row = &summary->row;
		char *name;

		if (!summary->outlier && row->traffic.status < PMCGATE_PARTIAL)
			continue;
		name = row->place.socket < 0 ? text_of("%s", row->host) :
					       text_of("%s %s", row->host, place_name(row->place));
		out_text(out, "look at", name);
		out_text(out, "because", summary->outlier ? "outlying" : row_status(row));
		out_text(out, "detail",
			 summary->outlier ? outlier_name(summary) : summary->node->failure);
		out_end_row(out);
		free(name);
	}
	if (loss) {
		out_text(out, "look at", "the sum");
		out_text(out, "because", pmcgate_status_name(PMCGATE_PARTIAL));
		out_text(out, "detail", loss);
		out_end_row(out);
	}
	if (out->used)
		fputc('\n', out->file);
	out_finish(out);
}

/* The rows of one step, or of all if they are not kept apart. */
static void out_group(struct out *out, struct summary *summaries, size_t count, bool split,
		      bool sockets)
{
	struct statistics statistics = analyse(summaries, count);

	for (size_t i = 0; i < count; i++)
		out_summary(out, &summaries[i], split, sockets);
	if (out->format == FORMAT_CSV)
		return;
	out_finish(out);
	if (out->format == FORMAT_TABLE)
		fputc('\n', out->file);
	out_statistics(out, &statistics, count, summaries->node->step, split);
	if (out->format == FORMAT_TABLE)
		out_exceptions(out, summaries, count);
}

void nodes_out(struct out *out, struct summary *summaries, size_t count, bool sockets)
{
	bool split = true;

	for (size_t i = 0; i < count; i++)
		if (has_value(summaries[i].row.traffic.status) &&
		    summaries[i].row.traffic.read_bytes == PMCGATE_NO_VALUE)
			split = false;
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && summaries[end].node->step == summaries[first].node->step)
			end++;
		if (first && out->format == FORMAT_TABLE)
			fputc('\n', out->file);
		out_group(out, summaries + first, end - first, split, sockets);
	}
	out_finish(out);
	if (out->format == FORMAT_CSV && unplaced_loss(NULL))
		complain("nodes may be lacking: %s", unplaced_loss(NULL));
}
