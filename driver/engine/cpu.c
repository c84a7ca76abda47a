// SPDX-License-Identifier: GPL-2.0-only
#include "cpu.h"
#include "leases.h"
#include "patrol.h"
#include "rotate.h"

struct cpmu_cpu __percpu *cpmu_cpus;

/* The CPU that suspends last does not go offline, and x86 restores nothing. */
static int suspend(CPMU_SYSCORE_ARGUMENT)
{
	cpmu_suspend_leases();
	return 0;
}

static void resume(CPMU_SYSCORE_ARGUMENT)
{
	cpmu_resume_leases();
}

CPMU_DEFINE_SYSCORE(lease_syscore, suspend, resume);

int cpmu_cpus_init(void)
{
	int i;

	cpmu_cpus = alloc_percpu(struct cpmu_cpu);
	if (!cpmu_cpus)
		return -ENOMEM;

	for_each_possible_cpu(i) {
		struct cpmu_cpu *cpu = per_cpu_ptr(cpmu_cpus, i);

		cpu->repair = IRQ_WORK_INIT_HARD(cpmu_repair_leases);
		cpmu_rotate_init(cpu);
		cpmu_patrol_init(cpu);
	}
	register_syscore(&lease_syscore);
	return 0;
}

void cpmu_cpus_exit(void)
{
	int i;

	unregister_syscore(&lease_syscore);
	for_each_possible_cpu(i) {
		timer_delete_sync(&per_cpu_ptr(cpmu_cpus, i)->patrol);
		irq_work_sync(&per_cpu_ptr(cpmu_cpus, i)->repair);
		hrtimer_cancel(&per_cpu_ptr(cpmu_cpus, i)->timer);
	}
	free_percpu(cpmu_cpus);
}
