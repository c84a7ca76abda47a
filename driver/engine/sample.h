/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sampling. An event's residual alone decides when a sample is due; its lease's
 * interrupt only makes us look, so it may come early, late or twice.
 */
#ifndef CPMU_SAMPLE_H
#define CPMU_SAMPLE_H

#include "cpu.h"

/* Every lease's overflow handler. */
void cpmu_sample_overflow(struct perf_event *lease_event,
			  struct perf_sample_data *data, struct pt_regs *regs);

/* Sets the event's lease to interrupt when its residual runs out. */
void cpmu_sample_arm(struct cpmu_cpu *cpu, struct cpmu_event *ev);

/* Does that at once, or when the present pause ends. */
void cpmu_sample_start(struct cpmu_cpu *cpu, struct cpmu_event *ev);

/* Ends the interrupts. If they were throttled, the event's group must pause. */
void cpmu_sample_stop(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now);

void cpmu_sample_consume(struct cpmu_event *ev, u64 events);

/* perf's core reads hw.period_left, and zeroes it to ask for a full period. */
void cpmu_sample_publish(struct cpmu_event *ev);

static inline bool cpmu_sample_period_was_reset(struct cpmu_event *ev)
{
	return !local64_read(&ev->event->hw.period_left);
}

/* The event is going away. */
void cpmu_sample_forget(struct cpmu_event *ev);

#endif /* CPMU_SAMPLE_H */
