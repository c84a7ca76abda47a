// SPDX-License-Identifier: MIT
#include "catalog.h"

#include <linux/perf_event.h>
#include <string.h>

#include "../../driver/events/amd/models.h"
#include "../../driver/events/amd/table.h"
#include "../../driver/events/arm/models.h"
#include "../../driver/events/arm/table.h"
#include "../../include/uapi/custom_pmu.h"

#define AMD_GENERIC(text, from, to, event, umask, about) \
	{ .name = (text),                                \
	  .description = (about),                        \
	  .config = CPMU_AMD_CONFIG(event, umask),       \
	  .source = CPMU_SOURCE_AMD,                     \
	  .models = (2 << (to)) - (1 << (from)) },

#define AMD_EVENT(text, event, umask, masks, caveats, hwpmc, about) \
	{ .name = CPMU_AMD_PREFIX text,                             \
	  .other_name = (hwpmc),                                    \
	  .description = (about),                                   \
	  .config = CPMU_AMD_CONFIG(event, umask),                  \
	  .source = CPMU_SOURCE_AMD,                                \
	  .vendor = true,                                           \
	  .models = GENERATION,                                     \
	  .allowed = (masks),                                       \
	  .flags = (caveats) },

/* perf's tables do not say which bits a mask may have. */
#define AMD_IMPORTED(text, event, umask, generations) \
	{ .name = CPMU_AMD_PREFIX text,               \
	  .config = CPMU_AMD_CONFIG(event, umask),    \
	  .source = CPMU_SOURCE_AMD,                  \
	  .vendor = true,                             \
	  .models = (generations),                    \
	  .allowed = UINT8_MAX },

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

#define ARM_IMPORTED(text, event, cores) \
	{ .name = CPMU_ARM_PREFIX text,  \
	  .config = (event),             \
	  .source = CPMU_SOURCE_ARM,     \
	  .vendor = true,                \
	  .models = (cores) },

#define SOFTWARE(text, other, event, about) \
	{ .name = (text),                   \
	  .other_name = (other),            \
	  .description = (about),           \
	  .config = PERF_COUNT_SW_##event,  \
	  .source = CPMU_SOURCE_SOFTWARE },

#define ALIAS(name, generic) { name, generic, NULL, 0 },
#define AMD_ALIAS(name, generations, event, note) \
	{ name, CPMU_AMD_PREFIX event, note, generations },
#define ARM_ALIAS(name, event, note) { name, CPMU_ARM_PREFIX event, note, 0 },
#define NO_ALIAS(name) { name, NULL, NULL, 0 },

#define ERRATUM(first, last, event, note) { first, last, event, note },

#define AMD_OUTSTANDING_MISSES 0x05f

/* Zen 2 comes before Zen 1, so that its own meaning of a name wins. */
const struct cpmu_entry cpmu_entries[] = {
#include "../../driver/events/amd/generic.def"
#include "../../driver/events/arm/generic.def"
#include "software.def"
#define GENERATION ZEN2
#include "../../driver/events/amd/zen2.def"
#undef GENERATION
#define GENERATION ZEN1
#include "../../driver/events/amd/zen1.def"
#include "../../driver/events/amd/imported.def"
#include "../../driver/events/arm/common.def"
#include "../../driver/events/arm/imported.def"
	{}
};

#define HARDWARE(text, event, about)       \
	{ .name = (text),                  \
	  .description = (about),          \
	  .config = PERF_COUNT_HW_##event, \
	  .source = CPMU_SOURCE_HARDWARE },

#define CACHE_EVENT(text, cache, operation, result, about)     \
	{ .name = (text),                                      \
	  .description = (about),                              \
	  .config = PERF_COUNT_HW_CACHE_##cache |              \
		    PERF_COUNT_HW_CACHE_OP_##operation << 8 |  \
		    PERF_COUNT_HW_CACHE_RESULT_##result << 16, \
	  .source = CPMU_SOURCE_CACHE },

