// SPDX-License-Identifier: GPL-2.0-only
#include <linux/smp.h>

#include "../kernel/context.h"
#include "visit.h"

struct visit {
	struct cpmu_event *ev;
	cpmu_visit_fn action;
	void *data;
	int cpu; /* where the event was last seen */
	bool done;
};

static void try_visit(void *info)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct visit *visit = info;
	struct cpmu_event *ev = visit->ev;

	raw_spin_lock(cpmu_context_lock(ev->event));
	visit->cpu = cpmu_event_is_added(ev->carrier ?: ev) ?
			     cpmu_event_cpu(ev->clock) :
			     smp_processor_id();
	visit->done = visit->cpu == smp_processor_id();
	if (visit->done) {
		cpmu_cpu_enter(cpu);
		visit->action(cpu, ev, visit->data);
		cpmu_cpu_leave(cpu);
	}
	raw_spin_unlock(cpmu_context_lock(ev->event));
}

void cpmu_visit(struct cpmu_event *ev, cpmu_visit_fn action, void *data)
{
	struct visit visit = { ev, action, data, raw_smp_processor_id() };

	/* The call fails if that CPU has gone offline, without the event. */
	while (!visit.done)
		if (smp_call_function_single(visit.cpu, try_visit, &visit,
					     true))
			visit.cpu = raw_smp_processor_id();
}
