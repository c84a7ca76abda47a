// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// guest-all: arm64 6.12 cpu=cortex-a53|max icount
// guest-all: amd64 6.12 cpu=EPYC-Genoa|EPYC,perfctr-core=off icount
// guest-all: 6.12-rt icount
/* Periods, frequencies and signals, on sound hardware and on faulty. */
#include <poll.h>
#include <signal.h>

#include "lib/guest.h"
#include "lib/hooks.h"
#include "lib/sampler.h"

/* An instruction takes a nanosecond. */
#define MS 1000000ULL

/* No slice is this long. */
#define LONG_PERIOD (3 * MS)
#define PERIOD 100000

static struct sampler sample_self(uint64_t period)
{
	return sampler_open(sampler_attr(period), 0, -1, -1);
}

/* Each sample must come @skid events after the end of its period. */
static void check_samples_on_time(struct sampler *sampler, uint64_t period,
				  uint64_t samples, uint64_t skid)
{
	struct sample sample;
	int early = 0;

	for (uint64_t i = 1; i <= samples; i++) {
		trying("sample %lu with period %lu", i, period);
		check(next_sample(sampler, &sample));
		check_range(sample.reading.count - i * period, 0, skid);
		early += sample.reading.count < i * period + skid;
		check_eq(sample.period, period);
		check_eq(sample.tid, gettid());
	}
	check(!next_sample(sampler, &sample));
	check_eq(sampler_read(sampler).lost, 0);

	/* A timer tick can use up a skid in the kernel, which is not counted. */
	check_range(early, 0, 2);
}

TEST(without_rotation_a_period_longer_than_a_slice_delivers)
{
	struct sampler sampler = sample_self(LONG_PERIOD);
	struct sampler_reading reading;

	measure(run_for, 10 * LONG_PERIOD + PERIOD);
	reading = sampler_read(&sampler);
	check_eq(reading.running, reading.enabled);
	check_samples_on_time(&sampler, LONG_PERIOD, 10, 0);
}

static void sample_in_two_full_groups(struct perf_event_attr attr, pid_t pid,
				      int cpu, uint64_t length)
{
	struct sampler samplers[2 * MAX_GROUP_SIZE];
	uint64_t period = attr.sample_period;
	int size;

	pin(0);
	samplers[0] = sampler_open(attr, pid, cpu, -1);
	size = leases_on(0).capacity;
	for (int i = 1; i < 2 * size; i++) {
		attr.sample_period = period + 1001 * i;
		samplers[i] =
			sampler_open(attr, pid, cpu,
				     i % size ? samplers[i - i % size].fd : -1);
	}

	event_enable(samplers[0].fd);
	event_enable(samplers[size].fd);
	run_for(length);
	event_disable(samplers[0].fd);
	event_disable(samplers[size].fd);

	for (int i = 0; i < 2 * size; i++) {
		struct sampler_reading reading = sampler_read(&samplers[i]);

		trying("event %d of %d", i, 2 * size);
		check_near(100 * reading.running / reading.enabled, 50, 5);
		check(check_every_period_sampled(&samplers[i],
						 period + 1001 * i) >= 8);
	}
}

TEST(two_groups_that_fill_the_counters_still_deliver_it)
{
	sample_in_two_full_groups(sampler_attr(LONG_PERIOD), 0, -1,
				  20 * LONG_PERIOD);
}

TEST(so_do_two_groups_on_a_cpu)
{
	sample_in_two_full_groups(sampler_attr(LONG_PERIOD), -1, 0,
				  20 * LONG_PERIOD);
}

/* These overflow inside the driver, and as they are being evicted. */
TEST(so_do_two_groups_that_sample_the_kernel)
{
	struct perf_event_attr attr = sampler_attr(PERIOD);

	attr.exclude_kernel = 0;
	sample_in_two_full_groups(attr, 0, -1, 50 * MS);
}

/* The NMI watchdog does not mind instructions, however many. */
#define WIDE_PERIOD ((ON_ARM ? 3ULL << 32 : 3ULL << 48) + 12345)

TEST(a_period_may_be_longer_than_the_counter_is_wide)
{
	struct sampler sampler = sample_self(WIDE_PERIOD);

	measure(emu_retire, 3 * WIDE_PERIOD + WIDE_PERIOD / 2);
	check_samples_on_time(&sampler, WIDE_PERIOD, 3, 0);
}

TEST(such_a_period_survives_rotation)
{
	struct sampler sampler = sample_self(WIDE_PERIOD);

	open_rival(0, -1);
	enable_all();
	for (int step = 0; step < 100; step++) {
		emu_retire(WIDE_PERIOD / 7);
		run_for(50000);
	}
	disable_all();
	check_range(check_every_period_sampled(&sampler, WIDE_PERIOD), 4, 10);
}

TEST(the_longest_period_counts_and_never_samples)
{
	struct sampler sampler = sample_self(INT64_MAX);

	measure(emu_retire, WIDE_PERIOD);
	check_near(sampler_read(&sampler).count, WIDE_PERIOD, 1000);
	check_eq(take_samples(&sampler, 0), 0);
}

