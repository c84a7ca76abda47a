/* SPDX-License-Identifier: GPL-2.0-only */
/* The tallies that function.bpf.c keeps, and how far they can be trusted. */
#ifndef CPMU_LEDGER_H
#define CPMU_LEDGER_H

#include "../bpf/bank.h"
#include "tally.h"

struct account {
	struct thread_key key; /* thread 0 has the calls that no other has */
	const char *comm; /* interned */
	struct tally so_far, latest;
	enum cpmu_status status; /* of the latest */
	bool incomplete;
	char *reason;
};

/* It starts zeroed. The accounts are in order of function, then of thread. */
struct ledger {
	struct account *accounts;
	size_t count;
	unsigned int lacking; /* a bit for each function that may return unseen */
	uint64_t choices[MAX_FUNCTIONS]; /* of all threads, so far */
};

/* Takes in the calls that have returned since the last time. */
void ledger_update(struct ledger *ledger, struct bank *bank,
		   size_t nr_functions);
void ledger_free(struct ledger *ledger);

/* Idle threads are left out, but every function has a row. */
bool ledger_is_shown(const struct ledger *ledger, size_t index, bool at_end);

/* Those that have returned */
uint64_t tally_calls(const struct tally *tally);

/* From the calls that were measured to all of them */
uint64_t tally_scaled(const struct tally *tally, uint64_t amount);

#endif /* CPMU_LEDGER_H */
