// SPDX-License-Identifier: MIT
#include "batch_room.h"

#include <stdlib.h>

#include "../../driver/events/arm/table.h"
#include "message.h"

struct cpmu_event cpmu_user_instructions(const struct cpmu_machine *machine)
{
	struct cpmu_event event = {
		.name = "instructions:u",
		.typed = cpmu_word("instructions"),
		.type = PERF_TYPE_RAW,
		.config = machine->zen ? CPMU_AMD_INSTRUCTIONS :
					 CPMU_ARM_INST_RETIRED,
		.modifiers = CPMU_USER,
	};

	if (machine->generic) {
		event.type = PERF_TYPE_HARDWARE;
		event.config = PERF_COUNT_HW_INSTRUCTIONS;
	}
	return event;
}

bool cpmu_event_takes_counter(const struct cpmu_event *event)
{
	return !event->software && !event->absent;
}

bool cpmu_some_cores_lack(const struct cpmu_set *set,
			  const struct cpmu_event *event)
{
	cpu_set_t cpus = cpmu_event_lacking(&set->cores, event);

	return CPU_COUNT(&cpus);
}

unsigned int cpmu_room_taken(void)
{
	struct cpmu_machine machine;
	struct cpmu_census census;
	struct cpmu_holders on;
	struct cpmu_cores cores;

	/* On the kernel's PMU, a trial finds out by itself. */
	if (cpmu_machine_load(&machine, NULL) ||
	    machine.provider != CPMU_BY_MODULE)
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

/* Opens them as one group, with a stand-in for each counter that is taken. */
static int try_group(const struct cpmu_room *room, const size_t *events,
		     size_t count, struct cpmu_error *error)
{
	struct cpmu_event *members = calloc(count + room->taken,
					    sizeof(*members));
	struct cpmu_request request = cpmu_set_request(room->set, 0, 0);
	struct cpmu_group group;
	int ret;

	if (!members)
		return cpmu_fail_memory(error);
	for (size_t i = 0; i < count; i++) {
		if (cpmu_event_takes_counter(&room->events[events[i]]))
			members[request.count++] = room->events[events[i]];
	}
	for (unsigned int i = 0; i < room->taken; i++)
		members[request.count++] =
			cpmu_user_instructions(request.machine);
	request.events = members;
	request.flags = CPMU_UNROTATED;
	request.trial = true;

	ret = cpmu_group_open(&group, &request, error);
	cpmu_group_close(&group);
	free(members);
	return ret == CPMU_ERROR_TOO_MANY ? 0 : ret ?: 1;
}

int cpmu_room_fits(const void *data, const size_t *events, size_t count,
		   struct cpmu_error *error)
{
	const struct cpmu_room *room = data;
	size_t present = 0, on_counters = 0;
	bool lacked = false;

	for (size_t i = 0; i < count; i++) {
		const struct cpmu_event *event = &room->events[events[i]];

		present += !event->absent;
		on_counters += cpmu_event_takes_counter(event);
		lacked |= room->on_every_core &&
			  cpmu_some_cores_lack(room->set, event);
	}
	if (room->most && present > room->most)
		return 0;
	/* No batch is smaller. If it has no room, counting it will say why. */
	if (on_counters <= 1)
		return 1;
	return lacked ? 0 : try_group(room, events, count, error);
}
