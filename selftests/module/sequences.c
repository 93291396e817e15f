// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded sequences of holders, perf, foreign writes, freezes, resets and wraps
 * on a core counter and a DRAM channel. Each difference of counts is exact or
 * flagged, and it is flagged only if something happened.
 */
#include "lib/fixture.h"
#include "lib/random.h"

#define USERS		3
#define TRAIL		16
#define FAR_FROM_WRAP	BIT(47)

NODE_FIXTURE(sequences, NEED_ALL)

struct view {
	bool holds, marked;
	struct pmcgate_op mark;
	uint64_t truth, upsets;		/* the target's, at the mark */
};

struct target {
	struct counter counters[MODEL_BOX_COUNTERS];	/* that an outsider takes */
	uint64_t outsiders_value[MODEL_BOX_COUNTERS];
	uint64_t truth, upsets;
	uint64_t held_value, counted_ns;
	struct view view[USERS];
	const char *trail[TRAIL];	/* what was done to it last */
	unsigned int nr_done;
	struct reg counted;
	int nr_counters;
	int perf[16], nr_perf;
	bool is_dram, near_wrap, outsider;
};

static int fds[USERS];
static struct target targets[2];
static unsigned long nr_exact, nr_flagged;

#define note(target) ((target)->trail[(target)->nr_done++ % TRAIL] = __func__)

static void print_trail(const struct target *target)
{
	fprintf(stderr, "# %s, up to action %u:", target->is_dram ? "DRAM" : "core",
		target->nr_done);
	for (unsigned int i = 0; i < TRAIL; i++)
		fprintf(stderr, " %s", target->trail[(target->nr_done + i) % TRAIL] ?: "");
	fputc('\n', stderr);
}

static int count_holders(const struct target *target)
{
	int nr = 0;

	for (int user = 0; user < USERS; user++)
		nr += target->view[user].holds;
	return nr;
}

static void forget_marks(struct target *target)
{
	for (int user = 0; user < USERS; user++)
		target->view[user].marked = false;
}

static void count(struct __test_metadata *_metadata, struct target *target, int user)
{
	struct view *view = &target->view[user];
	struct pmcgate_op op = op_count(target->counted);
	int status = gate_batch(fds[user], &op, 1);

	note(target);
	if (!target->is_dram && !view->holds) {
		ASSERT_EQ(-ENODATA, status);
		return;
	}
	view->holds = true;
	if (target->outsider) {
		ASSERT_TRUE(status == -ESTALE || (target->is_dram && status == -EBUSY))
			TH_LOG("%d under an outsider", status);
		return;
	}
	if (view->marked && !status && op.generation == view->mark.generation) {
		ASSERT_EQ(target->truth - view->truth, op.value - view->mark.value)
			print_trail(target);
		nr_exact++;
	} else if (view->marked) {
		/* Flagged, so something must have happened. */
		ASSERT_NE(view->upsets, target->upsets)
			print_trail(target);
		nr_flagged++;
	}
	/* Measurement resumes by itself. */
	if (status) {
		ASSERT_EQ(-ESTALE, status);
		ASSERT_EQ(0, gate_batch(fds[user], &op, 1))
			print_trail(target);
	}
	*view = (struct view){ true, true, op, target->truth, target->upsets };
	target->counted_ns = op.time_ns;
}

static void count_by_a_holder(struct __test_metadata *_metadata, struct target *target)
{
	for (int user = 0; user < USERS; user++) {
		if (target->view[user].holds) {
			count(_metadata, target, user);
			return;
		}
	}
}

static void hold(struct __test_metadata *_metadata, struct target *target, int user)
{
	uint64_t value = COUNTING(one_in(4) ? EVENT_B : EVENT_A);
	struct view *view = &target->view[user];
	bool taken = count_holders(target) > view->holds && value != target->held_value;
	int status;

	if (target->is_dram)
		return;
	note(target);
	status = gate_try(fds[user], op_write(target->counters[0].control, value));
	ASSERT_EQ(taken || target->outsider ? -EBUSY : 0, status);
	if (!status) {
		view->holds = true;
		target->held_value = value;
	}
}

static void release(struct target *target, int user)
{
	note(target);
	gate_do(fds[user],
		op_release(target->is_dram ? target->counted : target->counters[0].control));
	target->view[user] = (struct view){};
}

static void reopen(int user)
{
	close(fds[user]);
	fds[user] = open_as(ALICE + user, O_RDWR, ALL_CPUS);
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		targets[i].view[user] = (struct view){};
}

/* Both events alike, so that the truth does not depend on which one is selected. */
static void work(struct target *target)
{
	uint64_t amount = 1 + below(2000);

	note(target);
	if (target->is_dram) {
		hw_traffic(0, amount, amount / 2);
		amount *= MODEL_LINE_BYTES;
	} else {
		hw_events(target->counted, EVENT_A, amount);
		hw_events(target->counted, EVENT_B, amount);
	}
	target->truth += amount;
}

