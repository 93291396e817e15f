// SPDX-License-Identifier: MIT
/*
 * Finding each event a counter, beside perf, the watchdog and other users.
 *
 * A round looks at every CPU's counters, matches events to them, and writes
 * the controls. The module refuses a write when someone else was faster, or
 * when that counter cannot count that event. The CPU then starts over, knowing
 * better, so the rounds end.
 */
#include <stdlib.h>
#include <string.h>

#include "assign.h"

#define NONE		(-1)
#define FIRST_ZEN_FAMILY 0x17
#define AMD_SELECT_EVENT (SELECT_EVENT | 0xfULL << 32)
#define ZEN_FLOPS	0x03
#define OPS_PER_CORE	(2 * MAX_COUNTERS + MAX_FILTERS)

/* One CPU's part in an assignment. */
struct attempt {
	struct core *core;
	bool pending;
	const struct pmcgate_op *ops;	/* its own, in the batch that ran last */
	uint64_t chosen;		/* the events that get a counter in this round */
	int8_t occupant[MAX_COUNTERS];
	uint32_t paired;		/* the counters that this round gives to pairs */
	uint32_t unfit[MAX_EVENTS];	/* the counters that cannot count an event */
	uint32_t lost_counters;		/* taken from under us */
	uint32_t lost_filters;
};

struct assign_job {
	const struct event_set *set;
	struct attempt *attempts;
	size_t count;
	struct pmcgate_op *ops;
};

static struct pmcgate_op *add_survey(const struct core *core, struct pmcgate_op *op)
{
	for (size_t i = 0; i < core->pmu->nr_counters; i++) {
		*op++ = PMCGATE_OP(PMCGATE_OP_PROBE, PMCGATE_SPACE_MSR, core->cpu,
				   core->pmu->counters[i].address, 0, 0);
		*op++ = PMCGATE_READ_MSR(core->cpu, core->pmu->counters[i].control);
	}
	for (size_t i = 0; i < core->pmu->nr_filters; i++)
		*op++ = PMCGATE_READ_MSR(core->cpu, core->pmu->filters[i].address);
	return op;
}

static enum pmcgate_user user_of(const struct attempt *attempt, size_t counter)
{
	const struct pmcgate_op *probe = &attempt->ops[2 * counter];

	return probe[0].status || probe[1].status ? PMCGATE_USER_OUTSIDE : probe[0].value;
}

static uint64_t control_of(const struct attempt *attempt, size_t counter)
{
	return attempt->ops[2 * counter + 1].value & attempt->core->pmu->counters[counter].field;
}

/* What makes a counter count an event, or 0 if it is the wrong sort. */
static uint64_t control_for(const struct core *core, size_t event, size_t counter)
{
	const struct pmcgate_register_info *reg = &core->pmu->counters[counter];
	const struct encoding *encoding = &core->encodings[event];

	if (reg->role == PMCGATE_ROLE_FIXED)
		return encoding->fixed != reg->index ? 0 :
		       (uint64_t)encoding->field << __builtin_ctzll(reg->field);
	if (encoding->filter && core->assignments[event].filter != NONE)
		return (encoding->select & ~SELECT_CODE) |
		       core->pmu->filters[core->assignments[event].filter].select;
	return encoding->select;
}

/* The lower, the better. */
enum offer { SHARED, FREE, REFUSED };

static enum offer filter_offer(const struct attempt *attempt, size_t filter, uint64_t value)
{
	const struct core *core = attempt->core;
	const struct pmcgate_register_info *reg = &core->pmu->filters[filter];
	const struct pmcgate_op *read = &attempt->ops[2 * core->pmu->nr_counters + filter];
	enum offer offer = FREE;

	for_each_bit(event, core->assigned | attempt->chosen)
		if (core->assignments[event].filter == (int)filter)
			return core->encodings[event].filter == value ? SHARED : REFUSED;
	if (read->status || value & ~reg->mask || attempt->lost_filters & BIT(filter))
		return REFUSED;
	for (size_t i = 0; i < core->pmu->nr_counters; i++) {
		if (core->pmu->counters[i].role != PMCGATE_ROLE_COUNTER ||
		    user_of(attempt, i) == PMCGATE_USER_NONE ||
		    (control_of(attempt, i) & SELECT_CODE) != reg->select)
			continue;
		if (user_of(attempt, i) != PMCGATE_USER_OTHER || read->value != value)
			return REFUSED;
		offer = SHARED;
	}
	return offer;
}

/* What the gate holds for another purpose is not shared: one release would end both. */
static enum offer counter_offer(const struct attempt *attempt, size_t event, size_t counter)
{
	uint64_t control = control_for(attempt->core, event, counter);

