// SPDX-License-Identifier: MIT
/*
 * Bandwidth over time as SVG: a line for each row of the report, or their spread if they are many.
 * The total comes first, and below it reads and writes where every CPU tells them apart.
 */
#include <math.h>
#include <sys/param.h>
#include <time.h>

#include "plot.h"
#include "svg.h"

#define NR_BINS		320
#define MAX_LINES	200	/* more would only make a grey area */

#define WIDTH		960
#define HEIGHT		480	/* of a panel */
#define LEFT		80
#define TOP		50
#define RIGHT		720
#define BOTTOM		420
#define LEGEND_STEP	20
#define NR_TICKS	6	/* at most */

/* Okabe and Ito's colours, which the colour-blind can tell apart. Further lines are grey. */
static const char *const colours[] = {
	"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000",
};

#define LIGHT_GREY	"#dcdcdc"
#define GREY		"#b0b0b0"
#define DARK_GREY	"#555555"

struct sample {
	const struct node *node;
	struct place place;
	uint64_t start_ns;
	uint64_t end_ns;
	double rates[NR_DIRECTIONS];	/* NAN leaves a gap */
};

/* Overlapping ranks saw the same traffic, so a bin averages what falls into it. */
struct bin {
	float weighted;
	float weight;
};

struct plot {
	const struct summary *summaries;
	size_t count;
	struct bin (*bins)[NR_BINS];
	enum direction direction;	/* of the panel that is being drawn */
	double top_rate;
	FILE *file;
};

static FILE *spool;
static bool unsplit;
static uint64_t first_ns = UINT64_MAX, last_ns;

void plot_begin(void)
{
	spool = tmpfile();
	if (!spool)
		die("cannot create a temporary file for the plot: %s", strerror(errno));
}

void plot_add(const struct node *node, const struct row *row)
{
	struct sample sample = {
		.node = node,
		.place = row->place,
		.start_ns = row->traffic.time_ns - row->traffic.interval_ns,
		.end_ns = row->traffic.time_ns,
	};

	if (!spool || !row->traffic.interval_ns)
		return;
	row_rates(row, sample.rates);
	unsplit |= isnan(sample.rates[READS]) && !isnan(sample.rates[BOTH]);
	first_ns = MIN(first_ns, sample.start_ns);
	last_ns = MAX(last_ns, sample.end_ns);
	fwrite(&sample, sizeof(sample), 1, spool);
}

/* A place that never had a value leaves no gap: the legend calls its line partial. */
static bool lacking_for_good(const struct node *node, const struct place *place)
{
	const struct track *track = bsearch(place, node->tracks, node->nr_tracks, sizeof(*track),
					    place_compare);

	return !track->nr_spans && track->rows.traffic.status != PMCGATE_DISTURBED;
}

static const struct summary *summary_of(const struct plot *plot, const struct sample *sample)
{
	const struct summary *summary = &plot->summaries[sample->node->first_summary];

	while (summary + 1 < plot->summaries + plot->count && summary[1].node == sample->node &&
	       summary->row.place.socket != sample->place.socket)
		summary++;
	return summary;
}

static void fill_bins(struct plot *plot)
{
	double bin_ns = (double)(last_ns - first_ns) / NR_BINS;
	struct sample sample;

	memset(plot->bins, 0, plot->count * sizeof(*plot->bins));
	if (fflush(spool) || ferror(spool) || fseek(spool, 0, SEEK_SET))
		die("cannot write the plot's temporary file: %s", strerror(errno));
	while (fread(&sample, sizeof(sample), 1, spool) == 1) {
		const struct summary *summary = summary_of(plot, &sample);
		double from = (double)(sample.start_ns - first_ns) / bin_ns;
		double to = (double)(sample.end_ns - first_ns) / bin_ns;
		double rate = sample.rates[plot->direction];

		if (isnan(rate) && lacking_for_good(summary->node, &sample.place))
			rate = 0;
		for (int i = (int)from; i < NR_BINS && i < to; i++) {
			struct bin *bin = &plot->bins[summary - plot->summaries][i];
			double overlap = MIN(to, i + 1) - MAX(from, i);

			bin->weighted +=
				(float)(overlap * rate * (double)summary->nr_tracks);
			bin->weight += (float)overlap;
		}
	}
}

static double rate_at(const struct plot *plot, size_t line, int i)
{
	enum pmcgate_status status = plot->summaries[line].row.traffic.status;
	const struct bin *bin = &plot->bins[line][i];

	if (!has_value(status) && status != PMCGATE_DISTURBED)
		return NAN;
	return bin->weight > 0 ? bin->weighted / bin->weight : NAN;
}

/* 1, 2 or 5 times a power of ten. */
static double tick_step(double range)
{
	double power = 1e-9;

	while (10 * power * NR_TICKS < range)
		power *= 10;
	return power * (2 * power * NR_TICKS >= range ? 2 : 5 * power * NR_TICKS >= range ? 5 : 10);
}

