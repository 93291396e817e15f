// SPDX-License-Identifier: GPL-2.0
/*
 * Random sequences of real perf stat sessions beside our runs, watches and raw holders.
 * perf first runs alone, which shows what it prints for a line or an event. It then has to
 * print the same beside us, and each figure of ours has to be exact or flagged.
 * SEQUENCES in the environment says how many to run.
 */
#include <err.h>

#include "lib/fixture.h"
#include "lib/random.h"
#include "lib/tools.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 3000

NODE_FIXTURE(differential, NEED_MODEL | NEED_DRAM)

#define STEPS		10
#define BOX_EVENTS	8
#define CLOCK_CONFIG	0xff
#define UMC_ENABLE	BIT(31)
#define SCALE		1000	/* above any event's count for one line */

/* Events compete for the counters of their pool. */
enum pool { BOX, CORE, CLOCK, POOLS };

/* What is ordered: lines on every channel, and events on the first CPU. */
enum source { READS, WRITES, A, B, SOURCES };

/* How perf reaches each kind of uncore. The first events are those that we count too. */
static const struct method {
	const char *machine, *pmu;
	int counters;
	uint64_t configs[BOX_EVENTS];
} methods[] = {
	{ "snb-ep", "uncore_imc_0", 4, { 0x304, 0xc04, 0x1, 0x102, CLOCK_CONFIG } },
	{ "spr", "uncore_imc_0", 4, { 0xcf05, 0xf005, 0x0102, CLOCK_CONFIG } },
	{ "icx", "uncore_imc_0", 4, { 0x0f04, 0x3004, 0x0102 } },
	{ "skl", "uncore_imc", 8, { 0x1, 0x2 } },
	{ "nhm-ep", "uncore", 8, { 0x12c, 0x12f, 0x22c, 0x22f, 0x42c, 0x42f, 0x72c } },
	{ "k10", "cpu", 0, { 0x3fe0, 0x07e0 } },
	{ "bulldozer", "amd_nb", 4, { 0x3fe0, 0x07e0, 0x38e0 } },
	{ "zen2", "amd_df", 4, { 0x3807, 0x3847, 0x3887, 0x38c7, 0x100003807, 0x1000038c7 } },
	{ "zen4", "amd_umc_0", 4, { 0x10a, 0x20a, 0x00a } },
}, *method;

static struct event {
	char name[48];
	enum pool pool;
	uint64_t weight[SOURCES];	/* what it counts for one of each */
} events[BOX_EVENTS + 2], held_box, held_core = { .weight[A] = 1 };

static struct actor {
	enum { PERF, RUN, WATCH, RAW_CORE, RAW_BOX } kind;
	bool runs, may_multiplex;
	uint64_t since[SOURCES];
	struct tool tool;
	int fd, nr_events;
	const struct event *events[MAX_PERF_EVENTS];
	struct pmcgate_op mark;
} actors[] = {
	{ .kind = PERF }, { .kind = PERF }, { .kind = RUN }, { .kind = RUN }, { .kind = WATCH },
	{ .kind = RAW_CORE }, { .kind = RAW_BOX },
};

#define for_each_actor(actor) \
	for (struct actor *(actor) = actors; (actor) < actors + ARRAY_SIZE(actors); (actor)++)

static int nr_events, capacity[POOLS];
static uint64_t ordered[SOURCES];
static const struct unit *first_box;
static struct { int perfs, multiplexed, exact, flagged, wrong; } tally;
static char story[4096];

#define TELL(...) snprintf(story + strlen(story), sizeof(story) - strlen(story), __VA_ARGS__)

static void order(uint64_t reads, uint64_t writes, uint64_t a, uint64_t b)
{
	must(model_traffic(MODEL_ALL, MODEL_ALL, MODEL_ALL, reads, writes));
	must(model_add_events(HERE, EVENT_A, a));
	must(model_add_events(HERE, EVENT_B, b));
	ordered[READS] += reads;
	ordered[WRITES] += writes;
	ordered[A] += a;
	ordered[B] += b;
}

static uint64_t expected(const struct actor *actor, const struct event *event)
{
	uint64_t count = 0;

	for (int source = 0; source < SOURCES; source++)
		count += event->weight[source] * (ordered[source] - actor->since[source]);
	return count;
}

static void compare(const char *what, uint64_t got, uint64_t wanted)
{
	if (got == wanted)
		return;
	fprintf(stderr, "# %s is %lu, and should be %lu, after:%s\n", what, got, wanted, story);
	tally.wrong++;
}

static void judge_ours(const char *what, bool ok, uint64_t got, uint64_t wanted)
{
	++*(ok ? &tally.exact : &tally.flagged);
	if (ok)
		compare(what, got, wanted);
}

