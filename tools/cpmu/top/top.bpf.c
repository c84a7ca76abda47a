// SPDX-License-Identifier: GPL-2.0-only
/*
 * At each context switch, charges what the CPU's counters have gained to the
 * thread that leaves.
 *
 * Intervals take turns at two tables. cpmu ends one by running end_interval()
 * on every CPU, and can then empty its table, which nothing writes to any more.
 */
#include "../bpf/bank.bpf.h"
#include "usage.h"

struct cpu {
	struct reading last;
	bool counting;
	bool odd;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct identity);
	__type(value, struct usage);
} even_table SEC(".maps"), odd_table SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 2);
	__type(key, __u32);
	__type(value, struct ledger);
} ledgers SEC(".maps");

static struct usage no_usage;

static __always_inline struct usage *find_usage(void *table,
						const struct task_struct *task)
{
	struct identity identity = {
		.process = task->tgid,
		.thread = task->pid,
	};
	struct usage *usage;

	if (identity.thread) {
		identity.born = task->group_leader->start_time;
		identity.cgroup = task->cgroups->dfl_cgrp->kn->id;
	}
	usage = bpf_map_lookup_elem(table, &identity);
	if (usage)
		return usage;
	bpf_map_update_elem(table, &identity, &no_usage, BPF_NOEXIST);
	return bpf_map_lookup_elem(table, &identity);
}

static __always_inline struct ledger *find_ledger(const struct cpu *cpu)
{
	__u32 odd = cpu->odd;

	return bpf_map_lookup_elem(&ledgers, &odd);
}

static __always_inline void charge(struct cpu *cpu,
				   const struct task_struct *task)
{
	struct reading now = {}, gain;
	struct ledger *ledger = find_ledger(cpu);
	struct usage *usage;

	if (!ledger || !cpu->counting)
		return;
	if (!read_counters(&now)) {
		cpu->counting = false;
		return;
	}
	gain = now;
	reading_subtract(&gain, &cpu->last);
	cpu->last = now;

	reading_add(&ledger->total, &gain);
	if (cpu->odd)
		usage = find_usage(&odd_table, task);
	else
		usage = find_usage(&even_table, task);
	if (!usage) {
		reading_add(&ledger->overflow, &gain);
		return;
	}
	add_atomically(&usage->counts, &gain);
	/* Each time, because an exec changes them. */
	usage->seen = now.slot[TIME_SLOT];
	__builtin_memcpy(usage->thread_name, task->comm, COMM_SIZE);
	__builtin_memcpy(usage->process_name, task->group_leader->comm,
			 COMM_SIZE);
}

static __always_inline struct cpu *this_cpu(void)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(&cpus, &key);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *previous)
{
	struct cpu *cpu = this_cpu();

	if (cpu)
		charge(cpu, previous);
	return 0;
}

/* cpmu runs the rest in an interrupt, or with preemption off. */

SEC("raw_tp")
int BPF_PROG(begin_counting, bool odd)
{
	struct cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	cpu->counting = read_counters(&cpu->last);
	cpu->odd = odd;
	return 0;
}

/* This is also what charges a thread that does not leave its CPU. */
SEC("raw_tp")
int BPF_PROG(end_interval, bool next_is_odd)
{
	struct cpu *cpu = this_cpu();
	struct ledger *ledger;

	if (!cpu)
		return 0;
	charge(cpu, bpf_get_current_task_btf());
	ledger = find_ledger(cpu);
	if (ledger)
		ledger->complete = cpu->counting;
	cpu->odd = next_is_odd;
	return 0;
}

SEC("raw_tp")
int BPF_PROG(stop_counting)
{
	struct cpu *cpu = this_cpu();

	if (cpu)
		cpu->counting = false;
	return 0;
}
