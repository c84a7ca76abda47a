/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that differs between kernels, by the features that Kbuild finds. The rest of
 * the driver is written for the newest. The versions named here are upstream's.
 */
#ifndef CPMU_COMPAT_H
#define CPMU_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/perf_event.h>
#include <linux/syscore_ops.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "custom_pmu needs Linux 6.1 or later"
#endif

/* By 7.3, hrtimer_callback_running() has moved there. */
#ifdef CPMU_HAVE_HRTIMER_BASES
#include <linux/hrtimer_bases.h>
#endif

/* By 7.3, whether a task is dumpable has moved out of its mm. */
#ifdef CPMU_HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>

static inline bool cpmu_current_is_dumpable(void)
{
	return rcu_dereference_protected(current->exec_state, true)->dumpable ==
	       TASK_DUMPABLE_OWNER;
}
#else
#include <linux/sched/coredump.h>

static inline bool cpmu_current_is_dumpable(void)
{
	return !current->mm || get_dumpable(current->mm) == SUID_DUMP_USER;
}
#endif

/* No accessor is exported. The owner's low bits are flags. */
static inline bool cpmu_current_holds(struct mutex *mutex)
{
#ifdef CONFIG_PREEMPT_RT
	unsigned long owner = (unsigned long)READ_ONCE(mutex->rtmutex.owner);
#else
	unsigned long owner = atomic_long_read(&mutex->owner);
#endif

	return ALIGN_DOWN(owner, sizeof(long)) == (unsigned long)current;
}

/* Until 6.2 a task has one context for all hardware PMUs. */
#ifndef CPMU_HAVE_PMU_CONTEXT
#define CPMU_CAP_SHARED_CONTEXT PERF_PMU_CAP_HETEROGENEOUS_CPUS

static inline bool cpmu_context_would_be_ours(struct task_struct *task)
{
	return !rcu_access_pointer(task->perf_event_ctxp[perf_hw_context]);
}

static inline struct perf_event_context *
cpmu_task_context(struct task_struct *task)
{
	return rcu_dereference(task->perf_event_ctxp[perf_hw_context]);
}

/* The one for software events, where they have their own. */
static inline struct perf_event_context *
cpmu_task_other_context(struct task_struct *task)
{
	return rcu_dereference(task->perf_event_ctxp[perf_sw_context]);
}

/*
 * It points at @pmu until its task next runs, if an exec() raced with our open.
 * After an exit that lasts, and matters only while it has a holder besides us.
 */
static inline bool cpmu_context_uses(struct perf_event_context *ctx,
				     const struct pmu *pmu,
				     const struct perf_event *except)
{
	return READ_ONCE(ctx->pmu) == pmu &&
	       (!IS_ERR(READ_ONCE(ctx->task)) ||
		refcount_read(&ctx->refcount) > 1);
}

static inline bool
cpmu_cgroup_clock_may_be_stale(const struct perf_event *event)
{
	return false;
}

/*
 * The core pauses the kernel's PMU around a whole context switch, which stops our
 * counters too, and calls our pmu_disable() around each event.
 */
#define CPMU_CORE_STOPS_OUR_COUNTERS true

/* A cgroup switch ends every pause that it begins. */
static inline bool cpmu_end_forgotten_pause(struct pmu *pmu)
{
	return false;
}

/* Whether a flexible event that shares @event's context has found no counter. */
static inline bool cpmu_core_rotates(const struct perf_event *event)
{
	return event->ctx->rotate_necessary;
}

/* The core's rotation timer is the kernel PMU's, and stays. */
static inline void cpmu_cancel_core_rotation(struct pmu *pmu, int cpu)
{
}
#else
#define CPMU_CAP_SHARED_CONTEXT 0
#define CPMU_CORE_STOPS_OUR_COUNTERS false

static inline bool cpmu_context_would_be_ours(struct task_struct *task)
{
	return false;
}

static inline struct perf_event_context *
cpmu_task_context(struct task_struct *task)
{
	/* The kernel frees it by RCU, but does not annotate it. */
	return READ_ONCE(task->perf_event_ctxp);
}

