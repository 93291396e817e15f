// SPDX-License-Identifier: MIT
/*
 * A report before a signal ends the process. The handler may have interrupted malloc() or a
 * DRAM sample, so it only wakes a thread, which reports and then lets the signal take effect.
 */
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "region.h"

static pid_t owner;	/* a forked child has the handler, but not the thread */
static int chosen;
static sem_t arrived;

static void take_effect(int signal_number)
{
	signal(signal_number, SIG_DFL);
	kill(getpid(), signal_number);
}

static void handle(int signal_number)
{
	int saved_errno = errno;

	if (PEEK(owner) == getpid())
		sem_post(&arrived);
	else
		take_effect(signal_number);
	errno = saved_errno;
}

static void *finish_when_told(void *unused)
{
	sigset_t signals;

	(void)unused;
	while (sem_wait(&arrived))
		;
	pmcgate_region_finish();
	take_effect(chosen);
	/* In case every other thread blocks it by now. */
	sigemptyset(&signals);
	sigaddset(&signals, chosen);
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	return NULL;
}

int pmcgate_region_finish_on(int signal_number)
{
	struct sigaction action = { .sa_handler = handle, .sa_flags = SA_RESTART }, before;
	struct interruptions saved;
	pthread_t thread;
	int err;

	if (signal_number == SIGKILL || signal_number == SIGSTOP || sigaction(signal_number, NULL, &before))
		return fail(-EINVAL, "signal %d cannot be handled", signal_number);
	if (before.sa_handler != SIG_DFL && before.sa_handler != handle)
		return fail(-EBUSY, "the program handles or ignores signal %d itself", signal_number);
	if (__atomic_exchange_n(&owner, getpid(), __ATOMIC_ACQ_REL) == getpid())
		return chosen == signal_number ? 0 : fail(-EBUSY, "signal %d was chosen before", chosen);

	chosen = signal_number;
	sem_init(&arrived, 0, 0);
	/* The thread inherits a mask that blocks signals. */
	pmcgate__interruptions_hold(&saved);
	err = pthread_create(&thread, NULL, finish_when_told, NULL);
	pmcgate__interruptions_allow(&saved);
	if (err) {
		POKE(owner, 0);
		return fail(-err, "cannot start a thread: %s", strerror(err));
	}
	pthread_detach(thread);
	sigaction(signal_number, &action, NULL);
	return 0;
}
