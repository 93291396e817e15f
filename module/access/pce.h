/* SPDX-License-Identifier: GPL-2.0 */
/* CR4.PCE, the bit that lets a process execute RDPMC. */
#ifndef PMCGATE_PCE_H
#define PMCGATE_PCE_H

#include <linux/mm_types.h>

/* A flush has Linux zero now, and not during our count, the counters that perf has left. */
enum pmcgate_flush {
	PMCGATE_FLUSH_UNTRIED,
	PMCGATE_FLUSH_DONE,
	PMCGATE_FLUSH_NEEDLESS,		/* this kernel never zeroes them */
	PMCGATE_FLUSH_IMPOSSIBLE,
};

int pmcgate_pce_init(void);
bool pmcgate_pce_grant(void);
void pmcgate_pce_withdraw(struct mm_struct *mm);
enum pmcgate_flush pmcgate_pce_flush(unsigned int cpu);

#endif
