// SPDX-License-Identifier: GPL-2.0
/* The rules of ownership. The model's back door plays the outsider. */
#include "lib/fixture.h"

/* Idle, with the interrupt bit still set: what perf leaves in a control that it has used. */
#define LEFT_BY_PERF	(EVENT_B | SELECT_USER | SELECT_INTERRUPT)
#define FIXED_CONTROL	msr(HERE, MSR_FIXED_CONTROL)
#define GLOBAL_CONTROL	msr(HERE, MSR_GLOBAL_CONTROL)
#define FILTER		msr(HERE, MSR_OFFCORE0)

NODE_FIXTURE(holding, NEED_ALL)
NODE_FIXTURE(sharing, NEED_ALL)
NODE_FIXTURE(outsider, NEED_ALL)
NODE_FIXTURE(disturbed, NEED_ALL)
NODE_FIXTURE(restore, NEED_ALL)
NODE_FIXTURE(global, NEED_ALL)

static struct counter imc_counter(const struct unit *box, int index)
{
	return unit_counter(box, PMCGATE_ROLE_COUNTER, index);
}

TEST_F(holding, first_write_makes_the_holder)
{
	int bob = open_as(BOB, O_RDWR, ALL_CPUS);

	EXPECT_EQ(PMCGATE_USER_NONE, gate_do(self->fd, op_probe(self->pmc.count)));
	EXPECT_EQ(-ENODATA, gate_try(self->fd, op_count(self->pmc.count)));
	EXPECT_EQ(-ENODATA, gate_try(self->fd, op_write(self->pmc.count, 1)));
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	EXPECT_EQ(COUNTING(EVENT_A), hw_peek(self->pmc.control));
	EXPECT_EQ(PMCGATE_USER_SELF, gate_do(self->fd, op_probe(self->pmc.count)));
	EXPECT_EQ(PMCGATE_USER_OTHER, gate_do(bob, op_probe(self->pmc.count)));
	EXPECT_EQ(-ENODATA, gate_try(bob, op_count(self->pmc.count)));
	EXPECT_EQ(-ENODATA, gate_try(bob, op_write(self->pmc.count, 1)));
	EXPECT_EQ(PMCGATE_USER_NONE, gate_do(bob, op_probe(self->remote.count)));
}

TEST_F(holding, releasing_what_another_holds_changes_nothing)
{
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	EXPECT_EQ(0, gate_try(open_as(BOB, O_RDWR, HERE), op_release(self->pmc.control)));
	EXPECT_EQ(COUNTING(EVENT_A), hw_peek(self->pmc.control));
	EXPECT_EQ(0, gate_try(self->fd, op_count(self->pmc.count)));
}

TEST_F(holding, fixed_control_is_held_field_by_field)
{
	const uint64_t before = hw_peek(FIXED_CONTROL);
	const uint64_t mine = FIXED_USER(FIXED_INSTRUCTIONS), his = FIXED_KERNEL(FIXED_REFERENCE);
	int bob = open_as(BOB, O_RDWR, HERE);

	gate_do(self->fd, op_write(FIXED_CONTROL, mine));
	gate_do(bob, op_write(FIXED_CONTROL, his));
	EXPECT_EQ(before | mine | his, hw_peek(FIXED_CONTROL));
	EXPECT_EQ(-ENODATA, gate_try(bob, op_count(cpu_fixed(HERE, FIXED_INSTRUCTIONS).count)));
	close(self->fd);
	EXPECT_EQ(before | his, hw_peek(FIXED_CONTROL));
}

TEST_F(holding, fixed_fields_are_taken_all_or_none)
{
	const uint64_t both = FIXED_USER(FIXED_INSTRUCTIONS) | FIXED_USER(FIXED_REFERENCE);
	uint64_t before;

	gate_do(open_as(BOB, O_RDWR, HERE), op_write(FIXED_CONTROL, FIXED_KERNEL(FIXED_REFERENCE)));
	before = hw_peek(FIXED_CONTROL);
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(FIXED_CONTROL, both)));
	EXPECT_EQ(before, hw_peek(FIXED_CONTROL));
	EXPECT_EQ(1, count_holds(self->fd));
}