static void draw_axes(struct plot *plot)
{
	static const char *const titles[NR_DIRECTIONS] = {
		[READS] = "DRAM reads", [WRITES] = "DRAM writes", [BOTH] = "DRAM bandwidth, reads and writes together",
	};
	double seconds = (double)(last_ns - first_ns) / NS_PER_S, step = tick_step(plot->top_rate);
	time_t start = (time_t)(first_ns / NS_PER_S);
	char date[64] = "the start";
	struct tm utc;

	plot->top_rate = ((int)(plot->top_rate / step) + 1) * step;
	for (int i = 0; i * step <= plot->top_rate; i++) {
		double y = BOTTOM - i * step / plot->top_rate * (BOTTOM - TOP);

		fprintf(plot->file, "<path d=\"M%d %.1fH%d\" stroke=\"#e4e4e4\"/>\n", LEFT, y,
			RIGHT);
		fprintf(plot->file, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.9g</text>\n",
			LEFT - 8, y + 4, i * step);
	}
	step = tick_step(seconds);
	for (int i = 0; i * step <= seconds; i++) {
		double x = LEFT + i * step / seconds * (RIGHT - LEFT);

		fprintf(plot->file, "<path d=\"M%.1f %dv5\" stroke=\"#444\"/>\n", x, BOTTOM);
		fprintf(plot->file,
			"<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.9g</text>\n", x,
			BOTTOM + 20, i * step);
	}
	if (gmtime_r(&start, &utc))
		strftime(date, sizeof(date), "%F %T UTC", &utc);
	fprintf(plot->file, "<path d=\"M%d %dH%d\" stroke=\"#444\"/>\n", LEFT, BOTTOM, RIGHT);
	fprintf(plot->file,
		"<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">seconds since %s</text>\n",
		(LEFT + RIGHT) / 2, BOTTOM + 44, date);
	fprintf(plot->file,
		"<text x=\"%d\" y=\"%d\" font-size=\"16\">%s, in MB/s</text>\n",
		LEFT, TOP - 20, titles[plot->direction]);
}

static void write_label(FILE *file, const struct summary *summary)
{
	const struct row *row = &summary->row;

	svg_text(file, row->host, SIZE_MAX);
	if (summary->node->step) {
		fputs(" step ", file);
		svg_text(file, step_label(summary->node->step), SIZE_MAX);
	}
	if (row->place.socket >= 0)
		fprintf(file, " %s", place_name(row->place));
	if (row->traffic.status != PMCGATE_OK)
		fprintf(file, " (%s)", row_status(row));
}

static double y_of(const struct plot *plot, double rate)
{
	return BOTTOM - rate / plot->top_rate * (BOTTOM - TOP);
}

static int x_of(int bin)
{
	return LEFT + bin * (RIGHT - LEFT) / NR_BINS;
}

/* Leaves the path's title open. */
static void begin_line(const struct plot *plot, const double rates[NR_BINS], const char *colour,
		       double width)
{
	double last = NAN;

	fprintf(plot->file, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" d=\"", colour,
		width);
	for (int i = 0; i <= NR_BINS; i++) {
		double y = i < NR_BINS ? y_of(plot, rates[i]) : NAN;

		if (fabs(y - last) < 0.1)
			continue;
		if (!isnan(last))
			fprintf(plot->file, "H%d", x_of(i));
		if (!isnan(y) && isnan(last))
			fprintf(plot->file, "M%d %.1f", x_of(i), y);
		else if (!isnan(y))
			fprintf(plot->file, "V%.1f", y);
		last = y;
	}
	fputs("\"><title>", plot->file);
}

static void draw_line(const struct plot *plot, size_t line, const char *colour, double width)
{
	double rates[NR_BINS];

	for (int i = 0; i < NR_BINS; i++)
		rates[i] = rate_at(plot, line, i);
	begin_line(plot, rates, colour, width);
	write_label(plot->file, &plot->summaries[line]);
	fputs("</title></path>\n", plot->file);
}

/* Leaves the text open. */
static void begin_legend(FILE *file, size_t position, const char *colour)
{
	int y = TOP + 10 + LEGEND_STEP * (int)position;

	fprintf(file,
		"<path d=\"M%d %dh20\" stroke=\"%s\" stroke-width=\"3\"/><text x=\"%d\" y=\"%d\">",
		RIGHT + 15, y, colour, RIGHT + 42, y + 4);
}

static void draw_band(const struct plot *plot, const double low[NR_BINS], const double high[NR_BINS],
		      const char *colour)
{
	fprintf(plot->file, "<path fill=\"%s\" d=\"", colour);
	for (int i = 0; i < NR_BINS; i++)
		if (!isnan(low[i]))
			fprintf(plot->file, "M%d %.1fH%dV%.1fH%dz", x_of(i), y_of(plot, low[i]),
				x_of(i + 1), y_of(plot, high[i]), x_of(i));
	fputs("\"/>\n", plot->file);
}

