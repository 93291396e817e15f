// SPDX-License-Identifier: MIT
#include "results.h"

int result_uint(const json_t *line, const char *key, uint64_t *value)
{
	const json_t *field = json_object_get(line, key);
	double real = json_real_value(field);

	if (json_is_integer(field) && json_integer_value(field) >= 0)
		*value = (uint64_t)json_integer_value(field);
	/* Tools such as jq rewrite large integers with an exponent. */
	else if (json_is_real(field) && real >= 0 && real < (double)INT64_MAX &&
		 (double)(uint64_t)real == real)
		*value = (uint64_t)real;
	else
		return fail("\"%s\" is missing or not a whole number", key);
	return 0;
}

static int result_measured(const json_t *line, const char *key, uint64_t *value)
{
	*value = PMCGATE_NO_VALUE;
	return json_is_null(json_object_get(line, key)) ? 0 : result_uint(line, key, value);
}

int result_optional(const json_t *line, const char *key, uint64_t limit, uint64_t *value)
{
	const json_t *field = json_object_get(line, key);

	if (!field || json_is_null(field))
		return 0;
	if (result_uint(line, key, value))
		return -1;
	return *value > limit ? fail("\"%s\" is above %" PRIu64, key, limit) : 0;
}

int result_text(const json_t *line, const char *key, const char **text)
{
	*text = json_string_value(json_object_get(line, key));
	return *text ? 0 : fail("\"%s\" is missing or not text", key);
}

int result_hex(const json_t *line, const char *key, uint64_t *value)
{
	const char *text;
	char *end;

	if (result_text(line, key, &text))
		return -1;
	*value = strtoull(text, &end, 16);
	return *end || end == text ? fail("\"%s\" is not hexadecimal", key) : 0;
}

int result_status(const json_t *line, enum pmcgate_status *status)
{
	const char *text;

	if (result_text(line, "status", &text))
		return -1;
	for (*status = PMCGATE_OK; *status <= PMCGATE_DISTURBED; ++*status)
		if (streq(text, pmcgate_status_name(*status)))
			return 0;
	return fail("\"status\" is not one that this version knows");
}

int result_volumes(const json_t *line, struct row *row)
{
	struct pmcgate_traffic *traffic = &row->traffic;

	if (result_status(line, &traffic->status) ||
	    result_uint(line, "interval_ns", &traffic->interval_ns))
		return -1;
	for (enum direction direction = READS; direction <= BOTH; direction++)
		if (result_measured(line, bytes_names[direction], &BYTES(traffic, direction)))
			return -1;
	if (has_value(traffic->status) && traffic->total_bytes == PMCGATE_NO_VALUE)
		return fail("the status promises a value, but \"total_bytes\" is null");
	if ((traffic->read_bytes != PMCGATE_NO_VALUE || traffic->write_bytes != PMCGATE_NO_VALUE) &&
	    (traffic->read_bytes > traffic->total_bytes ||
	     traffic->write_bytes != traffic->total_bytes - traffic->read_bytes))
		return fail("reads and writes do not add up to \"total_bytes\"");
	return 0;
}

static int result_index(const json_t *line, const char *key, int32_t *index)
{
	uint64_t value;

	if (result_measured(line, key, &value))
		return -1;
	if (value != PMCGATE_NO_VALUE && value >= MAX_UNITS)
		return fail("\"%s\" is too large", key);
	*index = value == PMCGATE_NO_VALUE ? PMCGATE_ALL : (int32_t)value;
	return 0;
}

int result_place(const json_t *line, struct place *place)
{
	if (result_index(line, "socket", &place->socket) ||
	    result_index(line, "controller", &place->controller))
		return -1;
	return result_index(line, "channel", &place->channel);
}

int result_load(const json_t *line, struct load *load)
{
	const json_t *busy = json_object_get(line, "busy_ns");

	if (!json_is_integer(busy))
		return fail("\"busy_ns\" is missing or not a whole number");
	load->busy_ns = json_integer_value(busy);
	return result_uint(line, "counted_ns", &load->counted_ns);
}