TEST_F(holding, mask_picks_the_fixed_fields_to_write_and_release)
{
	const uint64_t before = hw_peek(FIXED_CONTROL);
	const uint64_t first = FIXED_USER(FIXED_INSTRUCTIONS), last = FIXED_USER(FIXED_REFERENCE);

	gate_do(self->fd, op_write_bits(FIXED_CONTROL, first, first));
	gate_do(self->fd, op_write_bits(FIXED_CONTROL, last, last));
	EXPECT_EQ(before | first | last, hw_peek(FIXED_CONTROL));
	gate_do(self->fd,
		op_release_bits(FIXED_CONTROL, cpu_fixed(HERE, FIXED_INSTRUCTIONS).field));
	EXPECT_EQ(before | last, hw_peek(FIXED_CONTROL));
	/* Without a mask, a 0 stops the fields that are held and leaves the watchdog's alone. */
	gate_do(self->fd, op_write(FIXED_CONTROL, 0));
	EXPECT_EQ(before, hw_peek(FIXED_CONTROL));
}

TEST_F(holding, select_counts_only_under_a_held_filter)
{
	gate_do(open_as(BOB, O_RDWR, HERE), op_write(FILTER, FILTER_REMOTE_DRAM));
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(FILTER, FILTER_LOCAL_DRAM)));
	gate_try(self->fd, op_write(self->pmc.control, COUNTING(EVENT_OFFCORE0)));
	EXPECT_EQ(-ENODATA, gate_try(self->fd, op_count(self->pmc.count)));
	gate_do(self->fd, op_write(FILTER, FILTER_REMOTE_DRAM));
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_OFFCORE0)));
	EXPECT_EQ(0, gate_try(self->fd, op_count(self->pmc.count)));
	gate_do(self->fd, op_release(FILTER));
	EXPECT_EQ(-ENODATA, gate_try(self->fd, op_count(self->pmc.count)));
}

TEST_F(sharing, same_value_is_shared_and_another_is_ebusy)
{
	const struct counter counters[] = { self->remote, self->imc };
	int bob = open_as(BOB, O_RDWR, ALL_CPUS);

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		struct reg control = counters[i].control;

		gate_do(self->fd, op_write(control, IMC_ACTIVATES));
		EXPECT_EQ(-EBUSY, gate_try(bob, op_write(control, IMC_PRECHARGES)));
		EXPECT_EQ(0, gate_try(bob, op_write(control, IMC_ACTIVATES)));
		EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(control, IMC_PRECHARGES)));
		EXPECT_EQ(IMC_ACTIVATES | (control.space == PMCGATE_SPACE_PCI ? IMC_MARK : 0),
			  hw_peek(control));
		EXPECT_EQ(IMC_ACTIVATES, gate_do(bob, op_read(control)));
		gate_do(bob, op_release(control));
		EXPECT_EQ(0, gate_try(self->fd, op_write(control, IMC_PRECHARGES)));
	}
}

TEST_F(sharing, a_sharer_comes_and_goes_without_a_trace_in_the_total)
{
	int bob = open_as(BOB, O_RDWR, HERE);
	struct pmcgate_op mark;

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	mark = gate_mark(self->fd, self->pmc.count);
	hw_events(self->pmc.count, EVENT_A, 300);
	gate_do(bob, op_write(self->pmc.control, COUNTING(EVENT_A)));
	EXPECT_EQ(300, gate_do(bob, op_count(self->pmc.count)));
	close(bob);
	hw_events(self->pmc.count, EVENT_A, 20);
	EXPECT_EQ(320, gate_since(self->fd, &mark));
}

