/* SPDX-License-Identifier: MIT */
/* Why the kernel refused an event, and what to do about it. */
#ifndef CPMU_REFUSAL_H
#define CPMU_REFUSAL_H

#include "group.h"

/* What decides how many programmable counters the driver can have. */
struct cpmu_shares {
	unsigned int counters; /* in a CPU */
	unsigned int capacity; /* the driver's */
	unsigned int max_counters; /* its parameter */
	bool watchdog;
};

/* The capacity is up to date while an event is open, or was just refused. */
struct cpmu_shares cpmu_shares_read(const struct cpmu_machine *machine);

/* Adds to @text who has which counters, and the commands that free them. */
void cpmu_shares_describe(const struct cpmu_shares *shares, char *text,
			  size_t size);

/* kernel.perf_event_paranoid */
int cpmu_paranoia(void);

/* Whether the caller may count in user mode, but not in the kernel. */
bool cpmu_user_mode_only(void);

/* Turns @err, the errno of opening the request's event @index, into @error. */
int cpmu_fail_open(const struct cpmu_request *request, size_t index, int err,
		   struct cpmu_error *error);

#endif /* CPMU_REFUSAL_H */
