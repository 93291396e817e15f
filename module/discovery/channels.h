/* SPDX-License-Identifier: GPL-2.0 */
/* The DRAM channels that users count. They are added at load only, and constant afterwards. */
#ifndef PMCGATE_CHANNELS_H
#define PMCGATE_CHANNELS_H

#include "counting/dram.h"

struct pmcgate_channel {
	struct pmcgate_unit *unit;
	struct pmcgate_channel_info info;
	struct pmcgate_flow_range flows[PMCGATE_DRAM_COUNTED_NS + 1];	/* for each address */
};

extern struct pmcgate_channel *pmcgate_channels;
extern unsigned int pmcgate_nr_channels;

bool pmcgate_channel_exists(int socket, int controller, int number);
int pmcgate_next_controller(int socket);
int pmcgate_channels_add(struct pmcgate_unit *unit, const struct pmcgate_dram_recipe *recipe,
			 int first);
int pmcgate_channel_add_hidden(int socket);
int pmcgate_channels_finish(void);
void pmcgate_channels_exit(void);

#endif