static inline struct perf_event_context *
cpmu_task_other_context(struct task_struct *task)
{
	return NULL;
}

/* Later kernels, stable ones too, keep a counted pointer to a CPU's context. */
static inline bool cpmu_cpu_context_is_embedded(const struct pmu *pmu)
{
	return sizeof(typeof(*pmu->cpu_pmu_context)) > sizeof(void *);
}

/* Whether @ctx would go on calling @pmu once the detached event @except is freed. */
static inline bool cpmu_context_uses(struct perf_event_context *ctx,
				     const struct pmu *pmu,
				     const struct perf_event *except)
{
	bool held_by_pmu = !ctx->task && !cpmu_cpu_context_is_embedded(pmu);
	struct perf_event_pmu_context *epc;
	bool uses = false;
	int expected;

	raw_spin_lock_irq(&ctx->lock);
	list_for_each_entry(epc, &ctx->pmu_ctx_list, pmu_ctx_entry) {
		if (epc->pmu != pmu)
			continue;

		expected = held_by_pmu + (except && except->pmu_ctx == epc);
		uses = epc->nr_events || atomic_read(&epc->refcount) > expected;
	}
	raw_spin_unlock_irq(&ctx->lock);
	return uses;
}

/* Some kernels' rotation leaves a running cgroup's clock behind its context's. */
static inline bool
cpmu_cgroup_clock_may_be_stale(const struct perf_event *event)
{
	struct perf_cpu_pmu_context *cpc =
		container_of(event->pmu_ctx, struct perf_cpu_pmu_context, epc);

	return !hrtimer_callback_running(&cpc->hrtimer);
}

static inline struct perf_cpu_pmu_context *cpmu_cpu_context(struct pmu *pmu,
							    int cpu)
{
	void **slot =
		per_cpu_ptr((void *__percpu __force *)pmu->cpu_pmu_context,
			    cpu);

	return cpmu_cpu_context_is_embedded(pmu) ? (void *)slot : *slot;
}

/*
 * A cgroup switch pauses the PMUs that have cgroup events, and afterwards resumes
 * those that still have some. So it forgets one whose last such event it has just
 * disabled. Call this where no pause can be under way: in an interrupt handler
 * that is not an NMI. Returns whether @pmu was paused on this CPU.
 */
static inline bool cpmu_end_forgotten_pause(struct pmu *pmu)
{
#ifdef CPMU_HAVE_PMU_DISABLE_COUNT
	int *count = this_cpu_ptr(pmu->pmu_disable_count);
#else
	int *count =
		&cpmu_cpu_context(pmu, smp_processor_id())->pmu_disable_count;
#endif
	bool paused = *count;

	*count = 0;
	return paused;
}

static inline bool cpmu_core_rotates(const struct perf_event *event)
{
	return event->pmu_ctx->rotate_necessary;
}

static inline void cpmu_cancel_core_rotation(struct pmu *pmu, int cpu)
{
	hrtimer_cancel(&cpmu_cpu_context(pmu, cpu)->hrtimer);
}
#endif

static inline u64 cpmu_attr_config3(const struct perf_event_attr *attr)
{
#ifdef PERF_ATTR_SIZE_VER8
	return attr->config3;
#else
	return 0;
#endif
}

static inline u64 cpmu_attr_config4(const struct perf_event_attr *attr)
{
#ifdef PERF_ATTR_SIZE_VER9
	return attr->config4;
#else
	return 0;
#endif
}

/* The work that acts on pending_disable has been apart since 6.11. */
static inline struct irq_work *cpmu_disable_work(struct perf_event *event)
{
#ifndef CPMU_HAVE_PENDING_DISABLE_IRQ
	return &event->pending_irq;
#else
	return &event->pending_disable_irq;
#endif
}

/* Until 6.12 arm_pmu's index 0 is the cycle counter, and n + 1 is counter n. */
static inline int cpmu_arm_counter_number(int idx)
{
#ifndef CPMU_HAVE_ARM_COUNTER_INDEX
	return (idx - 1) & 31;
#else
	return idx;
#endif
}

