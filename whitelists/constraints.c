// SPDX-License-Identifier: GPL-2.0
/*
 * Which counters can count which events. The hardware accepts any event on any
 * counter and then counts wrongly. Where Linux's perf driver and the vendor's
 * event lists differ, or two generations share a list, this is the stricter.
 * selftests/perfmon/compare.py checks the Intel ones against the vendor's.
 */
#include "tables.h"

#define ONLY(n)		WL_BIT(n)
#define LOW_TWO		WL_BITS(1, 0)
#define LOW_THREE	WL_BITS(2, 0)
#define LOW_FOUR	WL_BITS(3, 0)
#define ANY		WL_BITS(7, 0)
#define NONE		0

#define EVENT(code, counters)		{ code, code, counters }
#define SUBEVENT(code, umask, counters)	{ code, code, counters, umask }

/* Errata BJ122, BV98 and HSD29: these spill into the sibling thread's counter. */
#define LEAKING_LOAD_EVENTS	{ 0xd0, 0xd3, LOW_FOUR, .corrupts_sibling = 1 }

const struct pmcgate_constraint pmcgate_nehalem_constraints[] = {
	SUBEVENT(0x0b, 0x10, ONLY(3)),
	{ 0x40, 0x43, LOW_TWO }, EVENT(0x48, LOW_TWO), { 0x4c, 0x4e, LOW_TWO },
	{ 0x51, 0x53, LOW_TWO }, EVENT(0x63, LOW_TWO), EVENT(0xb7, ONLY(2)),
	{ }
};

const struct pmcgate_constraint pmcgate_westmere_constraints[] = {
	SUBEVENT(0x0b, 0x10, ONLY(3)),
	{ 0x4c, 0x4e, LOW_TWO }, { 0x51, 0x52, LOW_TWO }, EVENT(0x60, ONLY(0)),
	EVENT(0x63, LOW_TWO), EVENT(0xb3, ONLY(0)),
	{ }
};

/*
 * With Hyper-Threading off, a core from Sandy Bridge to Cascade Lake has eight counters.
 * The upper four lack the events that are LOW_FOUR here: the offcore responses and
 * precise branches throughout, and up to Broadwell the stall cycles and assists.
 */
const struct pmcgate_constraint pmcgate_sandy_bridge_constraints[] = {
	EVENT(0x48, ONLY(2)),
	SUBEVENT(0xa3, 0x02, ONLY(2)), SUBEVENT(0xa3, 0x06, ONLY(2)),
	SUBEVENT(0xc0, 0x01, ONLY(1)), EVENT(0xcd, ONLY(3)), LEAKING_LOAD_EVENTS,
	EVENT(0xd4, LOW_FOUR),
	SUBEVENT(0x0e, 0x01, LOW_FOUR), SUBEVENT(0x3c, 0x02, LOW_FOUR),
	SUBEVENT(0x79, 0x02, LOW_FOUR), EVENT(0x9c, LOW_FOUR), EVENT(0xa3, LOW_FOUR),
	SUBEVENT(0xc2, 0x01, LOW_FOUR), SUBEVENT(0xca, 0x1e, LOW_FOUR),
	EVENT(0xb7, LOW_FOUR), EVENT(0xbb, LOW_FOUR),
	SUBEVENT(0xc4, 0x04, LOW_FOUR), SUBEVENT(0xc5, 0x04, LOW_FOUR),
	{ }
};

/* Haswell too. */
const struct pmcgate_constraint pmcgate_ivy_bridge_constraints[] = {
	SUBEVENT(0x48, 0x01, ONLY(2)),
	SUBEVENT(0xa3, 0x08, ONLY(2)), SUBEVENT(0xa3, 0x0c, ONLY(2)),
	SUBEVENT(0xc0, 0x01, ONLY(1)), EVENT(0xcd, ONLY(3)), LEAKING_LOAD_EVENTS,
	SUBEVENT(0xb1, 0x01, LOW_FOUR), EVENT(0xbc, LOW_FOUR), EVENT(0xc9, LOW_FOUR),
	SUBEVENT(0x0e, 0x01, LOW_FOUR), SUBEVENT(0x3c, 0x02, LOW_FOUR),
	SUBEVENT(0x79, 0x02, LOW_FOUR), EVENT(0x9c, LOW_FOUR), EVENT(0xa3, LOW_FOUR),
	SUBEVENT(0xc2, 0x01, LOW_FOUR), SUBEVENT(0xca, 0x1e, LOW_FOUR),
	EVENT(0xb7, LOW_FOUR), EVENT(0xbb, LOW_FOUR),
	SUBEVENT(0xc4, 0x04, LOW_FOUR), SUBEVENT(0xc5, 0x04, LOW_FOUR),
	{ }
};

const struct pmcgate_constraint pmcgate_broadwell_constraints[] = {
	SUBEVENT(0x48, 0x01, ONLY(2)),
	SUBEVENT(0xa3, 0x08, ONLY(2)), SUBEVENT(0xa3, 0x0c, ONLY(2)),
	SUBEVENT(0xc0, 0x01, ONLY(1)), EVENT(0xcd, ONLY(3)), { 0xd0, 0xd3, LOW_FOUR },
	SUBEVENT(0xa0, 0x03, LOW_FOUR), SUBEVENT(0xb1, 0x01, LOW_FOUR), EVENT(0xbc, LOW_FOUR),
	EVENT(0xc7, LOW_FOUR), EVENT(0xc9, LOW_FOUR),
	SUBEVENT(0x0e, 0x01, LOW_FOUR), SUBEVENT(0x3c, 0x02, LOW_FOUR),
	SUBEVENT(0x79, 0x02, LOW_FOUR), EVENT(0x9c, LOW_FOUR), EVENT(0xa3, LOW_FOUR),
	SUBEVENT(0xc2, 0x01, LOW_FOUR), SUBEVENT(0xca, 0x1e, LOW_FOUR),
	EVENT(0xb7, LOW_FOUR), EVENT(0xbb, LOW_FOUR),
	SUBEVENT(0xc4, 0x04, LOW_FOUR), SUBEVENT(0xc5, 0x04, LOW_FOUR),
	{ }
};

