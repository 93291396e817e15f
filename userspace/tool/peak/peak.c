// SPDX-License-Identifier: MIT
/* `pmcgate peak`: every kernel runs for a few rounds, and the best round of each sort is a roof. */
#include <sys/param.h>
#include <unistd.h>

#include "../../common/launch.h"
#include "../../common/load.h"
#include "../commands.h"
#include "../measure.h"
#include "../neighbours.h"
#include "../process.h"
#include "cache.h"
#include "peak.h"
#include "team.h"

#define ROUNDS		3
#define IDLE_CHECK_MS	400
#define SETTLE_MS	50	/* for the clocks, and for the caches to fill with dirty lines */
#define ROUND_MS	450
#define LEAST_CPU_PERCENT 75	/* of their cores' time, that the threads must get */
#define ERASE_LINE	"\r\033[K"

struct survey {
	struct cores cores;
	struct measure measure;
	struct team *team;
	struct peak *peaks;	/* for each of measure.places, which are sockets, and then the node's */
	uint64_t measured_ns, own_ns;	/* in all rounds so far; our CPU time in them */
	bool progress;
	char *kept;		/* the file, or NULL */
};

static void sleep_ms(unsigned int ms)
{
	struct timespec left = { 0, (long)(ms * NS_PER_MS) };

	while (nanosleep(&left, &left))
		;
}

/* Fails if, @since then, others have taken more than they may beside a thread on each core. */
static int check_idle(const struct survey *survey, struct load_probe since)
{
	struct load_probe now = load_probe();
	uint64_t window_ns = now.time_ns - since.time_ns, full_ns = window_ns * survey->cores.count;
	int64_t others_ns = others_between(&since, &now);
	char *names;

	if (!now.time_ns || !since.time_ns)
		return fail("cannot read /proc/stat, which tells whether the node is idle");
	/* On a large node a tenth would be many CPUs, so half a CPU is the most. */
	full_ns = MIN(full_ns, window_ns * OWN_PERCENT / (100 - OWN_PERCENT) / 2);
	if (had_the_node((struct load){ window_ns, full_ns, (int64_t)full_ns + others_ns }))
		return 0;
	names = neighbours_busiest();
	set_failure("the node is busy, so its peak cannot be measured: other work keeps %.1f CPUs busy%s%s; try again when it is idle, or with 'srun --exclusive'",
		    (double)others_ns / (double)window_ns, names ? ", such as " : "", names ?: "");
	free(names);
	return -1;
}

/* A quota leaves the node looking idle, and the roofs too low. */
static int check_unthrottled(const struct survey *survey)
{
	uint64_t percent = 100 * survey->own_ns / (survey->measured_ns * survey->cores.count);

	if (percent >= LEAST_CPU_PERCENT)
		return 0;
	return fail("the peak cannot be measured: its threads got only %d%% of their CPUs' time; lift the CPU quota of this container or session, or confine it to fewer CPUs instead",
		    (int)percent);
}

static struct place place_of_peak(const struct survey *survey, size_t index)
{
	return index < survey->measure.nr_places ? survey->measure.places[index] : WHOLE_NODE;
}

static int take_bandwidth(struct survey *survey, size_t index)
{
	struct row row = measure_row(&survey->measure, PMCGATE_WHOLE, place_of_peak(survey, index));
	struct peak *peak = &survey->peaks[index];

	if (row.traffic.status > PMCGATE_ESTIMATE)
		return fail("the peak bandwidth cannot be measured: %s: %s", row_status(&row),
			    status_advice(row.traffic.status));
	peak->status = worse(peak->status, row.traffic.status);
	peak->roofs.bytes_per_s = MAX(peak->roofs.bytes_per_s,
				      per_second((double)row.traffic.total_bytes, row.traffic.interval_ns));
	return 0;
}

