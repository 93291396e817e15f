// SPDX-License-Identifier: MIT
/* Taking a meter's samples, recovering from disturbances, and rotating events. */
#include <string.h>

#include "meter.h"

static size_t nr_dram_ops(const struct pmcgate_meter *meter)
{
	return meter->sampler ? meter->sampler->nr_ops : 0;
}

int pmcgate__meter_arrange(struct pmcgate_meter *meter)
{
	struct pmcgate_op *op = meter->ops + nr_dram_ops(meter);
	int id, err = 0;

	if (meter->scope.nr_cpus)
		err = pmcgate__assign(&meter->set, meter->cores, meter->scope.nr_cpus);
	if (meter->sampler)
		pmcgate__dram_ops(meter->sampler, meter->ops);
	for (size_t i = 0; i < meter->scope.nr_cpus; i++) {
		const struct core *core = &meter->cores[i];

		for_each_bit(event, core->assigned)
			*op++ = PMCGATE_COUNT_MSR(core->cpu, counter_of(core, event)->address);
	}
	meter->nr_ops = op - meter->ops;

	/* Without a plan the operations run as a batch, so a failure here leaves the meter sound. */
	pmcgate__unplan(meter->gate, meter->plan);
	id = meter->nr_ops && !err ? pmcgate__plan(meter->gate, meter->ops, meter->nr_ops) : err;
	meter->plan = id > 0 ? id : 0;
	return id < 0 ? id : 0;
}

static int run(struct pmcgate_meter *meter)
{
	return pmcgate__run(meter->gate, meter->ops, meter->nr_ops, meter->plan);
}

static void add_window_count(struct window_count *sum, const struct window_count *part)
{
	sum->value += part->value;
	sum->counted_ns += part->counted_ns;
	sum->status = worse(sum->status, part->status);
}

/* Credit the open window with what a counter gave since its base, and move the base. */
static void record_count(struct event_state *state, const struct pmcgate_op *op)
{
	struct window_count part = { .status = op_status(op->status ? op : &state->base) };

	if (part.status == PMCGATE_OK && op->generation != state->base.generation)
		part.status = PMCGATE_DISTURBED;
	if (part.status == PMCGATE_OK) {
		part.value = op->value - state->base.value;
		part.counted_ns = op->time_ns - state->base.time_ns;
	}
	add_window_count(&state->windows[OPEN_WINDOW], &part);
	state->base = *op;
}

static void close_window(const struct pmcgate_meter *meter, struct cpu_state *cpu_state, uint64_t time_ns)
{
	cpu_state->start_ns[PMCGATE_LAST] = cpu_state->start_ns[OPEN_WINDOW];
	cpu_state->start_ns[OPEN_WINDOW] = time_ns;
	for (struct event_state *state = cpu_state->events; state < cpu_state->events + meter->set.list.count; state++) {
		state->windows[PMCGATE_LAST] = state->windows[OPEN_WINDOW];
		add_window_count(&state->windows[PMCGATE_WHOLE], &state->windows[OPEN_WINDOW]);
		state->windows[OPEN_WINDOW] = (struct window_count){ 0 };
	}
}

/* Take in the cores' part of a run. True if some event needs a new base or a new counter. */
static bool record_cores(struct pmcgate_meter *meter, bool close)
{
	const struct pmcgate_op *op = meter->ops + nr_dram_ops(meter);
	bool disturbed = false;

	for (size_t i = 0; i < meter->scope.nr_cpus; i++) {
		const struct core *core = &meter->cores[i];
		struct cpu_state *cpu_state = &meter->cpu_states[i];
		struct pmcgate_op none = { .status = (int16_t)(core->error ?: -EBUSY) };
		uint64_t time_ns = core->assigned && !op->status ? op->time_ns : now_ns();

		for (size_t event = 0; event < meter->set.list.count; event++) {
			if (core->assigned & BIT(event)) {
				disturbed |= op_status(op) == PMCGATE_DISTURBED;
				record_count(&cpu_state->events[event], op++);
			} else if (core->uncountable & BIT(event)) {
				cpu_state->events[event].windows[OPEN_WINDOW].status = PMCGATE_UNCOUNTED;
			} else if (!cpu_state->rotates || core->error) {
				disturbed |= !cpu_state->rotates;
				record_count(&cpu_state->events[event], &none);
			}
		}
		if (close)
			close_window(meter, cpu_state, time_ns);
	}
	return disturbed;
}

/*
 * Run again, for the sake of what has no base. The others keep theirs, so they
 * lose nothing. Returns 1 if some event still has no counter that counts.
 */
