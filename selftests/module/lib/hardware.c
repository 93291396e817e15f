// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hardware.h"
#include "node.h"
#include "registers.h"

struct model_machine machine;

struct control {
	enum model_space space;
	int unit;
	uint32_t address;
	uint64_t value;
};

/* Shared, because the parent of a test cleans up after it. */
static struct {
	bool outsider;
	size_t nr;
	struct control control[MODEL_MAX_CPUS * 96];
} *saved;

static __attribute__((constructor)) void describe_machine(void)
{
	saved = allocate_shared(sizeof(*saved));
	if (model_present())
		must(model_describe(&machine));
}

struct cpu_id hw_cpu_id(void)
{
	return (struct cpu_id){ machine.amd, machine.family, machine.model };
}

/* Config offsets and MSR numbers are the same on both sides; units differ. */
static struct control locate(struct reg reg)
{
	const struct unit *box = node_unit(reg.space, reg.unit);

	if (reg.space == PMCGATE_SPACE_MSR)
		return (struct control){ MODEL_MSR, (int)reg.unit, reg.address, 0 };
	for (size_t i = 0; box && i < machine.channels; i++) {
		const struct model_channel *channel = &machine.channel[i];

		if (channel->socket == box->info.socket &&
		    (int)channel->controller == box->info.controller &&
		    (int)channel->channel == box->info.channel)
			return (struct control){ channel->space, channel->unit, reg.address, 0 };
	}
	errx(EXIT_FAILURE, "the model has no unit %u of space %u", reg.unit, reg.space);
}

static uint64_t peek(const struct control *at)
{
	uint64_t value;

	must(model_peek(at->space, at->unit, at->address, &value));
	return value;
}

uint64_t hw_peek(struct reg reg)
{
	struct control at = locate(reg);

	return peek(&at);
}

void hw_poke(struct reg reg, uint64_t value)
{
	struct control at = locate(reg);

	hw_expect_outsider();
	must(model_poke(at.space, at.unit, at.address, value));
}

void hw_expect_outsider(void)
{
	saved->outsider = true;
}

void hw_events(struct reg counter, unsigned int event, uint64_t count)
{
	must(model_add_events((int)counter.unit, event, count));
}

void hw_traffic(int channel, uint64_t reads, uint64_t writes)
{
	must(model_traffic(WHERE(node.channels[channel]), reads, writes));
}

int64_t hw_measure(int fd, int channel)
{
	struct pmcgate_op mark = gate_mark(fd, channel_bytes(channel));

	hw_traffic(channel, SOME_LINES, 0);
	return gate_since(fd, &mark);
}

void hw_remove_function(void)
{
	uint32_t pci = machine.channel[0].pci;

	hw_expect_outsider();
	must(write_text(format("/sys/bus/pci/devices/%04x:%02x:%02x.%x/remove", pci >> 16,
			       pci >> 8 & 0xff, pci >> 3 & 0x1f, pci & 7), "1"));
}

void hw_rescan_functions(void)
{
	must(write_text("/sys/bus/pci/rescan", "1"));
}

/* AMD's NMI handler disables the watchdog's select for a moment, so look from that CPU. */
static uint64_t peek_settled(const struct control *at)
{
	uint64_t value = peek(at);
	cpu_set_t former, there;

	if (!machine.amd || (value & (SELECT_INTERRUPT | SELECT_ENABLE)) != SELECT_INTERRUPT)
		return value;
	CPU_ZERO(&there);
	CPU_SET(at->unit, &there);
	must(sched_getaffinity(0, sizeof(former), &former));
	if (!sched_setaffinity(0, sizeof(there), &there))
		value = peek(at);
	must(sched_setaffinity(0, sizeof(former), &former));
	return value;
}

static void save(enum model_space space, int unit, uint32_t address)
{
	struct control control = { space, unit, address, 0 };

	if (!address || model_peek(space, unit, address, &control.value))
		return;
	control.value = peek_settled(&control);
	saved->control[saved->nr++] = control;
}

void hw_save_controls(void)
{
	static const struct msr_range ranges[] = {
		{ MSR_SELECT0, 8 }, { MSR_OFFCORE0, 2 }, { MSR_FIXED_CONTROL, 0x40 },
		{ 0xc0010000, 4 }, { 0xc0010200, 0x60 }, { 0xc0010800, 0x80 },
	};

	saved->outsider = false;
	saved->nr = 0;
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		for (uint32_t n = 0; n < ranges[i].nr; n++) {
			enum rule_kind kind = oracle_msr(hw_cpu_id(), ranges[i].first + n).kind;

			if (kind != RULE_CONTROL && kind != RULE_FIXED_CONTROL)
				continue;
			for (int cpu = 0; cpu < (int)machine.cpus; cpu++)
				save(MODEL_MSR, cpu, ranges[i].first + n);
		}
	}
	for (size_t i = 0; i < machine.channels; i++) {
		const struct model_channel *channel = &machine.channel[i];

		if (channel->space == MODEL_MSR)
			continue;
		for (int n = 0; n < MODEL_BOX_COUNTERS; n++)
			save(channel->space, (int)channel->unit, channel->control[n]);
		save(channel->space, (int)channel->unit, channel->clock_control);
	}
}

uint64_t hw_saved(enum model_space space, int unit, uint32_t address)
{
	for (const struct control *c = saved->control; c < saved->control + saved->nr; c++)
		if (c->address == address && c->unit == unit && c->space == space)
			return c->value;
	return 0;
}

/* Nothing shows whether perf uses a clock, so one stays enabled while its driver is loaded. */
static bool is_left_for_perf(const struct control *c)
{
	return c->space != MODEL_MSR && c->address == machine.channel[c->unit].clock_control &&
	       peek(c) == SELECT_ENABLE && !access("/sys/module/intel_uncore", F_OK);
}

int hw_changed_controls(void)
{
	int nr = 0;

	for (const struct control *c = saved->control; c < saved->control + saved->nr; c++) {
		if (peek_settled(c) == c->value || is_left_for_perf(c))
			continue;
		fprintf(stderr, "# control %#x of unit %d was %#lx and is %#lx\n",
			c->address, c->unit, c->value, peek(c));
		nr++;
	}
	return nr;
}

int hw_reset(void)
{
	int changed;

	if (machine.channels)
		model_background(MODEL_ALL, MODEL_ALL, MODEL_ALL, 0, 0);
	for (size_t i = 0; i < machine.channels; i++) {
		const struct model_channel *c = &machine.channel[i];

		must(model_fault((int)c->socket, (int)c->controller, (int)c->channel, c->faults));
		model_freeze((int)c->socket, (int)c->controller, (int)c->channel, false);
	}
	if (machine.channels) {
		model_sleep(MODEL_ALL, 0);
		model_dram_mhz(machine.dram_hz / 1000000);
		model_latency(0);
	}
	model_log_stop();
	changed = saved->outsider ? 0 : hw_changed_controls();
	for (const struct control *c = saved->control; c < saved->control + saved->nr; c++)
		if (peek_settled(c) != c->value)
			must(model_poke(c->space, c->unit, c->address, c->value));
	return changed;
}
