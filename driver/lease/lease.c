// SPDX-License-Identifier: GPL-2.0-only
#include <linux/err.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "lease.h"

/* Enough for an emulated or a slow clock to move. */
#define TRIAL_TURNS 64

/* Freeing an event can take a grace period, and nobody should wait for that. */
struct cpmu_disposal {
	struct work_struct work;
	struct perf_event *event;
};

static struct workqueue_struct *disposals;

static const struct cpmu_alarm no_alarm = {
	.distance = CPMU_ENDLESS,
	.period = CPMU_ENDLESS,
};

static struct cpmu_setting idle_setting(enum cpmu_kind kind)
{
	return cpmu_setting(cpmu_backend.idle[kind], CPMU_EXCLUDE_ALL_MODES);
}

struct perf_event_attr cpmu_idle_attr(enum cpmu_kind kind)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_RAW,
		.size = sizeof(struct perf_event_attr),
		.config = cpmu_backend.idle[kind],
		.exclude_user = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

static void dispose(struct work_struct *work)
{
	struct cpmu_disposal *disposal =
		container_of(work, struct cpmu_disposal, work);

	perf_event_release_kernel(disposal->event);
	kfree(disposal);
}

int cpmu_lease_take(struct cpmu_lease *lease, int cpu, enum cpmu_kind kind,
		    bool firm, unsigned int width,
		    perf_overflow_handler_t handler)
{
	struct cpmu_disposal *disposal = kmalloc(sizeof(*disposal), GFP_KERNEL);
	struct perf_event_attr attr = cpmu_idle_attr(kind);
	struct perf_event *event;

	if (!disposal)
		return -ENOMEM;
	attr.pinned = firm;
	attr.sample_period = CPMU_ENDLESS;
	attr.config1 = cpmu_backend.lease_config1(width);
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, handler,
						 lease);
	if (IS_ERR(event)) {
		kfree(disposal);
		return PTR_ERR(event);
	}

	INIT_WORK(&disposal->work, dispose);
	disposal->event = event;
	*lease = (struct cpmu_lease){
		.event = event,
		.setting = idle_setting(kind),
		.mask = cpmu_width_mask(width),
		.disposal = disposal,
		.kind = kind,
		.firm = firm,
	};
	if (!cpmu_lease_lost(lease) && cpmu_lease_well_placed(lease))
		return 0;
	cpmu_lease_return(lease);
	return -EBUSY;
}

void cpmu_lease_return(struct cpmu_lease *lease)
{
	perf_event_disable(lease->event);
	queue_work(disposals, &lease->disposal->work);
	lease->event = NULL;
}

int cpmu_leases_init(void)
{
	disposals = alloc_workqueue(KBUILD_MODNAME "_free", WQ_UNBOUND, 0);
	return disposals ? 0 : -ENOMEM;
}

void cpmu_leases_exit(void)
{
	destroy_workqueue(disposals);
}

bool cpmu_lease_well_placed(const struct cpmu_lease *lease)
{
	struct cpmu_footprint place = cpmu_backend.footprint(lease->event,
							     lease->event->cpu);

	if (READ_ONCE(lease->event->hw.idx) < 0)
		return true;
	return lease->kind == CPMU_KIND_CYCLES ? place.cycles : place.counters;
}

/* The kernel's driver loads half the range, which shows what width it uses. */
bool cpmu_lease_has_width(const struct cpmu_lease *lease)
{
	u64 half = min_t(u64, lease->mask >> 1, CPMU_ENDLESS);
	u64 loaded = local64_read(&lease->event->hw.prev_count);

	return cpmu_delta(loaded, 0, lease->mask) == half;
}

/* After this the kernel's driver reports no overflow, and so cannot throttle. */
static void silence(struct perf_event *event)
{
	local64_set(&event->hw.period_left, CPMU_ENDLESS);
	barrier();
	event->hw.sample_period = CPMU_ENDLESS;
}

bool cpmu_lease_restart(struct cpmu_lease *lease,
			const struct cpmu_setting *setting,
			const struct cpmu_alarm *alarm, u64 *total)
{
	struct perf_event *event = lease->event;
	bool ours_to_start;

	if (cpmu_lease_lost(lease))
		return false;

	/* x86's stop() expects a paused PMU: it warns if an NMI throttles. */
	silence(event);

	/* If it is stopped for another reason, the kernel is about to start it. */
	ours_to_start = cpmu_is_active(event) && (cpmu_lease_running(lease) ||
						  cpmu_lease_throttled(lease));
	if (ours_to_start) {
		if (!cpmu_hw_can_count(event, setting)) {
			lease->unfit = true;
			return false;
		}
		cpmu_hw_stop(event, setting);
	} else {
		cpmu_hw_record(event, setting);
	}

	if (!alarm)
		alarm = &no_alarm;
	lease->setting = *setting;
	lease->halted = false;
	event->hw.interrupts = 0;
	event->hw.sample_period = min_t(u64, alarm->period, CPMU_ENDLESS);
	local64_set(&event->hw.period_left,
		    min_t(u64, alarm->distance, CPMU_ENDLESS));
	if (total)
		*total = cpmu_lease_folded(lease);

	if (ours_to_start)
		cpmu_hw_start(event);
	return ours_to_start || !cpmu_lease_is_away(lease);
}

