// SPDX-License-Identifier: MIT
#include "records.h"
#include "steps.h"

static bool wanted;
static size_t nr_printed;
static struct names unnumbered;	/* only names: the texts of those lines */

void records_begin(void)
{
	wanted = true;
}

bool records_wanted(void)
{
	return wanted;
}

void records_print(const json_t *line)
{
	char *text = need(json_dumps(line, JSON_COMPACT));

	puts(text);
	free(text);
	nr_printed++;
}

/* A copy may have been through jq, which reorders keys and keeps 53 bits of a number. */
static char *canonical_text(const json_t *line)
{
	json_t *copy = need(json_deep_copy(line)), *value;
	const char *key;
	char *text;

	json_object_foreach(copy, key, value)
		if (json_is_integer(value))
			json_object_set_new(copy, key, json_real(json_number_value(value)));
	text = need(json_dumps(copy, JSON_COMPACT | JSON_SORT_KEYS));
	json_decref(copy);
	return text;
}

void records_print_once(const json_t *line)
{
	size_t before = unnumbered.count;
	char *text = canonical_text(line);

	names_get(&unnumbered, text, sizeof(char *));
	free(text);
	if (unnumbered.count > before)
		records_print(line);
}

size_t records_end(void)
{
	const struct member *member;
	const struct step *step;

	for (enum source source = FROM_RUN; source < NR_SOURCES; source++) {
		names_for_each(step, &steps[source]) {
			if (step->missing_ranks)
				complain("step %s: %s", step_label(step), step->missing_ranks);
			names_for_each(member, &step->members)
				if (member->loss)
					complain("%s: %s", member->name, member->loss);
		}
	}
	names_free(&unnumbered, NULL);
	return nr_printed;
}
