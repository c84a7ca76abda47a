// SPDX-License-Identifier: GPL-2.0-only
/*
 * regions INNER [OUTER]: starts and stops the events INNER around each of 4,000
 * regions of 10,000 instructions. OUTER run all the while, and see as many
 * instructions again between the regions. They are opened first, unless the
 * environment has INNER_FIRST.
 *
 * A line for each event gives its set and name, and then what count_with does
 * in readers.sh.
 */
#include <cpmu.h>

#include "lib/guest.h"

#define REGIONS 4000
#define TURNS (10000 / SPIN_INSTRUCTIONS)

static struct cpmu_error error;

#define ok(call) ((call) ? (void)0 : fail("%s", error.text))

static struct cpmu_set *open_set(const char *events)
{
	struct cpmu_set *set = cpmu_open(events, &error);

	ok(set);
	return set;
}

static void print_set(const char *name, struct cpmu_set *set)
{
	ok(!cpmu_read(set, &error));
	for (size_t i = 0; i < cpmu_size(set); i++) {
		const struct cpmu_value *value = cpmu_get(set, i);

		if (!value->has_count)
			fail("%s: %s", value->name, value->reason);
		printf("%s/%s %lu %.2f", name, value->name, value->count,
		       100.0 * value->time_running / value->time_enabled);
		if (value->status == CPMU_ESTIMATED && value->has_interval)
			printf(" %lu %lu", value->low, value->high);
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	struct cpmu_set *inner, *outer;

	if (argc != 2 && argc != 3)
		fail("usage: regions INNER [OUTER]");
	inner = getenv("INNER_FIRST") ? open_set(argv[1]) : NULL;
	outer = argc == 3 ? open_set(argv[2]) : NULL;
	inner = inner ?: open_set(argv[1]);

	ok(!outer || !cpmu_start(outer, &error));
	for (int i = 0; i < REGIONS; i++) {
		ok(!cpmu_start(inner, &error));
		spin(TURNS);
		ok(!cpmu_stop(inner, &error));
		if (outer)
			spin(TURNS);
	}
	ok(!outer || !cpmu_stop(outer, &error));

	print_set("inner", inner);
	if (outer)
		print_set("outer", outer);
	return 0;
}