/* Real perf, or a tool that writes the registers and zeroes the counters. */
static void outsider_comes(struct target *target)
{
	bool perf = one_in(2);

	note(target);
	for (uint32_t i = 0; perf && i < (target->is_dram ? MODEL_BOX_COUNTERS :
					  machine.general_counters); i++)
		target->perf[target->nr_perf++] =
			target->is_dram ? perf_on_imc(0, IMC_ACTIVATES) :
					  perf_on_cpu(PERF_TYPE_RAW, EVENT_B, THERE);
	for (int i = 0; i < target->nr_counters; i++) {
		if (!perf) {
			hw_poke(target->counters[i].control, IMC_PRECHARGES);
			hw_poke(target->counters[i].count, 0);
		}
		target->outsiders_value[i] = hw_peek(target->counters[i].control);
	}
	target->outsider = true;
	target->upsets++;
}

static void outsider_goes(struct target *target)
{
	note(target);
	for (int i = 0; !target->nr_perf && i < target->nr_counters; i++)
		hw_poke(target->counters[i].control, 0);
	while (target->nr_perf)
		close(target->perf[--target->nr_perf]);
	target->outsider = false;
}

static void set_counters(struct target *target, uint64_t value)
{
	note(target);
	for (int i = 0; i < target->nr_counters; i++)
		hw_poke(target->counters[i].count, value);
	target->upsets++;
}

/* The jump itself may pass for a small step, so nothing is claimed across it. */
static void preset(struct __test_metadata *_metadata, struct target *target)
{
	const struct reg control = target->counters[0].control;

	/* With the control that perf leaves, it would be a counter that perf has throttled. */
	if ((hw_peek(control) & (SELECT_INTERRUPT | SELECT_ENABLE)) == SELECT_INTERRUPT)
		hw_poke(control, 0);
	target->near_wrap = !target->near_wrap;
	set_counters(target, target->near_wrap ? -(uint64_t)below(3000) : FAR_FROM_WRAP);
	forget_marks(target);
	count_by_a_holder(_metadata, target);
}

static void freeze(struct __test_metadata *_metadata, struct target *target)
{
	uint64_t since = target->counted_ns, frozen_ns;
	struct target before;

	note(target);
	must(model_freeze(WHERE(node.channels[0]), true));
	frozen_ns = -now_ns();
	work(target);
	sleep_ms(2);
	frozen_ns += now_ns();
	must(model_freeze(WHERE(node.channels[0]), false));
	target->upsets++;

	/* A stall can shrink the freeze to the share that may go unflagged. */
	before = *target;
	forget_marks(target);
	count_by_a_holder(_metadata, target);
	if (frozen_ns > (now_ns() - since) / 50 + NS_PER_MS)
		memcpy(target->view, before.view, sizeof(before.view));
}

static void upset(struct __test_metadata *_metadata, struct target *target)
{
	if (target->outsider)
		outsider_goes(target);
	else if (one_in(3))
		outsider_comes(target);
	else if (one_in(3))
		preset(_metadata, target);
	else if (target->is_dram && one_in(2))
		freeze(_metadata, target);
	else if (target->is_dram && !target->near_wrap)
		set_counters(target, 0);
}

static void step(struct __test_metadata *_metadata)
{
	struct target *target = &targets[below(ARRAY_SIZE(targets))];
	uint32_t dice = below(100);
	int user = (int)below(USERS);

	if (dice < 40)
		count(_metadata, target, user);
	else if (dice < 70)
		work(target);
	else if (dice < 82)
		hold(_metadata, target, user);
	else if (dice < 88)
		release(target, user);
	else if (dice < 90)
		reopen(user);
	else
		upset(_metadata, target);

	for (int i = 0; target->outsider && i < target->nr_counters; i++)
		ASSERT_EQ(target->outsiders_value[i], hw_peek(target->counters[i].control));
}

static void run_steps(struct __test_metadata *_metadata, const struct fixture *self,
		      unsigned long steps)
{
	seed_choices();
	perf_load_uncore();
	targets[0] = (struct target){
		.counted = self->remote.count, .counters = { self->remote }, .nr_counters = 1,
	};
	targets[1] = (struct target){
		.is_dram = true, .counted = channel_bytes(0), .nr_counters = MODEL_BOX_COUNTERS,
	};
	for (int i = 0; i < MODEL_BOX_COUNTERS; i++)
		targets[1].counters[i] = unit_counter(self->box, PMCGATE_ROLE_COUNTER, i);
	for (int user = 0; user < USERS; user++)
		fds[user] = open_as(ALICE + user, O_RDWR, ALL_CPUS);

	for (unsigned long i = 0; i < steps; i++)
		step(_metadata);
	TH_LOG("%lu steps: %lu exact, %lu flagged", steps, nr_exact, nr_flagged);
	EXPECT_GT(nr_exact, steps / 50);
	EXPECT_GT(nr_flagged, steps / 200);

	/* Nothing is left counting. */
	for (int user = 0; user < USERS; user++)
		close(fds[user]);
	for (struct target *target = targets; target < targets + ARRAY_SIZE(targets); target++) {
		if (target->outsider)
			outsider_goes(target);
		for (int i = 0; i < target->nr_counters; i++)
			EXPECT_EQ(0, hw_peek(target->counters[i].control) & SELECT_ENABLE);
	}
}

TEST_F(sequences, three_thousand_steps)
{
	run_steps(_metadata, &self->all, 3000);
}

TEST_F_TIMEOUT(sequences, a_hundred_thousand_steps, 3600)
{
	run_steps(_metadata, &self->all, 100000);
}

TEST_HARNESS_MAIN
