// SPDX-License-Identifier: MIT
/*
 * Saving results while the program runs, since SIGKILL and _exit() give no warning. A save is
 * due whenever the process has grown a tenth older, and is made only if calls have ended.
 *
 * The program may be anywhere at that moment, so a thread of ours keeps the time. That thread
 * has a table of descriptors to itself, and makes every save while it exists. Where there can
 * be no such thread, the first call that ends after a save is due makes it.
 */
#include <semaphore.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "region.h"
#include "region_file.h"

/* The headers of the build host may be older than the kernel. */
#ifndef SYS_close_range
#define SYS_close_range		436
#endif
#ifndef CLOSE_RANGE_UNSHARE
#define CLOSE_RANGE_UNSHARE	(1U << 1)
#endif

#define AGE_PER_PAUSE	10
#define MIN_PAUSE_NS	(5 * NS_PER_MS)
#define NEVER		UINT64_MAX

/* How often the end of the last thread with regions may cause a save that is not due. */
#define EARLY_SAVES	8

struct saver {
	struct process *process;
	struct result_file file;
	uint64_t birth_ns, birth_tick;

	/* Used by the thread while it runs, and else under the lock. */
	uint64_t nr_saves;
	uint64_t saved_progress;
	uint64_t due_ns, due_tick;
	bool saved_whole;
	int early_saves;
	int err;			/* of the last save that was asked for */
	char message[MESSAGE_SIZE];

	pthread_mutex_t lock;		/* guards the rest. It comes before the process's */
	bool begun;
	bool running;
	bool threadless;		/* for good */
	bool ended;
	pthread_t thread;
	sem_t question, answer;
	uint64_t asked, answered;	/* a serial number times NR_SAVE_REASONS, plus the reason */
};

/* ThreadSanitizer ends a child that starts a thread, if its parent had several. */
extern void __tsan_init(void) __attribute__((weak)); /* NOLINT: its name is not ours to choose */

int pmcgate__saver_create(struct process *process)
{
	const struct start *start = &pmcgate__start;
	bool forked = getpid() != start->pid;
	struct saver *saver;
	char *path;
	int err = pmcgate__start_path(&path);

	if (err)
		return fail(err, "PMCGATE_OUTPUT: %s", pmcgate_error());
	saver = malloc(sizeof(*saver));
	if (!saver) {
		free(path);
		return fail_memory();
	}
	*saver = (struct saver){
		.process = process,
		.birth_ns = forked ? process->start_ns : start->ns,
		.birth_tick = forked ? process->start_tick : start->tick,
		.early_saves = EARLY_SAVES,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.threadless = __tsan_init || pmcgate__under_valgrind(),
	};
	pmcgate__file_init(&saver->file, path);
	sem_init(&saver->question, 0, 0);
	sem_init(&saver->answer, 0, 0);
	process->saver = saver;
	return 0;
}

static void schedule(struct saver *saver)
{
	uint64_t now = now_ns(), tick = read_tick(), age_ns = now - saver->birth_ns;
	uint64_t pause_ns = MAX(age_ns / AGE_PER_PAUSE, MIN_PAUSE_NS);

	saver->due_ns = now + pause_ns;
	saver->due_tick = tick + extrapolate(tick - saver->birth_tick, age_ns ?: 1, pause_ns);
}

/* It grows with every new region and every call that ends. It needs the process's lock. */
static uint64_t progress_of(const struct process *process, bool *inside)
{
	uint64_t progress = process->nr_regions;

	for (const struct region *region = process->regions; region; region = region->next) {
		progress += region->exited.calls;
		for (const struct slot *slot = region->slots; slot; slot = slot->next) {
			progress += PEEK(slot->totals.calls);
			*inside |= PEEK(slot->depth) != 0;
		}
	}
	return progress;
}

static int save(struct saver *saver, enum save_reason reason)
{
	struct process *process = saver->process;
	bool whole = reason >= SAVE_FLUSH, inside = false;
	uint64_t progress;
	char *text;
	int err;

	if (!pmcgate__lock_or_give_up(&process->lock))
		return fail(-EDEADLK, "the program is inside a region call");
	progress = progress_of(process, &inside);
	/* What was flushed is no longer all that there is, once another call has begun. */
	if (!whole && progress == saver->saved_progress && !(saver->saved_whole && inside)) {
		pthread_mutex_unlock(&process->lock);
		return 0;
	}
	text = pmcgate__report_json(process, ++saver->nr_saves, reason);
	pthread_mutex_unlock(&process->lock);

	err = !text ? fail_memory() : *text ? pmcgate__file_store(&saver->file, text, reason == SAVE_EXIT) : 0;
	free(text);
	if (!err) {
		saver->saved_progress = progress;
		saver->saved_whole = whole;
	}
	return err;
}

static bool is_last(enum save_reason reason)
{
	return reason == SAVE_NO_THREADS || reason == SAVE_EXIT;
}

/* Leaves the outcome in the saver, since the thread that asked may be another. */
static void answer(struct saver *saver, enum save_reason reason, bool keep_open)
{
	bool due = now_ns() >= saver->due_ns;
	int err = 0;

	if (due)
		schedule(saver);
	if (reason != SAVE_NO_THREADS || due || (saver->early_saves && saver->early_saves--))
		err = save(saver, reason);
	if (!keep_open)
		err = pmcgate__file_close(&saver->file) ?: err;
	saver->err = err;
	if (err)
		snprintf(saver->message, sizeof(saver->message), "%s", pmcgate_error());
}