	if (!control || (attempt->unfit[event] | attempt->lost_counters) & BIT(counter))
		return REFUSED;
	if (user_of(attempt, counter) == PMCGATE_USER_OTHER && control_of(attempt, counter) == control)
		return SHARED;
	return user_of(attempt, counter) == PMCGATE_USER_NONE ? FREE : REFUSED;
}

static bool choose_filter(struct attempt *attempt, size_t event)
{
	struct core *core = attempt->core;
	enum offer best = REFUSED;

	core->assignments[event].filter = NONE;
	if (!core->encodings[event].filter)
		return true;
	for (size_t i = 0; i < core->pmu->nr_filters; i++) {
		enum offer offer = filter_offer(attempt, i, core->encodings[event].filter);

		if (offer < best) {
			best = offer;
			core->assignments[event].filter = (int8_t)i;
		}
	}
	return best != REFUSED;
}

/*
 * One step of a bipartite matching: take a vacant counter, or else one whose
 * occupant can move. The recursion is no deeper than there are counters.
 */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool choose_counter(struct attempt *attempt, size_t event, uint32_t *asked)
{
	size_t nr_counters = attempt->core->pmu->nr_counters;
	enum offer best = REFUSED;
	int choice = NONE;

	for (size_t i = 0; i < nr_counters; i++) {
		enum offer offer = counter_offer(attempt, event, i);

		if (offer < best && attempt->occupant[i] == NONE) {
			best = offer;
			choice = (int)i;
		}
	}
	for (size_t i = 0; i < nr_counters && choice == NONE; i++) {
		if ((*asked | attempt->paired) & BIT(i) || counter_offer(attempt, event, i) == REFUSED)
			continue;
		*asked |= BIT(i);
		if (choose_counter(attempt, attempt->occupant[i], asked))
			choice = (int)i;
	}
	if (choice == NONE)
		return false;
	attempt->occupant[choice] = (int8_t)event;
	attempt->core->assignments[event].counter = (int8_t)choice;
	return true;
}

/* From Zen on, FLOPs take an even counter, and the module joins the next one to it. */
static bool takes_pair(const struct event_set *set, const struct core *core, size_t event)
{
	return set->node.gate->info.family >= FIRST_ZEN_FAMILY && strcmp(set->node.gate->info.vendor, "GenuineIntel") != 0 &&
	       (core->encodings[event].select & AMD_SELECT_EVENT) == ZEN_FLOPS;
}

/* Takes counters[@even] and the one above it, if those that have chosen them can move. */
static bool take_pair(struct attempt *attempt, size_t event, size_t even)
{
	const int8_t displaced[] = { attempt->occupant[even], attempt->occupant[even - 1] };
	const struct attempt attempt_before = *attempt;
	const struct core core_before = *attempt->core;

	attempt->occupant[even] = attempt->occupant[even - 1] = (int8_t)event;
	attempt->paired |= BIT(even) | BIT(even - 1);
	attempt->core->assignments[event].counter = (int8_t)even;
	attempt->core->assignments[event].filter = NONE;
	for (size_t i = 0; i < ARRAY_SIZE(displaced); i++) {
		uint32_t asked = 0;

		if (displaced[i] != NONE && !choose_counter(attempt, displaced[i], &asked)) {
			*attempt = attempt_before;
			*attempt->core = core_before;
			return false;
		}
	}
	return true;
}

static bool choose_pair(struct attempt *attempt, size_t event)
{
	const struct pmu *pmu = attempt->core->pmu;

	for (enum offer wanted = SHARED; wanted < REFUSED; wanted++) {
		/* The counters are listed from the highest down. */
		for (size_t i = 1; i < pmu->nr_counters; i++) {
			if (pmu->counters[i].index % 2 || pmu->counters[i - 1].index != pmu->counters[i].index + 1 ||
			    attempt->paired & BIT(i) || counter_offer(attempt, event, i) != wanted)
				continue;
			if ((wanted == SHARED || user_of(attempt, i - 1) == PMCGATE_USER_NONE) &&
			    take_pair(attempt, event, i))
				return true;
		}
	}
	return false;
}

static bool is_countable(const struct attempt *attempt, size_t event)
{
	for (size_t i = 0; i < attempt->core->pmu->nr_counters; i++)
		if (control_for(attempt->core, event, i) && !(attempt->unfit[event] & BIT(i)))
			return true;
	return false;
}

