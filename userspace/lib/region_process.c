// SPDX-License-Identifier: MIT
/* What all threads' regions share: set up at the first use, and left behind by fork and exit. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "region.h"

#define DEFAULT_EVENTS DRAM_EVENT ",instructions,cycles"

static pthread_mutex_t setup_lock = PTHREAD_MUTEX_INITIALIZER;
static struct process *current;
static struct process *parents;	/* those of before a fork, which leak checkers must still find */

/* The first attempt decides, so that a program without the module pays for one. */
static struct {
	int err;
	bool reported;		/* the device was there, so the user can put it right */
	char message[MESSAGE_SIZE];
} refusal;

/* Only a descriptor that may write has core events, and DRAM on isolated CPUs. */
static int open_gate(struct pmcgate **gate)
{
	int err = pmcgate__private_open(gate, O_RDWR, false);

	return err == -EACCES ? pmcgate__private_open(gate, O_RDONLY, false) : err;
}

/* The old gate is never freed, since other threads may be using it. */
struct pmcgate *pmcgate__process_gate(struct process *process)
{
	const struct sampler *sampler;
	struct pmcgate *gate;

	if (process->ended || process->failure || pmcgate__private_is_open(process->gate) || open_gate(&gate))
		return process->gate;
	if (process->sampler && (pmcgate__sampler(gate, &sampler) ||
				 sampler->nr_channels != process->sampler->nr_channels)) {
		pmcgate_close(gate);
		return process->gate;
	}
	gate->replaced = process->gate;
	POKE(process->gate, gate);
	return gate;
}

/* An event that cannot be counted costs only itself. One of the defaults is dropped silently. */
static int set_up_counting(struct process *process)
{
	const char *events = pmcgate__setting("PMCGATE_EVENTS");
	struct event_set *set = &process->set;
	int err = open_gate(&process->gate);

	if (err)
		return err;
	refusal.reported = true;

	err = pmcgate__event_set_load(process->gate, events ?: DEFAULT_EVENTS, set);
	if (!err && !events && set->rejected) {
		pmcgate__event_set_free(set);
		err = pmcgate__event_set_load(process->gate, DRAM_EVENT, set);
	}
	if (err)
		return fail(err, "PMCGATE_EVENTS: %s", pmcgate_error());
	pmcgate__task_prepare(set);

	if (set->list.dram && pmcgate__sampler(process->gate, &process->sampler)) {
		snprintf(process->dram_reason, sizeof(process->dram_reason), "%s", pmcgate_error());
		set->list.dram = events || !set->list.count;
	}
	if (process->sampler) {
		/* The first sample programs the counters, which must not count as time in a region. */
		struct pmcgate_reading unused[process->sampler->nr_channels];

		pmcgate__dram_sample(process->gate, process->sampler, true, unused);
	}
	process->needs_load = process->sampler && pmcgate__figures_need_load(set->named.names, set->named.count);
	pthread_mutex_init(&process->probe_lock, NULL);
	return 0;
}

/* A result file gets time and calls even if nothing else can be measured, and the reason. */
static int set_up(struct process *process)
{
	int err;

	pmcgate__start_note();
	if (!pmcgate__start.output)
		return set_up_counting(process);
	err = pmcgate__saver_create(process);
	refusal.reported = true;
	process->failure = err ? 0 : set_up_counting(process);
	if (process->failure) {
		snprintf(process->failure_reason, sizeof(process->failure_reason), "%s", pmcgate_error());
		pmcgate__event_set_free(&process->set);
		pmcgate_close(process->gate);
		process->gate = NULL;
	}
	return err;
}

/* A child starts with nothing, and keeps none of its parent's counters open. */
static void forget_parent(void)
{
	refusal.reported = false;
	if (!current)
		return;
	pmcgate__threads_forget(current);
	pmcgate_close(current->gate);
	current->parent = parents;
	parents = current;
	current = NULL;
}

static void after_fork(void)
{
	struct interruptions saved;

	pmcgate__interruptions_hold(&saved);
	pthread_mutex_init(&setup_lock, NULL);
	forget_parent();
	pmcgate__interruptions_allow(&saved);
}

static int add_handlers(void)
{
	static bool added;

	if (added)
		return 0;
	added = true;
	if (pthread_atfork(NULL, NULL, after_fork))
		return fail_memory();
	return pmcgate__threads_init();
}

static int start_process(void)
{
	struct process *process;
	int err = add_handlers();

	if (err)
		return err;
	/* On the heap, where a leak checker follows its pointers. */
	process = calloc(1, sizeof(*process));
	if (process)
		process->original = pmcgate__pages_alloc(sizeof(bool), sizeof(bool));
	if (!process || !process->original) {
		free(process);
		return fail_memory();
	}
	*process->original = true;
	pthread_mutex_init(&process->lock, NULL);
	process->pid = getpid();
	process->save_tick = UINT64_MAX;
	process->start_ns = now_ns();
	process->start_tick = read_tick();
	err = set_up(process);
	if (err) {
		pmcgate__event_set_free(&process->set);
		pmcgate_close(process->gate);
		munmap(process->original, sizeof(bool));
		free(process);
	} else {
		current = process;
	}
	return err;
}

int pmcgate__process_refusal(void)
{
	int err = PEEK(refusal.err);

	return err ? fail(err, "%s", refusal.message) : 0;
}

int pmcgate__process(struct process **process)
{
	pthread_mutex_lock(&setup_lock);
	/* A raw clone() and _Fork() run no fork handler. */
	if (current && !*current->original)
		forget_parent();
	if (!current && !refusal.err) {
		int err = start_process();

		snprintf(refusal.message, sizeof(refusal.message), "%s", pmcgate_error());
		POKE(refusal.err, err);
	}
	*process = current;
	pthread_mutex_unlock(&setup_lock);
	return pmcgate__process_refusal();
}

static void report_at_exit(void)
{
	static pid_t reported_by;

	if (!pmcgate__lock_or_give_up(&setup_lock)) {
		fputs(EXITED_INSIDE, stderr);
		return;
	}
	if (reported_by != getpid())
		pmcgate__exit_report(current && *current->original ? current : NULL,
				     refusal.err && refusal.reported ? refusal.message : NULL);
	reported_by = getpid();
	pthread_mutex_unlock(&setup_lock);
}

void pmcgate_region_finish(void)
{
	struct interruptions saved;

	pmcgate__interruptions_hold(&saved);
	report_at_exit();
	pmcgate__interruptions_allow(&saved);
}

/*
 * The very last thing, after the program's exit handlers and destructors, whose regions
 * count too. A plugin that holds the static library may be loaded and unloaded for ever, so
 * it gives its descriptors back. Memory stays: at exit, other threads may still be in regions.
 */
static void __attribute__((destructor(101))) end_process(void)
{
	struct process *process = PEEK(current);
	struct interruptions saved;

	/* A child of vfork() that calls exit() is in its parent's memory. */
	if (process && *process->original && process->pid != getpid())
		return;
	pmcgate__interruptions_hold(&saved);
	report_at_exit();
	if (process && *process->original && !pthread_mutex_trylock(&process->lock)) {
		process->ended = true;
		pmcgate__threads_end(process);
		if (process->gate && pmcgate__private_is_open(process->gate))
			close(process->gate->fd);
		pthread_mutex_unlock(&process->lock);
	} else {
		pmcgate__threads_end(NULL);
	}
	pmcgate__interruptions_allow(&saved);
}
