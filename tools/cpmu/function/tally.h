/* SPDX-License-Identifier: GPL-2.0-only */
/* What function.bpf.c and cpmu exchange. */
#ifndef CPMU_FUNCTION_TALLY_H
#define CPMU_FUNCTION_TALLY_H

#include "../bpf/reading.h"

#define MAX_FUNCTIONS 16

/* The mark on a task that is to be measured */
enum mark {
	MARK_AFTER_EXEC = 1,
	MARK_MEASURED = 2,
};

/* Of one function. A call that is none of the last three has not returned. */
struct tally {
	struct reading counts; /* of the measured calls */
	__u64 entered;
	__u64 measured;
	__u64 uncounted; /* ran on a CPU that had no counters */
	__u64 untracked; /* nested too deep, or there was no memory for it */
};

/* What the user should hear of besides the counts */
struct mishaps {
	/* Probes that are set in one process only do not reach these two. */
	__u64 children;
	__u64 orphans; /* processes that outlived their first thread */
	__u64 aborts; /* threads that aborted inside a call */
};

#endif /* CPMU_FUNCTION_TALLY_H */
