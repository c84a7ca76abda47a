// SPDX-License-Identifier: GPL-2.0-only
/*
 * A worker takes and returns the leases. The opener cannot: it may lack the right
 * to open per-CPU events, and a sibling holds the mutex of its context.
 *
 * Lock order: a task's context, pool_mutex, a CPU's context, demand_lock. The worker
 * does not take the hotplug lock, because openers wait for it inside perf's SRCU.
 */
#include <linux/cpuhotplug.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "../params.h"
#include "demand.h"

/* Nobody tells us when others no longer need counters, so we look again. */
#define RETRY_JIFFIES (HZ / 2)

/* The events of one CPU, or those that may run on any. */
struct users {
	struct cpmu_needs needs;
	unsigned int nr_events;
	unsigned int opening; /* leaders that wait for the worker */
};

struct cpu_state {
	/* Under demand_lock */
	struct users users;
	struct cpmu_capacity capacity;
	bool assessed; /* @capacity is of this use of the module */
	bool fresh;

	/* Hints, under no lock */
	unsigned int room;
	unsigned long room_since;

	/* Under pool_mutex; @online is written under both. */
	struct cpmu_pool pool;
	bool online;
};

static DEFINE_MUTEX(pool_mutex);
static struct cpu_state __percpu *cpu_states;

static DEFINE_SPINLOCK(demand_lock);
static struct users on_any_cpu;
static unsigned int nr_users; /* open events, and leaders being opened */

/* The parameters, as they were when nr_users left 0. Under demand_lock. */
static unsigned int max_counters;
static struct cpumask lease_cpus;

static struct cpumask to_review; /* atomic bits */
static int in_review = -1; /* the CPU whose bit the worker has just cleared */
static struct workqueue_struct *workqueue;
static int hotplug_state;

static void review_marked(struct work_struct *work);
static void review_all(struct work_struct *work);
static DECLARE_WORK(review_work, review_marked);
static DECLARE_DELAYED_WORK(later_work, review_all);

static struct users *users_of(int cpu)
{
	return cpu < 0 ? &on_any_cpu : &per_cpu_ptr(cpu_states, cpu)->users;
}

static const struct cpumask *cpus_of(int cpu)
{
	return cpu < 0 ? cpu_possible_mask : cpumask_of(cpu);
}

static bool has_users(const struct users *users)
{
	return users->opening || users->nr_events;
}

static unsigned int room_on(const struct cpu_state *state)
{
	unsigned long since = READ_ONCE(state->room_since);

	if (!time_in_range_open(jiffies, since, since + RETRY_JIFFIES))
		return 0;
	return READ_ONCE(state->room);
}

static struct cpmu_demand demand_on(int cpu)
{
	struct cpmu_demand demand = {};

	cpmu_needs_sum(&demand, &on_any_cpu.needs);
	cpmu_needs_sum(&demand, &users_of(cpu)->needs);
	return demand;
}

/* Returns false if @cpu should have no leases. */
static bool write_request(int cpu, struct cpmu_pool_request *request)
{
	struct cpu_state *state = per_cpu_ptr(cpu_states, cpu);
	bool wanted;

	spin_lock(&demand_lock);
	*request = (struct cpmu_pool_request){
		.demand = demand_on(cpu),
		.max_counters = max_counters,
		.room = room_on(state),
		.fresh = state->fresh,
	};
	wanted = cpumask_test_cpu(cpu, &lease_cpus) &&
		 (has_users(&on_any_cpu) || has_users(&state->users));
	state->fresh = !wanted;
	state->assessed &= wanted;
	spin_unlock(&demand_lock);
	return wanted;
}

static void review_cpu(int cpu)
{
	struct cpu_state *state = per_cpu_ptr(cpu_states, cpu);
	struct cpmu_capacity capacity;
	struct cpmu_pool_request request;

	lockdep_assert_held(&pool_mutex);
	if (!state->online || !state->pool.shape.counters)
		return;
	if (!write_request(cpu, &request)) {
		cpmu_pool_clear(cpu);
		return;
	}

	if (cpmu_pool_fill(&state->pool, cpu, &request, &capacity))
		queue_delayed_work(workqueue, &later_work, RETRY_JIFFIES);

	spin_lock(&demand_lock);
	state->capacity = capacity;
	state->assessed = true;
	spin_unlock(&demand_lock);
}

