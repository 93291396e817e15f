// SPDX-License-Identifier: MIT
/*
 * The roofline as SVG: log axes, the roofs, a labelled point for each region, and below
 * them a key with the verdicts. Rates are per node, so a region that ran on only some of a
 * job's nodes lies under the same roofs.
 */
#include <math.h>
#include <sys/param.h>

#include "chart.h"
#include "svg.h"

#define WIDTH		960
#define LEFT		80
#define TOP		50
#define RIGHT		930
#define BOTTOM		480
#define KEY_TOP		(BOTTOM + 76)
#define KEY_STEP	18
#define MAX_TICKS	10

#define MAX_DRAWN	100	/* the others are counted in the key's last line */
#define MAX_NAMED	8	/* more points than this are labelled with their numbers in the key */

/* Names are in a fixed-width font, whose size is known without the font. */
#define NAME_FONT	"font-family=\"monospace\" font-size=\"12\""
#define COLUMN_WIDTH	7.3
#define LABEL_HEIGHT	14.0
#define LABEL_COLUMNS	24
#define KEY_COLUMNS	32
#define KEY_VERDICT_WIDTH 5.9	/* of an average letter */

#define RADIUS		5.0
#define LABEL_RINGS	24
#define LABEL_DIRECTIONS 16
#define RING_STEP	8.0

/* Okabe and Ito's, which the colour-blind can tell apart. */
static const char *const colours[] = {
	[NO_VERDICT] = "#999999", [MEMORY_BOUND] = "#0072b2",
	[COMPUTE_BOUND] = "#d55e00", [NEITHER_BOUND] = "#009e73",
};

/* From 10^low at pixel .from to 10^high at pixel .to. */
struct axis {
	double low, high;
	double from, to;
};

struct box {
	double x, y;		/* the middle */
	double width, height;
};

struct chart {
	FILE *file;
	struct roofs roofs;	/* of a node, in GB/s and GFLOP/s */
	size_t nodes;
	size_t cores;		/* of a node */
	struct axis x, y;
	const struct point *points[MAX_DRAWN];
	size_t count;
	struct box taken[2 * MAX_DRAWN];	/* by points and labels */
	size_t nr_taken;
};

static double pixel(const struct axis *axis, double value)
{
	return axis->from + (log10(value) - axis->low) / (axis->high - axis->low) * (axis->to - axis->from);
}

static void axis_include(struct axis *axis, double value)
{
	axis->low = MIN(axis->low, floor(log10(value / 1.5)));
	axis->high = MAX(axis->high, log10(value * 2.5));
}

static double gflops_of(const struct point *point)
{
	return point->flops_per_s / GIGA / (double)point->nodes;
}

/* A log axis has no place for no FLOPs. A point with no traffic lies on the right edge. */
static bool is_drawn(const struct point *point)
{
	return point->bound != NO_VERDICT && point->flops.value;
}

static struct box box_of(const struct chart *chart, const struct point *point)
{
	return (struct box){ isnan(point->flops_per_byte) ? RIGHT : pixel(&chart->x, point->flops_per_byte),
			     pixel(&chart->y, gflops_of(point)), 2 * RADIUS + 1, 2 * RADIUS + 1 };
}

static double ridge(const struct chart *chart, enum precision precision)
{
	return chart->roofs.flops_per_s[precision] / chart->roofs.bytes_per_s;
}

static void choose_axes(struct chart *chart)
{
	chart->x = (struct axis){ INFINITY, -INFINITY, LEFT, RIGHT };
	chart->y = (struct axis){ INFINITY, -INFINITY, BOTTOM, TOP };
	for (enum precision precision = DOUBLE; precision < NR_PRECISIONS; precision++) {
		axis_include(&chart->x, ridge(chart, precision) / 10);
		axis_include(&chart->x, ridge(chart, precision) * 10);
		axis_include(&chart->y, chart->roofs.flops_per_s[precision]);
	}
	for (size_t i = 0; i < chart->count; i++) {
		if (!is_drawn(chart->points[i]))
			continue;
		if (!isnan(chart->points[i]->flops_per_byte))
			axis_include(&chart->x, chart->points[i]->flops_per_byte);
		axis_include(&chart->y, gflops_of(chart->points[i]));
	}
	/* The memory roof starts on the left edge, and the others keep room for their labels. */
	axis_include(&chart->y, chart->roofs.bytes_per_s * pow(10, chart->x.low) * 1.5);
	chart->x.high = MAX(chart->x.high, (log10(ridge(chart, SINGLE)) - 0.3 * chart->x.low) / 0.7);
	chart->y.high += (chart->y.high - chart->y.low) / 25;
}

