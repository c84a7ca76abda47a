// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
/* A tool that writes a counter's selector behind the kernel's back. */
#include "lib/guest.h"
#include "lib/sampler.h"

#define TURNS 1000000
#define BILLION 1000000000

#define OTHER_EVENT (EVENT_INSTRUCTIONS ^ EVENT_CYCLES)
#define USER_MODE (1ULL << (ON_ARM ? 30 : 16))
#define KERNEL_MODE (1ULL << (ON_ARM ? 31 : 17))

static void overwrite_selector(uint64_t flipped)
{
	int counter = emu_find_counter(EVENT_INSTRUCTIONS);

	check(counter >= 0);
	emu_set_selector(counter, emu_selector(counter) ^ flipped);
	emu_stall(BILLION);
	spin(TURNS);
}

TEST(a_foreign_selector_is_lost_time_and_is_logged_once)
{
	const uint64_t changes[] = { OTHER_EVENT, USER_MODE, KERNEL_MODE };
	int logged = count_log_lines("selector");
	int ours = open_self(OURS, "instructions");
	struct reading before, after;

	event_enable(ours);
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		trying("bits %#lx", changes[i]);
		before = event_read(ours);
		overwrite_selector(changes[i]);
		after = event_read(ours);

		/* A switch may have noticed it sooner. */
		check(after.enabled - after.running >
		      before.enabled - before.running);
		check_near(after.count - before.count,
			   after.running - before.running, TURNS / 10);

		/* The counter is ours again. */
		spin(TURNS);
		check_near(event_read(ours).count - after.count,
			   TURNS * SPIN_INSTRUCTIONS, 5000);
	}
	check_eq(count_log_lines("selector") - logged, 1);
}

TEST(a_foreign_selector_is_noticed_after_the_task_has_left)
{
	int ours = open_self(OURS, "instructions");

	event_enable(ours);
	overwrite_selector(OTHER_EVENT);
	sleep_ms(1);
	event_disable(ours);
	check(event_read(ours).count < BILLION);
	check(event_read(ours).running < event_read(ours).enabled);
}

TEST(a_foreign_selector_is_noticed_by_a_rotation)
{
	int fds[2];

	set_parameter("max_counters", "1");
	for (int i = 0; i < 2; i++)
		fds[i] = open_self(OURS, "instructions");
	enable_all();
	spin(TURNS);
	overwrite_selector(OTHER_EVENT);
	disable_all();
	for (int i = 0; i < 2; i++)
		check_near(scaled_count(event_read(fds[i])),
			   2 * TURNS * SPIN_INSTRUCTIONS, TURNS / 2);
}

TEST(a_cleared_enable_bit_is_foreign_too)
{
	int ours = open_self(OURS, "instructions");
	struct reading reading;

	if (ON_ARM)
		skip("the selector has none");

	/* On 6.1 a switch would set it again before we look (docs/limits.md). */
	become_real_time();
	event_enable(ours);
	overwrite_selector(1ULL << 22);
	reading = event_read(ours);
	check(reading.running < reading.enabled);
	check_near(reading.count, reading.running, TURNS / 10);
}

TEST(what_samples_have_credited_keeps_its_time)
{
	struct sampler sampler = sampler_open(sampler_attr(TURNS / 10), -1, 0,
					      -1);
	struct sampler_reading reading;

	event_enable(sampler.fd);
	spin(10 * TURNS);
	overwrite_selector(OTHER_EVENT);
	reading = sampler_read(&sampler);
	check(reading.running < reading.enabled);
	check_near(reading.running, reading.count, reading.count / 10);
}
