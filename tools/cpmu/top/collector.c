// SPDX-License-Identifier: GPL-2.0-only
#include "collector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../pmu.h"
#include "../util.h"

PROGRAM_IMAGE(top_image, "top/top.bpf.o");

static const char *const default_events[] = {
	"cycles", "instructions", "branch-misses", "cache-misses", NULL,
};

static const char *const table_names[] = { "even_table", "odd_table" };

/*
 * Tells an entry point of top.bpf.c which table is to be written. CPUs that
 * gave us no counters may be isolated ones, and are left alone.
 */
static void run_on_each_cpu(const struct collector *collector, const char *name)
{
	const struct program *program = &collector->program;
	int entry = bpf_program__fd(program_entry(program, name));
	const struct id_list *cpus = &collector->bank.counting;
	__u64 odd = collector->odd;

	for (size_t i = 0; i < cpus->count; i++) {
		LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &odd,
			    .ctx_size_in = sizeof(odd),
			    .flags = BPF_F_TEST_RUN_ON_CPU,
			    .cpu = cpus->ids[i]);
		int result = bpf_prog_test_run_opts(entry, &options);

		if (result != -ENXIO) /* it has gone offline */
			program_check(program, result, "read a CPU's counters");
	}
}

void collector_open(struct collector *collector, const char *events,
		    unsigned int capacity)
{
	struct snapshot *snapshot = &collector->snapshot;
	struct program *program = &collector->program;
	char *defaults = NULL;

	*collector = (struct collector){ .capacity = capacity };
	program_require("top");
	program_open(program, "top", top_image_start, top_image_end);
	for (size_t i = 0; i < ARRAY_SIZE(table_names); i++)
		bpf_map__set_max_entries(program_map(program, table_names[i]),
					 capacity);
	bank_load(&collector->bank, program);
	/* The spare counter is for a `cpmu stat` beside us. */
	if (!events && !strcmp(pmu_name(), "software"))
		events = "page-faults,context-switches";
	if (!events)
		events = defaults = bank_choose_events(default_events, 1);
	bank_open(&collector->bank, events);
	free(defaults);
	snapshot->identities = zeroed(capacity, sizeof(*snapshot->identities));
	snapshot->usages = zeroed(capacity, sizeof(*snapshot->usages));
	program_attach_tracepoints(program);
	run_on_each_cpu(collector, "begin_counting");
	collector->start_ns = now_ns();
}

static void empty_table(struct collector *collector, __u32 odd)
{
	const struct program *program = &collector->program;
	int table = bpf_map__fd(program_map(program, table_names[odd]));
	struct snapshot *snapshot = &collector->snapshot;
	__u32 count = collector->capacity, position;
	int result = bpf_map_lookup_and_delete_batch(table, NULL, &position,
						     snapshot->identities,
						     snapshot->usages, &count,
						     NULL);

	if (result != -ENOENT) /* the end of the table */
		program_check(program, result, "read its table");
	snapshot->count = count;
}

/* Returns the ledger of each possible CPU, to be freed. */
static struct ledger *empty_ledgers(struct collector *collector, __u32 odd)
{
	const struct program *program = &collector->program;
	int map = bpf_map__fd(program_map(program, "ledgers"));
	struct snapshot *snapshot = &collector->snapshot;
	int nr_cpus = libbpf_num_possible_cpus();
	struct ledger *ledgers = zeroed(nr_cpus, sizeof(*ledgers));
	struct ledger *blank = zeroed(nr_cpus, sizeof(*blank));

	program_check(program, bpf_map_lookup_elem(map, &odd, ledgers),
		      "read its totals");
	program_check(program, bpf_map_update_elem(map, &odd, blank, BPF_ANY),
		      "clear its totals");
	free(blank);
	snapshot->total = (struct reading){};
	snapshot->overflow = (struct reading){};
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		reading_add(&snapshot->total, &ledgers[cpu].total);
		reading_add(&snapshot->overflow, &ledgers[cpu].overflow);
	}
	return ledgers;
}

/* Returns whether one of them had counters, or was offline, when we began. */
static bool list_uncounted_cpus(struct collector *collector,
				const struct ledger *ledgers)
{
	struct snapshot *snapshot = &collector->snapshot;
	struct id_list online = {};
	bool changed = false;
	size_t count = 0;

	bank_check(&collector->bank);
	target_online_cpus(&online);
	for (size_t i = 0; i < online.count; i++) {
		int cpu = online.ids[i];

		if (bank_status(&collector->bank, cpu) == CPMU_EXACT &&
		    ledgers[cpu].complete)
			continue;
		online.ids[count++] = cpu;
		changed |= id_list_has(&collector->bank.counting, cpu) ||
			   !id_list_has(&collector->bank.cpus, cpu);
	}
	free(snapshot->uncounted_cpus);
	snapshot->uncounted_cpus = online.ids;
	snapshot->nr_uncounted_cpus = count;
	return changed;
}

/* A pinned event that has lost its counter, or its CPU, never counts again. */
static void renew_counters(struct collector *collector)
{
	run_on_each_cpu(collector, "stop_counting");
	bank_renew(&collector->bank);
	run_on_each_cpu(collector, "begin_counting");
}

void collector_next(struct collector *collector)
{
	struct snapshot *snapshot = &collector->snapshot;
	__u32 ended = collector->odd;
	struct ledger *ledgers;
	uint64_t time_ns;

	collector->odd = !ended;
	run_on_each_cpu(collector, "end_interval");
	time_ns = now_ns() - collector->start_ns;
	snapshot->elapsed_ns = time_ns - snapshot->time_ns;
	snapshot->time_ns = time_ns;
	ledgers = empty_ledgers(collector, ended);
	empty_table(collector, ended);
	if (list_uncounted_cpus(collector, ledgers))
		renew_counters(collector);
	free(ledgers);
}

void collector_close(struct collector *collector)
{
	bank_close(&collector->bank);
	program_close(&collector->program);
	free(collector->snapshot.identities);
	free(collector->snapshot.usages);
	free(collector->snapshot.uncounted_cpus);
}
