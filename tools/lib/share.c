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

static __attribute__((noinline)) void perform(struct cpmu_profile *profile,
					      const char *name,
					      struct cpmu_reader *reader,
					      uint64_t *reads, size_t nr_words)
{
	cpmu_reader_read(reader, reads);
	cpmu_reader_read(reader, reads + nr_words);
	cpmu_region_begin(profile, name);
	cpmu_region_end(profile, name);
	cpmu_reader_read(reader, reads + 2 * nr_words);
}

static void rehearse(struct stage *stage, bool with_detour)
{
	struct cpmu_thread *thread = stage->thread;
	size_t nr_words = 2 * thread->nr_pairs;
	uint64_t *spent = (uint64_t *)cpmu_frame_words(thread, thread->top,
						       CPMU_SPENT);
	uint64_t *exclusive = (uint64_t *)stage->record->sums;

	for (int i = 0; i < REHEARSALS; i++) {
		memset(spent, 0, nr_words * sizeof(*spent));
		memset(exclusive, 0, nr_words * sizeof(*exclusive));
		if (with_detour)
			cpmu_cache_slot(thread, stage->name)->name = NULL;
		perform(thread->profile, stage->name, thread->reader,
			stage->reads, nr_words);

		for (size_t j = 0; j < thread->profile->plan.count; j++) {
			const uint64_t *read = &stage->reads[j];
			uint64_t one_read = read[nr_words] - read[0];
			uint64_t all = read[2 * nr_words] - read[nr_words];

			stage->inside[j][i] = (int64_t)exclusive[j];
			stage->outside[j][i] =
				(int64_t)(all - one_read - spent[j]);
		}
	}
}

static int compare(const void *a, const void *b)
{
	int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;

	return (x > y) - (x < y);
}

static void take_medians(const struct stage *stage,
			 int64_t (*samples)[REHEARSALS], cpmu_pair *share)
{
	for (size_t i = 0; i < stage->thread->profile->plan.count; i++) {
		qsort(samples[i], REHEARSALS, sizeof(**samples), compare);
		share[i / 2][i % 2] = samples[i][REHEARSALS / 2];
	}
}

/* In a frame of its own, so that the region which is open sees only a detour. */
static void measure(struct stage *stage, struct cpmu_site *site)
{
	struct cpmu_thread *thread = stage->thread;
	struct cpmu_frame *top = thread->top, *limit = thread->limit;
	struct cpmu_record *record = site->record;

	site->record = stage->record;
	thread->top = cpmu_frame_at(thread, top, 1);
	thread->top->site = site;
	thread->limit = cpmu_frame_at(thread, limit, CPMU_SPARE_FRAMES);

	rehearse(stage, false);
	take_medians(stage, stage->inside, site->share);
	take_medians(stage, stage->outside, site->share + thread->nr_pairs);
	if (!thread->knows_detour) {
		rehearse(stage, true);
		take_medians(stage, stage->outside, thread->detour);
		thread->knows_detour = true;
	}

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
	stage.reads = calloc(NR_READS * thread->nr_pairs, sizeof(cpmu_pair));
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
