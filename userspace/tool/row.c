// SPDX-License-Identifier: MIT
#include <math.h>

#include "row.h"

const char *const bytes_names[NR_DIRECTIONS] = { "read_bytes", "write_bytes", "total_bytes" };

struct place place_at(struct place place, enum level level)
{
	if (level != PER_CHANNEL)
		place.channel = PMCGATE_ALL;
	if (level != PER_CHANNEL && level != PER_CONTROLLER)
		place.controller = PMCGATE_ALL;
	if (level == PER_NODE)
		place.socket = PMCGATE_ALL;
	return place;
}

int place_compare(const void *a, const void *b)
{
	const struct place *x = a, *y = b;

	if (x->socket != y->socket)
		return COMPARE(x->socket, y->socket);
	if (x->controller != y->controller)
		return COMPARE(x->controller, y->controller);
	return COMPARE(x->channel, y->channel);
}

const char *place_name(struct place place)
{
	static char name[48];

	if (place.socket < 0)
		return "node";
	if (place.controller < 0)
		snprintf(name, sizeof(name), "socket %d", place.socket);
	else if (place.channel < 0)
		snprintf(name, sizeof(name), "s%d mc%d", place.socket, place.controller);
	else
		snprintf(name, sizeof(name), "s%d mc%d ch%d", place.socket, place.controller,
			 place.channel);
	return name;
}

const char *row_status(const struct row *row)
{
	return row->traffic.time_ns ? pmcgate_status_name(row->traffic.status) : "missing";
}

static double megabytes(uint64_t bytes)
{
	return bytes == PMCGATE_NO_VALUE ? NAN : (double)bytes / BYTES_PER_MB;
}

void row_rates(const struct row *row, double rates[NR_DIRECTIONS])
{
	for (enum direction direction = READS; direction <= BOTH; direction++)
		rates[direction] = per_second(megabytes(BYTES(&row->traffic, direction)),
					      row->traffic.interval_ns);
}

void result_begin(struct out *out, const char *type)
{
	if (out->format == FORMAT_JSON) {
		out_uint(out, "format", PMCGATE_FORMAT);
		out_text(out, "type", type);
	}
}

void out_measured(struct out *out, const char *name, uint64_t value)
{
	if (value == PMCGATE_NO_VALUE)
		out_null(out, name);
	else
		out_uint(out, name, value);
}

void out_sum(struct out *out, const char *name, long double value)
{
	char text[64];

	snprintf(text, sizeof(text), "%.0Lf", value);
	if (isnan(value))
		out_null(out, name);
	else
		out_raw(out, name, text);
}

void row_out_origin(struct out *out, const struct row *row)
{
	const struct pmcgate_traffic *traffic = &row->traffic;

	out_measured(out, "time_ns", traffic->time_ns ?: PMCGATE_NO_VALUE);
	out_measured(out, "interval_ns", traffic->time_ns ? traffic->interval_ns : PMCGATE_NO_VALUE);
	out_text(out, "host", row->host);
	out_index(out, "socket", row->place.socket);
}

void row_out(struct out *out, const struct row *row, bool with_total)
{
	row_out_origin(out, row);
	out_index(out, "controller", row->place.controller);
	out_index(out, "channel", row->place.channel);
	out_measured(out, bytes_names[READS], row->traffic.read_bytes);
	out_measured(out, bytes_names[WRITES], row->traffic.write_bytes);
	out_text(out, "status", row_status(row));
	if (with_total || out->format == FORMAT_JSON)
		out_measured(out, bytes_names[BOTH], row->traffic.total_bytes);
}

void row_out_volumes(struct out *out, const struct row *row, bool split)
{
	if (split) {
		out_real(out, "read MB", megabytes(row->traffic.read_bytes), 1);
		out_real(out, "write MB", megabytes(row->traffic.write_bytes), 1);
	} else {
		out_real(out, "total MB", megabytes(row->traffic.total_bytes), 1);
	}
}

void row_out_rates(struct out *out, const double rates[NR_DIRECTIONS], bool split)
{
	if (split) {
		out_real(out, "read MB/s", rates[READS], 1);
		out_real(out, "write MB/s", rates[WRITES], 1);
	}
	out_real(out, "total MB/s", rates[BOTH], 1);
}