static void draw_ticks(const struct chart *chart, const struct axis *axis)
{
	int step = (int)(axis->high - axis->low) / MAX_TICKS + 1;

	for (int power = (int)axis->low; power <= axis->high; power += step) {
		double value = pow(10, power), at = pixel(axis, value);

		if (axis == &chart->x)
			fprintf(chart->file,
				"<path d=\"M%.1f %dV%d\" stroke=\"#e4e4e4\"/><text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g</text>\n",
				at, TOP, BOTTOM, at, BOTTOM + 20, value);
		else
			fprintf(chart->file,
				"<path d=\"M%d %.1fH%d\" stroke=\"#e4e4e4\"/><text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>\n",
				LEFT, at, RIGHT, LEFT - 8, at + 4, value);
	}
}

static void draw_axes(const struct chart *chart)
{
	FILE *file = chart->file;

	draw_ticks(chart, &chart->x);
	draw_ticks(chart, &chart->y);
	fprintf(file, "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#444\"/>\n", LEFT, TOP, BOTTOM, RIGHT);
	fprintf(file, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">FLOPs per byte of DRAM traffic</text>\n",
		(LEFT + RIGHT) / 2, BOTTOM + 42);
	fprintf(file, "<text transform=\"translate(20 %d) rotate(-90)\" text-anchor=\"middle\">GFLOP/s%s</text>\n",
		(TOP + BOTTOM) / 2, chart->nodes > 1 ? " per node" : "");
	fprintf(file, "<text x=\"%d\" y=\"%d\" font-size=\"16\">Roofline of %zu node%s, with %zu core%s%s</text>\n",
		LEFT, TOP - 20, chart->nodes, plural(chart->nodes), chart->cores, plural(chart->cores),
		chart->nodes > 1 ? " each" : "");
}

static void draw_roofs(struct chart *chart)
{
	static const char *const names[NR_PRECISIONS] = { "double precision", "single precision (dashed)" };
	double bandwidth = chart->roofs.bytes_per_s;
	double x = LEFT, y = pixel(&chart->y, bandwidth * pow(10, chart->x.low));

	/* Each roof's line goes on from where the one before it has bent. */
	for (enum precision precision = DOUBLE; precision < NR_PRECISIONS; precision++) {
		double flops = chart->roofs.flops_per_s[precision];
		double bend = pixel(&chart->x, ridge(chart, precision)), top = pixel(&chart->y, flops);
		/* Points crowd just below a roof, so both labels stand above the higher one. */
		double label_y = pixel(&chart->y, chart->roofs.flops_per_s[SINGLE]) - 7 - 16.0 * precision;

		fprintf(chart->file,
			"<path class=\"roof\" d=\"M%.1f %.1fL%.1f %.1fH%d\" fill=\"none\" stroke=\"#222\" %s/>\n",
			x, y, bend, top, RIGHT,
			precision == DOUBLE ? "stroke-width=\"2\"" : "stroke-dasharray=\"5 4\"");
		fprintf(chart->file, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.*f GFLOP/s, %s</text>\n",
			RIGHT, label_y, decimals_for(flops), flops, names[precision]);
		if (precision == DOUBLE) {
			double slope = atan2(top - y, bend - x) * 180 / M_PI;

			fprintf(chart->file,
				"<text transform=\"translate(%.1f %.1f) rotate(%.1f)\" x=\"24\" y=\"-9\">DRAM, %.*f GB/s</text>\n",
				x, y, slope, decimals_for(bandwidth), bandwidth);
		}
		x = bend;
		y = top;
	}
}

