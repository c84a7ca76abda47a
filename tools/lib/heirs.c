// SPDX-License-Identifier: MIT
#include "heirs.h"

#include <errno.h>
#include <unistd.h>

#include "../../include/uapi/custom_pmu.h"
#include "set.h"

static int open_inventory(const struct cpmu_set *set, pid_t thread)
{
	struct perf_event_attr attr = { .type = set->machine.type,
					.config1 = CUSTOM_PMU_INVENTORY,
					.sig_data = set->tag,
					.disabled = 1,
					.exclude_kernel = 1 };

	return cpmu_perf_open(&attr, thread, -1, -1, 0);
}

static int open_hardware(const struct cpmu_set *set, pid_t thread)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_INSTRUCTIONS,
					.disabled = 1,
					.exclude_kernel = 1 };

	return cpmu_set_knows_heirs(set) ?
		       open_inventory(set, thread) :
		       cpmu_perf_open(&attr, thread, -1, -1, 0);
}

bool cpmu_set_knows_heirs(const struct cpmu_set *set)
{
	return set->machine.provider == CPMU_BY_MODULE;
}

/* If either fails, so will the set's own events, and those say why. */
struct cpmu_anchor cpmu_anchor_open(const struct cpmu_set *set, pid_t thread)
{
	return (struct cpmu_anchor){
		.hardware = open_hardware(set, thread),
		.software = cpmu_open_dummy(thread, -1, -1, false),
	};
}

void cpmu_anchor_close(const struct cpmu_anchor *anchor)
{
	if (anchor->hardware >= 0)
		close(anchor->hardware);
	if (anchor->software >= 0)
		close(anchor->software);
}

enum cpmu_heritage cpmu_set_heritage(const struct cpmu_set *set, pid_t thread)
{
	int fd = open_inventory(set, thread);
	uint64_t found, all = 0;
	bool known;

	if (fd < 0)
		return errno == ESRCH ? CPMU_HAS_ENDED : CPMU_HAS_SOME;
	known = read(fd, &found, sizeof(found)) == sizeof(found);
	close(fd);
	if (!known)
		return CPMU_HAS_SOME;

	for (size_t i = 0; i < set->nr_spans; i++)
		all += set->targets[0].groups[i].nr_fds;
	if (found >= all)
		return CPMU_HAS_ALL;
	return found ? CPMU_HAS_SOME : CPMU_HAS_NONE;
}