static int demand(enum pool pool)
{
	int sum = 0;

	for_each_actor(actor)
		for (int i = 0; actor->runs && i < actor->nr_events; i++)
			sum += actor->events[i]->pool == pool;
	return sum;
}

static bool is_oversubscribed(void)
{
	return demand(BOX) > capacity[BOX] || demand(CORE) > capacity[CORE] || demand(CLOCK) > 1;
}

static void launch_perf(struct actor *perf)
{
	char list[512] = "";

	for (int i = 0; i < perf->nr_events; i++)
		snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%s", i ? "," : "",
			 perf->events[i]->name);
	TELL(" %s", list);
	/* K10's cores share their northbridge's counters, so only one of them may count there. */
	perf->tool = perf_stat_start(method->counters ? "-a" : "-C0", list);
}

/* perf multiplexes now and then; mostly its events fit, so that their counts are known. */
static void start_perf(struct actor *perf)
{
	bool may_overflow = one_in(10);

	perf->nr_events = 0;
	for (int wanted = 1 + (int)below(2 + 2 * method->counters); wanted-- || !perf->nr_events;) {
		perf->events[perf->nr_events++] = &events[below(nr_events)];
		if (perf->nr_events == MAX_PERF_EVENTS ||
		    (is_oversubscribed() && !may_overflow && perf->nr_events > 1))
			perf->nr_events--;
	}
	perf->may_multiplex = false;
	for_each_actor(actor)
		actor->may_multiplex |= is_oversubscribed();
	launch_perf(perf);
}

static void stop_perf(struct actor *perf)
{
	struct perf_figure figures[MAX_PERF_EVENTS];

	perf_stat_stop(&perf->tool, figures);
	tally.multiplexed += perf->may_multiplex;
	for (int i = 0; i < perf->nr_events && !perf->may_multiplex; i++) {
		compare("perf's multiplexing", figures[i].multiplexed, false);
		if (perf->events[i]->pool != CLOCK)
			compare(perf->events[i]->name, figures[i].count, expected(perf, perf->events[i]));
		tally.perfs++;
	}
}

/* A clock's count depends on the time, so this looks at each step whether it still runs. */
static void check_perfs_clock(void)
{
	const struct model_channel *box = &machine.channel[0];
	uint64_t control;

	for_each_actor(actor)
		if (actor->kind == PERF && actor->runs && actor->may_multiplex)
			return;
	if (!demand(CLOCK))
		return;
	must(model_peek(box->space, (int)box->unit, box->clock_control, &control));
	compare("the control of perf's clock", control, SELECT_ENABLE);
}

/* Takes any counter, with the very event that perf may want. Returns false if it is refused. */
static bool start_raw(struct actor *raw)
{
	const struct unit *unit = raw->kind == RAW_BOX ? first_box : node.units;
	int nr = unit ? unit_count_role(unit, PMCGATE_ROLE_COUNTER) : 0;
	uint64_t enable = strstr(method->pmu, "umc") ? UMC_ENABLE : SELECT_ENABLE;
	struct counter counter;

	if (!nr)
		return false;
	counter = unit_counter(unit, PMCGATE_ROLE_COUNTER, (int)below(nr));
	TELL(" %#x", counter.control.address);
	raw->fd = open_as(BOB, O_RDWR, ALL_CPUS);
	raw->mark = op_count(counter.count);
	if (!gate_try(raw->fd, op_write(counter.control, raw->kind == RAW_BOX ?
					method->configs[0] | enable : COUNTING(EVENT_A))) &&
	    !gate_batch(raw->fd, &raw->mark, 1))
		return true;
	close(raw->fd);
	return false;
}

static int64_t stop_raw(struct actor *raw)
{
	int64_t count = gate_since(raw->fd, &raw->mark);

	close(raw->fd);
	return count;
}

static uint64_t expected_bytes(const struct actor *actor)
{
	const uint64_t bytes = machine.channels * MODEL_LINE_BYTES;

	return expected(actor, &(struct event){ .weight = { bytes, bytes } });
}

static void start(struct actor *actor)
{
	memcpy(actor->since, ordered, sizeof(ordered));
	actor->runs = true;
	if (actor->kind == PERF)
		start_perf(actor);
	else if (actor->kind == RUN || actor->kind == WATCH)
		actor->tool = actor->kind == RUN ? run_start() : watch_start();
	else
		actor->runs = start_raw(actor);
}

