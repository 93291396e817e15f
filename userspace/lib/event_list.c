// SPDX-License-Identifier: MIT
/* Splitting a list of events into names, as perf does. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "event.h"

int pmcgate__events_find(const struct event_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcasecmp(list->names[i], name))
			return (int)i;
	return -ENOENT;
}

/* Up to a comma or a brace that is not between the slashes of cpu/.../. */
static size_t name_length(const char *text)
{
	bool in_terms = false;
	size_t length = 0;

	for (; text[length] && (in_terms || !strchr(",{}", text[length])); length++)
		in_terms ^= text[length] == '/';
	return length;
}

static const char *skip_space(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

static size_t trimmed_length(const char *text)
{
	size_t length = name_length(text);

	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return length;
}

/* @modifiers are those of its group. */
static int add_name(struct event_list *list, const char *text, const char *modifiers)
{
	size_t length = trimmed_length(text), more = trimmed_length(modifiers);
	char *name = list->text + list->count * (MAX_EVENT_NAME + 1);

	if (!length)
		return 0;
	if (length + more > MAX_EVENT_NAME)
		return fail(-EINVAL, "the event '%.32s...' is longer than %d characters", text,
			    MAX_EVENT_NAME);
	sprintf(name, "%.*s%.*s", (int)length, text, (int)more, modifiers);
	if (!strcasecmp(name, DRAM_EVENT))
		list->dram = true;
	else if (pmcgate__events_find(list, name) >= 0)
		return 0;
	else if (list->count == MAX_EVENTS)
		return fail(-E2BIG, "at most %d core events can be named", MAX_EVENTS);
	else
		list->names[list->count++] = name;
	return 0;
}

/* Adds the names that begin at *@text, and leaves that at the next brace or the end. */
static int add_names(struct event_list *list, const char **text, const char *modifiers)
{
	for (;; ++*text) {
		int err = add_name(list, skip_space(*text), modifiers);

		*text += name_length(*text);
		if (err || **text != ',')
			return err;
	}
}

/* {a,b}:u stands for a:u,b:u. */
static int add_group(struct event_list *list, const char **text)
{
	const char *end = *text;
	int err;

	do
		end += 1 + name_length(end + 1);
	while (*end == ',');
	if (**text != '{' || *end != '}')
		return fail(-EINVAL, "the braces in the list of events do not pair up: write {a,b},{c,d}");
	if (trimmed_length(end + 1) && end[1] != ':')
		return fail(-EINVAL, "a comma is missing after a '}' in the list of events");
	++*text;
	err = add_names(list, text, end + 1);
	*text = end + 1 + name_length(end + 1);
	return err;
}

int pmcgate__events_parse(const char *text, struct event_list *list)
{
	int err;

	*list = (struct event_list){ .text = calloc(MAX_EVENTS + 1, MAX_EVENT_NAME + 1) };
	if (!list->text)
		return fail_memory();
	text = text ?: "";
	err = add_names(list, &text, "");
	while (!err && *text)
		err = add_group(list, &text) ?: add_names(list, &text, "");
	if (!err && !list->dram && !list->count)
		return fail(-EINVAL, "the list of events is empty: name some, as in dram,cycles");
	return err;
}

bool pmcgate_events_need_cores(const char *events)
{
	struct event_list list;

	pmcgate__events_parse(events, &list);
	free(list.text);
	return list.count;
}