const struct pmcgate_constraint pmcgate_skylake_constraints[] = {
	SUBEVENT(0xc0, 0x01, ONLY(1)), EVENT(0xc6, LOW_FOUR), EVENT(0xcd, LOW_FOUR),
	SUBEVENT(0xa3, 0x14, LOW_FOUR), { 0xd0, 0xd4, LOW_FOUR },
	EVENT(0xb7, LOW_FOUR), EVENT(0xbb, LOW_FOUR),
	SUBEVENT(0xc4, 0x04, LOW_FOUR), SUBEVENT(0xc5, 0x04, LOW_FOUR),
	{ }
};

const struct pmcgate_constraint pmcgate_ice_lake_constraints[] = {
	{ 0x03, 0x0a, LOW_FOUR }, { 0x1f, 0x28, LOW_FOUR }, EVENT(0x32, LOW_FOUR),
	{ 0x48, 0x56, LOW_FOUR }, { 0x60, 0x8b, LOW_FOUR },
	SUBEVENT(0xa3, 0x04, ANY), SUBEVENT(0xa3, 0x10, ANY), SUBEVENT(0xa3, 0x14, ANY),
	EVENT(0xa3, LOW_FOUR), { 0xa8, 0xb0, LOW_FOUR }, { 0xb7, 0xbd, LOW_FOUR },
	{ 0xd0, 0xe6, LOW_FOUR }, { 0xef, 0xf4, LOW_FOUR },
	{ }
};

const struct pmcgate_constraint pmcgate_golden_cove_constraints[] = {
	EVENT(0x2e, ANY), EVENT(0x3c, ANY), { 0x01, 0x8f, LOW_FOUR },
	SUBEVENT(0xa3, 0x04, ANY), SUBEVENT(0xa3, 0x10, ANY), EVENT(0xa3, LOW_FOUR),
	SUBEVENT(0xa4, 0x04, ONLY(0)), SUBEVENT(0xa4, 0x08, ONLY(0)),
	SUBEVENT(0xcd, 0x01, ANY & ~ONLY(0)), SUBEVENT(0xcd, 0x02, ONLY(0)),
	EVENT(0xce, ONLY(0)), { 0xd0, 0xdf, LOW_FOUR },
	{ }
};

const struct pmcgate_constraint pmcgate_lion_cove_constraints[] = {
	EVENT(0x20, LOW_FOUR), { 0x2a, 0x2b, LOW_FOUR },
	SUBEVENT(0x48, 0x01, ONLY(2)), SUBEVENT(0x75, 0x01, ONLY(2)),
	SUBEVENT(0xa3, 0x08, ONLY(2)), SUBEVENT(0xa3, 0x0c, ONLY(2)),
	SUBEVENT(0xa4, 0x04, ONLY(0)), SUBEVENT(0xa4, 0x08, ONLY(0)),
	SUBEVENT(0xa4, 0x10, ONLY(3)), SUBEVENT(0xb1, 0x01, ONLY(3)),
	SUBEVENT(0xcd, 0x01, ANY & ~LOW_TWO), SUBEVENT(0xcd, 0x02, LOW_TWO),
	{ 0xd0, 0xe0, LOW_FOUR },
	{ }
};

/* Crestmont and Skymont too. */
const struct pmcgate_constraint pmcgate_gracemont_constraints[] = {
	SUBEVENT(0xd0, 0x05, LOW_TWO),
	{ }
};

/* Northbridge events go to counters that all cores of a node share, and so spoil each other. */
const struct pmcgate_constraint pmcgate_k10_constraints[] = {
	{ 0xe0, 0xff, NONE },
	{ }
};

const struct pmcgate_constraint pmcgate_bulldozer_constraints[] = {
	{ 0x00, 0x04, ONLY(3) }, EVENT(0x0b, ONLY(3)), EVENT(0x0d, ONLY(3)),
	{ 0x00, 0x1f, ANY & ~LOW_THREE },
	EVENT(0x23, LOW_THREE), EVENT(0x2d, ONLY(3)), EVENT(0x2e, ONLY(0) | ONLY(3)),
	EVENT(0x31, LOW_THREE), EVENT(0x43, LOW_THREE), { 0x45, 0x46, LOW_THREE },
	{ 0x54, 0x55, LOW_THREE }, EVENT(0x8f, ONLY(0)), { 0x187, 0x188, ONLY(0) },
	{ 0x60, 0x9f, LOW_THREE }, EVENT(0x1c0, ANY & ~LOW_THREE),
	EVENT(0x1d6, ANY), EVENT(0x1d8, ANY), { 0xd0, 0xda, LOW_THREE },
	{ 0xe0, 0xff, NONE },	/* northbridge events, which have counters of their own */
	{ }
};

const struct pmcgate_constraint pmcgate_zen_constraints[] = {
	EVENT(0x03, ONLY(0) | ONLY(2) | ONLY(4)),	/* FLOPs take the next counter too */
	EVENT(0xfff, NONE),	/* Merge changes the counter below, which may be the watchdog's */
	{ }
};
