/* SPDX-License-Identifier: GPL-2.0-only */
/* PMUv3's registers, found through the lease's own fields. See backend.h. */
#ifndef CPMU_ARM_REGISTERS_H
#define CPMU_ARM_REGISTERS_H

#include <asm/barrier.h>
#include <asm/sysreg.h>
#include <asm/virt.h>
#include <linux/preempt.h>

#include "../../../include/uapi/custom_pmu.h"
#include "../backend.h"
#include "../../kernel/compat.h"
#include "../../events/arm/encode.h"

#define CPMU_ARM_CYCLE_COUNTER 31
#define CPMU_ARM_INSTRUCTION_COUNTER 32

/* PMEVTYPER's filters that hold what is written whether or not there is an EL2 */
#define CPMU_ARM_SKIP_EL0 BIT_ULL(30)
#define CPMU_ARM_SKIP_EL1 BIT_ULL(31)

#define CPMU_ARM_CHECKED \
	(CUSTOM_PMU_ARM_EVENT | CPMU_ARM_SKIP_EL0 | CPMU_ARM_SKIP_EL1)

#define CPMU_ARM_PMICNTR sys_reg(3, 3, 9, 4, 0)
#define CPMU_ARM_PMICFILTR sys_reg(3, 3, 9, 6, 0)

#define CPMU_HW_LEAST_DISTANCE 1

static __always_inline int cpmu_arm_counter(const struct perf_event *lease)
{
	return cpmu_arm_counter_number(lease->hw.idx);
}

static __always_inline u64 cpmu_hw_mask(u64 mask)
{
	return mask;
}

/*
 * A counter's number is part of the instruction, hence the switches. PMSELR would
 * spare them, but is a write.
 */
