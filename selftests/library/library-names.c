// SPDX-License-Identifier: GPL-2.0
/*
 * library-names: programs every event of the libpfm4 table that this machine or
 * LIBPFM_FORCE_PMU selects, on CPU 0, and holds the hardware's registers to libpfm4's own
 * encoding. It prints each name that differs, and then the totals.
 *
 * library-names CPU EVENTS: prints the selects that count on that CPU, in ascending order.
 */
#include <err.h>
#include <inttypes.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/support.h"

#define MAX_SELECTS	16
#define MSR_AMD_SELECT0	0xc0010000
#define MSR_AMD_EXTENDED_SELECT0 0xc0010200
#define EVENT_CYCLES	0x003c

static struct pmcgate *gate;
static size_t counted, refused;

static int ascending(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

/* Those of the watchdog have the interrupt bit. Fixed counter n is given as (n + 1) << 8. */
static size_t read_selects(uint32_t cpu, uint64_t *selects)
{
	uint32_t step = machine.amd && machine.family >= 0x15 ? 2 : 1;
	uint32_t first = !machine.amd ? MSR_SELECT0 : step == 2 ? MSR_AMD_EXTENDED_SELECT0 : MSR_AMD_SELECT0;
	uint64_t value, fields = 0;
	size_t nr = 0;

	for (uint32_t i = 0; i < machine.general_counters; i++)
		if (!model_peek(MODEL_MSR, (int)cpu, first + i * step, &value) &&
		    (value & (SELECT_ENABLE | SELECT_INTERRUPT)) == SELECT_ENABLE)
			selects[nr++] = value;
	if (!machine.amd)
		model_peek(MODEL_MSR, (int)cpu, MSR_FIXED_CONTROL, &fields);
	for (uint64_t i = 0; i < 4; i++)
		if ((fields & FIXED_FIELD(i)) == FIXED_USER(i))
			selects[nr++] = COUNTING((i + 1) << 8);
	qsort(selects, nr, sizeof(*selects), ascending);
	return nr;
}

/* With an offcore filter, either of the two may be taken, and each has its own code. */
static bool is_filtered(uint64_t filter)
{
	return peek_msr(0, MSR_OFFCORE0) == filter || peek_msr(0, MSR_OFFCORE1) == filter;
}

/* What the manuals say that a name with event 0 is. */
static uint64_t true_code(const char *name, uint64_t code)
{
	if (strstr(name, "TOPDOWN:") && strcmp(name, "TOPDOWN:SLOTS") != 0)
		return code | 0xa4;
	if (strstr(name, "INST_RETIRED"))
		return COUNTING(EVENT_INSTRUCTIONS);
	return strstr(name, ":THREAD") || strstr(name, ":CORE") ? COUNTING(EVENT_CYCLES) : code;
}

static void check(const char *name)
{
	uint64_t codes[8] = { 0 }, selects[MAX_SELECTS], expected, ignored = 0;
	pfm_pmu_encode_arg_t request = { .codes = codes, .count = 8, .size = sizeof(request) };
	struct pmcgate_meter *meter;
	const uint32_t cpu = 0;
	size_t nr;

	if (pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &request))
		return;
	if (pmcgate_meter_create(gate, name, &cpu, 1, 0, &meter)) {
		if (!strstr(pmcgate_error(), "'"))
			printf("%s is refused with: %s\n", name, pmcgate_error());
		refused++;
		return;
	}
	expected = codes[0] & ~SELECT_INTERRUPT;
	if (!machine.amd && !(expected & 0xff))
		expected = true_code(name, expected);
	if (codes[1] && is_filtered(codes[1]))
		ignored = SELECT_EVENT;
	nr = read_selects(cpu, selects);
	if (!nr || (selects[0] ^ expected) & ~ignored || (codes[1] && !ignored))
		printf("%s has 0x%" PRIx64 ", not 0x%" PRIx64 "\n", name, nr ? selects[0] : 0, expected);
	pmcgate_meter_destroy(meter);
	counted++;
}

static void check_event(int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };

	must(pfm_get_event_info(index, PFM_OS_NONE, &event));
	check(event.name);
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };
		char name[256];

		must(pfm_get_event_attr_info(index, i, PFM_OS_NONE, &attribute));
		snprintf(name, sizeof(name), "%s:%s", event.name, attribute.name);
		if (attribute.type == PFM_ATTR_UMASK)
			check(name);
	}
}

static void check_all(void)
{
	must(pfm_initialize());
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		/* The architectural table's names stand for the model's own where both have them. */
		if (pfm_get_pmu_info(id, &pmu) || !pmu.is_present || pmu.type != PFM_PMU_TYPE_CORE ||
		    (id == PFM_PMU_INTEL_X86_ARCH && !getenv("LIBPFM_FORCE_PMU")))
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm_get_event_next(index))
			check_event(index);
	}
	printf("%zu counted, %zu refused\n", counted, refused);
}

static void print_selects(uint32_t cpu, const char *events)
{
	uint64_t selects[MAX_SELECTS];
	struct pmcgate_meter *meter;
	size_t nr;

	if (pmcgate_meter_create(gate, events, &cpu, 1, 0, &meter))
		errx(EXIT_FAILURE, "%s", pmcgate_error());
	nr = read_selects(cpu, selects);
	for (size_t i = 0; i < nr; i++)
		printf("0x%" PRIx64 "%c", selects[i], i + 1 < nr ? ' ' : '\n');
	pmcgate_meter_destroy(meter);
}

int main(int argc, char **argv)
{
	gate = open_gate(O_RDWR);
	if (argc == 3)
		print_selects(strtoul(argv[1], NULL, 10), argv[2]);
	else
		check_all();
	return EXIT_SUCCESS;
}
