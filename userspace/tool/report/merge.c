// SPDX-License-Identifier: MIT
#include "merge.h"

#define MAX_PLACES	4096	/* of a node */

static struct names nodes;
static struct names expected;	/* only names */
static bool steps_apart;

void merge_keep_steps_apart(void)
{
	steps_apart = true;
}

void merge_expect(const char *name)
{
	names_get(&expected, name, sizeof(char *));
}

const char *merge_missing_host(void)
{
	char **name;

	names_for_each(name, &expected)
		if (!hosts_find(*name))
			return *name;
	return NULL;
}

bool merge_any(void)
{
	return nodes.count;
}

/* @name has to outlast the node. */
static struct node *node_of(const struct step *step, const char *name)
{
	char *key = steps_apart && step ? text_of("%s\n%s", step->key, name) : NULL;
	struct node *node = names_get(&nodes, key ?: name, sizeof(*node));

	free(key);
	node->name = name;
	node->step = steps_apart ? step : NULL;
	return node;
}

struct node *merge_node(const struct origin *origin)
{
	origin->step->has_nodes = true;
	return node_of(origin->step, origin->member->host->name);
}

void merge_failure(struct node *node, const char *reason)
{
	if (reason && !node->failure)
		node->failure = need(strdup(reason));
}

static int span_of(const json_t *line, const struct row *row, struct span *span)
{
	static const char *const keys[NR_DIRECTIONS][2] = {
		{ "read_start", "read_end" }, { "write_start", "write_end" },
		{ "total_start", "total_end" },
	};

	if (result_hex(line, "load_id", &span->load_id) ||
	    result_uint(line, "generation", &span->end.generation) ||
	    result_uint(line, "start_ns", &span->start.time_ns) ||
	    result_uint(line, "end_ns", &span->end.time_ns))
		return -1;
	if (span->start.time_ns > span->end.time_ns)
		return fail("\"start_ns\" is after \"end_ns\"");
	for (enum direction direction = READS; direction <= BOTH; direction++) {
		uint64_t *start = &BYTES(&span->start, direction), *end = &BYTES(&span->end, direction);

		if (result_uint(line, keys[direction][0], start) ||
		    result_uint(line, keys[direction][1], end))
			return -1;
		if (*start > *end || (row->traffic.read_bytes != PMCGATE_NO_VALUE &&
				      *end - *start != BYTES(&row->traffic, direction)))
			return fail("\"%s\" is not \"%s\" less \"%s\"", bytes_names[direction],
				    keys[direction][1], keys[direction][0]);
	}
	return 0;
}

static struct track *track_of(struct node *node, const struct row *row)
{
	struct place place = row->place;

	for (size_t i = 0; i < node->nr_tracks; i++) {
		struct track *track = &node->tracks[i];

		if (!place_compare(&track->place, &place))
			return track;
		if (row->traffic.status == PMCGATE_HIDDEN || track->rows.traffic.status == PMCGATE_HIDDEN)
			continue;
		if (place_covers(track->place, place) || place_covers(place, track->place)) {
			set_failure("%s has other results with another --per; report them apart",
				    node->name);
			return NULL;
		}
	}
	if (node->nr_tracks == MAX_PLACES) {
		set_failure("%s has more than %d channels", node->name, MAX_PLACES);
		return NULL;
	}
	*APPEND(node->tracks, node->nr_tracks) = TRACK_AT(place);
	return &node->tracks[node->nr_tracks - 1];
}

int merge_parse_dram(const json_t *line, struct dram_line *dram)
{
	struct row *row = &dram->row;

	*dram = (struct dram_line){ .final = result_flag(line, "final") };
	if (result_place(line, &row->place) || result_volumes(line, row) ||
	    result_uint(line, "time_ns", &row->traffic.time_ns) ||
	    result_uint(line, "rows", &dram->nr_places) ||
	    (has_value(row->traffic.status) && span_of(line, row, &dram->span)))
		return -1;
	if (row->traffic.interval_ns >= row->traffic.time_ns)
		return fail("\"interval_ns\" reaches back before 1970");
	return 0;
}

int merge_dram(struct node *node, const struct dram_line *dram)
{
	struct track *track = track_of(node, &dram->row);

	if (!track)
		return -1;
	node->nr_places = dram->nr_places;
	if (dram->row.traffic.status == PMCGATE_UNCOUNTED && dram->final)
		track_add_stub(track, &dram->row.traffic);
	else
		track_add(track, &dram->row.traffic, &dram->span);
	return 0;
}

