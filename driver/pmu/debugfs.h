/* SPDX-License-Identifier: GPL-2.0-only */
/* Hooks for tests, which only a build with CPMU_TEST_HOOKS=y has. */
#ifndef CPMU_DEBUGFS_H
#define CPMU_DEBUGFS_H

#include "../engine/event.h"

enum cpmu_hold {
	CPMU_HOLD_NONE,
	CPMU_HOLD_ON,
	CPMU_HOLD_OFF,
};

#ifdef CPMU_TEST_HOOKS
void cpmu_hooks_watch(struct cpmu_event *ev);
void cpmu_hooks_forget(struct cpmu_event *ev);
enum cpmu_hold cpmu_hooks_hold(struct cpmu_event *leader);
void cpmu_hooks_init(void);
void cpmu_hooks_exit(void);
#else
static inline void cpmu_hooks_watch(struct cpmu_event *ev)
{
}

static inline void cpmu_hooks_forget(struct cpmu_event *ev)
{
}

static inline enum cpmu_hold cpmu_hooks_hold(struct cpmu_event *leader)
{
	return CPMU_HOLD_NONE;
}

static inline void cpmu_hooks_init(void)
{
}

static inline void cpmu_hooks_exit(void)
{
}
#endif

#endif /* CPMU_DEBUGFS_H */
