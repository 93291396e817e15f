/* SPDX-License-Identifier: MIT */
/* How statuses arise, and what enters a total. The enum is in order of severity. */
#ifndef COMMON_STATUS_H
#define COMMON_STATUS_H

#include <errno.h>

#include <pmcgate.h>

static inline bool has_value(enum pmcgate_status status)
{
	return status <= PMCGATE_PARTIAL;
}

/* The one way to combine statuses: a figure is as bad as the worst that went into it. */
static inline enum pmcgate_status worse(enum pmcgate_status a, enum pmcgate_status b)
{
	return a > b ? a : b;
}

static inline enum pmcgate_status op_status(const struct pmcgate_op *op)
{
	switch (-op->status) {
	case 0:
		return PMCGATE_OK;
	case ESTALE:
	case EBUSY:
	case ENODATA:
		return PMCGATE_DISTURBED;
	case ENOMEDIUM:
		return PMCGATE_ABSENT;
	case ENODEV:
		return PMCGATE_HIDDEN;
	case ENXIO:
		return PMCGATE_OFFLINE;
	default:
		return PMCGATE_FAILED;
	}
}

/* Whether the hardware is missing for good, so that a total can go on without it. */
static inline bool is_missing(enum pmcgate_status status)
{
	return status == PMCGATE_ABSENT || (status >= PMCGATE_HIDDEN && status <= PMCGATE_FAILED);
}

/*
 * worse() for the two parts of a total, where a missing part beside another counts as
 * "partial". A part that lacks its value for a passing reason leaves the total without
 * one, since a short total would be taken for a dip in the traffic.
 */
static inline enum pmcgate_status status_sum(enum pmcgate_status a, enum pmcgate_status b)
{
	if (is_missing(a) == is_missing(b))
		return worse(a, b);
	return worse(is_missing(a) ? b : a, PMCGATE_PARTIAL);
}

#endif /* COMMON_STATUS_H */
