// SPDX-License-Identifier: GPL-2.0-only
// The time to open the first event and to close the last.
#include "lib/cost.h"

#define ROUNDS 5

static int by_value(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static double median_us(uint64_t *ns)
{
	int middle = ROUNDS / 2;

	qsort(ns, ROUNDS, sizeof(*ns), by_value);
	return (double)ns[middle] / 1000;
}

static void report(const char *name, enum pmu pmu)
{
	struct perf_event_attr attr = raw_attr(pmu, EVENT_INSTRUCTIONS);
	uint64_t opening[ROUNDS], closing[ROUNDS];

	attr.disabled = 0;
	for (int i = 0; i < ROUNDS; i++) {
		uint64_t start;
		int fd;

		settle();
		wait_for_no_leases();
		start = now_ns();
		fd = event_open(attr, 0, -1, -1);
		opening[i] = now_ns() - start;

		settle();
		if (!exact_count(fd))
			fail("the event counted nothing");
		start = now_ns();
		close(fd);
		closing[i] = now_ns() - start;
	}
	printf("%d CPU(s), %-5s: first open %8.1f us, last close %8.1f us\n",
	       nr_cpus(), name, median_us(opening), median_us(closing));
}

int main(void)
{
	report("stock", STOCK);
	report("ours", OURS);
	return 0;
}
