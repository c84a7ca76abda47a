// SPDX-License-Identifier: MIT
/* What this machine offers: its events, and room for them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../include/uapi/custom_pmu.h"
#include "catalog.h"
#include "description.h"
#include "message.h"
#include "refusal.h"
#include "set.h"

struct listed_event {
	struct cpmu_event_info info;
	char encoding[32];
	char description[CPMU_DESCRIPTION_SIZE];
	char note[192];
};

struct description {
	struct cpmu_machine_info info; /* first, for cpmu_free_description() */
	struct cpmu_machine machine;
	struct cpmu_cores cores;
	const struct cpmu_event_info **pointers;
	struct listed_event events[];
};

static void encode(enum cpmu_source source, uint64_t config, char *text,
		   size_t size)
{
	uint64_t umask = (config & CUSTOM_PMU_AMD_UMASK) >> 8;
	uint64_t kinds = config >> CPMU_ARM_KINDS_SHIFT;

	if (source == CPMU_SOURCE_ARM) {
		cpmu_append(text, size, "event=0x%llx",
			    config & CUSTOM_PMU_ARM_EVENT);
		if (kinds)
			cpmu_append(text, size, ",kinds=0x%" PRIx64, kinds);
	} else if (source == CPMU_SOURCE_AMD) {
		cpmu_append(text, size, "event=0x%x",
			    cpmu_amd_event_number(config));
		if (umask)
			cpmu_append(text, size, ",umask=0x%" PRIx64, umask);
	}
}

static void note_lack(struct listed_event *event,
		      const struct cpmu_cores *cores)
{
	cpu_set_t cpus = cpmu_cores_lacking(cores, event->info.config);

	if (!CPU_COUNT(&cpus))
		return;
	if (event->info.note)
		cpmu_append(event->note, sizeof(event->note), "%s; ",
			    event->info.note);
	cpmu_describe_lack(&cpus, event->info.config, event->note,
			   sizeof(event->note));
	event->info.note = event->note;
}

static const char *kind_of(const struct cpmu_entry *entry)
{
	if (entry->source == CPMU_SOURCE_SOFTWARE)
		return "software";
	return entry->vendor ? "vendor" : "generic";
}

/* Under its own name if @alias is NULL. */
static void add(struct description *description, const struct cpmu_entry *entry,
		const struct cpmu_other_name *alias)
{
	uint64_t config = cpmu_entry_config(&description->machine, entry);
	size_t index = description->info.nr_events++;
	struct listed_event *event = &description->events[index];

	event->info = (struct cpmu_event_info){
		.name = alias ? alias->name : entry->name,
		.kind = alias ? "alias" : kind_of(entry),
		.config = config,
		.encoding = event->encoding,
		.description = event->description,
		.hwpmc_name = entry->vendor && !alias ? entry->other_name :
							NULL,
		.note = cpmu_event_note(&description->machine, entry, config),
	};
	if (alias && !event->info.note)
		event->info.note = alias->note;
	cpmu_entry_describe(entry, event->description,
			    sizeof(event->description));
	encode(entry->source, config, event->encoding, sizeof(event->encoding));
	if (entry->source == CPMU_SOURCE_ARM)
		note_lack(event, &description->cores);
	description->pointers[index] = &event->info;
}

static void add_events(struct description *description)
{
	const struct cpmu_machine *machine = &description->machine;
	const struct cpmu_other_name *alias;
	const struct cpmu_entry *entry;
	const char *added = "";

	for (entry = cpmu_entries; entry->name; entry++) {
		if (cpmu_entry_native(machine, entry))
			add(description, entry, NULL);
	}
	for (alias = cpmu_aliases; alias->name; alias++) {
		entry = cpmu_alias_entry(machine, alias);
		if (!entry || !strcmp(alias->name, added))
			continue;
		add(description, entry, alias);
		added = alias->name;
	}
}

const struct cpmu_machine_info *cpmu_describe(struct cpmu_error *error)
{
	static const char *const branches[] = {
		[CPMU_BRANCHES_NONE] = "none",
		[CPMU_BRANCHES_TAKEN] = "taken",
		[CPMU_BRANCHES_ALL] = "all",
	};
	const struct cpmu_event_info **pointers;
	struct description *description;
	struct cpmu_machine machine;
	size_t most = 1;

	if (cpmu_machine_load(&machine, error))
		return NULL;
	for (size_t i = 0; cpmu_entries[i].name; i++)
		most++;
	for (size_t i = 0; cpmu_aliases[i].name; i++)
		most++;
	description = calloc(1, sizeof(*description) +
					most * sizeof(*description->events));
	pointers = calloc(most, sizeof(void *));
	if (!description || !pointers) {
		free(description);
		free(pointers);
		(void)cpmu_fail_memory(error);
		return NULL;
	}

	description->machine = machine;
	description->pointers = pointers;
	description->info = (struct cpmu_machine_info){
		.backend = machine.zen ? "amd" : "arm",
		.model = description->machine.model,
		.branches = branches[machine.branches],
		.type = machine.type,
		.counters = machine.counters,
		.counter_width = machine.counter_width,
		.events = pointers,
	};
	cpmu_cores_load(&description->cores, &machine);
	add_events(description);
	return &description->info;
}

void cpmu_free_description(const struct cpmu_machine_info *info)
{
	struct description *description = (struct description *)info;

	if (description)
		free(description->pointers);
	free(description);
}

int cpmu_fit(const char *events, struct cpmu_error *error)
{
	struct cpmu_error ours;
	struct cpmu_error *failure = error ? error : &ours;
	struct cpmu_set *set = cpmu_create(events, CPMU_UNROTATED, failure);
	struct cpmu_request request;
	struct cpmu_group group;
	int ret;

	if (!set)
		return failure->code;
	request = cpmu_set_request(set, 0, set->list.count);
	ret = cpmu_group_open(&group, &request, failure);
	if (!ret || ret == CPMU_ERROR_TOO_MANY)
		ret = (int)(ret ? group.fitted : request.count);
	cpmu_group_close(&group);
	cpmu_close(set);
	return ret;
}

int cpmu_capacity(char *text, size_t size, struct cpmu_error *error)
{
	struct cpmu_error ours;
	struct cpmu_error *failure = error ? error : &ours;
	/* The driver finds its capacity when an event opens. */
	struct cpmu_set *set = cpmu_open("cycles:u,instructions:u", failure);
	char unwanted[1];
	unsigned int capacity;

	if (!set)
		return failure->code;
	if (!size) {
		text = unwanted;
		size = sizeof(unwanted);
	}
	*text = '\0';
	capacity = cpmu_shares_describe(&set->machine, text, size);
	cpmu_close(set);
	return (int)capacity;
}
