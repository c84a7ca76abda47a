// SPDX-License-Identifier: MIT
/* Reading a set, and giving each value its status. */
#include "set.h"

/* No CPU runs this long without one cycle or instruction. */
#define STALLED_NS 1000000

#define KERNEL_ROTATED \
	"the kernel rotated it, so its error is unknown: --passes avoids that, and the custom_pmu module gives an interval"

void cpmu_value_withhold(struct cpmu_value *value, enum cpmu_status status,
			 const char *reason)
{
	value->status = status;
	value->reason = reason;
	value->has_count = false;
	value->incomplete = false;
	value->has_interval = false;
	value->count = 0;
	value->low = 0;
	value->high = 0;
}

struct cpmu_value cpmu_blank_value(const struct cpmu_event *event)
{
	return (struct cpmu_value){
		.name = event->name,
		.unit = cpmu_event_is_clock(event) ? "ns" : "",
		.status = event->absent ? event->absent_status :
					  CPMU_NOT_COUNTED,
		.reason = event->absent ? event->absent :
					  "it has not been read",
		.note = event->note,
	};
}

static struct cpmu_reading sum_of(struct cpmu_reading a, struct cpmu_reading b)
{
	struct cpmu_reading sum = {
		.raw = a.raw + b.raw,
		.enabled = a.enabled + b.enabled,
		.running = a.running + b.running,
		.slices = a.slices + b.slices,
		.spread_low = a.spread_low + b.spread_low,
		.spread_high = a.spread_high + b.spread_high,
		.blind = a.blind + b.blind,
	};

	for (int i = 0; i < CPMU_SKETCH_SUMS; i++)
		sum.sums[i] = a.sums[i] + b.sums[i];
	return sum;
}

static int read_span(const struct cpmu_span *span, struct cpmu_group *group,
		     struct cpmu_tally *tallies, struct cpmu_error *error)
{
	int ret = cpmu_group_read(group, error);

	for (size_t i = 0; i < span->count && !ret; i++) {
		struct cpmu_tally *tally = &tallies[span->first + i];

		if (group->slots[i] == CPMU_NO_SLOT)
			continue;
		tally->last = sum_of(tally->earlier,
				     cpmu_group_reading(group, i));
		tally->evicted |= group->evicted;
	}
	return ret;
}

/* The kernel ends a CPU's events when it goes offline, and never resumes them. */
static bool cpu_runs_uncounted(const struct cpmu_target *target)
{
	cpu_set_t online;

	if (!cpmu_tripwire_is_broken(&target->hotplug))
		return false;
	online = cpmu_cpus_online();
	return cpmu_cpus_have(&online, target->cpu);
}

/* An exec drops all of a task's events, those that the driver does not see too. */
static void note_gaps(const struct cpmu_set *set, struct cpmu_target *target)
{
	unsigned int of_all = target->cpu_uncounted ? CPMU_GAP_CPU : 0;

	target->cpu_uncounted = cpu_runs_uncounted(target);
	if (target->cpu_uncounted)
		of_all |= CPMU_GAP_CPU;
	for (size_t i = 0; i < set->nr_spans; i++)
		of_all |= cpmu_group_gaps(&target->groups[i]) & CPMU_GAP_EXEC;
	for (size_t i = 0; i < set->list.count; i++)
		target->tallies[i].gaps |=
			of_all |
			cpmu_group_gaps(&target->groups[cpmu_set_span(set, i)]);
}

int cpmu_set_read_target(const struct cpmu_set *set, struct cpmu_target *target,
			 struct cpmu_error *error)
{
	int ret = 0;

	for (size_t i = 0; i < set->nr_spans && !ret; i++)
		ret = read_span(&set->spans[i], &target->groups[i],
				target->tallies, error);
	cpmu_visits_read(&target->visits);
	note_gaps(set, target);
	return ret;
}

static int read_targets(struct cpmu_set *set, struct cpmu_error *error)
{
	int ret = cpmu_set_check_attached(set, error);

	for (size_t t = 0; t < set->nr_targets && !ret; t++)
		ret = cpmu_set_read_target(set, &set->targets[t], error);
	return ret;
}

