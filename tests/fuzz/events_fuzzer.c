// SPDX-License-Identifier: GPL-2.0-only
/* libFuzzer's entry to the event-string parser. The first byte picks the CPU. */
#include <assert.h>
#include <stdlib.h>

#include "tests/unit/machines.h"
#include "tools/lib/parse.h"

static void check_events(const struct cpmu_machine *machine,
			 const struct cpmu_event_list *list)
{
	assert(list->count >= 1 && list->count <= CPMU_MAX_EVENTS);
	for (size_t i = 0; i < list->count; i++) {
		const struct cpmu_event *event = &list->events[i];

		assert(*event->name);
		assert(i ? event->group - event[-1].group <= 1 : !event->group);
		if (event->software)
			continue;
		/* The library takes the driver's EINVAL to mean a full group. */
		assert(machine->zen ?
			       !cpmu_amd_check(event->config) :
			       event->config <= 0xffffff &&
				       cpmu_arm_kinds_valid(&machine->kinds,
							    event->config));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct cpmu_machine *machine;
	struct cpmu_error error = {};
	struct cpmu_event_list list;
	char *text;
	int ret;

	if (!size)
		return 0;
	machine = &machines[data[0] % NR_MACHINES];
	text = strndup((const char *)data + 1, size - 1);
	ret = cpmu_parse(machine, text, &list, &error);
	free(text);
	if (ret)
		assert(ret == error.code && *error.text && !list.count);
	else
		check_events(machine, &list);
	cpmu_event_list_free(&list);
	return 0;
}
