// SPDX-License-Identifier: MIT
#include "gaps.h"

#include <string.h>

#define PREFIX "incomplete: "

/* In the order of enum cpmu_gap */
static const char *const reasons[] = {
	PREFIX
	"the kernel ended counting at the exec of a setuid, privileged or unreadable program",
	PREFIX "it is pinned, and lost its counter to other pinned events",
	PREFIX "the kernel has left a CPU's PMU paused, until the next boot",
	PREFIX "a CPU came online, and ran for a while without being counted",
	PREFIX "threads were born faster than they could be attached",
	PREFIX "a PID namespace or hidepid hides some of the system's threads",
	PREFIX "the target used far more CPU time than was counted",
	PREFIX "the thread ran on a CPU that cannot count these events",
};

void cpmu_value_mark(struct cpmu_value *value, unsigned int gaps)
{
	const char *reason;

	if (!gaps || value->incomplete)
		return;
	reason = reasons[__builtin_ctz(gaps)];
	if (!value->has_count) {
		value->reason = reason + strlen(PREFIX);
		return;
	}
	value->incomplete = true;
	value->status = CPMU_ESTIMATED;
	value->reason = reason;
	value->has_interval = false;
	value->low = 0;
	value->high = 0;
}
