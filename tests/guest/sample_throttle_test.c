// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// guest-all: amd64 6.12 cpu=EPYC-Genoa icount
/* Events that ask for more samples than perf_event_max_sample_rate allows. */
#include "lib/guest.h"
#include "lib/puppet.h"
#include "lib/sampler.h"

/* An instruction takes a nanosecond. */
#define MS 1000000ULL

#define MAX_RATE 10000
#define GREEDY_PERIOD 10000 /* ten times that */
#define MODEST_PERIOD 400000

static void limit_rate(int rate)
{
	/* The rate cannot be written while this is 0. */
	tweak(SYSCTL "perf_cpu_time_max_percent", "99");
	tweak(SYSCTL "perf_event_max_sample_rate", "%d", rate);
	pin(0);
}

static struct sampler start_sampler(uint64_t period, pid_t tid)
{
	struct perf_event_attr attr = sampler_attr(period);

	attr.disabled = 0;
	return sampler_open(attr, tid, -1, -1);
}

TEST(throttling_shows_as_lost_samples_and_time_not_running)
{
	struct sampler_reading reading;
	struct sampler sampler;
	uint64_t samples;

	limit_rate(MAX_RATE);
	sampler = sampler_open(sampler_attr(GREEDY_PERIOD), 0, -1, -1);
	measure(run_for, 60 * MS);
	reading = sampler_read(&sampler);
	samples = take_samples(&sampler, gettid());
	note("%lu samples, %lu lost, running for %lu%%", samples, reading.lost,
	     100 * reading.running / reading.enabled);

	check_range(samples * 1000 * MS / reading.enabled, MAX_RATE * 3 / 4,
		    MAX_RATE * 5 / 4);
	check_near(samples, reading.count / GREEDY_PERIOD, 1);
	check_near(samples + reading.lost, 60 * MS / GREEDY_PERIOD, 2);

	/* The time off is that of the lost samples' events. */
	check_near(reading.enabled - reading.running,
		   reading.lost * GREEDY_PERIOD, MS);
}

TEST(a_rate_just_under_the_limit_is_not_throttled)
{
	uint64_t period = 1000 * MS / MAX_RATE * 10 / 9;
	struct sampler sampler;

	limit_rate(MAX_RATE);
	sampler = sampler_open(sampler_attr(period), 0, -1, -1);
	measure(run_for, 40 * MS);
	check_every_period_sampled(&sampler, period);
}

TEST(the_highest_frequency_allowed_is_nearly_reached)
{
	struct perf_event_attr attr = sampler_attr(MAX_RATE);
	struct sampler sampler;

	limit_rate(MAX_RATE);
	attr.freq = 1;
	sampler = sampler_open(attr, 0, -1, -1);
	measure(run_for, 100 * MS);
	check_range(take_samples(&sampler, 0) * 1000 * MS /
			    sampler_read(&sampler).enabled,
		    MAX_RATE * 8 / 10, MAX_RATE * 11 / 10);
}

TEST(a_throttled_group_stops_as_one)
{
	struct sampler_reading reading;
	struct sampler leader;
	struct reading member;
	int fd;

	limit_rate(MAX_RATE);
	leader = sampler_open(sampler_attr(GREEDY_PERIOD), 0, -1, -1);
	fd = event_open(event_attr(OURS, "instructions"), 0, -1, leader.fd);
	measure(run_for, 20 * MS);

	reading = sampler_read(&leader);
	member = event_read(fd);
	check(reading.running < reading.enabled / 2);
	check_eq(member.count, reading.count);
	check_near(member.running, reading.running, reading.running / 100);
}

