// SPDX-License-Identifier: GPL-2.0-only
/* The verdicts of `cpmu compare`, on simulated machines. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include "tools/cpmu/compare/study.h"

#include <cmocka.h>

#define TRIALS 2000

enum noise {
	QUIET, /* as exact counts are */
	NORMAL,
	SKEWED,
	SPIKES, /* one run in ten takes several times as long */
	DRIFT, /* a skewed machine that gets slower, and wanders */
	ALTERNATING, /* every other run is slower */
	RARE, /* small counts, with zeros and ties */
	NR_NOISES,
};

static const char *const noise_names[] = {
	"quiet", "normal", "skewed", "spikes", "drift", "alternating", "rare",
};

enum reference {
	FIRST_COMMAND,
	SAVED_RUNS,
	SUMMARY
};

struct world {
	enum noise noise;
	enum reference reference;
	size_t commands, rows, max_runs, saved_runs;
	double change; /* of all but the reference */
	struct change_rules rules;
};

/* Of the trials */
struct tally {
	int verdicts[4], gates[4]; /* in the last row, at the end */
	int different; /* any row was called so at any look */
	int missed; /* any interval did at any look */
	size_t most_runs;
};

static unsigned short seed[3];

static double normal(void)
{
	return sqrt(-2 * log(1 - erand48(seed))) *
	       cos(2 * M_PI * erand48(seed));
}

static double measure(enum noise noise, size_t time, double wander)
{
	switch (noise) {
	case QUIET:
		return 1e9 * (1 + 0.0005 * normal());
	case NORMAL:
		return 1e9 * (1 + 0.03 * normal());
	case SKEWED:
		return 1e9 * (1 + 0.02 * exp(1.5 * normal()));
	case SPIKES:
		return 1e9 * (1 + 0.01 * normal()) *
		       (erand48(seed) < 0.1 ? 2 + 5 * erand48(seed) : 1);
	case DRIFT:
		return 1e9 * (1 + 0.005 * exp(normal())) *
		       exp(0.01 * time + 0.01 * wander);
	case ALTERNATING:
		return 1e9 * (1 + 0.01 * normal() + 0.2 * (time % 2));
	default:
		return floor(-2 * log(1 - erand48(seed)));
	}
}

static void save(const struct world *world, struct series *series)
{
	for (size_t i = 0; i < world->saved_runs; i++)
		series_add(series, measure(world->noise, 0, 0));
	if (world->reference != SUMMARY)
		return;
	series_median(series, &series->median);
	series->min = INFINITY;
	for (size_t i = 0; i < series->count; i++) {
		series->min = fmin(series->min, series->values[i]);
		series->max = fmax(series->max, series->values[i]);
		series->values[i] = NAN;
	}
	series->summarised = true;
}

/* The first subject is the reference, and is in the study only if it runs. */
static struct subject *make_subjects(const struct world *world)
{
	struct subject *all = calloc(world->commands, sizeof(*all));

	for (size_t i = 0; i < world->commands; i++) {
		all[i].nr_series = world->rows;
		all[i].series = calloc(world->rows, sizeof(struct series));
		if (i)
			all[i].changes = calloc(world->rows,
						sizeof(struct change));
		for (size_t j = 0; i && j < world->rows; j++)
			all[i].changes[j] = (struct change){
				.rules = world->rules, .before = &all->series[j]
			};
	}
	for (size_t j = 0; world->reference && j < world->rows; j++)
		save(world, &all->series[j]);
	return all;
}

static void run_round(const struct world *world, struct study *study,
		      double *wander)
{
	size_t order[STUDY_MAX_COMMANDS];

	study_shuffle(study, order);
	for (size_t i = 0; i < study->nr_subjects; i++) {
		struct subject *subject = &study->subjects[order[i]];
		size_t time = study->rounds * study->nr_subjects + i;

		*wander += normal();
		for (size_t j = 0; j < world->rows; j++)
			series_add(&subject->series[j],
				   measure(world->noise, time, *wander) *
					   (subject->changes ?
						    1 + world->change :
						    1));
	}
	study->rounds++;
}

