/* SPDX-License-Identifier: MIT */
/* Reading a group's counters from user mode, by the pages that the kernel maps. */
#ifndef CPMU_USER_READ_H
#define CPMU_USER_READ_H

#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernel_pmu.h"

#ifdef __aarch64__
#define CPMU_FAULT_SIGNAL SIGILL
#define CPMU_FAULT_NAME "SIGILL"
#define CPMU_USER_READ_SWITCH "sudo sysctl kernel.perf_user_access=1"
#else
#define CPMU_FAULT_SIGNAL SIGSEGV
#define CPMU_FAULT_NAME "SIGSEGV"
#define CPMU_USER_READ_SWITCH "echo 1 | sudo tee " CPMU_DEVICES "cpu*/rdpmc"
#endif

struct cpmu_view_event {
	const struct perf_event_mmap_page *page;
	uint64_t base; /* its count on other kinds of core, less the view's @bias */
};

enum cpmu_view_result {
	CPMU_VIEW_READ,
	CPMU_VIEW_STALE, /* the group is off the counters, or has been */
	CPMU_VIEW_FORBIDDEN, /* it is on them, and the kernel has locked us out */
};

/* A group on one kind of core. It serves until the thread has run without it. */
struct cpmu_view {
	const struct perf_event_mmap_page *leader;
	uint64_t time_away; /* enabled, but not running */
	uint64_t mask, bias; /* they give a counter its sign */
	struct cpmu_view_event *events, *end;
	uint64_t last_word; /* it follows the counts */
	int (*otherwise)(struct cpmu_view *view, uint64_t *words,
			 enum cpmu_view_result result);
};

void cpmu_view_set_width(struct cpmu_view *view, unsigned int width);

/* Whether the event is on a counter that user mode may read. */
bool cpmu_page_is_readable(const volatile struct perf_event_mmap_page *page);

/* The count of an event that is off its counter, or else 0. */
uint64_t cpmu_page_idle_count(const volatile struct perf_event_mmap_page *page);

/*
 * Returns 0, or else what the view's @otherwise does. It may fault, so it needs the
 * guard of fault_guard.h.
 */
int cpmu_view_read(struct cpmu_view *view, uint64_t *words);

/* If the handler's @context is at our read of a counter, makes that read fail. */
bool cpmu_view_recover(void *context);

#endif /* CPMU_USER_READ_H */
