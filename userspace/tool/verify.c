// SPDX-License-Identifier: MIT
/* Streams a known volume through each socket's memory, and holds the counters to it. */
#include <linux/mempolicy.h>
#include <math.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "commands.h"
#include "measure.h"
#include "process.h"

/* Caches that resist streaming keep part of a buffer that is only a few times their size. */
#define CACHE_MULTIPLE	8
#define MIN_BUFFER	((size_t)64 << 20)
#define MIN_PASSES	2
#define MIN_STREAM_NS	(250 * NS_PER_MS)
/* Below the share of one sub-channel in 24. */
#define TOLERANCE_PERCENT 3.0

struct verify {
	struct measure measure;
	struct out out;
	size_t size;
	size_t passed;
	size_t failed;
};

static size_t buffer_size(void)
{
	long cache = MAX(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));

	return MAX(MIN_BUFFER, CACHE_MULTIPLE * (size_t)MAX(cache, 0));
}

/* Moves to a CPU of the socket and returns it, or -1 if the cpuset has none. */
static int move_to_socket(int32_t socket)
{
	long nr_cpus = MIN(sysconf(_SC_NPROCESSORS_CONF), MAX_UNITS);

	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		cpu_set_t mask[MAX_UNITS / CPU_SETSIZE] = { 0 };
		char path[96], line[16];
		uint64_t package;

		snprintf(path, sizeof(path),
			 "/sys/devices/system/cpu/cpu%d/topology/physical_package_id", cpu);
		if (!read_line(path, line, sizeof(line)) || parse_number(line, &package) ||
		    package != (uint64_t)socket)
			continue;
		CPU_SET_S((size_t)cpu, sizeof(mask), mask);
		if (!sched_setaffinity(0, sizeof(mask), mask))
			return cpu;
	}
	return -1;
}

/* One word of each line. A store reads the line first, and writes it back later. */
static void stream(volatile uint64_t *buffer, size_t size, enum direction direction)
{
	for (size_t i = 0; i < size / sizeof(*buffer); i += LINE_BYTES / sizeof(*buffer))
		if (direction == WRITES)
			buffer[i] = i + 1;
		else
			(void)buffer[i];
}

static void out_trial(struct verify *verify, int32_t socket, int cpu, enum direction direction,
		      uint64_t expected, const struct row *row)
{
	uint64_t counted = BYTES(&row->traffic, verify->measure.split ? direction : BOTH);
	double error =
		has_value(row->traffic.status) ? 100 * ((double)counted / (double)expected - 1) : NAN;
	bool pass = row->traffic.status <= PMCGATE_ESTIMATE && fabs(error) <= TOLERANCE_PERCENT;
	struct out *out = &verify->out;

	++*(pass ? &verify->passed : &verify->failed);
	result_begin(out, "verify");
	out_int(out, "socket", socket);
	out_int(out, "cpu", cpu);
	out_text(out, "stream", direction == READS ? "read" : "write");
	out_uint(out, "expected_bytes", expected);
	out_measured(out, "counted_bytes", counted);
	out_real(out, "error_percent", error, 2);
	out_text(out, "status", row_status(row));
	out_text(out, "result", pass ? "pass" : "FAIL");
	out_end_row(out);
}

static void trial(struct verify *verify, struct place socket, int cpu, uint64_t *buffer,
		  enum direction direction)
{
	struct measure *measure = &verify->measure;
	uint64_t passes = 0, expected, until;
	struct row row;

	/* The cache must hold as many dirty lines at the start as it will at the end. */
	stream(buffer, verify->size, direction);
	if (measure_start(measure))
		die("%s", failure());
	until = now_ns() + MIN_STREAM_NS;
	for (; passes < MIN_PASSES || now_ns() < until; passes++)
		stream(buffer, verify->size, direction);
	if (measure_sample(measure))
		die("%s", failure());

	row = measure_row(measure, PMCGATE_WHOLE, socket);
	expected = passes * verify->size * (direction == WRITES && !measure->split ? 2 : 1);
	out_trial(verify, socket.socket, cpu, direction, expected, &row);
}

static void verify_socket(struct verify *verify, struct place socket)
{
	int cpu = move_to_socket(socket.socket);
	uint64_t *buffer;

	if (cpu < 0) {
		complain("socket %d is not verified: this job has none of its CPUs", socket.socket);
		return;
	}
	buffer = mmap(NULL, verify->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		      0);
	if (buffer == MAP_FAILED)
		die("cannot get %zu MiB of memory to stream: %s", verify->size >> 20,
		    strerror(errno));
	/* Overrides an inherited policy, such as interleaving. A kernel without NUMA has none. */
	syscall(SYS_mbind, buffer, verify->size, MPOL_LOCAL, NULL, 0, 0);

	/* Writes go first: until then, every page is the kernel's one page of zeros. */
	trial(verify, socket, cpu, buffer, WRITES);
	trial(verify, socket, cpu, buffer, READS);
	munmap(buffer, verify->size);
}

int cmd_verify(const struct options *options)
{
	struct verify verify = { .out = out_to_stdout(options->format), .size = buffer_size() };
	bool table = options->format == FORMAT_TABLE;
	const struct pmcgate_info *info;
	struct utsname kernel;

	if (measure_open(&verify.measure, options))
		die("%s", failure());
	info = pmcgate_get_info(verify.measure.gate);
	uname(&kernel);
	if (table)
		printf("pmcgate %s on Linux %s\n%s (%s family %u model %u), %zu channels; a buffer of %zu MiB\n\n",
		       PMCGATE_VERSION, kernel.release, info->whitelist, info->vendor, info->family,
		       info->model, verify.measure.scope->nr_channels, verify.size >> 20);

	for (size_t i = 0; i < verify.measure.nr_places; i++)
		verify_socket(&verify, verify.measure.places[i]);
	out_finish(&verify.out);
	measure_close(&verify.measure);

	if (verify.failed) {
		complain("%zu of %zu streams were not counted within %.0f%%. Too much means other work on the node; too little, a lost channel or memory on another socket",
			 verify.failed, verify.failed + verify.passed, TOLERANCE_PERCENT);
		return EXIT_FAILURE;
	}
	if (!verify.passed)
		die("no socket could be verified");
	if (table)
		printf("\nPassed: every stream was counted within %.0f%%.\n", TOLERANCE_PERCENT);
	return EXIT_SUCCESS;
}
