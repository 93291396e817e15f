// SPDX-License-Identifier: MIT
#include <math.h>
#include <sys/param.h>

#include "totals.h"

void totals_add(struct totals *totals, const char *event, const struct worker *worker, struct amount amount,
		enum pmcgate_status status)
{
	struct total *total = names_get(&totals->events, event, sizeof(*total));

	if (has_value(status))
		total->value += amount.value;
	else
		amount.value = PMCGATE_NO_VALUE;
	total->processes++;
	total->status = worse(total->status, status);
	imbalance_add(&total->imbalance, worker, amount);
}

struct summed total_count(const struct totals *totals, const struct total *total)
{
	enum pmcgate_status status = total ? total->status : PMCGATE_UNCOUNTED;

	if (total && (totals->lacking || total->processes < totals->processes))
		status = worse(status, PMCGATE_PARTIAL);
	return (struct summed){ total && has_value(status) ? total->value : NAN, status };
}

const struct total *totals_find(const struct totals *totals, const char *event)
{
	const struct total *total;

	names_for_each(total, &totals->events)
		if (!strcasecmp(total->name, event))
			return total;
	return NULL;
}

void totals_visit_ratios(const struct totals *totals, ratio_visitor *visit, void *context)
{
	size_t count = totals->events.count;
	struct pmcgate_count *counts = zalloc(count, sizeof(*counts));
	const char **names = zalloc(count, sizeof(*names));
	const struct measured measured = { .names = names, .counts = counts, .count = count };
	const struct total *total;
	long double scale = 1;

	/* A ratio stays the same if all counts are scaled down to fit. */
	names_for_each(total, &totals->events)
		scale = MAX(scale, total->value / INT64_MAX);
	for (size_t i = 0; i < count; i++) {
		struct summed sum;

		total = totals->events.records[i];
		sum = total_count(totals, total);
		names[i] = total->name;
		counts[i] = (struct pmcgate_count){
			.value = isnan(sum.value) ? PMCGATE_NO_VALUE : (uint64_t)(sum.value / scale),
			.share = 1, .status = sum.status,
		};
	}
	for_each_figure(figure) {
		struct figure_value value;

		if (figure->kind == FIGURE_RATIO && pmcgate__figure_of(figure, &measured, &value))
			visit(figure->name, value, context);
	}
	free(names);
	free(counts);
}

void totals_out_imbalance(struct out *out, struct subject subject, const struct totals *totals)
{
	const struct total *total;

	names_for_each(total, &totals->events)
		imbalance_out(out, subject, total->name, &total->imbalance, total_count(totals, total).status);
}
