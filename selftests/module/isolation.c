// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU that the administrator has isolated gets no interrupt and no timer from the exporter.
 * The kernel sends it some for reasons of its own, so this traces whose they are.
 * DURATION in the environment says for how many seconds.
 */
#include <err.h>
#include <sched.h>

#include "lib/fixture.h"

NODE_FIXTURE(isolated, NEED_MODEL | NEED_DRAM)

#define TRACING	"/sys/kernel/debug/tracing"
#define METRICS	"/tmp/pmcgate-isolation.prom"

/* The functions that IPIs, timers and work items run, and the tasks that run. */
static const char *const trace_events[] = {
	"csd/csd_function_entry", "workqueue/workqueue_queue_work", "timer/timer_expire_entry",
	"workqueue/workqueue_execute_start", "sched/sched_switch",
};

static bool is_isolated(int cpu)
{
	const char *list = read_text("/sys/devices/system/cpu/nohz_full");

	for (char *end; *list; list = end + !!*end) {
		long first = strtol(list, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
	}
	return false;
}

/* Boxes in MSRs can be read only from their socket, so our figure gives way if that is all isolated. */
static bool last_socket_is_out_of_reach(void)
{
	for (uint32_t cpu = machine.cpus - machine.cpus / machine.sockets; cpu < machine.cpus; cpu++)
		if (!is_isolated((int)cpu))
			return false;
	return machine.channel[0].space == MODEL_MSR;
}

static void set_tracing(const char *on)
{
	for (size_t i = 0; i < ARRAY_SIZE(trace_events); i++)
		must(write_text(format(TRACING "/events/%s/enable", trace_events[i]), on));
}

/* Lines of that CPU's trace in which a function of the module ran, or a task of the tool. */
static int count_ours(int cpu)
{
	FILE *trace = fopen(format(TRACING "/per_cpu/cpu%d/trace", cpu), "re");
	char line[512];
	int count = 0;

	if (!trace)
		err(EXIT_FAILURE, TRACING);
	while (fgets(line, sizeof(line), trace))
		if (strstr(line, "pmcgate") && !count++ && is_isolated(cpu))
			fprintf(stderr, "# %s", line);
	(void)fclose(trace);
	return count;
}

static pid_t start_exporter(void)
{
	pid_t exporter = spawn();

	if (!exporter) {
		pin(ALL_CPUS);
		execlp("pmcgate", "pmcgate", "export", "--textfile", METRICS, "-I", "1s", NULL);
		err(EXIT_FAILURE, "pmcgate");
	}
	return exporter;
}

TEST_F(isolated, cpus_get_nothing_from_the_exporter)
{
	int seconds = (int)strtol(getenv("DURATION") ?: "3", NULL, 0), nr_isolated = 0, accessors = 0, elsewhere = 0;
	cpu_set_t allowed;
	const char *up;
	struct log log;
	pid_t exporter;

	ASSERT_FALSE(is_isolated(HERE));
	become(ROOT);
	unlink(METRICS);
	must(write_text(TRACING "/buffer_size_kb", "8192"));
	set_tracing("1");
	exporter = start_exporter();
	ASSERT_TRUE(eventually(!access(METRICS, F_OK)));
	/* Until now it ran where the scheduler had put it. */
	must(sched_getaffinity(exporter, sizeof(allowed), &allowed));
	close(must(open(TRACING "/trace", O_WRONLY | O_TRUNC)));
	log_start();
	for (int second = 0; second < seconds; second++) {
		sleep_ms(1000);
		log = log_take();
		for (size_t i = 0; i < log.nr; i++)
			if (log.entry[i].space != MODEL_MSR ||
			    oracle_msr(hw_cpu_id(), log.entry[i].address).kind != RULE_FORBIDDEN)
				accessors |= 1 << log.entry[i].cpu;
	}
	set_tracing("0");
	up = format("\npmcgate_up %d", !last_socket_is_out_of_reach());
	EXPECT_NE(NULL, strstr(read_text(METRICS), up));
	must(kill(exporter, SIGTERM));
	reap(exporter);

	for (int cpu = 0; cpu < (int)machine.cpus; cpu++) {
		if (!is_isolated(cpu)) {
			elsewhere += count_ours(cpu);
			continue;
		}
		nr_isolated++;
		EXPECT_FALSE(CPU_ISSET(cpu, &allowed));
		EXPECT_EQ(0, count_ours(cpu));
		EXPECT_EQ(0, accessors & 1 << cpu);
	}
	EXPECT_GT(nr_isolated, 0);
	EXPECT_GT(elsewhere, 0);
}

TEST_HARNESS_MAIN
