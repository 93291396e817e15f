// SPDX-License-Identifier: MIT
/*
 * How busy the node was during a region, which FLOPs per byte depends on. The process's own
 * CPU time is read at each end of a visit. That of others comes from /proc/stat, which is
 * slow to read: it is probed a few times a second, and spread evenly over the time between.
 */
#include "region.h"
#include "status.h"

#define PROBE_PERIOD_NS	(250 * NS_PER_MS)

/* The CPU time of others in the visits that lie between two probes. */
static int64_t others_during(const struct region_load *load, struct load_probe from, struct load_probe to)
{
	int64_t others_ns = others_between(&from, &to) - (int64_t)STAT_TICK_NS;

	if (others_ns <= 0 || to.time_ns <= from.time_ns)
		return 0;
	return (int64_t)extrapolate(others_ns, to.time_ns - from.time_ns, load->pending_ns);
}

/* A thread that finds another probing goes on without. Its visit counts at the next probe. */
void pmcgate__load_probe(struct process *process, struct region_load *load)
{
	struct load_probe latest;

	if (pthread_mutex_trylock(&process->probe_lock))
		return;
	if (now_ns() - process->probe.time_ns >= PROBE_PERIOD_NS) {
		process->earlier_probe = process->probe;
		process->probe = load_probe();
	}
	latest = process->probe;
	pthread_mutex_unlock(&process->probe_lock);

	if (latest.time_ns == load->probe.time_ns)
		return;
	load->blind |= !latest.time_ns;
	if (load->probe.time_ns) {
		load->busy_ns += others_during(load, load->probe, latest);
		load->pending_ns = 0;
	}
	load->probe = latest;
}

void pmcgate__load_enter(struct region_load *load)
{
	load->entry_ns = now_ns();
	load->entry_own_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

void pmcgate__load_leave(struct region_load *load)
{
	load->busy_ns += (int64_t)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - load->entry_own_ns);
	load->pending_ns += now_ns() - load->entry_ns;
}

bool pmcgate__load_busy(struct process *process, const struct region_load *load, int64_t *busy_ns)
{
	struct load_probe from = load->probe, to;

	*busy_ns = load->busy_ns;
	if (!load->pending_ns || load->blind)
		return !load->blind;
	if (pthread_mutex_trylock(&process->probe_lock))
		return false;
	/* One probe serves all the regions of a report. */
	if (now_ns() - process->last_probe.time_ns >= STAT_TICK_NS)
		process->last_probe = load_probe();
	to = process->last_probe;
	if (!from.time_ns || to.time_ns < from.time_ns + PROBE_PERIOD_NS)
		from = process->earlier_probe.time_ns ? process->earlier_probe : process->probe;
	pthread_mutex_unlock(&process->probe_lock);
	if (!from.time_ns || to.time_ns < from.time_ns + MIN_LOAD_WINDOW_NS)
		return false;
	*busy_ns += others_during(load, from, to);
	return true;
}
