// SPDX-License-Identifier: GPL-2.0-only
// with: tests/unit/sched_fixture.c
/* Frequency mode, on a model of a program under the real scheduler and slices. */
#include <math.h>

#include "driver/core/frequency.h"
#include "driver/core/residual.h"
#include "driver/core/slice.h"
#include "sched_fixture.h"

#define MS 1000000ULL
#define SECOND (1000 * MS)

struct model {
	struct cpmu_frequency frequency;
	struct cpmu_residual residual;
	struct cpmu_random random;
	struct test_group *group;
	u64 hertz, period;
	u64 on, all, age;
	u64 samples;
	double to_go; /* nanoseconds on a counter until the next sample, or 0 */
	bool noisy;
};

static struct fixture fixture;

/* perf's first period is 1. */
static struct model start(u64 hertz, unsigned int groups, u64 seed)
{
	struct model model = { .hertz = hertz,
			       .period = 1,
			       .random = { seed } };

	set_up(&fixture, "g", seed);
	model.group = add(&fixture, "g", CPMU_ROLE_ROTATING);
	while (--groups)
		add(&fixture, "g", CPMU_ROLE_ROTATING);
	cpmu_residual_restart(&model.residual, model.period);
	return model;
}

/* Like the driver, it learns the next period when this one has begun. */
static void sample(struct model *model)
{
	u64 events = model->residual.left;

	cpmu_frequency_count(&model->frequency, events);
	cpmu_residual_consume(&model->residual, events, model->period);
	cpmu_residual_take(&model->residual);
	model->period = cpmu_frequency_period(&model->frequency, model->on,
					      model->all, model->hertz);
	model->samples++;
}

static void run_slice(struct model *model, u64 length, double events_per_ns)
{
	for (;;) {
		double noise = 0.5 +
			       cpmu_random_below(&model->random, 1001) / 1e3;
		u64 step;

		if (model->to_go <= 0)
			model->to_go = (double)model->residual.left /
				       events_per_ns *
				       (model->noisy ? noise : 1);
		step = (u64)fmin(ceil(model->to_go), (double)length);
		model->on += step;
		model->all += step;
		model->to_go -= (double)step;
		length -= step;
		if (model->to_go > 0)
			return;
		sample(model);
	}
}

/* Returns the samples of that time. */
static u64 run(struct model *model, u64 time, double events_per_ns)
{
	u64 end = model->all + time, before = model->samples;

	while (model->all < end) {
		u32 mean = cpmu_slice_mean(model->age + model->all, 0);
		u64 length = cpmu_slice_length(&model->random, mean);

		if (model->group->group.on)
			run_slice(model, length, events_per_ns);
		else
			model->all += length;
		cpmu_sched_deal(&fixture.sched);
	}
	return model->samples - before;
}

static void assert_settled(struct model *model, double events_per_ns,
			   u64 percent)
{
	u64 samples = model->hertz < 1000 ? 100 : model->hertz / 2;

	assert_in_range(run(model, samples * SECOND / model->hertz,
			    events_per_ns),
			samples - samples * percent / 100,
			samples + samples * percent / 100);
}

static void any_frequency_settles_within_twenty_samples(void **state)
{
	static const u64 hertzes[] = { 10, 99, 4000, 100000 };
	static const double rates[] = { 0.01, 1, 3.7, 4000 };

	for (int i = 0; i < 16; i++) {
		struct model model = start(hertzes[i / 4], 1, i);

		run(&model, 20 * SECOND / model.hertz, rates[i % 4]);
		assert_settled(&model, rates[i % 4], 2);
	}
}

static void the_climb_from_a_period_of_1_is_short(void **state)
{
	struct model model = start(4000, 1, 1);

	assert_in_range(run(&model, 10 * MS, 3), 38, 46);
}

static void rotation_and_noise_leave_it_within_10_percent(void **state)
{
	for (u64 seed = 0; seed < 100; seed++) {
		struct cpmu_random random = { ~seed };
		struct model model =
			start(1000 + cpmu_random_below(&random, 9000),
			      1 + cpmu_random_below(&random, 12), seed);
		double rate = (1 + cpmu_random_below(&random, 4000)) / 1e3;

		model.noisy = seed % 2;
		model.age = seed % 3 ? 0 :
				       100 * SECOND; /* the longest slices */
		run(&model, 500 * MS, rate);

		/* One of twelve has only some 30 of those slices a second. */
		assert_in_range(run(&model, 4 * SECOND, rate),
				4 * model.hertz * 90 / 100,
				4 * model.hertz * 110 / 100);
	}
}

static void it_follows_a_change_of_share(void **state)
{
	struct model model = start(4000, 1, 1);

	run(&model, SECOND, 1);
	for (int i = 0; i < 3; i++)
		add(&fixture, "g", CPMU_ROLE_ROTATING);
	run(&model, SECOND, 1);
	assert_settled(&model, 1, 5);
}

static void a_thousandfold_rise_costs_few_samples(void **state)
{
	struct model model = start(4000, 1, 1);

	run(&model, 100 * MS, 0.003);
	assert_in_range(run(&model, 25 * MS, 3), 95, 150);
	assert_settled(&model, 3, 2);
}

static void a_thousandfold_fall_is_learnt_from_one_period(void **state)
{
	struct model model = start(4000, 1, 1);
	u64 before;

	run(&model, 100 * MS, 3);
	for (before = model.samples; model.samples < before + 2;)
		run(&model, 1, 0.003);
	assert_in_range(model.period, 700, 800);
}

static void a_rare_event_is_sampled_each_time(void **state)
{
	struct model model = start(4000, 1, 1);

	assert_in_range(run(&model, SECOND, 1e-7), 99, 100);
	assert_int_equal(model.period, 1);
}

static u64 any_size(struct cpmu_random *random)
{
	u64 bits = (u64)cpmu_random_below(random, ~0U) << 32 |
		   cpmu_random_below(random, ~0U);

	return bits >> cpmu_random_below(random, 64);
}

/* perf's core allows a frequency up to the highest int. */
static void any_input_gives_a_period_that_perf_allows(void **state)
{
	for (u64 seed = 0; seed < 200; seed++) {
		struct cpmu_frequency frequency = {};
		struct cpmu_random random = { seed };

		for (int i = 0; i < 200; i++) {
			u64 on = any_size(&random), all = any_size(&random);

			cpmu_frequency_count(&frequency, any_size(&random));
			assert_in_range(cpmu_frequency_period(
						&frequency, on, all,
						1 + any_size(&random) %
								INT32_MAX),
					1, INT64_MAX);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_frequency_settles_within_twenty_samples),
		cmocka_unit_test(the_climb_from_a_period_of_1_is_short),
		cmocka_unit_test(rotation_and_noise_leave_it_within_10_percent),
		cmocka_unit_test(it_follows_a_change_of_share),
		cmocka_unit_test(a_thousandfold_rise_costs_few_samples),
		cmocka_unit_test(a_thousandfold_fall_is_learnt_from_one_period),
		cmocka_unit_test(a_rare_event_is_sampled_each_time),
		cmocka_unit_test(any_input_gives_a_period_that_perf_allows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