int cpmu_set_note_evictions(struct cpmu_set *set, struct cpmu_error *error)
{
	int ret = 0;

	for (size_t t = 0; t < set->nr_targets; t++) {
		struct cpmu_target *target = &set->targets[t];

		/* An enclosing set would count this work in every region. */
		if (!target->pinned)
			continue;
		for (size_t i = 0; i < set->list.count && !ret; i++) {
			size_t span = cpmu_set_span(set, i);
			struct cpmu_group *group = &target->groups[span];

			if (group->pinned && i == set->spans[span].first)
				ret = cpmu_group_read(group, error);
			target->tallies[i].evicted |= group->evicted;
			target->tallies[i].gaps |= cpmu_group_gaps(group);
		}
		for (size_t i = 0; i < set->nr_spans; i++)
			cpmu_group_forget_evictions(&target->groups[i]);
	}
	return ret;
}

static uint64_t rise(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

static struct cpmu_reading gain_of(const struct cpmu_tally *tally)
{
	const struct cpmu_reading *base = &tally->base, *last = &tally->last;
	struct cpmu_reading gain = {
		.raw = rise(base->raw, last->raw),
		.enabled = rise(base->enabled, last->enabled),
		.running = rise(base->running, last->running),
		.slices = rise(base->slices, last->slices),
		.spread_low = rise(base->spread_low, last->spread_low),
		.spread_high = rise(base->spread_high, last->spread_high),
		.blind = rise(base->blind, last->blind),
	};

	for (int i = 0; i < CPMU_SKETCH_SUMS; i++)
		gain.sums[i] = last->sums[i] - base->sums[i];
	return gain;
}

/* What befell an event on some targets, besides its counts */
struct fate {
	size_t targets, lacking;
	bool evicted, pinned;
	unsigned int gaps;
	int cpu; /* if all the targets are on one, else -1 */
	cpu_set_t seen; /* by targets that missed some of its time */
};

static void withhold_for_lack(struct cpmu_set *set, size_t event,
			      const struct fate *fate, struct cpmu_value *value)
{
	const struct cpmu_event *lacked = &set->list.events[event];
	cpu_set_t cpus = cpmu_event_lacking(&set->cores, lacked);

	cpmu_value_withhold(value, CPMU_NOT_SUPPORTED,
			    fate->lacking < fate->targets ?
				    cpmu_remark_lack(&set->remarks, &cpus,
						     lacked->config) :
				    cpmu_event_why_refused(&set->machine,
							   lacked));
}

/* Why the count misses time that scaling cannot fill in, or NULL. */
static const char *unfit_visit(struct cpmu_set *set, size_t event,
			       const struct fate *fate)
{
	cpu_set_t lacking;

	if (!set->knows_unfit)
		return NULL;
	lacking = cpmu_event_lacking(&set->cores, &set->list.events[event]);
	return cpmu_remark_visit(&set->remarks, &fate->seen, &lacking,
				 set->list.events[event].config,
				 &set->spans[cpmu_set_span(set, event)].unfit);
}

/* Why it had no counter, before the holders are named; or NULL. */
static const char *want_of_counter(const struct fate *fate,
				   const struct cpmu_value *value)
{
	if (fate->evicted ||
	    (fate->gaps & CPMU_GAP_EVICTION && !value->has_count))
		return "it is pinned, and no counter was free";
	if (value->has_count || fate->gaps)
		return NULL;
	/* Unless the driver saw it, an exit makes an evicted group look idle. */
	if (fate->pinned)
		return "it is pinned, and no counter was free or the target did not run";
	return value->time_enabled ? value->reason : NULL;
}

static void judge(struct cpmu_set *set, size_t event, const struct fate *fate,
		  struct cpmu_value *value)
{
	const char *visit = unfit_visit(set, event, fate);
	const char *want = want_of_counter(fate, value);

	value->incomplete = false;
	if (fate->lacking || !fate->targets)
		withhold_for_lack(set, event, fate, value);
	else if (visit)
		cpmu_value_withhold(value, CPMU_NOT_COUNTED, visit);
	else if (want)
		cpmu_value_withhold(value, CPMU_NOT_COUNTED,
				    cpmu_remark_holders(&set->remarks,
							&set->machine,
							fate->cpu, want));
	else if (fate->gaps)
		cpmu_value_mark(value, fate->gaps);
	else if (value->status == CPMU_EXACT && !value->raw &&
		 value->time_running > STALLED_NS &&
		 cpmu_event_always_rises(&set->machine,
					 &set->list.events[event]))
		cpmu_value_withhold(value, CPMU_NOT_COUNTED, CPMU_STOOD_STILL);
	else if (value->status == CPMU_ESTIMATED &&
		 set->machine.provider != CPMU_BY_MODULE)
		value->reason = KERNEL_ROTATED;
}

/* Sets @value to the sum of @event over @count targets: @chosen, or else the first. */
static void sum_targets(struct cpmu_set *set, size_t event,
			const size_t *chosen, size_t count,
			struct cpmu_value *value)
{
	size_t first = chosen ? *chosen : 0;
	size_t span = cpmu_set_span(set, event);
	struct cpmu_estimate sum = {};
	struct fate fate = { .pinned = set->targets[first].groups[span].pinned,
			     .cpu = set->targets[first].cpu };

	for (size_t i = 0; i < count; i++) {
		size_t t = chosen ? chosen[i] : i;
		const struct cpmu_target *target = &set->targets[t];
		struct cpmu_reading gain = gain_of(&target->tallies[event]);

		if (cpmu_event_is_read_elsewhere(&set->list.events[event],
						 target->cpu))
			continue;
		fate.targets++;
		cpmu_estimate_add(&sum, &gain);
		fate.evicted |= target->tallies[event].evicted;
		fate.gaps |= target->tallies[event].gaps;
		fate.lacking += !cpmu_set_has(set, t, event);
		if (target->cpu != fate.cpu)
			fate.cpu = -1;
		if (target->visits.count && gain.running < gain.enabled)
			CPU_OR(&fate.seen, &fate.seen, &target->visits.seen);
	}
	cpmu_estimate_finish(&sum, value);
	value->sketch.group = span + 1;
	value->sketch.known = set->targets[first].groups[span].sketched;
	judge(set, event, &fate, value);
	value->note = cpmu_remark_zero(&set->remarks, &set->machine,
				       &set->list.events[event], value);
}

int cpmu_read(struct cpmu_set *set, struct cpmu_error *error)
{
	int ret = read_targets(set, error);

	set->remarks.census_is_fresh = false;
	for (size_t i = 0; i < set->list.count; i++) {
		if (set->list.events[i].absent)
			continue;
		for (size_t t = 0; t < set->nr_targets; t++) {
			struct cpmu_value *value =
				&set->targets[t].tallies[i].value;

			sum_targets(set, i, &t, 1, value);
			if (ret)
				cpmu_value_withhold(value, CPMU_NOT_COUNTED,
						    "the read failed");
		}
		if (ret)
			cpmu_value_withhold(&set->totals[i], CPMU_NOT_COUNTED,
					    "the read failed");
		else
			sum_targets(set, i, NULL, set->nr_targets,
				    &set->totals[i]);
	}
	return ret;
}

struct cpmu_value cpmu_set_sum(struct cpmu_set *set, size_t event,
			       const size_t *targets, size_t count)
{
	struct cpmu_value value = cpmu_blank_value(&set->list.events[event]);

	if (!set->list.events[event].absent)
		sum_targets(set, event, targets, count, &value);
	return value;
}

void cpmu_next_interval(struct cpmu_set *set)
{
	for (size_t t = 0; t < set->nr_targets; t++) {
		CPU_ZERO(&set->targets[t].visits.seen);
		for (size_t i = 0; i < set->list.count; i++) {
			struct cpmu_tally *tally = &set->targets[t].tallies[i];

			tally->base = tally->last;
			tally->evicted = false;
			tally->gaps = 0;
		}
	}
}

/* The kernel's own reset leaves the times, and so would spoil the scaling. */
int cpmu_reset(struct cpmu_set *set, struct cpmu_error *error)
{
	int ret = read_targets(set, error);

	if (!ret)
		cpmu_next_interval(set);
	return ret;
}

const struct cpmu_value *cpmu_get(const struct cpmu_set *set, size_t event)
{
	return event < set->list.count ? &set->totals[event] : NULL;
}

const struct cpmu_value *cpmu_get_target(const struct cpmu_set *set,
					 size_t target, size_t event)
{
	if (target >= set->nr_targets || event >= set->list.count)
		return NULL;
	return &set->targets[target].tallies[event].value;
}
