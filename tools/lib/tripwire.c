// SPDX-License-Identifier: MIT
#include "tripwire.h"

#include <errno.h>
#include <unistd.h>

#include "group.h"

#define MEMBERS 2

int cpmu_open_dummy(pid_t thread, int cpu, int leader, bool inherit)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.read_format = PERF_FORMAT_GROUP,
					.disabled = 1,
					.inherit = inherit,
					.exclude_kernel = 1 };

	return cpmu_perf_open(&attr, thread, cpu, leader, 0);
}

struct cpmu_tripwire cpmu_tripwire_begin(pid_t thread, int cpu)
{
	return (struct cpmu_tripwire){
		.thread = thread,
		.cpu = cpu,
		.leader = cpmu_open_dummy(thread, cpu, -1, thread >= 0),
		.sibling = -1,
	};
}

bool cpmu_tripwire_finish(struct cpmu_tripwire *wire)
{
	if (wire->leader >= 0)
		wire->sibling = cpmu_open_dummy(wire->thread, wire->cpu,
						wire->leader,
						wire->thread >= 0);
	return wire->sibling >= 0;
}

bool cpmu_tripwire_is_broken(const struct cpmu_tripwire *wire)
{
	struct {
		uint64_t members, counts[MEMBERS];
	} group;

	if (wire->sibling < 0)
		return false;
	if (read(wire->leader, &group, sizeof(group)) < 0)
		return errno == ECHILD;
	return group.members != MEMBERS;
}

void cpmu_tripwire_close(struct cpmu_tripwire *wire)
{
	if (wire->leader >= 0)
		close(wire->leader);
	if (wire->sibling >= 0)
		close(wire->sibling);
	*wire = CPMU_NO_TRIPWIRE;
}