static void inspect(const struct world *world, const struct subject *all,
		    bool *different, bool *missed)
{
	for (size_t i = 1; i < world->commands; i++) {
		for (size_t j = 0; j < world->rows; j++) {
			const struct change *change = &all[i].changes[j];

			*different |= change->verdict == CHANGE_BETTER ||
				      change->verdict == CHANGE_WORSE;
			*missed |= change->has_interval &&
				   (change->low > world->change ||
				    change->high < world->change);
		}
	}
}

static void run_trial(const struct world *world, struct tally *tally)
{
	struct subject *all = make_subjects(world);
	bool paired = world->reference == FIRST_COMMAND;
	struct study study = { .subjects = all + !paired,
			       .nr_subjects = world->commands - !paired,
			       .paired = paired,
			       .random = { 1, nrand48(seed), nrand48(seed) } };
	const struct change *last = &all[1].changes[world->rows - 1];
	bool different = false, missed = false, over;
	double wander = 0;

	do {
		run_round(world, &study, &wander);
		over = study.rounds == world->max_runs;
		if (over)
			study_conclude(&study);
		else
			over = study_look(&study);
		inspect(world, all, &different, &missed);
	} while (!over);

	tally->verdicts[last->verdict]++;
	tally->gates[last->gate]++;
	tally->different += different;
	tally->missed += missed;
	if (study.rounds > tally->most_runs)
		tally->most_runs = study.rounds;
	subjects_free(all, world->commands);
}

static struct tally simulate(struct world world)
{
	struct tally tally = {};

	seed[0] = 1;
	seed[1] = world.noise;
	seed[2] = world.rows;
	world.commands = world.commands ?: 2;
	for (int i = 0; i < TRIALS; i++)
		run_trial(&world, &tally);
	return tally;
}

static void check_rare(const struct world *world, const char *what, int trials)
{
	print_message("# %s, %zu rows: %s in %.1f%%\n",
		      noise_names[world->noise], world->rows, what,
		      100.0 * trials / TRIALS);
	assert_in_range(trials, 0, TRIALS * 5 / 100);
}

/*
 * The hardest case: no tolerance hides a verdict, and one at any look counts, as
 * if the study had stopped there.
 */
static void test_a_command_is_seldom_unlike_itself(void **state)
{
	for (enum noise noise = NORMAL; noise < NR_NOISES; noise++) {
		struct world one = { noise, .rows = 1, .max_runs = 100 };
		struct world five = { noise, .rows = 5, .max_runs = 30 };

		check_rare(&one, "different", simulate(one).different);
		check_rare(&five, "different", simulate(five).different);
	}
}

static void test_several_commands_share_the_risk(void **state)
{
	struct world world = { DRIFT, .commands = 5, .rows = 1,
			       .max_runs = 30 };

	check_rare(&world, "different", simulate(world).different);
}

static void test_intervals_hold_a_real_change(void **state)
{
	for (enum noise noise = SKEWED; noise <= DRIFT; noise++) {
		struct world world = { noise, .rows = 1, .max_runs = 100,
				       .change = 0.05,
				       .rules.tolerance = 0.01 };
		struct tally tally = simulate(world);

		check_rare(&world, "missed", tally.missed);
		assert_in_range(tally.verdicts[CHANGE_WORSE], TRIALS * 95 / 100,
				TRIALS);
	}
}

static void test_baselines_are_seldom_unlike_themselves(void **state)
{
	struct world saved = { SKEWED, SAVED_RUNS, .rows = 1, .max_runs = 50,
			       .saved_runs = 30 };
	struct world summary = { SKEWED, SUMMARY, .rows = 1, .max_runs = 50,
				 .saved_runs = 5 };

	check_rare(&saved, "unlike its saved runs", simulate(saved).different);
	check_rare(&summary, "unlike its summary", simulate(summary).different);
}

