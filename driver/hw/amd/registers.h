/* SPDX-License-Identifier: GPL-2.0-only */
/* AMD's registers, found through the lease's own fields. See backend.h. */
#ifndef CPMU_AMD_REGISTERS_H
#define CPMU_AMD_REGISTERS_H

#include <asm/cpufeature.h>
#include <linux/preempt.h>

#include "../backend.h"
#include "../../kernel/compat.h"
#include "../../core/width.h"
#include "../../events/amd/encode.h"

#define CPMU_AMD_HOST_GUEST (CPMU_AMD_CTL_HOST_ONLY | CPMU_AMD_CTL_GUEST_ONLY)

/*
 * The kernel's driver clears EN while it pauses its PMU, and HostOnly while SVM
 * is off; a hypervisor may drop GuestOnly too.
 */
#define CPMU_AMD_NOT_OURS (CPMU_AMD_CTL_EN | CPMU_AMD_HOST_GUEST)

/* With PerfCtrExtCore, which pairs need, CTL and CTR registers alternate. */
#define CPMU_AMD_NEXT_COUNTER 2

/* The kernel's driver loads no less, as some CPUs then miss the overflow. */
#define CPMU_HW_LEAST_DISTANCE 2

static __always_inline u64 cpmu_hw_mask(u64 mask)
{
	return cpmu_width_mask(CPMU_AMD_WIDTH);
}

static __always_inline u64 cpmu_hw_read(const struct perf_event *lease)
{
	u64 low, high;

	/* The kernel's accessor has a tracepoint, which costs a stack frame. */
	asm volatile("rdpmc"
		     : "=a"(low), "=d"(high)
		     : "c"(lease->hw.event_base_rdpmc));
	return low | high << 32;
}

static __always_inline bool cpmu_amd_matches(const struct perf_event *lease,
					     u64 ctl)
{
	if ((ctl ^ lease->hw.config) & ~CPMU_AMD_NOT_OURS)
		return false;

	/* An NMI can also come while the pause is being ended. */
	return likely(ctl & CPMU_AMD_CTL_EN) || *cpmu_pause_count(lease) ||
	       in_nmi();
}

static __always_inline bool cpmu_hw_intact(const struct perf_event *lease)
{
	return cpmu_amd_matches(lease, __rdmsr(lease->hw.config_base));
}

static __always_inline bool cpmu_hw_read_intact(const struct perf_event *lease,
						u64 *value)
{
	if (!cpmu_hw_intact(lease))
		return false;
	*value = cpmu_hw_read(lease);
	return true;
}

static __always_inline bool cpmu_hw_same(const struct cpmu_setting *a,
					 const struct cpmu_setting *b)
{
	return a->selector == b->selector;
}

/* Only a pair is ever given the FLOPs event, so no lease changes its kind. */
static inline bool cpmu_hw_can_count(const struct perf_event *lease,
				     const struct cpmu_setting *setting)
{
	return true;
}

static inline void cpmu_hw_record(struct perf_event *lease,
				  const struct cpmu_setting *setting)
{
	WRITE_ONCE(lease->hw.config, setting->selector);
}

/* stop() writes the selector, which start() does not while the PMU is paused. */
static inline void cpmu_hw_stop(struct perf_event *lease,
				const struct cpmu_setting *setting)
{
	cpmu_hw_record(lease, setting);
	lease->pmu->stop(lease, PERF_EF_UPDATE);
}

static inline void cpmu_hw_start(struct perf_event *lease)
{
	lease->pmu->start(lease, PERF_EF_RELOAD);
}

/* KVM keeps its own event if only the enable bit changes. */
static inline bool cpmu_hw_halt(struct perf_event *lease,
				const struct cpmu_setting *parked)
{
	u64 ctl = __rdmsr(lease->hw.config_base);

	if (!cpmu_amd_matches(lease, ctl))
		return false;
	cpmu_hw_record(lease, parked);
	native_wrmsrq(lease->hw.config_base, ctl & ~CPMU_AMD_CTL_EN);
	return true;
}

static inline bool cpmu_hw_wake(struct perf_event *lease,
				const struct cpmu_setting *old)
{
	u64 ctl = __rdmsr(lease->hw.config_base);

	if ((ctl ^ old->selector) & ~CPMU_AMD_NOT_OURS)
		return false;
	cpmu_hw_record(lease, old);

	/* Without a global enable, the end of the kernel's pause sets the bit. */
	if (!*cpmu_pause_count(lease) ||
	    cpu_feature_enabled(X86_FEATURE_PERFMON_V2))
		native_wrmsrq(lease->hw.config_base, ctl | CPMU_AMD_CTL_EN);
	return true;
}

static inline bool cpmu_hw_select(struct perf_event *lease,
				  const struct cpmu_setting *old,
				  const struct cpmu_setting *new)
{
	u64 ctl;

	/* Only the kernel's driver knows whether to mask HostOnly. */
	if ((old->selector ^ new->selector) & CPMU_AMD_HOST_GUEST)
		return false;
	ctl = __rdmsr(lease->hw.config_base);
	if (!cpmu_amd_matches(lease, ctl))
		return false;

	cpmu_hw_record(lease, new);

	/* Counts in flight for the old event must not reach the new one. */
	if (ctl & CPMU_AMD_CTL_EN)
		native_wrmsrq(lease->hw.config_base, ctl & ~CPMU_AMD_CTL_EN);
	ctl = (ctl & CPMU_AMD_NOT_OURS) | (new->selector & ~CPMU_AMD_NOT_OURS);
	native_wrmsrq(lease->hw.config_base, ctl);
	return true;
}

static inline void cpmu_hw_write(struct perf_event *lease, u64 value, u64 mask)
{
	native_wrmsrq(lease->hw.event_base, value & mask);

	/* A pair overflows from bit 63, and the odd counter has the top bits. */
	if (cpmu_amd_kind(lease->hw.config) == CPMU_KIND_PAIR)
		native_wrmsrq(lease->hw.event_base + CPMU_AMD_NEXT_COUNTER,
			      value >> CPMU_AMD_WIDTH);
}

#endif /* CPMU_AMD_REGISTERS_H */