TEST_F(sharing, only_the_sole_holder_writes_the_counter)
{
	int bob = open_as(BOB, O_RDWR, HERE);

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	gate_do(bob, op_write(self->pmc.control, COUNTING(EVENT_A)));
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(self->pmc.count, 5)));
	EXPECT_EQ(0, hw_peek(self->pmc.count));
	close(bob);
	EXPECT_EQ(0, gate_try(self->fd, op_write(self->pmc.count, 5)));
	EXPECT_EQ(5, hw_peek(self->pmc.count));
}

TEST_F(sharing, any_number_of_dram_readers_cost_one_pair_of_counters)
{
	struct pmcgate_op marks[16];
	int fds[ARRAY_SIZE(marks)];

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		fds[i] = open_as(ALICE + i % 3, O_RDONLY, HERE);
		marks[i] = gate_mark(fds[i], channel_bytes(0));
		hw_traffic(0, 100, 0);
	}
	EXPECT_EQ(0, hw_peek(imc_counter(self->box, 0).control));
	EXPECT_EQ(0, hw_peek(imc_counter(self->box, 1).control));
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		EXPECT_EQ((ARRAY_SIZE(marks) - i) * 100 * MODEL_LINE_BYTES,
			  gate_since(fds[i], &marks[i]));
		close(fds[i]);
	}
}

TEST_F(sharing, users_cannot_take_the_counters_that_dram_needs)
{
	int reader = open_as(BOB, O_RDONLY, HERE);
	struct pmcgate_op mark;

	gate_do(self->fd, op_write(imc_counter(self->box, 3).control, IMC_ACTIVATES));
	gate_do(self->fd, op_write(imc_counter(self->box, 1).control, IMC_ACTIVATES));
	EXPECT_EQ(-ENOSPC, gate_try(self->fd, op_write(self->imc.control, IMC_ACTIVATES)));
	EXPECT_EQ(-ENOSPC, gate_try(open_as(CAROL, O_RDWR, HERE), op_write(self->imc.control, 0)));
	mark = gate_mark(reader, channel_bytes(0));
	hw_traffic(0, 100, 0);
	EXPECT_EQ(100 * MODEL_LINE_BYTES, gate_since(reader, &mark));
}

TEST_F(sharing, users_cannot_alter_the_dram_recipes_counters)
{
	int reader = open_as(BOB, O_RDONLY, HERE);
	struct counter reads = imc_counter(self->box, 3);
	struct pmcgate_op mark = gate_mark(reader, channel_bytes(0));

	EXPECT_EQ(PMCGATE_USER_OTHER, gate_do(self->fd, op_probe(reads.count)));
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(reads.control, IMC_ACTIVATES)));
	gate_try(self->fd, op_write(reads.control, IMC_READS));
	EXPECT_NE(0, gate_try(self->fd, op_write(reads.count, 0)));
	close(self->fd);
	hw_traffic(0, 100, 0);
	EXPECT_EQ(100 * MODEL_LINE_BYTES, gate_since(reader, &mark));
}

TEST_F(outsider, an_enabled_counter_is_never_written)
{
	const struct counter counters[] = { self->pmc, self->imc };

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		hw_poke(counters[i].control, IMC_PRECHARGES);
		log_start();
		EXPECT_EQ(PMCGATE_USER_OUTSIDE, gate_do(self->fd, op_probe(counters[i].count)));
		EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(counters[i].control, IMC_ACTIVATES)));
		EXPECT_EQ(-EBUSY,
			  gate_try(self->fd, op_write(counters[i].control, IMC_PRECHARGES)));
		EXPECT_EQ(-ENODATA, gate_try(self->fd, op_write(counters[i].count, 0)));
		EXPECT_EQ(0, gate_try(self->fd, op_release(counters[i].control)));
		EXPECT_EQ(0, log_writes());
	}
}