TEST(throttling_does_not_pass_to_the_next_thread)
{
	struct sampler_reading reading;
	struct sampler greedy, modest;
	struct puppet threads[2];

	limit_rate(MAX_RATE);
	set_parameter("max_counters", "1");
	for (int i = 0; i < 2; i++)
		puppet_start(&threads[i]);
	greedy = start_sampler(GREEDY_PERIOD, threads[0].tid);
	modest = start_sampler(MODEST_PERIOD, threads[1].tid);

	for (int round = 0; round < 20; round++)
		puppet_run_both(&threads[0], &threads[1], run_for, MS);

	check(sampler_read(&greedy).lost > 500);
	reading = sampler_read(&modest);
	check_eq(reading.running, reading.enabled);
	check_eq(check_every_period_sampled(&modest, MODEST_PERIOD), 50);
}

TEST(throttling_does_not_pass_to_the_next_group)
{
	struct sampler_reading reading;
	struct sampler greedy, modest;
	struct reading counted;
	int counter;

	limit_rate(MAX_RATE);
	set_parameter("max_counters", "1");
	greedy = start_sampler(GREEDY_PERIOD / 10, 0);
	modest = sampler_open(sampler_attr(MODEST_PERIOD), 0, -1, -1);
	counter = open_self(OURS, "instructions");
	measure(run_for, 60 * MS);

	check(sampler_read(&greedy).lost > 500);
	reading = sampler_read(&modest);
	check_near(100 * reading.running / reading.enabled, 33, 3);
	check_near(reading.count, reading.running, reading.running / 20);
	check(check_every_period_sampled(&modest, MODEST_PERIOD) > 40);
	counted = event_read(counter);
	check_near(counted.count, counted.running, counted.running / 20);
}

TEST(throttling_does_not_outlive_its_event)
{
	struct sampler greedy, modest;

	limit_rate(MAX_RATE);
	set_parameter("max_counters", "1");
	modest = sampler_open(sampler_attr(MODEST_PERIOD), 0, -1, -1);
	greedy = start_sampler(GREEDY_PERIOD, 0);
	while (!sampler_read(&greedy).lost)
		emu_retire(GREEDY_PERIOD);
	sampler_close(&greedy);

	measure(emu_retire, 10 * MODEST_PERIOD);
	check_eq(check_every_period_sampled(&modest, MODEST_PERIOD), 10);
}

TEST(a_period_of_1_accounts_for_every_event)
{
	struct sampler sampler;
	uint64_t samples;
	int witness;

	limit_rate(MAX_RATE);
	sampler = sampler_open(sampler_attr(1), 0, -1, -1);
	witness = open_self(STOCK, "instructions");
	measure(run_for, 10 * MS);

	samples = take_samples(&sampler, gettid());
	check(samples > 0);
	check_near(samples + sampler_read(&sampler).lost, exact_count(witness),
		   1);
}

/* The program must get a third of the CPU, once each event has had its burst. */
static void check_progress_with_period_1(int events, pid_t pid, int cpu,
					 bool kernel)
{
	struct perf_event_attr attr = sampler_attr(1);
	uint64_t start, interrupts, share;

	limit_rate(25000);
	attr.exclude_kernel = !kernel;
	for (int i = 0; i < events; i++)
		event_open(attr, pid, cpu, -1);

	enable_all();
	run_for(4 * MS);
	start = now_ns();
	interrupts = emu_interrupts();
	run_for(20 * MS);
	share = 20 * MS * 100 / (now_ns() - start);
	interrupts = emu_interrupts() - interrupts;
	disable_all();

	note("%lu%% of the CPU left, %lu interrupts", share, interrupts);
	check(interrupts > 100);
	check_range(share, 33, 100);
}

TEST(a_period_of_1_in_the_kernel_cannot_hang_a_task)
{
	check_progress_with_period_1(1, 0, -1, true);
}

TEST(nor_a_cpu)
{
	check_progress_with_period_1(1, -1, 0, true);
}

TEST(nor_can_sixty_such_events_in_rotation)
{
	check_progress_with_period_1(60, -1, 0, true);
}

/* These let the timer in, and so lose their counters before a tick's limit. */
TEST(nor_can_sixty_in_user_mode)
{
	check_progress_with_period_1(60, -1, 0, false);
}
