// SPDX-License-Identifier: GPL-2.0-only
/*
 * Processes whose threads change while a tool attaches. Each prints "ready" first.
 *
 * breeder workers IDLE   The youngest of IDLE + 2 threads starts a worker every few ms.
 *                        At SIGUSR1 each worker runs 320,000 instructions, and then
 *                        the process prints how many there were.
 * breeder churn          A thread starts one brief thread after another, and
 *                        preempts the tool to do so.
 * breeder relay          Each thread works for a moment, starts the next, and
 *                        ends. It leaves the tool no time to attach it.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

#include "lib/guest.h"

#define WORK (320000 / STRAIGHT_INSTRUCTIONS)
#define PERIOD_MS 5
#define BRIEF_US 300
#define BREATH_US 50
#define STACK_SIZE (256 * 1024)

static sem_t go, done;
static atomic_bool enough;
static int nr_workers;

static pthread_t start(void *(*routine)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	if (pthread_create(&thread, &attr, routine, NULL))
		fail("cannot start a thread");
	pthread_attr_destroy(&attr);
	return thread;
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void *work(void *unused)
{
	sem_wait(&go);
	straight(WORK);
	sem_post(&done);
	return idle(unused);
}

static void *breed(void *unused)
{
	for (; !enough; nr_workers++) {
		start(work);
		sleep_ms(PERIOD_MS);
	}
	return unused;
}

static void workers(long nr_idle)
{
	pthread_t breeder;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	sem_init(&go, 0, 0);
	sem_init(&done, 0, 0);
	while (nr_idle--)
		start(idle);
	breeder = start(breed);
	puts("ready");

	sigwaitinfo(&signals, NULL);
	enough = true;
	pthread_join(breeder, NULL);
	for (int i = 0; i < nr_workers; i++) {
		sem_post(&go);
		sem_wait(&done);
	}
	printf("%d\n", nr_workers);
}

static void *be_brief(void *unused)
{
	usleep(BRIEF_US);
	return unused;
}

static void *churn(void *unused)
{
	for (;;)
		pthread_join(start(be_brief), NULL);
	return unused;
}

static void *relay(void *unused)
{
	pthread_detach(pthread_self());
	straight(WORK);
	usleep(BREATH_US);
	start(relay);
	return unused;
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	if (argc == 3 && !strcmp(argv[1], "workers")) {
		workers(strtol(argv[2], NULL, 10));
	} else if (argc == 2 && !strcmp(argv[1], "churn")) {
		become_real_time();
		start(churn);
		puts("ready");
	} else if (argc == 2 && !strcmp(argv[1], "relay")) {
		become_real_time();
		start(relay);
		puts("ready");
	} else {
		fail("usage: breeder workers IDLE | churn | relay");
	}
	idle(NULL);
	return 0;
}
