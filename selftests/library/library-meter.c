// SPDX-License-Identifier: GPL-2.0
/* Events by name, their counters, and meters. The machine is a Sandy Bridge-EP. */

#include "lib/fixture.h"

#define ALL		PMCGATE_ALL
#define FIVE_RAW	"r01c4,r02c4,r04c4,r08c4,r10c4"

static const uint32_t here = HERE;

static int try_meter(struct pmcgate *gate, const char *events)
{
	struct pmcgate_meter *meter;
	int err = pmcgate_meter_create(gate, events, &here, 1, 0, &meter);

	pmcgate_meter_destroy(meter);
	return err;
}

static struct pmcgate_meter *meter_here(struct pmcgate *gate, const char *events)
{
	struct pmcgate_meter *meter;

	works(pmcgate_meter_create(gate, events, &here, 1, 0, &meter));
	return meter;
}

static void sample(void *meter)
{
	works(pmcgate_meter_sample(meter));
}

static struct pmcgate_count count_in(const struct pmcgate_meter *meter, enum pmcgate_window window,
				     const char *event)
{
	struct pmcgate_count count;

	works(pmcgate_meter_count(meter, window, event, ALL, ALL, &count));
	return count;
}

static struct pmcgate_traffic traffic_in(const struct pmcgate_meter *meter,
					 enum pmcgate_window window, int socket, int channel)
{
	struct pmcgate_traffic traffic;

	works(pmcgate_meter_traffic(meter, window, socket, ALL, channel, &traffic));
	return traffic;
}

static bool has_libpfm(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	bool found = false;
	char line[512];

	while (fgets(line, sizeof(line), maps))
		found |= strstr(line, "libpfm") != NULL;
	fclose(maps);
	return found;
}

TEST_F(user, one_system_call_samples_channels_and_every_core)
{
	struct pmcgate_meter *meter;
	struct pmcgate_count count;

	works(pmcgate_meter_create(self->gate, "dram, llc-misses,llc-references", NULL, 0, 0, &meter));
	EXPECT_EQ(machine.cpus, pmcgate_meter_scope(meter)->nr_cpus);
	must(model_traffic(1, 0, 2, 900, 400));
	must(model_add_events(HERE, 0x412e, 11));
	must(model_add_events(machine.cpus - 1, 0x412e, 100));
	must(model_add_events(HERE, 0x4f2e, 5000));
	sample(meter);

	EXPECT_LINES(900, 400, traffic_in(meter, PMCGATE_LAST, 1, 2));
	EXPECT_LINES(0, 0, traffic_in(meter, PMCGATE_LAST, 0, ALL));
	EXPECT_EQ(111, count_in(meter, PMCGATE_LAST, "llc-misses").value);
	EXPECT_EQ(5000, count_in(meter, PMCGATE_LAST, "llc-references").value);
	works(pmcgate_meter_count(meter, PMCGATE_LAST, "llc-misses", 1, ALL, &count));
	EXPECT_EQ(100, count.value);
	works(pmcgate_meter_count(meter, PMCGATE_LAST, "llc-misses", ALL, HERE, &count));
	EXPECT_EQ(11, count.value);
	EXPECT_ERROR(-ENOENT, pmcgate_meter_count(meter, PMCGATE_LAST, "cycles", ALL, ALL, &count),
		     "'cycles'");

	EXPECT_EQ(1, syscalls_of(sample, meter));
	sample(meter);
	EXPECT_LINES(0, 0, traffic_in(meter, PMCGATE_LAST, ALL, ALL));
	EXPECT_LINES(900, 400, traffic_in(meter, PMCGATE_WHOLE, ALL, ALL));
	EXPECT_EQ(111, count_in(meter, PMCGATE_WHOLE, "llc-misses").value);
	works(pmcgate_meter_restart(meter));
	EXPECT_EQ(0, count_in(meter, PMCGATE_WHOLE, "llc-misses").value);
	EXPECT_FALSE(has_libpfm());
}

TEST_F(user, names_become_selects_from_the_highest_counter_down)
{
	struct pmcgate_meter *meter = meter_here(self->gate, "cycles,r1301c2:k,instructions:uk");

	EXPECT_EQ(0x41003c, peek_msr(HERE, EVTSEL(3)));
	EXPECT_EQ(0x4201c2, peek_msr(HERE, EVTSEL(2)));
	EXPECT_EQ(0x4300c0, peek_msr(HERE, EVTSEL(1)));
	pmcgate_meter_destroy(meter);
	EXPECT_EQ(0, all_holds());
}

TEST_F(user, libpfm_names_get_their_filter_and_no_interrupt_bit)
{
	meter_here(self->gate, "BR_INST_RETIRED.NEAR_CALL,OFFCORE_RESPONSE_0:ANY_DATA,UNHALTED_REFERENCE_CYCLES");
	EXPECT_TRUE(has_libpfm());
	EXPECT_EQ(COUNTING(0x02c4), peek_msr(HERE, EVTSEL(3)));
	EXPECT_EQ(COUNTING(0x01bb), peek_msr(HERE, EVTSEL(2)));
	EXPECT_EQ(0x10091, peek_msr(HERE, MSR_OFFCORE1));
	EXPECT_EQ(2, peek_msr(HERE, MSR_FIXED_CONTROL) >> 8);
}

