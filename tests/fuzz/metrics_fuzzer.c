// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer's entry to the metrics. The first byte picks the CPU. A list of metrics
 * follows and then, from the first '[' on, a --metrics-file.
 */
#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "tests/unit/machines.h"
#include "tests/unit/values.h"
#include "tools/cpmu/metrics_file.h"
#include "tools/lib/evaluate.h"

static struct cpmu_value some_count(uint64_t choice)
{
	uint64_t low = choice % 5 ? choice >> choice % 64 >> 1 : 0;
	struct cpmu_value value = choice % 3 ? between(low, low + low / 4 + 2) :
					       exact(low);

	value.sketch.group = choice % 7 / 4;
	value.sketch.known = choice % 11;
	for (int i = 0; i < CPMU_SKETCH_SUMS; i++)
		value.sketch.sums[i] = (double)low * (int8_t)(choice >> 8 * i) /
				       1e3;
	return value;
}

static void check_metric(const struct cpmu_metric *metric)
{
	assert(metric->has_value ? isfinite(metric->value) : *metric->reason);
	if (metric->status == CPMU_ESTIMATED && !metric->has_interval)
		assert(*metric->reason);
	if (metric->has_interval)
		assert(metric->low <= metric->value &&
		       metric->value <= metric->high &&
		       isfinite(metric->high - metric->low));
	if (metric->level)
		assert(metric->value >= 0 && metric->value <= 100);
}

static void evaluate(const struct cpmu_selection *selection, uint64_t choice)
{
	static struct cpmu_value counts[CPMU_MAX_EVENTS],
		elapsed[CPMU_MAX_METRICS];
	static const struct cpmu_value *uses[CPMU_MAX_METRICS * CPMU_MAX_INPUTS];
	static struct cpmu_outcome outcomes[CPMU_MAX_METRICS];

	for (size_t i = 0; i < selection->nr_events; i++) {
		choice = (choice + 1) * 0x9e3779b97f4a7c15;
		counts[i] = some_count(choice);
	}
	for (size_t i = 0; i < selection->nr_uses; i++)
		uses[i] = &counts[selection->uses[i]];
	for (size_t i = 0; i < selection->nr_metrics; i++)
		elapsed[i] = cpmu_elapsed(choice % 4, NULL);
	cpmu_evaluate_all(selection, &(struct cpmu_evidence){ uses, elapsed },
			  outcomes);
	for (size_t i = 0; i < selection->nr_metrics; i++)
		check_metric(&outcomes[i].metric);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cpmu_selection selection = {};
	struct cpmu_vocabulary vocabulary = {};
	struct cpmu_error error = {};
	char *list, *file;
	int ret = 0;

	if (!size)
		return 0;
	vocabulary.machine = &machines[data[0] % NR_MACHINES];
	list = strndup((const char *)data + 1, size - 1);
	file = strchr(list, '[');
	if (file) {
		ret = metrics_file_parse(&vocabulary, "file", file,
					 strlen(file), &error);
		*file = '\0';
	}
	ret = ret ?: cpmu_select(&selection, &vocabulary, list, &error);
	if (ret)
		assert(ret == error.code && *error.text);
	else
		evaluate(&selection, size);
	cpmu_selection_free(&selection);
	metrics_files_free(&vocabulary);
	free(list);
	return 0;
}
