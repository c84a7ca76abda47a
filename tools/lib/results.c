// SPDX-License-Identifier: MIT
#include "results.h"

#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "evaluate.h"
#include "message.h"

#define ROTATED_NOTE \
	"the events do not fit on the counters together, so the markers' own share is in the counts: count fewer, or use --passes"

struct block {
	struct block *next;
	max_align_t data[];
};

/* Results, with all that they point to */
struct store {
	struct cpmu_results results;
	struct block *blocks;
	void *texts; /* a tsearch() tree */
	bool failed; /* for want of memory */
};

struct work {
	const struct cpmu_sources *sources;
	struct store *store;
	struct cpmu_record **copies; /* by name, and then by their order */
	size_t nr_copies;
	uint64_t *words;
	const struct cpmu_value **counts; /* one for each use */
	struct cpmu_value *elapsed; /* one for each metric */
	struct cpmu_outcome *outcomes; /* likewise */
};

/* Neighbours among the copies, which make one row */
struct stretch {
	struct cpmu_record **records;
	size_t count;
};

static void *allocate(struct store *store, size_t count, size_t size)
{
	struct block *block = calloc(1, sizeof(*block) + count * size);

	if (!block) {
		store->failed = true;
		return NULL;
	}
	block->next = store->blocks;
	store->blocks = block;
	return block->data;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

static const char *keep(struct store *store, const char *text)
{
	char **found = text ? tfind(text, &store->texts, compare_texts) : NULL;
	char *copy;

	if (found || !text)
		return found ? *found : NULL;
	copy = strdup(text);
	if (copy && tsearch(copy, &store->texts, compare_texts))
		return copy;
	free(copy);
	store->failed = true;
	return NULL;
}

static CPMU_PRINTF(2) const
	char *phrase(struct store *store, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return keep(store, text);
}

/* What is amiss with all the counts of a row */
struct doubt {
	const char *absent, *incomplete, *rough;
};

static struct doubt doubt_of(struct store *store, struct stretch stretch)
{
	size_t counted = 0, uncounted = 0;
	struct doubt doubt = {};
	const char *why = NULL;

	for (size_t i = 0; i < stretch.count; i++) {
		const struct cpmu_record *record = stretch.records[i];

		if (!record->calls)
			continue;
		counted += !record->uncounted;
		uncounted += record->uncounted;
		if (record->uncounted)
			why = record->why;
		if (record->rough)
			doubt.rough =
				"some reads needed a system call, whose cost is in the count";
		if (record->torn)
			doubt.incomplete = CPMU_INCOMPLETE
				"a thread stopped in the middle of a marker";
	}
	if (!counted)
		doubt.absent = why ?: "no call has ended";
	else if (uncounted)
		doubt.incomplete =
			phrase(store,
			       CPMU_INCOMPLETE
			       "%zu of %zu threads had no counters: %s",
			       uncounted, counted + uncounted, why);
	return doubt;
}

static void apply_doubt(struct cpmu_value *value, const struct doubt *doubt)
{
	if (value->status == CPMU_NOT_SUPPORTED)
		return;
	if (doubt->absent) {
		cpmu_value_withhold(value, CPMU_NOT_COUNTED, doubt->absent);
	} else if (value->has_count && !value->incomplete &&
		   (doubt->incomplete || doubt->rough)) {
		value->status = CPMU_ESTIMATED;
		value->incomplete = doubt->incomplete;
		value->reason = doubt->incomplete ?: doubt->rough;
		value->has_interval = false;
		value->low = 0;
		value->high = 0;
	}
}

static void judge_sum(const struct work *work, struct stretch stretch,
		      bool inclusive)
{
	struct cpmu_plan *plan = work->sources->plan;

	memset(work->words, 0, plan->nr_words * sizeof(*work->words));
	for (size_t i = 0; i < stretch.count; i++) {
		for (size_t j = 0; j < plan->nr_words; j++) {
			const struct cpmu_sums *sums =
				&stretch.records[i]->sums[j / 2];
			uint64_t word = inclusive ? sums->inclusive[j % 2] :
						    sums->exclusive[j % 2];

			/* The markers may cost less than they usually do. */
			if (j >= plan->count || (int64_t)word > 0)
				work->words[j] += word;
		}
	}
	cpmu_plan_judge(plan, work->words);
}

static const struct cpmu_value *const *
make_values(const struct work *work, struct stretch stretch, bool inclusive)
{
	const struct cpmu_plan *plan = work->sources->plan;
	struct store *store = work->store;
	struct cpmu_value *values = allocate(store, plan->count,
					     sizeof(*values));
	const struct cpmu_value **list = allocate(store, plan->count,
						  sizeof(void *));
	struct doubt doubt = doubt_of(store, stretch);

	if (!values || !list)
		return NULL;
	judge_sum(work, stretch, inclusive);
	for (size_t i = 0; i < plan->count; i++) {
		struct cpmu_value *value = &values[i];

		*value = *cpmu_get(plan->set, i);
		if (plan->events[i].time)
			value->reason = CPMU_REGION_UNTIMED;
		if (!plan->events[i].absent)
			apply_doubt(value, &doubt);
		value->name = keep(store, value->name);
		value->reason = keep(store, value->reason);
		value->note = keep(store, value->note);
		if (plan->way == CPMU_WAY_ROTATED && value->has_count)
			value->note = phrase(store, "%s%s" ROTATED_NOTE,
					     value->note ?: "",
					     value->note ? "; " : "");
		list[i] = value;
	}
	return list;
}

static const struct cpmu_metric *const *
make_metrics(const struct work *work, const struct cpmu_value *const *values)
{
	const struct cpmu_selection *selection = work->sources->selection;
	struct store *store = work->store;
	size_t count = store->results.nr_metrics;
	struct cpmu_metric *metrics = allocate(store, count, sizeof(*metrics));
	const struct cpmu_metric **list = allocate(store, count,
						   sizeof(void *));

	if (store->failed)
		return NULL;
	for (size_t i = 0; i < selection->nr_uses; i++)
		work->counts[i] = values[work->sources->places[i]];
	cpmu_evaluate_all(selection,
			  &(struct cpmu_evidence){ work->counts,
						   work->elapsed },
			  work->outcomes);
	for (size_t i = 0; i < count; i++) {
		struct cpmu_metric *metric = &metrics[i];

		*metric = work->outcomes[i].metric;
		metric->name = keep(store, metric->name);
		metric->unit = keep(store, metric->unit);
		metric->reason = keep(store, metric->reason);
		metric->note = keep(store, metric->note);
		metric->alike = keep(store, metric->alike);
		metric->next = keep(store, metric->next);
		list[i] = metric;
	}
	return list;
}

static struct cpmu_region_counts
make_counts(const struct work *work, struct stretch stretch, bool inclusive)
{
	struct cpmu_region_counts counts = {
		.values = make_values(work, stretch, inclusive)
	};

	if (counts.values && work->store->results.nr_metrics)
		counts.metrics = make_metrics(work, counts.values);
	return counts;
}

static bool encloses(const struct cpmu_plan *plan,
		     const struct cpmu_record *record)
{
	for (size_t i = 0; i < plan->nr_words; i++) {
		const struct cpmu_sums *sums = &record->sums[i / 2];

		if (sums->inclusive[i % 2] != sums->exclusive[i % 2])
			return true;
	}
	return false;
}

static void fill_row(const struct work *work, struct stretch stretch,
		     struct cpmu_region *row)
{
	row->name = keep(work->store, stretch.records[0]->name);
	for (size_t i = 0; i < stretch.count; i++) {
		const struct cpmu_record *record = stretch.records[i];

		row->calls += record->calls;
		row->unended += record->open;
		row->unmatched += record->unmatched;
		row->encloses |= encloses(work->sources->plan, record);
	}
	row->inclusive = make_counts(work, stretch, true);
	row->exclusive = row->encloses ? make_counts(work, stretch, false) :
					 row->inclusive;
}

static const struct cpmu_region *make_total(const struct work *work,
					    struct stretch stretch)
{
	struct store *store = work->store;
	struct cpmu_region *total = allocate(store, 1 + stretch.count,
					     sizeof(*total));
	const struct cpmu_region **threads = allocate(store, stretch.count,
						      sizeof(void *));

	if (!total || !threads)
		return NULL;
	fill_row(work, stretch, total);
	total->threads = threads;
	total->nr_threads = stretch.count;
	for (size_t i = 0; i < stretch.count; i++) {
		struct cpmu_region *row = &total[1 + i];

		fill_row(work, (struct stretch){ &stretch.records[i], 1 }, row);
		row->thread = stretch.records[i]->thread;
		row->comm = keep(store, stretch.records[i]->comm);
		threads[i] = row;
	}
	return total;
}

static int compare_orders(const struct cpmu_record *a,
			  const struct cpmu_record *b)
{
	return (a->order > b->order) - (a->order < b->order);
}

static int compare_records(const void *a, const void *b)
{
	const struct cpmu_record *x = *(struct cpmu_record *const *)a;
	const struct cpmu_record *y = *(struct cpmu_record *const *)b;

	return strcmp(x->name, y->name) ?: compare_orders(x, y);
}

static int compare_stretches(const void *a, const void *b)
{
	return compare_orders(((const struct stretch *)a)->records[0],
			      ((const struct stretch *)b)->records[0]);
}

static void make_totals(const struct work *work)
{
	struct store *store = work->store;
	struct stretch *stretches = allocate(store, work->nr_copies,
					     sizeof(*stretches));
	const struct cpmu_region **totals = allocate(store, work->nr_copies,
						     sizeof(void *));
	size_t count = 0;

	if (!stretches || !totals)
		return;
	for (size_t i = 0; i < work->nr_copies; i++) {
		if (!i || strcmp(work->copies[i - 1]->name,
				 work->copies[i]->name) != 0)
			stretches[count++].records = &work->copies[i];
		stretches[count - 1].count++;
	}
	qsort(stretches, count, sizeof(*stretches), compare_stretches);
	for (size_t i = 0; i < count; i++)
		totals[i] = make_total(work, stretches[i]);
	store->results.regions = totals;
	store->results.nr_regions = count;
}

static void copy_records(struct work *work)
{
	const struct cpmu_sources *sources = work->sources;
	size_t size = cpmu_record_size(sources->plan);
	char *room = allocate(work->store, sources->nr_records, size);

	work->copies = allocate(work->store, sources->nr_records,
				sizeof(void *));
	if (!room || !work->copies)
		return;
	for (size_t i = 0; i < sources->nr_records; i++) {
		struct cpmu_record *copy = (void *)(room + i * size);

		if (cpmu_record_copy(copy, sources->records[i], size))
			work->copies[work->nr_copies++] = copy;
	}
	qsort(work->copies, work->nr_copies, sizeof(void *), compare_records);
}

/* It names the dearest way that any thread had to take. */
static void describe(const struct work *work)
{
	const struct cpmu_plan *plan = work->sources->plan;
	struct store *store = work->store;
	enum cpmu_way way = plan->way;
	const char *why = plan->why;

	for (size_t i = 0; i < work->nr_copies; i++) {
		const struct cpmu_record *record = work->copies[i];

		if (!record->uncounted && record->way > way &&
		    record->way <= CPMU_WAY_ROTATED) {
			way = record->way;
			why = *record->why ? record->why : NULL;
		}
	}
	store->results.pmu = keep(store, cpmu_pmu(plan->set));
	store->results.reads = cpmu_way_name(way);
	store->results.reads_reason = keep(store, why);
	if (work->sources->lost)
		store->results.warning = phrase(
			store,
			"begins that failed, and are in no row: %" PRIu64
			" (a name takes 1 to %d bytes, regions nest %d deep, and each needs room in memory)",
			work->sources->lost, CPMU_MAX_NAME, CPMU_MAX_DEPTH);
}

static void fill(struct store *store, const struct cpmu_sources *sources)
{
	const struct cpmu_selection *selection = sources->selection;
	size_t nr_metrics = selection ? selection->nr_metrics : 0;
	struct work work = {
		.sources = sources,
		.store = store,
		.words = allocate(store, sources->plan->nr_words,
				  sizeof(*work.words)),
		.counts = allocate(store, selection ? selection->nr_uses : 0,
				   sizeof(void *)),
		.elapsed = allocate(store, nr_metrics, sizeof(*work.elapsed)),
		.outcomes = allocate(store, nr_metrics, sizeof(*work.outcomes)),
	};

	copy_records(&work);
	if (store->failed)
		return;
	for (size_t i = 0; i < nr_metrics; i++)
		work.elapsed[i] = cpmu_elapsed(0, CPMU_REGION_UNTIMED);
	store->results.nr_events = sources->plan->count;
	store->results.nr_metrics = nr_metrics;
	describe(&work);
	make_totals(&work);
}

static void free_store(struct store *store)
{
	if (!store)
		return;
	while (store->blocks) {
		struct block *next = store->blocks->next;

		free(store->blocks);
		store->blocks = next;
	}
	tdestroy(store->texts, free);
	free(store);
}

const struct cpmu_results *cpmu_results_make(const struct cpmu_sources *sources,
					     struct cpmu_error *error)
{
	struct store *store = calloc(1, sizeof(*store));

	if (store && sources->plan)
		fill(store, sources);
	if (store && !store->failed)
		return &store->results;
	free_store(store);
	(void)cpmu_fail_memory(error);
	return NULL;
}

void cpmu_results_free(const struct cpmu_results *results)
{
	free_store((struct store *)results);
}
