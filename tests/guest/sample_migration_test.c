// SPDX-License-Identifier: GPL-2.0-only
// guest: cpus=2
// module: hooks
/* Whose residual it is when a thread moves between CPUs. */
#include "lib/guest.h"
#include "lib/hooks.h"
#include "lib/puppet.h"
#include "lib/sampler.h"

#define PERIOD 1000000
#define STEP (PERIOD * 3 / 10)

static void step_on(uint64_t cpu)
{
	pin(cpu);
	emu_retire(STEP);
}

static struct sampler start_sampler(pid_t tid, int cpu)
{
	struct perf_event_attr attr = sampler_attr(PERIOD);

	attr.disabled = 0;
	return sampler_open(attr, tid, cpu, -1);
}

TEST(an_event_for_any_cpu_takes_its_residual_along)
{
	struct sampler sampler;
	struct puppet thread;
	struct sample sample;
	int samples_on[2] = {};

	puppet_start(&thread);
	sampler = start_sampler(thread.tid, -1);
	for (int step = 0; step < 41; step++) {
		puppet_run(&thread, step_on, step % 2);
		check_eq(get_residual(sampler.fd, thread.tid).left,
			 PERIOD - sampler_read(&sampler).count % PERIOD);
	}

	for (int i = 1; i <= 41 * STEP / PERIOD; i++) {
		check(next_sample(&sampler, &sample));
		check_eq(sample.tid, thread.tid);
		check_eq(sample.reading.count, i * PERIOD);
		samples_on[sample.cpu]++;
	}
	check(!next_sample(&sampler, &sample));
	check(samples_on[0] && samples_on[1]);
}

TEST(a_sample_that_is_owed_comes_on_the_next_cpu)
{
	struct sampler sampler;
	struct puppet thread;

	pin(0);
	puppet_start(&thread);
	sampler = start_sampler(thread.tid, -1);
	puppet_run(&thread, step_on, 0);
	hold_group(sampler.fd, "off");
	set_residual(sampler.fd, thread.tid, "pending", PERIOD);
	puppet_run(&thread, step_on, 1);

	hold_group(sampler.fd, "none");
	puppet_run(&thread, step_on, 1);
	check_eq(take_samples(&sampler, thread.tid), 1);
}

TEST(events_for_one_cpu_each_have_a_residual_each)
{
	struct sampler samplers[2];
	struct puppet thread;

	puppet_start(&thread);
	for (int cpu = 0; cpu < 2; cpu++)
		samplers[cpu] = start_sampler(thread.tid, cpu);
	for (int step = 0; step < 33; step++)
		puppet_run(&thread, step_on, step % 3 == 0);

	check_eq(check_every_period_sampled(&samplers[0], PERIOD), 6);
	check_eq(check_every_period_sampled(&samplers[1], PERIOD), 3);
}

TEST(migration_and_rotation_together_lose_no_sample)
{
	struct sampler sampler = start_sampler(0, -1);

	event_enable(open_rival(0, -1));
	for (int step = 0; sampler_read(&sampler).count < 30 * PERIOD; step++) {
		step_on(step % 2);
		straight(1000);
	}
	event_disable(sampler.fd);
	check_every_period_sampled(&sampler, PERIOD);
}
