/* SPDX-License-Identifier: GPL-2.0 */
/* CR4.PCE, the bit that lets a process execute RDPMC. */
#ifndef PMCGATE_PCE_H
#define PMCGATE_PCE_H

#include <linux/mm_types.h>

int pmcgate_pce_init(void);
bool pmcgate_pce_grant(void);
void pmcgate_pce_withdraw(struct mm_struct *mm);
bool pmcgate_pce_flush(unsigned int cpu);

#endif