TEST(disabling_keeps_the_residual)
{
	struct sampler sampler = sample_self(PERIOD);

	for (int i = 0; i < 10; i++) {
		measure(emu_retire, PERIOD / 3);
		emu_retire(PERIOD / 2);
	}
	check_samples_on_time(&sampler, PERIOD, 3, 0);
}

static void set_period(const struct sampler *sampler, uint64_t period)
{
	must(ioctl(sampler->fd, PERF_EVENT_IOC_PERIOD, &period));
}

static void check_period_starts_afresh(struct sampler *sampler, uint64_t period,
				       uint64_t from)
{
	struct sample sample;

	for (uint64_t i = 1; i <= 3; i++) {
		while (!next_sample(sampler, &sample))
			emu_retire(period / 4);
		check_eq(sample.period, period);
		check_near(sample.reading.count, from + i * period, 200);
	}
}

TEST(a_new_period_applies_at_once)
{
	static const uint64_t periods[] = { 10 * PERIOD, PERIOD / 2,
					    WIDE_PERIOD, PERIOD };
	struct sampler sampler = sample_self(PERIOD);

	event_enable(sampler.fd);
	for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
		bool disabled = i % 2;

		trying("%lu", periods[i]);
		emu_retire(PERIOD / 8);
		if (disabled)
			event_disable(sampler.fd);
		set_period(&sampler, periods[i]);
		event_enable(sampler.fd);
		check_period_starts_afresh(&sampler, periods[i],
					   sampler_read(&sampler).count);
	}
}

TEST(a_new_period_waits_for_an_evicted_event)
{
	struct sampler sampler = sample_self(WIDE_PERIOD);
	uint64_t count;

	open_rival(0, -1);
	enable_all();
	run_for(MS);
	do {
		count = sampler_read(&sampler).count;
		set_period(&sampler, PERIOD);
	} while (sampler_read(&sampler).count != count);
	check_period_starts_afresh(&sampler, PERIOD, count);
}

static volatile sig_atomic_t signals_in, signals_hup, signalled_fd;

static void count_signal(int number, siginfo_t *info, void *context)
{
	signals_in += info->si_code == POLL_IN;
	signals_hup += info->si_code == POLL_HUP;
	signalled_fd = info->si_fd;
}

static void ask_for_signals(int fd)
{
	struct sigaction action = {
		.sa_sigaction = count_signal,
		.sa_flags = SA_SIGINFO | SA_RESTART,
	};

	must(sigaction(SIGRTMIN, &action, NULL));
	must(fcntl(fd, F_SETSIG, SIGRTMIN));
	must(fcntl(fd, F_SETOWN, getpid()));
	must(fcntl(fd, F_SETFL, O_ASYNC));
}

TEST(each_overflow_signals_even_without_a_ring)
{
	int fd = event_open(sampler_attr(PERIOD), 0, -1, -1);

	ask_for_signals(fd);
	measure(emu_retire, 20 * PERIOD);
	check_eq(signals_in, 20);
	check_eq(signals_hup, 0);
	check_eq(signalled_fd, fd);
}

TEST(a_childs_overflows_signal_the_owner)
{
	struct perf_event_attr attr = sampler_attr(10 * PERIOD);
	int fd;

	attr.inherit = 1;
	fd = event_open(attr, 0, -1, -1);
	ask_for_signals(fd);
	event_enable(fd);
	if (!must(fork())) {
		emu_retire(50 * PERIOD);
		_exit(EXIT_SUCCESS);
	}
	reap(-1);
	check_eq(signals_in, 5);
}

static void check_refreshes(void)
{
	struct sampler sampler = sample_self(PERIOD);
	uint64_t total = 0;

	ask_for_signals(sampler.fd);
	for (int limit = 1; limit <= 5; limit += 2) {
		trying("a limit of %d", limit);
		signals_in = 0;
		signals_hup = 0;
		must(ioctl(sampler.fd, PERF_EVENT_IOC_REFRESH, limit));
		run_for(30 * PERIOD);
		total += limit;
		check_eq(take_samples(&sampler, gettid()), limit);
		check_eq(signals_in, limit - 1);
		check_eq(signals_hup, 1);
		check_eq(sampler_read(&sampler).count, total * PERIOD);
	}
}

TEST(refresh_gives_that_many_samples_and_then_hangs_up)
{
	check_refreshes();
}

TEST(refresh_does_the_same_under_rotation)
{
	event_enable(open_rival(0, -1));
	check_refreshes();
}

TEST(poll_wakes_after_the_samples_asked_for)
{
	struct perf_event_attr attr = sampler_attr(PERIOD);
	struct pollfd ready = { .events = POLLIN };

	attr.wakeup_events = 4;
	ready.fd = sampler_open(attr, 0, -1, -1).fd;
	measure(emu_retire, 3 * PERIOD);
	check_eq(poll(&ready, 1, 0), 0);
	measure(emu_retire, PERIOD);
	check_eq(poll(&ready, 1, 0), 1);
}