#define CACHE(name, cache, about)                                          \
	CACHE_EVENT(name "-loads", cache, READ, ACCESS, about " loads")    \
	CACHE_EVENT(name "-load-misses", cache, READ, MISS,                \
		    about " load misses")                                  \
	CACHE_EVENT(name "-stores", cache, WRITE, ACCESS, about " stores") \
	CACHE_EVENT(name "-store-misses", cache, WRITE, MISS,              \
		    about " store misses")                                 \
	CACHE_EVENT(name "-prefetches", cache, PREFETCH, ACCESS,           \
		    about " prefetches")                                   \
	CACHE_EVENT(name "-prefetch-misses", cache, PREFETCH, MISS,        \
		    about " prefetch misses")

const struct cpmu_entry cpmu_generic_entries[] = {
#include "generic.def"
	{}
};

const struct cpmu_other_name cpmu_aliases[] = {
#include "aliases.def"
	{}
};

static const struct erratum {
	uint32_t first, last; /* MIDR */
	uint16_t event;
	const char *note;
} errata[] = {
#include "errata.def"
	{}
};

#define SHARED_MASK \
	"unconfirmed: perf's table gives this mask to another name too"
#define OLD_MASK \
	"unconfirmed: this is Zen 2's mask, and libpfm4 has others for Zen 3"

/* Where perf's tables are probably wrong */
static const struct doubt {
	uint16_t models;
	const char *name, *note;
} doubts[] = {
	{ ZEN3, "amd_ls_mab_alloc.dc_prefetcher", OLD_MASK },
	{ ZEN3, "amd_ls_mab_alloc.loads", OLD_MASK },
	{ ZEN3, "amd_ls_mab_alloc.stores", OLD_MASK },
	{ ZEN6, "amd_fp_ret_sse_avx_ops.packed_half_flops", SHARED_MASK },
	{ ZEN6, "amd_fp_ret_sse_avx_ops.scalar_half_flops", SHARED_MASK },
	{ ZEN6, "amd_l2_request_g2.all", SHARED_MASK },
	{}
};

_Static_assert(sizeof(CPMU_AMD_PREFIX) == sizeof(CPMU_ARM_PREFIX),
	       "the prefixes are of one length");

const char *cpmu_entry_short_name(const struct cpmu_entry *entry)
{
	return entry->vendor ? entry->name + strlen(CPMU_AMD_PREFIX) :
			       entry->name;
}

uint32_t cpmu_entry_type(const struct cpmu_entry *entry)
{
	switch (entry->source) {
	case CPMU_SOURCE_SOFTWARE:
		return PERF_TYPE_SOFTWARE;
	case CPMU_SOURCE_HARDWARE:
		return PERF_TYPE_HARDWARE;
	case CPMU_SOURCE_CACHE:
		return PERF_TYPE_HW_CACHE;
	default:
		return PERF_TYPE_RAW;
	}
}

const struct cpmu_entry *cpmu_generic_entry(struct cpmu_word name)
{
	const struct cpmu_entry *entry = cpmu_generic_entries;

	while (entry->name && !cpmu_word_is(name, entry->name))
		entry++;
	return entry->name ? entry : NULL;
}

static bool is_taken_branches(const struct cpmu_entry *entry)
{
	return entry->source == CPMU_SOURCE_ARM && !entry->vendor &&
	       entry->config == CPMU_ARM_PC_WRITE_RETIRED;
}

static bool is_core_specific(const struct cpmu_entry *entry)
{
	return entry->source == CPMU_SOURCE_ARM && entry->models;
}

uint64_t cpmu_entry_config(const struct cpmu_machine *machine,
			   const struct cpmu_entry *entry)
{
	if (!is_core_specific(entry))
		return entry->config;
	return cpmu_arm_config_on(&machine->kinds, entry->models,
				  entry->config);
}

/* As in sysfs, a name that two kinds of core have is the earlier row's. */
static bool has_own_event(const struct cpmu_machine *machine,
			  const struct cpmu_entry *entry)
{
	if (!cpmu_entry_config(machine, entry))
		return false;
	for (entry--; !strcmp(entry->name, entry[1].name); entry--) {
		if (cpmu_entry_config(machine, entry))
			return false;
	}
	return true;
}

