// SPDX-License-Identifier: MIT
#include "lookup.h"

#include <limits.h>
#include <string.h>

#include "../../include/uapi/custom_pmu.h"
#include "message.h"

#define MAX_SUGGESTIONS 3
#define UMASK_SHIFT 8

/* The nearest names so far, the best first. */
struct suggestions {
	struct cpmu_word typed;
	const char *names[MAX_SUGGESTIONS];
	unsigned int distances[MAX_SUGGESTIONS];
	int count;
};

static void consider(struct suggestions *best, const char *name)
{
	unsigned int limit = 1 + best->typed.length / 4;
	unsigned int distance = cpmu_word_distance(best->typed, name, limit);
	int place = 0;

	if (distance > limit) {
		if (best->typed.length < 3 ||
		    !cpmu_word_within(best->typed, name))
			return;
		/* After every likely slip, the shortest first. */
		distance = limit + strlen(name);
	}
	for (; place < best->count && best->distances[place] <= distance;
	     place++) {
		if (cpmu_word_is(cpmu_word(name), best->names[place]))
			return;
	}
	if (place == MAX_SUGGESTIONS)
		return;
	if (best->count < MAX_SUGGESTIONS)
		best->count++;
	for (int i = best->count - 1; i > place; i--) {
		best->names[i] = best->names[i - 1];
		best->distances[i] = best->distances[i - 1];
	}
	best->names[place] = name;
	best->distances[place] = distance;
}

static void suggest(const struct cpmu_machine *machine,
		    struct suggestions *best)
{
	struct cpmu_word rest = best->typed;
	bool prefixed = cpmu_word_strip(&rest, machine->zen ? "amd_" : "arm_");
	const struct cpmu_other_name *alias;
	const struct cpmu_entry *entry;

	for (entry = cpmu_entries; entry->name; entry++) {
		/* A generic name is worth offering even where it is lacking. */
		if (entry->vendor && !cpmu_entry_usable(machine, entry))
			continue;
		consider(best,
			 prefixed ? entry->name : cpmu_entry_short_name(entry));
		if (entry->other_name)
			consider(best, entry->other_name);
	}
	for (alias = cpmu_aliases; alias->name; alias++) {
		if (cpmu_alias_entry(machine, alias))
			consider(best, alias->name);
	}
}

static int fail_unknown(const struct cpmu_machine *machine,
			struct cpmu_word name, struct cpmu_error *error)
{
	struct suggestions best = { .typed = name };

	suggest(machine, &best);
	cpmu_set_error(error, CPMU_ERROR_UNKNOWN_EVENT, "unknown event '%.*s'",
		       CPMU_SHOW(name));
	for (int i = 0; i < best.count; i++) {
		const char *joint = i + 1 < best.count ? ", " : " or ";

		cpmu_explain(error, "%s'%s'", i ? joint : ": did you mean ",
			     best.names[i]);
	}
	cpmu_explain(error, best.count ? "?" : ": see 'cpmu list'");
	return CPMU_ERROR_UNKNOWN_EVENT;
}

static const char *why_lacking(const struct cpmu_machine *machine,
			       const struct cpmu_entry *entry)
{
	if (!entry->vendor)
		return CPMU_LACKING;
	if (entry->source == CPMU_SOURCE_ARM)
		return machine->zen ? "an Arm event, and this is an AMD CPU" :
				      CPMU_LACKING;
	if (!machine->zen)
		return "an AMD event, and this is an Arm CPU";
	return "the name belongs to another generation of Zen";
}

/* The part of "event.mask" after the dot, or NULL. */
static const char *mask_name(const struct cpmu_entry *entry)
{
	const char *dot = strchr(entry->name, '.');

	return dot ? dot + 1 : NULL;
}

int cpmu_lookup(const struct cpmu_machine *machine, struct cpmu_word name,
		const struct cpmu_entry **entry, const char **lacking,
		struct cpmu_error *error)
{
	const struct cpmu_other_name *alias;
	const struct cpmu_entry *row;

	*entry = NULL;
	*lacking = NULL;
	for (alias = cpmu_aliases; alias->name; alias++) {
		if (!cpmu_word_is(name, alias->name))
			continue;
		*entry = cpmu_alias_entry(machine, alias);
		*lacking = *entry ? NULL : CPMU_LACKING;
		return 0;
	}

	for (row = cpmu_entries; row->name; row++) {
		if (!cpmu_word_is(name, row->name) &&
		    !cpmu_word_is(name, cpmu_entry_short_name(row)) &&
		    !cpmu_word_is(name, row->other_name))
			continue;
		if (!cpmu_entry_usable(machine, row)) {
			*lacking = why_lacking(machine, row);
			continue;
		}
		*entry = row;
		*lacking = NULL;
		return 0;
	}
	return *lacking ? 0 : fail_unknown(machine, name, error);
}

static bool describes(const struct cpmu_machine *machine,
		      const struct cpmu_entry *entry, unsigned int event)
{
	return entry->source == CPMU_SOURCE_AMD && entry->vendor &&
	       cpmu_amd_event_number(entry->config) == event &&
	       cpmu_entry_usable(machine, entry);
}

static int umask_of(const struct cpmu_entry *entry)
{
	return (entry->config & CUSTOM_PMU_AMD_UMASK) >> UMASK_SHIFT;
}

/* Returns -1 if the mask does not belong to the event. */
static int find_mask(const struct cpmu_machine *machine, unsigned int event,
		     struct cpmu_word mask)
{
	const struct cpmu_entry *entry;
	uint64_t number;
	bool numeric = cpmu_word_number(mask, 10, &number);

	for (entry = cpmu_entries; entry->name; entry++) {
		if (!describes(machine, entry, event))
			continue;
		if (numeric)
			return number & ~entry->allowed ? -1 : (int)number;
		if (mask_name(entry) && (cpmu_word_is(mask, mask_name(entry)) ||
					 cpmu_word_is(mask, entry->other_name)))
			return umask_of(entry);
	}
	/* No table says which bits this event has. */
	return numeric && number <= UCHAR_MAX ? (int)number : -1;
}

static int fail_mask(const struct cpmu_machine *machine, unsigned int event,
		     struct cpmu_word mask, struct cpmu_error *error)
{
	const struct cpmu_entry *entry;
	int listed = 0;

	cpmu_set_error(error, CPMU_ERROR_INVALID,
		       "the mask '%.*s' does not belong to event 0x%03x",
		       CPMU_SHOW(mask), event);
	for (entry = cpmu_entries; entry->name; entry++) {
		if (!describes(machine, entry, event) || !mask_name(entry))
			continue;
		cpmu_explain(error, "%s%s (0x%02x)",
			     listed++ ? ", " : "; its masks are ",
			     entry->other_name ? entry->other_name :
						 mask_name(entry),
			     umask_of(entry));
	}
	if (!listed)
		cpmu_explain(error, ", which has no known masks on this CPU");
	return CPMU_ERROR_INVALID;
}

int cpmu_lookup_masks(const struct cpmu_machine *machine, uint64_t config,
		      struct cpmu_word masks, struct cpmu_error *error)
{
	unsigned int event = cpmu_amd_event_number(config);
	int umask = 0;

	do {
		struct cpmu_word mask = cpmu_word_split(&masks, '+');
		int bits = find_mask(machine, event, mask);

		if (bits < 0)
			return fail_mask(machine, event, mask, error);
		umask |= bits;
	} while (masks.length);
	return umask;
}
