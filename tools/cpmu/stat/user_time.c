// SPDX-License-Identifier: GPL-2.0-only
#include "user_time.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "../util.h"

/*
 * No event sees the end of an exit, and CPU time is split between the modes by
 * sampling. So only a gross excess tells.
 */
#define FACTOR 2
#define SLACK_NS (100 * NS_PER_MS)

static uint64_t user_ns(const struct id_list *processes)
{
	struct rusage usage;
	uint64_t sum = 0;

	if (!processes->count && !getrusage(RUSAGE_CHILDREN, &usage))
		return usage.ru_utime.tv_sec * NS_PER_SECOND +
		       usage.ru_utime.tv_usec * 1000ULL;
	for (size_t i = 0; i < processes->count; i++)
		sum += target_user_ns(processes->ids[i]);
	return sum;
}

void user_time_start(struct user_time *time, const struct id_list *processes)
{
	*time = (struct user_time){ .processes = processes,
				    .start_ns = user_ns(processes) };
}

void user_time_update(struct user_time *time)
{
	time->now_ns = user_ns(time->processes);
}

bool user_time_exceeds(struct user_time *time, const struct cpmu_set *set)
{
	uint64_t longest = 0;

	for (size_t i = 0; i < cpmu_size(set); i++)
		longest = MAX(longest, cpmu_get(set, i)->time_enabled);
	time->counted_ns += longest;
	return time->now_ns >
	       time->start_ns + SLACK_NS + FACTOR * time->counted_ns;
}
