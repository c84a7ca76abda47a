// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// guest-all: arm64 6.12 cpu=max icount
// guest-all: amd64 6.12 cpu=EPYC-Genoa icount
// module: hooks
/* Each thread keeps its distance to the next sample, whatever happens to it. */
#include "lib/guest.h"
#include "lib/hooks.h"
#include "lib/puppet.h"
#include "lib/sampler.h"

#define PERIOD 1000000

/* More than a thread runs in user mode to start, or to wake and sleep again. */
#define OVERHEAD 10000

/* Software increments, and mispredicted branches: nothing here causes any. */
#define QUIET_EVENT (ON_ARM ? 0x00 : 0xc3)

static const struct residual states[] = {
	{ .state = "unset", .left = 0 },
	{ .state = "valid", .left = 0 },
	{ .state = "valid", .left = 1 },
	{ .state = "valid", .left = PERIOD },
	{ .state = "pending", .left = PERIOD / 2 },
};

static struct sampler start_sampler(struct perf_event_attr attr, pid_t tid)
{
	attr.disabled = 0;
	return sampler_open(attr, tid, -1, -1);
}

/* As perf record opens it. The caller's own residual is out of the way. */
static struct sampler start_inherited_sampler(void)
{
	struct perf_event_attr attr = sampler_attr(PERIOD);
	struct sampler sampler;

	pin(0);
	attr.inherit = 1;
	attr.disabled = 0;
	sampler = sampler_open(attr, 0, 0, -1);
	set_residual(sampler.fd, gettid(), "valid", 1ULL << 40);
	return sampler;
}

/* The kernel's own PMU says how much a thread has run. */
static int start_witness(pid_t tid)
{
	struct perf_event_attr attr = event_attr(STOCK, "instructions");

	attr.disabled = 0;
	return event_open(attr, tid, -1, -1);
}

static void check_residual(int fd, pid_t tid, const char *state, uint64_t left)
{
	struct residual residual = get_residual(fd, tid);

	check_str(residual.state, state);
	check_eq(residual.left, left);
}

TEST(each_state_goes_on_and_off_a_counter_unchanged)
{
	struct perf_event_attr attr = sampler_attr(PERIOD);
	struct sampler sampler;
	pid_t self = gettid();

	attr.config = QUIET_EVENT;
	sampler = start_sampler(attr, 0);

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		struct residual in = states[i];

		trying("%s %lu", in.state, in.left);
		hold_group(sampler.fd, "off");
		set_residual(sampler.fd, self, in.state, in.left);
		sleep_ms(1);
		check_residual(sampler.fd, self, in.state, in.left);

		/* A counter is what sets a residual. */
		if (!strcmp(in.state, "unset"))
			in = (struct residual){ true, "valid", PERIOD };

		for (int turn = 0; turn < 4; turn++) {
			hold_group(sampler.fd, turn % 2 ? "off" : "on");
			sleep_ms(1);
			check_eq(get_residual(sampler.fd, self).live,
				 !(turn % 2));
			check_residual(sampler.fd, self, in.state, in.left);
		}
	}
	check_eq(take_samples(&sampler, self), 0);
}

TEST(a_live_residual_survives_real_rotation)
{
	struct perf_event_attr attr = sampler_attr(PERIOD);
	struct sampler sampler;
	pid_t self = gettid();

	attr.config = QUIET_EVENT;
	sampler = start_sampler(attr, 0);
	event_enable(open_rival(0, -1));

	for (size_t i = 1; i < ARRAY_SIZE(states); i++) {
		const struct residual *in = &states[i];

		trying("%s %lu", in->state, in->left);
		hold_group(sampler.fd, "on");
		set_residual(sampler.fd, self, in->state, in->left);
		hold_group(sampler.fd, "none");
		for (int turn = 0; turn < 6; turn++) {
			while (get_residual(sampler.fd, self).live != turn % 2)
				run_for(20000);
			check_residual(sampler.fd, self, in->state, in->left);
		}
	}
}

