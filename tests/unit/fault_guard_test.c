// SPDX-License-Identifier: GPL-2.0-only
// with: tools/lib/fault_guard.c tools/lib/user_read.c
/* With the library's handler in front, a program's signals act as before. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fault.h"
#include "fault_guard.h"
#include "user_read.h"

#include <cmocka.h>

#define SIGNAL CPMU_FAULT_SIGNAL
#define HANDLED 42

static char other_stack[1 << 16];
static volatile sighandler_t earlier;

static void guard(sighandler_t handler, int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	sigaction(SIGNAL, &action, NULL);
	cpmu_guard_hold();
}

/* The exit status of @program, or the negative of its signal. */
static int outcome(void (*program)(void))
{
	pid_t child = fork();
	int status;

	if (!child) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){});
		alarm(20);
		program();
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

static void tell_stack(int number)
{
	stack_t stack;

	sigaltstack(NULL, &stack);
	_exit(stack.ss_flags & SS_ONSTACK ? HANDLED : 1);
}

static void fault_with_other_stack(void)
{
	sigaltstack(&(stack_t){ other_stack, .ss_size = sizeof(other_stack) },
		    NULL);
	guard(tell_stack, SA_ONSTACK);
	fault();
}

static void keeps_the_other_stack(void **state)
{
	assert_int_equal(outcome(fault_with_other_stack), HANDLED);
}

static void return_once(int number)
{
	static int calls;

	if (calls++)
		_exit(1);
}

static void fault_with_one_shot(void)
{
	guard(return_once, SA_RESETHAND);
	fault();
}

static void a_one_shot_handler_runs_once(void **state)
{
	assert_int_equal(outcome(fault_with_one_shot), -SIGNAL);
}

static void leave(int number)
{
	_exit(HANDLED);
}

/* The other registers hold anything. */
static void call_earlier(int number)
{
	((void (*)(int, void *, void *))(void *)earlier)(number, NULL, NULL);
}

static void fault_through_plain_handler(void)
{
	guard(leave, 0);
	earlier = signal(SIGNAL, call_earlier);
	fault();
}

static void a_plain_handler_may_call_ours(void **state)
{
	assert_int_equal(outcome(fault_through_plain_handler), HANDLED);
}

static void save_and_restore(void)
{
	guard(leave, 0);
	signal(SIGNAL, signal(SIGNAL, SIG_IGN));
	if (!cpmu_guard_why_not())
		_exit(1);
	cpmu_guard_release();
	if (signal(SIGNAL, SIG_DFL) != leave)
		_exit(2);
}

static void signal_puts_ours_back_without_its_context(void **state)
{
	assert_int_equal(outcome(save_and_restore), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keeps_the_other_stack),
		cmocka_unit_test(a_one_shot_handler_runs_once),
		cmocka_unit_test(a_plain_handler_may_call_ours),
		cmocka_unit_test(signal_puts_ours_back_without_its_context),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
