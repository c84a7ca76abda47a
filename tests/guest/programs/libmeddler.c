// SPDX-License-Identifier: GPL-2.0-only
/*
 * With LD_PRELOAD, a faulty counter: each millisecond it gains 10,000. It is
 * number $MEDDLE_COUNTER, or whichever has the event $MEDDLE_EVENT.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#include "emulator.h"

static long counter_number, event_number;

static void meddle(int signal_number)
{
	int counter = counter_number >= 0 ? (int)counter_number :
					    emu_find_counter(event_number);

	if (counter >= 0)
		emu_set_counter_value(counter,
				      emu_counter_value(counter) + 10000);
}

static long setting(const char *name)
{
	const char *text = getenv(name);

	return text ? strtol(text, NULL, 0) : -1;
}

static __attribute__((constructor)) void start(void)
{
	const struct itimerval often = { { 0, 1000 }, { 0, 1000 } };

	counter_number = setting("MEDDLE_COUNTER");
	event_number = setting("MEDDLE_EVENT");
	signal(SIGALRM, meddle);
	setitimer(ITIMER_REAL, &often, NULL);
}
