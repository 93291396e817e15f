// SPDX-License-Identifier: GPL-2.0
/*
 * Which selects count a floating-point event. A test orders one sort of operation, and a
 * umask is a set of sorts, so one counter may count several.
 */
#include "machine.h"

#define INTEL_FP_ARITH		0xc7
#define INTEL_FP_FLOPS		0xc8
#define INTEL_SIERRA_FOREST	0xaf
#define ZEN_FLOPS		0x03
#define ZEN_MERGE		0xf00ff		/* as select_event() gives it */
#define ZEN5_OPERATIONS		0x0f
#define ZEN5_TYPE		0xe0		/* a number; 0 for every type */

static unsigned int code_of(unsigned int event)
{
	return event & ~0xff00;
}

static unsigned int umask_of(unsigned int event)
{
	return extract32(event, 8, 8);
}

/* A counter adds at most 15 a cycle. For more, the odd one above it has to merge with it. */
static bool is_merged(const struct core *core, unsigned int n)
{
	uint64_t above = n % 2 ? 0 : core->general[n + 1].control;

	return above & SELECT_ENABLE && select_event(above) == ZEN_MERGE;
}

bool counter_counts(const struct core *core, unsigned int n, unsigned int event)
{
	unsigned int selected = select_event(core->general[n].control);
	unsigned int umask = umask_of(selected), sorts = umask_of(event);

	if (code_of(selected) != code_of(event))
		return false;
	if (!machine.amd && code_of(event) ==
			    (machine.model == INTEL_SIERRA_FOREST ? INTEL_FP_FLOPS : INTEL_FP_ARITH))
		return !(sorts & ~umask);
	if (machine.family < 0x17 || code_of(event) != ZEN_FLOPS)
		return selected == event;

	/* Silicon gives a count that is too low without the merge. None makes the mistake plain. */
	if (!is_merged(core, n))
		return false;
	if (machine.family < 0x1a)
		return !(sorts & ~umask);
	return !(sorts & ~umask & ~ZEN5_TYPE) && sorts & ZEN5_OPERATIONS &&
	       (!(umask & ZEN5_TYPE) || (umask & ZEN5_TYPE) == (sorts & ZEN5_TYPE));
}
