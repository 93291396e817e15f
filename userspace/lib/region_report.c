// SPDX-License-Identifier: MIT
/* The report at exit: a table on standard error, or JSON Lines in a file. */
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "../common/text.h"
#include "region.h"

#define LABEL		"  %-24s"
#define LOCK_TRIES	100
#define LOCK_PAUSE_US	10000

typedef int writer(const struct process *process, const char *name, const struct summary *summary,
		   FILE *out);

/* Tells the lines of one run from those of the next. */
static uint64_t program_start_ns;

static void __attribute__((constructor)) note_start(void)
{
	program_start_ns = clock_ns(CLOCK_REALTIME);
}

/* Integers only: the program's locale must not move a decimal point. */
static void put_bytes(const char *label, uint64_t bytes, const struct pmcgate_traffic *dram,
		      FILE *out)
{
	if (bytes == PMCGATE_NO_VALUE)
		return;
	fprintf(out, LABEL " %20" PRIu64 " bytes %10" PRIu64 " MB/s", label, bytes,
		extrapolate(bytes, dram->interval_ns ?: 1, 1000));
	if (dram->status != PMCGATE_OK)
		fprintf(out, "  %s", pmcgate_status_name(dram->status));
	fputc('\n', out);
}

static void put_reason(const char *label, enum pmcgate_status status, const char *reason, FILE *out)
{
	fprintf(out, LABEL " %20s%s%s\n", label, pmcgate_status_name(status), reason ? "  " : "",
		reason ?: "");
}

/* A region around a parallel loop counts one thread of the team, so say whose the figures are. */
static void put_events(const struct process *process, const struct summary *summary, FILE *out)
{
	const struct event_list *list = &process->set.list;

	if (list->count && summary->region.threads > 1)
		fprintf(out, "  events of the %" PRIu32 " calling threads alone:\n",
			summary->region.threads);
	else if (list->count)
		fputs("  events of the calling thread alone:\n", out);
	for (size_t i = 0; i < list->count; i++) {
		const struct pmcgate_count *count = &summary->counts[i];

		if (!has_value(count->status)) {
			put_reason(list->names[i], count->status,
				   pmcgate__summary_reason(process, summary, i), out);
			continue;
		}
		fprintf(out, LABEL " %20" PRIu64, list->names[i], count->value);
		if (count->status != PMCGATE_OK)
			fprintf(out, "  %s", pmcgate_status_name(count->status));
		if (count->share < 1)
			fprintf(out, " (counted %d%% of the time)", (int)(100 * count->share));
		fputc('\n', out);
	}
}

static int write_table(const struct process *process, const char *name,
		       const struct summary *summary, FILE *out)
{
	const struct pmcgate_region *region = &summary->region;
	const struct pmcgate_traffic *dram = &region->dram;

	fputs("pmcgate region ", out);
	put_escaped(name, ' ', 0x100, out);
	fprintf(out, ": %" PRIu64 " call%s, %" PRIu32 " thread%s, %" PRIu64 ".%06" PRIu64 " s",
		region->calls, region->calls == 1 ? "" : "s", region->threads,
		region->threads == 1 ? "" : "s", region->time_ns / 1000000000,
		region->time_ns / 1000 % 1000000);
	if (pmcgate_rank() >= 0)
		fprintf(out, ", rank %d on %s", pmcgate_rank(), pmcgate_host());
	fprintf(out, "%s%s\n", region->too_short ? " (too short to trust)" : "",
		summary->unfinished ? " (a call never ended)" : "");

	put_bytes("DRAM read", dram->read_bytes, dram, out);
	put_bytes("DRAM write", dram->write_bytes, dram, out);
	put_bytes("DRAM total", dram->total_bytes, dram, out);
	if (process->set.list.dram && !has_value(dram->status))
		put_reason("DRAM", dram->status, process->sampler ? NULL : process->dram_reason, out);
	put_events(process, summary, out);
	return 0;
}

static json_t *json_value(uint64_t value)
{
	return value > INT64_MAX ? json_null() : json_integer((json_int_t)value);
}

static json_t *json_dram(const struct process *process, const struct summary *summary)
{
	const struct pmcgate_traffic *dram = &summary->region.dram;

	return json_pack("{so so so so so so so sb ss so*}",
			 "load_id", json_sprintf("%016llx", process->gate->info.load_id),
			 "start_ns", json_value(summary->dram_start_ns ?: PMCGATE_NO_VALUE),
			 "time_ns", json_value(dram->time_ns ?: PMCGATE_NO_VALUE),
			 "interval_ns", json_value(dram->interval_ns),
			 "read_bytes", json_value(dram->read_bytes),
			 "write_bytes", json_value(dram->write_bytes),
			 "total_bytes", json_value(dram->total_bytes),
			 "estimate", dram->estimate, "status", pmcgate_status_name(dram->status),
			 "reason", process->sampler ? NULL : json_text(process->dram_reason));
}

