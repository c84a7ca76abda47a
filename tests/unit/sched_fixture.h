/* SPDX-License-Identifier: GPL-2.0-only */
/* A scheduler with groups, described by strings, and what must always hold. */
#ifndef TESTS_UNIT_SCHED_FIXTURE_H
#define TESTS_UNIT_SCHED_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "driver/core/precedence.h"

#include <cmocka.h>

#define MAX_MEMBERS 8

struct test_group {
	struct cpmu_group group;
	struct cpmu_member members[MAX_MEMBERS];
	bool present;
	unsigned int turns;
};

struct fixture {
	struct cpmu_sched sched;
	struct test_group groups[CPMU_PILE_SIZE + 1];
	unsigned int nr_groups;
	bool precedence; /* for CPU-wide groups, in enter() and deal() */
};

/* Counters and members are letters: g(eneral), c(ycles) and p(air). */
enum cpmu_kind kind_of(char letter);

void set_up(struct fixture *fixture, const char *counters, u64 seed);

/* Makes a group that the scheduler has not seen. */
struct test_group *make(struct fixture *fixture, const char *members,
			enum cpmu_role role);

/* These check the invariants afterwards. */
int enter(struct fixture *fixture, struct test_group *group);
void leave(struct fixture *fixture, struct test_group *group);
struct test_group *add(struct fixture *fixture, const char *members,
		       enum cpmu_role role);

/* Deals @hands times, and sets each group's turns to those that it was in. */
void deal(struct fixture *fixture, unsigned int hands);

void check_invariants(const struct fixture *fixture);

#endif
