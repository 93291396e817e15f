// SPDX-License-Identifier: MIT
#include <search.h>
#include <sys/param.h>

#include "steps.h"

#define MAX_RANGES_NAMED	8

struct names steps[NR_SOURCES];

/* parse_hosts() passes no context. */
static struct step *listing;

static bool expect_nothing;

void steps_expect_nothing(void)
{
	expect_nothing = true;
}

static void expect_host(const char *name)
{
	names_get(&listing->expected, name, sizeof(char *));
}

static char *copy_of(const char *text)
{
	return text ? need(strdup(text)) : NULL;
}

static struct step *step_of(const json_t *line, enum source source, const char *path)
{
	const char *job = result_string(line, "job"), *name = result_string(line, "step");
	bool job_known = json_object_get(line, "job");
	char *key = text_of("%s\n%s\n%d", job ?: "", name ?: "", job_known);
	struct step *step = names_get(&steps[source], key, sizeof(*step));

	free(key);
	if (!step->path) {
		step->path = copy_of(path);
		step->job = copy_of(job);
		step->name = copy_of(name);
		step->job_known = job_known;
	}
	return step;
}

static int compare_processes(const void *a, const void *b)
{
	const struct process *x = a, *y = b;

	return COMPARE(x->rank, y->rank) ?: COMPARE(x->started_ns, y->started_ns) ?:
	       COMPARE(x->pid, y->pid) ?: COMPARE(x->born_ns, y->born_ns);
}

static struct process *process_of(struct member *member, const struct process *key, const char *path)
{
	struct process **found = tfind(key, &member->tree, compare_processes), *process;

	if (found)
		return *found;
	process = memcpy(zalloc(1, sizeof(*process)), key, sizeof(*key));
	process->path = member->step->job ? NULL : copy_of(path);
	need(tsearch(process, &member->tree, compare_processes));
	*APPEND(member->processes, member->nr_processes) = process;
	return process;
}

/* A copy of a line may have been through jq, which keeps 53 bits of a number. */
static uint64_t rounded(uint64_t value)
{
	return (uint64_t)(double)value;
}

int steps_add(const json_t *line, enum source source, const char *path, struct origin *origin)
{
	const char *slurm_node = result_string(line, "slurm_node");
	const char *list = result_string(line, "slurm_nodes"), *host;
	uint64_t pid = UINT64_MAX, rank = UINT64_MAX, ranks = 0, node_ranks = 0;
	struct process key = { 0 };
	struct member *member;
	struct step *step;

	if (result_text(line, "host", &host) || result_optional(line, "pid", UINT32_MAX, &pid) ||
	    result_optional(line, "rank", INT32_MAX, &rank) ||
	    result_optional(line, "ranks", INT32_MAX, &ranks) ||
	    result_optional(line, "node_ranks", INT32_MAX, &node_ranks) ||
	    result_optional(line, "started_unix_ns", INT64_MAX, &key.started_ns) ||
	    result_optional(line, "born_ns", INT64_MAX, &key.born_ns))
		return -1;
	step = step_of(line, source, path);
	if (expect_nothing)
		ranks = node_ranks = 0;
	else if (slurm_node && list && !names_find(&step->lists, list)) {
		listing = step;
		if (parse_hosts(list, expect_host))
			return -1;
		names_get(&step->lists, list, sizeof(char *));
	}
	member = names_get(&step->members, host, sizeof(*member));
	member->host = hosts_add(host, slurm_node);
	member->step = step;
	member->ranks = MAX(member->ranks, node_ranks);
	step->ranks = MAX(step->ranks, ranks);

	key.pid = (uint32_t)pid;
	key.rank = rank == UINT64_MAX ? NO_RANK : (int32_t)rank;
	key.started_ns = rounded(key.started_ns);
	key.born_ns = rounded(key.born_ns);
	*origin = (struct origin){ step, member, pid == UINT64_MAX ? NULL : process_of(member, &key, path) };
	return 0;
}

static int compare_process_pointers(const void *a, const void *b)
{
	return compare_processes(*(struct process *const *)a, *(struct process *const *)b);
}

static void sort_processes(struct process **processes, size_t count)
{
	if (count)
		qsort(processes, count, sizeof(struct process *), compare_process_pointers);
}

/* Those that have a rank, in its order. The caller frees the array. */
static struct process **ranked_processes(const struct step *step, size_t *count)
{
	struct process **processes = NULL;
	const struct member *member;

	*count = 0;
	names_for_each(member, &step->members)
		for (size_t i = 0; i < member->nr_processes; i++)
			if (member->processes[i]->rank != NO_RANK)
				*APPEND(processes, *count) = member->processes[i];
	sort_processes(processes, *count);
	return processes;
}

/* Returns how many there are. */
static uint64_t name_missing_ranks(struct step *step)
{
	char list[MAX_RANGES_NAMED * sizeof(",2147483647-2147483647") + sizeof(",...")], *at = list;
	uint64_t next = 0, nr_missing = 0;
	size_t count, nr_ranges = 0;
	struct process **processes = ranked_processes(step, &count);

	for (size_t i = 0; i <= count; i++) {
		uint64_t rank = i < count ? MIN((uint64_t)processes[i]->rank, step->ranks) : step->ranks;

		if (rank > next) {
			nr_missing += rank - next;
			if (++nr_ranges <= MAX_RANGES_NAMED)
				at += sprintf(at, rank - next > 1 ? ",%" PRIu64 "-%" PRIu64 : ",%" PRIu64,
					      next, rank - 1);
		}
		next = rank + 1;
	}
	free(processes);
	if (nr_missing)
		step->missing_ranks = text_of("no results of rank%s %s%s", plural(nr_missing), list + 1,
					      nr_ranges > MAX_RANGES_NAMED ? ",..." : "");
	return nr_missing;
}

