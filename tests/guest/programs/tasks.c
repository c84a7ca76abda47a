// SPDX-License-Identifier: GPL-2.0-only
/*
 * Workloads for cpmu top.
 *
 * tasks share          "heavy" and "light" take turns, with 3 and 1 of the work
 * tasks swarm N        N processes named "brief", one after another
 * tasks hog CPU        spins there for ever, and lets nothing else run
 * tasks threads        "first" and "second" run 2 and 4 million instructions
 * tasks named NAME     runs a million instructions under that name
 */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/guest.h"

#define MILLION (1000000 / STRAIGHT_INSTRUCTIONS)
#define ROUNDS 100
#define BRIEF_TURNS 100

static void take_turns(const char *name, uint64_t turns, int in, int out)
{
	char token = 0;

	prctl(PR_SET_NAME, name);
	for (int round = 0; round < ROUNDS; round++) {
		if (read(in, &token, 1) != 1)
			fail("read: %m");
		straight(turns);
		if (write(out, &token, 1) != 1)
			fail("write: %m");
	}
}

/* Both are children, so that neither has the work of starting the program. */
static void share(void)
{
	int there[2], back[2];

	if (pipe(there) || pipe(back) || write(there[1], "", 1) != 1)
		fail("pipe: %m");
	if (!fork()) {
		take_turns("heavy", 3 * MILLION / 10, there[0], back[1]);
		_exit(0);
	}
	if (!fork()) {
		take_turns("light", MILLION / 10, back[0], there[1]);
		_exit(0);
	}
	wait(NULL);
	wait(NULL);
}

static int be_brief(void *unused)
{
	prctl(PR_SET_NAME, "brief");
	straight(BRIEF_TURNS);
	return 0;
}

/* They share our memory, since copying it is slow to emulate. */
static void swarm(long count)
{
	static char stack[16384] __attribute__((aligned(16)));

	while (count--)
		reap(clone(be_brief, stack + sizeof(stack),
			   CLONE_VM | CLONE_FILES | CLONE_FS | SIGCHLD, NULL));
}

static void hog(int cpu)
{
	pin(cpu);
	become_real_time();
	prctl(PR_SET_NAME, "hog");
	for (;;)
		straight(MILLION);
}

static void *work_as(void *name)
{
	prctl(PR_SET_NAME, name);
	straight((strcmp(name, "first") ? 4 : 2) * MILLION);
	return NULL;
}

static void threads(void)
{
	pthread_t first, second;

	pthread_create(&first, NULL, work_as, "first");
	pthread_create(&second, NULL, work_as, "second");
	pthread_join(first, NULL);
	pthread_join(second, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	const char *argument = argc > 2 ? argv[2] : "";

	if (!strcmp(mode, "share")) {
		share();
	} else if (!strcmp(mode, "swarm")) {
		swarm(strtol(argument, NULL, 10));
	} else if (!strcmp(mode, "hog")) {
		hog((int)strtol(argument, NULL, 10));
	} else if (!strcmp(mode, "threads")) {
		threads();
	} else if (!strcmp(mode, "named")) {
		prctl(PR_SET_NAME, argument);
		straight(MILLION);
	} else {
		fail("unknown workload '%s'", mode);
	}
	return 0;
}