static void choose(const struct event_set *set, struct attempt *attempt)
{
	struct core *core = attempt->core;

	attempt->chosen = 0;
	attempt->paired = 0;
	memset(attempt->occupant, NONE, sizeof(attempt->occupant));
	core->uncountable |= set->rejected;
	core->error = core->pmu->nr_counters ? attempt->ops[0].status : -ENODEV;
	for (size_t i = 0; i < set->list.count && !core->error; i++) {
		size_t event = (core->first + i) % set->list.count;
		uint32_t asked = 0;

		if (!(waiting_events(set, core) & BIT(event)))
			continue;
		if (takes_pair(set, core, event) ? choose_pair(attempt, event) :
		    choose_filter(attempt, event) && choose_counter(attempt, event, &asked))
			attempt->chosen |= BIT(event);
		else if (!is_countable(attempt, event))
			core->uncountable |= BIT(event);
	}
}

/* Choose again from a survey that finds nobody. */
static bool fits_when_idle(const struct event_set *set, const struct attempt *real)
{
	static const struct pmcgate_op nobody[OPS_PER_CORE];
	struct core core = *real->core;
	struct attempt attempt = { .core = &core, .ops = nobody };

	memcpy(attempt.unfit, real->unfit, sizeof(attempt.unfit));
	core.assigned = 0;
	choose(set, &attempt);
	return attempt.chosen == waiting_events(set, &core);
}

/* A write or a release of an event's part of its counter's control. */
static struct pmcgate_op control_op(const struct core *core, size_t event, enum pmcgate_op_kind kind)
{
	const struct pmcgate_register_info *reg = counter_of(core, event);
	uint64_t value = control_for(core, event, core->assignments[event].counter);

	return PMCGATE_OP(kind, PMCGATE_SPACE_MSR, core->cpu, reg->control,
			  kind == PMCGATE_OP_WRITE ? value : 0,
			  reg->role == PMCGATE_ROLE_FIXED ? value : 0);
}

static struct pmcgate_op *add_writes(const struct attempt *attempt, struct pmcgate_op *op)
{
	const struct core *core = attempt->core;

	for_each_bit(event, attempt->chosen) {
		if (core->assignments[event].filter != NONE)
			*op++ = PMCGATE_WRITE_MSR(core->cpu,
						  core->pmu->filters[core->assignments[event].filter].address,
						  core->encodings[event].filter);
		*op++ = control_op(core, event, PMCGATE_OP_WRITE);
	}
	return op;
}

static struct pmcgate_op *add_releases(struct core *core, uint64_t events, struct pmcgate_op *op)
{
	uint32_t filters = 0;

	events &= core->assigned;
	core->assigned &= ~events;
	for_each_bit(event, events) {
		*op++ = control_op(core, event, PMCGATE_OP_RELEASE);
		if (core->assignments[event].filter != NONE)
			filters |= BIT(core->assignments[event].filter);
	}
	for_each_bit(event, core->assigned)
		if (core->assignments[event].filter != NONE)
			filters &= ~BIT(core->assignments[event].filter);
	for_each_bit(filter, filters)
		*op++ = PMCGATE_RELEASE_MSR(core->cpu, core->pmu->filters[filter].address);
	return op;
}

/* Learn from the writes that failed. True if any did. */
static bool learn(struct attempt *attempt)
{
	const struct pmcgate_op *op = attempt->ops;
	bool failed = false;

	for_each_bit(event, attempt->chosen) {
		const struct assignment *assignment = &attempt->core->assignments[event];

		if (assignment->filter != NONE && op++->status) {
			attempt->lost_filters |= BIT(assignment->filter);
			failed = true;
		} else if (op->status == -EOPNOTSUPP) {
			attempt->unfit[event] |= BIT(assignment->counter);
		} else if (op->status) {
			attempt->lost_counters |= BIT(assignment->counter);
		}
		failed |= op++->status != 0;
	}
	return failed;
}

#define for_each_pending(each, job)					\
	for (struct attempt *(each) = (job)->attempts;			\
	     (each) < (job)->attempts + (job)->count; (each)++)		\
		if ((each)->pending)

static int run_until(const struct assign_job *job, const struct pmcgate_op *end)
{
	return pmcgate__run(job->set->node.gate, job->ops, end - job->ops, 0);
}

