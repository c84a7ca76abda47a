/* SPDX-License-Identifier: MIT */
/* One event: from its name and terms to what the kernel is asked for. */
#ifndef CPMU_EVENT_H
#define CPMU_EVENT_H

#include <linux/perf_event.h>

#include "machine.h"
#include "word.h"

#define CPMU_MAX_TERMS 16

/* The modifiers. Among modes, and among sides, none means the default. */
enum cpmu_modifier {
	CPMU_USER = 1 << 0,
	CPMU_KERNEL = 1 << 1,
	CPMU_HYPERVISOR = 1 << 2,
	CPMU_MODES = CPMU_USER | CPMU_KERNEL | CPMU_HYPERVISOR,
	CPMU_GUEST = 1 << 3,
	CPMU_HOST = 1 << 4,
	CPMU_SIDES = CPMU_GUEST | CPMU_HOST,
	CPMU_PINNED = 1 << 5,
};

/* "key=value", or "key" with no value.text */
struct cpmu_term {
	struct cpmu_word key, value;
};

/* "head/term,term/", or just "head" */
struct cpmu_spelling {
	struct cpmu_word whole; /* for messages */
	struct cpmu_word head;
	bool has_slashes;
	struct cpmu_term terms[CPMU_MAX_TERMS];
	size_t nr_terms;
};

/* perf's events that no PMU has. They are absent here, and cpmu stat fills them in. */
enum cpmu_time {
	CPMU_NO_TIME,
	CPMU_DURATION_TIME,
	CPMU_USER_TIME,
	CPMU_SYSTEM_TIME,
};

struct cpmu_event {
	char *name;
	struct cpmu_word label; /* name=, in the string being parsed */
	struct cpmu_word typed; /* there or in @name: all but the modifiers */
	/* It takes none of the CPU's counters. Other PMUs' events do not either. */
	bool software;
	uint32_t type; /* perf's, but PERF_TYPE_RAW stands for the provider's */
	uint64_t config, config1, config2;
	/* If not empty: the only CPUs that have it, or on which its PMU is read */
	cpu_set_t cpus;
	char scale_note[80]; /* what a count is worth, or "" */
	unsigned int modifiers;
	enum cpmu_time time;
	size_t group; /* rises from 0; members of a group are neighbours */
	const char *note;
	/* If it cannot be counted at all: why, and the status that it gets */
	const char *absent;
	enum cpmu_status absent_status;
};

/* Fills in a zeroed @event, but for its name and group. */
int cpmu_event_resolve(const struct cpmu_machine *machine,
		       const struct cpmu_spelling *spelling,
		       struct cpmu_event *event, struct cpmu_error *error);

/* Whether @name by itself is an event of some CPU, or a raw code. */
bool cpmu_is_event_name(const struct cpmu_machine *machine,
			struct cpmu_word name);

/* Whether the two would count the same. */
bool cpmu_events_alike(const struct cpmu_event *a, const struct cpmu_event *b);

/* Whether it counts for a package, and so not for a thread (-1) or this @cpu. */
bool cpmu_event_is_read_elsewhere(const struct cpmu_event *event, int cpu);

/* Spreads @value over the set bits of @bits. False if it is too large. */
bool cpmu_deposit(uint64_t *config, uint64_t bits, uint64_t value);

/* Adds modifiers, such as "uk", to the event's name. False without memory. */
bool cpmu_event_rename(struct cpmu_event *event, struct cpmu_word letters);

/* A clock counts nanoseconds, and takes no notice of modes. */
bool cpmu_event_is_clock(const struct cpmu_event *event);

/* Whether it needs two of AMD's counters. */
bool cpmu_event_takes_pair(const struct cpmu_machine *machine,
			   const struct cpmu_event *event);

/* The reason for CPMU_NOT_SUPPORTED, when the driver has refused the event. */
const char *cpmu_event_why_refused(const struct cpmu_machine *machine,
				   const struct cpmu_event *event);

/* Whether it cannot be counted in user mode alone. */
bool cpmu_event_needs_kernel(const struct cpmu_event *event);

/* Whether it counts instructions or cycles wherever the CPU may be. */
bool cpmu_event_always_rises(const struct cpmu_machine *machine,
			     const struct cpmu_event *event);

#endif /* CPMU_EVENT_H */
