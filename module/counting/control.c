// SPDX-License-Identifier: GPL-2.0
/*
 * Taking and restoring control registers. An outsider is anything that programs them
 * without the module: perf, the NMI watchdog, PCM, LIKWID or firmware. None of them
 * asks first, so every decision here starts from what the register holds now.
 */
#include "counting/control.h"

/* Returns 0 if the control is still ours, -ESTALE if it is not, or -EIO. */
int pmcgate_control_check(const struct pmcgate_unit *unit, struct pmcgate_control *control)
{
	u64 raw;

	if (!control->armed)
		return -ESTALE;
	raw = pmcgate_control_read(unit, control);
	if (raw == PMCGATE_NO_ANSWER)
		return -EIO;
	control->armed = pmcgate_control_is_ours(control, raw);
	return control->armed ? 0 : -ESTALE;
}

static bool is_outsiders(const struct pmcgate_control *control, u64 raw)
{
	return raw != PMCGATE_NO_ANSWER && raw & control->enable &&
	       !pmcgate_control_is_ours(control, raw) && (raw & control->field) != control->stranded;
}

static bool is_filter(const struct pmcgate_control *control)
{
	return control->field && !control->enable;
}

/* A filter has no enable bit. It is in use while a select that names it is enabled. */
static bool filter_has_outsider(const struct pmcgate_unit *unit,
				const struct pmcgate_control *filter)
{
	u16 select = unit->core->filter_select[filter - unit->filters];
	unsigned int i;

	for (i = 0; i < unit->nr_general; i++) {
		const struct pmcgate_control *control = &unit->counters[i].control;
		u64 raw = pmcgate_control_read(unit, control);

		if ((u16)raw == select && is_outsiders(control, raw))
			return true;
	}
	return false;
}

/* Whether an outsider has enabled it. */
bool pmcgate_control_has_outsider(const struct pmcgate_unit *unit,
				  const struct pmcgate_control *control)
{
	if (is_filter(control))
		return filter_has_outsider(unit, control);
	return is_outsiders(control, pmcgate_control_read(unit, control));
}

/* Whether an outsider has enabled any counter of the box. */
bool pmcgate_box_has_outsider(const struct pmcgate_unit *unit)
{
	unsigned int i;

	for (i = 0; i < unit->nr_general; i++)
		if (pmcgate_control_has_outsider(unit, &unit->counters[i].control))
			return true;
	return false;
}

/* Before taking a control: notes what to restore. Returns -EBUSY if an outsider has it. */
int pmcgate_control_save(const struct pmcgate_unit *unit, struct pmcgate_control *control)
{
	u64 raw = pmcgate_control_read(unit, control);

	if (raw == PMCGATE_NO_ANSWER)
		return -EIO;
	if (is_filter(control) ? filter_has_outsider(unit, control) : is_outsiders(control, raw))
		return -EBUSY;
	if (!control->stranded || (raw & control->field) != control->stranded)
		control->saved = raw & control->field;
	return 0;
}

/* Writes the control's own bits, and leaves the register's other fields as they are. */
int pmcgate_control_write(const struct pmcgate_unit *unit, const struct pmcgate_control *control,
			  u64 value)
{
	u64 others = 0;

	if (!control->field)
		return 0;
	if (control->field != U64_MAX)
		others = pmcgate_control_read(unit, control);
	if (others == PMCGATE_NO_ANSWER)
		return -EIO;
	return pmcgate_write(&unit->io, control->address, (others & ~control->field) | value);
}

/* Writes @value | @mark to a control that is armed or was just saved, and reads it back. */
int pmcgate_control_arm(const struct pmcgate_unit *unit, struct pmcgate_control *control, u64 value,
			u64 mark)
{
	u64 earlier = control->written;

	control->written = value | mark;
	control->armed = true;
	if (control->write_twice)
		pmcgate_control_write(unit, control, control->written);
	if (!pmcgate_control_write(unit, control, control->written) &&
	    !pmcgate_control_check(unit, control)) {
		control->value = value;
		control->stranded = 0;
		return 0;
	}

	/* Part of the write may have stuck, and would pass for an outsider's ever after. */
	if (!(pmcgate_control_read(unit, control) & control->field & ~(control->written | earlier)))
		pmcgate_control_write(unit, control, control->saved);
	control->written = earlier;
	control->armed = false;
	return -EIO;
}

/* Puts the saved value back if the register is still ours, and returns whether it was. */
bool pmcgate_control_restore(const struct pmcgate_unit *unit, struct pmcgate_control *control)
{
	int err = pmcgate_control_check(unit, control);
	bool ours = !err && !(is_filter(control) && filter_has_outsider(unit, control));

	if (err == -EIO)
		control->stranded = control->written;
	if (ours)
		pmcgate_control_write(unit, control, control->saved);
	control->armed = false;
	return ours;
}

/* Raises the generation of the counters with these global enable bits, or of all if 0. */
void pmcgate_disturb(struct pmcgate_unit *unit, u64 global_bits)
{
	unsigned int i;

	for (i = 0; i < unit->nr_counters; i++)
		if (!global_bits || unit->counters[i].global_bit & global_bits)
			unit->counters[i].generation++;
}

/* Sets global enable bits. None is ever cleared, since perf may have come to rely on it. */
int pmcgate_enable(struct pmcgate_unit *unit, u64 global_bits)
{
	u64 raw;

	if (!global_bits)
		return 0;
	raw = pmcgate_read(&unit->io, unit->global);
	if (raw == PMCGATE_NO_ANSWER)
		return -EIO;
	if (!(global_bits & ~raw))
		return 0;
	/* From now on their holders could not see that those counters had stood still. */
	pmcgate_disturb(unit, global_bits & ~raw);
	return pmcgate_write(&unit->io, unit->global, raw | global_bits);
}