TEST_F(user, bad_events_are_refused_with_the_reason)
{
	const uint32_t nowhere = 999;
	struct pmcgate_meter *meter;

	EXPECT_ERROR(-ENOENT, try_meter(self->gate, "llc-mises"), "the nearest are llc-misses");
	EXPECT_ERROR(-ENOENT, try_meter(self->gate, "BR_INST_RETIRED:NEAR_CAL"), "RETIRED:NEAR_CALL");
	EXPECT_ERROR(-ENOENT, try_meter(self->gate, "snbep_unc_imc0::UNC_M_CAS_COUNT:RD"), "no such");
	EXPECT_ERROR(-EINVAL, try_meter(self->gate, " , "), "empty");
	EXPECT_ERROR(-EINVAL, try_meter(self->gate, "r01b7"), "offcore filter");
	EXPECT_ERROR(-EPERM, try_meter(self->gate, "r2000c0"), "0x200000");
	EXPECT_ERROR(-EPERM, try_meter(self->gate, "MEM_TRANS_RETIRED:LATENCY_ABOVE_THRESHOLD"),
		     "second register");
	EXPECT_ERROR(-EACCES, try_meter(open_gate(O_RDONLY), "cycles"), "reading and writing");
	EXPECT_ERROR(-ENXIO, pmcgate_meter_create(self->gate, "cycles", &nowhere, 1, 0, &meter),
		     "CPU 999");
	EXPECT_ERROR(-ENOSPC, try_meter(self->gate, FIVE_RAW), "only 4 of the 5");
	EXPECT_EQ(0, all_holds());
}

static void count_name(const char *name, const char *description, void *found)
{
	*(int *)found += strcasestr(name, "llc") || strcasestr(description, "llc") ? 1 : -1000;
	if (!strcmp(name, "llc-misses"))
		*(int *)found += 1000;
}

TEST_F(user, a_search_finds_built_in_and_libpfm_events)
{
	int found = 0;

	works(pmcgate_event_search(self->gate, "LLC", count_name, &found));
	EXPECT_GT(found, 1010);
}

TEST_F(user, events_make_room_for_one_that_only_one_counter_can_count)
{
	/* L1D_PEND_MISS needs counter 2, and then only a fixed counter is left for instructions. */
	struct pmcgate_meter *meter = meter_here(self->gate, "instructions,r01c4,r02c4,r04c4,r0148");

	EXPECT_EQ(2, counter_with(HERE, COUNTING(0x0148)));
	EXPECT_EQ(-1, counter_with(HERE, INSTRUCTIONS));
	known_loop();
	sample(meter);
	EXPECT_LOOPS(1, count_in(meter, PMCGATE_LAST, "instructions"));
}

TEST_F(user, users_who_want_the_same_events_share_counters_and_filters)
{
	struct pmcgate_meter *first, *second;

	first = meter_here(self->gate, "instructions,dram-reads-local,dram-reads-remote,r01c4");
	become(BOB);
	second = meter_here(open_gate(O_RDWR), "r01c4,dram-reads-remote,dram-reads-local,instructions");
	pmcgate_meter_destroy(first);
	works(pmcgate_meter_restart(second));
	known_loop();
	sample(second);
	EXPECT_LOOPS(1, count_in(second, PMCGATE_LAST, "instructions"));
	EXPECT_EQ(PMCGATE_OK, count_in(second, PMCGATE_LAST, "dram-reads-local").status);
}

TEST_F(user, events_that_would_fit_but_for_other_users_are_busy_and_not_too_many)
{
	meter_here(open_gate(O_RDWR), "r01c5,r02c5");
	EXPECT_ERROR(-EBUSY, try_meter(self->gate, "r01c4,r02c4,r04c4"), "only 2 of the 3");
	EXPECT_ERROR(-ENOSPC, try_meter(self->gate, FIVE_RAW), "only 2 of the 5");
}

TEST_F(user, two_meters_of_one_gate_leave_each_other_alone)
{
	struct pmcgate_meter *meter = meter_here(self->gate, "dram-reads-local");

	works(try_meter(self->gate, "dram-reads-remote"));
	works(try_meter(self->gate, "dram-reads-local"));
	sample(meter);
	EXPECT_EQ(PMCGATE_OK, count_in(meter, PMCGATE_WHOLE, "dram-reads-local").status);
}

