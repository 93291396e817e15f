/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses and bits from the vendors' manuals. Nothing here comes from the module. */
#ifndef REGISTERS_H
#define REGISTERS_H

#include "system.h"

#define MSR_COUNTER0		0xc1
#define MSR_SELECT0		0x186
#define MSR_OFFCORE0		0x1a6
#define MSR_OFFCORE1		0x1a7
#define MSR_FIXED0		0x309
#define MSR_FIXED_CONTROL	0x38d
#define MSR_GLOBAL_STATUS	0x38e
#define MSR_GLOBAL_CONTROL	0x38f
#define MSR_PACKAGE_C3		0x3f8
#define MSR_PACKAGE_C6		0x3f9
#define MSR_FULL_COUNTER0	0x4c1
#define MSR_DS_AREA		0x600

#define SELECT_EVENT		0xffffull	/* with the umask */
#define SELECT_USER		BIT(16)
#define SELECT_KERNEL		BIT(17)
#define SELECT_EDGE		BIT(18)
#define SELECT_INTERRUPT	BIT(20)
#define SELECT_ENABLE		BIT(22)
#define SELECT_INVERT		BIT(23)
#define SELECT_THRESHOLD	(0xffull << 24)
#define COUNTING(event)		((event) | SELECT_USER | SELECT_ENABLE)

#define FIXED_INSTRUCTIONS	0
#define FIXED_CYCLES		1
#define FIXED_REFERENCE		2
#define FIXED_KERNEL(n)		BIT(4 * (n))
#define FIXED_USER(n)		BIT(4 * (n) + 1)
#define FIXED_INTERRUPT(n)	BIT(4 * (n) + 3)
#define FIXED_FIELD(n)		(0xfull << 4 * (n))

#define EVENT_INSTRUCTIONS	0x00c0
#define EVENT_OFFCORE0		0x01b7
#define EVENT_LOADS_RETIRED	0x81d0	/* corrupts the sibling's counters up to Haswell */
#define EVENT_L1_MISSES_PENDING	0x0148	/* only counter 2 can count it */
/* The model counts these two only when a test adds them, so their totals are exact. */
#define EVENT_A			0x00c4
#define EVENT_B			0x00c5

#define FILTER_LOCAL_DRAM	0x600400001ull
#define FILTER_REMOTE_DRAM	0x67f800001ull

/* Of the memory controller, Sandy Bridge-EP to Cascade Lake. */
#define IMC_READS		(0x0304 | SELECT_ENABLE)
#define IMC_WRITES		(0x0c04 | SELECT_ENABLE)
#define IMC_ACTIVATES		(0x0001 | SELECT_ENABLE)
#define IMC_PRECHARGES		(0x0102 | SELECT_ENABLE)
#define IMC_MARK		SELECT_INVERT	/* which does nothing without a threshold */
#define IMC_CLOCK_CONTROL	0xf0
#define IMC_BOX_CONTROL		0xf4

#endif
