// SPDX-License-Identifier: GPL-2.0-only
// What it takes to open the first event, and to close the last.
#include "lib/cost.h"

#define ROUNDS 5

static int by_value(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static uint64_t median(uint64_t *values)
{
	qsort(values, ROUNDS, sizeof(*values), by_value);
	return values[ROUNDS / 2];
}

/* Those with which one CPU has had another call a function, on all CPUs. */
static uint64_t interrupts(void)
{
	FILE *file = fopen("/proc/interrupts", "re");
	char *line = NULL, *at;
	uint64_t sum = 0;
	size_t size;

	if (!file)
		fail("cannot open /proc/interrupts");
	while (getline(&line, &size, file) > 0) {
		if (!strstr(line, "Function call interrupts"))
			continue;
		at = strchr(line, ':') + 1;
		for (int cpu = 0; cpu < nr_cpus(); cpu++)
			sum += strtoull(at, &at, 10);
	}
	free(line);
	fclose(file);
	return sum;
}

static void report(const char *name, enum pmu pmu)
{
	struct perf_event_attr attr = raw_attr(pmu, EVENT_INSTRUCTIONS);
	uint64_t opening[ROUNDS], closing[ROUNDS], calls[ROUNDS];

	attr.disabled = 0;
	for (int i = 0; i < ROUNDS; i++) {
		uint64_t start;
		int fd;

		settle();
		wait_for_no_leases();
		calls[i] = interrupts();
		start = now_ns();
		fd = event_open(attr, 0, -1, -1);
		opening[i] = now_ns() - start;
		calls[i] = interrupts() - calls[i];

		settle();
		if (!exact_count(fd))
			fail("the event counted nothing");
		start = now_ns();
		close(fd);
		closing[i] = now_ns() - start;
	}
	printf("%d CPU(s), %-5s: first open %8.1f us and %4lu interrupts, last close %8.1f us\n",
	       nr_cpus(), name, (double)median(opening) / 1000, median(calls),
	       (double)median(closing) / 1000);
}

int main(void)
{
	report("stock", STOCK);
	report("ours", OURS);
	return 0;
}
