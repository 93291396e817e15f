// SPDX-License-Identifier: GPL-2.0
/* The guest's side of the calls to the model. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "model.h"

#define POLL_US 500

static int hypercall(enum model_call call, const struct model_request *request)
{
	uint32_t eax = MODEL_LEAF, ebx, ecx = call;

	__asm__ volatile("cpuid" : "+a"(eax), "=b"(ebx), "+c"(ecx), "+d"(request) : : "memory");
	if (eax != MODEL_SIGNATURE || ebx != ~MODEL_SIGNATURE)
		return -ENODEV;
	return -(int)ecx;
}

#define CALL(name, answer, ...) \
	hypercall(MODEL_CALL_##name, &(struct model_request){ { __VA_ARGS__ }, (uintptr_t)(answer) })

bool model_present(void)
{
	return !CALL(PRESENT, NULL, 0);
}

int model_describe(struct model_machine *machine)
{
	machine->channels = 0;
	return CALL(DESCRIBE, machine, 0);
}

int model_order(int socket, int controller, int channel, uint64_t reads, uint64_t writes)
{
	return CALL(ORDER, NULL, socket, controller, channel, (int64_t)reads, (int64_t)writes);
}

int model_wait(void)
{
	uint64_t lines = 0;
	int err;

	while (!(err = CALL(PENDING, &lines, 0)) && lines)
		usleep(POLL_US);
	return err;
}

int model_traffic(int socket, int controller, int channel, uint64_t reads, uint64_t writes)
{
	return model_order(socket, controller, channel, reads, writes) ?: model_wait();
}

/* Takes @weight parts in @weights out of *@lines. */
static uint64_t take_share(uint64_t *lines, uint64_t weight, uint64_t weights)
{
	uint64_t share = *lines / weights * weight + *lines % weights * weight / weights;

	*lines -= share;
	return share;
}

int model_spread(uint64_t reads, uint64_t writes, struct model_lines *shares)
{
	struct model_machine machine;
	uint64_t populated = 0, rank = 0, read_weights, write_weights;
	int err = model_describe(&machine);

	if (err)
		return err;
	for (size_t i = 0; i < machine.channels; i++)
		populated += !(machine.channel[i].faults & MODEL_FAULT_UNPOPULATED);
	if (!populated)
		return -ENOENT;

	/* Reads rise and writes fall from one channel to the next. */
	read_weights = populated * (populated + 1) / 2;
	write_weights = read_weights;
	for (size_t i = 0; i < machine.channels && !err; i++) {
		const struct model_channel *at = &machine.channel[i];
		struct model_lines share = { 0 };

		if (!(at->faults & MODEL_FAULT_UNPOPULATED)) {
			share.reads = take_share(&reads, rank + 1, read_weights);
			share.writes = take_share(&writes, populated - rank, write_weights);
			read_weights -= rank + 1;
			write_weights -= populated - rank++;
			err = model_order((int)at->socket, (int)at->controller, (int)at->channel,
					  share.reads, share.writes);
		}
		if (shares)
			shares[i] = share;
	}
	return err ?: model_wait();
}

int model_background(int socket, int controller, int channel, uint64_t reads, uint64_t writes)
{
	return CALL(BACKGROUND, NULL, socket, controller, channel, (int64_t)reads, (int64_t)writes);
}

int model_totals(int socket, int controller, int channel, struct model_lines *lines)
{
	return CALL(TOTALS, lines, socket, controller, channel);
}

int model_fault(int socket, int controller, int channel, unsigned int faults)
{
	return CALL(FAULT, NULL, socket, controller, channel, faults);
}

int model_freeze(int socket, int controller, int channel, bool frozen)
{
	return CALL(FREEZE, NULL, socket, controller, channel, frozen);
}

int model_freeze_socket(int socket, bool frozen)
{
	return CALL(FREEZE_SOCKET, NULL, socket, frozen);
}

int model_sleep(int socket, uint64_t ns)
{
	return CALL(SLEEP, NULL, socket, (int64_t)ns);
}

int model_dram_mhz(unsigned int mhz)
{
	return CALL(DRAM_MHZ, NULL, mhz);
}

int model_latency(uint64_t ns)
{
	return CALL(LATENCY, NULL, (int64_t)ns);
}

int model_peek(enum model_space space, int unit, uint32_t address, uint64_t *value)
{
	return CALL(PEEK, value, space, unit, address);
}

int model_poke(enum model_space space, int unit, uint32_t address, uint64_t value)
{
	return CALL(POKE, NULL, space, unit, address, (int64_t)value);
}

int model_preset(int socket, int controller, int channel, uint64_t value)
{
	return CALL(PRESET, NULL, socket, controller, channel, (int64_t)value);
}

int model_tear(int socket, int controller, int channel, uint64_t lines)
{
	return CALL(TEAR, NULL, socket, controller, channel, (int64_t)lines);
}

int model_add_events(int cpu, unsigned int event, uint64_t count)
{
	return CALL(ADD_EVENTS, NULL, cpu, event, (int64_t)count);
}

int model_cache(bool on)
{
	return CALL(CACHE, NULL, on);
}

int model_stats(int cpu, struct model_stats *stats)
{
	return CALL(STATS, stats, cpu);
}

int model_log_start(enum model_log_mode mode)
{
	return model_log_clear() ?: CALL(LOG_MODE, NULL, mode);
}

int model_log_stop(void)
{
	return CALL(LOG_MODE, NULL, MODEL_LOG_OFF);
}

int model_log_clear(void)
{
	return CALL(LOG_CLEAR, NULL, 0);
}

int model_log_read(struct model_access **entries, size_t *count)
{
	uint64_t length = 0;
	int err = CALL(LOG_LENGTH, &length, 0);

	*entries = NULL;
	*count = 0;
	if (err)
		return err;
	*entries = calloc(length + 1, sizeof(**entries));
	if (!*entries)
		return -ENOMEM;
	for (; *count < length && !err; ++*count)
		err = CALL(LOG_ENTRY, &(*entries)[*count], (int64_t)*count);
	return err;
}