#ifndef CPMU_HAVE_HRTIMER_SETUP
static inline void
cpmu_hrtimer_setup(struct hrtimer *timer,
		   enum hrtimer_restart (*function)(struct hrtimer *),
		   clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#else
#define cpmu_hrtimer_setup hrtimer_setup
#endif

#ifndef CPMU_HAVE_TIMER_DELETE
#define timer_delete del_timer
#define timer_delete_sync del_timer_sync
#endif

#ifdef CONFIG_X86
#include <asm/msr.h>
#include <asm/processor.h>
#ifndef CPMU_HAVE_WRMSRQ
#define native_wrmsrq native_wrmsrl
#endif
#ifdef CPMU_HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif
#endif

/* How many times perf's core has paused a per-CPU event's PMU on its CPU. */
static inline int *cpmu_pause_count(const struct perf_event *event)
{
#ifdef CPMU_HAVE_PMU_DISABLE_COUNT /* some stable kernels have moved it */
	return per_cpu_ptr(event->pmu->pmu_disable_count, event->cpu);
#else
	return &container_of(event->pmu_ctx, struct perf_cpu_pmu_context, epc)
			->pmu_disable_count;
#endif
}

/* The clock that an event goes by: its cgroup's on this CPU, or its context's. */
struct cpmu_clock {
	u64 time;
	u64 offset; /* from local_clock() */
	u64 in_guests;
};

/* Since 7.0 it may leave out mediated guests; none runs while we hold a lease. */
#ifndef CPMU_HAVE_TIME_CONTEXT
#define CPMU_CLOCK_IN(holder)                                    \
	({                                                       \
		typeof(holder) in = (holder);                    \
		(struct cpmu_clock){ in->time, in->timeoffset }; \
	})
#else
#define CPMU_CLOCK_IN(holder)                                        \
	({                                                           \
		typeof(holder) in = (holder);                        \
		(struct cpmu_clock){ in->time.time, in->time.offset, \
				     in->timeguest.time };           \
	})
#endif

/*
 * The core starts a cgroup's clock along with the CPU's context. Our leases keep
 * that running, so it forgets to for the CPU's first cgroup event, which would
 * gain all the time since the last. The context's lock is held.
 */
static inline void cpmu_start_cgroup_clock(const struct perf_event *event)
{
#ifdef CONFIG_CGROUP_PERF
	struct perf_cgroup_info *info;

	if (!event->cgrp)
		return;
	info = this_cpu_ptr(event->cgrp->info);
	if (info->active && !cpmu_cgroup_clock_may_be_stale(event))
		return;
#ifndef CPMU_HAVE_TIME_CONTEXT
	if (info->active && info->timestamp >= event->ctx->timestamp)
		return;
	info->timestamp = event->ctx->timestamp;
	WRITE_ONCE(info->timeoffset, info->time - info->timestamp);
#else
	if (info->active && info->time.stamp >= event->ctx->time.stamp)
		return;
	info->time.stamp = event->ctx->time.stamp;
	WRITE_ONCE(info->time.offset, info->time.time - info->time.stamp);
#endif
	/* Lockless readers of the offset acquire this. */
	smp_store_release(&info->active, 1);
#endif
}

/* Since 6.19 the operations are in a struct of their own. */
#ifdef CPMU_HAVE_STRUCT_SYSCORE
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a parameter */
#define CPMU_SYSCORE_ARGUMENT void *data
#define CPMU_DEFINE_SYSCORE(name, on_suspend, on_resume) \
	static const struct syscore_ops name##_ops = {   \
		.suspend = (on_suspend),                 \
		.resume = (on_resume),                   \
	};                                               \
	static struct syscore name = { .ops = &name##_ops }
#else
#define CPMU_SYSCORE_ARGUMENT void
#define CPMU_DEFINE_SYSCORE(name, on_suspend, on_resume) \
	static struct syscore_ops name = {               \
		.suspend = (on_suspend),                 \
		.resume = (on_resume),                   \
	}
#define register_syscore register_syscore_ops
#define unregister_syscore unregister_syscore_ops
#endif

#endif /* CPMU_COMPAT_H */
