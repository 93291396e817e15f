// SPDX-License-Identifier: MIT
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

struct pmcgate_count total_count(const struct totals *totals, const struct total *total)
{
	enum pmcgate_status status = total ? total->status : PMCGATE_UNCOUNTED;

	if (total && (totals->lacking || total->processes < totals->processes))
		status = worse(status, PMCGATE_PARTIAL);
	return (struct pmcgate_count){
		.value = total && has_value(status) ? total->value : PMCGATE_NO_VALUE, .share = 1, .status = status,
	};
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

	for (size_t i = 0; i < count; i++) {
		const struct total *total = totals->events.records[i];

		names[i] = total->name;
		counts[i] = total_count(totals, total);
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