TEST_F(outsider, a_counter_that_it_took_from_us_is_not_written_either)
{
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	hw_poke(self->pmc.control, COUNTING(EVENT_B));
	log_start();
	EXPECT_NE(0, gate_try(self->fd, op_write(self->pmc.count, 0)));
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A))));
	EXPECT_NE(0, gate_try(self->fd, op_count(self->pmc.count)));
	close(self->fd);
	EXPECT_EQ(0, log_writes());
}

/* perf clears the enable bit until the next tick, and goes on from the counter's value. */
TEST_F(outsider, a_counter_that_perf_has_throttled_is_not_taken)
{
	hw_poke(self->pmc.control, LEFT_BY_PERF);
	hw_poke(self->pmc.count, -1000);
	EXPECT_EQ(kernel_zeroes_counters() ? -EBUSY : 0,
		  gate_try(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A))));
	EXPECT_EQ(LOW_BITS(self->pmc.width) - 999, hw_peek(self->pmc.count));
	hw_poke(self->pmc.count, 0);
}

TEST_F(outsider, a_counter_that_it_stopped_by_the_global_control_is_not_started)
{
	const uint64_t others = hw_peek(GLOBAL_CONTROL) & ~BIT(self->pmc.rdpmc);

	hw_poke(self->pmc.control, COUNTING(EVENT_B));
	hw_poke(GLOBAL_CONTROL, others);
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(GLOBAL_CONTROL, BIT(self->pmc.rdpmc))));
	EXPECT_EQ(others, hw_peek(GLOBAL_CONTROL));
}

TEST_F(outsider, a_filter_that_it_uses_is_never_written)
{
	hw_poke(FILTER, FILTER_REMOTE_DRAM);
	hw_poke(msr(HERE, MSR_SELECT0), COUNTING(EVENT_OFFCORE0));
	EXPECT_EQ(-EBUSY, gate_try(self->fd, op_write(FILTER, FILTER_LOCAL_DRAM)));
	EXPECT_EQ(FILTER_REMOTE_DRAM, hw_peek(FILTER));
	hw_poke(msr(HERE, MSR_SELECT0), EVENT_OFFCORE0);
	EXPECT_EQ(0, gate_try(self->fd, op_write(FILTER, FILTER_LOCAL_DRAM)));
}

TEST_F(outsider, dram_takes_the_highest_free_counter_for_reads)
{
	gate_mark(self->fd, channel_bytes(0));
	EXPECT_EQ(IMC_READS | IMC_MARK, hw_peek(imc_counter(self->box, 3).control));
	EXPECT_EQ(IMC_WRITES | IMC_MARK, hw_peek(imc_counter(self->box, 2).control));
	gate_do(self->fd, op_release(channel_bytes(0)));

	hw_poke(imc_counter(self->box, 3).control, IMC_ACTIVATES);
	gate_mark(self->fd, channel_bytes(0));
	EXPECT_EQ(IMC_ACTIVATES, hw_peek(imc_counter(self->box, 3).control));
	EXPECT_EQ(IMC_READS | IMC_MARK, hw_peek(imc_counter(self->box, 2).control));
	EXPECT_EQ(IMC_WRITES | IMC_MARK, hw_peek(imc_counter(self->box, 1).control));
}

TEST_F(disturbed, by_a_changed_control_until_the_counter_is_free_again)
{
	struct pmcgate_op before, mark;

	gate_do(self->fd, op_write(self->remote.control, COUNTING(EVENT_A)));
	before = gate_mark(self->fd, self->remote.count);
	hw_poke(self->remote.control, COUNTING(EVENT_B));
	EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(self->remote.count)));
	EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(self->remote.count)));

	hw_poke(self->remote.control, LEFT_BY_PERF);
	mark = gate_mark(self->fd, self->remote.count);
	EXPECT_NE(before.generation, mark.generation);
	EXPECT_GE(mark.value, before.value);
	hw_events(self->remote.count, EVENT_A, 500);
	EXPECT_EQ(500, gate_since(self->fd, &mark));
}