static int rebase(struct pmcgate_meter *meter)
{
	const struct pmcgate_op *op = meter->ops + nr_dram_ops(meter);
	int err = run(meter);
	bool unassigned = false;

	if (err)
		return err;
	if (meter->sampler)
		pmcgate__dram_decode(meter->sampler, meter->ops, meter->fresh);
	for (size_t i = 0; i < meter->scope.nr_channels; i++)
		if (meter->start[OPEN_WINDOW][i].status != PMCGATE_OK)
			meter->start[OPEN_WINDOW][i] = meter->fresh[i];

	for (size_t i = 0; i < meter->scope.nr_cpus; i++) {
		struct event_state *events = meter->cpu_states[i].events;

		meter->to_release[i] = 0;
		for_each_bit(event, meter->cores[i].assigned) {
			if (events[event].base.status)
				events[event].base = *op;
			if (op_status(&events[event].base) == PMCGATE_DISTURBED)
				meter->to_release[i] |= BIT(event);
			op++;
		}
		unassigned |= meter->to_release[i] ||
			      (!meter->cpu_states[i].rotates &&
			       waiting_events(&meter->set, &meter->cores[i]));
	}
	return unassigned;
}

/* Give back the counters in meter->to_release, and assign whatever fits. */
static int reassign(struct pmcgate_meter *meter)
{
	int err = pmcgate__unassign(&meter->set, meter->cores, meter->to_release, meter->scope.nr_cpus);
	int arranged = pmcgate__meter_arrange(meter);

	err = err ?: arranged ?: rebase(meter);
	return err < 0 ? err : 0;
}

/* Start anew at once, so that a disturbance costs one interval and not two. */
static int recover(struct pmcgate_meter *meter)
{
	int result = rebase(meter);

	return result > 0 ? reassign(meter) : result;
}

int pmcgate_meter_sample(struct pmcgate_meter *meter)
{
	size_t size = meter->scope.nr_channels * sizeof(*meter->end);
	int err = run(meter);
	bool disturbed = meter->scope.nr_cpus && record_cores(meter, true);

	if (meter->command)
		err = pmcgate__command_sample(meter->command) ?: err;
	if (meter->sampler) {
		struct pmcgate_reading *spare = meter->start[PMCGATE_LAST];

		disturbed |= pmcgate__dram_decode(meter->sampler, meter->ops, meter->end);
		meter->start[PMCGATE_LAST] = meter->start[OPEN_WINDOW];
		meter->start[OPEN_WINDOW] = memcpy(spare, meter->end, size);
	}
	return err ?: disturbed ? recover(meter) : 0;
}

int pmcgate_meter_restart(struct pmcgate_meter *meter)
{
	size_t size = meter->scope.nr_channels * sizeof(*meter->end);
	int err = pmcgate_meter_sample(meter);

	if (meter->command)
		pmcgate__command_restart(meter->command);
	if (meter->sampler) {
		memcpy(meter->start[PMCGATE_LAST], meter->start[OPEN_WINDOW], size);
		memcpy(meter->start[PMCGATE_WHOLE], meter->start[OPEN_WINDOW], size);
		memcpy(meter->end, meter->start[OPEN_WINDOW], size);
	}
	for (size_t i = 0; i < meter->scope.nr_cpus; i++) {
		struct cpu_state *cpu_state = &meter->cpu_states[i];

		cpu_state->start_ns[PMCGATE_LAST] = cpu_state->start_ns[OPEN_WINDOW];
		cpu_state->start_ns[PMCGATE_WHOLE] = cpu_state->start_ns[OPEN_WINDOW];
		for (size_t event = 0; event < meter->set.list.count; event++)
			memset(cpu_state->events[event].windows, 0, sizeof(cpu_state->events[event].windows));
	}
	return err;
}

/* The first event, going round from the one that led this turn, that got no counter. */
static uint8_t next_to_count(const struct event_set *set, const struct core *core)
{
	size_t event = core->first;

	do
		event = (event + 1) % set->list.count;
	while (event != core->first && !(waiting_events(set, core) & BIT(event)));
	return (uint8_t)event;
}

int pmcgate_meter_rotate(struct pmcgate_meter *meter)
{
	int err;

	if (!meter->scope.multiplexed)
		return 0;
	err = run(meter);
	record_cores(meter, false);
	if (err)
		return err;
	for (size_t i = 0; i < meter->scope.nr_cpus; i++) {
		struct core *core = &meter->cores[i];

		meter->to_release[i] = meter->cpu_states[i].rotates ? core->assigned : 0;
		core->first = next_to_count(&meter->set, core);
		for (size_t event = 0; event < meter->set.list.count && meter->cpu_states[i].rotates; event++)
			meter->cpu_states[i].events[event].base.status = -ENODATA;
	}
	return reassign(meter);
}