/* Returns false if @ns have passed first. */
static bool wait_for(sem_t *semaphore, uint64_t ns)
{
	uint64_t end_ns = clock_ns(CLOCK_REALTIME) + ns;
	struct timespec end = { (time_t)(end_ns / NS_PER_S), (long)(end_ns % NS_PER_S) };

	return !sem_timedwait(semaphore, &end) || errno != ETIMEDOUT;
}

static void *keep_saving(void *data)
{
	struct saver *saver = data;
	bool leaving = syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE);

	saver->threadless = leaving;
	sem_post(&saver->answer);
	while (!leaving) {
		uint64_t asked = PEEK(saver->asked), now = now_ns();

		if (asked != saver->answered) {
			enum save_reason reason = asked % NR_SAVE_REASONS;

			leaving = is_last(reason);
			answer(saver, reason, !leaving);
			POKE(saver->answered, asked);
			sem_post(&saver->answer);
		} else if (now >= saver->due_ns) {
			schedule(saver);
			save(saver, SAVE_DUE);
		} else {
			wait_for(&saver->question, saver->due_ns - now);
		}
	}
	return NULL;
}

/* It inherits a mask that blocks signals. A seccomp filter might kill the program for it. */
static void start_thread(struct saver *saver)
{
	if (saver->threadless || pmcgate__under_seccomp())
		return;
	sem_init(&saver->answer, 0, 0);
	if (pthread_create(&saver->thread, NULL, keep_saving, saver))
		return;
	while (sem_wait(&saver->answer))
		;
	saver->running = !saver->threadless;
	if (!saver->running)
		pthread_join(saver->thread, NULL);
}

/* It needs the saver's lock. A region call waits only so long for a file system. */
static void ask(struct saver *saver, enum save_reason reason)
{
	struct held_signals held;

	if (!saver->running) {
		pmcgate__write_signals_hold(&held);
		answer(saver, reason, false);
		pmcgate__write_signals_drop(&held);
		return;
	}
	POKE(saver->asked, (saver->asked / NR_SAVE_REASONS + 1) * NR_SAVE_REASONS + reason);
	sem_post(&saver->question);
	while (PEEK(saver->answered) != saver->asked)
		if (!wait_for(&saver->answer, PATIENCE_S * NS_PER_S) && reason == SAVE_DUE)
			return;
	if (is_last(reason)) {
		pthread_join(saver->thread, NULL);
		saver->running = false;
	}
}

void pmcgate__saver_add_thread(struct process *process)
{
	struct saver *saver = process->saver;

	if (!saver || saver->file.stream)
		return;
	pthread_mutex_lock(&saver->lock);
	if (!saver->begun && !saver->ended) {
		saver->begun = true;
		schedule(saver);
		start_thread(saver);
		ask(saver, SAVE_DUE);
		/* A worker may leave by _exit() right after its one call, so that is saved at once. */
		POKE(process->save_tick, 0);
	} else if (!saver->running && !saver->ended) {
		start_thread(saver);
		if (!saver->running)
			POKE(process->save_tick, MIN(PEEK(process->save_tick), saver->due_tick));
	}
	pthread_mutex_unlock(&saver->lock);
}

/* The last thread of a program runs its exit handlers, so ours must never be that one. */
void pmcgate__saver_remove_thread(struct process *process)
{
	struct saver *saver = process->saver;
	bool any;

	if (!saver)
		return;
	pthread_mutex_lock(&saver->lock);
	pthread_mutex_lock(&process->lock);
	any = process->threads;
	pthread_mutex_unlock(&process->lock);
	if (!any && saver->running)
		ask(saver, SAVE_NO_THREADS);
	pthread_mutex_unlock(&saver->lock);
}

void pmcgate__saver_call_ended(struct process *process)
{
	struct saver *saver = process->saver;
	struct interruptions saved;

	pmcgate__interruptions_hold(&saved);
	if (!pthread_mutex_trylock(&saver->lock)) {
		if (!saver->ended)
			ask(saver, SAVE_DUE);
		POKE(process->save_tick,
		     saver->running || saver->ended || saver->file.stream ? NEVER : saver->due_tick);
		pthread_mutex_unlock(&saver->lock);
	}
	pmcgate__interruptions_allow(&saved);
}

int pmcgate__saver_save(struct process *process, enum save_reason reason)
{
	struct saver *saver = process->saver;
	int err = 0;

	if (reason != SAVE_EXIT)
		pthread_mutex_lock(&saver->lock);
	/* A save may take long. But exit() from the handler of a fault may have interrupted one. */
	else if (!pmcgate__lock_or_give_up(&saver->lock))
		return fail(-EDEADLK, "the program exited in the midst of a save");
	if (!saver->ended) {
		/* The next call that ends has to mark the file partial again. */
		POKE(process->save_tick, reason == SAVE_EXIT ? NEVER : 0);
		ask(saver, reason);
		saver->ended = reason == SAVE_EXIT;
		err = saver->err ? fail(saver->err, "%s", saver->message) : 0;
	}
	pthread_mutex_unlock(&saver->lock);
	return err;
}

int pmcgate_region_flush(void)
{
	struct interruptions saved;
	struct process *process;
	int err;

	pmcgate__interruptions_hold(&saved);
	err = pmcgate__process(&process);
	if (!err && process->saver)
		err = pmcgate__saver_save(process, SAVE_FLUSH);
	else if (!err)
		pmcgate__print_table(process);
	pmcgate__interruptions_allow(&saved);
	return err;
}