/* Over @length nanoseconds of work(), after @settling. */
static void check_rate(struct sampler *sampler, uint64_t hertz,
		       void (*work)(uint64_t), uint64_t settling,
		       uint64_t length)
{
	uint64_t start, samples, rate;

	work(settling);
	take_samples(sampler, 0);
	start = sampler_read(sampler).enabled;
	work(length);
	samples = take_samples(sampler, 0);
	rate = samples * 1000 * MS / (sampler_read(sampler).enabled - start);
	note("%lu Hz for %lu", rate, hertz);
	check_near(rate, hertz, hertz / 10);
}

static struct sampler sample_at(uint64_t hertz)
{
	struct perf_event_attr attr = sampler_attr(hertz);

	attr.freq = 1;
	attr.disabled = 0;
	return sampler_open(attr, 0, -1, -1);
}

/* A hundred instructions a nanosecond */
static void race_for(uint64_t time)
{
	for (uint64_t done = 0; done < time; done += 3200) {
		emu_retire(99 * 3200);
		run_for(3200);
	}
}

TEST(a_frequency_settles_and_follows_the_program)
{
	struct sampler sampler = sample_at(4000);

	check_rate(&sampler, 4000, run_for, 5 * MS, 25 * MS);
	trying("a hundred times faster");
	check_rate(&sampler, 4000, race_for, 10 * MS, 25 * MS);
	trying("slow again");
	check_rate(&sampler, 4000, run_for, 50 * MS, 25 * MS);
	trying("at a new frequency");
	set_period(&sampler, 10000);
	check_rate(&sampler, 10000, run_for, 5 * MS, 25 * MS);
}

TEST(a_frequency_settles_with_an_eighth_of_the_time)
{
	struct sampler sampler;

	for (int i = 0; i < 7; i++)
		event_enable(open_rival(0, -1));
	sampler = sample_at(8000);
	check_rate(&sampler, 8000, run_for, 40 * MS, 400 * MS);
}

/* As when a thread is on another CPU than its event's. */
static void run_with_breaks(uint64_t time)
{
	for (uint64_t done = 0; done < time; done += MS) {
		disable_all();
		run_for(MS);
		enable_all();
		run_for(MS);
	}
}

TEST(a_frequency_does_not_make_up_for_time_away)
{
	struct sampler sampler = sample_at(4000);

	check_rate(&sampler, 4000, run_with_breaks, 5 * MS, 15 * MS);
}

TEST(skid_delays_samples_and_does_not_add_up)
{
	struct sampler sampler = sample_self(PERIOD);

	emu_set_skid(500);
	measure(run_for, 50 * PERIOD + PERIOD / 2);
	check_samples_on_time(&sampler, PERIOD, 50, 500);
}

TEST(skid_past_an_eviction_loses_no_sample)
{
	emu_set_skid(20000);
	sample_in_two_full_groups(sampler_attr(PERIOD), 0, -1, 30 * MS);
}

static void lose_an_interrupt(void (*look)(struct sampler *))
{
	struct sampler sampler = sample_self(PERIOD);
	struct sampler_reading reading;
	int witness = open_self(STOCK, "instructions");

	/* Erratum 1023 needs two counters, and so a second event. */
	open_self(OURS, "instructions");

	/* A switch to a kernel thread would notice the loss before we look. */
	become_real_time();
	enable_all();
	emu_drop_interrupts(1);
	emu_retire(3 * PERIOD + PERIOD / 2);
	check_eq(emu_drop_interrupts(0), 0);
	check_eq(take_samples(&sampler, 0), 0);

	look(&sampler);
	emu_retire(5 * PERIOD);
	disable_all();

	/* One of the three comes late, and the others are reported. */
	reading = sampler_read(&sampler);
	check_eq(reading.count, exact_count(witness));
	check_eq(take_samples(&sampler, gettid()), 1 + 5);
	check_eq(reading.lost, 2);
}

static void look_by_reading(struct sampler *sampler)
{
	sampler_read(sampler);
}

static void look_by_sleeping(struct sampler *sampler)
{
	sleep_ms(1);
}

TEST(a_read_makes_up_for_an_interrupt_that_never_came)
{
	lose_an_interrupt(look_by_reading);
}

TEST(so_does_a_switch)
{
	lose_an_interrupt(look_by_sleeping);
}

TEST(a_normal_build_has_no_hooks)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	int ours = 0;
	char line[256];

	check(!access("/sys/kernel/debug/sched", F_OK));
	check(access(HOOKS, F_OK) < 0);

	while (symbols && fgets(line, sizeof(line), symbols)) {
		if (!strstr(line, "[custom_pmu]"))
			continue;
		ours++;
		check(!strstr(line, "cpmu_hooks"));
	}
	check(ours > 0);
}