TEST(each_state_samples_as_it_should_after_eviction)
{
	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		const struct residual *in = &states[i];
		bool pending = !strcmp(in->state, "pending");
		uint64_t left = strcmp(in->state, "unset") ? in->left : PERIOD;
		struct sampler sampler;
		struct puppet thread;
		uint64_t count;

		trying("%s %lu", in->state, in->left);
		puppet_start(&thread);
		sampler = start_sampler(sampler_attr(PERIOD), thread.tid);
		set_residual(sampler.fd, thread.tid, in->state, in->left);

		hold_group(sampler.fd, "off");
		puppet_run(&thread, emu_retire, 3 * PERIOD);
		check_residual(sampler.fd, thread.tid, in->state, in->left);
		check_eq(take_samples(&sampler, 0), 0);

		hold_group(sampler.fd, "on");
		puppet_run(&thread, emu_retire, PERIOD / 8);
		puppet_run(&thread, emu_retire, PERIOD / 8);
		count = sampler_read(&sampler).count;
		check_range(count, PERIOD / 4, PERIOD / 4 + OVERHEAD);
		check_eq(take_samples(&sampler, thread.tid),
			 pending || left <= 1);
		check_residual(sampler.fd, thread.tid, "valid",
			       (left + PERIOD - count) % PERIOD);
		check_eq(sampler_read(&sampler).lost, 0);

		sampler_close(&sampler);
		puppet_end(&thread);
	}
}

static void check_starts_with_full_period(struct sampler *sampler,
					  struct puppet *thread)
{
	check_range(get_residual(sampler->fd, thread->tid).left,
		    PERIOD - OVERHEAD, PERIOD);
	puppet_run(thread, emu_retire, PERIOD - OVERHEAD);
	check_eq(take_samples(sampler, 0), 0);
	puppet_run(thread, emu_retire, OVERHEAD);
	check_eq(take_samples(sampler, thread->tid), 1);
}

TEST(a_new_thread_takes_nothing_from_its_creator)
{
	struct sampler sampler = start_inherited_sampler();
	struct puppet thread;
	int witness;

	hold_group(sampler.fd, "off");
	set_residual(sampler.fd, gettid(), "pending", PERIOD / 4);
	puppet_start(&thread);
	check_residual(sampler.fd, thread.tid, "unset", 0);
	check_residual(sampler.fd, gettid(), "pending", PERIOD / 4);

	set_residual(sampler.fd, gettid(), "valid", 1ULL << 40);
	witness = start_witness(thread.tid);
	hold_group(sampler.fd, "none");
	puppet_run(&thread, emu_retire, PERIOD / 2);
	check_residual(sampler.fd, thread.tid, "valid",
		       PERIOD - exact_count(witness));
	puppet_end(&thread);

	trying("while on a counter");
	set_residual(sampler.fd, gettid(), "valid", PERIOD / 2);
	puppet_start(&thread);
	check_starts_with_full_period(&sampler, &thread);
}

TEST(a_new_thread_takes_nothing_from_a_dead_one_with_its_id)
{
	struct sampler sampler = start_inherited_sampler();
	struct puppet thread;
	char last_pid[16];
	pid_t tid;

	puppet_start(&thread);
	tid = thread.tid;
	snprintf(last_pid, sizeof(last_pid), "%d", tid - 1);

	for (size_t i = 1; i < ARRAY_SIZE(states); i++) {
		trying("%s %lu", states[i].state, states[i].left);
		hold_group(sampler.fd, "off");
		set_residual(sampler.fd, tid, states[i].state, states[i].left);
		puppet_end(&thread);

		hold_group(sampler.fd, "none");
		check_eq(try_write(SYSCTL "ns_last_pid", last_pid), 0);
		puppet_start(&thread);
		check_eq(thread.tid, tid);
		check_starts_with_full_period(&sampler, &thread);
	}

	/* The one that died with a sample owed */
	check_eq(sampler_read(&sampler).lost, 1);
}

TEST(exit_frees_a_residual_and_closing_frees_the_rest)
{
	struct puppet threads[4];
	struct sampler sampler;

	check_eq(count_residuals(), 0);
	sampler = start_inherited_sampler();
	for (int i = 0; i < 4; i++) {
		puppet_start(&threads[i]);
		check_eq(count_residuals(), 2 + i);
	}

	puppet_end(&threads[0]);
	wait_until(count_residuals() == 4);
	hold_group(sampler.fd, "off");
	puppet_end(&threads[1]);
	wait_until(count_residuals() == 3);

	hold_group(sampler.fd, "none");
	puppet_run(&threads[2], emu_retire, PERIOD);
	check_eq(take_samples(&sampler, threads[2].tid), 1);

	sampler_close(&sampler);
	wait_until(count_residuals() == 0);
}