TEST_F(disturbed, for_the_sharer_who_did_not_see_it_happen)
{
	int bob = open_as(BOB, O_RDWR, HERE);
	struct pmcgate_op mark;

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	gate_do(bob, op_write(self->pmc.control, COUNTING(EVENT_A)));
	mark = gate_mark(bob, self->pmc.count);
	hw_poke(self->pmc.control, 0);
	EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(self->pmc.count)));
	EXPECT_EQ(0, gate_try(self->fd, op_count(self->pmc.count)));
	EXPECT_EQ(-ESTALE, gate_since(bob, &mark));
}

TEST_F(disturbed, even_if_the_holder_rewrites_the_control_before_counting)
{
	struct pmcgate_op mark;

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	mark = gate_mark(self->fd, self->pmc.count);
	hw_poke(self->pmc.control, LEFT_BY_PERF);
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
}

TEST_F(disturbed, by_a_cleared_global_enable_bit)
{
	struct pmcgate_op mark;

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	gate_mark(self->fd, self->pmc.count);
	hw_poke(GLOBAL_CONTROL, hw_peek(GLOBAL_CONTROL) & ~BIT(self->pmc.rdpmc));
	EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(self->pmc.count)));
	mark = gate_mark(self->fd, self->pmc.count);
	hw_events(self->pmc.count, EVENT_A, 500);
	EXPECT_EQ(500, gate_since(self->fd, &mark));
}

TEST_F(disturbed, by_a_cleared_enable_bit_that_another_user_has_set_again)
{
	struct pmcgate_op mark;

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	mark = gate_mark(self->fd, self->pmc.count);
	hw_poke(GLOBAL_CONTROL, hw_peek(GLOBAL_CONTROL) & ~BIT(self->pmc.rdpmc));
	hw_events(self->pmc.count, EVENT_A, 500);
	gate_do(open_as(BOB, O_RDWR, HERE), op_write(GLOBAL_CONTROL, BIT(self->pmc.rdpmc)));
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
}

TEST_F(disturbed, by_a_step_that_no_hardware_could_make)
{
	const struct counter counters[] = { self->pmc, self->imc };

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		struct reg count = counters[i].count;

		gate_do(self->fd, op_write(counters[i].control, EVENT_A | SELECT_ENABLE));
		gate_do(self->fd, op_write(count, 1000));
		gate_mark(self->fd, count);
		hw_poke(count, 0);
		EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(count)));
		EXPECT_EQ(0, gate_try(self->fd, op_count(count)));
		hw_poke(count, BIT(46));
		EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(count)));
	}
}

TEST_F(disturbed, by_a_reset_of_dram_counters_that_had_counted_nothing)
{
	struct counter reads = imc_counter(self->box, 3);
	struct pmcgate_op mark;

	hw_poke(reads.count, 0);
	mark = gate_mark(self->fd, channel_bytes(0));
	hw_traffic(0, 5000, 0);
	hw_poke(reads.count, 0);
	hw_traffic(0, 100, 0);
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &mark));
}

TEST_F(disturbed, once_by_a_freeze_and_a_reset_together)
{
	gate_mark(self->fd, channel_bytes(0));
	must(model_freeze(WHERE(node.channels[0]), true));
	hw_poke(imc_counter(self->box, 3).count, 0);
	sleep_ms(50);
	must(model_freeze(WHERE(node.channels[0]), false));
	EXPECT_EQ(-ESTALE, gate_try(self->fd, op_count(channel_bytes(0))));
	EXPECT_EQ(0, gate_try(self->fd, op_count(channel_bytes(0))));
}

