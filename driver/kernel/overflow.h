/* SPDX-License-Identifier: GPL-2.0-only */
/* Handing samples to perf's core, which does not export perf_event_overflow(). */
#ifndef CPMU_KERNEL_OVERFLOW_H
#define CPMU_KERNEL_OVERFLOW_H

#include <linux/poll.h>

#include "event.h"

/* All that perf_event_overflow() would do, for the requests that we accept. */
static inline void cpmu_deliver_sample(struct perf_event *event,
				       struct perf_sample_data *data,
				       struct pt_regs *regs)
{
	event->pending_kill = POLL_IN;
	if (atomic_read(&event->event_limit) &&
	    atomic_dec_and_test(&event->event_limit)) {
		event->pending_kill = POLL_HUP;
		event->pending_disable = 1;
		irq_work_queue(cpmu_disable_work(event));
	}

	event->overflow_handler(event, data, regs);

	if (cpmu_family(event)->fasync && event->pending_kill) {
		event->pending_wakeup = 1;
		irq_work_queue(&event->pending_irq);
	}
}

/* Whether IOC_REFRESH's last sample is out, and the core will disable it. */
static inline bool cpmu_disable_is_pending(const struct perf_event *event)
{
	return event->pending_disable;
}

static inline void cpmu_lose_samples(struct perf_event *event, u64 samples)
{
	atomic64_add(samples, &cpmu_family(event)->lost_samples);
}

/* We could not run one. The core attaches none to a handler with a context. */
static inline void cpmu_refuse_bpf_programs(struct perf_event *event)
{
	if (!event->overflow_handler_context)
		event->overflow_handler_context = event->pmu;
}

/* What perf_event_create_kernel_counter() was given for the handler. */
static inline void *cpmu_handler_context(const struct perf_event *event)
{
	return event->overflow_handler_context;
}

static inline bool cpmu_has_handler(const struct perf_event *event,
				    perf_overflow_handler_t handler)
{
	return event->overflow_handler == handler;
}

#endif /* CPMU_KERNEL_OVERFLOW_H */
