// SPDX-License-Identifier: GPL-2.0-only
// with: -fexceptions
/*
 * calls SCENARIO: calls functions of known length, for cpmu stat --function.
 * A unit of work is 20,000 instructions.
 */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <sys/wait.h>

#include "lib/guest.h"

#define UNIT (20000 / STRAIGHT_INSTRUCTIONS)
#define PROBED __attribute__((noipa, used)) static

static jmp_buf way_out;

PROBED void work(void)
{
	straight(UNIT);
}

PROBED void other(void)
{
	straight(3 * UNIT);
}

PROBED void both(void)
{
	work();
	other();
	straight(UNIT);
}

PROBED void recurse(int levels)
{
	straight(UNIT / 5);
	if (levels > 1)
		recurse(levels - 1);
	straight(UNIT - UNIT / 5);
}

/* Works at the bottom of @levels calls. */
PROBED void descend(int levels)
{
	if (levels > 1)
		descend(levels - 1);
	else
		work();
	__asm__ volatile("");
}

/* The compiler makes a jump of each of these calls. */
PROBED void pong(int turns);

PROBED void ping(int turns)
{
	straight(UNIT);
	pong(turns);
}

PROBED void pong(int turns)
{
	straight(UNIT);
	if (turns > 1)
		ping(turns - 1);
}

PROBED void nap(void)
{
	straight(UNIT / 5);
	usleep(500);
	straight(UNIT - UNIT / 5);
}

PROBED void wander(int cpu)
{
	straight(UNIT / 5);
	pin(cpu);
	straight(UNIT - UNIT / 5);
}

/* Long enough to be preempted */
PROBED void marathon(void)
{
	straight(1000 * UNIT);
}

PROBED void maybe_jump(bool jump)
{
	straight(UNIT);
	if (jump)
		longjmp(way_out, 1);
}

/* The innermost call jumps back into the one that has @landing levels left. */
PROBED void plunge(int levels, int landing)
{
	if (!levels)
		longjmp(way_out, 1);
	if (levels != landing)
		plunge(levels - 1, landing);
	else if (!setjmp(way_out))
		plunge(levels - 1, 0);
	straight(UNIT);
}

PROBED void leave(void)
{
	exit(0);
}

/* Its loop starts at its first instruction. */
PROBED void count_down(volatile int *turns)
{
	while (--*turns)
		;
}

PROBED void handle(int number)
{
	straight(UNIT);
}

PROBED void signalled(void)
{
	raise(SIGUSR1);
	straight(10 * UNIT);
}

PROBED void unwind(void)
{
	pthread_exit(NULL);
}

/* Each ends in a jump: to an IFUNC of the C library, and through a pointer. */
PROBED void copy(char *to, const char *from, size_t size)
{
	straight(UNIT);
	memcpy(to, from, size);
}

PROBED void dispatch(void (*next)(void))
{
	straight(UNIT);
	next();
}

static volatile bool wants_other;

__attribute__((used)) static void (*resolve(void))(void)
{
	return wants_other ? other : work;
}

static void pick(void) __attribute__((ifunc("resolve")));

static void run_pick(void)
{
	for (int i = 0; i < 10; i++)
		pick();
}

static void run_plain(void)
{
	for (int i = 0; i < 200; i++) {
		work();
		other();
	}
}

static void *plain_thread(void *cpu)
{
	pin((int)(long)cpu);
	for (int i = 0; i < 50; i++) {
		work();
		other();
		sched_yield();
	}
	return NULL;
}

static void run_threads(void)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	pthread_t threads[4];

	for (long i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, plain_thread,
			       (void *)(i % cpus));
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static void *urgent_thread(void *unused)
{
	become_real_time();
	for (int i = 0; i < 500; i++) {
		usleep(20 + i % 37);
		work();
	}
	return NULL;
}