/* Returns 1 if another round is needed. */
static int assign_round(const struct assign_job *job)
{
	struct pmcgate_op *op = job->ops;
	int err;

	for_each_pending(attempt, job) {
		attempt->ops = op;
		op = add_survey(attempt->core, op);
	}
	err = run_until(job, op);
	if (err)
		return err;
	for_each_pending(attempt, job)
		choose(job->set, attempt);

	op = job->ops;
	for_each_pending(attempt, job) {
		attempt->ops = op;
		op = add_writes(attempt, op);
	}
	err = run_until(job, op);
	if (err)
		return err;
	for_each_pending(attempt, job) {
		attempt->core->assigned |= attempt->chosen;
		attempt->pending = learn(attempt);
		attempt->core->held_by_others = waiting_events(job->set, attempt->core) &&
						fits_when_idle(job->set, attempt);
	}

	op = job->ops;
	for_each_pending(attempt, job)
		op = add_releases(attempt->core, attempt->chosen, op);
	return run_until(job, op) ?: op > job->ops;
}

int pmcgate__assign(const struct event_set *set, struct core *cores, size_t count)
{
	struct assign_job job = {
		.set = set, .count = count,
		.attempts = calloc(count, sizeof(*job.attempts)),
		.ops = reallocarray(NULL, count * OPS_PER_CORE, sizeof(*job.ops)),
	};
	int result = job.attempts && job.ops ? 1 : fail_memory();

	for (size_t i = 0; i < count && result > 0; i++) {
		job.attempts[i].core = &cores[i];
		job.attempts[i].pending = waiting_events(set, &cores[i]);
	}
	while (result > 0)
		result = assign_round(&job);
	free(job.attempts);
	free(job.ops);
	return result;
}

int pmcgate__unassign(const struct event_set *set, struct core *cores, const uint64_t *events,
		      size_t count)
{
	struct pmcgate_op *ops = reallocarray(NULL, count * OPS_PER_CORE, sizeof(*ops)), *op = ops;
	int err;

	if (!ops)
		return fail_memory();
	for (size_t i = 0; i < count; i++)
		op = add_releases(&cores[i], events ? events[i] : ~0ULL, op);
	err = pmcgate__run(set->node.gate, ops, op - ops, 0);
	free(ops);
	return err;
}

int pmcgate__core_init(struct event_set *set, uint32_t cpu, struct core *core)
{
	const struct node *node = &set->node;
	const struct pmcgate_unit_info *unit = pmcgate__cpu_find(node->cpus, node->nr_cpus, cpu);

	if (!unit || !(unit->flags & PMCGATE_UNIT_ONLINE))
		return fail(-ENXIO, "CPU %u is offline or does not exist", cpu);
	if (!(unit->flags & PMCGATE_UNIT_MINE))
		return fail(-EACCES, "CPU %u is outside this job's cpuset", cpu);

	*core = (struct core){ .cpu = cpu, .pmu = pmcgate__node_pmu(node, unit->layout) };
	core->encodings = encodings_of(set, core->pmu);

	/* Only now, so that an event need not exist on a kind of core that is not used. */
	pmcgate__event_set_encode(set, core->pmu);
	core->uncountable = set->rejected;
	for (size_t event = 0; event < set->list.count; event++)
		if (core->encodings[event].elsewhere)
			core->uncountable |= BIT(event);
	return 0;
}

static int explain_missing(const struct event_set *set, const struct core *core, size_t event,
			   bool in_turns)
{
	int fit = __builtin_popcountll(core->assigned);
	bool busy = core->held_by_others || !fit;

	if (core->error)
		return fail(core->error, "the counters of CPU %u cannot be programmed: %s",
			    core->cpu, core->error == -ENXIO ? "it is offline" :
			    strerror(-core->error));
	if (core->uncountable & BIT(event))
		return fail(-EOPNOTSUPP,
			    "no counter of CPU %u can count '%s' correctly, or without spoiling the sibling thread's counts",
			    core->cpu, set->list.names[event]);
	if (in_turns && fit)
		return 0;
	return fail(core->held_by_others || in_turns ? -EBUSY : -ENOSPC,
		    "only %d of the %zu core events fit on the free counters of CPU %u, and '%s' is left out: %s",
		    fit, set->list.count, core->cpu, set->list.names[event],
		    busy ? "perf, the NMI watchdog (kernel.nmi_watchdog) or other users hold counters; see 'pmcgate status'" :
			   "name fewer, or multiplex them");
}

uint64_t pmcgate__core_check(struct event_set *set, const struct core *core, bool in_turns)
{
	uint64_t counted = countable_events(set);

	for_each_bit(event, counted & ~core->assigned) {
		bool elsewhere = core->encodings[event].elsewhere;
		int err = elsewhere ? 0 : explain_missing(set, core, event, in_turns);

		if (err)
			pmcgate__event_explain(set, event, err);
		if (err || elsewhere)
			counted &= ~BIT(event);
	}
	return counted;
}