static void stop(struct actor *actor)
{
	if (actor->kind == PERF) {
		stop_perf(actor);
	} else if (actor->kind == RUN || actor->kind == WATCH) {
		struct our_figure ours = (actor->kind == RUN ? run_stop : watch_stop)(&actor->tool);

		judge_ours("our traffic", ours.ok, ours.bytes, expected_bytes(actor));
	} else {
		int64_t count = stop_raw(actor);

		judge_ours("our count", count >= 0, count,
			   expected(actor, actor->kind == RAW_BOX ? &held_box : &held_core));
	}
	actor->runs = false;
}

static void toggle(struct actor *actor)
{
	static const char *const names[] = { "perf", "run", "watch", "raw core", "raw box" };

	TELL("\n#   %s %s", actor->runs ? "stop" : "start", names[actor->kind]);
	(actor->runs ? stop : start)(actor);
	order(1 + below(5000), 1 + below(5000), 1 + below(5000), 1 + below(5000));
	sleep_ms(below(15));
	check_perfs_clock();
}

/* Each has a perf session, and ends with everybody stopping in any order. */
static void run_sequence(void)
{
	int first_perf = (int)below(STEPS);

	story[0] = '\0';
	for (int step = 0; step < STEPS; step++) {
		struct actor *actor = &actors[below(ARRAY_SIZE(actors))];

		/* perf is slow to start, so most steps are ours. */
		if (actor->kind == PERF && !actor->runs && !one_in(4))
			actor += 2;
		toggle(step == first_perf && !actors[0].runs ? actors : actor);
	}
	for (int tries = 0; tries < 20; tries++) {
		struct actor *actor = &actors[below(ARRAY_SIZE(actors))];

		if (actor->runs)
			toggle(actor);
	}
	for_each_actor(actor)
		if (actor->runs)
			toggle(actor);
}

static void weigh(struct event *event, uint64_t count)
{
	event->weight[READS] = count % SCALE;
	event->weight[WRITES] = count / SCALE;
}

/* Lets perf, and then a raw holder, count alone. */
static void learn_weights(int nr_box_events)
{
	struct actor *perf = actors, raw = { .kind = RAW_BOX };
	int at_once = capacity[events[0].pool];

	for (int first = 0; first < nr_box_events; first += at_once) {
		struct perf_figure figures[MAX_PERF_EVENTS];

		for (perf->nr_events = 0; perf->nr_events < at_once &&
		     first + perf->nr_events < nr_box_events; perf->nr_events++)
			perf->events[perf->nr_events] = &events[first + perf->nr_events];
		launch_perf(perf);
		order(1, SCALE, 0, 0);
		perf_stat_stop(&perf->tool, figures);
		for (int i = 0; i < perf->nr_events; i++)
			weigh(&events[first + i], figures[i].count);
	}
	if (start_raw(&raw)) {
		order(1, SCALE, 0, 0);
		weigh(&held_box, must(stop_raw(&raw)));
	}
}

static void describe_events(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
		if (!strcmp(methods[i].machine, machine.name))
			method = &methods[i];
	if (!method)
		errx(EXIT_FAILURE, "perf's events on %s are not listed in this test", machine.name);
	for (; nr_events < BOX_EVENTS && method->configs[nr_events]; nr_events++) {
		struct event *event = &events[nr_events];
		uint64_t config = method->configs[nr_events];

		snprintf(event->name, sizeof(event->name), "%s/config=%#lx/", method->pmu, config);
		event->pool = config == CLOCK_CONFIG ? CLOCK : method->counters ? BOX : CORE;
	}
	capacity[BOX] = method->counters;
	/* AMD's watchdog has a general counter. */
	capacity[CORE] = (int)(machine.general_counters - machine.amd);
	first_box = method->counters ? &node.units[node.nr_cpus] : NULL;
	learn_weights(nr_events);
	events[nr_events++] = (struct event){ "rc4:u", CORE, .weight[A] = 1 };
	events[nr_events++] = (struct event){ "rc5:u", CORE, .weight[B] = 1 };
}

TEST_F(differential, perf_prints_what_it_does_alone_and_we_are_exact_or_flagged)
{
	int sequences = (int)strtol(getenv("SEQUENCES") ?: "3", NULL, 0);

	seed_choices();
	perf_load_uncore();
	describe_events();
	ASSERT_NE(0, events[0].weight[READS]);
	for (int i = 0; i < sequences && !tally.wrong; i++)
		run_sequence();
	TH_LOG("%d sequences. perf: %d figures compared, %d sessions multiplexed. Ours: %d exact, %d flagged",
	       sequences, tally.perfs, tally.multiplexed, tally.exact, tally.flagged);
	EXPECT_EQ(0, tally.wrong);
	EXPECT_GE(tally.perfs, sequences);
	EXPECT_GT(tally.exact, 0);
	EXPECT_EQ(0, count_holds(self->fd));
}

TEST_HARNESS_MAIN
