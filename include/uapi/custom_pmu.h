/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
/*
 * What user space may rely on when it opens events on custom_pmu.
 *
 * perf_event_attr.type is the number in CUSTOM_PMU_SYSFS "/type". Beside it:
 *
 *   format/, events/    as for any PMU; events/ lists what this CPU has
 *   caps/backend        "amd" or "arm"
 *   caps/model          "zen1", "zen2", ..., or "pmuv3", "pmuv3p1", ...
 *   caps/counter_width  bits in a programmable counter
 *   caps/num_counters   programmable counters in a CPU, whoever holds them
 *   caps/branches       what "branches" counts: "all", "taken" or "none"
 *   caps/carries        "1" if it has CUSTOM_PMU_CARRIED
 *   caps/virtual        "1" if a hypervisor provides the counters. Its filter may
 *                       keep an event at zero.
 *   leases              a line for each online CPU: "CPU HELD CAPACITY", the
 *                       programmable counters that we hold there now, and the
 *                       most that we could have when we last looked
 *   holders             likewise "CPU OTHERS PINNED DISPLACED STARVED": the counters
 *                       under pinned per-CPU events of the kernel's PMU, and under
 *                       pinned events of ours; the most leases that have given way
 *                       at once since we took the first; and those that a host starves
 *   tick_cost           likewise "CPU NANOSECONDS": what a rotation takes there, or 0
 *   kinds               on Arm, a line for each kind of core that was online at
 *                       load, up to eight: "0xMIDR CPULIST"
 *
 * perf_event_open() fails with
 *
 *   EOPNOTSUPP  this CPU lacks the event, or we do not offer the feature
 *   EINVAL      reserved bits are set, the group is of a kind that we refuse,
 *               or it needs more counters than we can have
 *   EBUSY       we can have no counter at all
 */
#ifndef _UAPI_CUSTOM_PMU_H
#define _UAPI_CUSTOM_PMU_H

#define CUSTOM_PMU_NAME "custom_pmu"
#define CUSTOM_PMU_SYSFS "/sys/bus/event_source/devices/" CUSTOM_PMU_NAME

/* config on Arm */
#define CUSTOM_PMU_ARM_EVENT 0xffffULL
/*
 * If not 0, a bit for each line of "kinds" on whose CPUs the event counts. It is
 * reserved with a common event, and where all cores are of one kind.
 */
#define CUSTOM_PMU_ARM_KINDS 0xff0000ULL

/* config on AMD is laid out as the PERF_CTL register. */
#define CUSTOM_PMU_AMD_EVENT_LOW 0xffULL
#define CUSTOM_PMU_AMD_UMASK 0xff00ULL
#define CUSTOM_PMU_AMD_EDGE 0x40000ULL
#define CUSTOM_PMU_AMD_INV 0x800000ULL
#define CUSTOM_PMU_AMD_CMASK 0xff000000ULL
#define CUSTOM_PMU_AMD_EVENT_HIGH 0xf00000000ULL

/*
 * The low bits of config1 (the "companion" term) are 0 for an event that counts.
 * Any other value makes a companion: a group member that takes no counter, and
 * reports on the slices in which its subject was on a counter. Its subject is
 * the last counting event that joined the group before it. Its config is 0, but
 * for a sketch's (below), and it does not sample. The group's leader must be one
 * of ours.
 *
 * Those with config 0 only rise. They add up over inherited threads, CPUs and
 * intervals as counts do. With
 *
 *   spread = SPREAD_LOW + (SPREAD_HIGH << CUSTOM_PMU_SPREAD_SHIFT)
 *   share = time_running / time_enabled
 *
 * the scaled count, raw / share, has the variance
 *
 *   spread * (1 - share) / (share * share)
 *
 * SLICES is the number of terms in the spread. It is the same for all members
 * of a group, so one is enough.
 */
enum custom_pmu_companion {
	CUSTOM_PMU_COMPANION_NONE = 0,
	CUSTOM_PMU_COMPANION_SLICES = 1,
	CUSTOM_PMU_COMPANION_SPREAD_LOW = 2,
	CUSTOM_PMU_COMPANION_SPREAD_HIGH = 3,
};

#define CUSTOM_PMU_COMPANION_MASK 0x3
#define CUSTOM_PMU_SPREAD_SHIFT 32

