/* SPDX-License-Identifier: GPL-2.0-only */
/* An event's states. Nothing else writes one. docs/internals.md explains them. */
#ifndef CPMU_STATE_H
#define CPMU_STATE_H

#include <linux/bug.h>

#include "event.h"

enum cpmu_state {
	CPMU_STATE_OFF, /* on no CPU */
	CPMU_STATE_WAITING, /* on a CPU, with no counter */

	/* On a counter, but neither its count nor its time running rises */
	CPMU_STATE_UNTRUSTED, /* the counter may not be counting our event */
	CPMU_STATE_THROTTLED, /* its group has sampled too often */

	/* Running */
	CPMU_STATE_SAMPLING,
	CPMU_STATE_COUNTING,
};

#define CPMU_NO_COUNTER (BIT(CPMU_STATE_OFF) | BIT(CPMU_STATE_WAITING))
#define CPMU_ON_COUNTER                                          \
	(BIT(CPMU_STATE_UNTRUSTED) | BIT(CPMU_STATE_THROTTLED) | \
	 BIT(CPMU_STATE_SAMPLING) | BIT(CPMU_STATE_COUNTING))

static __always_inline void cpmu_set_state(struct cpmu_event *ev,
					   enum cpmu_state state)
{
	static const u8 comes_from[] = {
		[CPMU_STATE_OFF] = BIT(CPMU_STATE_WAITING) | CPMU_ON_COUNTER,
		[CPMU_STATE_WAITING] = BIT(CPMU_STATE_OFF) | CPMU_ON_COUNTER,
		[CPMU_STATE_UNTRUSTED] = CPMU_ON_COUNTER,
		[CPMU_STATE_THROTTLED] = CPMU_NO_COUNTER,
		[CPMU_STATE_SAMPLING] = CPMU_NO_COUNTER,
		[CPMU_STATE_COUNTING] = CPMU_NO_COUNTER,
	};

	WARN_ON_ONCE(!(comes_from[state] >> ev->state & 1));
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
