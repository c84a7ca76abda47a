/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's side of bank.h: reading the counters of this CPU. */
#ifndef CPMU_BANK_BPF_H
#define CPMU_BANK_BPF_H

#include "kernel.bpf.h"
#include "reading.h"

/* MAX_COUNTERS places for each CPU */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} counters SEC(".maps");

__u32 nr_counters SEC(".data.counters");

/* Fails if this CPU has no counters for us. Unused slots are left alone. */
static __always_inline bool read_counters(struct reading *reading)
{
	__u32 first = bpf_get_smp_processor_id() * MAX_COUNTERS;

	reading->slot[TIME_SLOT] = bpf_ktime_get_ns();
	for (__u32 i = 0; i < MAX_COUNTERS && i < nr_counters; i++) {
		__s64 count = bpf_perf_event_read(&counters, first + i);

		if (count < 0)
			return false;
		reading->slot[i] = count;
	}
	return true;
}

/* For a sum that another CPU, or a program that preempts us, also adds to. */
static __always_inline void add_atomically(struct reading *sum,
					   const struct reading *term)
{
	__sync_fetch_and_add(&sum->slot[TIME_SLOT], term->slot[TIME_SLOT]);
	for (__u32 i = 0; i < MAX_COUNTERS && i < nr_counters; i++)
		__sync_fetch_and_add(&sum->slot[i], term->slot[i]);
}

#endif /* CPMU_BANK_BPF_H */
