/* SPDX-License-Identifier: GPL-2.0-only */
/* Hearing at once that a CPU has come online. */
#ifndef CPMU_HOTPLUG_H
#define CPMU_HOTPLUG_H

struct hotplug;

/* Calls @came in a thread of its own. Returns NULL if the kernel will not tell. */
struct hotplug *hotplug_listen(void (*came)(void *context, int cpu),
			       void *context);

/* Waits for a call that is under way. It takes NULL too. */
void hotplug_close(struct hotplug *hotplug);

#endif /* CPMU_HOTPLUG_H */
