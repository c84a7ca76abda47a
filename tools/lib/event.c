// SPDX-License-Identifier: MIT
#include "event.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../driver/events/arm/table.h"
#include "../../include/uapi/custom_pmu.h"
#include "lookup.h"
#include "message.h"

enum field {
	FIELD_CONFIG,
	FIELD_EVENT,
	FIELD_KINDS,
	FIELD_UMASK,
	FIELD_CMASK,
	FIELD_EDGE,
	FIELD_INV,
	FIELD_USR,
	FIELD_OS,
	FIELD_NAME,
	NR_FIELDS,
};

static const struct field_info {
	const char *name, *hwpmc_name;
	uint64_t amd, arm; /* its bits in config */
	bool flag; /* it needs no value */
} fields[NR_FIELDS] = {
	[FIELD_CONFIG] = { "config", .amd = UINT64_MAX,
			   .arm = CUSTOM_PMU_ARM_EVENT | CUSTOM_PMU_ARM_KINDS },
	[FIELD_EVENT] = { "event",
			  .amd = CUSTOM_PMU_AMD_EVENT_LOW |
				 CUSTOM_PMU_AMD_EVENT_HIGH,
			  .arm = CUSTOM_PMU_ARM_EVENT },
	[FIELD_KINDS] = { "kinds", .arm = CUSTOM_PMU_ARM_KINDS },
	[FIELD_UMASK] = { "umask", "mask", .amd = CUSTOM_PMU_AMD_UMASK },
	[FIELD_CMASK] = { "cmask", "count", .amd = CUSTOM_PMU_AMD_CMASK },
	[FIELD_EDGE] = { "edge", .amd = CUSTOM_PMU_AMD_EDGE, .flag = true },
	[FIELD_INV] = { "inv", .amd = CUSTOM_PMU_AMD_INV, .flag = true },
	[FIELD_USR] = { "usr", .flag = true },
	[FIELD_OS] = { "os", .flag = true },
	[FIELD_NAME] = { "name" },
};

struct resolver {
	const struct cpmu_machine *machine;
	const struct cpmu_spelling *spelling;
	struct cpmu_event *event;
	struct cpmu_error *error;
	struct cpmu_word name; /* with no text for a raw event */
	const struct cpmu_entry *entry;
	const struct cpmu_term *given[NR_FIELDS];
};

