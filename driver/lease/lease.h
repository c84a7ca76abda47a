/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A counter borrowed from the kernel's own PMU driver.
 *
 * A lease is a per-CPU kernel counter. The kernel's driver keeps the interrupt
 * and the power states, and may stop, reload or move the counter whenever we are
 * not looking; on x86 it may update and reload it between any two of our
 * instructions. So its fields are the one record of the counter.
 *
 * A firm lease is pinned. Any other gives way to pinned events, such as a KVM
 * guest's, and takes turns with other per-CPU events. Nobody tells us when it goes
 * or comes back, but its times show it afterwards.
 *
 * Leases are taken and returned in process context. All else runs on the lease's
 * CPU with interrupts off.
 */
#ifndef CPMU_LEASE_H
#define CPMU_LEASE_H

#include "../core/width.h"
#include "../hw/backend.h"
#include "../kernel/overflow.h"
#include "../kernel/times.h"

#ifdef CONFIG_X86
#include "../hw/amd/registers.h"
#else
#include "../hw/arm/registers.h"
#endif

/* A period that never ends: wraps are folded in without calling our handler. */
#define CPMU_ENDLESS BIT_ULL(62)

struct cpmu_disposal;

struct cpmu_lease {
	struct perf_event *event; /* the kernel driver's */
	struct cpmu_setting setting;
	u64 mask; /* of its width */
	u64 stamp, waited; /* @event's, when we last caught up with them */
	struct cpmu_setting before_halt;
	struct cpmu_disposal *disposal;
	u8 kind;
	bool firm;
	bool halted; /* parked by its enable bit */
	bool starved; /* it does not count, as a host has no counter behind it */
	bool unfit; /* was moved to a counter that cannot count what we need */
};

/* When the lease should interrupt. */
struct cpmu_alarm {
	u64 distance, period;
};

/* For an event of the kernel's driver that counts nothing. */
struct perf_event_attr cpmu_idle_attr(enum cpmu_kind kind);

int cpmu_lease_take(struct cpmu_lease *lease, int cpu, enum cpmu_kind kind,
		    bool firm, unsigned int width,
		    perf_overflow_handler_t handler);

/* The counter is free at once. The rest happens in the background. */
void cpmu_lease_return(struct cpmu_lease *lease);

int cpmu_leases_init(void);
void cpmu_leases_exit(void);

/* Whether it is on a counter of its kind, or between two. From any CPU. */
bool cpmu_lease_well_placed(const struct cpmu_lease *lease);

/* Whether the kernel's driver takes it for as wide as we do. */
bool cpmu_lease_has_width(const struct cpmu_lease *lease);

/* These return false if the lease is away or unfit. */
bool cpmu_lease_select(struct cpmu_lease *lease,
		       const struct cpmu_setting *setting);
bool cpmu_lease_restart(struct cpmu_lease *lease,
			const struct cpmu_setting *setting,
			const struct cpmu_alarm *alarm, u64 *total);

/* Stops it counting, in the way that is cheapest to undo with cpmu_lease_select(). */
void cpmu_lease_park(struct cpmu_lease *lease,
		     const struct cpmu_setting *parked);

/* Sets @starved by counting a few instructions, and leaves it counting them. */
void cpmu_lease_try(struct cpmu_lease *lease);

/* Leaves it counting nothing. */
void cpmu_lease_idle(struct cpmu_lease *lease);

/* Ends the interrupts and any throttling. Returns whether there was some. */
bool cpmu_lease_disarm(struct cpmu_lease *lease);

/* Only from the lease's own overflow handler. */
void cpmu_lease_rearm(struct cpmu_lease *lease, u64 distance, u64 period);

void cpmu_lease_suspend(struct cpmu_lease *lease);
void cpmu_lease_resume(struct cpmu_lease *lease);

/* In an overflow handler: whose overflow it is. */
static inline struct cpmu_lease *cpmu_lease_of(const struct perf_event *event)
{
	return cpmu_handler_context(event);
}

/* Both drivers mark an event stopped for as long as it is off the hardware. */
static __always_inline bool cpmu_lease_running(const struct cpmu_lease *lease)
{
	return !(READ_ONCE(lease->event->hw.state) & PERF_HES_STOPPED);
}

/* Whether cpmu_lease_select() would have nothing to do. */
static __always_inline bool
cpmu_lease_counts(const struct cpmu_lease *lease,
		  const struct cpmu_setting *setting)
{
	return cpmu_hw_same(&lease->setting, setting) && !lease->halted &&
	       cpmu_lease_running(lease);
}

/* A pinned event that finds no counter is never scheduled again. */
static inline bool cpmu_lease_lost(const struct cpmu_lease *lease)
{
	return !cpmu_is_enabled(lease->event);
}

/* Whether it has no counter now, but for a moment in which the core reschedules. */
static inline bool cpmu_lease_is_away(const struct cpmu_lease *lease)
{
	return cpmu_lease_lost(lease) || cpmu_is_displaced(lease->event);
}

