/* SPDX-License-Identifier: GPL-2.0-only */
/* Events on our PMU and on the kernel's. An error fails the case. */
#ifndef TESTS_GUEST_EVENT_H
#define TESTS_GUEST_EVENT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/types.h>

/* With CPMU_TEST_STOCK in the environment, OURS is the kernel's PMU too. */
enum pmu {
	OURS,
	STOCK,
	SOFTWARE,
};

/* Event numbers, for emu_find_counter() and raw_attr() */
#ifdef __aarch64__
#define EVENT_CYCLES 0x11
#define EVENT_INSTRUCTIONS 0x08
#define EVENT_BRANCHES 0x21
#else
#define EVENT_CYCLES 0x76
#define EVENT_INSTRUCTIONS 0xc0
#define EVENT_BRANCHES 0xc2
#endif

#define MAX_GROUP_SIZE 32

struct reading {
	uint64_t count, enabled, running;
};

struct group_reading {
	uint64_t size, enabled, running;
	uint64_t count[MAX_GROUP_SIZE];
};

/*
 * Disabled, for user mode only, and read with its times. Our names are those
 * in sysfs; the kernel's are "cycles", "instructions" and "branches", and the
 * software ones "task-clock", "context-switches", "page-faults" and "dummy".
 */
struct perf_event_attr event_attr(enum pmu pmu, const char *name);
struct perf_event_attr raw_attr(enum pmu pmu, uint64_t config);

/* Whether our PMU has @name. */
bool has_event(const char *name);

/* As perf_event_open(), but returns -errno. A member follows its leader. */
int try_open(struct perf_event_attr attr, pid_t pid, int cpu, int leader);
int event_open(struct perf_event_attr attr, pid_t pid, int cpu, int leader);

/* On the tasks of the cgroup whose directory is @path, while they are on @cpu. */
int open_cgroup(struct perf_event_attr attr, const char *path, int cpu);

/* On the calling thread, alone in its group. */
int open_self(enum pmu pmu, const char *name);

/* Opens @size copies of @attr for group_read(), and returns the leader. */
int open_group(struct perf_event_attr attr, pid_t pid, int cpu, int size);

/* These act on the event alone. For a leader, that starts or stops all. */
void event_enable(int fd);
void event_disable(int fd);

/* Zeroes the counts of the whole group. */
void event_reset(int fd);

/*
 * Start and stop every event that the calling thread opened. Seen from user
 * mode that is one instant, so all of them count the same stretch.
 */
static inline void enable_all(void)
{
	prctl(PR_TASK_PERF_EVENTS_ENABLE);
}

static inline void disable_all(void)
{
	prctl(PR_TASK_PERF_EVENTS_DISABLE);
}

/* Runs work(@amount) between the two, with the same overhead each time. */
void measure(void (*work)(uint64_t), uint64_t amount);

struct reading event_read(int fd);
struct group_reading group_read(int leader);

/* The count, having checked that the event ran, and was never off a counter. */
uint64_t exact_count(int fd);

/* As perf scales it. */
uint64_t scaled_count(struct reading reading);

/* The programmable counters of a CPU that the NMI watchdog does not hold. */
int free_counters(void);

/* Our PMU's "leases" file. Both are -1 for a CPU that is offline. */
struct leases {
	int held, capacity;
};

struct leases leases_on(int cpu);

/* Leases go back in the background, after the last event is closed. */
void wait_for_no_leases(void);

#endif
