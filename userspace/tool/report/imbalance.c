// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "imbalance.h"

struct worker worker_of(const struct origin *origin)
{
	const struct process *process = origin->process;

	return (struct worker){
		.host = origin->member->name,
		.rank = process ? process->rank : NO_RANK,
		.pid = process ? process->pid : 0,
	};
}

/* So that a tie does not depend on the order of the files. */
static bool comes_before(const struct worker *a, const struct worker *b)
{
	return (COMPARE(a->rank, b->rank) ?: strverscmp(a->host, b->host) ?: COMPARE(a->pid, b->pid)) < 0;
}

static void spread_add(struct spread *spread, const struct worker *worker, uint64_t count, struct amount amount)
{
	if (amount.value == PMCGATE_NO_VALUE || amount.most == PMCGATE_NO_VALUE) {
		spread->has_gaps = true;
		return;
	}
	if (!spread->count || amount.most > spread->most ||
	    (amount.most == spread->most && comes_before(worker, &spread->greatest))) {
		spread->most = amount.most;
		spread->greatest = *worker;
	}
	spread->least = spread->count ? MIN(spread->least, amount.least) : amount.least;
	spread->count += count;
	spread->sum += (double)amount.sum;
}

void imbalance_add(struct imbalance *imbalance, const struct worker *worker, struct amount amount)
{
	struct amount alone = { amount.value, amount.value, amount.value, amount.value };

	spread_add(&imbalance->over[OVER_RANKS], worker, 1, alone);
	if (worker->threads)
		spread_add(&imbalance->over[OVER_THREADS], worker, worker->threads,
			   worker->threads > 1 ? amount : alone);
}

void subject_out_table(struct out *out, struct subject subject)
{
	if (subject.step)
		out_text(out, "step", step_label(subject.step));
	out_text(out, "region", subject.region ?: WHOLE_PROGRAM);
}

static void out_table_row(struct out *out, const char *quantity, const struct spread *spread, uint32_t thread)
{
	const struct worker *worker = &spread->greatest;
	bool time = streq(quantity, TIME_QUANTITY);
	double unit = time ? NS_PER_S : 1, mean = spread->sum / (double)spread->count;
	char *who = worker->rank == NO_RANK ? text_of("process %" PRIu32 " on %s", worker->pid, worker->host) :
					      text_of("rank %" PRId32 " on %s", worker->rank, worker->host);
	char *where = thread ? text_of("thread %" PRIu32 " of %s", thread, who) : NULL;

	out_text(out, "of", time ? "seconds" : quantity);
	out_real(out, "least", (double)spread->least / unit, time ? 3 : 0);
	out_real(out, "mean", mean / unit, time ? 3 : 0);
	out_real(out, "greatest", (double)spread->most / unit, time ? 3 : 0);
	out_text(out, "slowest, or greatest", where ?: who);
	free(who);
	free(where);
}

static void out_record(struct out *out, const char *quantity, const struct spread *spread, uint32_t thread)
{
	out_text(out, "quantity", quantity);
	out_uint(out, "least", spread->least);
	out_real(out, "mean", spread->sum / (double)spread->count, 1);
	out_uint(out, "greatest", spread->most);
	out_text(out, "greatest_host", spread->greatest.host);
	out_index(out, "greatest_rank", spread->greatest.rank);
	out_uint(out, "greatest_pid", spread->greatest.pid);
	out_measured(out, "greatest_thread", thread ?: PMCGATE_NO_VALUE);
}

void imbalance_out(struct out *out, struct subject subject, const char *quantity,
		   const struct imbalance *imbalance, enum pmcgate_status status)
{
	bool table = out->format == FORMAT_TABLE;

	for (enum over over = OVER_THREADS; over < NR_OVERS; over++) {
		const struct spread *spread = &imbalance->over[over];
		uint32_t thread = over == OVER_THREADS && streq(quantity, TIME_QUANTITY) ? spread->greatest.slowest : 0;

		/* One thread a rank would say everything twice, and equal calls are no news. */
		if (spread->count <= (over == OVER_RANKS ? 1 : imbalance->over[OVER_RANKS].count) ||
		    (table && streq(quantity, CALLS_QUANTITY) && spread->least == spread->most))
			continue;
		result_begin(out, "imbalance");
		if (table)
			subject_out_table(out, subject);
		else
			out_text(out, "region", subject.region);
		out_text(out, "over", over == OVER_THREADS ? "threads" : "ranks");
		out_uint(out, "count", spread->count);
		(table ? out_table_row : out_record)(out, quantity, spread, thread);
		out_text(out, "status", pmcgate_status_name(spread->has_gaps ? PMCGATE_PARTIAL : status));
		if (!table && subject.step)
			step_out(out, subject.step);
		out_end_row(out);
	}
}