/* Whether it has gone and come back since we last caught up. */
static inline bool cpmu_lease_was_away(const struct cpmu_lease *lease)
{
	return cpmu_time_waited(lease->event) != lease->waited;
}

/* False if either of those may be so. */
static __always_inline bool cpmu_lease_stayed(const struct cpmu_lease *lease)
{
	return cpmu_event_stamp(lease->event) == lease->stamp;
}

/* Returns for how long it was away, up to its last move, and forgets that. */
static inline u64 cpmu_lease_take_absence(struct cpmu_lease *lease)
{
	u64 before = lease->waited;

	lease->waited = cpmu_time_waited(lease->event);
	return lease->waited - before;
}

/* Forgets that it was away. Its owner, if any, must not have been there then. */
static inline void cpmu_lease_catch_up(struct cpmu_lease *lease)
{
	if (!cpmu_is_active(lease->event))
		return;
	lease->stamp = cpmu_event_stamp(lease->event);
	lease->waited = cpmu_time_waited(lease->event);
}

/* When it last went or came, by local_clock(). */
static inline u64 cpmu_lease_moved_at(const struct cpmu_lease *lease)
{
	return cpmu_event_stamp(lease->event) - cpmu_event_offset(lease->event);
}

/* Only where no pause can be under way: see is_stuck() in lender.c. */
static inline bool cpmu_lease_is_stuck(const struct cpmu_lease *lease)
{
	return *cpmu_pause_count(lease->event);
}

/* perf's core keeps its MAX_INTERRUPTS to itself. */
static inline bool cpmu_lease_throttled(const struct cpmu_lease *lease)
{
	return READ_ONCE(lease->event->hw.interrupts) == ~0ULL;
}

/* In its overflow handler: the number of the present tick. */
static inline u64 cpmu_lease_tick(const struct cpmu_lease *lease)
{
	return lease->event->hw.interrupts_seq;
}

/* Likewise: sets the figure that the kernel compares with its limit. */
static inline void cpmu_lease_set_interrupts(struct cpmu_lease *lease,
					     u64 count)
{
	if (!cpmu_lease_throttled(lease))
		lease->event->hw.interrupts = count;
}

static __always_inline bool
cpmu_lease_runs_intact(const struct cpmu_lease *lease)
{
	return cpmu_lease_running(lease) && cpmu_lease_stayed(lease) &&
	       cpmu_hw_intact(lease->event);
}

/* Whether it counts what we chose, whenever it has a counter. */
static __always_inline bool cpmu_lease_intact(const struct cpmu_lease *lease)
{
	if (likely(cpmu_lease_running(lease) && cpmu_hw_intact(lease->event)))
		return true;

	/* An NMI may have throttled and stopped it between the two. */
	return !cpmu_lease_running(lease);
}

/* All that it had counted when the kernel's driver last looked. */
static __always_inline u64 cpmu_lease_folded(const struct cpmu_lease *lease)
{
	return local64_read(&lease->event->count);
}

/*
 * All that it has counted, for whatever owners. It writes nothing, so an NMI can
 * do no more than make it start again. @wrapped says that an interrupt is due.
 */
static __always_inline u64
cpmu_lease_running_total(const struct cpmu_lease *lease, bool *wrapped)
{
	struct perf_event *event = lease->event;
	u64 folded, before, value;

	do {
		folded = local64_read(&event->count);
		before = local64_read(&event->hw.prev_count);
		barrier();
		value = cpmu_hw_read(event);
		barrier();
	} while (unlikely(folded != local64_read(&event->count)));

	if (wrapped)
		*wrapped = cpmu_wrapped(value, cpmu_hw_mask(lease->mask));
	return folded + cpmu_delta(before, value, cpmu_hw_mask(lease->mask));
}

static __always_inline u64 cpmu_lease_total(const struct cpmu_lease *lease,
					    bool *wrapped)
{
	if (likely(cpmu_lease_running(lease)))
		return cpmu_lease_running_total(lease, wrapped);
	*wrapped = false;
	return cpmu_lease_folded(lease);
}

/* The same, if the lease runs intact and has not wrapped. */
static __always_inline bool
cpmu_lease_sound_total(const struct cpmu_lease *lease, u64 *total)
{
	struct perf_event *event = lease->event;
	u64 folded = local64_read(&event->count);
	u64 before = local64_read(&event->hw.prev_count), value;

	if (unlikely(!cpmu_lease_running(lease) || !cpmu_lease_stayed(lease)))
		return false;
	barrier();
	if (unlikely(!cpmu_hw_read_intact(event, &value)))
		return false;
	barrier();
	*total = folded + cpmu_delta(before, value, cpmu_hw_mask(lease->mask));
	return likely(folded == local64_read(&event->count) &&
		      !cpmu_wrapped(value, cpmu_hw_mask(lease->mask)));
}

#endif /* CPMU_LEASE_H */
