/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Control of the emulated PMU (docs/emulator.md), from any guest program.
 *
 * A call acts on the CPU that makes it, unless it says otherwise, so pin the
 * thread. It retires as one instruction and is no register access.
 */
#ifndef TESTS_GUEST_EMULATOR_H
#define TESTS_GUEST_EMULATOR_H

#include <stdbool.h>
#include <stdint.h>

/* Counters are numbered as in hardware; Arm's cycle counter is 31. */
#define EMU_MAX_COUNTERS 32
#define EMU_ARM_CYCLE_COUNTER 31

/* The numbers are those of the same enums in the emulator. */
enum emu_op {
	/* PMUControl */
	EMU_OP_READS,
	EMU_OP_WRITES,
	EMU_OP_INSTRUCTIONS,
	EMU_OP_INTERRUPTS,
	EMU_OP_RETIRE,
	EMU_OP_STALL,
	EMU_OP_ENABLED,
	EMU_OP_GET_VALUE,
	EMU_OP_SET_VALUE,
	EMU_OP_GET_SELECTOR,
	EMU_OP_SET_SELECTOR,
	EMU_OP_OVERFLOW_IN,
	EMU_OP_INTERRUPT_IN,
	EMU_OP_DROP,
	EMU_OP_SKID,
	EMU_OP_FREEZE,
	EMU_OP_SET_RATE,
	EMU_OP_RATE_OTHERS,
	EMU_OP_CLEAR_RATES,
	/* AMDControl */
	EMU_OP_WRMSR = 0x100,
	EMU_OP_LIVE_REWRITES,
	EMU_OP_SHORT_LOADS,
	EMU_OP_HOST_EVENTS,
	EMU_OP_HOST_COSTS,
	EMU_OP_HOST_FILTER,
	EMU_OP_HOST_STARVE,
	EMU_OP_HOST_RESTORE,
};

/* What a rate is per, in the order of the emulator's pmu_unit_sources. */
enum emu_unit {
	EMU_PER_INSTRUCTION,
	EMU_PER_CYCLE,
	EMU_PER_BRANCH,
	EMU_PER_TAKEN_BRANCH,
	/* These need bursts=on. */
	EMU_PER_LOAD,
	EMU_PER_STORE,
	EMU_PER_MISPREDICT,
	EMU_PER_L1D_MISS,
	EMU_PER_L2D_MISS,
	EMU_PER_L1I_MISS,
	EMU_PER_FRONTEND_STALL,
	EMU_PER_BACKEND_STALL,
	EMU_UNITS
};

/* Returns UINT64_MAX for an unknown operation or an absent counter. */
static inline uint64_t emu_call(enum emu_op op, uint64_t a, uint64_t b)
{
#ifdef __aarch64__
	register uint64_t x0 __asm__("x0") = op;
	register uint64_t x1 __asm__("x1") = a;
	register uint64_t x2 __asm__("x2") = b;

	__asm__ volatile("msr s3_3_c15_c15_0, x0"
			 : "+r"(x0), "+r"(x1)
			 : "r"(x2)
			 : "memory");
	return x0;
#else
	uint64_t result = 0x4f504d55; /* the CPUID leaf */

	__asm__ volatile("cpuid"
			 : "+a"(result), "+D"(a)
			 : "c"((uint64_t)op), "S"(b)
			 : "memory");
	return result;
#endif
}

/* Reads of any PMU register since the machine started, RDPMC included. */
static inline uint64_t emu_register_reads(void)
{
	return emu_call(EMU_OP_READS, 0, 0);
}

static inline uint64_t emu_register_writes(void)
{
	return emu_call(EMU_OP_WRITES, 0, 0);
}

/* Instructions really run, in all modes: emu_retire() adds none. */
static inline uint64_t emu_instructions(void)
{
	return emu_call(EMU_OP_INSTRUCTIONS, 0, 0);
}

/* PMU interrupts raised; those dropped are not among them. */
static inline uint64_t emu_interrupts(void)
{
	return emu_call(EMU_OP_INTERRUPTS, 0, 0);
}

/*
 * Retires @n more instructions in user mode, in no time and no cycles. Every
 * overflow on the way interrupts at its exact place, as in a real loop.
 */
static inline void emu_retire(uint64_t n)
{
	emu_call(EMU_OP_RETIRE, n, 0);
}

/*
 * The same for cycles. The NMI watchdog counts them too, and reports a lockup
 * after some twenty of its periods (10^10 cycles or more each) in a row.
 */
static inline void emu_stall(uint64_t n)
{
	emu_call(EMU_OP_STALL, n, 0);
}

/* Bit n is set if counter n is enabled, whatever its event and filters. */
static inline uint32_t emu_enabled_counters(void)
{
	return (uint32_t)emu_call(EMU_OP_ENABLED, 0, 0);
}

static inline uint64_t emu_counter_value(int counter)
{
	return emu_call(EMU_OP_GET_VALUE, counter, 0);
}

/* The setters write behind the kernel's back, as a foreign tool does. */
static inline void emu_set_counter_value(int counter, uint64_t value)
{
	emu_call(EMU_OP_SET_VALUE, counter, value);
}

/* PERF_CTL on AMD; PMEVTYPER or PMCCFILTR on Arm. */
static inline uint64_t emu_selector(int counter)
{
	return emu_call(EMU_OP_GET_SELECTOR, counter, 0);
}