static json_t *json_event(const struct process *process, const struct summary *summary, size_t event)
{
	const struct pmcgate_count *count = &summary->counts[event];
	const char *reason = pmcgate__summary_reason(process, summary, event);

	return json_pack("{so ss so*}", "value", json_value(count->value),
			 "status", pmcgate_status_name(count->status),
			 "reason", reason ? json_text(reason) : NULL);
}

static int write_json(const struct process *process, const char *name,
		      const struct summary *summary, FILE *out)
{
	const struct pmcgate_region *region = &summary->region;
	json_t *events = json_object(), *line;
	int err = 0;

	for (size_t i = 0; i < process->set.list.count; i++)
		err |= json_object_set_new(events, process->set.list.names[i],
					   json_event(process, summary, i));
	line = json_pack("{si ss so so so si so so so so si so sb sb so* ss so}",
			 "format", PMCGATE_FORMAT, "type", "region", "host", json_text(pmcgate_host()),
			 "job", json_text(pmcgate_job()), "rank", json_value(pmcgate_rank()),
			 "pid", getpid(),
			 "program", json_text(program_invocation_short_name),
			 "started_unix_ns", json_value(program_start_ns),
			 "region", json_text(name), "calls", json_value(region->calls),
			 "threads", region->threads, "elapsed_ns", json_value(region->time_ns),
			 "too_short", region->too_short, "unfinished", summary->unfinished,
			 "dram", process->set.list.dram ? json_dram(process, summary) : NULL,
			 "scope", "thread", "events", events);
	err = err || !line || json_dumpf(line, out, JSON_COMPACT) || fputc('\n', out) == EOF;
	json_decref(line);
	return err;
}

/* The whole report as one text, so that those of several ranks do not interleave. */
static char *compose(const struct process *process, const struct summary *summary, writer *write_one)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	int err = !out;

	for (const struct region *region = process->regions; region && !err; region = region->next)
		err = write_one(process, region->name, summary++, out);
	if ((out && fclose(out)) || err) {
		free(text);
		return NULL;
	}
	return text;
}

/*
 * Only ever add to the file, in one write. The lock is for network file systems,
 * where appending is not atomic; "pmcgate run -o" holds it until we have exited.
 */
static int store(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), err = 0;
	size_t left = strlen(text);

	if (fd < 0)
		return -errno;
	for (int i = 0; i < LOCK_TRIES && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK; i++)
		usleep(LOCK_PAUSE_US);
	while (left && !err) {
		ssize_t written = write(fd, text, left);

		if (written >= 0) {
			text += written;
			left -= written;
		} else if (errno != EINTR) {
			err = -errno;
		}
	}
	return close(fd) && !err ? -errno : err;
}

static int report_to_file(const struct process *process, const struct summary *summaries,
			  const char *output)
{
	char *path = NULL, *text = compose(process, summaries, write_json);
	int err = text ? pmcgate_path_expand(output, &path) ?: pmcgate_path_prepare(path) :
			 fail_memory();

	if (!err) {
		err = store(path, text);
		if (err)
			pmcgate__set_error("cannot write %s: %s", path, strerror(-err));
	}
	free(path);
	free(text);
	return err;
}

static void report(const struct process *process, const struct summary *summaries,
		   const char *output)
{
	char *table;

	if (output && !report_to_file(process, summaries, output))
		return;
	if (output)
		fprintf(stderr, "pmcgate: PMCGATE_OUTPUT: %s\n", pmcgate_error());
	table = compose(process, summaries, write_table);
	fputs(table ?: "pmcgate: no memory for the region report\n", stderr);
	free(table);
}

void pmcgate__report(struct process *process, const char *output)
{
	struct summary *summaries, *summary;
	struct region *region;

	if (!pmcgate__lock_or_give_up(&process->lock)) {
		fputs(EXITED_INSIDE, stderr);
		return;
	}
	summaries = process->regions ? calloc(process->nr_regions, sizeof(*summaries)) : NULL;
	if (summaries) {
		for (region = process->regions, summary = summaries; region; region = region->next)
			pmcgate__summary_gather(process, region, summary++);
		report(process, summaries, output);
	}
	pthread_mutex_unlock(&process->lock);
	free(summaries);
}
