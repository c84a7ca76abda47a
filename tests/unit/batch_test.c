// SPDX-License-Identifier: GPL-2.0-only
// with: tools/lib/batch.c tools/lib/message.c
/* Splitting events into batches. An event is a letter; a capital takes two counters. */
#include <setjmp.h>
#include <stdarg.h>

#include "tools/lib/batch.h"

#include <cmocka.h>

static const size_t common = 'i';
static unsigned int tries;

static int fits(const void *room, const size_t *events, size_t count,
		struct cpmu_error *error)
{
	size_t needed = 0;

	tries++;
	for (size_t i = 0; i < count; i++) {
		if (events[i] == '!')
			return CPMU_ERROR_PERMISSION;
		needed += events[i] >= 'A' && events[i] <= 'Z' ? 2 : 1;
	}
	return needed <= *(const size_t *)room;
}

/* Blanks part the bundles of @bundles, and the batches of the result. */
static const char *split(const char *bundles, size_t counters,
			 struct cpmu_batching batching)
{
	static char text[128];
	struct cpmu_use uses[32];
	size_t count = 0, bundle = 0;
	char *end = text;
	int ret;

	for (; *bundles; bundles++) {
		if (*bundles == ' ')
			bundle++;
		else
			uses[count++] = (struct cpmu_use){ *bundles, bundle };
	}
	batching.fits = fits;
	batching.room = &counters;
	ret = cpmu_batch(&batching, uses, count, NULL);
	for (size_t i = 0; i < count && !ret; i++) {
		const struct cpmu_batch *batch =
			&batching.batches[uses[i].batch];

		assert_in_range(cpmu_batch_find(batch, uses[i].event), 0,
				batch->count - 1);
	}
	for (size_t i = 0; i < batching.nr_batches; i++) {
		for (size_t j = 0; j < batching.batches[i].count; j++)
			*end++ = (char)batching.batches[i].events[j];
		*end++ = i + 1 < batching.nr_batches ? ' ' : '\0';
	}
	cpmu_batching_free(&batching);
	return ret ? "error" : text;
}

static const struct cpmu_batching whole;
static const struct cpmu_batching splitting = { .may_split = true };
static const struct cpmu_batching passes = { .may_split = true,
					     .common = &common };

static void test_what_fits_takes_one_try(void **state)
{
	tries = 0;
	assert_string_equal(split("a bc ba", 3, whole), "abc");
	assert_int_equal(tries, 1);
}

static void test_single_events_fill_the_gaps(void **state)
{
	assert_string_equal(split("a b cd ef", 3, whole), "cda efb");
	assert_string_equal(split("a B C d", 3, whole), "aB Cd");
}

static void test_bundles_share_events(void **state)
{
	assert_string_equal(split("ab ac ad ba", 3, splitting), "abc ad");
}

static void test_a_bundle_that_is_too_large(void **state)
{
	assert_string_equal(split("abc d", 2, whole), "abc d");
	assert_string_equal(split("abc d", 2, splitting), "ab cd");
}

static void test_the_common_event(void **state)
{
	assert_string_equal(split("a", 2, passes), "ia");
	assert_string_equal(split("a b", 2, passes), "ab");
	assert_string_equal(split("ci ab", 2, passes), "ic ia ib");
	assert_string_equal(split("ci ab", 3, passes), "ic iab");
	assert_string_equal(split("a B c", 2, passes), "ia B ic");
}

static void test_an_error_is_passed_on(void **state)
{
	assert_string_equal(split("a b !", 1, passes), "error");
}

static void test_tries_grow_with_the_events(void **state)
{
	static struct cpmu_use uses[CPMU_MAX_EVENTS];
	const size_t counters = 2;
	struct cpmu_batching batching = { fits, .room = &counters };

	for (size_t i = 0; i < CPMU_MAX_EVENTS; i++)
		uses[i] = (struct cpmu_use){ 1000 + i, .bundle = i };
	tries = 0;
	assert_int_equal(cpmu_batch(&batching, uses, CPMU_MAX_EVENTS, NULL), 0);
	assert_int_equal(batching.nr_batches, CPMU_MAX_EVENTS / counters);
	assert_in_range(tries, 1, 4 * CPMU_MAX_EVENTS);
	cpmu_batching_free(&batching);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_what_fits_takes_one_try),
		cmocka_unit_test(test_single_events_fill_the_gaps),
		cmocka_unit_test(test_bundles_share_events),
		cmocka_unit_test(test_a_bundle_that_is_too_large),
		cmocka_unit_test(test_the_common_event),
		cmocka_unit_test(test_an_error_is_passed_on),
		cmocka_unit_test(test_tries_grow_with_the_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