/*
 * perf's core charges for each enabled event at every context switch, and starts
 * and stops groups one at a time. So a leader can carry events: siblings that are
 * opened disabled and stay so, and that the driver counts while the leader is
 * enabled. One ioctl() then starts or stops them all. Their config1 is one of
 *
 *   CARRIED | NEW_GROUP    the first event of a group that takes its own turns
 *   CARRIED                a member of the last such group, or of the leader's
 *   CARRIED | COMPANION_SLICES
 *                          all three companions in one. It reports SLICES as its
 *                          count, SPREAD_LOW as its time enabled, and SPREAD_HIGH
 *                          as its time running. The count's upper half is the time
 *                          that the subject was blind, in CUSTOM_PMU_BLIND_NS: waits
 *                          so long that the spread says nothing of them. Each half
 *                          wraps: the upper after 13 days, summed over threads.
 *
 * Open them before enabling the leader. Read the leader first, which brings them
 * up to date, and then each without PERF_FORMAT_GROUP for its time running. Its
 * time enabled is the larger of its own and the leader's. They are inherited and
 * summed as any events are, but a BPF program sees only what they held at the last
 * switch or read. Reset them through the leader, with PERF_IOC_FLAG_GROUP; a spread
 * is never reset. Closing the first event of a group stops its members.
 *
 * perf reads them with no lock. While the target runs on another CPU, a reading may
 * mix two reports, so take time running as at most time enabled.
 *
 * Neither they nor their leader may sample, they may not have enable_on_exec,
 * remove_on_exec or inherit_stat, and a pinned leader has only its own group. A
 * leader has at most CUSTOM_PMU_MAX_GROUPS, with its own.
 */
#define CUSTOM_PMU_CARRIED 0x4
#define CUSTOM_PMU_NEW_GROUP 0x8
#define CUSTOM_PMU_MAX_GROUPS 256
#define CUSTOM_PMU_BLIND_SHIFT 32
#define CUSTOM_PMU_BLIND_NS 262144

/*
 * A carried companion whose config is 1 or 2 reports, in place of the above, that
 * half of its subject's sketch: three signed sums, as its count, time enabled and
 * time running. They wrap, and add up over threads, CPUs and intervals. Never
 * clamp or scale them as times. A reset spoils a sketch, so take differences. It
 * covers the slices since its first half was opened.
 *
 * Each slice adds the root of its term in the spread, or up to a quarter more, to
 * one of the six sums, with the sign of the change in the rate, times a random one.
 * The members of a group draw the same sum and sign, provided that they are
 * carried, or have been enabled exactly as long as their leader. So the dot product
 * of their sketches is to their covariance what the spread is to a variance, but
 * for that excess, for chance and for the terms of uneven turns. The sums have
 * CUSTOM_PMU_SKETCH_SHIFT binary places.
 */
#define CUSTOM_PMU_SKETCH_HALVES 2
#define CUSTOM_PMU_SKETCH_SUMS 6
#define CUSTOM_PMU_SKETCH_SHIFT 4

/*
 * When perf's core stops an event for good, its time enabled stops too, and the
 * count looks complete. So if a group's leader is ours and does not sample, each
 * counting member that has PERF_FORMAT_LOST reports there what has befallen the
 * group, in any thread that inherited it. This outlasts the threads, and a reset.
 * Read that member without PERF_FORMAT_GROUP, which would give one child's value.
 *
 *   LOST_EXEC     set: it was counting when an exec made a task non-dumpable, as
 *                 that of a setuid program does, and the core dropped it there
 *   LOST_PAUSED   set: it was on a CPU whose PMU the kernel had left paused
 *   LOST_COUNTER  added each time that it is pinned, and finds no counter
 *
 * The other bits below LOST_COUNTER are reserved.
 */
#define CUSTOM_PMU_LOST_EXEC 0x1
#define CUSTOM_PMU_LOST_PAUSED 0x2
#define CUSTOM_PMU_LOST_COUNTER 0x10000

/*
 * An event with this config1 tells whether a task has inherited a tool's events.
 * Its count is fixed at the open: how many of the task's 4096 newest events, of any
 * PMU, have its sig_data, which must not be 0. Its config is 0. It takes no counter,
 * joins no group, and is not inherited.
 */
#define CUSTOM_PMU_INVENTORY 0x11

#endif /* _UAPI_CUSTOM_PMU_H */
