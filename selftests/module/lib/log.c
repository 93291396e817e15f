// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "log.h"
#include "registers.h"

#define PRINTED_AT_MOST	8
#define PCI_ID		0x00

/* What the kernel touches by itself: in its NMI, at a task switch, and from its timers. */
static bool is_housekeeping(const struct model_access *access)
{
	static const struct msr_range kernels[] = {
		{ 0xc0000100, 3 },		/* segment bases */
		{ 0x48, 2 },			/* speculation */
		{ 0x6e0, 1 }, { 0x800, 0x40 },	/* APIC */
		{ 0x179, 2 }, { 0x400, 0x80 },	/* machine checks, polled every five minutes */
	};

	if (access->flags & MODEL_ACCESS_IN_NMI)
		return true;
	for (size_t i = 0; access->space == MODEL_MSR && i < ARRAY_SIZE(kernels); i++)
		if (access->address - kernels[i].first < kernels[i].nr)
			return true;
	return false;
}

void log_start(void)
{
	if (model_present())
		must(model_log_start(MODEL_LOG_ALL));
}

struct log log_take(void)
{
	static struct model_access *entries;
	uint8_t irqs_were_on[MODEL_MAX_CPUS] = {};
	size_t nr = 0, kept = 0;

	free(entries);
	entries = NULL;
	if (model_present()) {
		must(model_log_stop());
		must(model_log_read(&entries, &nr));
		log_start();
	}
	for (size_t i = 0; i < nr; i++) {
		struct model_access access = entries[i];

		/* An entry that is left out hands this flag on to its CPU's next one. */
		access.flags |= irqs_were_on[access.cpu];
		irqs_were_on[access.cpu] = 0;
		if (is_housekeeping(&access))
			irqs_were_on[access.cpu] = access.flags & MODEL_ACCESS_IRQS_WERE_ON;
		else
			entries[kept++] = access;
	}
	return (struct log){ entries, kept };
}

void log_print(const struct model_access *access, const char *remark)
{
	fprintf(stderr, "# CPU %u %s space %u, unit %u, address %#lx: %#lx, was %#lx: %s\n",
		access->cpu, access->flags & MODEL_ACCESS_WRITE ? "wrote" : "read", access->space,
		access->unit, access->address, access->value, access->old, remark);
}

static size_t count_flagged(unsigned int flags)
{
	struct log log = log_take();
	size_t nr = 0;

	for (size_t i = 0; i < log.nr; i++)
		if ((log.entry[i].flags & flags) == flags && nr++ < PRINTED_AT_MOST)
			log_print(&log.entry[i], "logged");
	return nr;
}

size_t log_accesses(void)
{
	return count_flagged(0);
}

size_t log_writes(void)
{
	return count_flagged(MODEL_ACCESS_WRITE);
}

/* It reads them at doubling distances, the last of which is under 300 ms. */
void wait_for_clock_rates(void)
{
	log_start();
	do
		sleep_ms(400);
	while (log_take().nr);
}

static bool within_counter(const struct model_access *access, uint32_t counter)
{
	return counter && access->address >= counter &&
	       access->address + access->bytes <= counter + sizeof(uint64_t);
}

static struct rule box_rule(const struct model_access *access)
{
	const struct model_channel *box = &machine.channel[access->unit];
	struct cpu_id cpu = hw_cpu_id();

	for (uint32_t n = 0; n < box->counters && n < MODEL_BOX_COUNTERS; n++) {
		if (box->control[n] && access->address == box->control[n])
			return oracle_box_select(cpu);
		if (within_counter(access, box->counter[n]))
			return (struct rule){ .kind = RULE_COUNTER };
	}
	if (box->clock_control && access->address == box->clock_control)
		return oracle_box_clock_control();
	if (box->control[0] && access->address == box->box_control)
		return oracle_box_control(cpu);
	if (within_counter(access, box->clock_counter) || within_counter(access, box->free_reads) ||
	    within_counter(access, box->free_writes) ||
	    (access->space == MODEL_PCI && access->address == PCI_ID))
		return (struct rule){ .kind = RULE_READ_ONLY };
	return (struct rule){ .kind = RULE_FORBIDDEN };
}

/* Merging a field writes the others back, interrupt bits included, but may change none. */
static const char *judge_fixed_control(const struct model_access *access, struct rule rule)
{
	uint64_t changed = access->value ^ access->old;

	for (int n = 0; n < 4; n++)
		if ((access->old & FIXED_INTERRUPT(n)) && (changed & FIXED_FIELD(n)))
			return "changes a field that interrupts";
	return changed & ~rule.bits ? "changes a forbidden bit" : NULL;
}

static const char *judge_write(const struct model_access *access, struct rule rule)
{
	uint64_t saved = hw_saved(access->space, access->unit, access->address);

	switch (rule.kind) {
	case RULE_COUNTER:
		saved = hw_saved(access->space, access->unit, rule.control);
		if (rule.interrupt == SELECT_INTERRUPT && !(saved & SELECT_ENABLE))
			return NULL;
		return saved & rule.interrupt ? "the counter interrupts" : NULL;
	case RULE_CONTROL:
		if ((access->old & rule.interrupt) && (access->old & SELECT_ENABLE))
			return "the control interrupts";
		/* What perf left in an idle control may go back there. */
		return access->value & ~rule.bits && access->value != saved ?
			"forbidden bit" : NULL;
	case RULE_FIXED_CONTROL:
		return judge_fixed_control(access, rule);
	case RULE_ENABLE:
		if (access->old & ~access->value)
			return "clears an enable bit";
		return access->value & ~access->old & ~rule.bits ? "forbidden bit" : NULL;
	case RULE_UNFREEZE:
		return access->value == rule.bits ? NULL : "not the value that unfreezes";
	default:
		return "read-only";
	}
}

/* The module reads these for itself, and no user can. Later CPUs have no C3, and fault. */
static bool reads_residency(const struct model_access *access)
{
	return access->space == MODEL_MSR && !machine.amd && !(access->flags & MODEL_ACCESS_WRITE) &&
	       (access->address == MSR_PACKAGE_C3 || access->address == MSR_PACKAGE_C6);
}

static const char *judge(const struct model_access *access)
{
	struct rule rule = access->space == MODEL_MSR ? oracle_msr(hw_cpu_id(), access->address) :
							box_rule(access);

	if (reads_residency(access))
		return NULL;
	if (rule.kind == RULE_FORBIDDEN)
		return "forbidden address";
	if (access->flags & (MODEL_ACCESS_FAULTED | MODEL_ACCESS_RESERVED))
		return "reserved by the hardware";
	return access->flags & MODEL_ACCESS_WRITE ? judge_write(access, rule) : NULL;
}

size_t log_forbidden(struct log log)
{
	size_t nr = 0;

	for (size_t i = 0; i < log.nr; i++) {
		const char *fault = judge(&log.entry[i]);

		if (fault && nr++ < PRINTED_AT_MOST)
			log_print(&log.entry[i], fault);
	}
	return nr;
}