TEST(two_threads_each_keep_their_own_to_the_event)
{
	uint64_t left[2] = { PERIOD / 4, 3 * PERIOD / 4 }, used;
	struct sampler sampler = start_inherited_sampler();
	struct puppet threads[2];
	int witnesses[2];

	for (int i = 0; i < 2; i++)
		puppet_start(&threads[i]);
	for (int i = 0; i < 2; i++)
		set_residual(sampler.fd, threads[i].tid, "valid", left[i]);

	trying("evicted");
	hold_group(sampler.fd, "off");
	puppet_run_both(&threads[0], &threads[1], emu_retire, PERIOD);
	for (int i = 0; i < 2; i++)
		check_residual(sampler.fd, threads[i].tid, "valid", left[i]);

	/* No witness yet: it would keep the kernel from swapping contexts. */
	trying("back, and doing the same work");
	hold_group(sampler.fd, "on");
	puppet_run_both(&threads[0], &threads[1], emu_retire, PERIOD / 16);
	puppet_run_both(&threads[1], &threads[0], emu_retire, PERIOD / 16);
	used = left[0] - get_residual(sampler.fd, threads[0].tid).left;
	check_range(used, PERIOD / 8, PERIOD / 8 + OVERHEAD);
	check_residual(sampler.fd, threads[1].tid, "valid", left[1] - used);

	for (int i = 0; i < 2; i++)
		witnesses[i] = start_witness(threads[i].tid);
	puppet_run_both(&threads[0], &threads[1], emu_retire, PERIOD / 4);
	check_eq(take_samples(&sampler, threads[0].tid), 1);
	puppet_run_both(&threads[0], &threads[1], emu_retire, PERIOD / 2);
	check_eq(take_samples(&sampler, threads[1].tid), 1);
	for (int i = 0; i < 2; i++)
		check_residual(sampler.fd, threads[i].tid, "valid",
			       left[i] + PERIOD - used -
				       exact_count(witnesses[i]));
}

/* On 6.1 a switch first pauses the kernel's PMU, and AMD's waits for its NMI. */
static bool switch_waits_for_the_interrupt(void)
{
	return !ON_ARM && !strncmp(read_text(SYSCTL "osrelease"), "6.1.", 4);
}

/*
 * Moves an overflow through all that a thread runs from waking to sleeping, in
 * the kernel too. The thread that runs next samples on the same counter.
 */
static void sweep_overflow_across_a_switch(uint64_t step)
{
	struct perf_event_attr attr = sampler_attr(PERIOD);
	struct sampler sampler, neighbour;
	uint64_t visit, owed = 0;
	struct puppet thread;

	set_parameter("max_counters", "1");
	pin(0);
	puppet_start(&thread);
	attr.exclude_kernel = 0;
	sampler = start_sampler(attr, thread.tid);
	attr.sample_period = 1ULL << 40;
	neighbour = start_sampler(attr, 0);

	puppet_run(&thread, emu_retire, 1);
	visit = sampler_read(&sampler).count;
	puppet_run(&thread, emu_retire, 1);
	visit = sampler_read(&sampler).count - visit;

	for (uint64_t left = 1; left < visit + 200; left += step) {
		struct residual residual;

		trying("%lu of %lu events after waking", left, visit);
		set_residual(sampler.fd, thread.tid, "valid", left);
		puppet_run(&thread, emu_retire, 1);
		residual = get_residual(sampler.fd, thread.tid);
		check_range(residual.left, 1, PERIOD);
		owed += !strcmp(residual.state, "pending");

		puppet_run(&thread, emu_retire, 4 * visit);
		check_eq(take_samples(&sampler, thread.tid), 1);
	}
	note("%lu overflows came too late for their interrupt", owed);
	check(owed > 0 || switch_waits_for_the_interrupt());
	check_eq(sampler_read(&sampler).lost, 0);
	check_eq(take_samples(&neighbour, 0), 0);
}

TEST(an_overflow_at_switch_out_gives_that_thread_one_sample)
{
	sweep_overflow_across_a_switch(13);
}

TEST(so_does_one_whose_interrupt_reaches_the_next_thread)
{
	emu_set_skid(3000);
	sweep_overflow_across_a_switch(97);
}

TEST(the_hooks_refuse_what_they_do_not_know)
{
	check_eq(try_write(HOOKS "control", "hold 999999 on"), -ENOENT);
	check_eq(try_write(HOOKS "control", "get 999999 1"), -ENOENT);
	check_eq(try_write(HOOKS "control", "hold 1 sideways"), -EINVAL);
	check_eq(try_write(HOOKS "control", "set 1 1 bogus 1"), -EINVAL);
	check_eq(try_write(HOOKS "control", "bogus"), -EINVAL);
}
