// SPDX-License-Identifier: GPL-2.0-only
#include "simulation.h"

#include <math.h>
#include <string.h>

#include "driver/core/sched.h"
#include "driver/core/slice.h"
#include "driver/core/spread.h"
#include "estimate.h"

#define COUNTERS 5
#define MAX_GROUPS 64
#define BURST (20 * US)

struct program {
	u64 phase_left;
	double rate;
	bool busy;
};

struct simulated_group {
	/* Of the running thread */
	struct cpmu_group group;
	struct cpmu_member members[COUNTERS];
	struct cpmu_spread spread;
	u64 slice_count, slice_time;

	/* Of all threads */
	struct cpmu_family family;
	struct cpmu_reading reading;
};

struct machine {
	const struct scenario *scenario;
	struct cpmu_random *random;
	struct program program;
	struct cpmu_sched sched;
	struct simulated_group groups[MAX_GROUPS];
	unsigned int nr_groups;
	u64 uptime, age, life_left;
	u64 slice, slice_left;
};

double uniform(struct cpmu_random *random)
{
	return (cpmu_random_below(random, 1U << 31) + 0.5) / (1U << 31);
}

static u64 exponential(struct cpmu_random *random, u64 mean)
{
	return 1 + (u64)(-log(uniform(random)) * (double)mean);
}

static u64 shorter(u64 a, u64 b)
{
	return a < b ? a : b;
}

static void next_phase(struct machine *machine)
{
	const struct scenario *scenario = machine->scenario;
	struct program *program = &machine->program;

	program->busy = !program->busy;
	program->rate = program->busy ? 1 : scenario->quiet_rate;
	program->phase_left = scenario->period / 2;
	if (scenario->rhythm == RHYTHM_UNIFORM)
		program->phase_left = scenario->period / 4 +
				      cpmu_random_below(machine->random,
							scenario->period / 2);
	if (scenario->rhythm == RHYTHM_EXPONENTIAL)
		program->phase_left = exponential(machine->random,
						  scenario->period / 2);
	if (scenario->rhythm == RHYTHM_NOISE)
		program->rate = uniform(machine->random);
	if (scenario->rhythm == RHYTHM_BURSTS)
		program->phase_left = program->busy ?
					      BURST :
					      exponential(machine->random,
							  scenario->period);
}

/* Returns the events of the program's next @time. */
static u64 run_program(struct machine *machine, u64 time)
{
	struct program *program = &machine->program;
	double events = 0;

	while (time) {
		u64 step;

		if (!program->phase_left)
			next_phase(machine);
		step = shorter(time, program->phase_left);
		events += (double)step * program->rate;
		program->phase_left -= step;
		time -= step;
	}
	return (u64)events;
}

/* Only the first threads have a start-up. */
static u32 mean_slice(const struct machine *machine)
{
	u64 age = shorter(machine->uptime, CPMU_START_UP);

	return cpmu_slice_mean(machine->age > age ? machine->age : age, 0);
}

static void start_thread(struct machine *machine)
{
	u64 life = machine->scenario->thread_life;

	machine->sched = (struct cpmu_sched){ .random = machine->sched.random };
	for (unsigned int counter = 0; counter < COUNTERS; counter++)
		cpmu_sched_add_counter(&machine->sched, counter,
				       CPMU_KIND_GENERAL);

	for (unsigned int i = 0; i < machine->nr_groups; i++) {
		struct simulated_group *group = &machine->groups[i];

		memset(group, 0, offsetof(struct simulated_group, family));
		for (int m = 0; m < machine->scenario->groups[i] - '0'; m++)
			cpmu_group_join(&group->group, &group->members[m]);
		cpmu_sched_add(&machine->sched, &group->group);
	}
	machine->age = 0;
	machine->life_left = life ? exponential(machine->random, life) : ~0ULL;
	machine->slice = mean_slice(machine);
	machine->slice_left = cpmu_slice_first(&machine->sched.random,
					       machine->slice);
}

static void end_slice(struct machine *machine, struct simulated_group *group)
{
	struct cpmu_spread before = group->spread;

	cpmu_spread_add(&group->spread, group->slice_count, group->slice_time,
			machine->age, &group->family);
	group->reading.slices += group->spread.slices - before.slices;
	group->reading.spread_low += group->spread.low - before.low;
	group->reading.spread_high += group->spread.high - before.high;
	group->slice_count = 0;
	group->slice_time = 0;
}

static void tick(struct machine *machine)
{
	for (unsigned int i = 0; i < machine->nr_groups; i++)
		end_slice(machine, &machine->groups[i]);

	if (!machine->life_left) {
		start_thread(machine);
		return;
	}
	if (cpmu_sched_deal(&machine->sched))
		machine->slice = cpmu_slice_length(&machine->sched.random,
						   mean_slice(machine));
	machine->slice_left = machine->slice;
}

/* Returns the true count of the next @time. */
static u64 run_machine(struct machine *machine, u64 time)
{
	u64 truth = 0;

	while (time) {
		u64 step = shorter(time, shorter(machine->slice_left,
						 machine->life_left));
		u64 events = run_program(machine, step);

		for (unsigned int i = 0; i < machine->nr_groups; i++) {
			struct simulated_group *group = &machine->groups[i];

			group->reading.enabled += step;
			if (!group->group.on)
				continue;
			group->reading.raw += events;
			group->reading.running += step;
			group->slice_count += events;
			group->slice_time += step;
		}
		truth += events;
		time -= step;
		machine->uptime += step;
		machine->age += step;
		machine->slice_left -= step;
		machine->life_left -= step;
		if (!machine->slice_left || !machine->life_left)
			tick(machine);
	}
	return truth;
}

static void boot(struct machine *machine, const struct scenario *scenario,
		 struct cpmu_random *random)
{
	*machine = (struct machine){
		.scenario = scenario,
		.random = random,
		.sched.random.state = cpmu_random_below(random, ~0U),
		.nr_groups = strlen(scenario->groups),
	};
	run_program(machine, (u64)(uniform(random) * (double)scenario->period));
	start_thread(machine);
}

static void judge(const struct cpmu_estimate *estimate, u64 truth,
		  struct score *score)
{
	struct cpmu_value value;
	double error;

	cpmu_estimate_finish(estimate, &value);
	error = fabs((double)value.count / (double)truth - 1);
	score->estimates++;
	score->error += error;
	score->worst = fmax(score->worst, error);
	if (!value.has_interval)
		return;
	score->intervals++;
	score->held += value.low <= truth && truth <= value.high;
	score->margin += (double)(value.high - value.count) / (double)truth;
}

void simulate(const struct scenario *scenario, struct cpmu_random *random,
	      struct score *score)
{
	unsigned int cpus = scenario->cpus ?: 1;
	u64 interval = scenario->interval ?: scenario->length;
	struct machine machines[cpus];

	for (unsigned int cpu = 0; cpu < cpus; cpu++)
		boot(&machines[cpu], scenario, random);

	for (u64 time = 0; time < scenario->length; time += interval) {
		struct cpmu_estimate estimates[MAX_GROUPS] = {};
		u64 truth = 0;

		for (unsigned int cpu = 0; cpu < cpus; cpu++) {
			struct simulated_group *groups = machines[cpu].groups;

			truth += run_machine(&machines[cpu], interval);
			for (size_t i = 0; scenario->groups[i]; i++) {
				cpmu_estimate_add(&estimates[i],
						  &groups[i].reading);
				groups[i].reading = (struct cpmu_reading){};
			}
		}
		for (size_t i = 0; scenario->groups[i]; i++)
			judge(&estimates[i], truth, score);
	}
}
