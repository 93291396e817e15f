// SPDX-License-Identifier: MIT
#include "merge.h"

#define MAX_PLACES	4096	/* of a node */

struct names nodes;

/* Records that are only a name. */
static struct names expected, heard_from, region_hosts, host_lists;
static struct names nameless_losses;	/* paths of files that were lost before they named a host */

static struct {
	const char *path;
	size_t number;
	bool named_a_node;
} current;

void merge_expect(const char *name)
{
	names_get(&expected, name, sizeof(char *));
}

static void add_host(struct names *hosts, const char *name)
{
	char *short_name = need(strndup(name, strcspn(name, ".")));

	names_get(hosts, name, sizeof(char *));
	names_get(hosts, short_name, sizeof(char *));
	free(short_name);
}

void merge_region_host(const char *name)
{
	add_host(&region_hosts, name);
}

static int node_of(const json_t *line, struct node **node)
{
	const char *slurm_node = json_string_value(json_object_get(line, "slurm_node"));
	const char *slurm_nodes = json_string_value(json_object_get(line, "slurm_nodes"));
	const char *host;

	if (result_text(line, "host", &host))
		return -1;
	if (slurm_node && slurm_nodes) {
		add_host(&heard_from, slurm_node);
		if (!names_find(&host_lists, slurm_nodes) && parse_hosts(slurm_nodes, merge_expect))
			return -1;
		names_get(&host_lists, slurm_nodes, sizeof(char *));
	}
	*node = names_find(&nodes, host);
	if (!*node) {
		add_host(&heard_from, host);
		*node = names_get(&nodes, host, sizeof(**node));
	}
	if ((*node)->file != current.number && current.path)
		(*node)->in_paths |= !!strstr(current.path, host);
	(*node)->file = current.number;
	current.named_a_node = true;
	return 0;
}

static void lose(struct node *node, const char *reason)
{
	if (!node->failure)
		node->failure = need(strdup(reason));
}

void merge_begin_file(const char *path)
{
	current.path = path;
	current.number++;
	current.named_a_node = false;
}

void merge_end_file(enum file_state state)
{
	if (state != FILE_WHOLE && !current.named_a_node)
		names_get(&nameless_losses, current.path, sizeof(char *));
	for (size_t i = 0; state != FILE_WHOLE && i < nodes.count; i++)
		if (((struct node *)nodes.records[i])->file == current.number)
			lose(nodes.records[i], state == FILE_CUT ? "a file is cut short" : "a file is damaged");
	current.path = NULL;
}

static void find_losses(struct node *node)
{
	if (node->nr_running)
		lose(node, "a run was killed, or has not ended");
	/* Where files are not named for their hosts, a lost one could be anybody's. */
	for (size_t i = 0; i < nameless_losses.count; i++)
		if (!node->in_paths || strstr(*(char **)nameless_losses.records[i], node->name))
			lose(node, "a file that may be this node's is empty or unreadable");
}

static void follow_run(struct node *node, const json_t *line)
{
	uint64_t pid;
	size_t i = 0;

	if (!json_object_get(line, "pid") || result_uint(line, "pid", &pid))
		return;
	while (i < node->nr_running && node->running[i] != pid)
		i++;
	if (i == node->nr_running)
		*APPEND(node->running, node->nr_running) = pid;
	if (json_is_true(json_object_get(line, "final")))
		node->running[i] = node->running[--node->nr_running];
}

int merge_start(const json_t *line)
{
	struct node *node;

	if (node_of(line, &node))
		return -1;
	follow_run(node, line);
	return 0;
}

int merge_failure(const json_t *line)
{
	const char *reason;
	struct node *node;

	if (result_text(line, "reason", &reason) || node_of(line, &node))
		return -1;
	lose(node, reason);
	return 0;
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

int merge_dram(const json_t *line, struct row *row)
{
	struct span span = { 0 };
	struct track *track;
	struct node *node;
	uint64_t nr_places;

	if (result_place(line, &row->place) || result_volumes(line, row) ||
	    result_uint(line, "time_ns", &row->traffic.time_ns) || result_uint(line, "rows", &nr_places) ||
	    (has_value(row->traffic.status) && span_of(line, row, &span)))
		return -1;
	if (row->traffic.interval_ns >= row->traffic.time_ns)
		return fail("\"interval_ns\" reaches back before 1970");
	if (node_of(line, &node))
		return -1;
	track = track_of(node, row);
	if (!track)
		return -1;
	row->host = node->name;
	node->nr_places = nr_places;
	follow_run(node, line);
	if (row->traffic.status == PMCGATE_UNCOUNTED && json_is_true(json_object_get(line, "final")))
		track_add_stub(track, &row->traffic);
	else
		track_add(track, &row->traffic, &span);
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

struct summary *merge_summaries(enum level per, size_t *count)
{
	/* A job that has only regions is heard from through them. */
	const struct names *present = nodes.count ? &heard_from : &region_hosts;
	struct summary *summaries = NULL;

	for (size_t i = 0; i < nodes.count; i++)
		find_losses(nodes.records[i]);
	for (size_t i = 0; i < expected.count; i++) {
		const char *name = *(char **)expected.records[i];

		if (!names_find(present, name))
			names_get(&nodes, name, sizeof(struct node));
	}
	names_sort(&nodes);
	*count = 0;
	for (size_t i = 0; i < nodes.count; i++)
		summarise(nodes.records[i], per, &summaries, count);
	return summaries;
}

static void release_node(void *record)
{
	struct node *node = record;

	for (size_t i = 0; i < node->nr_tracks; i++)
		free(node->tracks[i].spans);
	free(node->tracks);
	free(node->running);
	free(node->failure);
}

void merge_free(void)
{
	names_free(&nodes, release_node);
	names_free(&expected, NULL);
	names_free(&heard_from, NULL);
	names_free(&region_hosts, NULL);
	names_free(&nameless_losses, NULL);
	names_free(&host_lists, NULL);
}
