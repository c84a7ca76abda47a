/* SPDX-License-Identifier: MIT */
/*
 * Where the markers keep their sums. Under `cpmu stat --regions` that is a file which
 * cpmu has mapped too, so that they survive a crash, an exec and a missing close.
 */
#ifndef CPMU_LEDGER_H
#define CPMU_LEDGER_H

#include <stdatomic.h>

#include "reader.h"

/* It holds the path of the file. */
#define CPMU_LEDGER_VARIABLE "CPMU_REGIONS"

/* Two words of a read, which one instruction adds */
typedef uint64_t cpmu_pair __attribute__((vector_size(16), may_alias));

static inline size_t cpmu_nr_pairs(const struct cpmu_plan *plan)
{
	return (plan->nr_words + 1) / 2;
}

/* One region in one thread. Only that thread writes it. */
struct cpmu_record {
	atomic_uint sequence; /* odd during a change; 0 until it is filled in */
	pid_t thread;
	uint64_t order; /* of its first use */
	uint64_t calls, open, unmatched;
	uint8_t way; /* enum cpmu_way */
	bool uncounted; /* its thread has no counters */
	bool rough; /* a read cost more than the markers' share allows for */
	bool torn; /* in a copy: the change never ended */
	struct cpmu_record *next; /* in its process */
	char comm[16];
	char name[CPMU_MAX_NAME + 1];
	char why[400]; /* it is uncounted, or not read in user mode */
	struct cpmu_sums {
		cpmu_pair exclusive, inclusive;
	} sums[];
};

static inline size_t cpmu_record_size(const struct cpmu_plan *plan)
{
	return sizeof(struct cpmu_record) +
	       cpmu_nr_pairs(plan) * sizeof(struct cpmu_sums);
}

/* Returns the sequence number to settle it with. */
static inline unsigned int cpmu_record_change(struct cpmu_record *record)
{
	unsigned int old = atomic_load_explicit(&record->sequence,
						memory_order_relaxed);

	atomic_store_explicit(&record->sequence, old + 1, memory_order_relaxed);
	atomic_thread_fence(memory_order_release);
	return old + 2;
}

static inline void cpmu_record_settle(struct cpmu_record *record,
				      unsigned int sequence)
{
	atomic_store_explicit(&record->sequence, sequence,
			      memory_order_release);
}

/* Copies @record as it was at one moment. False if it is not filled in yet. */
bool cpmu_record_copy(struct cpmu_record *copy, struct cpmu_record *record,
		      size_t size);

/* The start of the file. Records follow. */
struct cpmu_ledger {
	char format[24];
	unsigned int flags; /* for cpmu_plan_open() */
	uint64_t signature; /* of the plan that cpmu judges the records by */
	atomic_ulong taken; /* records; it goes on rising when all are */
	atomic_ulong lost; /* calls that are in no record */
	atomic_ulong profiles; /* that were opened on it */
	atomic_bool failed; /* one could not be, and @failure says why */
	char failure[sizeof(struct cpmu_error)];
	char events[CPMU_MAX_BYTES + 1];
	cpmu_pair records[];
};

/* Makes a ledger of the empty file @fd. */
struct cpmu_ledger *cpmu_ledger_create(int fd, const char *events,
				       unsigned int flags,
				       const struct cpmu_plan *plan,
				       struct cpmu_error *error);

/* Opens the ledger at @path, and the @plan that it asks for. */
struct cpmu_ledger *cpmu_ledger_join(const char *path, struct cpmu_plan *plan,
				     struct cpmu_error *error);

void cpmu_ledger_close(struct cpmu_ledger *ledger);

/* Record @number, counted from 0, or NULL if the file has no room for it. */
struct cpmu_record *cpmu_ledger_record(struct cpmu_ledger *ledger,
				       const struct cpmu_plan *plan,
				       size_t number);

#endif /* CPMU_LEDGER_H */