static void test_half_a_percent_is_found_in_ten_runs(void **state)
{
	for (enum reference by = FIRST_COMMAND; by <= SUMMARY; by++) {
		struct tally tally = simulate((struct world){
			QUIET, by, .rows = 5, .max_runs = 100, .saved_runs = 5,
			.change = 0.005, .rules.tolerance = 0.01 });

		assert_int_equal(tally.verdicts[CHANGE_WORSE], TRIALS);
		assert_int_equal(tally.most_runs, 10);
	}
}

static struct tally quiet(double change, size_t runs, struct change_rules rules)
{
	rules.tolerance = 0.01;
	return simulate((struct world){ QUIET, .rows = 1, .max_runs = runs,
					.change = change, .rules = rules });
}

static void test_the_four_verdicts(void **state)
{
	struct change_rules less = {}, more = { .more_is_better = true };
	struct tally noisy = simulate((struct world){
		NORMAL, .rows = 1, .max_runs = 10, .rules.tolerance = 0.01 });

	assert_int_equal(quiet(-0.1, 20, less).verdicts[CHANGE_BETTER], TRIALS);
	assert_int_equal(quiet(-0.1, 20, more).verdicts[CHANGE_WORSE], TRIALS);
	assert_int_equal(quiet(9, 5, less).verdicts[CHANGE_UNKNOWN], TRIALS);
	assert_in_range(quiet(0, 20, less).verdicts[CHANGE_SAME],
			TRIALS * 95 / 100, TRIALS);
	assert_in_range(noisy.verdicts[CHANGE_UNKNOWN], TRIALS * 90 / 100,
			TRIALS);
}

static void test_a_limit_fails_only_what_is_surely_above(void **state)
{
	struct change_rules less = { .has_limit = true, .limit = 0.02 };
	struct change_rules more = less;

	more.more_is_better = true;
	assert_int_equal(quiet(0.025, 20, less).gates[GATE_FAILED], TRIALS);
	assert_int_equal(quiet(0.015, 20, less).gates[GATE_PASSED], TRIALS);
	assert_int_equal(quiet(0.025, 20, more).gates[GATE_PASSED], TRIALS);
	assert_int_equal(quiet(-0.025, 20, more).gates[GATE_FAILED], TRIALS);
	assert_in_range(quiet(0.02, 50, less).gates[GATE_FAILED], 0,
			TRIALS * 25 / 1000);
}

static struct change between(double old, double new)
{
	struct series before = {}, after = {};
	struct change change = {
		.rules = { .tolerance = 0.01, .has_limit = true, .limit = 5 },
		.before = &before,
	};

	for (int i = 0; i < 10; i++) {
		series_add(&before, old);
		series_add(&after, new);
	}
	change_judge(&change, &after, true, 0.05);
	free(before.values);
	free(after.values);
	return change;
}

static void test_zeros_and_trifles(void **state)
{
	assert_int_equal(between(0, 0).verdict, CHANGE_SAME);
	assert_int_equal(between(0, 1).gate, GATE_FAILED);
	assert_true(!between(4, 0).relative && between(4, 0).estimate == -4);
	assert_int_equal(between(-4, -8).verdict, CHANGE_BETTER);
	assert_int_equal(between(1e9, 1e9 + 40).verdict, CHANGE_SAME);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_command_is_seldom_unlike_itself),
		cmocka_unit_test(test_several_commands_share_the_risk),
		cmocka_unit_test(test_intervals_hold_a_real_change),
		cmocka_unit_test(test_baselines_are_seldom_unlike_themselves),
		cmocka_unit_test(test_half_a_percent_is_found_in_ten_runs),
		cmocka_unit_test(test_the_four_verdicts),
		cmocka_unit_test(test_a_limit_fails_only_what_is_surely_above),
		cmocka_unit_test(test_zeros_and_trifles),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
