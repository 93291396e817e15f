// SPDX-License-Identifier: MIT
/*
 * Streams a known volume through each socket's memory, and compares the counters with it.
 * Each line is flushed right after its use, so the volume does not depend on the size of
 * the caches or on what they choose to keep.
 */
#include <cpuid.h>
#include <emmintrin.h>
#include <linux/mempolicy.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "commands.h"
#include "inventory.h"
#include "measure.h"
#include "process.h"

#define BUFFER_BYTES	((size_t)64 << 20)
/* Fits any L2 cache. Flushing a line that is in no cache can cost a read of its directory. */
#define CHUNK_BYTES	((size_t)64 << 10)
#define MIN_PASSES	2
#define MIN_STREAM_NS	(250 * NS_PER_MS)
/* Below the share of one sub-channel in 24. */
#define TOLERANCE_PERCENT 3.0

struct verify {
	struct measure measure;
	struct out out;
	bool has_clflushopt;
	size_t passed;
	size_t failed;
};

/* Where it exists, CLFLUSH is so slow that an idle node's own traffic would spoil the trial. */
static bool has_clflushopt(void)
{
	unsigned int eax, ebx, ecx, edx;

	return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && ebx & bit_CLFLUSHOPT;
}

/* Moves to a CPU of the socket and returns it, or -1 if the cpuset has none. */
static int move_to_socket(int32_t socket)
{
	long nr_cpus = MIN(sysconf(_SC_NPROCESSORS_CONF), MAX_UNITS);

	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		char path[96], line[16];
		uint64_t package;

		snprintf(path, sizeof(path),
			 "/sys/devices/system/cpu/cpu%d/topology/physical_package_id", cpu);
		if (!read_line(path, line, sizeof(line)) || parse_number(line, &package) ||
		    package != (uint64_t)socket)
			continue;
		if (move_to_cpu(cpu))
			return cpu;
	}
	return -1;
}

static void flush_chunk(const struct verify *verify, const char *chunk)
{
	_mm_mfence();
	for (const char *line = chunk; line < chunk + CHUNK_BYTES; line += LINE_BYTES)
		if (verify->has_clflushopt)
			__asm__ __volatile__("clflushopt %0" : : "m"(*line) : "memory");
		else
			_mm_clflush(line);
	_mm_mfence();
}

/* Touches each line once, and leaves none in a cache. A store reads the line first. */
static void stream(const struct verify *verify, char *buffer, enum direction direction)
{
	for (char *chunk = buffer; chunk < buffer + BUFFER_BYTES; chunk += CHUNK_BYTES) {
		for (volatile char *line = chunk; line < chunk + CHUNK_BYTES; line += LINE_BYTES)
			if (direction == WRITES)
				*line = 1;
			else
				(void)*line;
		flush_chunk(verify, chunk);
	}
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

static void trial(struct verify *verify, struct place socket, int cpu, char *buffer,
		  enum direction direction)
{
	struct measure *measure = &verify->measure;
	uint64_t passes = 0, expected, until;
	struct row row;

	if (measure_start(measure))
		die("%s", failure());
	until = now_ns() + MIN_STREAM_NS;
	for (; passes < MIN_PASSES || now_ns() < until; passes++)
		stream(verify, buffer, direction);
	if (measure_sample(measure))
		die("%s", failure());

	row = measure_row(measure, PMCGATE_WHOLE, socket);
	expected = passes * BUFFER_BYTES * (direction == WRITES && !measure->split ? 2 : 1);
	out_trial(verify, socket.socket, cpu, direction, expected, &row);
}

static void verify_socket(struct verify *verify, struct place socket)
{
	int cpu = move_to_socket(socket.socket);
	char *buffer;

	if (cpu < 0) {
		complain("socket %d is not verified: this job has none of its CPUs", socket.socket);
		return;
	}
	buffer = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		      0);
	if (buffer == MAP_FAILED)
		die("cannot get %zu MiB of memory to stream: %s", BUFFER_BYTES >> 20,
		    strerror(errno));
	/* Overrides an inherited policy, such as interleaving. A kernel without NUMA has none. */
	syscall(SYS_mbind, buffer, BUFFER_BYTES, MPOL_LOCAL, NULL, 0, 0);

	/* Until it is written, every page is the kernel's one page of zeros. */
	stream(verify, buffer, WRITES);
	trial(verify, socket, cpu, buffer, WRITES);
	trial(verify, socket, cpu, buffer, READS);
	munmap(buffer, BUFFER_BYTES);
}

int cmd_verify(const struct options *options)
{
	struct verify verify = {
		.out = out_to_stdout(options->format), .has_clflushopt = has_clflushopt(),
	};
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
		       info->model, verify.measure.scope->nr_channels, BUFFER_BYTES >> 20);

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
