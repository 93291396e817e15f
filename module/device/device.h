/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/pmcgate. */
#ifndef PMCGATE_DEVICE_H
#define PMCGATE_DEVICE_H

int pmcgate_device_init(void);
void pmcgate_device_exit(void);

#endif
