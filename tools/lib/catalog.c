// SPDX-License-Identifier: MIT
#include "catalog.h"

#include <linux/perf_event.h>
#include <string.h>

#include "../../driver/events/amd/table.h"
#include "../../driver/events/arm/table.h"
#include "../../include/uapi/custom_pmu.h"

#define AMD_GENERIC(text, from, to, event, umask, about) \
	{ .name = (text),                                \
	  .description = (about),                        \
	  .config = CPMU_AMD_CONFIG(event, umask),       \
	  .source = CPMU_SOURCE_AMD,                     \
	  .first = (from),                               \
	  .last = (to) },

#define AMD_EVENT(text, event, umask, masks, caveats, hwpmc, about) \
	{ .name = CPMU_AMD_PREFIX text,                             \
	  .other_name = (hwpmc),                                    \
	  .description = (about),                                   \
	  .config = CPMU_AMD_CONFIG(event, umask),                  \
	  .source = CPMU_SOURCE_AMD,                                \
	  .vendor = true,                                           \
	  .first = GENERATION,                                      \
	  .last = GENERATION,                                       \
	  .allowed = (masks),                                       \
	  .flags = (caveats) },

#define ARM_GENERIC(text, event, about) \
	{ .name = (text),               \
	  .description = (about),       \
	  .config = (event),            \
	  .source = CPMU_SOURCE_ARM },

#define ARM_EVENT(text, event, about)   \
	{ .name = CPMU_ARM_PREFIX text, \
	  .description = (about),       \
	  .config = (event),            \
	  .source = CPMU_SOURCE_ARM,    \
	  .vendor = true },

#define SOFTWARE(text, other, event, about) \
	{ .name = (text),                   \
	  .other_name = (other),            \
	  .description = (about),           \
	  .config = PERF_COUNT_SW_##event,  \
	  .source = CPMU_SOURCE_SOFTWARE },

#define ALIAS(name, amd, arm) { name, amd, arm },

/* Zen 2 comes before Zen 1, so that its own meaning of a name wins. */
const struct cpmu_entry cpmu_entries[] = {
#include "../../driver/events/amd/generic.def"
#include "../../driver/events/arm/generic.def"
#include "software.def"
#define GENERATION CPMU_AMD_ZEN2
#include "../../driver/events/amd/zen2.def"
#undef GENERATION
#define GENERATION CPMU_AMD_ZEN1
#include "../../driver/events/amd/zen1.def"
#include "../../driver/events/arm/common.def"
	{}
};

const struct cpmu_other_name cpmu_aliases[] = {
#include "aliases.def"
	{}
};

_Static_assert(sizeof(CPMU_AMD_PREFIX) == sizeof(CPMU_ARM_PREFIX),
	       "the prefixes are of one length");

const char *cpmu_entry_short_name(const struct cpmu_entry *entry)
{
	return entry->vendor ? entry->name + strlen(CPMU_AMD_PREFIX) :
			       entry->name;
}

static bool is_taken_branches(const struct cpmu_entry *entry)
{
	return entry->source == CPMU_SOURCE_ARM && !entry->vendor &&
	       entry->config == CPMU_ARM_PC_WRITE_RETIRED;
}

bool cpmu_entry_native(const struct cpmu_machine *machine,
		       const struct cpmu_entry *entry)
{
	if (entry->source == CPMU_SOURCE_SOFTWARE)
		return true;
	if (entry->source == CPMU_SOURCE_AMD)
		return machine->zen >= entry->first &&
		       machine->zen <= entry->last;
	if (machine->zen)
		return false;
	if (is_taken_branches(entry))
		return machine->branches == CPMU_BRANCHES_TAKEN;
	if (!entry->vendor && entry->config == CPMU_ARM_BR_RETIRED)
		return machine->branches == CPMU_BRANCHES_ALL;
	return machine->lists(entry->name);
}

bool cpmu_entry_usable(const struct cpmu_machine *machine,
		       const struct cpmu_entry *entry)
{
	return cpmu_entry_native(machine, entry) ||
	       (machine->zen == CPMU_AMD_ZEN2 && entry->other_name &&
		!(entry->flags & CPMU_AMD_ZEN1_ONLY));
}

const struct cpmu_entry *cpmu_alias_entry(const struct cpmu_machine *machine,
					  const struct cpmu_other_name *alias)
{
	const char *name = machine->zen ? alias->amd : alias->arm;
	const struct cpmu_entry *entry;

	for (entry = cpmu_entries; name && entry->name; entry++) {
		if (!strcmp(entry->name, name) &&
		    cpmu_entry_usable(machine, entry))
			return entry;
	}
	return NULL;
}

unsigned int cpmu_amd_event_number(uint64_t config)
{
	return (config & CUSTOM_PMU_AMD_EVENT_LOW) |
	       (config & CUSTOM_PMU_AMD_EVENT_HIGH) >> 24;
}

/* By number, so that raw events are caught too. */
static bool miscounts(const struct cpmu_machine *machine, uint64_t config)
{
	const struct cpmu_entry *entry;

	for (entry = cpmu_entries; entry->name; entry++) {
		if (entry->flags & CPMU_AMD_MISCOUNTS &&
		    cpmu_entry_native(machine, entry) &&
		    cpmu_amd_event_number(entry->config) ==
			    cpmu_amd_event_number(config))
			return true;
	}
	return false;
}

const char *cpmu_event_note(const struct cpmu_machine *machine,
			    const struct cpmu_entry *entry, uint64_t config)
{
	if (entry && entry->source == CPMU_SOURCE_SOFTWARE)
		return NULL;
	if (miscounts(machine, config))
		return "warning: Family 17h is known to miscount events 0x080 and 0x081";
	if (entry && entry->flags & CPMU_AMD_UNCONFIRMED)
		return "unconfirmed: only FreeBSD's hwpmc lists this event";
	if (entry && is_taken_branches(entry))
		return "this CPU counts taken branches only";
	return NULL;
}
