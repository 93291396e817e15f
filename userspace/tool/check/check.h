/* SPDX-License-Identifier: MIT */
/* The parts of "pmcgate check". Each looks at one side of the node, and says what it finds. */
#ifndef TOOL_CHECK_H
#define TOOL_CHECK_H

#include <jansson.h>

#include "../inventory.h"
#include "../measure.h"

#define MODULE_DIRECTORY "/sys/module/pmcgate"
#define RECLAIM_FIX	"let it finish; if it was killed, root runs 'pmcgate reclaim'"
#define BUNDLE_FIX	"report it, with the file of 'pmcgate check --bundle FILE'"

/* A counter that is enabled without the module. */
struct outsider {
	const struct pmcgate_unit_info *unit;
	const struct pmcgate_register_info *counter;
	uint64_t control;	/* the whole register; PMCGATE_NO_VALUE if it cannot be read */
};

/* What the parts have learnt. */
struct node {
	struct inventory inventory;	/* its gate is NULL if the device does not open */
	struct measure dram;		/* its scope is NULL unless it has been sampled */
	struct pmcgate_box_info *boxes;
	size_t nr_boxes;
	struct outsider *outsiders;
	size_t nr_outsiders;
};

/* findings.c */

/* A fault is whatever keeps DRAM from being measured whole. */
enum verdict { GOOD, NOTE, FAULT };

/* @fix may be NULL. The text names no host and no user, since it goes into bundles. */
void say(const char *part, enum verdict verdict, const char *fix, const char *format, ...)
	PRINTF_LIKE(4);
/* A fault in the library's words. Those can name a user, so bundles leave them out. */
void say_error(const char *part, const char *fix, const char *message);
bool found_fault(void);
void print_findings(struct out *out, bool faults_only);
json_t *findings_json(void);

/* module.c */

/* Returns the open device, or NULL. */
struct pmcgate *check_module(bool faults_only);
/* NULL unless sysfs shows a loaded module. */
const char *loaded_module_version(void);

/* outsiders.c */

/* Adds those of the CPUs, or of the boxes, to @node. Returns how many counters were probed. */
size_t find_outsiders(struct node *node, bool cpus);

/* dram.c, core.c */

void check_dram(struct node *node);
void check_core(struct node *node);

/* boxes.c */

/* After the boxes have counted, since the module only then knows what they lack. */
void check_boxes(struct node *node);
void print_boxes(struct out *out, const struct node *node);
const char *decision_name(const struct pmcgate_box_info *box);
json_t *box_flags_json(uint32_t flags);

/* platform.c: what a bundle learns without the module */

json_t *cpuid_json(void);
json_t *topology_json(void);
json_t *pci_json(void);
json_t *settings_json(void);
/* Those that have CPUs; 1 without NUMA. */
size_t count_numa_nodes(void);

/* bundle.c */

/* Exits if the file cannot be written. */
void write_bundle(struct node *node, const char *path);

/* These take over @value, and exit if it is NULL because memory ran out. */
static inline void json_put(json_t *object, const char *key, json_t *value)
{
	json_object_set_new(object, key, need(value));
}

static inline void json_add(json_t *array, json_t *value)
{
	json_array_append_new(array, need(value));
}

#endif