/* Whether a label there is inside the axes, below the roofs, and clear of all that is drawn. */
static bool is_free(const struct chart *chart, struct box box)
{
	double left = box.x - box.width / 2, top = box.y - box.height / 2;
	double intensity = pow(10, chart->x.low + (left - LEFT) / (RIGHT - LEFT) * (chart->x.high - chart->x.low));
	double roof = MIN(intensity * chart->roofs.bytes_per_s, chart->roofs.flops_per_s[DOUBLE]);

	if (left < LEFT + 2 || left + box.width > RIGHT || top + box.height > BOTTOM ||
	    top < pixel(&chart->y, roof) + 2)
		return false;
	for (const struct box *other = chart->taken; other < chart->taken + chart->nr_taken; other++)
		if (2 * fabs(box.x - other->x) < box.width + other->width &&
		    2 * fabs(box.y - other->y) < box.height + other->height)
			return false;
	return true;
}

/* Moves @label to the nearest free place around @point. Returns the ring, of which 0 touches it. */
static int place_label(const struct chart *chart, struct box point, struct box *label)
{
	for (int ring = 0; ring < LABEL_RINGS; ring++) {
		for (int direction = 0; direction < LABEL_DIRECTIONS; direction++) {
			double angle = 2 * M_PI * direction / LABEL_DIRECTIONS, gap = RADIUS + 2 + ring * RING_STEP;
			double across = cos(angle), down = sin(angle);

			label->x = point.x + gap * across + label->width / 2 * MAX(-1, MIN(1, 2 * across));
			label->y = point.y + gap * down + label->height / 2 * MAX(-1, MIN(1, 2 * down));
			if (is_free(chart, *label))
				return ring;
		}
	}
	return LABEL_RINGS;
}

static void draw_label(struct chart *chart, size_t index)
{
	const struct point *point = chart->points[index];
	struct box at = box_of(chart, point), label = { .height = LABEL_HEIGHT };
	char *text = chart->count > MAX_NAMED ? text_of("%zu", index + 1) : text_of("%s", point->name);

	label.width = (double)svg_text(NULL, text, LABEL_COLUMNS) * COLUMN_WIDTH + 4;
	if (place_label(chart, at, &label))
		fprintf(chart->file, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"#aaa\" stroke-width=\"0.7\"/>\n", at.x, at.y,
			MAX(label.x - label.width / 2, MIN(label.x + label.width / 2, at.x)),
			MAX(label.y - label.height / 2, MIN(label.y + label.height / 2, at.y)));
	chart->taken[chart->nr_taken++] = label;
	fprintf(chart->file, "<text class=\"label\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\" " NAME_FONT ">",
		label.x, label.y + 4);
	svg_text(chart->file, text, LABEL_COLUMNS);
	fputs("</text>\n", chart->file);
	free(text);
}

/* The whole program is a ring, so that it cannot hide a region that is most of it. */
static void draw_mark(FILE *file, const char *class, const struct point *point, double x, double y)
{
	fprintf(file, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" ", class, x, y);
	if (point->subject.region)
		fprintf(file, "r=\"%g\" fill=\"%s\" stroke=\"white\"><title>", RADIUS, colours[point->bound]);
	else
		fprintf(file, "r=\"%g\" fill=\"none\" stroke=\"%s\" stroke-width=\"2\"><title>", RADIUS + 1,
			colours[point->bound]);
	svg_text(file, point->name, SIZE_MAX);
	fputs(": ", file);
	svg_text(file, point->verdict, SIZE_MAX);
	fputs("</title></circle>\n", file);
}

static void draw_points(struct chart *chart)
{
	for (size_t i = 0; i < chart->count; i++)
		if (is_drawn(chart->points[i]))
			chart->taken[chart->nr_taken++] = box_of(chart, chart->points[i]);
	for (size_t i = 0; i < chart->count; i++)
		if (is_drawn(chart->points[i]))
			draw_label(chart, i);
	for (size_t i = 0; i < chart->count; i++) {
		if (is_drawn(chart->points[i])) {
			struct box at = box_of(chart, chart->points[i]);

			draw_mark(chart->file, "point", chart->points[i], at.x, at.y);
		}
	}
}

/* Where the verdicts start in the key. */
static double verdict_x(const struct chart *chart)
{
	size_t columns = 0;

	for (size_t i = 0; i < chart->count; i++)
		columns = MAX(columns, svg_text(NULL, chart->points[i]->name, KEY_COLUMNS));
	return LEFT + (double)(columns + 2) * COLUMN_WIDTH;
}

