/* SPDX-License-Identifier: GPL-2.0-only */
/* What `cpmu doctor` finds, and the examinations that find it. */
#ifndef CPMU_DOCTOR_H
#define CPMU_DOCTOR_H

#include <linux/perf_event.h>

#include "../../lib/holders.h"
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
	struct cpmu_machine pmu; /* the one that counts */
	bool software_works; /* where there are no counters */
	int cpu; /* the one on which the counts are checked */
	unsigned int capacity; /* the driver's, there */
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

/* The remedy for counters that never count. */
#define DOCTOR_PASS_THROUGH \
	"have the host pass its PMU through (QEMU: -cpu host,pmu=on)"

#define DOCTOR_RELOAD "sudo rmmod custom_pmu && sudo modprobe custom_pmu"

/* Interrupts and errata make real CPUs overcount a little. */
#define DOCTOR_TOLERANCE 0.001

/* A problem, with the remedy for a failure of the library. */
void doctor_find_failure(struct doctor *doctor, const char *topic,
			 const struct cpmu_error *error);

/* How far @count is from @truth, as a share of that. */
double doctor_error(uint64_t count, uint64_t truth);

/* These are for the caller on the CPU that is being checked. */
struct cpmu_set *doctor_open(const struct doctor *doctor, const char *events,
			     unsigned int flags, struct cpmu_error *error);
bool doctor_has(const struct doctor *doctor, const char *event);
int doctor_open_kernel_instructions(const struct doctor *doctor);
struct cpmu_holders doctor_holders(const struct doctor *doctor);

/* On the caller, for what libcpmu does not do: sampling, and other PMUs. */
int doctor_open_event(struct perf_event_attr *attr, int cpu);

void doctor_examine_system(struct doctor *doctor);
void doctor_examine_software(struct doctor *doctor);
void doctor_examine_cores(struct doctor *doctor);

/* The checks of one CPU. The first calls the others. */
void doctor_examine_counts(struct doctor *doctor);
void doctor_examine_each_counter(struct doctor *doctor);
void doctor_examine_rotation(struct doctor *doctor);
void doctor_examine_tick(struct doctor *doctor);
void doctor_examine_samples(struct doctor *doctor, uint64_t config);

#endif /* CPMU_DOCTOR_H */
