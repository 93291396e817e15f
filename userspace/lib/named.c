// SPDX-License-Identifier: MIT
/* The core events as the user named them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../common/status.h"
#include "figures.h"
#include "named.h"

#define RAW_NAME_SIZE	sizeof("r0000:uk")

int pmcgate__named_find(const struct named_events *named, const char *name)
{
	for (size_t i = 0; i < named->count; i++)
		if (!strcasecmp(named->names[i], name))
			return (int)i;
	return -ENOENT;
}

/* The figure that @name stands for, with or without :u, :k or :uk; or NULL. */
static const struct figure *find_figure(const char *name)
{
	size_t length = strcspn(name, ":");
	const char *modes = name + length + !!name[length];

	if (name[length] && (!*modes || strlen(modes) > 2 || modes[strspn(modes, "uk")]))
		return NULL;
	for_each_figure(figure)
		if (figure->kind == FIGURE_FLOPS && !strncasecmp(figure->name, name, length) &&
		    !figure->name[length])
			return figure;
	return NULL;
}

/* The list that tells @sorts on the fewest counters, or NULL. */
static const struct flop_term *choose_terms(const struct flop_recipe *recipe, unsigned int sorts,
					    bool split_is_counted)
{
	bool split = pmcgate__flop_terms_tell(recipe->split, sorts);

	if (pmcgate__flop_terms_tell(recipe->merged, sorts) &&
	    !(split && split_is_counted && !recipe->merged_has_more))
		return recipe->merged;
	return split ? recipe->split : NULL;
}

int pmcgate__figure_refuse(const struct pmcgate_info *info, const char *name)
{
	const struct figure *figure = find_figure(name);
	bool is_haswell;

	if (!figure)
		return 0;
	if (!pmcgate__flop_recipe(info, &is_haswell) && is_haswell)
		return fail(-EOPNOTSUPP, "FLOPs cannot be counted on this CPU: Haswell has no events for them");
	if (!pmcgate__flop_recipe(info, NULL))
		return fail(-EOPNOTSUPP,
			    "FLOPs cannot be counted on this CPU: no events for them are known for %s family %u model %u",
			    info->vendor, info->family, info->model);
	return fail(-EOPNOTSUPP, "'%s' cannot be counted: this CPU's events do not tell %s; use 'flops'", name,
		    figure->sorts & SCALAR_FLOPS ? "double from single precision" :
						   "vector from scalar operations");
}

void pmcgate__figures_visit(const struct pmcgate_info *info, pmcgate_event_visitor *visit, void *context)
{
	const struct flop_recipe *recipe = pmcgate__flop_recipe(info, NULL);

	for_each_figure(figure)
		if (recipe && figure->kind == FIGURE_FLOPS && choose_terms(recipe, figure->sorts, false))
			visit(figure->name, figure->heading, context);
}

/* The index of @name among the counted events, to which it is added if it is new. */
static int count_event(struct event_list *list, const char *name)
{
	int index = pmcgate__events_find(list, name);

	if (index >= 0)
		return index;
	if (list->count == MAX_EVENTS)
		return fail(-E2BIG, "at most %d core events can be counted, with those that FLOPs need",
			    MAX_EVENTS);
	list->names[list->count] = name;
	return (int)list->count++;
}

static int add_term(struct event_list *list, struct named_event *event, const char *name, uint8_t weight)
{
	int index = count_event(list, name);

	if (index < 0)
		return index;
	event->terms[event->nr_terms].event = (uint8_t)index;
	event->terms[event->nr_terms++].weight = weight;
	return 0;
}

static int expand_one(const struct flop_recipe *recipe, struct event_list *list,
		      struct named_events *named, size_t index)
{
	const char *name = named->names[index];
	const struct figure *figure = recipe ? find_figure(name) : NULL;
	bool both = pmcgate__named_find(named, "flops-dp") >= 0 && pmcgate__named_find(named, "flops-sp") >= 0;
	const struct flop_term *term = figure ? choose_terms(recipe, figure->sorts, both) : NULL;
	struct named_event *event = &named->events[index];
	int err = 0;

	if (!term)
		return add_term(list, event, name, 1);
	event->overcounts = recipe->overcounts;
	for (; term->select && !err; term++) {
		char *raw = named->raw_names + list->count * RAW_NAME_SIZE;

		snprintf(raw, RAW_NAME_SIZE, "r%04x%s", term->select, strchrnul(name, ':'));
		if (term_is_among(term, figure->sorts))
			err = add_term(list, event, raw, term->weight);
	}
	return err;
}

/* The vector part of each figure that was named comes along where it takes no further counter. */
static void add_vector_parts(const struct flop_recipe *recipe, const struct event_list *list,
			     struct named_events *named)
{
	for_each_figure(share) {
		struct event_list trial = *list;
		size_t index = named->count;

		if (share->kind != FIGURE_RATIO || !find_figure(share->inputs[0]) || index == MAX_EVENTS ||
		    pmcgate__named_find(named, share->inputs[0]) >= 0 ||
		    pmcgate__named_find(named, share->inputs[1]) < 0)
			continue;
		named->names[index] = share->inputs[0];
		named->events[index] = (struct named_event){ 0 };
		if (!expand_one(recipe, &trial, named, index) && trial.count == list->count)
			named->count++;
	}
}

int pmcgate__named_expand(const struct pmcgate_info *info, struct event_list *list,
			  struct named_events *named)
{
	const struct flop_recipe *recipe = NULL;
	int err = 0;

	*named = (struct named_events){ .count = list->count };
	memcpy(named->names, list->names, sizeof(named->names));
	for (size_t i = 0; i < named->count && !recipe; i++)
		if (find_figure(named->names[i]))
			recipe = pmcgate__flop_recipe(info, NULL);
	if (recipe) {
		named->raw_names = calloc(MAX_EVENTS + 1, RAW_NAME_SIZE);
		if (!named->raw_names)
			return fail_memory();
	}
	list->count = 0;
	for (size_t i = 0; i < named->count && !err; i++)
		err = expand_one(recipe, list, named, i);
	if (recipe && !err)
		add_vector_parts(recipe, list, named);
	return err;
}

void pmcgate__named_add(struct pmcgate_count *sum, const struct named_event *event, size_t term,
			const struct pmcgate_count *count)
{
	if (!term)
		*sum = (struct pmcgate_count){
			.share = 1, .status = event->overcounts ? PMCGATE_ESTIMATE : PMCGATE_OK,
		};
	sum->status = worse(sum->status, count->status);
	sum->value = has_value(sum->status) ? sum->value + count->value * event->terms[term].weight :
					      PMCGATE_NO_VALUE;
	sum->share = count->share < sum->share ? count->share : sum->share;
	sum->time_ns = count->time_ns;
	sum->interval_ns = count->interval_ns;
}