/* Breaks the verdict into lines from @y down, and returns the y below them. With no @file, it only measures. */
static int draw_verdict(FILE *file, const struct point *point, double x, int y)
{
	size_t columns = (size_t)((WIDTH - x) / KEY_VERDICT_WIDTH);
	char *text = text_of("%s%s", point->verdict, point->bound == NO_VERDICT ? "" :
			     !point->flops.value ? "; no FLOPs to draw" :
			     isnan(point->flops_per_byte) ? "; no traffic" : "");

	for (char *line = text, *space; line; line = space ? space + 1 : NULL, y += KEY_STEP) {
		space = strlen(line) > columns ? memrchr(line, ' ', columns) : NULL;
		if (space)
			*space = '\0';
		if (file) {
			fprintf(file, "<text x=\"%.1f\" y=\"%d\" font-size=\"11\">", x, y);
			svg_text(file, line, columns);
			fputs("</text>\n", file);
		}
	}
	free(text);
	return y;
}

static int key_bottom(const struct chart *chart, size_t left_out)
{
	double x = verdict_x(chart);
	int y = KEY_TOP;

	for (size_t i = 0; i < chart->count; i++)
		y = draw_verdict(NULL, chart->points[i], x, y);
	return y + (left_out ? KEY_STEP : 0);
}

static void draw_key(const struct chart *chart, size_t left_out)
{
	double x = verdict_x(chart);
	int y = KEY_TOP;

	for (size_t i = 0; i < chart->count; i++) {
		const struct point *point = chart->points[i];

		if (chart->count > MAX_NAMED)
			fprintf(chart->file, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\" " NAME_FONT ">%zu</text>",
				LEFT - 28, y, i + 1);
		draw_mark(chart->file, "key", point, LEFT - 15, y - 4);
		fprintf(chart->file, "<text x=\"%d\" y=\"%d\" " NAME_FONT ">", LEFT, y);
		svg_text(chart->file, point->name, KEY_COLUMNS);
		fputs("</text>", chart->file);
		y = draw_verdict(chart->file, point, x, y);
	}
	if (left_out)
		fprintf(chart->file, "<text x=\"%d\" y=\"%d\">%zu more region%s took less time: see the report.</text>\n",
			LEFT, y, left_out, plural(left_out));
}

/* The whole program, then the regions by their time. */
static int longest_first(const void *a, const void *b)
{
	const struct point *x = *(const struct point *const *)a, *y = *(const struct point *const *)b;

	return COMPARE(!y->subject.region, !x->subject.region) ?: COMPARE(y->elapsed_ns, x->elapsed_ns) ?: COMPARE(x, y);
}

static void choose_points(struct chart *chart, const struct point *points, size_t count)
{
	const struct point **sorted = zalloc(count, sizeof(const struct point *));

	for (size_t i = 0; i < count; i++)
		sorted[i] = &points[i];
	qsort(sorted, count, sizeof(const struct point *), longest_first);
	for (; chart->count < MIN(count, MAX_DRAWN); chart->count++)
		chart->points[chart->count] = sorted[chart->count];
	free(sorted);
}

/* The mean over the nodes of the point that has most. */
static void choose_roofs(struct chart *chart, const struct point *points, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct point *point = &points[i];
		double scale = GIGA * (double)point->nodes;

		if (point->no_peak || point->nodes <= chart->nodes)
			continue;
		chart->nodes = point->nodes;
		chart->cores = point->peak.cores / point->nodes;
		chart->roofs.bytes_per_s = point->peak.roofs.bytes_per_s / scale;
		for (enum precision precision = DOUBLE; precision < NR_PRECISIONS; precision++)
			chart->roofs.flops_per_s[precision] = point->peak.roofs.flops_per_s[precision] / scale;
	}
}

int chart_write(const char *path, const struct point *points, size_t count)
{
	struct chart chart = { 0 };

	if (!count)
		return fail("the results do not hold both FLOPs and DRAM traffic: measure with 'pmcgate roofline -o FILE -- COMMAND'");
	choose_roofs(&chart, points, count);
	if (!chart.nodes)
		return fail("%s", points[0].no_peak ?: points[0].verdict);
	choose_points(&chart, points, count);
	choose_axes(&chart);

	chart.file = svg_create(path, WIDTH, key_bottom(&chart, count - chart.count));
	draw_axes(&chart);
	draw_roofs(&chart);
	draw_points(&chart);
	draw_key(&chart, count - chart.count);
	svg_close(chart.file, path);
	return 0;
}
