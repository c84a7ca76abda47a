// SPDX-License-Identifier: GPL-2.0-only
#include "room.h"

#include <stdlib.h>
#include <unistd.h>

#include "../lib/set.h"
#include "util.h"

/* A BPF map lets go of its events only after an RCU grace period. */
#define GRACE_US 100000

unsigned int room_taken(void)
{
	struct cpmu_machine machine;
	struct cpmu_census census;
	struct cpmu_holders on;
	struct cpmu_cores cores;

	if (cpmu_machine_load(&machine, NULL))
		return 0;
	cpmu_cores_load(&cores, &machine);
	/* This has the driver find each CPU's capacity. */
	if (cores.nr_kinds)
		cpmu_capacity(NULL, 0, NULL);
	cpmu_census_take(&census, &machine);
	on = cpmu_holders_on(&census, -1);
	/* They may have Arm's cycle counter too, so that cycles take another. */
	if (on.pinned && !machine.zen)
		on.pinned++;
	return on.pinned +
	       (cores.nr_kinds ? on.capacity - on.least_capacity : 0);
}

unsigned int room_taken_for_long(void)
{
	if (!room_taken())
		return 0;
	usleep(GRACE_US);
	return room_taken();
}

size_t room_fit(const char *events, unsigned int taken)
{
	struct cpmu_error error;
	char *list = NULL;
	int fitting;

	/* Every CPU has this event, and it takes one programmable counter. */
	for (unsigned int i = 0; i < taken; i++)
		append_item(&list, "instructions:u");
	append_item(&list, events);
	fitting = cpmu_fit(list, &error);
	free(list);
	if (fitting < 0)
		die("%s", error.text);
	return (unsigned int)fitting > taken ? fitting - taken : 0;
}
