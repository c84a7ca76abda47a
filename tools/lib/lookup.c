// SPDX-License-Identifier: MIT
#include "lookup.h"

#include <limits.h>
#include <string.h>

#include "../../include/uapi/custom_pmu.h"
#include "message.h"

#define MAX_SUGGESTIONS 3
#define UMASK_SHIFT 8

#define NO_EQUIVALENT "no event of this CPU is known to count that"
#define NO_TABLE "no table has this CPU's own events: give the event's number"

/* Bits of a unit mask that hold a number, and so cannot be added up */
static const struct mask_field {
	enum cpmu_amd_generation since;
	uint16_t first_event, last_event;
	uint8_t bits;
} mask_fields[] = { { CPMU_AMD_ZEN5, 0x003, 0x003, 0xe0 },
		    { CPMU_AMD_ZEN4, 0x00a, 0x00d, 0x0f },
		    { CPMU_AMD_ZEN4, 0x00a, 0x00d, 0xf0 },
		    { CPMU_AMD_ZEN6, 0x00f, 0x00f, 0x0f },
		    { CPMU_AMD_ZEN6, 0x00f, 0x00f, 0xf0 },
		    { CPMU_AMD_ZEN4, 0x1a0, 0x1a0, 0xff },
		    {} };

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
	for (entry = cpmu_generic_entries; machine->generic && entry->name;
	     entry++)
		consider(best, entry->name);
	for (alias = cpmu_aliases; alias->name; alias++) {
		if (cpmu_alias_entry(machine, alias))
			consider(best, alias->name);
	}
}

static int fail_unknown(const struct cpmu_machine *machine,
			struct cpmu_word name, struct cpmu_error *error)
{
	struct suggestions best = { .typed = name };

	if (error)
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

const char *cpmu_why_unadvertised(const struct cpmu_machine *machine)
{
	return machine->is_virtual && machine->kinds.count ?
		       "the hypervisor does not advertise the event" :
		       CPMU_LACKING;
}

static bool is_this_vendors(const struct cpmu_machine *machine,
			    const struct cpmu_entry *entry)
{
	return entry->source ==
	       (machine->zen ? CPMU_SOURCE_AMD : CPMU_SOURCE_ARM);
}

static bool has_masks_of(const struct cpmu_machine *machine, const char *name)
{
	size_t length = strlen(name);

	for (const struct cpmu_entry *row = cpmu_entries; row->name; row++) {
		if (!strncmp(row->name, name, length) &&
		    row->name[length] == '.' && cpmu_entry_usable(machine, row))
			return true;
	}
	return false;
}

static bool knows_every_core(const struct cpmu_machine *machine)
{
	for (unsigned int i = 0; i < machine->kinds.count; i++) {
		if (!cpmu_arm_model(machine->kinds.midr[i]))
			return false;
	}
	return machine->kinds.count;
}

/* Only PMCEID can say that a CPU lacks an event. A table may just not list it. */
static const char *why_lacking(const struct cpmu_machine *machine,
			       const struct cpmu_entry *entry)
{
	if (machine->generic)
		return NO_TABLE;
	if (!entry->vendor &&
	    (machine->zen || !is_this_vendors(machine, entry)))
		return NO_EQUIVALENT;
	if (!is_this_vendors(machine, entry))
		return machine->zen ? "an Arm event, and this is an AMD CPU" :
				      "an AMD event, and this is an Arm CPU";
	if (!machine->zen && !entry->models)
		return cpmu_why_unadvertised(machine);
	if (!machine->zen)
		return knows_every_core(machine) ?
			       "the name belongs to another Arm core" :
			       NO_TABLE;
	if (machine->zen == CPMU_AMD_LATER)
		return NO_TABLE;
	if (has_masks_of(machine, entry->name))
		return "on this CPU the name needs a mask, as in EVENT.MASK: see 'cpmu list'";
	return "the name belongs to another generation of Zen";
}

/* The part of "event.mask" after the dot, or NULL. */
static const char *mask_name(const struct cpmu_entry *entry)
{
	const char *dot = strchr(entry->name, '.');

	return dot ? dot + 1 : NULL;
}

/* Sets @entry, or @lacking, or for a name that no CPU has neither. */
static void find_entry(const struct cpmu_machine *machine,
		       struct cpmu_word name, const struct cpmu_entry **entry,
		       const char **lacking)
{
	const struct cpmu_entry *row, *nearest = NULL;

	for (row = cpmu_entries; row->name; row++) {
		if (!cpmu_word_is(name, row->name) &&
		    !cpmu_word_is(name, cpmu_entry_short_name(row)) &&
		    !cpmu_word_is(name, row->other_name))
			continue;
		if (cpmu_entry_usable(machine, row)) {
			*entry = row;
			return;
		}
		if (!nearest || is_this_vendors(machine, row))
			nearest = row;
	}
	if (nearest)
		*lacking = why_lacking(machine, nearest);
}

/* The meaning that @name has here, else its last, or NULL if it is no alias. */
static const struct cpmu_other_name *
find_alias(const struct cpmu_machine *machine, struct cpmu_word name,
	   const struct cpmu_entry **entry)
{
	const struct cpmu_other_name *alias, *found = NULL;

	*entry = NULL;
	for (alias = cpmu_aliases; alias->name && !*entry; alias++) {
		if (!cpmu_word_is(name, alias->name))
			continue;
		found = alias;
		*entry = cpmu_alias_entry(machine, alias);
	}
	return found;
}

int cpmu_lookup(const struct cpmu_machine *machine, struct cpmu_word name,
		const struct cpmu_entry **entry, const char **lacking,
		struct cpmu_error *error)
{
	*lacking = NULL;
	*entry = machine->generic ? cpmu_generic_entry(name) : NULL;
	if (*entry)
		return 0;
	if (!find_alias(machine, name, entry))
		find_entry(machine, name, entry, lacking);
	else if (!*entry)
		*lacking = NO_EQUIVALENT;
	return *entry || *lacking ? 0 : fail_unknown(machine, name, error);
}

const char *cpmu_lookup_note(const struct cpmu_machine *machine,
			     struct cpmu_word name)
{
	const struct cpmu_entry *entry;
	const struct cpmu_other_name *alias = find_alias(machine, name, &entry);

	return entry ? alias->note : NULL;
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

static bool clash(const struct cpmu_machine *machine, unsigned int event,
		  int one, int other)
{
	for (const struct mask_field *field = mask_fields; field->bits;
	     field++) {
		if (machine->zen >= field->since &&
		    event >= field->first_event && event <= field->last_event &&
		    one & field->bits && other & field->bits &&
		    (one ^ other) & field->bits)
			return true;
	}
	return false;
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
		if (clash(machine, event, umask, bits))
			return cpmu_fail(
				error, CPMU_ERROR_INVALID,
				"on event 0x%03x the mask '%.*s' is a choice, and cannot be added to those before it: count them as two events",
				event, CPMU_SHOW(mask));
		umask |= bits;
	} while (masks.length);
	return umask;
}