TEST_F(disturbed, never_by_the_holders_own_writes)
{
	struct pmcgate_op mark;

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	mark = gate_mark(self->fd, self->pmc.count);
	hw_events(self->pmc.count, EVENT_A, 100);
	gate_do(self->fd, op_write(self->pmc.count, 0));
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_B)));
	hw_events(self->pmc.count, EVENT_B, 20);
	gate_do(self->fd, op_write_bits(self->pmc.control, 0, SELECT_ENABLE));
	hw_events(self->pmc.count, EVENT_B, 3);
	EXPECT_EQ(120, gate_since(self->fd, &mark));
}

TEST_F(disturbed, across_a_release)
{
	struct pmcgate_op core, bytes = gate_mark(self->fd, channel_bytes(0));

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	core = gate_mark(self->fd, self->pmc.count);
	gate_do(self->fd, op_release(self->pmc.control));
	gate_do(self->fd, op_release(channel_bytes(0)));
	hw_traffic(0, 100, 0);
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &core));
	EXPECT_EQ(-ESTALE, gate_since(self->fd, &bytes));
}

/* Leaves an idle value in every kind of control, and makes that the reference. */
static void leave_idle_values(const struct fixture *self)
{
	hw_poke(self->pmc.control, LEFT_BY_PERF);
	hw_poke(self->remote.control, EVENT_B);
	hw_poke(FILTER, FILTER_REMOTE_DRAM);
	for (int i = 0; i < MODEL_BOX_COUNTERS; i++)
		hw_poke(imc_counter(self->box, i).control, 0x11 + i);
	hw_save_controls();
}

static void hold_one_of_each(const struct fixture *self, int fd)
{
	gate_do(fd, op_write(FILTER, FILTER_LOCAL_DRAM));
	gate_do(fd, op_write(self->pmc.control, COUNTING(EVENT_OFFCORE0)));
	gate_do(fd, op_write(self->remote.control, COUNTING(EVENT_A)));
	gate_do(fd, op_write(FIXED_CONTROL, FIXED_USER(FIXED_INSTRUCTIONS)));
	gate_do(fd, op_write(self->imc.control, IMC_ACTIVATES));
	for (int channel = 0; channel < node.nr_channels; channel++)
		gate_mark(fd, channel_bytes(channel));
}

TEST_F(restore, when_the_last_holder_closes)
{
	int bob = open_as(BOB, O_RDWR, ALL_CPUS);

	leave_idle_values(&self->all);
	hold_one_of_each(&self->all, self->fd);
	hold_one_of_each(&self->all, bob);
	log_start();
	close(self->fd);
	EXPECT_EQ(0, log_writes());
	close(bob);
	EXPECT_EQ(0, hw_changed_controls());
}

TEST_F(restore, gives_the_value_from_before_the_first_write)
{
	hw_poke(self->pmc.control, LEFT_BY_PERF);
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_B)));
	gate_do(self->fd, op_release(self->pmc.control));
	EXPECT_EQ(LEFT_BY_PERF, hw_peek(self->pmc.control));
}

TEST_F(restore, after_sigkill_once_the_forked_child_is_gone_too)
{
	volatile pid_t *heir = allocate_shared(sizeof(*heir));
	pid_t holder;

	leave_idle_values(&self->all);
	holder = spawn();
	if (!holder) {
		pid_t child;

		hold_one_of_each(&self->all, open_as(BOB, O_RDWR, ALL_CPUS));
		child = spawn();
		if (child)
			*heir = child;
		pause();
	}
	ASSERT_TRUE(eventually(*heir));
	EXPECT_EQ(128 + SIGKILL, kill_and_reap(holder));
	EXPECT_EQ(COUNTING(EVENT_A), hw_peek(self->remote.control));

	/* The next run needs no flag. */
	EXPECT_EQ(0, gate_try(self->fd, op_count(channel_bytes(0))));
	gate_do(self->fd, op_release(channel_bytes(0)));

	must(kill(*heir, SIGKILL));
	ASSERT_TRUE(eventually(!count_holds(self->fd)));
	EXPECT_EQ(0, hw_changed_controls());
}

