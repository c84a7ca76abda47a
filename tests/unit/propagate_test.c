// SPDX-License-Identifier: GPL-2.0-only
// with: tools/lib/*.c driver/events/amd/encode.c driver/events/arm/kinds.c
/* The intervals of metrics, from the driver's sketches on. */
#include "driver/core/spread.h"
#include "selecting.h"
#include "tools/lib/estimate.h"

#define SLICE 250000
#define SLICES 1200
#define GROUPS 3
#define RUNS 1000

/* Sets the cycles and the instructions of a slice. */
typedef void program(double *events);

struct score {
	double held, error, width, width_alone;
};

/* Idle for a third of the slices or so, as a server is */
static void fitful(double *events)
{
	events[0] = drand48() < 0.3 ? 1000 : SLICE * drand48();
	events[1] = events[0] * (0.9 + 0.2 * drand48());
}

/* The two rise and fall against each other. */
static void opposed(double *events)
{
	double mix = drand48();

	events[0] = SLICE * (1 + mix);
	events[1] = SLICE * (2 - mix);
}

static void unrelated(double *events)
{
	events[0] = SLICE * (0.5 + drand48());
	events[1] = SLICE * (0.5 + drand48());
}

static struct cpmu_value estimate_from(const struct cpmu_spread *spread,
				       uint64_t raw)
{
	struct cpmu_reading reading = { raw,
					(uint64_t)SLICES * SLICE,
					spread->slices * SLICE,
					spread->slices,
					spread->low,
					spread->high };
	struct cpmu_value value = { .sketch = { .group = 1, .known = true } };
	struct cpmu_estimate sum = {};

	memcpy(reading.sums, spread->sums, sizeof(reading.sums));
	cpmu_estimate_add(&sum, &reading);
	cpmu_estimate_finish(&sum, &value);
	return value;
}

/* One group has a slice in each round. Returns the true ratio. */
static double run(program *next)
{
	struct cpmu_spread spreads[2] = { { .sketched = true },
					  { .sketched = true } };
	struct cpmu_family families[2] = {};
	uint64_t raw[2] = {}, total[2] = {};

	for (uint64_t slice = 0; slice < SLICES; slice++) {
		uint64_t end = (slice + 1) * SLICE + lrand48() % 100;
		double events[2];

		next(events);
		for (int i = 0; i < 2; i++) {
			total[i] += (uint64_t)events[i];
			if (slice % GROUPS)
				continue;
			raw[i] += (uint64_t)events[i];
			cpmu_spread_add(&spreads[i], (uint64_t)events[i], SLICE,
					end, &families[i]);
		}
	}
	for (int i = 0; i < 2; i++)
		counts[i] = estimate_from(&spreads[i], raw[i]);
	return (double)total[1] / (double)total[0];
}

static struct score expect_calibrated(program *next)
{
	struct score score = {};

	srand48(1);
	select_on(&machines[ZEN4], "ipc");
	for (int i = 0; i < RUNS; i++) {
		double truth = run(next);
		const struct cpmu_metric *ipc = evaluate();

		score.held += ipc->low <= truth && truth <= ipc->high;
		score.error += fabs(ipc->value - truth);
		score.width += (ipc->high - ipc->low) / 2;
		counts->sketch.known = false;
		evaluate();
		score.width_alone += (ipc->high - ipc->low) / 2;
	}
	print_message(
		"held %.1f%%; half-width %.1f errors, or %.1f with no sketch\n",
		100 * score.held / RUNS, score.width / score.error,
		score.width_alone / score.error);
	assert_true(score.held >= 0.93 * RUNS);
	assert_true(score.width <= 5 * score.error);
	return score;
}

static void test_errors_that_cancel(void **state)
{
	struct score score = expect_calibrated(fitful);

	assert_true(score.width < score.width_alone / 10);
}

static void test_errors_that_add_up(void **state)
{
	expect_calibrated(opposed);
}

static void test_unrelated_errors(void **state)
{
	expect_calibrated(unrelated);
}

static void test_groups_err_independently(void **state)
{
	select_on(&machines[ZEN4], "x=cycles-instructions");
	*count_of("cycles") = between(970, 1030);
	*count_of("instructions") = between(960, 1040);
	assert_near(evaluate()->high, 70);
	counts->sketch.group = 2;
	assert_near(evaluate()->high, 50);
	assert_near(evaluate()->low, -50);
}

static void test_corners_and_poles(void **state)
{
	select_on(
		&machines[ZEN4],
		"x=max(cycles-1010,0),y=1/(cycles-990),z=5 if cycles>990 else 1");
	*counts = between(970, 1030);
	evaluate();
	assert_near(metric_of("x")->value, 0);
	assert_near(metric_of("x")->high, 20);
	assert_string_equal(metric_of("y")->reason, "a divisor may be 0");
	assert_near(metric_of("z")->low, 1);
	assert_near(metric_of("z")->high, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_errors_that_cancel),
		cmocka_unit_test(test_errors_that_add_up),
		cmocka_unit_test(test_unrelated_errors),
		cmocka_unit_test(test_groups_err_independently),
		cmocka_unit_test(test_corners_and_poles),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
