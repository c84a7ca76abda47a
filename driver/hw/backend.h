/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the driver asks of a CPU architecture. The module has one back end. Its
 * register access is inline, in its registers.h, where a "lease" is the kernel
 * driver's event, on this CPU, and:
 *
 *   cpmu_hw_mask(mask)              returns @mask, as a constant if it is one
 *   cpmu_hw_read(lease)             reads the counter
 *   cpmu_hw_intact(lease)           checks the selector against our record
 *   cpmu_hw_read_intact(lease, &v)  does both; false may be a false alarm
 *   cpmu_hw_same(a, b)              says if two settings count the same
 *   cpmu_hw_can_count(lease, new)   says if the counter's kind suits a setting
 *   cpmu_hw_select(lease, old, new) switches a running counter, or returns false
 *                                   if only the kernel's start() can do that
 *   cpmu_hw_halt(lease, parked)     stops it by its enable bit, and records a
 *                                   setting in case the kernel starts it; or fails
 *   cpmu_hw_wake(lease, old)        undoes that, unless the kernel has started it
 *   cpmu_hw_record(lease, new)      tells the kernel's next start() the setting
 *   cpmu_hw_stop(lease, new)        the kernel's stop(), and that
 *   cpmu_hw_start(lease)            the kernel's start()
 *   cpmu_hw_write(lease, v, mask)   loads the counter
 *   CPMU_HW_LEAST_DISTANCE          the fewest events to load it for
 */
#ifndef CPMU_BACKEND_H
#define CPMU_BACKEND_H

#include <linux/perf_event.h>

#include "../events/encoding.h"

/* What a counter counts. */
struct cpmu_setting {
	u64 selector;
	u64 exclude; /* enum cpmu_exclude */
};

#define CPMU_EXCLUDE_ALL_MODES \
	(CPMU_EXCLUDE_USER | CPMU_EXCLUDE_KERNEL | CPMU_EXCLUDE_HV)

/* One CPU's counters. There are none if @counters is 0. */
struct cpmu_shape {
	unsigned int counters; /* programmable */
	unsigned int width;
	bool cycles; /* has a cycle counter besides */
};

/* What an event of the kernel's driver occupies. */
struct cpmu_footprint {
	unsigned int counters;
	bool cycles;
};

struct cpmu_backend {
	const char *name;
	int capabilities; /* PERF_PMU_CAP_* */
	struct attribute **formats;
	u64 cycles, instructions; /* their configs */
	u64 idle[CPMU_NR_KINDS]; /* configs for which the kernel gives each kind */

	/* Examines the CPU that calls it, which may come online more than once. */
	struct cpmu_shape (*probe_cpu)(void);
	/* Once, after the online CPUs. Logs why, if it fails. */
	int (*probe)(void);

	const char *(*model)(void);
	bool (*is_virtual)(void); /* a hypervisor provides the counters */
	enum cpmu_branches (*branches)(void);
	int (*walk_aliases)(cpmu_alias_fn fn, void *data);
	ssize_t (*show_config)(u64 config, char *page);
	ssize_t (*show_kinds)(char *page); /* NULL if cores never differ */

	/* Whether @cpu, or with -1 any CPU, has the event: 0 or an error. */
	int (*check)(u64 config, int cpu);
	bool (*on_every_cpu)(u64 config);
	enum cpmu_kind (*kind)(u64 config);
	u64 (*selector)(u64 config, unsigned int exclude);

	/* What the kernel's driver must be told for a lease of this width. */
	u64 (*lease_config1)(unsigned int width);
	/* Of an event on @cpu. One that is on no counter has what it would take. */
	struct cpmu_footprint (*footprint)(const struct perf_event *event,
					   int cpu);
};

extern const struct cpmu_backend cpmu_backend;

static inline struct cpmu_setting cpmu_setting(u64 config, unsigned int exclude)
{
	return (struct cpmu_setting){
		.selector = cpmu_backend.selector(config, exclude),
		.exclude = exclude,
	};
}

#endif /* CPMU_BACKEND_H */
