/* SPDX-License-Identifier: GPL-2.0-only */
/* What top.bpf.c and cpmu exchange. */
#ifndef CPMU_TOP_USAGE_H
#define CPMU_TOP_USAGE_H

#include "../bpf/reading.h"

#define COMM_SIZE 16

/* A thread, in one cgroup. The idle tasks of all CPUs are thread 0. */
struct identity {
	__u32 process, thread;
	__u64 born; /* when the process was, since ids are used again */
	__u64 cgroup;
};

struct usage {
	struct reading counts;
	__u64 seen; /* when the names were taken */
	char process_name[COMM_SIZE], thread_name[COMM_SIZE];
};

/* What a CPU did in one interval, whatever room the table had */
struct ledger {
	struct reading total;
	struct reading overflow; /* of the threads that found the table full */
	__u64 complete; /* it counted from the start to the end */
};

#endif /* CPMU_TOP_USAGE_H */
