// SPDX-License-Identifier: MIT
#include <math.h>
#include <sys/param.h>

#include "track.h"

void sum_add(struct sum *sum, const struct pmcgate_traffic *part)
{
	uint64_t time_ns = MAX(sum->traffic.time_ns, part->time_ns);
	uint64_t interval_ns = MAX(sum->traffic.interval_ns, part->interval_ns);

	if (part->status == PMCGATE_UNCOUNTED) {
		sum->has_gap = true;
	} else if (part->status != PMCGATE_ABSENT) {
		if (sum->begun)
			traffic_add(&sum->traffic, part);
		else
			sum->traffic = *part;
		sum->begun = true;
		for (enum direction way = READS; way <= BOTH && has_value(part->status); way++)
			sum->bytes[way] += BYTES(part, way);
	}
	sum->traffic.time_ns = time_ns;
	sum->traffic.interval_ns = interval_ns;
}

void traffic_degrade(struct pmcgate_traffic *traffic, enum pmcgate_status status)
{
	traffic->status = worse(traffic->status, status);
	if (!has_value(traffic->status))
		traffic->read_bytes = traffic->write_bytes = traffic->total_bytes = PMCGATE_NO_VALUE;
}

struct pmcgate_traffic sum_result(const struct sum *sum)
{
	struct pmcgate_traffic traffic = sum->traffic;

	if (!sum->begun)
		traffic.status = sum->has_gap ? PMCGATE_UNCOUNTED : PMCGATE_ABSENT;
	traffic_degrade(&traffic, sum->has_gap ? PMCGATE_PARTIAL : PMCGATE_OK);
	return traffic;
}

long double sum_bytes(const struct sum *sum, enum direction direction)
{
	struct pmcgate_traffic traffic = sum_result(sum);

	return BYTES(&traffic, direction) == PMCGATE_NO_VALUE ? NAN : sum->bytes[direction];
}

static int span_compare(const void *a, const void *b)
{
	const struct span *x = a, *y = b;

	return x->load_id != y->load_id ? COMPARE(x->load_id, y->load_id) :
					  COMPARE(x->start.time_ns, y->start.time_ns);
}

/* Widens @span by @next, which starts no earlier, if they are one stretch of counting. */
static bool join(struct track *track, struct span *span, const struct span *next)
{
	uint64_t end_ns;

	if (span->load_id != next->load_id || next->start.time_ns > span->end.time_ns)
		return false;
	if (span->end.generation != next->end.generation || span->inside_ns) {
		if (next->start.time_ns == span->end.time_ns)
			return false;
		/* Regions lack totals, so the largest of those that overlap stands for all. */
		if (!span->inside_ns)
			track->overlap = PMCGATE_DISTURBED;
		else if (span->end.total_bytes != next->end.total_bytes)
			track->overlap = worse(track->overlap, PMCGATE_ESTIMATE);
	}
	end_ns = MAX(span->end.time_ns, next->end.time_ns);
	if (!span->inside_ns) {
		for (enum direction way = READS; way <= BOTH; way++) {
			BYTES(&span->start, way) = MIN(BYTES(&span->start, way), BYTES(&next->start, way));
			BYTES(&span->end, way) = MAX(BYTES(&span->end, way), BYTES(&next->end, way));
		}
	} else if (next->end.total_bytes > span->end.total_bytes) {
		span->end = next->end;
		span->inside_ns = next->inside_ns;
	}
	span->end.time_ns = end_ns;
	return true;
}

static void compact(struct track *track)
{
	size_t kept = 0;

	if (track->nr_spans < 2)
		return;
	qsort(track->spans, track->nr_spans, sizeof(*track->spans), span_compare);
	for (size_t i = 1; i < track->nr_spans; i++)
		if (!join(track, &track->spans[kept], &track->spans[i]))
			track->spans[++kept] = track->spans[i];
	track->nr_spans = kept + 1;
}

void track_add(struct track *track, const struct pmcgate_traffic *traffic, const struct span *span)
{
	sum_add(&track->rows, traffic);
	track->nr_rows++;
	track->first_ns = MIN(track->first_ns, traffic->time_ns - traffic->interval_ns);
	if (!has_value(traffic->status))
		return;
	track->counted_bytes += span->end.total_bytes - span->start.total_bytes;

	/* Memory follows the stretches that stay apart, and not the number of rows. */
	if (track->nr_spans == track->capacity) {
		compact(track);
		if (2 * track->nr_spans >= track->capacity) {
			track->capacity = MAX(2 * track->capacity, 1);
			track->spans =
				need(reallocarray(track->spans, track->capacity, sizeof(*span)));
		}
	}
	track->spans[track->nr_spans++] = *span;
}

/* Its few milliseconds are left out of bytes and time alike, and the rest stays whole. */
void track_add_stub(struct track *track, const struct pmcgate_traffic *traffic)
{
	struct pmcgate_traffic nothing = *traffic;

	nothing.status = PMCGATE_ABSENT;
	track_add(track, &nothing, NULL);
	track->has_stub = true;
}

struct pmcgate_traffic track_total(struct track *track)
{
	struct pmcgate_traffic rows = sum_result(&track->rows);
	struct pmcgate_traffic total = { .time_ns = rows.time_ns, .status = rows.status };

	compact(track);
	for (size_t i = 0; i < track->nr_spans; i++) {
		const struct span *span = &track->spans[i];

		total.interval_ns += span->inside_ns ?: span->end.time_ns - span->start.time_ns;
		for (enum direction way = READS; way <= BOTH; way++)
			BYTES(&total, way) += BYTES(&span->end, way) - BYTES(&span->start, way);
	}
	if (track->counted_bytes > 0 && track->rows.bytes[BOTH] != track->counted_bytes)
		total.total_bytes = (uint64_t)(total.total_bytes * track->rows.bytes[BOTH] / track->counted_bytes + 0.5L);
	if (rows.read_bytes == PMCGATE_NO_VALUE)
		total.read_bytes = total.write_bytes = PMCGATE_NO_VALUE;
	if (track->has_stub && total.status == PMCGATE_ABSENT)
		total.status = PMCGATE_UNCOUNTED;
	traffic_degrade(&total, track->overlap);
	if (!has_value(total.status))
		total.interval_ns = total.time_ns - track->first_ns;
	return total;
}
