// SPDX-License-Identifier: MIT
#include "event.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../driver/events/arm/table.h"
#include "../../include/uapi/custom_pmu.h"
#include "lookup.h"
#include "message.h"
#include "sysfs_event.h"

/* Guides print whole selectors. perf_event_attr has its own words for these bits. */
#define AMD_MODE_BITS (CPMU_AMD_CTL_USR | CPMU_AMD_CTL_OS)
#define AMD_IGNORED_BITS (AMD_MODE_BITS | CPMU_AMD_CTL_INT | CPMU_AMD_CTL_EN)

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

static bool is_raw(struct cpmu_word name, uint64_t *config)
{
	return cpmu_word_strip(&name, "r") &&
	       cpmu_word_number(name, 16, config);
}

bool cpmu_is_event_name(const struct cpmu_machine *machine,
			struct cpmu_word name)
{
	const struct cpmu_entry *entry;
	const char *lacking;
	uint64_t config;

	return is_raw(name, &config) ||
	       !cpmu_lookup(machine, name, &entry, &lacking, NULL);
}

static int resolve_name(struct resolver *resolver)
{
	struct cpmu_event *event = resolver->event;
	bool numbered = resolver->given[FIELD_EVENT] ||
			resolver->given[FIELD_CONFIG];

	if (!resolver->name.text)
		return numbered ? 0 :
				  fail_in(resolver, "no name and no event=");

	if (!is_raw(resolver->name, &event->config)) {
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
		if (resolver->entry)
			event->type = cpmu_entry_type(resolver->entry);
		event->software = event->type == PERF_TYPE_SOFTWARE;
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

	if (machine->generic && !resolver->event->software)
		return fail_in(
			resolver,
			"no table has this CPU's own events: write cpu/event=NUMBER,%.*s.../",
			CPMU_SHOW(term->key));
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

static void drop_ignored_bits(struct cpmu_event *event)
{
	if (__builtin_popcountll(event->config & AMD_MODE_BITS) == 1)
		event->note =
			"as in perf, the mode in a raw code is ignored: add :u or :k";
	event->config &= ~AMD_IGNORED_BITS;
}

/* The module would refuse it. The kernel's PMU would count zero. */
static bool is_unlisted(const struct cpmu_machine *machine, uint64_t config)
{
	int place = cpmu_common_place(config);

	return machine->provider == CPMU_BY_KERNEL && place >= 0 &&
	       !machine->has[place];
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
	} else if (is_unlisted(resolver->machine, config)) {
		resolver->event->absent = CPMU_LACKING;
	}
	return 0;
}

/* By our own names and terms */
static int resolve_by_tables(struct resolver *resolver)
{
	const struct cpmu_machine *machine = resolver->machine;
	const struct cpmu_spelling *spelling = resolver->spelling;
	struct cpmu_event *event = resolver->event;
	int ret = 0;

	event->type = PERF_TYPE_RAW;
	for (size_t i = 0; i < spelling->nr_terms && !ret; i++)
		ret = sort_term(resolver, &spelling->terms[i]);
	if (!ret)
		ret = resolve_name(resolver);
	if (ret)
		return ret;

	if (resolver->given[FIELD_NAME])
		event->label = resolver->given[FIELD_NAME]->value;
	if (resolver->given[FIELD_USR])
		event->modifiers |= CPMU_USER;
	if (resolver->given[FIELD_OS])
		event->modifiers |= CPMU_KERNEL;
	if (machine->provider == CPMU_BY_SOFTWARE && !event->software)
		event->absent = CPMU_NO_COUNTERS;
	if (event->absent)
		return 0;

	for (int field = 0; field <= FIELD_INV && !ret; field++) {
		if (resolver->given[field])
			ret = set_field(resolver, field);
	}
	if (ret || event->software || machine->generic)
		return ret;
	event->note = cpmu_event_note(machine, resolver->entry, event->config);
	if (!event->note && resolver->entry && !resolver->given[FIELD_UMASK])
		event->note = cpmu_lookup_note(machine, resolver->name);
	if (machine->zen)
		drop_ignored_bits(event);
	return check_config(resolver);
}

static bool is_arms_pmu(struct cpmu_word name)
{
	return cpmu_word_strip(&name, "armv");
}

/* The one of @count @kinds that has @name, or NULL. */
static const struct cpmu_core_kind *
kind_named(const struct cpmu_core_kind *kinds, size_t count,
	   struct cpmu_word name)
{
	while (count && !cpmu_word_is(name, kinds[count - 1].pmu))
		count--;
	return count ? &kinds[count - 1] : NULL;
}

static int mark_absent(struct resolver *resolver, const char *reason)
{
	const struct cpmu_spelling *spelling = resolver->spelling;

	for (size_t i = 0; i < spelling->nr_terms; i++) {
		if (find_field(spelling->terms[i].key) == FIELD_NAME &&
		    spelling->terms[i].value.length)
			resolver->event->label = spelling->terms[i].value;
	}
	resolver->event->absent = reason;
	return 0;
}

/* The kernel's @pmu knows the terms. A name that it lacks may be generic. */
static int resolve_by_kernel(struct resolver *resolver, const char *pmu)
{
	struct cpmu_event *event = resolver->event, before = *event;
	int ret = cpmu_sysfs_event(cpmu_word(pmu), resolver->spelling, event,
				   resolver->error);

	event->type = PERF_TYPE_RAW;
	if (ret != CPMU_ERROR_UNKNOWN_EVENT)
		return ret;
	*event = before;
	resolver->error = NULL;
	return resolve_by_tables(resolver) ? ret : 0;
}

/* PMU/.../, where a name of the kernel's for the CPU's PMU stands for ours */
static int resolve_under_pmu(struct resolver *resolver)
{
	const struct cpmu_machine *machine = resolver->machine;
	const struct cpmu_spelling *spelling = resolver->spelling;
	struct cpmu_core_kind kinds[CPMU_MAX_CORE_KINDS];
	size_t count = cpmu_kernel_pmus(kinds);
	const struct cpmu_core_kind *kind = kind_named(kinds, count,
						       spelling->head);
	bool is_arms = is_arms_pmu(spelling->head);

	if (!kind && !is_arms && !cpmu_word_is(spelling->head, "cpu")) {
		resolver->event->software = true;
		return cpmu_sysfs_event(spelling->head, spelling,
					resolver->event, resolver->error);
	}
	if (machine->provider == CPMU_BY_SOFTWARE)
		return mark_absent(resolver, CPMU_NO_COUNTERS);
	if (!kind && is_arms && (machine->zen || machine->generic))
		return mark_absent(resolver,
				   "an Arm event, and this is not an Arm CPU");
	if (kind && count > 1 && machine->provider == CPMU_BY_MODULE)
		return fail_in(
			resolver,
			"'%s' is only some of the cores: write cpu/.../ for all, with kinds= to choose, or use the kernel's PMU",
			kind->pmu);
	if (kind && count > 1)
		resolver->event->cpus = kind->cpus;
	return machine->generic && count ?
		       resolve_by_kernel(resolver, (kind ?: kinds)->pmu) :
		       resolve_by_tables(resolver);
}

/* In NAME/TERMS/, a mistyped name should get suggestions. */
static bool names_pmu(const struct resolver *resolver)
{
	const struct cpmu_spelling *spelling = resolver->spelling;
	bool only_our_terms = true;

	if (!spelling->has_slashes ||
	    cpmu_is_event_name(resolver->machine, spelling->head))
		return false;
	for (size_t i = 0; i < spelling->nr_terms; i++) {
		int field = find_field(spelling->terms[i].key);

		only_our_terms &= field > FIELD_EVENT;
	}
	return !only_our_terms || cpmu_word_is(spelling->head, "cpu") ||
	       is_arms_pmu(spelling->head) || cpmu_is_pmu(spelling->head);
}

int cpmu_event_resolve(const struct cpmu_machine *machine,
		       const struct cpmu_spelling *spelling,
		       struct cpmu_event *event, struct cpmu_error *error)
{
	struct resolver resolver = { .machine = machine,
				     .spelling = spelling,
				     .event = event,
				     .error = error };

	event->absent_status = CPMU_NOT_SUPPORTED;
	if (cpmu_word_is(spelling->head, CUSTOM_PMU_NAME))
		return machine->provider == CPMU_BY_MODULE ?
			       resolve_by_tables(&resolver) :
			       cpmu_fail_no_module(error);
	if (names_pmu(&resolver))
		return resolve_under_pmu(&resolver);
	resolver.name = spelling->head;
	return resolve_by_tables(&resolver);
}

bool cpmu_events_alike(const struct cpmu_event *a, const struct cpmu_event *b)
{
	return a->type == b->type && a->config == b->config &&
	       a->config1 == b->config1 && a->config2 == b->config2 &&
	       a->modifiers == b->modifiers && CPU_EQUAL(&a->cpus, &b->cpus);
}

bool cpmu_event_is_read_elsewhere(const struct cpmu_event *event, int cpu)
{
	return event->software && CPU_COUNT(&event->cpus) &&
	       !cpmu_cpus_have(&event->cpus, cpu);
}

bool cpmu_event_rename(struct cpmu_event *event, struct cpmu_word letters)
{
	const char *colon = strchr(event->name, ':');
	bool bare = event->type == PERF_TYPE_TRACEPOINT && colon ?
			    !strchr(colon + 1, ':') :
			    !strpbrk(event->name, ":/");
	char *name;

	if (asprintf(&name, "%s%s%.*s", event->name, bare ? ":" : "",
		     (int)letters.length, letters.text) < 0)
		return false;
	if (event->typed.text == event->name)
		event->typed.text = name;
	free(event->name);
	event->name = name;
	return true;
}

bool cpmu_event_is_clock(const struct cpmu_event *event)
{
	if (event->time)
		return true;
	return event->type == PERF_TYPE_SOFTWARE &&
	       (event->config == PERF_COUNT_SW_TASK_CLOCK ||
		event->config == PERF_COUNT_SW_CPU_CLOCK);
}

bool cpmu_event_needs_kernel(const struct cpmu_event *event)
{
	if (event->type != PERF_TYPE_SOFTWARE)
		return event->software;
	return event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	       event->config == PERF_COUNT_SW_CPU_MIGRATIONS;
}

bool cpmu_event_always_rises(const struct cpmu_machine *machine,
			     const struct cpmu_event *event)
{
	if (event->software || event->modifiers & (CPMU_MODES | CPMU_SIDES))
		return false;
	if (machine->generic)
		return event->type == PERF_TYPE_HARDWARE &&
		       event->config <= PERF_COUNT_HW_INSTRUCTIONS;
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
	if (event->software)
		return CPU_COUNT(&event->cpus) ?
			       "its PMU counts for many CPUs at once, and is read on those in its cpumask: use -a" :
			       "the kernel refuses the event";
	if (machine->generic)
		return "the kernel's PMU does not offer the event on this CPU";
	if (cpmu_event_takes_pair(machine, event))
		return "it needs a pair of counters, and the four legacy ones make none";
	if (!machine->zen && event->config & CUSTOM_PMU_ARM_KINDS)
		return "this CPU may lack the event";
	return cpmu_why_unadvertised(machine);
}
