// SPDX-License-Identifier: MIT
/* What the module decided for each box, and which of its checks are off there. */
#include "check.h"

/* A box that is lost leaves a hidden channel, which is the fault. These give its cause. */
static const struct decision {
	const char *name;
	const char *reason;
	const char *fix;
} decisions[] = {
	[0] = { "unknown", "left out for a reason that only a newer pmcgate knows", NULL },
	[PMCGATE_DECISION_USED] = { "used", "used", NULL },
	[PMCGATE_DECISION_NOT_IN_PART] = {
		"not-in-part", "left out, since this CPU has no such channel; nothing is lost", NULL },
	[PMCGATE_DECISION_NO_SOCKET] = {
		"no-socket", "left out, since nothing tells its socket",
		"boot with NUMA on and all CPUs online; else " BUNDLE_FIX },
	[PMCGATE_DECISION_DUPLICATE] = {
		"duplicate", "left out, since another box has its place", BUNDLE_FIX },
	[PMCGATE_DECISION_BAD_ADDRESS] = {
		"bad-address", "left out, since firmware gives it an address that is unsafe to use",
		BUNDLE_FIX },
	[PMCGATE_DECISION_BAD_ENTRY] = {
		"bad-entry", "left out, since firmware lists other registers for it than the whitelist",
		BUNDLE_FIX },
	[PMCGATE_DECISION_BAD_TABLE] = {
		"bad-table", "firmware's discovery table cannot be read", BUNDLE_FIX },
	[PMCGATE_DECISION_NOT_SHOWN] = {
		"not-shown", "the controller exists, but firmware hides its counters", NULL },
};

/* Those with a text are worth a note. */
static const struct flag {
	uint32_t bit;
	const char *name;
	const char *text;
	const char *fix;
} flags[] = {
	{ PMCGATE_BOX_ECAM, "ecam", NULL, NULL },
	{ PMCGATE_BOX_HBM, "hbm", NULL, NULL },
	{ PMCGATE_BOX_POPULATED, "populated", NULL, NULL },
	{ PMCGATE_BOX_EMPTY, "empty", NULL, NULL },
	{ PMCGATE_BOX_ISOLATED, "isolated",
	  "every CPU of the socket is isolated and is left alone: from another socket, its sleep passes for a freeze and counters in MSRs cannot be read",
	  "leave one CPU of each socket out of isolcpus= and nohz_full=" },
	{ PMCGATE_BOX_NO_PRESET, "no-preset",
	  "the reset check is off, since the counters take no preset: another tool's reset can go unseen",
	  NULL },
	{ PMCGATE_BOX_NO_CLOCK, "no-clock",
	  "the freeze check is off, since the clock counter does not tick: another tool's freeze goes unseen",
	  NULL },
	{ PMCGATE_BOX_NO_MARK, "no-mark",
	  "the takeover check is off, since the controls take no mark: perf counting the same event can go unseen",
	  NULL },
};

static const struct decision *decision_of(const struct pmcgate_box_info *box)
{
	return &decisions[box->decision < ARRAY_SIZE(decisions) ? box->decision : 0];
}

const char *decision_name(const struct pmcgate_box_info *box)
{
	return decision_of(box)->name;
}

json_t *box_flags_json(uint32_t bits)
{
	json_t *names = need(json_array());

	for (const struct flag *flag = flags; flag < flags + ARRAY_SIZE(flags); flag++)
		if (bits & flag->bit)
			json_add(names, json_string(flag->name));
	return names;
}

static struct place place_of_box(const struct pmcgate_box_info *box)
{
	return (struct place){ box->socket, box->controller, box->channel };
}

static int box_compare(const void *left, const void *right)
{
	const struct pmcgate_box_info *a = left, *b = right;
	struct place places[] = { place_of_box(a), place_of_box(b) };

	return place_compare(&places[0], &places[1]) ?: COMPARE(a->decision, b->decision);
}

/* The places of the boxes that have this decision and these flags, or NULL. The caller frees it. */
static char *boxes_with(const struct node *node, const struct decision *decision, uint32_t bits)
{
	size_t matching = 0, with_decision = 0;
	char *list = NULL;

	for (size_t i = 0; i < node->nr_boxes; i++) {
		const struct pmcgate_box_info *box = &node->boxes[i];
		char *earlier = list;

		with_decision += decision_of(box) == decision;
		if (decision_of(box) != decision || (box->flags & bits) != bits)
			continue;
		list = text_of("%s%s%s", earlier ?: "", matching++ ? ", " : "",
			       box->socket < 0 ? "a box" : place_name(place_of_box(box)));
		free(earlier);
	}
	if (!bits || !list || matching < with_decision)
		return list;
	free(list);
	return text_of("every box");
}

static void note_boxes(char *list, const char *text, const char *fix)
{
	if (list)
		say("boxes", NOTE, fix, "%s: %s", list, text);
	free(list);
}

void check_boxes(struct node *node)
{
	const struct decision *used = &decisions[PMCGATE_DECISION_USED];

	if (pmcgate_list_boxes(node->inventory.gate, &node->boxes, &node->nr_boxes)) {
		say("boxes", NOTE, "root loads the module of this release",
		    "the loaded module does not list what it decided");
		return;
	}
	qsort(node->boxes, node->nr_boxes, sizeof(*node->boxes), box_compare);
	for (const struct decision *it = decisions; it < decisions + ARRAY_SIZE(decisions); it++)
		if (it != used)
			note_boxes(boxes_with(node, it, 0), it->reason, it->fix);
	for (const struct flag *flag = flags; flag < flags + ARRAY_SIZE(flags); flag++)
		if (flag->text)
			note_boxes(boxes_with(node, used, flag->bit), flag->text, flag->fix);
}

/* No address, and not the way to reach one: nodes of one kind give the same lines. */
void print_boxes(struct out *out, const struct node *node)
{
	for (size_t i = 0; i < node->nr_boxes; i++) {
		const struct pmcgate_box_info *box = &node->boxes[i];
		json_t *names = box_flags_json(box->flags & ~PMCGATE_BOX_ECAM);
		char *text = need(json_dumps(names, JSON_COMPACT));

		result_begin(out, "box");
		out_index(out, "socket", box->socket);
		out_index(out, "controller", box->controller);
		out_index(out, "channel", box->channel);
		out_text(out, "decision", decision_name(box));
		out_raw(out, "flags", text);
		out_end_row(out);
		free(text);
		json_decref(names);
	}
}
