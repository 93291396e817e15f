// SPDX-License-Identifier: GPL-2.0
/* The tables. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "bench.h"

#define NAME_WIDTH	34
#define CYCLES_WIDTH	11

unsigned int targets_met, targets_missed;

static const struct {
	const char *title;
	int width;
} columns[FIGURES] = {
	[INSTRUCTIONS] = { "instructions", 12 }, [IPIS] = { "IPIs", 5 },
	[RDPMCS] = { "RDPMC", 5 }, [CORE_MSRS] = { "MSR", 5 }, [UNCORE_MSRS] = { "uncore", 6 },
	[CF8] = { "CF8", 5 }, [MAPPED] = { "mapped", 6 }, [SYSCALLS] = { "syscalls", 8 },
	[USER] = { "user", 9 }, [OTHERS] = { "others", 8 },
};

static int nr_columns(void)
{
	return node.timing ? 0 : FIGURES;
}

void heading(const char *format, ...)
{
	va_list arguments;

	putchar('\n');
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	printf("\n  %*s %*s", NAME_WIDTH, "", CYCLES_WIDTH, node.timing ? "ns" : "cycles");
	for (int i = 0; i < nr_columns(); i++)
		printf(" %*s", columns[i].width, columns[i].title);
	puts("  peer/ours");
}

void print_target(bool met, const char *format, ...)
{
	va_list arguments;

	printf(" (");
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	printf(" %s)", met ? "met" : "MISSED");
	++*(met ? &targets_met : &targets_missed);
}

static double round_down(double ratio)
{
	return floor(ratio * 100) / 100;
}

static void print_verdict(const struct cost *cost, struct target target)
{
	struct ratio ratio = cycles_ratio(target.peer, cost);

	printf("  %.2fx", round_down(ratio.likely));
	if (node.timing)
		return;
	printf(" [%.2f, %.2f]", round_down(ratio.least), round_down(ratio.most));
	if (target.factor > 0)
		print_target(ratio.likely >= target.factor, "%gx", target.factor);
}

struct cost print_row(const char *name, struct cost cost, struct target target)
{
	printf("  %-*s", NAME_WIDTH, name);
	if (cost.lack[0]) {
		printf(" %s\n", cost.lack);
		return cost;
	}
	printf(" %*.0f", CYCLES_WIDTH, cycles(&cost));
	for (int i = 0; i < nr_columns(); i++) {
		double figure = cost.of[i];

		printf(" %*.*f", columns[i].width, figure < 10 && figure != floor(figure) ? 2 : 0,
		       figure);
	}
	if (target.peer && !target.peer->lack[0])
		print_verdict(&cost, target);
	putchar('\n');
	return cost;
}

struct cost peer_row(const struct way *way, struct work asked)
{
	return print_row(way->name, measure(way, asked), (struct target){});
}

void our_row(const struct way *way, struct work asked, struct target target)
{
	print_row(way->name, measure(way, asked), target);
}

const struct cost *cheaper(const struct cost *a, const struct cost *b)
{
	return a->lack[0] || (!b->lack[0] && cycles(b) < cycles(a)) ? b : a;
}
