// SPDX-License-Identifier: GPL-2.0-only
/* We rely on another driver's fields, and on hardware that may be pretended. */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/printk.h>
#include <linux/smp.h>

#include "lease/demand.h"
#include "params.h"
#include "selftest.h"

#define TURNS 20000

/* How long to wait for a turn on a counter, as we take none from others. */
#define PATIENCE_MS 1000
#define RETRY_MS 4

/* Unrolling can save the loop's own instructions, but not this one's. */
#define FEWEST_INSTRUCTIONS TURNS
#define MOST_INSTRUCTIONS (64 * TURNS)

/* A hypervisor may deschedule us, and charge us the cycles. */
#define MOST_CYCLES BIT_ULL(30)

struct trial {
	struct cpmu_lease lease;
	u64 config, fewest, most;
	bool done;
	const char *fault;
};

static void ignore_overflow(struct perf_event *event,
			    struct perf_sample_data *data, struct pt_regs *regs)
{
}

static const char *try_lease(struct trial *trial)
{
	struct cpmu_setting setting = cpmu_setting(trial->config,
						   CPMU_EXCLUDE_USER);
	struct cpmu_lease *lease = &trial->lease;
	u64 start, ours, theirs;
	bool wrapped;
	int turn;

	if (!cpmu_lease_running(lease) ||
	    !cpmu_lease_restart(lease, &setting, NULL, &start))
		return "the leased counter does not start";
	if (!cpmu_lease_intact(lease))
		return "the leased counter is not where we expect it";

	for (turn = 0; turn < TURNS; turn++)
		asm volatile("nop");
	ours = cpmu_lease_total(lease, &wrapped) - start;

	cpmu_lease_idle(lease);
	cpmu_lease_restart(lease, &lease->setting, NULL, &theirs);
	theirs -= start;

	if (!theirs)
		return "the counters never count; a hypervisor may only pretend to have them";
	if (!cpmu_lease_has_width(lease) || wrapped)
		return "the counters are not as wide as we expect";
	if (ours > theirs || ours < theirs / 2)
		return "we do not read the counter that the kernel's driver does";
	if (ours < trial->fewest || ours > trial->most)
		return "a loop of known length is miscounted";
	return NULL;
}

static void run_trial(void *info)
{
	struct trial *trial = info;

	trial->done = cpmu_is_active(trial->lease.event);
	if (trial->done)
		trial->fault = try_lease(trial);
}

static int run_trial_on(int cpu, struct trial *trial)
{
	unsigned long until = jiffies + msecs_to_jiffies(PATIENCE_MS);
	int err;

	err = cpmu_lease_take(&trial->lease, cpu, CPMU_KIND_GENERAL, false,
			      cpmu_demand_shape(cpu).width, ignore_overflow);
	if (err)
		return err;
	for (;;) {
		smp_call_function_single(cpu, run_trial, trial, true);
		if (trial->done || time_after(jiffies, until))
			break;
		msleep(RETRY_MS);
	}
	cpmu_lease_return(&trial->lease);
	return trial->done ? 0 : -EBUSY;
}

static int test_cpu(int cpu)
{
	struct trial trial = {
		.config = cpmu_backend.instructions,
		.fewest = FEWEST_INSTRUCTIONS,
		.most = MOST_INSTRUCTIONS,
	};
	int err;

	if (cpmu_backend.check(trial.config, cpu)) {
		trial.config = cpmu_backend.cycles;
		trial.fewest = 1;
		trial.most = MOST_CYCLES;
	}

	err = run_trial_on(cpu, &trial);
	if (err == -EBUSY)
		pr_err("CPU%d has no free counter to test\n", cpu);
	else if (err == -ENOENT)
		pr_err("no counters: the kernel has no PMU driver for this CPU, or a hypervisor hides them\n");
	else if (err)
		pr_err("cannot lease a counter on CPU%d: error %d\n", cpu, err);
	if (err)
		return err == -ENOENT ? -ENODEV : err;

	if (!trial.fault)
		return 0;
	pr_err("self-test failed on CPU%d: %s\n", cpu, trial.fault);
	return -ENODEV;
}

int cpmu_selftest(void)
{
	cpumask_var_t cpus;
	int cpu, err = -ENODEV;

	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	cpmu_param_lease_cpus(cpus);

	cpus_read_lock();
	for_each_cpu_and(cpu, cpus, cpu_online_mask)
		if (cpmu_demand_shape(cpu).counters)
			break;
	if (cpu < nr_cpu_ids)
		err = test_cpu(cpu);
	else
		pr_err("no online CPU in lease_cpus has counters\n");
	cpus_read_unlock();

	free_cpumask_var(cpus);
	return err;
}