static __always_inline u64 cpmu_hw_read(const struct perf_event *lease)
{
	switch (cpmu_arm_counter(lease)) {
#define COUNTER(n) \
	case n:    \
		return read_sysreg(pmevcntr##n##_el0)
#include "counters.def"
	case CPMU_ARM_CYCLE_COUNTER:
		return read_sysreg(pmccntr_el0);
	default:
		return read_sysreg_s(CPMU_ARM_PMICNTR);
	}
}

/* A fixed counter's register has no event number, so we supply it. */
static __always_inline u64 cpmu_arm_get_type(int counter)
{
	switch (counter) {
#define COUNTER(n) \
	case n:    \
		return read_sysreg(pmevtyper##n##_el0)
#include "counters.def"
	case CPMU_ARM_CYCLE_COUNTER:
		return (read_sysreg(pmccfiltr_el0) & ~CUSTOM_PMU_ARM_EVENT) |
		       CPMU_ARM_CPU_CYCLES;
	default:
		return (read_sysreg_s(CPMU_ARM_PMICFILTR) &
			~CUSTOM_PMU_ARM_EVENT) |
		       CPMU_ARM_INST_RETIRED;
	}
}

static inline void cpmu_arm_set_type(int counter, u64 value)
{
	switch (counter) {
#define COUNTER(n)                                       \
	case n:                                          \
		write_sysreg(value, pmevtyper##n##_el0); \
		break
#include "counters.def"
	case CPMU_ARM_CYCLE_COUNTER:
		write_sysreg(value & ~CUSTOM_PMU_ARM_EVENT, pmccfiltr_el0);
		break;
	default:
		write_sysreg_s(value & ~CUSTOM_PMU_ARM_EVENT,
			       CPMU_ARM_PMICFILTR);
	}
	isb();
}

/* Under VHE, KVM flips the EL0 filter of such a counter around its guests. */
static __always_inline bool cpmu_arm_kvm_filters(const struct perf_event *lease)
{
	return has_vhe() &&
	       lease->attr.exclude_host != lease->attr.exclude_guest;
}

static __always_inline bool cpmu_hw_intact(const struct perf_event *lease)
{
	u64 changed = cpmu_arm_get_type(cpmu_arm_counter(lease)) ^
		      lease->hw.config_base;

	changed &= CPMU_ARM_CHECKED;
	return likely(!changed) ||
	       (changed == CPMU_ARM_SKIP_EL0 && cpmu_arm_kvm_filters(lease));
}

static __always_inline bool cpmu_hw_read_intact(const struct perf_event *lease,
						u64 *value)
{
	u64 type;

	switch (cpmu_arm_counter(lease)) {
#define COUNTER(n)                                       \
	case n:                                          \
		type = read_sysreg(pmevtyper##n##_el0);  \
		*value = read_sysreg(pmevcntr##n##_el0); \
		break
#include "counters.def"
	case CPMU_ARM_CYCLE_COUNTER:
		type = cpmu_arm_get_type(CPMU_ARM_CYCLE_COUNTER);
		*value = read_sysreg(pmccntr_el0);
		break;
	default:
		return false;
	}
	return !((type ^ lease->hw.config_base) & CPMU_ARM_CHECKED);
}

/* KVM applies the host and guest filters, which are thus not all in a selector. */
static __always_inline bool cpmu_hw_same(const struct cpmu_setting *a,
					 const struct cpmu_setting *b)
{
	return a->selector == b->selector && a->exclude == b->exclude;
}

/* When it reschedules, the kernel's driver may move a lease to a fixed counter. */
static inline bool cpmu_hw_can_count(const struct perf_event *lease,
				     const struct cpmu_setting *setting)
{
	int counter = cpmu_arm_counter(lease);

	return counter < CPMU_ARM_CYCLE_COUNTER ||
	       (setting->selector & CUSTOM_PMU_ARM_EVENT) ==
		       (counter == CPMU_ARM_CYCLE_COUNTER ?
				CPMU_ARM_CPU_CYCLES :
				CPMU_ARM_INST_RETIRED);
}

/* The kernel's start() tells KVM what the attributes say. */
static inline void cpmu_hw_record(struct perf_event *lease,
				  const struct cpmu_setting *setting)
{
	lease->hw.config_base = setting->selector;
	lease->attr.exclude_user = !!(setting->exclude & CPMU_EXCLUDE_USER);
	lease->attr.exclude_host = !!(setting->exclude & CPMU_EXCLUDE_HOST);
	lease->attr.exclude_guest = !!(setting->exclude & CPMU_EXCLUDE_GUEST);
}

static inline void cpmu_hw_stop(struct perf_event *lease,
				const struct cpmu_setting *setting)
{
	lease->pmu->stop(lease, PERF_EF_UPDATE);
	cpmu_hw_record(lease, setting);
}

/*
 * start() writes the host's EL0 filter. If we have interrupted a guest, KVM must
 * write its own again, which the kernel's driver asks for when it ends a pause.
 */
static inline void cpmu_hw_start(struct perf_event *lease)
{
	lease->pmu->start(lease, PERF_EF_RELOAD);
	if (cpmu_arm_kvm_filters(lease) && in_interrupt() &&
	    !*cpmu_pause_count(lease))
		lease->pmu->pmu_enable(lease->pmu);
}

/* Without VHE, a KVM host sets and clears the enable bits around its guests. */
static inline bool cpmu_hw_halt(struct perf_event *lease,
				const struct cpmu_setting *parked)
{
	if (!has_vhe() && !cpmu_backend.is_virtual())
		return false;
	if (!has_vhe() && lease->attr.exclude_host)
		return false;
	cpmu_hw_record(lease, parked);
	write_sysreg(BIT_ULL(cpmu_arm_counter(lease)), pmcntenclr_el0);
	isb();
	return true;
}

static inline bool cpmu_hw_wake(struct perf_event *lease,
				const struct cpmu_setting *old)
{
	u64 bit = BIT_ULL(cpmu_arm_counter(lease));

	if (read_sysreg(pmcntenset_el0) & bit)
		return false;
	cpmu_hw_record(lease, old);
	write_sysreg(bit, pmcntenset_el0);
	isb();
	return true;
}

static inline bool cpmu_hw_select(struct perf_event *lease,
				  const struct cpmu_setting *old,
				  const struct cpmu_setting *new)
{
	u64 changed = old->exclude ^ new->exclude, type = new->selector;
	int counter = cpmu_arm_counter(lease);

	if (changed & (CPMU_EXCLUDE_HOST | CPMU_EXCLUDE_GUEST))
		return false;
	if (cpmu_arm_kvm_filters(lease)) {
		if (changed & CPMU_EXCLUDE_USER)
			return false;
		type ^= (cpmu_arm_get_type(counter) ^ old->selector) &
			CPMU_ARM_SKIP_EL0;
	}

	if (changed)
		cpmu_hw_record(lease, new);
	lease->hw.config_base = new->selector;
	cpmu_arm_set_type(counter, type);
	return true;
}

/* The fixed counters have 64 bits at any lease's width, and overflow from them. */
static inline void cpmu_hw_write(struct perf_event *lease, u64 value, u64 mask)
{
	int counter = cpmu_arm_counter(lease);

	if (counter < CPMU_ARM_CYCLE_COUNTER)
		value &= mask;

	switch (counter) {
#define COUNTER(n)                                      \
	case n:                                         \
		write_sysreg(value, pmevcntr##n##_el0); \
		break
#include "counters.def"
	case CPMU_ARM_CYCLE_COUNTER:
		write_sysreg(value, pmccntr_el0);
		break;
	default:
		write_sysreg_s(value, CPMU_ARM_PMICNTR);
	}
}

#endif /* CPMU_ARM_REGISTERS_H */
