// SPDX-License-Identifier: GPL-2.0-only
#include "room.h"

#include <stdlib.h>
#include <unistd.h>

#include "../lib/batch_room.h"
#include "util.h"

/* A BPF map lets go of its events only after an RCU grace period. */
#define GRACE_US 100000

unsigned int room_taken_for_long(void)
{
	if (!cpmu_room_taken())
		return 0;
	usleep(GRACE_US);
	return cpmu_room_taken();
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