/* At each moment, over the lines that have a value then. Its legend starts at @position. */
static void draw_spread(const struct plot *plot, size_t position, size_t nr_lines)
{
	enum { LEAST, LOW, MEDIAN, HIGH, MOST, NR_QUANTILES };
	static const double shares[NR_QUANTILES] = { 0, 0.1, 0.5, 0.9, 1 };
	double *rates = zalloc(plot->count, sizeof(*rates)), quantiles[NR_QUANTILES][NR_BINS];

	for (int i = 0; i < NR_BINS; i++) {
		size_t n = 0;

		for (size_t line = 0; line < plot->count; line++) {
			rates[n] = rate_at(plot, line, i);
			n += !isnan(rates[n]);
		}
		qsort(rates, n, sizeof(*rates), compare_reals);
		for (int k = 0; k < NR_QUANTILES; k++)
			quantiles[k][i] = n ? rates[lround(shares[k] * (double)(n - 1))] : NAN;
	}
	free(rates);
	draw_band(plot, quantiles[LEAST], quantiles[MOST], LIGHT_GREY);
	draw_band(plot, quantiles[LOW], quantiles[HIGH], GREY);
	begin_line(plot, quantiles[MEDIAN], DARK_GREY, 2);
	fputs("median</title></path>\n", plot->file);
	begin_legend(plot->file, position, DARK_GREY);
	fprintf(plot->file, "median of %zu</text>\n", nr_lines);
	begin_legend(plot->file, position + 1, GREY);
	fputs("10th to 90th percentile</text>\n", plot->file);
	begin_legend(plot->file, position + 2, LIGHT_GREY);
	fputs("minimum to maximum</text>\n", plot->file);
}

/* When there are more lines than colours, the exceptions get them, and are drawn on top. */
static void draw_lines(const struct plot *plot)
{
	size_t chosen[ARRAY_SIZE(colours)], nr_chosen = 0, nr_grey = 0, nr_lines = 0;

	for (size_t line = 0; line < plot->count; line++)
		nr_lines += plot->summaries[line].nr_tracks > 0;
	for (size_t line = 0; line < plot->count; line++) {
		const struct summary *summary = &plot->summaries[line];
		bool special = summary->outlier || summary->row.traffic.status >= PMCGATE_PARTIAL;

		if (plot->count <= ARRAY_SIZE(colours) ||
		    (special && summary->nr_tracks && nr_chosen < ARRAY_SIZE(colours))) {
			chosen[nr_chosen++] = line;
		} else if (summary->nr_tracks && nr_lines <= MAX_LINES) {
			draw_line(plot, line, GREY, 1);
			nr_grey++;
		}
	}
	if (nr_lines > MAX_LINES)
		draw_spread(plot, nr_chosen, nr_lines);
	for (size_t i = 0; i < nr_chosen; i++) {
		draw_line(plot, chosen[i], colours[i], 2);
		begin_legend(plot->file, i, colours[i]);
		write_label(plot->file, &plot->summaries[chosen[i]]);
		fputs("</text>\n", plot->file);
	}
	if (nr_grey) {
		begin_legend(plot->file, nr_chosen, GREY);
		fprintf(plot->file, "%zu %s</text>\n", nr_grey, nr_chosen ? "others" : "lines");
	}
}

static void draw_panel(struct plot *plot, enum direction direction, int position)
{
	static const char *const ids[NR_DIRECTIONS] = { [READS] = "reads", [WRITES] = "writes", [BOTH] = "total" };

	plot->direction = direction;
	plot->top_rate = 1;
	fill_bins(plot);
	for (size_t line = 0; line < plot->count; line++)
		for (int i = 0; i < NR_BINS; i++)
			if (rate_at(plot, line, i) > plot->top_rate)
				plot->top_rate = rate_at(plot, line, i);
	fprintf(plot->file, "<g id=\"%s\" transform=\"translate(0 %d)\">\n", ids[direction], position * HEIGHT);
	draw_axes(plot);
	draw_lines(plot);
	fputs("</g>\n", plot->file);
}

void plot_write(const char *path, const struct summary *summaries, size_t count)
{
	struct plot plot = { .summaries = summaries, .count = count };

	if (!last_ns)
		die("nothing to plot: that takes the results of run or watch, best with -I");
	plot.bins = zalloc(count, sizeof(*plot.bins));
	plot.file = svg_create(path, WIDTH, unsplit ? HEIGHT : NR_DIRECTIONS * HEIGHT);
	draw_panel(&plot, BOTH, 0);
	if (!unsplit) {
		draw_panel(&plot, READS, 1);
		draw_panel(&plot, WRITES, 2);
	}
	svg_close(plot.file, path);
	fclose(spool);
	free(plot.bins);
}