/* One thread wakes at all points of the other's calls, and of their probes. */
static void run_interrupted(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, urgent_thread, NULL);
	for (int i = 0; i < 1500; i++)
		work();
	pthread_join(thread, NULL);
}

static void *orphan_thread(void *first)
{
	pthread_join((pthread_t)first, NULL);
	usleep(20000);
	run_plain();
	return NULL;
}

static void run_orphan(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, orphan_thread, (void *)pthread_self());
	pthread_exit(NULL);
}

static void run_shapes(void)
{
	for (int i = 0; i < 10; i++) {
		both();
		recurse(10);
		ping(5);
		count_down(&(int){ 5 });
		copy((char[16]){}, "sixteen letters", 16);
		dispatch(other);
	}
}

static void run_deep(void)
{
	recurse(100);
	work();
	descend(70);
	plunge(99, 20);
}

static void *rival_thread(void *unused)
{
	for (;;)
		other();
	return unused;
}

/* Another thread has the CPU whenever we do not. */
static void run_contended(void)
{
	pthread_t rival;

	pin(0);
	pthread_create(&rival, NULL, rival_thread, NULL);
	for (int i = 0; i < 20; i++)
		nap();
	marathon();
}

static void run_wander(void)
{
	for (int i = 0; i < 50; i++)
		wander(i % 2);
}

static void run_halves(void)
{
	for (int i = 0; i < 40; i++) {
		pin(i / 30);
		work();
	}
}

static void set_flag(bool **flag)
{
	**flag = true;
}

/* The unwinder walks the stack as it does for an exception of C++. */
static void *unwound_thread(void *flag)
{
	__attribute__((cleanup(set_flag))) bool *cleaned = flag;

	unwind();
	return cleaned;
}

static void run_unreturned(void)
{
	bool cleaned = false;
	pthread_t thread;

	pthread_create(&thread, NULL, unwound_thread, &cleaned);
	pthread_join(thread, NULL);
	if (!cleaned)
		fail("the stack was not unwound");
	for (volatile int i = 0; i < 200; i++) {
		if (!setjmp(way_out))
			maybe_jump(i % 2);
	}
	leave();
}

/* The handler's stack lies above the call that it interrupts. */
static void run_signals(void)
{
	struct sigaction action = { .sa_handler = handle,
				    .sa_flags = SA_ONSTACK };
	char stack[65536];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) },
		    NULL);
	sigaction(SIGUSR1, &action, NULL);
	for (int i = 0; i < 10; i++)
		signalled();
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

static void run_forks(void)
{
	fork();
	run_plain();
	wait(NULL);
}

/* Says that it is there, and waits for SIGUSR1. */
static void run_waiting(void)
{
	sigset_t signals;
	int number;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	puts("ready");
	fflush(stdout);
	sigwait(&signals, &number);
	run_threads();
}

static void run_forever(void)
{
	for (;;) {
		work();
		usleep(5000);
	}
}

static void run_malloc(void)
{
	for (int i = 0; i < 500; i++) {
		void *volatile block = malloc(24);

		free(block);
	}
}

static const struct {
	const char *name;
	void (*run)(void);
} scenarios[] = {
	{ "plain", run_plain },
	{ "pick", run_pick },
	{ "threads", run_threads },
	{ "interrupted", run_interrupted },
	{ "orphan", run_orphan },
	{ "shapes", run_shapes },
	{ "deep", run_deep },
	{ "contended", run_contended },
	{ "wander", run_wander },
	{ "halves", run_halves },
	{ "unreturned", run_unreturned },
	{ "signals", run_signals },
	{ "forks", run_forks },
	{ "waiting", run_waiting },
	{ "forever", run_forever },
	{ "malloc", run_malloc },
};

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		size_t n = 0;

		while (strcmp(argv[i], scenarios[n].name) != 0) {
			if (++n == sizeof(scenarios) / sizeof(*scenarios))
				fail("there is no scenario '%s'", argv[i]);
		}
		scenarios[n].run();
	}
	return 0;
}
