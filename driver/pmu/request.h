/* SPDX-License-Identifier: GPL-2.0-only */
/* What an event may ask for, and which group it would be in. */
#ifndef CPMU_REQUEST_H
#define CPMU_REQUEST_H

#include "../engine/event.h"

/* Returns @err, having said why at debug level. */
#define cpmu_refuse(err, why)                     \
	({                                        \
		pr_debug("refused: %s\n", (why)); \
		(err);                            \
	})

/* Both are for an event that is being opened, and return 0 or an error. */
int cpmu_check_request(const struct perf_event *event);

/* Counts what @ev's group needs with it, the disabled members too. */
int cpmu_count_group(struct cpmu_event *ev, struct cpmu_by_kind *group);

/*
 * The event whose group @event joins, and the subject of a companion. An inherited
 * event finds none if its family's has been closed.
 */
struct cpmu_event *cpmu_find_first(struct perf_event *event);
struct cpmu_event *cpmu_find_subject(struct perf_event *companion);

#endif /* CPMU_REQUEST_H */