static char *process_loss(const struct process *process, enum source source)
{
	const char *what = "has lines that are missing";

	if (process->ended && process->lines.first_missing >= process->nr_lines)
		return NULL;
	if (!process->ended && source == FROM_RUN)
		return process->rank == NO_RANK ?
			       text_of("a run was killed, or has not ended") :
			       text_of("a run was killed, or has not ended (rank %" PRId32 ")", process->rank);
	if (!process->ended)
		what = "was killed, left by _exit or has not ended";
	return process->rank == NO_RANK ? text_of("process %" PRIu32 " %s", process->pid, what) :
					  text_of("rank %" PRId32 " %s", process->rank, what);
}

/* Returns how many ranks it is known to lack. */
static uint64_t finish_member(struct member *member, enum source source)
{
	int32_t last = NO_RANK;
	uint64_t seen = 0;

	sort_processes(member->processes, member->nr_processes);
	for (size_t i = 0; i < member->nr_processes; i++) {
		const struct process *process = member->processes[i];

		seen += process->rank != last;
		last = process->rank;
		member->loss = member->loss ?: process_loss(process, source);
	}
	member->lacks_ranks = member->step->missing_ranks && (!member->ranks || seen < member->ranks);
	return member->ranks > seen ? member->ranks - seen : 0;
}

void steps_finish(void)
{
	struct member *member;
	struct step *step;

	for (enum source source = FROM_RUN; source < NR_SOURCES; source++) {
		names_sort(&steps[source]);
		names_for_each(step, &steps[source]) {
			uint64_t nr_missing = name_missing_ranks(step), nr_placed = 0;

			names_sort(&step->members);
			names_for_each(member, &step->members)
				nr_placed += finish_member(member, source);
			step->ranks_unplaced = nr_missing > nr_placed;
		}
	}
}

/* Without a batch system, each launch is a job. */
static bool same_job(const struct step *a, const struct step *b)
{
	if (a->job || b->job)
		return a->job && b->job && streq(a->job, b->job);
	/* 'pmcgate roofline -- mpirun' has the launch's regions in its own file. */
	return streq(a->name ?: "", b->name ?: "") || (!a->name && a->has_nodes && !b->has_nodes && streq(a->path, b->path));
}

static char *describe_job(const struct step *step)
{
	if (step->job)
		return text_of("job %s (%s)", step->job, step->path);
	if (step->name)
		return text_of("launch %s (%s)", step->name, step->path);
	return text_of("a run outside any job (%s)", step->path);
}

static int refuse_jobs(const struct step *a, const struct step *b)
{
	char *one = describe_job(a), *other = describe_job(b);

	set_failure("these are results of two jobs: %s and %s; name the files of one, or show them apart with --per step",
		    one, other);
	free(one);
	free(other);
	return -1;
}

int steps_check_one_job(void)
{
	const struct step *first = NULL, *step;

	for (enum source source = FROM_RUN; source < NR_SOURCES; source++) {
		names_for_each(step, &steps[source]) {
			if (!step->job_known || !step->members.count)
				continue;
			first = first ?: step;
			if (!same_job(first, step))
				return refuse_jobs(first, step);
		}
	}
	return 0;
}

/*
 * Among sorted processes, one that starts after all earlier ones of its rank have ended.
 * A run that did not end makes its node partial as it is.
 */
static int check_no_rerun(struct process *const *processes, size_t count)
{
	const struct process *latest = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct process *process = processes[i];

		if (latest && latest->rank != process->rank)
			latest = NULL;
		if (latest && !latest->ended)
			continue;
		if (latest && process->ended && latest->last_ns < process->started_ns)
			return fail("these are results of two runs, one after the other: %s (pid %" PRIu32
				    ") and %s (pid %" PRIu32 "); report them apart",
				    latest->path, latest->pid, process->path, process->pid);
		if (!latest || !process->ended || process->last_ns > latest->last_ns)
			latest = process;
	}
	return 0;
}

/* Within a job or a launch, whatever is run belongs together. */
int steps_check_one_run(void)
{
	const struct member *member;
	const struct step *step;
	int err = 0;

	names_for_each(step, &steps[FROM_RUN]) {
		struct process **processes;
		size_t count;

		if (!step->job_known || step->job || step->name)
			continue;
		processes = ranked_processes(step, &count);
		err = check_no_rerun(processes, count);
		free(processes);
		names_for_each(member, &step->members)
			err = err ?: check_no_rerun(member->processes, member->nr_processes);
	}
	return err;
}

const char *step_label(const struct step *step)
{
	static char label[128];

	snprintf(label, sizeof(label), "%s%s%s", step->job ?: "", step->job && step->name ? "." : "",
		 step->name ?: "");
	return *label ? label : "-";
}

void step_out(struct out *out, const struct step *step)
{
	out_text(out, "job", step->job);
	out_text(out, "step", step->name);
}

static void release_process(void *record)
{
	struct process *process = record;

	number_set_free(&process->lines);
	free(process->path);
	free(process);
}

static void release_member(void *record)
{
	struct member *member = record;

	tdestroy(member->tree, release_process);
	free(member->processes);
	free(member->loss);
}

static void release_step(void *record)
{
	struct step *step = record;

	names_free(&step->members, release_member);
	names_free(&step->expected, NULL);
	names_free(&step->lists, NULL);
	free(step->job);
	free(step->name);
	free(step->path);
	free(step->missing_ranks);
}

void steps_free(void)
{
	for (enum source source = FROM_RUN; source < NR_SOURCES; source++)
		names_free(&steps[source], release_step);
}
