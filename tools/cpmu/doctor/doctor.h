/* SPDX-License-Identifier: GPL-2.0-only */
/* What `cpmu doctor` finds, and the examinations that find it. */
#ifndef CPMU_DOCTOR_H
#define CPMU_DOCTOR_H

#include <linux/perf_event.h>

#include "../../lib/cpmu.h"
#include "../util.h"

enum verdict {
	VERDICT_OK,
	VERDICT_ADVICE, /* counting works all the same */
	VERDICT_PROBLEM, /* it does not */
	VERDICT_SKIPPED,
};

struct finding {
	const char *topic;
	enum verdict verdict;
	char *text;
	char *fix; /* or NULL */
};

struct doctor {
	const struct cpmu_machine_info *machine; /* NULL without the module */
	int cpu; /* the one on which the counts are checked */
	struct finding *findings;
	size_t nr_findings;
};

void doctor_find(struct doctor *doctor, const char *topic, enum verdict verdict,
		 const char *format, ...) PRINTF_LIKE(4);

/* Gives the last finding its remedy. */
void doctor_fix(struct doctor *doctor, const char *format, ...) PRINTF_LIKE(2);

/* The remedy for a wrong count. */
#define DOCTOR_REPORT_IT \
	"report it, with the output of: sudo cpmu doctor --json"

/* On the caller, for what libcpmu does not do: sampling, and other PMUs. */
int doctor_open_event(struct perf_event_attr *attr, int cpu);

void doctor_examine_system(struct doctor *doctor);
void doctor_examine_counts(struct doctor *doctor);
void doctor_examine_samples(struct doctor *doctor, uint64_t config);

#endif /* CPMU_DOCTOR_H */