static int run_round(struct survey *survey, int round, int kernel)
{
	uint64_t start_ns, own_ns;
	int err;

	team_start(survey->team, kernel < NR_STREAMS && round % 2 ? kernels_up_to_256_bits() : kernels_widest(), kernel);
	sleep_ms(SETTLE_MS);
	err = measure_start(&survey->measure);
	start_ns = now_ns();
	own_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	sleep_ms(ROUND_MS);
	survey->own_ns += clock_ns(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
	survey->measured_ns += now_ns() - start_ns;
	err = err ?: measure_sample(&survey->measure);
	team_stop(survey->team);

	for (size_t i = 0; i <= survey->measure.nr_places && !err; i++) {
		double *best;

		if (kernel < NR_STREAMS) {
			err = take_bandwidth(survey, i);
			continue;
		}
		best = &survey->peaks[i].roofs.flops_per_s[kernel - NR_STREAMS];
		*best = MAX(*best, team_rate(survey->team, place_of_peak(survey, i).socket));
	}
	return err;
}

static int run_rounds(struct survey *survey)
{
	int err = 0;

	for (int round = 0; round < ROUNDS && !err; round++) {
		struct load_probe start = load_probe();

		for (int kernel = 0; kernel < NR_KERNELS && !err; kernel++) {
			if (survey->progress)
				fprintf(stderr, ERASE_LINE "measuring the peak of %zu core%s: %d%%\r",
					survey->cores.count, plural(survey->cores.count),
					100 * (round * NR_KERNELS + kernel) / (ROUNDS * NR_KERNELS));
			err = run_round(survey, round, kernel);
		}
		err = err ?: check_idle(survey, start) ?: check_unthrottled(survey);
	}
	if (survey->progress)
		fputs(ERASE_LINE, stderr);
	return err;
}

static void count_cores(struct survey *survey)
{
	const struct cores *cores = &survey->cores;

	for (size_t i = 0; i <= survey->measure.nr_places; i++) {
		int32_t socket = place_of_peak(survey, i).socket;

		for (const struct core *core = cores->cores; core < cores->cores + cores->count; core++) {
			if (socket == PMCGATE_ALL || socket == core->socket) {
				survey->peaks[i].cores++;
				survey->peaks[i].cpus += core->nr_cpus;
			}
		}
	}
}

/* Call survey_free() either way. */
static int survey_run(struct survey *survey)
{
	static const struct options dram_by_socket = { .per = PER_SOCKET };
	const struct cores *cores = &survey->cores;
	struct unit_set *cpus = own_cpus();
	struct load_probe start;
	struct peak *node;
	int err;

	*survey = (struct survey){ .progress = isatty(STDERR_FILENO) };
	err = cores_find(cpus, &survey->cores);
	free(cpus);
	if (err || measure_open(&survey->measure, &dram_by_socket) || measure_start(&survey->measure))
		return -1;
	survey->peaks = zalloc(survey->measure.nr_places + 1, sizeof(*survey->peaks));
	node = &survey->peaks[survey->measure.nr_places];
	count_cores(survey);

	start = load_probe();
	sleep_ms(IDLE_CHECK_MS);
	if (check_idle(survey, start))
		return -1;
	survey->team = team_create(cores);
	if (!survey->team)
		return -1;
	err = run_rounds(survey);
	team_destroy(survey->team);
	if (err)
		return err;
	if (node->roofs.bytes_per_s < 1)
		return fail("the memory controllers counted none of the traffic, so the peak is unknown; see 'pmcgate verify'");
	survey->kept = cache_store(survey->measure.gate, cores, node);
	if (!survey->kept)
		complain("the peak is not kept: %s; set XDG_CACHE_HOME to a directory that you can write",
			 failure());
	return 0;
}

static void survey_free(struct survey *survey)
{
	measure_close(&survey->measure);
	free(survey->cores.cores);
	free(survey->peaks);
	free(survey->kept);
}

int peak_measure(struct peak *peak)
{
	struct survey survey;
	int err = survey_run(&survey);

	if (!err)
		*peak = survey.peaks[survey.measure.nr_places];
	survey_free(&survey);
	return err;
}

static void out_peak(struct out *out, struct place place, const struct peak *peak)
{
	result_begin(out, "peak");
	if (out->format == FORMAT_TABLE) {
		out_text(out, "where", place_name(place));
		out_uint(out, "cores", peak->cores);
		out_real(out, "DRAM GB/s", peak->roofs.bytes_per_s / GIGA, 2);
		out_real(out, "double GFLOP/s", peak->roofs.flops_per_s[DOUBLE] / GIGA, 2);
		out_real(out, "single GFLOP/s", peak->roofs.flops_per_s[SINGLE] / GIGA, 2);
		out_text(out, "vectors", kernels_widest()->name);
		out_text(out, "status", pmcgate_status_name(peak->status));
	} else {
		out_text(out, "host", pmcgate_host());
		out_index(out, "socket", place.socket);
		out_text(out, "vectors", kernels_widest()->name);
		peak_out(out, peak);
	}
	out_end_row(out);
}

int cmd_peak(const struct options *options)
{
	struct out out = out_to_stdout(options->format);
	struct survey survey;
	bool kept;

	/* Where the launcher does not say, the check for a busy node finds the others. */
	if (launch_from_environment().node_ranks > 1)
		die("ranks that share a node would measure each other: " ONE_PEAK_A_NODE);
	if (survey_run(&survey))
		die("%s", failure());
	for (size_t i = 0; i <= survey.measure.nr_places; i++)
		if (survey.peaks[i].cores)
			out_peak(&out, place_of_peak(&survey, i), &survey.peaks[i]);
	out_finish(&out);
	kept = survey.kept;
	if (kept && out.format == FORMAT_TABLE)
		printf("\nKept in %s\n", survey.kept);
	survey_free(&survey);
	return kept ? EXIT_SUCCESS : EXIT_TOOL;
}
