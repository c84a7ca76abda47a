// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: marked [+NAME | -NAME | TURNS | fork | thread | kill | open | close]...
 * Begins and ends regions and spins, with the events of its environment. After "fork"
 * or "thread" the new task does the rest, and then the old one does too. After "open"
 * it marks in a second profile, until "close".
 */
#include <cpmu.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/loops.h"

static struct cpmu_profile *profile, *first;

static void *obey(void *words)
{
	for (char **word = words; *word; word++) {
		pthread_t thread;

		if (**word == '+') {
			cpmu_region_begin(profile, *word + 1);
		} else if (**word == '-') {
			cpmu_region_end(profile, *word + 1);
		} else if (!strcmp(*word, "fork")) {
			if (fork())
				wait(NULL);
		} else if (!strcmp(*word, "thread")) {
			pthread_create(&thread, NULL, obey, word + 1);
			pthread_join(thread, NULL);
		} else if (!strcmp(*word, "kill")) {
			raise(SIGKILL);
		} else if (!strcmp(*word, "open")) {
			first = profile;
			profile = cpmu_profile_open(NULL, NULL);
		} else if (!strcmp(*word, "close")) {
			cpmu_profile_close(profile);
			profile = first;
		} else {
			spin(strtoull(*word, NULL, 10));
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	profile = cpmu_profile_open(NULL, NULL);
	obey(argv + 1);
	return 0;
}
