/* SPDX-License-Identifier: GPL-2.0-only */
/* The events to count for -e and -M, and where each metric finds its inputs. */
#ifndef CPMU_PLAN_H
#define CPMU_PLAN_H

#include "../../lib/selection.h"
#include "stat.h"

/* One execution of the command. Without --passes, there is one. */
struct planned_pass {
	char *events;
	bool has_yardstick;
	size_t yardstick; /* its place among them */
};

/* Where a row of the report comes from, under --passes */
struct planned_row {
	struct cpmu_value blank; /* for if its pass is never run */
	size_t pass, place;
	bool split; /* some of its group are in another pass */
};

/* The report has the events of -e, and then the metrics' inputs. */
struct plan {
	struct planned_pass *passes;
	size_t nr_passes;
	size_t nr_inputs;
	struct cpmu_vocabulary vocabulary;
	struct cpmu_selection selection;
	size_t *places; /* for each of its uses, among the inputs */

	/* Only with --passes */
	struct planned_row *rows;
	size_t nr_rows;
	const char *yardstick; /* the event by which passes are compared */
	const char *no_room; /* why some lack it, or NULL */
};

/* With neither -e nor -M, it plans the defaults. Dies for an unknown name. */
void plan_make(struct plan *plan, const struct stat_options *options);
void plan_free(struct plan *plan);

/* How often -d must be given for the metric @name, or 0 if it is not one of those. */
unsigned int plan_detail_of(const char *name);

/* Sets the metrics of @report, for the caller to free, from its counts. */
void plan_derive(const struct plan *plan, size_t nr_events,
		 struct report *report);

#endif /* CPMU_PLAN_H */
