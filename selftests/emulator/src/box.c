// SPDX-License-Identifier: GPL-2.0
/* The counters of one channel of an Intel memory controller, behind PCI or MMIO. */
#include "machine.h"

#define CONTROL_RESET		BIT(17)
#define CLOCK_RESET		BIT(19)
#define CLOCK_OVERFLOW		BIT(20)
#define CLOCK_BITS		(SELECT_ENABLE | CLOCK_OVERFLOW | CLOCK_RESET)
#define BOX_MUST_BE_ONE		(BIT(16) | BIT(17))
#define DIMM_PRESENT		BIT(15)

enum role { COUNTER, FREE_RUNNING, READ_ONLY, CONTROL, CLOCK_CONTROL, BOX_CONTROL };

struct box_register {
	enum role role;
	uint64_t *value;
	unsigned int width;
	struct counter *counter;
};

void box_place(struct channel *channel, uint32_t box_control, uint32_t control, uint32_t counter,
	       uint32_t clock_control, uint32_t clock_counter)
{
	struct model_channel *is = &channel->is;

	is->counters = MODEL_BOX_COUNTERS;
	is->box_control = box_control;
	is->clock_control = clock_control;
	is->clock_counter = clock_counter;
	for (unsigned int n = 0; n < MODEL_BOX_COUNTERS; n++) {
		is->control[n] = control + 4 * n;
		is->counter[n] = counter + 8 * n;
	}
}

/* The register that starts at @offset; its .value is NULL if none does. */
static struct box_register find(struct channel *channel, uint32_t offset)
{
	const struct model_channel *is = &channel->is;
	struct channel *first = channel->first;
	unsigned int free_width = machine.set.free_width;

	if (!offset)
		return (struct box_register){ 0 };
	for (unsigned int n = 0; n < is->counters; n++) {
		struct counter *counter = &channel->counter[n];

		if (offset == is->counter[n])
			return (struct box_register){ COUNTER, &counter->value, UNCORE_WIDTH, counter };
		if (offset == is->control[n])
			return (struct box_register){ CONTROL, &counter->control, 32, counter };
	}
	if (offset == is->clock_counter)
		return (struct box_register){ COUNTER, &channel->clock.value, UNCORE_WIDTH };
	if (offset == is->clock_control)
		return (struct box_register){ CLOCK_CONTROL, &channel->clock.control, 32, &channel->clock };
	if (offset == is->box_control)
		return (struct box_register){ BOX_CONTROL, &channel->box_control, 32 };
	if (is->dimms && (offset == is->dimms || offset == is->dimms + 4)) {
		channel->dimms[0] = is->faults & MODEL_FAULT_UNPOPULATED ? 0 : DIMM_PRESENT;
		return (struct box_register){ READ_ONLY, &channel->dimms[offset != is->dimms], 32 };
	}
	if (offset == is->free_reads)
		return (struct box_register){ FREE_RUNNING, &first->free_reads, free_width };
	if (offset == is->free_writes)
		return (struct box_register){ FREE_RUNNING, &first->free_writes, free_width };
	if (offset == machine.set.free_clock)
		return (struct box_register){ FREE_RUNNING, &first->free_clocks, free_width };
	return (struct box_register){ 0 };
}

/* Of the two reset bits, the lower clears the controls and the higher the counters. */
static void reset_box(struct channel *channel, uint64_t bits)
{
	uint32_t controls = machine.set.box_reset & -machine.set.box_reset;

	for (unsigned int n = 0; n < MODEL_BOX_COUNTERS; n++) {
		if (bits & controls)
			channel->counter[n].control = 0;
		if (bits & controls << 1)
			channel->counter[n].value = 0;
	}
}

/* Returns whether the hardware defines every bit that is set. */
static bool store(struct channel *channel, struct box_register reg, uint64_t value, bool backdoor)
{
	uint64_t valid = ONES(reg.width), pulse = 0;

	switch (reg.role) {
	case COUNTER:
		break;
	case FREE_RUNNING:
		if (!backdoor)
			return false;
		break;
	case READ_ONLY:
		return false;
	case CONTROL:
		valid = machine.set.control_bits;
		pulse = CONTROL_RESET;
		break;
	case CLOCK_CONTROL:
		valid = CLOCK_BITS;
		pulse = CLOCK_RESET;
		break;
	case BOX_CONTROL:
		valid = machine.set.box_freeze | machine.set.box_reset |
			(machine.set.global ? BOX_MUST_BE_ONE : 0);
		reset_box(channel, value);
		pulse = machine.set.box_reset;
		break;
	}
	if (reg.counter && value & valid & pulse)
		reg.counter->value = 0;
	*reg.value = value & valid & ~pulse;
	return !(value & ~valid);
}

