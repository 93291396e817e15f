/* SPDX-License-Identifier: MIT */
/* Running inside a program that knows nothing of us, without getting in its way. */
#ifndef PMCGATE_HOST_H
#define PMCGATE_HOST_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

struct cancellation {
	int state, type;
};

/* glibc acts on an asynchronous request that is on its way even if the state is "disabled". */
static inline void cancellation_hold(struct cancellation *saved)
{
	pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &saved->type);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved->state);
}

static inline void cancellation_allow(const struct cancellation *saved)
{
	pthread_setcancelstate(saved->state, NULL);
	pthread_setcanceltype(saved->type, NULL);
}

struct interruptions {
	sigset_t signals;
	struct cancellation cancellation;
	int error_number;
};

/*
 * Between these two the thread is not cancelled and runs no signal handler, so it cannot
 * leave, or come in a second time, with a lock held. The second also restores errno.
 */
void pmcgate__interruptions_hold(struct interruptions *saved);
void pmcgate__interruptions_allow(const struct interruptions *saved);

struct held_signals {
	sigset_t mask;
	sigset_t pending;
};

/* The SIGPIPE or SIGXFSZ of a write between these two never reaches the program. */
void pmcgate__write_signals_hold(struct held_signals *held);
void pmcgate__write_signals_drop(const struct held_signals *held);

/*
 * Takes the result of a call that opens a descriptor, and returns the descriptor or a
 * negative errno. It is moved off 0, 1 and 2, which a daemon expects to get next.
 */
int pmcgate__above_stdio(int fd);

/* Valgrind does not know RDPMC, and what the CPU counts under it is its own work. */
bool pmcgate__under_valgrind(void);

/* A seccomp filter may kill the program for a system call that is not an everyday one. */
bool pmcgate__under_seccomp(void);

/*
 * Zeroed memory that a signal handler may ask for, unlike malloc()'s. A forked child finds
 * its first @wiped bytes zero again, even after a raw clone(). NULL if there is none.
 */
void *pmcgate__pages_alloc(size_t size, size_t wiped);

/* The same in small pieces, which are freed together. An arena starts zeroed. */
struct arena {
	struct arena_block *blocks;
	size_t used;		/* of the first block */
};

#define ARENA_BLOCK_SIZE (128 * 1024UL)

/* @size is at most half of ARENA_BLOCK_SIZE. */
void *pmcgate__arena_alloc(struct arena *arena, size_t size);
void pmcgate__arena_free(struct arena *arena);

#endif /* PMCGATE_HOST_H */