TEST_F(restore, waits_for_the_last_duplicate_and_the_last_mapping)
{
	int duplicate = must(dup(self->fd));
	void *page = NULL;

	must(gate_grant(self->fd, &page));
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	close(self->fd);
	close(duplicate);
	EXPECT_EQ(COUNTING(EVENT_A), hw_peek(self->pmc.control));
	munmap(page, getpagesize());
	EXPECT_EQ(0, hw_changed_controls());
}

TEST_F(restore, after_a_batch_that_failed_halfway)
{
	struct pmcgate_op ops[] = {
		op_write(self->pmc.control, COUNTING(EVENT_A)),
		op_count(cpu_counter(HERE, 1).count),
		op_write(self->imc.control, IMC_ACTIVATES),
	};

	EXPECT_EQ(-ENODATA, gate_batch(self->fd, ops, ARRAY_SIZE(ops)));
	close(self->fd);
	EXPECT_EQ(0, hw_changed_controls());
}

TEST_F(restore, spares_what_an_outsider_has_taken_since)
{
	const struct reg taken[] = { self->remote.control, self->imc.control,
				     imc_counter(self->box, 3).control, FILTER };
	const uint64_t fixed = hw_peek(FIXED_CONTROL) | FIXED_KERNEL(FIXED_INSTRUCTIONS);

	hold_one_of_each(&self->all, self->fd);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		hw_poke(taken[i], IMC_PRECHARGES);
	hw_poke(FIXED_CONTROL, fixed);
	hw_poke(self->remote.count, 1234);
	close(self->fd);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		EXPECT_EQ(IMC_PRECHARGES, hw_peek(taken[i]));
	EXPECT_EQ(fixed, hw_peek(FIXED_CONTROL));
	EXPECT_EQ(1234, hw_peek(self->remote.count));
}

TEST_F(restore, leaves_the_dram_clock_running_for_an_outsider_in_the_box)
{
	gate_mark(self->fd, channel_bytes(0));
	hw_poke(self->imc.control, IMC_ACTIVATES);
	close(self->fd);
	EXPECT_EQ(SELECT_ENABLE, hw_peek(unit_reg(self->box, IMC_CLOCK_CONTROL)));
}

TEST_F(restore, leaves_the_next_user_nothing_of_the_count)
{
	int bob = open_as(BOB, O_RDWR, HERE);

	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	hw_events(self->pmc.count, EVENT_A, 4242);
	close(self->fd);
	EXPECT_EQ(0, gate_do(bob, op_read(self->pmc.count)));
	gate_do(bob, op_write(self->pmc.control, COUNTING(EVENT_A)));
	EXPECT_EQ(0, gate_do(bob, op_count(self->pmc.count)));
}

TEST_F(global, enabling_a_counter_sets_its_bit_for_good)
{
	const uint64_t all = hw_peek(GLOBAL_CONTROL);

	hw_poke(GLOBAL_CONTROL, all & ~BIT(self->pmc.rdpmc));
	gate_do(self->fd, op_write(self->pmc.control, COUNTING(EVENT_A)));
	EXPECT_EQ(all | BIT(self->pmc.rdpmc), hw_peek(GLOBAL_CONTROL));
	close(self->fd);
	EXPECT_EQ(all | BIT(self->pmc.rdpmc), hw_peek(GLOBAL_CONTROL));
}

TEST_F(global, a_write_sets_bits_and_clears_none)
{
	const uint64_t all = hw_peek(GLOBAL_CONTROL) | BIT(0) | BIT(1);

	hw_poke(GLOBAL_CONTROL, all & ~BIT(0));
	gate_do(self->fd, op_write(GLOBAL_CONTROL, BIT(0)));
	close(self->fd);
	EXPECT_EQ(all, hw_peek(GLOBAL_CONTROL));
}

TEST_HARNESS_MAIN
