/* SPDX-License-Identifier: GPL-2.0 */
/* Finding what this node has, at load. */
#ifndef PMCGATE_DISCOVERY_H
#define PMCGATE_DISCOVERY_H

int pmcgate_discover(void);
void pmcgate_discovery_exit(void);

#endif
