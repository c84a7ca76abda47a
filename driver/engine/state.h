/* SPDX-License-Identifier: GPL-2.0-only */
/* An event's states. Nothing else writes one. docs/internals.md explains them. */
#ifndef CPMU_STATE_H
#define CPMU_STATE_H

#include <linux/bug.h>

#include "event.h"

/* They are bits, so that a change is checked in one step. */
enum cpmu_state {
	CPMU_STATE_OFF = BIT(0), /* on no CPU */
	CPMU_STATE_WAITING = BIT(1), /* on a CPU, with no counter */

	/* On a counter, but neither its count nor its time running rises */
	CPMU_STATE_UNTRUSTED = BIT(2), /* the counter may not be counting it */
	CPMU_STATE_THROTTLED = BIT(3), /* its group has sampled too often */

	/* Running */
	CPMU_STATE_SAMPLING = BIT(4),
	CPMU_STATE_COUNTING = BIT(5),
};

#define CPMU_NO_COUNTER (CPMU_STATE_OFF | CPMU_STATE_WAITING)
#define CPMU_ON_COUNTER                                                      \
	(CPMU_STATE_UNTRUSTED | CPMU_STATE_THROTTLED | CPMU_STATE_SAMPLING | \
	 CPMU_STATE_COUNTING)

static inline void cpmu_init_state(struct cpmu_event *ev)
{
	ev->state = CPMU_STATE_OFF;
}

static __always_inline void cpmu_set_state(struct cpmu_event *ev,
					   enum cpmu_state state)
{
	static const u8 comes_from[] = {
		[CPMU_STATE_OFF] = CPMU_STATE_WAITING | CPMU_ON_COUNTER,
		[CPMU_STATE_WAITING] = CPMU_STATE_OFF | CPMU_ON_COUNTER,
		[CPMU_STATE_UNTRUSTED] = CPMU_ON_COUNTER,
		[CPMU_STATE_THROTTLED] = CPMU_NO_COUNTER,
		[CPMU_STATE_SAMPLING] = CPMU_NO_COUNTER,
		[CPMU_STATE_COUNTING] = CPMU_NO_COUNTER,
	};

	WARN_ON_ONCE(!(comes_from[state] & ev->state));
	ev->state = state;
}

static __always_inline bool cpmu_event_is_added(const struct cpmu_event *ev)
{
	return ev->state != CPMU_STATE_OFF;
}

static __always_inline bool cpmu_event_is_running(const struct cpmu_event *ev)
{
	return ev->state >= CPMU_STATE_SAMPLING;
}

#endif /* CPMU_STATE_H */
