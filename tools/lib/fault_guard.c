// SPDX-License-Identifier: MIT
#include "fault_guard.h"

#include <pthread.h>

#include "user_read.h"

static struct sigaction programs; /* the action that ours stands in for */
static unsigned int holders;

/* The program put a handler over ours, and that may still call ours. */
static bool covered;

static bool has_handler(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* @info and @context are junk unless they are @known. */
static void pass_on(int number, siginfo_t *info, void *context, bool known)
{
	struct sigaction action = programs;

	if (has_handler(&action)) {
		if (action.sa_flags & SA_RESETHAND)
			programs.sa_handler = SIG_DFL;
		if (action.sa_flags & SA_SIGINFO)
			action.sa_sigaction(number, info, context);
		else
			action.sa_handler(number);
	} else if (!known) {
		signal(number, action.sa_handler);
		raise(number);
	} else if (info->si_code > 0 || action.sa_handler == SIG_DFL) {
		signal(number, SIG_DFL);
		/* An instruction faults again, and so a core dump has its address. */
		if (info->si_code <= 0 || info->si_code == SI_KERNEL)
			raise(number);
	}
}

/* A program may put our handler back with signal(), or call it from a plain one. */
static bool gives_context(void)
{
	struct sigaction now;

	return !sigaction(CPMU_FAULT_SIGNAL, NULL, &now) &&
	       now.sa_flags & SA_SIGINFO;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	bool known = gives_context();

	if (!known || info->si_code <= 0 || !cpmu_view_recover(context))
		pass_on(number, info, context, known);
}

static bool is_installed(struct sigaction *now)
{
	return !sigaction(CPMU_FAULT_SIGNAL, NULL, now) &&
	       now->sa_sigaction == on_signal;
}

void cpmu_guard_hold(void)
{
	struct sigaction action;

	if (holders++ || is_installed(&action))
		return;
	/* Each would pass a signal on to the other, for ever. */
	if (covered && has_handler(&action) &&
	    action.sa_handler != programs.sa_handler)
		return;
	covered = false;
	programs = action;
	if (!has_handler(&action))
		action.sa_flags = SA_ONSTACK | SA_RESTART;
	action.sa_flags = (action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
	action.sa_sigaction = on_signal;
	sigaction(CPMU_FAULT_SIGNAL, &action, NULL);
}

static void uninstall(void)
{
	struct sigaction action;

	covered = !is_installed(&action);
	if (!covered)
		sigaction(CPMU_FAULT_SIGNAL, &programs, NULL);
}

void cpmu_guard_release(void)
{
	if (!--holders)
		uninstall();
}

/* In a plugin with libcpmu.a, dlclose() takes the handler's code away. */
static __attribute__((destructor)) void unload(void)
{
	if (holders)
		uninstall();
}

const char *cpmu_guard_why_not(void)
{
	struct sigaction action;
	sigset_t blocked;

	if (!is_installed(&action) || !(action.sa_flags & SA_SIGINFO))
		return "the program has replaced the library's handler of " CPMU_FAULT_NAME;
	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	return sigismember(&blocked, CPMU_FAULT_SIGNAL) ?
		       "the thread blocks " CPMU_FAULT_NAME :
		       NULL;
}
