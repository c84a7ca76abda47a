// SPDX-License-Identifier: GPL-2.0-only
/*
 * A worker takes and returns the leases. The opener cannot: it may lack the right
 * to open per-CPU events, and a sibling holds the mutex of its context.
 *
 * Lock order: inventory_mutex, then perf's locks, then demand_lock. The worker does
 * not take the hotplug lock, because openers wait for it from inside perf's SRCU.
 */
#include <linux/cpuhotplug.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "../engine/cpu.h"
#include "../params.h"
#include "pool.h"
#include "demand.h"

/* How long spare leases wait for a leader's siblings. */
#define EAGER_JIFFIES (HZ / 2)

/* The events of one CPU, or those that may run on any. */
struct customers {
	struct cpmu_demand demand;
	unsigned int claims;
	unsigned int opening; /* leaders that wait for the worker */
	unsigned long eager_until;
};

struct supply {
	/* Under demand_lock */
	struct customers customers;
	struct cpmu_capacity capacity;
	bool fresh;

	/* Under inventory_mutex; @online is written under both. */
	struct cpmu_inventory inventory;
	bool online;
};

static DEFINE_MUTEX(inventory_mutex);
static struct supply __percpu *supplies;

static DEFINE_SPINLOCK(demand_lock);
static struct customers roaming;
static unsigned int nr_users; /* all claims and openers */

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

static struct customers *customers_of(int cpu)
{
	return cpu < 0 ? &roaming : &per_cpu_ptr(supplies, cpu)->customers;
}

static const struct cpumask *cpus_of(int cpu)
{
	return cpu < 0 ? cpu_possible_mask : cpumask_of(cpu);
}

static bool is_eager(const struct customers *customers)
{
	return customers->opening ||
	       (customers->claims &&
		time_in_range_open(jiffies,
				   customers->eager_until - EAGER_JIFFIES,
				   customers->eager_until));
}

static struct cpmu_wish wish_on(int cpu)
{
	struct cpmu_wish wish = {};

	cpmu_wish_add(&wish, &roaming.demand);
	cpmu_wish_add(&wish, &customers_of(cpu)->demand);
	return wish;
}

/* Returns false if @cpu should have no leases. */
static bool write_order(int cpu, struct cpmu_order *order)
{
	struct supply *supply = per_cpu_ptr(supplies, cpu);
	bool wanted;

	spin_lock(&demand_lock);
	*order = (struct cpmu_order){
		.wish = wish_on(cpu),
		.max_counters = max_counters,
		.eager = is_eager(&roaming) || is_eager(&supply->customers),
		.fresh = supply->fresh,
	};
	wanted = cpumask_test_cpu(cpu, &lease_cpus) &&
		 (order->eager || roaming.claims || supply->customers.claims);
	supply->fresh = !wanted;
	spin_unlock(&demand_lock);
	return wanted;
}

static void review_cpu(int cpu)
{
	struct supply *supply = per_cpu_ptr(supplies, cpu);
	struct cpmu_capacity capacity;
	struct cpmu_order order;

	lockdep_assert_held(&inventory_mutex);
	if (!supply->online || !supply->inventory.shape.counters)
		return;
	if (!write_order(cpu, &order)) {
		cpmu_inventory_clear(cpu);
		return;
	}

	/* Nobody tells us when others give counters back. */
	if (cpmu_inventory_fill(&supply->inventory, cpu, &order, &capacity) ||
	    order.eager)
		queue_delayed_work(workqueue, &later_work, EAGER_JIFFIES + 2);

	spin_lock(&demand_lock);
	supply->capacity = capacity;
	spin_unlock(&demand_lock);
}

static void review_marked(struct work_struct *work)
{
	int cpu;

	mutex_lock(&inventory_mutex);
	for_each_cpu(cpu, &to_review) {
		/* Pairs with cpmu_supply_is_pending(). */
		smp_store_mb(in_review, cpu);
		cpumask_clear_cpu(cpu, &to_review);
		review_cpu(cpu);
	}
	WRITE_ONCE(in_review, -1);
	mutex_unlock(&inventory_mutex);
}

void cpmu_supply_review(int cpu)
{
	int each;

	for_each_cpu(each, cpus_of(cpu))
		cpumask_set_cpu(each, &to_review);
	queue_work(workqueue, &review_work);
}

bool cpmu_supply_is_pending(int cpu)
{
	if (cpumask_test_cpu(cpu, &to_review))
		return true;
	smp_rmb(); /* pairs with review_marked() */
	return READ_ONCE(in_review) == cpu;
}

static void review_all(struct work_struct *work)
{
	cpmu_supply_review(-1);
}