bool cpmu_entry_native(const struct cpmu_machine *machine,
		       const struct cpmu_entry *entry)
{
	if (entry->source == CPMU_SOURCE_SOFTWARE)
		return true;
	if (entry->source == CPMU_SOURCE_AMD)
		return entry->models & 1 << machine->zen;
	if (machine->zen || machine->generic)
		return false;
	if (is_core_specific(entry))
		return has_own_event(machine, entry);
	if (is_taken_branches(entry))
		return machine->branches == CPMU_BRANCHES_TAKEN;
	if (!entry->vendor && entry->config == CPMU_ARM_BR_RETIRED)
		return machine->branches == CPMU_BRANCHES_ALL;
	if (machine->provider == CPMU_BY_KERNEL)
		return machine->has[cpmu_common_place(entry->config)];
	return machine->lists(entry->name);
}

bool cpmu_entry_usable(const struct cpmu_machine *machine,
		       const struct cpmu_entry *entry)
{
	return cpmu_entry_native(machine, entry) ||
	       (machine->zen == CPMU_AMD_ZEN2 && entry->other_name &&
		!(entry->flags & CPMU_AMD_ZEN1_ONLY));
}

static bool alias_is_for(const struct cpmu_machine *machine,
			 const struct cpmu_other_name *alias)
{
	if (alias->generations)
		return alias->generations & 1 << machine->zen;
	return alias->target &&
	       !(machine->zen && !strncmp(alias->target, CPMU_ARM_PREFIX,
					  strlen(CPMU_ARM_PREFIX)));
}

const struct cpmu_entry *cpmu_alias_entry(const struct cpmu_machine *machine,
					  const struct cpmu_other_name *alias)
{
	enum cpmu_source source = machine->zen ? CPMU_SOURCE_AMD :
						 CPMU_SOURCE_ARM;
	const struct cpmu_entry *entry;

	if (!alias_is_for(machine, alias))
		return NULL;
	if (machine->generic)
		return cpmu_generic_entry(cpmu_word(alias->target));
	for (entry = cpmu_entries; entry->name; entry++) {
		if (entry->source == source &&
		    !strcmp(entry->name, alias->target) &&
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

/* This and the errata go by number, so that raw events are caught too. */
static bool miscounts(const struct cpmu_machine *machine, uint64_t config)
{
	const struct cpmu_entry *entry;

	/* The imported rows come last, and have no flags. */
	for (entry = cpmu_entries; entry->description; entry++) {
		if (entry->flags & CPMU_AMD_MISCOUNTS &&
		    cpmu_entry_native(machine, entry) &&
		    cpmu_amd_event_number(entry->config) ==
			    cpmu_amd_event_number(config))
			return true;
	}
	return false;
}

static const char *amd_note(const struct cpmu_machine *machine,
			    const struct cpmu_entry *entry, uint64_t config)
{
	if (miscounts(machine, config))
		return "warning: Family 17h is known to miscount events 0x080 and 0x081";
	if (machine->zen == CPMU_AMD_ZEN3 &&
	    cpmu_amd_event_number(config) == AMD_OUTSTANDING_MISSES)
		return "Zen 3 divides this count by four";
	if (!entry)
		return NULL;
	if (entry->flags & CPMU_AMD_UNCONFIRMED)
		return "unconfirmed: only FreeBSD's hwpmc lists this event";
	for (const struct doubt *doubt = doubts; doubt->name; doubt++) {
		if (doubt->models & 1 << machine->zen &&
		    !strcmp(doubt->name, entry->name))
			return doubt->note;
	}
	return NULL;
}

static bool afflicts(const struct erratum *erratum, uint32_t midr)
{
	return !((midr ^ erratum->first) & CPMU_ARM_MIDR_PART) &&
	       midr >= erratum->first && midr <= erratum->last;
}

static const char *arm_note(const struct cpmu_machine *machine,
			    const struct cpmu_entry *entry, uint64_t config)
{
	for (const struct erratum *erratum = errata; erratum->note; erratum++) {
		for (unsigned int i = 0; i < machine->kinds.count; i++) {
			if (erratum->event == (config & CUSTOM_PMU_ARM_EVENT) &&
			    afflicts(erratum, machine->kinds.midr[i]))
				return erratum->note;
		}
	}
	if (entry && is_taken_branches(entry))
		return "this CPU counts taken branches only";
	return NULL;
}

const char *cpmu_event_note(const struct cpmu_machine *machine,
			    const struct cpmu_entry *entry, uint64_t config)
{
	if (entry && entry->source == CPMU_SOURCE_SOFTWARE)
		return NULL;
	return machine->zen ? amd_note(machine, entry, config) :
			      arm_note(machine, entry, config);
}