static void review_marked(struct work_struct *work)
{
	int cpu;

	mutex_lock(&pool_mutex);
	for_each_cpu(cpu, &to_review) {
		/* Pairs with cpmu_demand_is_pending(). */
		smp_store_mb(in_review, cpu);
		cpumask_clear_cpu(cpu, &to_review);
		review_cpu(cpu);
	}
	WRITE_ONCE(in_review, -1);
	mutex_unlock(&pool_mutex);
}

void cpmu_demand_review(int cpu)
{
	int each;

	for_each_cpu(each, cpus_of(cpu))
		cpumask_set_cpu(each, &to_review);
	queue_work(workqueue, &review_work);
}

void cpmu_demand_leave_room(unsigned int counters)
{
	struct cpu_state *state = this_cpu_ptr(cpu_states);
	unsigned int room = room_on(state);

	if (!counters || counters < room)
		return;
	WRITE_ONCE(state->room, counters);
	WRITE_ONCE(state->room_since, jiffies);
	if (counters > room)
		cpmu_demand_review(smp_processor_id());
}

bool cpmu_demand_is_pending(int cpu)
{
	if (cpumask_test_cpu(cpu, &to_review))
		return true;
	smp_rmb(); /* pairs with review_marked() */
	return READ_ONCE(in_review) == cpu;
}

static void review_all(struct work_struct *work)
{
	cpmu_demand_review(-1);
}

void cpmu_demand_wait(void)
{
	flush_work(&review_work);

	/* Another CPU may have marked it pending, and not yet have queued it. */
	while (work_pending(&review_work) && !flush_work(&review_work))
		cpu_relax();
}

static void add_user(void)
{
	int cpu;

	lockdep_assert_held(&demand_lock);
	if (nr_users++)
		return;

	max_counters = cpmu_param_max_counters();
	cpmu_param_lease_cpus(&lease_cpus);
	for_each_possible_cpu(cpu) {
		per_cpu_ptr(cpu_states, cpu)->fresh = true;
		WRITE_ONCE(per_cpu_ptr(cpu_states, cpu)->room, 0);
	}
}

bool cpmu_demand_may_lease(int cpu)
{
	return cpumask_test_cpu(cpu, &lease_cpus);
}

/* Only under a software leader can an event be the first, and not have waited. */
static struct cpmu_capacity capacity_on(const struct cpu_state *state)
{
	struct cpmu_capacity capacity;

	if (state->assessed || !state->pool.shape.counters)
		return state->capacity;
	capacity = cpmu_capacity_of(state->pool.shape.counters, max_counters,
				    0);
	capacity.cycles = state->pool.shape.cycles;
	return capacity;
}

/* It is enough that the group can run on one of its CPUs. */
static int admit(struct cpmu_need *need, int cpu,
		 const struct cpmu_by_kind *group)
{
	static const struct cpmu_capacity most = {
		.counters = CPMU_MAX_COUNTERS - 1,
		.cycles = true,
	};
	static const struct cpmu_demand no_demand;
	int err = 0, each;

	for_each_cpu_and(each, cpus_of(cpu), &lease_cpus) {
		const struct cpu_state *state = per_cpu_ptr(cpu_states, each);
		struct cpmu_capacity capacity = capacity_on(state);
		struct cpmu_demand demand;

		if (!state->online)
			continue;
		demand = demand_on(each);
		if (cpmu_admit(need, group, &demand, &capacity))
			return 0;
		if (capacity.counters)
			err = -EINVAL;
		else if (!err)
			err = -EBUSY;
	}

	/* Where we may not lease, it is not counted; "perf stat -a" goes on. */
	return err ?: cpmu_admit(need, group, &no_demand, &most) ? 0 : -EINVAL;
}

