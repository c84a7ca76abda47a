/* SPDX-License-Identifier: MIT */
/* The reasons and notes of a value that depend on the state of the machine. */
#ifndef CPMU_REMARKS_H
#define CPMU_REMARKS_H

#include "holders.h"
#include "visits.h"

#define CPMU_FILTER_NOTE \
	"this is a virtual machine, so a zero may come from the host's event filter"

/* A set's texts, which last as long as it does. It starts zeroed. */
struct cpmu_remarks {
	void *texts; /* a tsearch() tree */
	struct cpmu_census *census;
	bool census_is_fresh;
};

void cpmu_remarks_free(struct cpmu_remarks *remarks);

/* @reason, and then who holds the counters of @cpu, or for -1 of any. */
const char *cpmu_remark_holders(struct cpmu_remarks *remarks,
				const struct cpmu_machine *machine, int cpu,
				const char *reason);

/* That @cpus lack the event. */
const char *cpmu_remark_lack(struct cpmu_remarks *remarks,
			     const cpu_set_t *cpus, uint64_t config);

/*
 * That the target ran on some of the @unfit CPUs, or NULL if none was @seen. The
 * CPUs that lack the event itself are @lacking.
 */
const char *cpmu_remark_visit(struct cpmu_remarks *remarks,
			      const cpu_set_t *seen, const cpu_set_t *lacking,
			      uint64_t config, const struct cpmu_unfit *unfit);

/* The note for @value, which is the @event's own unless it is a doubtful zero. */
const char *cpmu_remark_zero(struct cpmu_remarks *remarks,
			     const struct cpmu_machine *machine,
			     const struct cpmu_event *event,
			     const struct cpmu_value *value);

#endif /* CPMU_REMARKS_H */
