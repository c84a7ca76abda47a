// SPDX-License-Identifier: GPL-2.0-only
// guest: 6.1|6.12 icount
// guest: amd64 cpu=EPYC-Genoa|EPYC,perfctr-core=off icount
// guest-all: icount
// guest-all: 6.12-rt icount
/* Sharing the counters with stock perf and the watchdog. */
#include "lib/guest.h"

#define TURNS 1000000
#define BILLION 1000000000

static int open_ours(int size)
{
	return open_group(event_attr(OURS, "instructions"), 0, -1, size);
}

/* Holds a counter as the watchdog does. */
static int pin_stock_event(void)
{
	struct perf_event_attr attr = event_attr(STOCK, "instructions");

	attr.pinned = 1;
	attr.disabled = 0;
	return event_open(attr, -1, 0, -1);
}

/* Runs a loop, which every member of the group must count in full. */
static void check_group_counts(int leader)
{
	struct group_reading before = group_read(leader), after;

	event_enable(leader);
	spin(TURNS);
	event_disable(leader);
	after = group_read(leader);
	check_eq(after.running - before.running,
		 after.enabled - before.enabled);
	for (uint64_t i = 0; i < after.size; i++)
		check_near(after.count[i] - before.count[i],
			   TURNS * SPIN_INSTRUCTIONS, 200);
}

TEST(by_default_stock_perf_keeps_one_counter)
{
	int ours = open_ours(free_counters() - 1);
	int stock = open_self(STOCK, "instructions");

	check_eq(leases_on(0).held, free_counters() - 1);
	check_eq(try_open(event_attr(OURS, "instructions"), 0, -1, ours),
		 -EINVAL);
	measure(spin, TURNS);
	check_eq(group_read(ours).count[0], exact_count(stock));
}

TEST(the_last_free_counter_is_used)
{
	for (int i = 1; i < free_counters(); i++)
		pin_stock_event();
	check_group_counts(open_ours(1));
}

TEST(with_no_free_counter_the_open_fails)
{
	int last = -1;

	for (int i = 0; i < free_counters(); i++)
		last = pin_stock_event();
	check_eq(try_open(event_attr(OURS, "instructions"), 0, -1, -1), -EBUSY);
	check(exact_count(last) > 0);
	close(last);
	check_group_counts(open_ours(1));
}

TEST(stock_perf_has_every_counter_once_we_are_idle)
{
	int stock;

	close(open_ours(1));
	wait_for_no_leases();
	stock = open_group(event_attr(STOCK, "instructions"), 0, -1,
			   free_counters());
	check_group_counts(stock);
}

TEST(counters_that_we_do_not_need_go_back)
{
	int ours = open_ours(1);

	event_enable(ours);
	wait_until(leases_on(0).held == 1);
	event_disable(ours);
	check_group_counts(ours);

	/* And come again when they are needed. */
	check_group_counts(open_ours(free_counters() - 1));
}

static void check_limit(int limit)
{
	int ours;

	set_parameter("max_counters", "%d", limit);
	ours = open_ours(limit);
	check_eq(leases_on(0).held, limit);
	check_eq(try_open(event_attr(OURS, "instructions"), 0, -1, ours),
		 -EINVAL);
	check_group_counts(ours);
}

TEST(max_counters_of_one)
{
	check_limit(1);
}

TEST(max_counters_of_two)
{
	check_limit(2);
}

TEST(max_counters_can_take_all_that_are_free)
{
	check_limit(free_counters());
}

TEST(max_counters_applies_once_no_event_is_open)
{
	int first, second;

	set_parameter("max_counters", "1");
	first = open_ours(1);
	tweak(PARAMETERS "max_counters", "2");
	second = open_ours(1);
	check_eq(try_open(event_attr(OURS, "instructions"), 0, -1, second),
		 -EINVAL);
	close(first);
	close(second);
	check_group_counts(open_ours(2));
}

