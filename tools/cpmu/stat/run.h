/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The span of one measurement. It ends with the command if there is one, and
 * otherwise with the last of the watched tasks or at SIGINT, SIGTERM or SIGHUP.
 */
#ifndef CPMU_RUN_H
#define CPMU_RUN_H

#include <poll.h>
#include <stdint.h>
#include <sys/resource.h>

#include "../report/report.h"
#include "../target.h"

#define RUN_FOREVER UINT64_MAX

struct run {
	/* Set by the caller; each may be NULL. The rest starts zeroed. */
	char **command;
	const struct id_list *processes, *threads;
	void (*before_exec)(void); /* called in the child, before counting */
	struct pollfd *watched; /* run_wait() returns when it is ready */

	pid_t child;
	int channel; /* to the child, until it calls exec */
	uint64_t start_ns;
	struct rusage forked; /* what the child had used before its exec */
	bool interrupted, terminated;
	int status; /* for cpmu to exit with, once the run is over */
	struct report_usage usage; /* likewise */
};

/*
 * Holds back the signals that end a run or a write, and lets us open as many files
 * as we may. The command inherits neither. run_prepare() calls it too.
 */
void run_init(void);

/* Forks the command, which waits before its exec, and exits if we die first. */
void run_prepare(struct run *run);

/*
 * Lets the command go. If it cannot be run, exits with 126 or 127. If we exit
 * before the run is over, the command is ended.
 */
void run_start(struct run *run);

/* Returns true when the run is over, or false when now_ns() is @deadline. */
bool run_wait(struct run *run, uint64_t deadline);

/* Sends SIGTERM to the command, for which it is then no failure to die of that. */
void run_terminate(struct run *run);

/* Waits for the command, if there is one. The run is not over yet. */
void run_finish(struct run *run);

/* Between runs: the status to exit with if a signal has come, or else 0. */
int run_take_signal(void);

#endif /* CPMU_RUN_H */