/* Up to one register's worth of an access, from its byte @done on. Returns the bytes taken. */
static unsigned int access_part(struct channel *channel, struct access *access, unsigned int done)
{
	uint32_t offset = access->is.address + done, start = offset & ~3;
	struct box_register reg = find(channel, start);
	unsigned int bytes, shift;
	uint64_t old;

	if (!reg.value) {
		start -= 4;
		reg = find(channel, start);
		if (!reg.value || reg.width <= 32)
			return 0;
	}
	shift = (offset - start) * 8;
	bytes = MIN(access->is.bytes - done, (reg.width > 32 ? 8 : 4) - (offset - start));
	old = extract64(*reg.value, shift, bytes * 8);

	if (is_write(access)) {
		uint64_t part = extract64(access->is.value, done * 8, bytes * 8);

		access->is.old |= old << done * 8;
		if (access_fails(access, channel, reg.role == COUNTER))
			return bytes;
		if (!store(channel, reg, deposit64(*reg.value, shift, bytes * 8, part), access->backdoor))
			access->is.flags |= MODEL_ACCESS_RESERVED;
		return bytes;
	}
	/* The box control is write-only. */
	if (reg.role != BOX_CONTROL || access->backdoor)
		access->is.value |= old << done * 8;
	if (reg.role == COUNTER && reg.counter && reg.counter->control && bytes == 4) {
		channel->arrived.reads += channel->tear;
		channel->arrived.writes += channel->tear;
		channel->tear = 0;
	}
	return bytes;
}

/* Returns false if the access is to no register of the box. */
bool box_access(struct channel *channel, struct access *access)
{
	unsigned int done = 0, bytes;

	die_sync(channel->die);
	if (access->backdoor)
		access->is.bytes = find(channel, access->is.address).width > 32 ? 8 : 4;
	else
		access_owe_latency();
	if (access_fails(access, channel, false))
		return true;
	do {
		bytes = access_part(channel, access, done);
		done += bytes;
	} while (bytes && done < access->is.bytes);
	return done == access->is.bytes;
}

/* A control counts a kind of line if it has its event code and all of its umask. */
static uint64_t selected(uint64_t control, struct pair events, struct pair lines)
{
	uint64_t count = 0;

	for (int kind = 0; kind < 2; kind++)
		if ((control & (events.of[kind] | 0xff)) == events.of[kind])
			count += lines.of[kind];
	return count;
}

/* Whether the edge or invert bit silences this control. */
bool box_compares(const struct channel *channel, uint64_t control)
{
	return channel->is.faults & MODEL_FAULT_COMPARES &&
	       control & (SELECT_EDGE | SELECT_INVERT) && !(control & SELECT_THRESHOLD);
}

void box_count(struct channel *channel, const struct flow *flow)
{
	const struct settings *set = &machine.set;
	struct channel *first = channel->first;
	/* From Sapphire Rapids on there is no enable bit. */
	uint64_t enable = set->control_bits & SELECT_ENABLE;

	counter_add(&first->free_reads, both(flow->reads), set->free_width);
	counter_add(&first->free_writes, both(flow->writes), set->free_width);
	if (channel == first)
		counter_add(&first->free_clocks, flow->clocks, set->free_width);

	if (channel->die->frozen || (channel->box_control & set->box_freeze) == set->box_freeze)
		return;
	for (unsigned int n = 0; n < MODEL_BOX_COUNTERS; n++) {
		struct counter *counter = &channel->counter[n];
		uint64_t lines = selected(counter->control, set->reads, flow->reads) +
				 selected(counter->control, set->writes, flow->writes);

		if ((counter->control & enable) != enable || box_compares(channel, counter->control))
			continue;
		counter_add(&counter->value, lines << channel->hbm, UNCORE_WIDTH);
		if ((counter->control & (set->clock_event | 0xff)) == set->clock_event)
			counter_add(&counter->value, flow->clocks, UNCORE_WIDTH);
	}
	if (channel->clock.control & SELECT_ENABLE && !(channel->is.faults & MODEL_FAULT_NO_CLOCK))
		counter_add(&channel->clock.value, flow->clocks, UNCORE_WIDTH);
}

/* The global control has a write-only bit for each direction, or one that holds the state. */
bool box_global_msr(struct die *die, struct access *access)
{
	uint64_t freeze = machine.set.global_bits.of[0], unfreeze = machine.set.global_bits.of[1];

	if (!machine.set.global || access->is.address != machine.set.global)
		return false;
	die_sync(die);
	die->global_control &= ~(freeze | unfreeze);
	if (die->frozen && (!unfreeze || access->backdoor))
		die->global_control |= freeze;
	msr_register(access, &die->global_control, UINT64_MAX);
	if (is_write(access)) {
		if (access->is.value & freeze)
			die->frozen = true;
		else if (!unfreeze || access->is.value & unfreeze)
			die->frozen = false;
	}
	return true;
}

void box_freeze_die(struct die *die, bool frozen)
{
	if (machine.set.global) {
		die->frozen = frozen;
		return;
	}
	for_each_channel(channel, die)
		channel->box_control = frozen ? machine.set.box_freeze : 0;
}
