// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/clock.h>

#include "counter.h"

/* Far more events than the kernel's driver takes to return from an NMI. */
#define MAX_RETRY 32768

void cpmu_sample_consume(struct cpmu_event *ev, u64 events)
{
	struct perf_event *event = ev->event;
	u64 period = READ_ONCE(event->hw.sample_period), missed = 0;

	if (likely(ev->state == CPMU_STATE_SAMPLING)) {
		cpmu_frequency_count(&ev->frequency, events);
		missed = cpmu_residual_consume(&ev->residual, events, period);

		/* While it looks for its period, it has promised none. */
		if (event->attr.freq)
			missed = 0;
	} else if (ev->state == CPMU_STATE_THROTTLED) {
		cpmu_frequency_count(&ev->frequency, events);
		ev->throttled_events += events;
		missed = ev->throttled_events / period;
		ev->throttled_events %= period;
	}
	if (unlikely(missed))
		cpmu_lose_samples(ev->event, missed);
}

void cpmu_sample_publish(struct cpmu_event *ev)
{
	local64_set(&ev->event->hw.period_left, ev->residual.left ?: 1);
}

void cpmu_sample_arm(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	struct cpmu_alarm alarm = { .period = ev->event->hw.sample_period };
	struct cpmu_counter *counter = ev->counter;

	if (ev->residual.state == CPMU_RESIDUAL_UNSET ||
	    cpmu_sample_period_was_reset(ev)) {
		cpmu_residual_restart(&ev->residual, alarm.period);
		cpmu_sample_publish(ev);
	}
	alarm.distance = cpmu_residual_distance(&ev->residual);
	ev->retry = 0;
	if (!cpmu_lease_restart(&counter->lease, &ev->setting, &alarm,
				&counter->readings[CPMU_MARK]))
		cpmu_counter_fail(cpu, ev);
}

void cpmu_sample_start(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	if (cpu->busy & CPMU_PAUSED) {
		cpu->to_mark |= cpmu_counter_bit(cpu, ev->counter);
		cpu->to_arm |= cpmu_counter_bit(cpu, ev->counter);
	} else {
		cpmu_sample_arm(cpu, ev);
	}
}

/* Throttled groups queue up, or their bursts could follow without a break. */
static void throttle_group(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now)
{
	u64 pause = cpmu_throttle_pause(&ev->throttle, ev->time_on.total,
					TICK_NSEC);

	/* Those that have left the CPU hold no place in the queue. */
	u64 longest_wait = (u64)cpu->sched.nr_groups * TICK_NSEC;

	cpu->last_unthrottle =
		clamp(cpu->last_unthrottle, now, now + longest_wait) + pause;
	cpmu_group_event(ev->member.group)->throttled_until =
		cpu->last_unthrottle;
}

void cpmu_sample_stop(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now)
{
	cpmu_stopwatch_stop(&ev->time_on, now);
	if (unlikely(cpmu_lease_disarm(&ev->counter->lease)))
		throttle_group(cpu, ev, now);
}

void cpmu_sample_forget(struct cpmu_event *ev)
{
	if (cpmu_residual_take(&ev->residual))
		cpmu_lose_samples(ev->event, 1);
}

static void follow_frequency(struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;
	u64 now = local_clock();

	event->hw.sample_period =
		cpmu_frequency_period(&ev->frequency,
				      cpmu_stopwatch_read(&ev->time_on, now),
				      cpmu_stopwatch_read(&ev->time_added, now),
				      event->attr.sample_freq);
}

static void count_interrupt(struct cpmu_event *ev)
{
	u64 tick = cpmu_lease_tick(&ev->counter->lease);

	if (cpmu_throttle_is_stale(&ev->throttle, tick))
		cpmu_throttle_age(&ev->throttle, tick,
				  cpmu_stopwatch_read(&ev->time_on,
						      local_clock()),
				  TICK_NSEC);
	cpmu_lease_set_interrupts(&ev->counter->lease,
				  cpmu_throttle_count(&ev->throttle));
}

/* Returns the weight of the sample that is due, or 0. */
static u64 take_sample(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;
	u64 weight;

	cpmu_group_verify(cpu, ev->member.group);
	if (unlikely(ev->state != CPMU_STATE_SAMPLING))
		return 0;
	cpmu_counter_credit(ev, cpmu_lease_folded(&ev->counter->lease), false);
	cpmu_counter_keep_time(ev, cpmu_time_at(ev, local_clock()));
	count_interrupt(ev);
	ev->retry = 0;

	weight = cpmu_residual_take(&ev->residual);
	if (weight && event->attr.freq)
		follow_frequency(ev);
	cpmu_lease_rearm(&ev->counter->lease,
			 cpmu_residual_distance(&ev->residual),
			 event->hw.sample_period);

	return unlikely(cpmu_disable_is_pending(event)) ? 0 : weight;
}

/*
 * An NMI in the middle of our own code may touch only the lease. If the event
 * counts that code, the next would come there too, so we back off.
 */
static void come_back_later(struct cpmu_event *ev, struct cpmu_lease *lease)
{
	ev->retry = clamp_t(u32, 8 * ev->retry, 1, MAX_RETRY);
	cpmu_lease_rearm(lease, ev->retry, ev->event->hw.sample_period);
}

void cpmu_sample_overflow(struct perf_event *lease_event,
			  struct perf_sample_data *data, struct pt_regs *regs)
{
	struct cpmu_lease *lease = cpmu_lease_of(lease_event);
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev =
		container_of(lease, struct cpmu_counter, lease)->owner;
	u64 weight;

	if (unlikely(cpmu_lease_throttled(lease)))
		cpmu_cpu_ask_repair(cpu);
	if (unlikely(!ev))
		return;
	if (unlikely(READ_ONCE(cpu->busy))) {
		come_back_later(ev, lease);
		return;
	}

	cpmu_cpu_enter(cpu);
	weight = take_sample(cpu, ev);
	cpmu_cpu_leave(cpu);

	if (likely(weight)) {
		data->period = weight;
		cpmu_deliver_sample(ev->event, data, regs);
	}
}
