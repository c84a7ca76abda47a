/* SPDX-License-Identifier: GPL-2.0-only */
/* Random attributes for perf_event_open(), most of them valid. */
#ifndef TESTS_STRESS_REQUEST_H
#define TESTS_STRESS_REQUEST_H

#include "stress.h"

/* Reads our type from sysfs, so that the module may come and go afterwards. */
void prepare_requests(void);

bool is_ours(const struct perf_event_attr *attr);

/* @leader is NULL for an event that leads. */
struct perf_event_attr random_attr(const struct perf_event_attr *leader,
				   bool privileged);

/* Makes @attr one that our PMU has to refuse. */
void spoil(struct perf_event_attr *attr);

uint64_t random_period(void);

#endif
