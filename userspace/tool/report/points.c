// SPDX-License-Identifier: MIT
#include "../neighbours.h"
#include "points.h"

/* What is known of a host: in one step, or in any. */
struct site {
	char *key;
	struct peak *peaks;
	size_t nr_peaks;
	uint64_t *allowed;	/* a bit for each CPU that some process could run on */
	char *others;
};

static struct names sites;

static struct site *site_of(const struct step *step, const char *host, bool add)
{
	char *key = text_of("%s\n%s", step ? step->key : "", host);
	struct site *site = add ? names_get(&sites, key, sizeof(*site)) : names_find(&sites, key);

	free(key);
	return site;
}

static void add_peak(struct site *site, const struct peak *peak, const struct unit_set *allowed)
{
	size_t i = 0;

	while (i < site->nr_peaks && site->peaks[i].cpus != peak->cpus)
		i++;
	/* Of two for as many CPUs, the higher is the nearer to what the node can do. */
	if (i == site->nr_peaks)
		*APPEND(site->peaks, site->nr_peaks) = *peak;
	else if (peak->roofs.bytes_per_s > site->peaks[i].roofs.bytes_per_s)
		site->peaks[i] = *peak;

	if (!site->allowed)
		site->allowed = zalloc(MAX_UNITS / 64, sizeof(*site->allowed));
	for (const bool *has = allowed->has; (has = memchr(has, true, (size_t)(allowed->has + MAX_UNITS - has))); has++)
		site->allowed[(has - allowed->has) / 64] |= 1ULL << (has - allowed->has) % 64;
}

int points_add_peak(const json_t *line, const char *host, const struct step *step)
{
	const char *list = result_string(line, "allowed_cpus");
	struct unit_set allowed = { 0 };
	struct peak peak;

	if (json_is_integer(json_object_get(line, "socket")))
		return 0;
	if (peak_parse(line, &peak) || (list && parse_units(list, &allowed)))
		return -1;
	add_peak(site_of(NULL, host, true), &peak, &allowed);
	if (step)
		add_peak(site_of(step, host, true), &peak, &allowed);
	return 0;
}

void points_add_others(const char *host, const char *others)
{
	struct site *site = site_of(NULL, host, true);

	if (!site->others)
		site->others = need(strdup(others));
}

static uint32_t allowed_cpus(const struct site *site)
{
	uint32_t count = 0;

	for (size_t i = 0; site && site->allowed && i < MAX_UNITS / 64; i++)
		count += (uint32_t)__builtin_popcountll(site->allowed[i]);
	return count;
}

/* That of the fewest CPUs that are no fewer than the processes had; if that is unknown, of the most. */
static const struct peak *choose_peak(const struct site *site, uint32_t needed)
{
	const struct peak *best = NULL;

	for (size_t i = 0; site && i < site->nr_peaks; i++) {
		const struct peak *peak = &site->peaks[i];

		if (peak->cpus >= needed && (!best || (needed ? peak->cpus < best->cpus : peak->cpus > best->cpus)))
			best = peak;
	}
	return best;
}

struct point *point_begin(struct points *points, struct subject subject, const struct totals *totals)
{
	for_each_figure(figure) {
		const struct total *flops = figure->kind == FIGURE_PER_BYTE ? totals_find(totals, figure->inputs[0]) : NULL;
		struct point *point;
		char *vector;

		if (!flops)
			continue;
		vector = text_of("vector-%s", flops->name);
		point = APPEND(points->points, points->count);
		*point = (struct point){
			.subject = subject,
			.event = figure->inputs[0],
			.flops = total_count(totals, flops),
			.vector_flops = total_count(totals, totals_find(totals, vector)),
		};
		free(vector);
		return point;
	}
	return NULL;
}

void point_set_traffic(struct point *point, const struct sum *sum)
{
	struct pmcgate_traffic traffic = sum_result(sum);

	point->bytes = (struct summed){ sum_bytes(sum, BOTH), traffic.status };
	point->dram_ns = traffic.interval_ns;
}

static void add_roofs(struct point *point, const struct step *step, const char *host)
{
	const struct site *site = site_of(step, host, false) ?: site_of(NULL, host, false);
	const struct peak *peak = choose_peak(site, allowed_cpus(site)) ?:
				  choose_peak(site_of(NULL, host, false), allowed_cpus(site));
	struct peak *sum = &point->peak;

	if (!peak && !point->no_peak)
		point->no_peak = allowed_cpus(site) ?
			text_of("no peak of %" PRIu32 " or more CPUs of %s was kept; " ONE_PEAK_A_NODE, allowed_cpus(site), host) :
			text_of("the results hold no peak of %s; add the output of 'pmcgate peak --json' there to them", host);
	if (!peak)
		return;
	sum->cpus += peak->cpus;
	sum->cores += peak->cores;
	sum->status = worse(sum->status, peak->status);
	sum->roofs.bytes_per_s += peak->roofs.bytes_per_s;
	for (enum precision precision = DOUBLE; precision < NR_PRECISIONS; precision++)
		sum->roofs.flops_per_s[precision] += peak->roofs.flops_per_s[precision];
}

static char *explain_load(const struct point *point, const char *host, struct load load)
{
	const struct site *site = site_of(NULL, host, false);
	const char *others = site ? site->others : NULL;
	char *who, *text;

	if (!load.window_ns)
		return text_of("it ran too briefly to tell what else ran on %s", host);
	if (!others && point->subject.region)
		others = "other programs, or this one's threads and ranks outside the region";
	who = text_of("on %s the %s", host, point->subject.region ? "region" : "program");
	text = neighbours_explain(load, who, others);
	free(who);
	return text;
}

void point_add_node(struct point *point, const struct step *step, const char *host, struct load load,
		    uint64_t interval_ns)
{
	point->nodes++;
	add_roofs(point, step, host);

	/* Each process saw the whole node, so the mean of what they saw counts, once. */
	if (load.window_ns) {
		double busy_ns = (double)load.busy_ns / (double)load.window_ns * (double)interval_ns;

		load.busy_ns = busy_ns < 0 ? 0 : busy_ns < (double)INT64_MAX ? (int64_t)busy_ns : INT64_MAX;
		load.window_ns = interval_ns;
	}
	if (!had_the_node(load) && !point->no_ratio)
		point->no_ratio = explain_load(point, host, load);
}

static void release_site(void *record)
{
	struct site *site = record;

	free(site->peaks);
	free(site->allowed);
	free(site->others);
}

void points_free(struct points *points)
{
	for (size_t i = 0; i < points->count; i++)
		point_free(&points->points[i]);
	free(points->points);
	*points = (struct points){ 0 };
}

void points_forget_peaks(void)
{
	names_free(&sites, release_site);
}