static void review_and_wait(int cpu)
{
	cpmu_supply_review(cpu);
	flush_work(&review_work);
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
		per_cpu_ptr(supplies, cpu)->fresh = true;
		WRITE_ONCE(per_cpu_ptr(cpmu_cpus, cpu)->off_limits,
			   !cpumask_test_cpu(cpu, &lease_cpus));
	}
}

/* It is enough that the group can run on one of its CPUs. */
static int admit(struct cpmu_claim *claim, int cpu,
		 const struct cpmu_room *need)
{
	static const struct cpmu_capacity most = { CPMU_MAX_COUNTERS - 1,
						   true };
	static const struct cpmu_wish no_wish;
	int err = 0, each;

	for_each_cpu_and(each, cpus_of(cpu), &lease_cpus) {
		const struct supply *supply = per_cpu_ptr(supplies, each);
		struct cpmu_wish wish;

		if (!supply->online)
			continue;
		wish = wish_on(each);
		if (cpmu_admit(claim, need, &wish, &supply->capacity))
			return 0;
		if (supply->capacity.counters)
			err = -EINVAL;
		else if (!err)
			err = -EBUSY;
	}

	/* Where we may not lease, it is not counted; "perf stat -a" goes on. */
	return err ?: cpmu_admit(claim, need, &no_wish, &most) ? 0 : -EINVAL;
}

int cpmu_supply_claim(struct cpmu_claim *claim, int cpu,
		      const struct cpmu_room *need)
{
	int err;

	spin_lock(&demand_lock);
	err = admit(claim, cpu, need);
	if (!err) {
		add_user();
		customers_of(cpu)->claims++;
		cpmu_demand_change(&customers_of(cpu)->demand, claim, 1);
	}
	spin_unlock(&demand_lock);

	if (!err)
		cpmu_supply_review(cpu);
	return err;
}

int cpmu_supply_lease_and_claim(struct cpmu_claim *claim, int cpu,
				const struct cpmu_room *need)
{
	struct customers *customers = customers_of(cpu);
	int err;

	spin_lock(&demand_lock);
	add_user();
	customers->opening++;
	spin_unlock(&demand_lock);

	/* The second round makes pairs of general counters, or the reverse. */
	review_and_wait(cpu);
	err = cpmu_supply_claim(claim, cpu, need);
	flush_work(&review_work);

	spin_lock(&demand_lock);
	if (!err)
		customers->eager_until = jiffies + EAGER_JIFFIES;
	customers->opening--;
	nr_users--;
	spin_unlock(&demand_lock);

	if (err)
		cpmu_supply_review(cpu);
	return err;
}

void cpmu_supply_release(const struct cpmu_claim *claim, int cpu)
{
	spin_lock(&demand_lock);
	cpmu_demand_change(&customers_of(cpu)->demand, claim, -1);
	customers_of(cpu)->claims--;
	nr_users--;
	spin_unlock(&demand_lock);

	cpmu_supply_review(cpu);
}

struct cpmu_shape cpmu_supply_shape(int cpu)
{
	return per_cpu_ptr(supplies, cpu)->inventory.shape;
}

unsigned int cpmu_supply_capacity(int cpu)
{
	return READ_ONCE(per_cpu_ptr(supplies, cpu)->capacity.counters);
}

static void set_online(int cpu, bool online)
{
	spin_lock(&demand_lock);
	per_cpu_ptr(supplies, cpu)->online = online;
	spin_unlock(&demand_lock);
}

/* It runs on the CPU, after perf's own callback and before any task does. */
static int cpu_came(unsigned int cpu)
{
	mutex_lock(&inventory_mutex);
	per_cpu_ptr(supplies, cpu)->inventory.shape = cpmu_backend.probe_cpu();
	set_online(cpu, true);
	review_cpu(cpu);
	mutex_unlock(&inventory_mutex);
	return 0;
}

static int cpu_going(unsigned int cpu)
{
	mutex_lock(&inventory_mutex);
	set_online(cpu, false);
	cpmu_inventory_clear(cpu);
	mutex_unlock(&inventory_mutex);
	return 0;
}

int cpmu_supply_init(void)
{
	int err = -ENOMEM;

	supplies = alloc_percpu(struct supply);
	if (!supplies)
		return err;
	workqueue = alloc_ordered_workqueue(KBUILD_MODNAME, WQ_HIGHPRI);
	if (!workqueue)
		goto free_supplies;

	err = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perf/custom_pmu:online",
				cpu_came, cpu_going);
	if (err < 0)
		goto free_workqueue;
	hotplug_state = err;
	return 0;

free_workqueue:
	destroy_workqueue(workqueue);
free_supplies:
	free_percpu(supplies);
	return err;
}

/* With no leases left, nothing asks for a review any more. */
void cpmu_supply_exit(void)
{
	cpuhp_remove_state(hotplug_state);
	cancel_delayed_work_sync(&later_work);
	destroy_workqueue(workqueue);
	free_percpu(supplies);
}
