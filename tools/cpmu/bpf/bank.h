/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One unrotated group of events on each CPU, for a BPF program that includes
 * bank.bpf.h to read. Every failure here is fatal.
 */
#ifndef CPMU_BANK_H
#define CPMU_BANK_H

#include "../../lib/cpmu.h"
#include "../target.h"
#include "program.h"
#include "reading.h"

#define NO_SLOT (-1)

struct bank {
	struct program *program;
	char *events;
	bool prefers_user_mode; /* set it before bank_open() */
	struct cpmu_set *set;
	struct id_list cpus; /* those that were online, one for each target */
	struct id_list counting; /* those of them that gave us counters */
};

/*
 * Returns, to be freed, as many of @candidates as this CPU has and can hold at
 * once, leaving @spare counters unless it would get none. The list ends with NULL.
 */
char *bank_choose_events(const char *const *candidates, unsigned int spare);

/* Loads @program, which has been opened. */
void bank_load(struct bank *bank, struct program *program);

/* Starts @events, and refuses them if they do not all fit. */
void bank_open(struct bank *bank, const char *events);
void bank_close(struct bank *bank);

/* Starts the same events anew, from zero, on the CPUs that are online now. */
void bank_renew(struct bank *bank);

/* The event's place in a struct reading, or NO_SLOT if this CPU lacks it. */
int bank_slot(const struct bank *bank, size_t event);

/* Whether the event counts what our own BPF programs do. */
bool bank_counts_kernel(const struct bank *bank, size_t event);

/* Brings bank_status() up to date, for the time since the last call. */
void bank_check(struct bank *bank);

/* Exact if @cpu had its counters all the time, estimated if some of it. */
enum cpmu_status bank_status(const struct bank *bank, int cpu);

#endif /* CPMU_BANK_H */