TEST(bad_parameter_values_change_nothing)
{
	static const char *const bad[] = { "-1", "x", "1x", "3-1",
					   "99999999999" };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		trying("'%s'", bad[i]);
		check(try_write(PARAMETERS "max_counters", bad[i]) < 0);
		check(try_write(PARAMETERS "lease_cpus", bad[i]) < 0);
	}
	check_eq(read_number(PARAMETERS "max_counters"), 0);
	check_group_counts(open_ours(1));
}

/* On Arm the first has the cycle counter, and leaves the others theirs. */
TEST(cycles_count_beside_a_full_group)
{
	int group = open_ours(free_counters() - 1 - !ON_ARM);
	int cycles = open_self(OURS, "cycles");
	int stock = open_self(STOCK, "cycles");

	measure(spin, TURNS);
	check_eq(exact_count(cycles), exact_count(stock));
	check_eq(group_read(group).running, group_read(group).enabled);
}

TEST(cycles_count_when_stock_perf_has_the_cycle_counter)
{
	struct perf_event_attr attr = event_attr(STOCK, "cycles");
	int ours, stock;

	attr.pinned = 1;
	attr.disabled = 0;
	event_open(attr, -1, 0, -1);
	ours = open_self(OURS, "cycles");
	stock = open_self(STOCK, "cycles");
	measure(spin, TURNS);
	check_eq(exact_count(ours), exact_count(stock));
}

/* The kernel then places all pinned events anew, by the selectors they hold. */
static void come_and_go(uint64_t times)
{
	while (times--) {
		int stock = pin_stock_event();

		spin(1000);
		close(stock);
		spin(1000);
	}
}

TEST(pinned_stock_events_do_not_disturb_our_counts)
{
	static const char *const names[] = { "instructions", "cycles" };

	set_parameter("max_counters", "1");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		int early = pin_stock_event();
		int ours = open_self(OURS, names[i]);
		int stock = open_self(STOCK, names[i]);

		trying("%s", names[i]);
		enable_all();
		spin(TURNS);
		close(early);
		come_and_go(20);
		disable_all();
		check_eq(exact_count(ours), exact_count(stock));
		close(ours);
		close(stock);
	}
}

TEST(pinned_stock_events_that_want_every_counter_cause_no_false_count)
{
	int ours = open_self(OURS, "instructions");
	struct reading reading;

	event_enable(ours);
	for (int i = 0; i < free_counters() + 1; i++)
		pin_stock_event();
	spin(10 * TURNS);
	event_disable(ours);

	/* Either we kept the counter, or the time without it shows. */
	reading = event_read(ours);
	if (reading.running > reading.enabled / 2)
		check_near(reading.count, 10 * TURNS * SPIN_INSTRUCTIONS,
			   TURNS);
	else
		check(reading.count < TURNS);
}

TEST(the_watchdog_keeps_ticking)
{
	uint64_t interrupts;
	int ours;

	if (ON_ARM)
		skip("Arm has no NMI watchdog here");
	check_eq(read_number(SYSCTL "nmi_watchdog"), 1);
	set_parameter("max_counters", "%d", free_counters() + 1);
	ours = open_ours(free_counters());
	check_eq(try_open(event_attr(OURS, "instructions"), 0, -1, ours),
		 -EINVAL);

	event_enable(ours);
	interrupts = emu_interrupts();
	/* Ten seconds at 4 GHz, after which it wants to see a timer tick. */
	for (int i = 0; i < 3; i++) {
		emu_stall(40ULL * BILLION);
		sleep_ms(4500);
	}
	check(emu_interrupts() - interrupts >= 3);
	event_disable(ours);
	check_group_counts(ours);
}

TEST(the_legacy_counters_make_no_pair)
{
	if (read_number(CUSTOM_PMU_SYSFS "/caps/num_counters") != 4)
		skip("only for AMD's four legacy counters");
	check_eq(try_open(raw_attr(OURS, 0xff03), 0, -1, -1), -EOPNOTSUPP);
}
