// SPDX-License-Identifier: GPL-2.0-only
#include "ledger.h"

#include <stdlib.h>

#include "../util.h"

uint64_t tally_calls(const struct tally *tally)
{
	return tally->measured + tally->uncounted + tally->untracked;
}

uint64_t tally_scaled(const struct tally *tally, uint64_t amount)
{
	return (unsigned __int128)amount * tally_calls(tally) / tally->measured;
}

/* @sign is 1 or -1. */
static void add_tally(struct tally *sum, const struct tally *term, int sign)
{
	(sign > 0 ? reading_add : reading_subtract)(&sum->counts,
						    &term->counts);
	sum->entered += sign * term->entered;
	sum->measured += sign * term->measured;
	sum->uncounted += sign * term->uncounted;
	sum->untracked += sign * term->untracked;
	sum->escaped += sign * term->escaped;
	sum->turns += sign * term->turns;
	sum->choices |= term->choices;
}

static void explain(struct account *account, enum cpmu_status status,
		    char *reason)
{
	free(account->reason);
	account->status = status;
	account->reason = reason;
}

/* @bad_cpu is one whose counters failed while BPF could still read them. */
static void judge(const struct ledger *ledger, struct account *account,
		  int bad_cpu)
{
	const struct tally *tally = &account->latest, *all = &account->so_far;
	uint64_t choices = ledger->choices[account->key.function];
	unsigned int bit = 1U << account->key.function;
	unsigned long long calls = tally_calls(tally);

	account->incomplete = false;
	if (!calls) {
		explain(account, CPMU_NOT_COUNTED,
			formatted("%s", tally->entered ?
						"no call returned" :
						"the function was not called"));
	} else if (bad_cpu >= 0) {
		explain(account, CPMU_NOT_COUNTED,
			formatted(
				"CPU %d lost its counters, or they stood still",
				bad_cpu));
	} else if (ledger->lacking & bit && tally->measured &&
		   all->entered > tally_calls(all)) {
		account->incomplete = true;
		explain(account, CPMU_ESTIMATED,
			formatted(
				"incomplete: %llu calls may have returned unseen, from a cold part that a stripped file does not name",
				all->entered - tally_calls(all)));
	} else if (tally->measured < calls) {
		explain(account,
			tally->measured ? CPMU_ESTIMATED : CPMU_NOT_COUNTED,
			formatted(
				"%llu of %llu calls %s",
				calls - tally->measured, calls,
				tally->uncounted >= tally->untracked ?
					"ran on a CPU without counters" :
					"could not be followed, as when probed calls nest over 131,072 deep"));
	} else if (tally->escaped > 0) {
		account->incomplete = true;
		explain(account, CPMU_ESTIMATED,
			formatted(
				"incomplete: %lld of %llu calls were counted only up to a tail call through a pointer",
				tally->escaped, calls));
	} else if (__builtin_popcountll(choices) > 1) {
		explain(account, CPMU_ESTIMATED,
			formatted(
				"several implementations of the IFUNC were called, and all are counted: name one instead"));
	} else if (tally->turns > calls) {
		explain(account, CPMU_ESTIMATED,
			formatted(
				"a loop starts at the first instruction, and each of its %llu turns met the probes",
				tally->turns));
	} else {
		explain(account, CPMU_EXACT, NULL);
	}
}

static int compare_accounts(const void *first, const void *second)
{
	const struct thread_key *a = &((const struct account *)first)->key;
	const struct thread_key *b = &((const struct account *)second)->key;

	if (a->function != b->function)
		return a->function < b->function ? -1 : 1;
	return (a->thread > b->thread) - (a->thread < b->thread);
}

/* Only the first @nr_sorted accounts can have the key already. */
static struct account *advance(struct ledger *ledger, size_t nr_sorted,
			       struct thread_key key, const struct tally *now)
{
	struct account fresh = { .key = key }, *account = NULL;

	if (nr_sorted)
		account = bsearch(&fresh, ledger->accounts, nr_sorted,
				  sizeof(fresh), compare_accounts);
	if (!account) {
		ledger->accounts = resized(ledger->accounts, ledger->count + 1,
					   sizeof(fresh));
		account = &ledger->accounts[ledger->count++];
		*account = fresh;
	}
	account->latest = *now;
	add_tally(&account->latest, &account->so_far, -1);
	account->so_far = *now;
	ledger->choices[key.function] |= now->choices;
	return account;
}

/* Returns a CPU that spoils the function's counts, or -1. */
static int sum_cpus(const struct bank *bank, __u32 function, struct tally *sum)
{
	int map = bpf_map__fd(program_map(bank->program, "tallies"));
	int nr_cpus = libbpf_num_possible_cpus(), bad_cpu = -1;
	struct tally *tallies = zeroed(nr_cpus, sizeof(*tallies));

	program_check(bank->program,
		      bpf_map_lookup_elem(map, &function, tallies),
		      "read its results");
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		enum cpmu_status status = bank_status(bank, cpu);

		add_tally(sum, &tallies[cpu], 1);
		if (status == CPMU_ESTIMATED ||
		    (status != CPMU_EXACT && tallies[cpu].read_here))
			bad_cpu = cpu;
	}
	free(tallies);
	return bad_cpu;
}

void ledger_update(struct ledger *ledger, struct bank *bank,
		   size_t nr_functions)
{
	int map = bpf_map__fd(program_map(bank->program, "thread_tallies"));
	struct thread_key key, *previous = NULL;
	size_t nr_sorted = ledger->count;
	int bad_cpus[MAX_FUNCTIONS] = {};

	bank_check(bank);
	for (__u32 i = 0; i < nr_functions; i++) {
		struct tally sum = {};

		bad_cpus[i] = sum_cpus(bank, i, &sum);
		advance(ledger, nr_sorted, (struct thread_key){ 0, i }, &sum);
	}
	for (; !bpf_map_get_next_key(map, previous, &key); previous = &key) {
		struct thread_tally own;

		program_check(bank->program,
			      bpf_map_lookup_elem(map, &key, &own),
			      "read its results");
		advance(ledger, nr_sorted, key, &own.tally)->comm =
			interned(own.comm);
	}
	qsort(ledger->accounts, ledger->count, sizeof(*ledger->accounts),
	      compare_accounts);
	for (size_t i = 0; i < ledger->count; i++)
		judge(ledger, &ledger->accounts[i],
		      bad_cpus[ledger->accounts[i].key.function]);
}

static bool has_news(const struct account *account, bool at_end)
{
	return account->latest.entered || tally_calls(&account->latest) ||
	       (at_end &&
		account->so_far.entered > tally_calls(&account->so_far));
}

bool ledger_is_shown(const struct ledger *ledger, size_t index, bool at_end)
{
	const struct account *accounts = ledger->accounts;

	if (accounts[index].key.thread || has_news(&accounts[index], at_end))
		return has_news(&accounts[index], at_end);
	while (++index < ledger->count && accounts[index].key.thread) {
		if (has_news(&accounts[index], at_end))
			return false;
	}
	return true;
}

void ledger_free(struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->count; i++)
		free(ledger->accounts[i].reason);
	free(ledger->accounts);
}
