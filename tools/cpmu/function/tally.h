/* SPDX-License-Identifier: GPL-2.0-only */
/* What function.bpf.c and cpmu exchange. */
#ifndef CPMU_FUNCTION_TALLY_H
#define CPMU_FUNCTION_TALLY_H

#include <stdbool.h>

#include "../bpf/reading.h"

#define MAX_FUNCTIONS 16

/* The mark on a task that is to be measured */
enum mark {
	MARK_AFTER_EXEC = 1,
	MARK_MEASURED = 2,
};

/* What an instruction is to a function */
enum role {
	ROLE_ENTRY,
	ROLE_RETURN,
	ROLE_ESCAPE, /* a jump through a pointer, which may be a tail call */
	ROLE_LOOP, /* a jump to the entry, from the function itself */
	ROLE_REENTER, /* the same from its tail callee: another call */
	ROLE_NOT_TAKEN, /* what follows such a jump, if it has a condition */
	NR_ROLES,
};

enum go_role {
	GO_NONE,
	GO_CODE, /* the site is in a Go program */
	GO_PAUSE, /* and the goroutine leaves its thread there */
	GO_RESUME,
};

/* A probed instruction. The masks have a bit for each function. */
struct site {
	__u16 roles[NR_ROLES];
	__u16 reached_by; /* those that can jump here */
	__u8 entered; /* the number of the one in roles[ROLE_ENTRY] */
	__u8 choice; /* which of its entries this is: an IFUNC has several */
	__u8 go_role;
};

struct settings {
	bool follow_children;
	bool per_thread;
	bool stopped; /* removing the probes takes a while */
	__u64 namespace_device, namespace_inode; /* that numbers our threads */
};

/* Of one function. A call that is none of the next three has not returned. */
struct tally {
	struct reading counts; /* of the measured calls */
	__u64 entered;
	__u64 measured;
	__u64 uncounted; /* ran on a CPU that had no counters */
	__u64 untracked; /* there was no room for it */
	__s64 escaped; /* measured only as far as a jump through a pointer */
	__u64 turns; /* of loops through the entry */
	__u64 choices; /* a bit for each entry at which a call began */
	bool read_here; /* in a CPU's tally: a count rests on its counters */
};

struct thread_key {
	__u32 thread, function;
};

struct thread_tally {
	struct tally tally;
	char comm[16];
};

/* What the user should hear of besides the counts */
struct mishaps {
	/* Probes that are set in one process only do not reach these two. */
	__u64 children;
	__u64 orphans; /* processes that outlived their first thread */
};

#endif /* CPMU_FUNCTION_TALLY_H */
