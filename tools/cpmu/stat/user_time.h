/* SPDX-License-Identifier: GPL-2.0-only */
/* The scheduler's clock of a target shows that some of it is missing, for any cause. */
#ifndef CPMU_USER_TIME_H
#define CPMU_USER_TIME_H

#include "stat.h"

struct user_time {
	const struct id_list *processes;
	uint64_t start_ns, now_ns, counted_ns;
};

/* With no @processes it is the command's, which shows once we have waited for it. */
void user_time_start(struct user_time *time, const struct id_list *processes);

/* Before each read of the set, so that all of it should have been counted. */
void user_time_update(struct user_time *time);

/* After each read, of one interval: whether the set has missed much so far. */
bool user_time_exceeds(struct user_time *time, const struct cpmu_set *set);

#endif /* CPMU_USER_TIME_H */