/* If the kernel has started it meanwhile, it has the parked setting. */
static void wake(struct cpmu_lease *lease)
{
	lease->halted = false;
	if (cpmu_hw_wake(lease->event, &lease->before_halt))
		lease->setting = lease->before_halt;
}

bool cpmu_lease_select(struct cpmu_lease *lease,
		       const struct cpmu_setting *setting)
{
	if (likely(cpmu_lease_running(lease))) {
		if (lease->halted)
			wake(lease);
		if (cpmu_hw_same(&lease->setting, setting))
			return true;
		if (cpmu_hw_can_count(lease->event, setting) &&
		    cpmu_hw_select(lease->event, &lease->setting, setting)) {
			lease->setting = *setting;
			return true;
		}
	}
	return cpmu_lease_restart(lease, setting, NULL, NULL);
}

void cpmu_lease_park(struct cpmu_lease *lease,
		     const struct cpmu_setting *parked)
{
	if (lease->halted || !cpmu_lease_running(lease) ||
	    !cpmu_hw_halt(lease->event, parked)) {
		cpmu_lease_select(lease, parked);
		return;
	}
	lease->halted = true;
	lease->before_halt = lease->setting;
	lease->setting = *parked;
}

void cpmu_lease_try(struct cpmu_lease *lease)
{
	u64 config = cpmu_backend.instructions, start;
	struct cpmu_setting setting;
	bool wrapped;
	int turn;

	/* A pair counts nothing that the kernel does. */
	if (lease->kind == CPMU_KIND_PAIR || !cpmu_is_active(lease->event))
		return;
	if (lease->kind == CPMU_KIND_CYCLES ||
	    cpmu_backend.check(config, smp_processor_id()))
		config = cpmu_backend.cycles;
	setting = cpmu_setting(config, CPMU_EXCLUDE_USER);
	if (!cpmu_lease_select(lease, &setting))
		return;

	start = cpmu_lease_total(lease, &wrapped);
	for (turn = 0; turn < TRIAL_TURNS; turn++)
		if (cpmu_lease_total(lease, &wrapped) != start)
			break;
	WRITE_ONCE(lease->starved, turn == TRIAL_TURNS);
}

void cpmu_lease_idle(struct cpmu_lease *lease)
{
	struct cpmu_setting idle = idle_setting(lease->kind);

	cpmu_lease_select(lease, &idle);
}

bool cpmu_lease_disarm(struct cpmu_lease *lease)
{
	silence(lease->event);
	if (!cpmu_lease_throttled(lease))
		return false;
	cpmu_lease_restart(lease, &lease->setting, NULL, NULL);
	return true;
}

/* The kernel's driver has just reloaded the counter, by the same rules. */
void cpmu_lease_rearm(struct cpmu_lease *lease, u64 distance, u64 period)
{
	struct perf_event *event = lease->event;
	u64 value;

	distance = min_t(u64, distance, CPMU_ENDLESS);
	event->hw.sample_period = min_t(u64, period, CPMU_ENDLESS);
	if (likely(local64_read(&event->hw.period_left) == distance) ||
	    cpmu_lease_throttled(lease))
		return;

	value = cpmu_load_for(max_t(u64, distance, CPMU_HW_LEAST_DISTANCE),
			      lease->mask);
	local64_set(&event->hw.period_left, distance);
	local64_set(&event->hw.prev_count, value);
	cpmu_hw_write(event, value, lease->mask);
}

/* On a PMU that the kernel left paused, ending our pause would start events in mid-suspend. */
static bool may_pause(const struct perf_event *event)
{
	return cpmu_is_active(event) && !*cpmu_pause_count(event);
}

void cpmu_lease_suspend(struct cpmu_lease *lease)
{
	struct perf_event *event = lease->event;

	if (!may_pause(event))
		return;
	event->pmu->pmu_disable(event->pmu);
	event->pmu->stop(event, PERF_EF_UPDATE);
	event->pmu->pmu_enable(event->pmu);
}

/* Pausing the PMU restores PerfMonV2's global enable, which is lost as well. */
void cpmu_lease_resume(struct cpmu_lease *lease)
{
	struct perf_event *event = lease->event;

	if (!may_pause(event) || cpmu_lease_running(lease))
		return;
	event->pmu->pmu_disable(event->pmu);
	event->hw.interrupts = 0;
	event->pmu->start(event, PERF_EF_RELOAD);
	event->pmu->pmu_enable(event->pmu);
}
