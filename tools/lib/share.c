// SPDX-License-Identifier: MIT
/*
 * Measuring the markers' own share, by rehearsing the real ones around nothing. The
 * share depends on the name, which they compare, so each site has its own.
 */
#include <stdlib.h>
#include <string.h>

#include "profile.h"

/* The median of so many is safe from an interrupt and a cold cache. */
#define REHEARSALS 7

/* Reads: twice with nothing between, and then after the markers */
#define NR_READS 3

struct stage {
	struct cpmu_thread *thread;
	const char *name;
	struct cpmu_record *record; /* it stands in for the site's */
	uint64_t *reads; /* NR_READS of them */
	/* For each event, what the markers failed to take out in each rehearsal */
	int64_t (*inside)[REHEARSALS], (*outside)[REHEARSALS];
};

/* Both stretches between its reads are the same, but for the markers. */
static __attribute__((noinline)) void perform(struct cpmu_profile *profile,
					      const char *name,
					      struct cpmu_reader *reader,
					      uint64_t *first, uint64_t *second,
					      uint64_t *third)
{
	int (*begin)(struct cpmu_profile *, const char *) = cpmu_region_begin;
	int (*end)(struct cpmu_profile *, const char *) = cpmu_region_end;

	/* With them in registers no caller is leaner, and loses a part of its own. */
	__asm__ volatile("" : "+r"(begin), "+r"(end));
	cpmu_reader_read(reader, first);
	cpmu_reader_read(reader, second);
	begin(profile, name);
	end(profile, name);
	cpmu_reader_read(reader, third);
	__asm__ volatile(""); /* A tail call would come after the epilogue. */
}

static void rehearse(struct stage *stage, bool with_detour)
{
	struct cpmu_thread *thread = stage->thread;
	uint64_t *first = stage->reads, *second = first + 2 * thread->nr_pairs;
	uint64_t *third = second + 2 * thread->nr_pairs;
	struct cpmu_tab *tabs = thread->top->tabs;
	struct cpmu_sums *sums = stage->record->sums;

	for (int i = 0; i < REHEARSALS; i++) {
		memset(tabs, 0, thread->nr_pairs * sizeof(*tabs));
		memset(sums, 0, thread->nr_pairs * sizeof(*sums));
		if (with_detour)
			cpmu_cache_slot(thread, stage->name)->name = NULL;
		perform(thread->profile, stage->name, thread->reader, first,
			second, third);

		for (size_t j = 0; j < thread->profile->plan.count; j++) {
			uint64_t pair = third[j] - second[j] -
					(second[j] - first[j]);

			stage->inside[j][i] =
				(int64_t)sums[j / 2].exclusive[j % 2];
			stage->outside[j][i] =
				(int64_t)(pair - tabs[j / 2].spent[j % 2]);
		}
	}
}

static int compare(const void *a, const void *b)
{
	int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;

	return (x > y) - (x < y);
}

static int64_t median(int64_t samples[REHEARSALS])
{
	qsort(samples, REHEARSALS, sizeof(*samples), compare);
	return samples[REHEARSALS / 2];
}

static void measure_detours(struct stage *stage)
{
	struct cpmu_thread *thread = stage->thread;
	size_t count = thread->profile->plan.count;

	rehearse(stage, true);
	for (size_t i = 0; i < count; i++)
		thread->detour[i / 2][i % 2] = median(stage->outside[i]);

	/* Without a name, both markers fail. */
	stage->name = NULL;
	rehearse(stage, false);
	for (size_t i = 0; i < count; i++)
		thread->failure_cost[i / 2][i % 2] = median(stage->outside[i]) /
						     2;
	thread->knows_detour = true;
}

/* In a frame of its own, so that the region which is open sees only a detour. */
static void measure(struct stage *stage, struct cpmu_site *site)
{
	struct cpmu_thread *thread = stage->thread;
	struct cpmu_frame *top = thread->top, *limit = thread->limit;
	struct cpmu_record *record = site->record;
	size_t count = thread->profile->plan.count;

	thread->rehearsing = true;
	site->record = stage->record;
	thread->top = cpmu_frame_at(thread, top, 1);
	thread->top->site = site;
	thread->limit = cpmu_frame_at(thread, limit, CPMU_SPARE_FRAMES);

	rehearse(stage, false);
	for (size_t i = 0; i < count; i++) {
		site->share[i / 2].inside[i % 2] = median(stage->inside[i]);
		site->share[i / 2].outside[i % 2] = median(stage->outside[i]);
	}
	if (!thread->knows_detour)
		measure_detours(stage);

	thread->rehearsing = false;
	memset(thread->top, 0, thread->frame_size);
	thread->top = top;
	thread->limit = limit;
	site->record = record;
}

void cpmu_measure_share(struct cpmu_thread *thread, struct cpmu_site *site,
			const char *name)
{
	const struct cpmu_plan *plan = &thread->profile->plan;
	struct stage stage = { thread, .name = name };

	/* A rotated event sees only some of the markers. */
	if (!thread->reader || thread->way == CPMU_WAY_ROTATED)
		return;
	stage.record = calloc(1, cpmu_record_size(plan));
	stage.reads = calloc(thread->nr_pairs * 2 * NR_READS,
			     sizeof(*stage.reads));
	stage.inside = calloc(plan->count, sizeof(*stage.inside));
	stage.outside = calloc(plan->count, sizeof(*stage.outside));
	if (stage.record && stage.reads && stage.inside && stage.outside)
		measure(&stage, site);
	else
		site->record->rough = true;
	free(stage.record);
	free(stage.reads);
	free(stage.inside);
	free(stage.outside);
}
