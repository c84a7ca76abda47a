// SPDX-License-Identifier: MIT
/* What this machine offers: its events, and room for them. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../include/uapi/custom_pmu.h"
#include "batch_room.h"
#include "catalog.h"
#include "description.h"
#include "message.h"
#include "refusal.h"
#include "set.h"

/* More than any core has */
#define MOST_COUNTERS 33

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
		.type = cpmu_entry_type(entry),
		.config = config,
		.encoding = event->encoding,
		.description = event->description,
		.hwpmc_name = entry->vendor && !alias ? entry->other_name :
							NULL,
		.note = cpmu_event_note(&description->machine, entry, config),
	};
	if (event->info.type == PERF_TYPE_RAW)
		event->info.type = description->machine.type;
	if (alias && !event->info.note)
		event->info.note = alias->note;
	cpmu_entry_describe(entry, event->description,
			    sizeof(event->description));
	encode(entry->source, config, event->encoding, sizeof(event->encoding));
	if (entry->source == CPMU_SOURCE_ARM)
		note_lack(event, &description->cores);
	description->pointers[index] = &event->info;
}

/* Only the kernel knows which it can encode. If we may not ask, it may. */
static bool is_offered(const struct cpmu_machine *machine,
		       const struct cpmu_entry *entry)
{
	struct perf_event_attr attr = { .type = cpmu_entry_type(entry),
					.config = entry->config,
					.disabled = 1,
					.exclude_kernel = 1,
					.exclude_guest = 1 };
	int fd;

	if (!machine->generic || machine->provider == CPMU_BY_SOFTWARE)
		return !machine->generic;
	fd = cpmu_perf_open(&attr, 0, -1, -1, 0);
	if (fd < 0)
		return errno == EACCES || errno == EPERM;
	close(fd);
	return true;
}

static void add_events(struct description *description)
{
	const struct cpmu_machine *machine = &description->machine;
	const struct cpmu_other_name *alias;
	const struct cpmu_entry *entry;
	const char *added = "";

	for (entry = cpmu_generic_entries; machine->generic && entry->name;
	     entry++) {
		if (is_offered(machine, entry))
			add(description, entry, NULL);
	}
	for (entry = cpmu_entries; entry->name; entry++) {
		if (cpmu_entry_native(machine, entry))
			add(description, entry, NULL);
	}
	for (alias = cpmu_aliases; alias->name; alias++) {
		entry = cpmu_alias_entry(machine, alias);
		if (!entry || !strcmp(alias->name, added) ||
		    !is_offered(machine, entry))
			continue;
		add(description, entry, alias);
		added = alias->name;
	}
}

/* How many programmable counters the kernel's PMU has, or with @flags has free */
static int count_counters(unsigned int flags, struct cpmu_error *error)
{
	struct cpmu_set *set = cpmu_create("branch-misses:u", CPMU_KERNEL_PMU,
					   error);
	struct cpmu_event events[MOST_COUNTERS];
	struct cpmu_error refusal;
	struct cpmu_request request;
	struct cpmu_group group;
	int ret;

	if (!set)
		return error->code;
	/* Intel has a fixed counter for instructions, and Arm may have little else. */
	for (size_t i = 0; i < MOST_COUNTERS; i++)
		events[i] = set->machine.generic ?
				    *set->list.events :
				    cpmu_user_instructions(&set->machine);
	request = cpmu_set_request(set, 0, MOST_COUNTERS);
	request.events = events;
	request.flags = flags;
	request.trial = true;
	ret = cpmu_group_open(&group, &request, &refusal);
	if (!ret || ret == CPMU_ERROR_TOO_MANY)
		ret = ret ? (int)group.fitted : group.nr_fds;
	else
		*error = refusal;
	cpmu_group_close(&group);
	cpmu_close(set);
	return ret;
}

static const char *backend_of(const struct cpmu_machine *machine)
{
	if (machine->generic)
		return "generic";
	return machine->zen ? "amd" : "arm";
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
	struct cpmu_error ignored;
	size_t most = 1;

	if (cpmu_machine_load(&machine, error))
		return NULL;
	if (machine.provider == CPMU_BY_KERNEL) {
		int counters = count_counters(0, &ignored);

		machine.counters = counters > 0 ? counters : 0;
	}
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
		.pmu = description->machine.pmu,
		.backend = backend_of(&machine),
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
	request.trial = true;
	ret = cpmu_group_open(&group, &request, failure);
	if (!ret || ret == CPMU_ERROR_TOO_MANY)
		ret = (int)(ret ? group.fitted : request.count);
	cpmu_group_close(&group);
	cpmu_close(set);
	return ret;
}

static int kernels_capacity(const struct cpmu_machine *machine, char *text,
			    size_t size, struct cpmu_error *error)
{
	int free = count_counters(CPMU_UNROTATED, error);

	if (free < 0)
		return free;
	cpmu_append(text, size, "the kernel's PMU has %d free", free);
	if (cpmu_watchdog_has_counter(machine))
		cpmu_append(text, size, "; " CPMU_WATCHDOG_HOLDS);
	return free;
}

int cpmu_capacity(char *text, size_t size, struct cpmu_error *error)
{
	struct cpmu_error ours;
	struct cpmu_error *failure = error ? error : &ours;
	/* The driver finds its capacity when an event opens. */
	struct cpmu_set *set = cpmu_open("cycles:u,instructions:u", failure);
	char unwanted[1];
	int capacity;

	if (!set)
		return failure->code;
	if (!size) {
		text = unwanted;
		size = sizeof(unwanted);
	}
	*text = '\0';
	if (set->machine.provider == CPMU_BY_MODULE)
		capacity = (int)cpmu_shares_describe(&set->machine, text, size);
	else
		capacity = kernels_capacity(&set->machine, text, size, failure);
	cpmu_close(set);
	return capacity;
}