#define fail_in(resolver, format, ...)                                         \
	cpmu_fail((resolver)->error, CPMU_ERROR_INVALID, "in '%.*s': " format, \
		  CPMU_SHOW((resolver)->spelling->whole), ##__VA_ARGS__)

static int find_field(struct cpmu_word key)
{
	for (int i = 0; i < NR_FIELDS; i++) {
		if (cpmu_word_is(key, fields[i].name) ||
		    cpmu_word_is(key, fields[i].hwpmc_name))
			return i;
	}
	return -1;
}

static int sort_term(struct resolver *resolver, const struct cpmu_term *term)
{
	int field = find_field(term->key);

	if (field < 0 && !term->value.text && !resolver->name.text) {
		resolver->name = term->key;
		return 0;
	}
	if (field < 0)
		return fail_in(
			resolver,
			"unknown term '%.*s'; the terms are event=, config=, name=, usr and os%s",
			CPMU_SHOW(term->key),
			resolver->machine->zen ?
				", umask= or mask=, cmask= or count=, edge and inv" :
				", and kinds=");
	if (resolver->given[field])
		return fail_in(resolver, "'%s' is given twice",
			       fields[field].name);
	if (term->value.text ? !term->value.length : !fields[field].flag)
		return fail_in(resolver, "'%.*s' needs a value",
			       CPMU_SHOW(term->key));
	if (term->value.text && (field == FIELD_USR || field == FIELD_OS))
		return fail_in(resolver, "'%s' takes no value",
			       fields[field].name);
	resolver->given[field] = term;
	return 0;
}

static bool names_kernel_pmu(const struct cpmu_spelling *spelling)
{
	struct cpmu_word head = spelling->head;

	return spelling->has_slashes &&
	       (cpmu_word_is(head, "cpu") || cpmu_word_strip(&head, "armv"));
}

static int resolve_name(struct resolver *resolver)
{
	struct cpmu_event *event = resolver->event;
	struct cpmu_word digits = resolver->name;
	bool numbered = resolver->given[FIELD_EVENT] ||
			resolver->given[FIELD_CONFIG];

	if (!resolver->name.text)
		return numbered ? 0 :
				  fail_in(resolver, "no name and no event=");

	if (!cpmu_word_strip(&digits, "r") ||
	    !cpmu_word_number(digits, 16, &event->config)) {
		int ret = cpmu_lookup(resolver->machine, resolver->name,
				      &resolver->entry, &event->absent,
				      resolver->error);

		if (ret && find_field(resolver->name) >= 0)
			return fail_in(
				resolver,
				"a term goes between slashes, as in NAME/edge,usr/");
		if (ret)
			return ret;
		event->config = resolver->entry ?
					cpmu_entry_config(resolver->machine,
							  resolver->entry) :
					0;
		event->software = resolver->entry &&
				  resolver->entry->source ==
					  CPMU_SOURCE_SOFTWARE;
	}
	return numbered ? fail_in(resolver, "both a name and a number") : 0;
}

bool cpmu_deposit(uint64_t *config, uint64_t bits, uint64_t value)
{
	*config &= ~bits;
	for (; bits; bits &= bits - 1, value >>= 1) {
		if (value & 1)
			*config |= bits & -bits;
	}
	return !value;
}

static int set_field(struct resolver *resolver, enum field field)
{
	const struct cpmu_machine *machine = resolver->machine;
	const struct cpmu_term *term = resolver->given[field];
	uint64_t bits = machine->zen ? fields[field].amd : fields[field].arm;
	uint64_t *config = &resolver->event->config;
	uint64_t value = 1;
	bool valid = true;

	if (!bits || resolver->event->software)
		return fail_in(resolver, "only %s's events take '%.*s'",
			       fields[field].amd ? "AMD" : "Arm",
			       CPMU_SHOW(term->key));

	/* A raw event's umask= is the way to bits that no table knows. */
	if (field == FIELD_UMASK &&
	    (resolver->entry || cpmu_word_is(term->key, "mask"))) {
		int umask = cpmu_lookup_masks(machine, *config, term->value,
					      resolver->error);

		if (umask < 0)
			return umask;
		value = umask;
	} else if (term->value.text) {
		valid = cpmu_word_number(term->value, 10, &value);
	}
	if (!valid || !cpmu_deposit(config, bits, value))
		return fail_in(resolver,
			       "'%.*s' takes a number from 0 to 0x%" PRIx64
			       ", not '%.*s'",
			       CPMU_SHOW(term->key),
			       UINT64_MAX >> (64 - __builtin_popcountll(bits)),
			       CPMU_SHOW(term->value));
	return 0;
}

static int check_config(struct resolver *resolver)
{
	uint64_t config = resolver->event->config;

	if (resolver->machine->zen) {
		if (cpmu_amd_check(config))
			return fail_in(
				resolver,
				"reserved bits are set, or it is Merge (0xfff), which counts nothing by itself");
	} else if (config & ~(CUSTOM_PMU_ARM_EVENT | CUSTOM_PMU_ARM_KINDS) ||
		   !cpmu_arm_kinds_valid(&resolver->machine->kinds, config)) {
		return fail_in(
			resolver,
			"Arm's event numbers end at 0xffff, and kinds= is for a core's own events where cores differ");
	} else if (config == CPMU_ARM_CHAIN) {
		return fail_in(resolver,
			       "CHAIN (0x1e) counts nothing by itself");
	}
	return 0;
}

int cpmu_event_resolve(const struct cpmu_machine *machine,
		       const struct cpmu_spelling *spelling,
		       struct cpmu_event *event, struct cpmu_error *error)
{
	struct resolver resolver = { .machine = machine,
				     .spelling = spelling,
				     .event = event,
				     .error = error };
	int ret = 0;

	if (names_kernel_pmu(spelling))
		return fail_in(
			&resolver,
			"'%.*s' is the kernel's PMU; write custom_pmu in its place",
			CPMU_SHOW(spelling->head));
	if (!cpmu_word_is(spelling->head, CUSTOM_PMU_NAME))
		resolver.name = spelling->head;
	for (size_t i = 0; i < spelling->nr_terms && !ret; i++)
		ret = sort_term(&resolver, &spelling->terms[i]);
	if (!ret)
		ret = resolve_name(&resolver);
	if (ret)
		return ret;

	if (resolver.given[FIELD_NAME])
		event->label = resolver.given[FIELD_NAME]->value;
	if (resolver.given[FIELD_USR])
		event->modifiers |= CPMU_USER;
	if (resolver.given[FIELD_OS])
		event->modifiers |= CPMU_KERNEL;
	if (event->absent) {
		event->absent_status = CPMU_NOT_SUPPORTED;
		return 0;
	}

	for (int field = 0; field <= FIELD_INV && !ret; field++) {
		if (resolver.given[field])
			ret = set_field(&resolver, field);
	}
	if (ret)
		return ret;
	event->note = cpmu_event_note(machine, resolver.entry, event->config);
	if (!event->note && resolver.entry && !resolver.given[FIELD_UMASK])
		event->note = cpmu_lookup_note(machine, resolver.name);
	return event->software ? 0 : check_config(&resolver);
}

bool cpmu_event_rename(struct cpmu_event *event, struct cpmu_word letters)
{
	bool bare = !strpbrk(event->name, ":/");
	char *name;

	if (asprintf(&name, "%s%s%.*s", event->name, bare ? ":" : "",
		     (int)letters.length, letters.text) < 0)
		return false;
	free(event->name);
	event->name = name;
	return true;
}

bool cpmu_event_is_clock(const struct cpmu_event *event)
{
	return event->software && (event->config == PERF_COUNT_SW_TASK_CLOCK ||
				   event->config == PERF_COUNT_SW_CPU_CLOCK);
}

bool cpmu_event_needs_kernel(const struct cpmu_event *event)
{
	return event->software &&
	       (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		event->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

bool cpmu_event_always_rises(const struct cpmu_machine *machine,
			     const struct cpmu_event *event)
{
	if (event->software || event->modifiers & (CPMU_MODES | CPMU_SIDES))
		return false;
	if (machine->zen)
		return event->config == CPMU_AMD_CYCLES ||
		       event->config == CPMU_AMD_INSTRUCTIONS;
	return event->config == CPMU_ARM_CPU_CYCLES ||
	       event->config == CPMU_ARM_INST_RETIRED;
}

bool cpmu_event_takes_pair(const struct cpmu_machine *machine,
			   const struct cpmu_event *event)
{
	return machine->zen && !event->software && !event->absent &&
	       cpmu_amd_kind(event->config) == CPMU_KIND_PAIR;
}

const char *cpmu_event_why_refused(const struct cpmu_machine *machine,
				   const struct cpmu_event *event)
{
	if (cpmu_event_takes_pair(machine, event))
		return "it needs a pair of counters, and the four legacy ones make none";
	if (!machine->zen && event->config & CUSTOM_PMU_ARM_KINDS)
		return "this CPU may lack the event";
	return cpmu_why_unadvertised(machine);
}
