// SPDX-License-Identifier: MIT
/* Running inside a program that knows nothing of us, without getting in its way. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "error.h"
#include "host.h"

#define CACHE_LINE 64

struct arena_block {
	struct arena_block *next;
};

void pmcgate__interruptions_hold(struct interruptions *saved)
{
	/* The kernel kills a thread that raises one of these while it is blocked. */
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t held;

	cancellation_hold(&saved->cancellation);
	saved->error_number = errno;
	sigfillset(&held);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&held, faults[i]);
	pthread_sigmask(SIG_BLOCK, &held, &saved->signals);
}

void pmcgate__interruptions_allow(const struct interruptions *saved)
{
	errno = saved->error_number;
	cancellation_allow(&saved->cancellation);
	pthread_sigmask(SIG_SETMASK, &saved->signals, NULL);
}

static const int write_signals[] = { SIGPIPE, SIGXFSZ };

void pmcgate__write_signals_hold(struct held_signals *held)
{
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(write_signals); i++)
		sigaddset(&signals, write_signals[i]);
	pthread_sigmask(SIG_BLOCK, &signals, &held->mask);
	sigpending(&held->pending);
}

void pmcgate__write_signals_drop(const struct held_signals *held)
{
	static const struct timespec at_once;
	sigset_t pending, one;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(write_signals); i++) {
		if (!sigismember(&pending, write_signals[i]) ||
		    sigismember(&held->pending, write_signals[i]))
			continue;
		sigemptyset(&one);
		sigaddset(&one, write_signals[i]);
		sigtimedwait(&one, NULL, &at_once);
	}
	pthread_sigmask(SIG_SETMASK, &held->mask, NULL);
}

int pmcgate__above_stdio(int fd)
{
	int moved;

	if (fd < 0)
		return -errno;
	if (fd > STDERR_FILENO)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (moved < 0)
		moved = -errno;
	close(fd);
	return moved;
}

/*
 * Valgrind takes four rotations that add up to none, and an exchange of a register with
 * itself, for a question. It answers in RDX; a CPU leaves that as it was.
 */
bool pmcgate__under_valgrind(void)
{
	const unsigned long how_many_valgrinds[6] = { 0x1001 };
	unsigned long answer = 0;

	__asm__ __volatile__("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi;"
			     "xchg %%rbx, %%rbx"
			     : "+d"(answer) : "a"(how_many_valgrinds) : "cc", "memory");
	return answer;
}

bool pmcgate__under_seccomp(void)
{
	return prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0;
}

void *pmcgate__pages_alloc(size_t size, size_t wiped)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	if (wiped)
		madvise(pages, wiped, MADV_WIPEONFORK);
	return pages;
}

void *pmcgate__arena_alloc(struct arena *arena, size_t size)
{
	size = roundup(size, CACHE_LINE);
	if (!arena->blocks || arena->used + size > ARENA_BLOCK_SIZE) {
		struct arena_block *block = pmcgate__pages_alloc(ARENA_BLOCK_SIZE, 0);

		if (!block)
			return NULL;
		block->next = arena->blocks;
		*arena = (struct arena){ .blocks = block, .used = CACHE_LINE };
	}
	arena->used += size;
	return (char *)arena->blocks + arena->used - size;
}

void pmcgate__arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		munmap(block, ARENA_BLOCK_SIZE);
	}
}
