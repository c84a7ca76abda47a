/* SPDX-License-Identifier: MIT */
/* Every named event of every CPU: the driver's tables, and the kernel's own. */
#ifndef CPMU_CATALOG_H
#define CPMU_CATALOG_H

#include "machine.h"
#include "word.h"

enum cpmu_source {
	CPMU_SOURCE_AMD,
	CPMU_SOURCE_ARM,
	CPMU_SOURCE_SOFTWARE,
	CPMU_SOURCE_HARDWARE, /* these two are generic.def */
	CPMU_SOURCE_CACHE,
};

struct cpmu_entry {
	const char *name; /* as in sysfs */
	const char *other_name; /* hwpmc's, or perf's for a software event */
	const char *description; /* NULL if imported: see description.h */
	uint64_t config; /* see also cpmu_entry_config() */
	enum cpmu_source source;
	bool vendor; /* the name starts with the vendor's prefix */
	uint16_t models; /* of the vendor's models.h; 0 if Arm's PMCEID tells */
	/* AMD only */
	uint8_t allowed; /* bits of the unit mask */
	uint8_t flags; /* enum cpmu_amd_flag */
};

/* One meaning of another tool's name */
struct cpmu_other_name {
	const char *name;
	const char *target; /* the name of an entry, or NULL */
	const char *note;
	uint16_t generations; /* on AMD, if not all */
};

/* Each ends with a NULL name. */
extern const struct cpmu_entry cpmu_entries[];
extern const struct cpmu_entry cpmu_generic_entries[];
extern const struct cpmu_other_name cpmu_aliases[];

/* The name without the vendor's prefix. */
const char *cpmu_entry_short_name(const struct cpmu_entry *entry);

/* Its config on this machine, whose kinds of core may differ. */
uint64_t cpmu_entry_config(const struct cpmu_machine *machine,
			   const struct cpmu_entry *entry);

/* As in struct cpmu_event */
uint32_t cpmu_entry_type(const struct cpmu_entry *entry);

/* The row of generic.def, or NULL. */
const struct cpmu_entry *cpmu_generic_entry(struct cpmu_word name);

/* Whether the entry is in this machine's own list. */
bool cpmu_entry_native(const struct cpmu_machine *machine,
		       const struct cpmu_entry *entry);

/* Also true on Zen 2 for those of hwpmc's Zen 1 events that still hold. */
bool cpmu_entry_usable(const struct cpmu_machine *machine,
		       const struct cpmu_entry *entry);

/* The usable entry that this meaning has here, or NULL. */
const struct cpmu_entry *cpmu_alias_entry(const struct cpmu_machine *machine,
					  const struct cpmu_other_name *alias);

/* A caveat about the event, or NULL. @entry is NULL for a raw one. */
const char *cpmu_event_note(const struct cpmu_machine *machine,
			    const struct cpmu_entry *entry, uint64_t config);

/* The event number in an AMD config */
unsigned int cpmu_amd_event_number(uint64_t config);

#endif /* CPMU_CATALOG_H */