int cpmu_demand_admit(struct cpmu_need *need, int cpu,
		      const struct cpmu_by_kind *group)
{
	int err;

	spin_lock(&demand_lock);
	add_user();
	err = admit(need, cpu, group);
	if (err) {
		nr_users--;
	} else {
		users_of(cpu)->nr_events++;
		cpmu_needs_change(&users_of(cpu)->needs, need, 1);
	}
	spin_unlock(&demand_lock);

	if (!err)
		cpmu_demand_review(cpu);
	return err;
}

int cpmu_demand_admit_leader(struct cpmu_need *need, int cpu,
			     const struct cpmu_by_kind *group)
{
	struct users *users = users_of(cpu);
	int err;

	spin_lock(&demand_lock);
	add_user();
	users->opening++;
	spin_unlock(&demand_lock);

	/* This round only finds the capacity. */
	cpmu_demand_review(cpu);
	cpmu_demand_wait();
	err = cpmu_demand_admit(need, cpu, group);

	spin_lock(&demand_lock);
	users->opening--;
	nr_users--;
	spin_unlock(&demand_lock);

	if (err)
		cpmu_demand_review(cpu);
	return err;
}

void cpmu_demand_release(const struct cpmu_need *need, int cpu)
{
	spin_lock(&demand_lock);
	cpmu_needs_change(&users_of(cpu)->needs, need, -1);
	users_of(cpu)->nr_events--;
	nr_users--;
	spin_unlock(&demand_lock);

	cpmu_demand_review(cpu);
}

struct cpmu_shape cpmu_demand_shape(int cpu)
{
	return per_cpu_ptr(cpu_states, cpu)->pool.shape;
}

unsigned int cpmu_demand_capacity(int cpu)
{
	return READ_ONCE(per_cpu_ptr(cpu_states, cpu)->capacity.counters);
}

unsigned int cpmu_demand_others(int cpu)
{
	return READ_ONCE(per_cpu_ptr(cpu_states, cpu)->pool.others);
}

static void set_online(int cpu, bool online)
{
	spin_lock(&demand_lock);
	per_cpu_ptr(cpu_states, cpu)->online = online;
	spin_unlock(&demand_lock);
	cpmu_pool_set_leaving(cpu, !online);
}

/* It runs on the CPU, after perf's own callback and before any task does. */
static int cpu_came(unsigned int cpu)
{
	mutex_lock(&pool_mutex);
	per_cpu_ptr(cpu_states, cpu)->pool.shape = cpmu_backend.probe_cpu();
	set_online(cpu, true);
	review_cpu(cpu);
	mutex_unlock(&pool_mutex);
	return 0;
}

static int cpu_going(unsigned int cpu)
{
	mutex_lock(&pool_mutex);
	set_online(cpu, false);
	cpmu_pool_clear(cpu);
	mutex_unlock(&pool_mutex);
	return 0;
}

int cpmu_demand_init(const struct cpmu_lease_user *engine)
{
	int err = -ENOMEM;

	cpmu_pool_set_user(engine);
	cpu_states = alloc_percpu(struct cpu_state);
	if (!cpu_states)
		return err;
	if (cpmu_leases_init())
		goto free_states;

	/* With a rescuer, as a fork of a worker may wait for the opener's mutex. */
	workqueue = alloc_ordered_workqueue(KBUILD_MODNAME,
					    WQ_HIGHPRI | WQ_MEM_RECLAIM);
	if (!workqueue)
		goto exit_leases;

	err = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perf/custom_pmu:online",
				cpu_came, cpu_going);
	if (err < 0)
		goto free_workqueue;
	hotplug_state = err;
	return 0;

free_workqueue:
	destroy_workqueue(workqueue);
exit_leases:
	cpmu_leases_exit();
free_states:
	free_percpu(cpu_states);
	return err;
}

/* With no leases left, nothing asks for a review any more. */
void cpmu_demand_exit(void)
{
	cpuhp_remove_state(hotplug_state);
	cancel_delayed_work_sync(&later_work);
	destroy_workqueue(workqueue);
	cpmu_leases_exit();
	free_percpu(cpu_states);
}
