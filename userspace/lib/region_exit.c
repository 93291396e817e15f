// SPDX-License-Identifier: MIT
/* The last report of a process that ends in good order. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "region.h"
#include "region_file.h"

bool pmcgate__lock_or_give_up(pthread_mutex_t *lock)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += PATIENCE_S;
	return !pthread_mutex_timedlock(lock, &deadline);
}

/* A closed pipe or a limit on file size must not change how the program ends. */
static void print(const char *format, const char *text)
{
	struct held_signals held;

	pmcgate__write_signals_hold(&held);
	fprintf(stderr, format, text);
	pmcgate__write_signals_drop(&held);
}

void pmcgate__print_table(struct process *process)
{
	char *table;

	if (!pmcgate__lock_or_give_up(&process->lock)) {
		print("%s", EXITED_INSIDE);
		return;
	}
	table = pmcgate__report_table(process);
	pthread_mutex_unlock(&process->lock);
	print("%s", table ?: "pmcgate: no memory for the region report\n");
	free(table);
}

/* So that a report does not take this rank for lost. */
static void report_no_regions(void)
{
	const struct start *start = &pmcgate__start;
	struct held_signals held;
	struct result_file file;
	char *path, *text;

	if (!start->output || start->launch.ranks <= 0 || getpid() != start->pid ||
	    pmcgate__start_path(&path))
		return;
	pmcgate__file_init(&file, path);
	text = pmcgate__report_no_regions();
	pmcgate__write_signals_hold(&held);
	if (text)
		pmcgate__file_store(&file, text, true);
	pmcgate__file_close(&file);
	pmcgate__write_signals_drop(&held);
	free(file.saved);
	free(text);
	free(path);
}

void pmcgate__exit_report(struct process *process, const char *refusal)
{
	if (refusal) {
		print("pmcgate: no region was measured: %s\n", refusal);
	} else if (!process || !PEEK(process->regions)) {
		report_no_regions();
	} else if (!process->saver) {
		pmcgate__print_table(process);
	} else if (pmcgate__saver_save(process, SAVE_EXIT)) {
		print("pmcgate: PMCGATE_OUTPUT: %s\n", pmcgate_error());
		pmcgate__print_table(process);
	}
}
