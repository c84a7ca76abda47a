/* SPDX-License-Identifier: MIT */
/* Why the kernel refused an event, and what to do about it. */
#ifndef CPMU_REFUSAL_H
#define CPMU_REFUSAL_H

#include "group.h"

#define CPMU_WATCHDOG_HOLDS \
	"the NMI watchdog holds 1 (to free it: sudo sysctl kernel.nmi_watchdog=0)"

/*
 * Adds to @text who has which counters, and the commands that free them. Returns
 * the capacity of the best CPU. An event must be open, or have just been refused.
 */
unsigned int cpmu_shares_describe(const struct cpmu_machine *machine,
				  char *text, size_t size);

/* kernel.perf_event_paranoid */
int cpmu_paranoia(void);

/* Whether the caller may count in user mode, but not in the kernel. */
bool cpmu_user_mode_only(void);

/* Turns @err, the errno of opening the request's event @index, into @error. */
int cpmu_fail_open(const struct cpmu_request *request, size_t index, int err,
		   struct cpmu_error *error);

#endif /* CPMU_REFUSAL_H */
