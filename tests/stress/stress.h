/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the stress scenarios share (docs/stress.md). Each runs between
 * begin_scenario() and end_scenario().
 */
#ifndef TESTS_STRESS_STRESS_H
#define TESTS_STRESS_STRESS_H

#include "lib/guest.h"

#define MAX_CPUS 8

/* An event that the emulator never counts: SW_INCR, or AMD's SMIs received */
#define EVENT_SILENT (ON_ARM ? 0x00 : 0x2b)

/* The scenarios. All but the last two run on any kernel. */
void stress_calls(long calls);
void stress_reload(int rounds);
void stress_hotplug(int rounds);
void stress_suspend(int rounds);
void stress_watchdog(int rounds);
void stress_theft(int rounds);
void stress_neighbours(int rounds);
void stress_allocations(void);
void check_no_leaks(void);

/* Seeds the generator from $STRESS_SEED, and notes what the idle PMU offers. */
void begin_scenario(void);

/* Every counter still counts exactly on every CPU, and the module unloads. */
void end_scenario(void);

/* Every counter that we had at the beginning counts exactly on every CPU. */
void check_all_counters(void);

/* Puts the seed and this place in the message of a later failure. */
void at_round(const char *what, long round);

/* These return 0 or -errno. */
int try_load(void);
int try_unload(void);

/* The numbers that follow depend only on the seed, @stream and @step. */
void reseed(uint64_t stream, uint64_t step);
uint64_t random_bits(void);

static inline uint64_t below(uint64_t limit)
{
	return random_bits() % limit;
}

static inline bool one_in(uint64_t n)
{
	return !below(n);
}

/* From 1 to 2^@bits, with every order of magnitude as likely as the next. */
static inline uint64_t up_to_bits(int bits)
{
	return 1 + below(2ULL << below(bits));
}

#define pick(array) ((array)[below(ARRAY_SIZE(array))])

/*
 * As wait_until(), with the patience that a debug kernel needs on a busy host.
 * It gives up at once when a child has failed.
 */
#define await(condition)                               \
	for (uint64_t since = now_ns(); !(condition);) \
	keep_waiting(since, #condition)

void keep_waiting(uint64_t since, const char *condition);

#endif
