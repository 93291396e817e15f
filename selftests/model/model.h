/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tests' handle on the emulated counter hardware. Link with model.c. It
 * needs no privilege and no driver. Calls return 0 or a negative errno: ENODEV
 * on real hardware, ENOENT for a channel, CPU or register that the machine
 * lacks, EINVAL for a bad value. Nothing done through them is logged.
 *
 * modelctl is the same for shell tests. WHERE is "all", SOCKET,
 * SOCKET.CONTROLLER or SOCKET.CONTROLLER.CHANNEL; REGISTER is three words,
 * "msr CPU ADDRESS", "pci WHERE OFFSET" or "mmio WHERE OFFSET".
 *
 *   modelctl present                    status 0 on the model, else 1
 *   modelctl describe [KEY]             "KEY VALUE" lines, or one value
 *   modelctl channels                   "S C CH visible|hidden SPACE PCI-ADDRESS" lines
 *   modelctl traffic WHERE READS WRITES lines on each channel of WHERE; waits
 *   modelctl spread READS WRITES        lines in all, unevenly; waits; prints
 *                                       "S C CH READ_BYTES WRITE_BYTES" lines
 *   modelctl background WHERE READS WRITES   lines a second on each; 0 0 stops
 *   modelctl totals [WHERE]             "S C CH READ_BYTES WRITE_BYTES" since boot
 *   modelctl fault WHERE FAULT[+FAULT...]    none, all-ones, ignores-writes, unpopulated,
 *                                       drops-traffic, no-preset, no-clock, compares, stopped
 *   modelctl freeze|unfreeze WHERE      the boxes' own freeze
 *   modelctl freeze WHERE MICROSECONDS  for at least that long
 *   modelctl freeze-socket|unfreeze-socket SOCKET
 *   modelctl sleep SOCKET|all MS        returns at once
 *   modelctl dram-mhz MHZ
 *   modelctl latency NS
 *   modelctl peek REGISTER              prints 0x...
 *   modelctl poke REGISTER VALUE
 *   modelctl preset WHERE VALUE         every traffic counter; -N is N below the wrap
 *   modelctl tear WHERE LINES
 *   modelctl events CPU EVENT COUNT     EVENT is umask << 8 | event code
 *   modelctl cache on|off
 *   modelctl stats [CPU|all [KEY]]      "KEY VALUE" lines, or one value
 *   modelctl log start|start-writes|stop|clear
 *   modelctl log show                   "CPU read|write SPACE UNIT ADDRESS OLD VALUE
 *                                       FLAGS" lines; fails if the log overflowed
 */
#ifndef MODEL_H
#define MODEL_H

#include <stdbool.h>
#include <stddef.h>

#include "hypercall.h"

bool model_present(void);
int model_describe(struct model_machine *machine);

/*
 * Traffic, in lines of 64 bytes, on each channel that matches; any of the
 * three coordinates may be MODEL_ALL. It arrives at MODEL_TOP_RATE at most.
 * model_order() returns at once, model_traffic() when everything has arrived.
 */
int model_order(int socket, int controller, int channel, uint64_t reads, uint64_t writes);
int model_wait(void);
int model_traffic(int socket, int controller, int channel, uint64_t reads, uint64_t writes);

/*
 * That many lines in all, a different share on each populated channel; waits.
 * @shares, unless NULL, gets one entry for each of model_machine.channel.
 */
int model_spread(uint64_t reads, uint64_t writes, struct model_lines *shares);

/* Steady traffic in lines a second, up to half the top rate, until set to 0. */
int model_background(int socket, int controller, int channel, uint64_t reads, uint64_t writes);

/* The truth: what the matching channels have carried, counted or not. */
int model_totals(int socket, int controller, int channel, struct model_lines *lines);

/* Replaces the channels' faults (enum model_fault); 0 repairs them. */
int model_fault(int socket, int controller, int channel, unsigned int faults);

/* As another tool would: through the box control, or the socket's global control. */
int model_freeze(int socket, int controller, int channel, bool frozen);
int model_freeze_socket(int socket, bool frozen);

/*
 * Returns at once. For @ns from now the package sleeps, whatever its CPUs do: its
 * DRAM clocks stand, its traffic waits, and its C6 residency (MSR 0x3f9) advances.
 * This replaces a sleep that is under way, so 0 wakes the package.
 */
int model_sleep(int socket, uint64_t ns);

/* The rate of every DRAM clock from now on. */
int model_dram_mhz(unsigned int mhz);

/* Each access to a memory controller's register then holds its CPU that long; a second at most. */
int model_latency(uint64_t ns);

/*
 * A register, as an outsider reaches it but past any fault. A counter is read
 * and written whole at its (low) address, so a poke presets it, even a
 * read-only one; the value is cut to the counter's width.
 */
int model_peek(enum model_space space, int unit, uint32_t address, uint64_t *value);
int model_poke(enum model_space space, int unit, uint32_t address, uint64_t value);

/* Sets every traffic counter of the matching channels, but not their clocks. */
int model_preset(int socket, int controller, int channel, uint64_t value);

/*
 * Right after the next dword read of one of a channel's enabled counters,
 * @lines reads and as many writes arrive at once. With the counters preset
 * just below 2^32, that is a carry between the two halves.
 */
int model_tear(int socket, int controller, int channel, uint64_t lines);

/*
 * @count occurrences in user mode of @event (umask << 8 | code) on a CPU.
 * Left alone, the model counts instructions and cycles, and in the cache mode
 * last-level references, misses and DRAM reads; any other event stays 0.
 */
int model_add_events(int cpu, unsigned int event, uint64_t count);

/* While on, user-mode loads and stores go through a write-back cache to DRAM. */
int model_cache(bool on);

/* Of one CPU, or the sum over MODEL_ALL. Costs a few dozen instructions. */
int model_stats(int cpu, struct model_stats *stats);

/*
 * The log holds every RDMSR and WRMSR, and every access to a memory
 * controller's PCI function or window. Starting it clears it.
 */
int model_log_start(enum model_log_mode mode);
int model_log_stop(void);
int model_log_clear(void);

/* The log so far, for the caller to free(); EOVERFLOW if any entry was lost. */
int model_log_read(struct model_access **entries, size_t *count);

#endif