static inline void emu_set_selector(int counter, uint64_t selector)
{
	emu_call(EMU_OP_SET_SELECTOR, counter, selector);
}

/* The event number in a counter's selector. */
static inline unsigned int emu_counter_event(int counter)
{
	uint64_t selector = emu_selector(counter);

#ifdef __aarch64__
	return counter == EMU_ARM_CYCLE_COUNTER ? 0x11 : selector & 0xffff;
#else
	return (selector & 0xff) | (selector >> 24 & 0xf00);
#endif
}

/* The first enabled counter that has event number @event, or -1. */
static inline int emu_find_counter(unsigned int event)
{
	uint32_t enabled = emu_enabled_counters();

	for (int counter = 0; counter < EMU_MAX_COUNTERS; counter++)
		if (enabled >> counter & 1 &&
		    emu_counter_event(counter) == event)
			return counter;
	return -1;
}

/* As the @n of the next two, it only cancels an earlier call. */
#define EMU_NEVER UINT64_MAX

/*
 * After exactly @n more instructions, in any mode, @counter jumps to its wrap
 * and overflows, even if it is stopped by then. Aim it at a stock sampling
 * event that counts nothing: the kernel then claims the interrupt, and no other
 * count changes. A second call, or emu_interrupt_in(), replaces the first.
 */
static inline void emu_overflow_in(int counter, uint64_t n)
{
	emu_call(EMU_OP_OVERFLOW_IN, counter, n);
}

/* The same with no overflow: an NMI without a cause on x86, nothing on Arm. */
static inline void emu_interrupt_in(uint64_t n)
{
	emu_call(EMU_OP_INTERRUPT_IN, n, 0);
}

/*
 * The next @n overflows set their flags but raise no interrupt. Returns how
 * many of the previous call's were left.
 */
static inline uint64_t emu_drop_interrupts(uint64_t n)
{
	return emu_call(EMU_OP_DROP, n, 0);
}

/* On all CPUs, an interrupt comes @n instructions after its overflow. */
static inline void emu_set_skid(uint64_t n)
{
	emu_call(EMU_OP_SKID, n, 0);
}

/* On all CPUs, counters keep what is written to them but count nothing. */
static inline void emu_freeze_counters(bool frozen)
{
	emu_call(EMU_OP_FREEZE, frozen, 0);
}

#define EMU_MAX_RATE 4000

/*
 * On all CPUs, @config counts @rate for each @unit, to a millionth, plus its
 * rates for the other units, and no longer what it did.
 */
static inline void emu_set_rate(uint64_t config, enum emu_unit unit,
				double rate)
{
	uint64_t millionths = (uint64_t)(rate * 2e6 + 1) / 2;

	emu_call(EMU_OP_SET_RATE, config, (uint64_t)unit << 32 | millionths);
}

/* Each config that would count nothing gets a rate of its own. */
static inline void emu_rate_others(void)
{
	emu_call(EMU_OP_RATE_OTHERS, 0, 0);
}

/* Undoes the last two. */
static inline void emu_clear_rates(void)
{
	emu_call(EMU_OP_CLEAR_RATES, 0, 0);
}

/* The rest is for AMD, and does nothing on Arm. */

#define EMU_AMD_CTL(counter) (0xc0010200 + 2 * (counter))
#define EMU_AMD_CTR(counter) (0xc0010201 + 2 * (counter))

/* Unlike the setters, this is a register access, with all of its effects. */
static inline void emu_wrmsr(uint32_t msr, uint64_t value)
{
	emu_call(EMU_OP_WRMSR, msr, value);
}

/*
 * Writes, on any CPU since the machine started, that changed the event, unit
 * mask, edge, inv or cmask of a counter that was enabled and stayed so.
 */
static inline uint64_t emu_live_rewrites(void)
{
	return emu_call(EMU_OP_LIVE_REWRITES, 0, 0);
}

/* The same for writes that left a counter one event short of its wrap. */
static inline uint64_t emu_short_loads(void)
{
	return emu_call(EMU_OP_SHORT_LOADS, 0, 0);
}

/*
 * The machine as a guest of KVM. These calls act on all CPUs.
 *
 * How many events the host has created: one whenever a counter starts with
 * another selector than it last ran with.
 */
static inline uint64_t emu_host_events(void)
{
	return emu_call(EMU_OP_HOST_EVENTS, 0, 0);
}

/* What vpmu=on charges by default. */
#define EMU_HOST_TRAP_NS 2500L
#define EMU_HOST_EVENT_NS 40000L

/* The time that each register access takes, and each new host event. */
static inline void emu_host_costs(uint32_t trap_ns, uint32_t event_ns)
{
	emu_call(EMU_OP_HOST_COSTS, trap_ns, event_ns);
}

/* A filtered event number counts nothing, whatever its unit mask. */
static inline void emu_host_filter(unsigned int event, bool filtered)
{
	emu_call(EMU_OP_HOST_FILTER, event, filtered);
}

/*
 * Counter n counts nothing while bit n is set. If it was enabled then, it stays
 * still afterwards too, until its selector or its global enable changes.
 */
static inline void emu_host_starve(uint32_t counters)
{
	emu_call(EMU_OP_HOST_STARVE, counters, 0);
}

/* Undoes the last three, back to what the CPU's properties say. */
static inline void emu_host_restore(void)
{
	emu_call(EMU_OP_HOST_RESTORE, 0, 0);
}

#endif