TEST_F(user, an_event_whose_counter_is_taken_moves_and_loses_one_interval)
{
	struct pmcgate_meter *meter = meter_here(self->gate, "instructions,r01c4");

	poke_msr(HERE, EVTSEL(3), PERF_SELECT);
	must(model_add_events(HERE, 0x01c4, 7));
	sample(meter);
	EXPECT_VOID(PMCGATE_DISTURBED, count_in(meter, PMCGATE_LAST, "instructions"), value);
	known_loop();
	sample(meter);
	EXPECT_LOOPS(1, count_in(meter, PMCGATE_LAST, "instructions"));
	EXPECT_VOID(PMCGATE_DISTURBED, count_in(meter, PMCGATE_WHOLE, "instructions"), value);
	EXPECT_EQ(7, count_in(meter, PMCGATE_WHOLE, "r01c4").value);
	EXPECT_EQ(PERF_SELECT, peek_msr(HERE, EVTSEL(3)));
}

TEST_F(user, a_disturbed_channel_loses_one_interval_and_the_others_none)
{
	struct pmcgate_meter *meter = meter_here(self->gate, "dram");

	disturb_channel(0);
	must(model_traffic(MODEL_ALL, MODEL_ALL, MODEL_ALL, 10, 5));
	sample(meter);
	EXPECT_VOID(PMCGATE_DISTURBED, traffic_in(meter, PMCGATE_LAST, ALL, ALL), total_bytes);
	must(model_traffic(MODEL_ALL, MODEL_ALL, MODEL_ALL, 10, 5));
	sample(meter);
	EXPECT_LINES(80, 40, traffic_in(meter, PMCGATE_LAST, ALL, ALL));
	EXPECT_LINES(80, 40, traffic_in(meter, PMCGATE_WHOLE, 1, ALL));
	EXPECT_VOID(PMCGATE_DISTURBED, traffic_in(meter, PMCGATE_WHOLE, 0, 0), read_bytes);
}

TEST_F(user, a_failed_channel_makes_its_totals_partial)
{
	struct pmcgate_meter *meter = meter_here(self->gate, "dram");

	must(model_fault(0, 0, 1, MODEL_FAULT_ALL_ONES));
	must(model_traffic(MODEL_ALL, MODEL_ALL, MODEL_ALL, 10, 5));
	sample(meter);
	EXPECT_VOID(PMCGATE_FAILED, traffic_in(meter, PMCGATE_LAST, 0, 1), read_bytes);
	EXPECT_EQ(PMCGATE_PARTIAL, traffic_in(meter, PMCGATE_LAST, ALL, ALL).status);
	EXPECT_LINES(70, 35, traffic_in(meter, PMCGATE_LAST, ALL, ALL));
	EXPECT_EQ(PMCGATE_OK, traffic_in(meter, PMCGATE_LAST, 1, ALL).status);
}

TEST_F(user, a_cpu_that_goes_offline_is_missed_and_counted_again_on_its_return)
{
	struct pmcgate_meter *meter;
	struct pmcgate_count count;
	int last = (int)machine.cpus - 1;

	works(pmcgate_meter_create(self->gate, "r01c4", NULL, 0, 0, &meter));
	set_online(last, false);
	sample(meter);
	works(pmcgate_meter_count(meter, PMCGATE_LAST, "r01c4", ALL, last, &count));
	EXPECT_VOID(PMCGATE_OFFLINE, count, value);
	EXPECT_EQ(PMCGATE_PARTIAL, count_in(meter, PMCGATE_LAST, "r01c4").status);

	set_online(last, true);
	sample(meter);
	must(model_add_events(last, 0x01c4, 9));
	sample(meter);
	EXPECT_EQ(PMCGATE_OK, count_in(meter, PMCGATE_LAST, "r01c4").status);
	EXPECT_EQ(9, count_in(meter, PMCGATE_LAST, "r01c4").value);
}

TEST_F(user, multiplexed_events_take_turns_and_are_scaled_by_their_share)
{
	const struct pmcgate_scope *scope;
	struct pmcgate_meter *meter;

	works(pmcgate_meter_create(self->gate, FIVE_RAW, &here, 1, PMCGATE_MULTIPLEX, &meter));
	scope = pmcgate_meter_scope(meter);
	ASSERT_TRUE(scope->multiplexed);
	sample(meter);
	EXPECT_VOID(PMCGATE_UNCOUNTED, count_in(meter, PMCGATE_LAST, "r10c4"), value);

	/* In five turns each of the five events sits out once. */
	for (int turn = 0; turn < 5; turn++) {
		works(pmcgate_meter_rotate(meter));
		for (size_t i = 0; i < scope->nr_events; i++)
			must(model_add_events(HERE, BIT(i) << 8 | 0xc4, 1000 * (i + 1)));
		sleep_ms(5);
	}
	sample(meter);
	for (size_t i = 0; i < scope->nr_events; i++) {
		struct pmcgate_count count = count_in(meter, PMCGATE_LAST, scope->events[i]);

		EXPECT_EQ(PMCGATE_ESTIMATE, count.status);
		EXPECT_TRUE(count.share < 1);
		EXPECT_EQ(4000 * (i + 1), (uint64_t)(count.value * count.share + 0.5));
	}
}

TEST_HARNESS_MAIN
