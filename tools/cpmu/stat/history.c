// SPDX-License-Identifier: GPL-2.0-only
#include "history.h"

#include <stdlib.h>

#include "../util.h"

/* The numbers of a row. Taking each one's median keeps them in their order. */
static const size_t number_offsets[] = {
	offsetof(struct report_count, value.raw),
	offsetof(struct report_count, value.low),
	offsetof(struct report_count, value.high),
	offsetof(struct report_count, value.time_enabled),
	offsetof(struct report_count, value.time_running),
	offsetof(struct report_count, scope.calls),
	offsetof(struct report_count, scope.unreturned),
	offsetof(struct report_count, value.count),
};

void history_add(struct history *history, const struct report *report)
{
	struct report copy = *report;

	copy.counts = zeroed(copy.nr_counts, sizeof(*copy.counts));
	for (size_t i = 0; i < copy.nr_counts; i++) {
		struct report_count *row = &copy.counts[i];

		*row = report->counts[i];
		row->scope.function = interned(row->scope.function);
		row->value.name = interned(row->value.name);
		row->value.reason = interned(row->value.reason);
		row->value.note = interned(row->value.note);
		if (row->value.status == CPMU_EXACT) {
			row->value.low = row->value.count;
			row->value.high = row->value.count;
		}
	}
	history->reports = resized(history->reports, history->runs + 1,
				   sizeof(copy));
	history->reports[history->runs++] = copy;
}

static int compare(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

/* Leaves @numbers sorted. */
static uint64_t median(uint64_t *numbers, size_t count)
{
	uint64_t low, high;

	qsort(numbers, count, sizeof(*numbers), compare);
	low = numbers[(count - 1) / 2];
	high = numbers[count / 2];
	return low + (high - low) / 2;
}

static uint64_t *number_at(struct report_count *row, size_t offset)
{
	return (uint64_t *)((char *)row + offset);
}

/* How little a row can be trusted; the median gets its worst run's status. */
static int doubt(const struct cpmu_value *value)
{
	if (value->status == CPMU_EXACT)
		return 0;
	return value->has_interval ? 1 : 2;
}

static struct report_count median_row(const struct history *history,
				      size_t index, uint64_t *numbers)
{
	struct report_count result = history->reports[0].counts[index];
	size_t count = 0;

	for (unsigned int run = 0; run < history->runs; run++) {
		const struct report_count *row =
			&history->reports[run].counts[index];

		if (row->value.has_count &&
		    (!result.value.has_count ||
		     doubt(&row->value) > doubt(&result.value)))
			result = *row;
	}
	if (!result.value.has_count)
		return result;

	for (size_t i = 0; i < ARRAY_SIZE(number_offsets); i++) {
		count = 0;
		for (unsigned int run = 0; run < history->runs; run++) {
			struct report_count *row =
				&history->reports[run].counts[index];

			if (row->value.has_count)
				numbers[count++] =
					*number_at(row, number_offsets[i]);
		}
		*number_at(&result, number_offsets[i]) = median(numbers, count);
	}

	/* The counts came last. */
	result.spread.runs = count;
	result.spread.min = numbers[0];
	result.spread.max = numbers[count - 1];
	for (size_t i = 0; i < count; i++)
		numbers[i] = numbers[i] > result.value.count ?
				     numbers[i] - result.value.count :
				     result.value.count - numbers[i];
	result.spread.deviation = median(numbers, count);
	return result;
}

struct report history_median(const struct history *history)
{
	uint64_t *numbers = zeroed(history->runs, sizeof(*numbers));
	struct report result = history->reports[0];

	result.runs = history->runs;
	result.counts = zeroed(result.nr_counts, sizeof(*result.counts));
	for (size_t i = 0; i < result.nr_counts; i++)
		result.counts[i] = median_row(history, i, numbers);
	for (unsigned int run = 0; run < history->runs; run++)
		numbers[run] = history->reports[run].elapsed_ns;
	result.elapsed_ns = median(numbers, history->runs);
	free(numbers);
	return result;
}

void history_free(struct history *history)
{
	for (unsigned int run = 0; run < history->runs; run++)
		free(history->reports[run].counts);
	free(history->reports);
}
