/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What descriptors do to a unit's counters. @held is the set of slots that the descriptor
 * holds in that unit. Errnos are those of docs/abi.md, and two that ask for the same call
 * again: -EREMOTE at the unit's home, and -EAGAIN after pmcgate_pce_flush().
 */
#ifndef PMCGATE_HOLD_H
#define PMCGATE_HOLD_H

#include "counting/unit.h"

void pmcgate_unit_add_hold(struct pmcgate_unit *unit);
void pmcgate_unit_drop_hold(struct pmcgate_unit *unit);
void pmcgate_slot_add_holder(struct pmcgate_unit *unit, unsigned int slot);
void pmcgate_slot_drop_holder(struct pmcgate_unit *unit, unsigned int slot);

/* This one needs no lock. */
bool pmcgate_can_count(const struct pmcgate_unit *unit, const struct pmcgate_counter *counter,
		       u64 value);

int pmcgate_hold_enable(struct pmcgate_unit *unit, u64 global_bits);
u64 pmcgate_hold_read(struct pmcgate_unit *unit, const struct pmcgate_register *reg);
int pmcgate_hold_count(struct pmcgate_unit *unit, u16 *held, unsigned int slot,
		       struct pmcgate_op *op);
enum pmcgate_user pmcgate_hold_probe(struct pmcgate_unit *unit, u16 held, unsigned int slot);

/* These are called at home only. */
int pmcgate_hold_write(struct pmcgate_unit *unit, u16 *held, const struct pmcgate_register *reg,
		       u64 value, u64 mask);
int pmcgate_hold_set_counter(struct pmcgate_unit *unit, u16 held, unsigned int slot, u64 value);
void pmcgate_hold_release(struct pmcgate_unit *unit, u16 *held, unsigned long slots, u64 mask);
int pmcgate_hold_reclaim(struct pmcgate_unit *unit, unsigned int slot, u64 *reclaimed);

/* upkeep.c */
void pmcgate_unit_timer(struct work_struct *work);
void pmcgate_unit_release(struct pmcgate_unit *unit, u16 *held, const struct cpumask *own);
void pmcgate_unit_park(struct pmcgate_unit *unit);

#endif