/* Whether a file was cut in the midst of a sample, or a rank gave up. */
static bool incomplete(const struct node *node)
{
	for (size_t i = 1; i < node->nr_tracks; i++)
		if (node->tracks[i].nr_rows != node->tracks[0].nr_rows)
			return true;
	return node->failure || node->nr_tracks < node->nr_places;
}

static void summarise(struct node *node, enum level per, struct summary **summaries, size_t *count)
{
	size_t nr_rows = node->nr_tracks;
	struct row *rows = zalloc(nr_rows, sizeof(*rows));
	size_t i = 0;

	node->first_summary = *count;
	/* A track starts with its place. */
	if (nr_rows)
		qsort(node->tracks, nr_rows, sizeof(*node->tracks), place_compare);
	for (size_t k = 0; k < nr_rows; k++)
		rows[k] = (struct row){ node->name, node->tracks[k].place, track_total(&node->tracks[k]) };
	do {
		struct place place = nr_rows ? place_at(rows[i].place, per) : WHOLE_NODE;
		struct summary *summary = APPEND(*summaries, *count);
		struct sum sum = { 0 };

		*summary = (struct summary){ .row = { .host = node->name, .place = place }, .node = node };
		for (; i < nr_rows; i++, summary->nr_tracks++) {
			struct pmcgate_traffic part = rows[i].traffic;
			struct place owner = place_at(rows[i].place, per);

			if (place_compare(&owner, &place))
				break;
			if (part.status == PMCGATE_ABSENT && !is_unpopulated(rows, nr_rows, i))
				part.status = PMCGATE_FAILED;
			sum_add(&sum, &part);
		}
		summary->row.traffic = sum_result(&sum);
		if (incomplete(node))
			traffic_degrade(&summary->row.traffic, PMCGATE_PARTIAL);
	} while (i < nr_rows);
	free(rows);
}

static void lose_in_step(struct node *node, const struct step *step, const char *reason)
{
	char *text = reason && step->name && !steps_apart ?
			     text_of("step %s: %s", step_label(step), reason) : NULL;

	merge_failure(node, text ?: reason);
	free(text);
}

/* A host that should be in @step. It gets a row even if it has no results at all. */
static void expect_member(const struct step *step, const char *name)
{
	const struct host *host = hosts_find(name);
	struct node *node;

	if (host && names_find(&step->members, host->name))
		return;
	node = node_of(step, host ? host->name : name);
	if (node->nr_tracks)
		lose_in_step(node, step, step->missing_ranks ?: "no results");
}

static void find_step_losses(const struct step *step)
{
	const struct member *member;
	char **name;

	names_for_each(member, &step->members) {
		struct node *node = node_of(step, member->host->name);

		merge_failure(node, member->host->loss);
		lose_in_step(node, step, member->loss);
		if (member->lacks_ranks)
			lose_in_step(node, step, step->missing_ranks);
		node->nr_unplaced += is_open_ended(step);
	}
	names_for_each(name, &step->expected)
		expect_member(step, *name);
	if (steps_apart)
		names_for_each(name, &expected)
			expect_member(step, *name);
}

/* Regions do not stand in for the results of run, but a job may have only regions. */
static void add_expected(void)
{
	bool only_regions = !nodes.count;
	char **name;

	names_for_each(name, &expected) {
		const struct host *host = hosts_find(*name);

		if (!host || !only_regions)
			node_of(NULL, host ? host->name : *name);
	}
}

static void find_losses(void)
{
	const struct step *step, *open_ended = NULL;
	size_t nr_open_ended = 0;
	struct node *node;

	names_for_each(step, &steps[FROM_RUN]) {
		if (!step->has_nodes)
			continue;
		find_step_losses(step);
		if (is_open_ended(step)) {
			open_ended = step;
			nr_open_ended++;
		}
	}
	if (steps_apart && nodes.count)
		return;
	names_for_each(node, &nodes)
		if (open_ended && node->nr_unplaced < nr_open_ended)
			lose_in_step(node, open_ended, open_ended->missing_ranks);
	add_expected();
}

struct summary *merge_summaries(enum level per, size_t *count)
{
	struct summary *summaries = NULL;
	struct node *node;

	find_losses();
	names_sort(&nodes);
	*count = 0;
	names_for_each(node, &nodes)
		summarise(node, per, &summaries, count);
	return summaries;
}

static void release_node(void *record)
{
	struct node *node = record;

	for (size_t i = 0; i < node->nr_tracks; i++)
		free(node->tracks[i].spans);
	free(node->tracks);
	free(node->failure);
}

void merge_free(void)
{
	names_free(&nodes, release_node);
	names_free(&expected, NULL);
	steps_apart = false;
}
