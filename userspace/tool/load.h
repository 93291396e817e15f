/* SPDX-License-Identifier: MIT */
/* How busy the node is in a meter's windows, and how much of that the meter counts. */
#ifndef TOOL_LOAD_H
#define TOOL_LOAD_H

#include "../common/load.h"

/* Each holds totals up to some moment, of which window_ns is the time; 0 if they are unknown. */
struct load_meter {
	bool on;
	struct load start[PMCGATE_WHOLE + 1];
	struct load end;
	struct load_probe probe;	/* of a command's last sample */
};

/* After each of the meter's restarts and samples. Both do nothing unless a figure needs the load. */
void load_meter_restart(struct load_meter *load, const struct pmcgate_meter *meter);
void load_meter_sample(struct load_meter *load, const struct pmcgate_meter *meter);

struct load load_meter_window(const struct load_meter *load, enum pmcgate_window window);

#endif
