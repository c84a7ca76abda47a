// SPDX-License-Identifier: MIT
#include "pinned.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "fault_guard.h"
#include "message.h"

#define FORBIDDEN                                                                        \
	"the kernel forbids reads from user mode (to allow them: " CPMU_USER_READ_SWITCH \
	")"

static struct perf_event_mmap_page **pages_of(const struct cpmu_pinned *pinned,
					      const struct cpmu_group *twin)
{
	struct perf_event_mmap_page **pages = pinned->pages;

	for (const struct cpmu_group *it = &pinned->group; it != twin;
	     it = it->twin)
		pages += pinned->count;
	return pages;
}

/* A mapping keeps an event alive, so only the leader needs its descriptor. */
static void map_twin(struct cpmu_pinned *pinned, struct cpmu_group *twin)
{
	for (int slot = pinned->why ? 1 : 0; slot < twin->nr_fds; slot++) {
		void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED,
				  twin->fds[slot], 0);

		if (page == MAP_FAILED) {
			pinned->why =
				pinned->why ?:
					"the counters' pages cannot be mapped: raise 'ulimit -l'";
			return;
		}
		pages_of(pinned, twin)[slot] = page;
		if (slot) {
			close(twin->fds[slot]);
			twin->fds[slot] = -1;
		}
	}
}

int cpmu_pinned_open(struct cpmu_pinned *pinned, const struct cpmu_plan *plan,
		     struct cpmu_error *error)
{
	struct cpmu_request request = cpmu_set_request(plan->set, 0,
						       plan->count);
	int ret;

	*pinned = (struct cpmu_pinned){
		.count = plan->count,
		.why = plan->why ?: cpmu_guard_why_not(),
	};
	request.events = plan->events;
	request.flags = CPMU_UNROTATED;
	request.user_reads = !pinned->why;
	ret = cpmu_group_open(&pinned->group, &request, error);
	if (ret)
		return ret;

	for (struct cpmu_group *twin = &pinned->group; twin; twin = twin->twin)
		pinned->nr_twins++;
	pinned->on_every_kind = pinned->nr_twins > 1 &&
				pinned->nr_twins == plan->set->cores.nr_kinds;
	pinned->pages = calloc(pinned->nr_twins * plan->count, sizeof(void *));
	pinned->view.events = calloc(plan->count, sizeof(*pinned->view.events));
	if (!pinned->pages || !pinned->view.events)
		return cpmu_fail_memory(error);
	pinned->view.end = pinned->view.events + plan->count;

	/* Arm's page would be 2^32 out if it were mapped after a read(). */
	for (struct cpmu_group *twin = &pinned->group; twin; twin = twin->twin)
		map_twin(pinned, twin);
	pinned->has_counts_in_pages = !pinned->why;
	return cpmu_group_start(&pinned->group, error);
}

void cpmu_pinned_close(struct cpmu_pinned *pinned, bool mapped)
{
	size_t nr_pages = pinned->nr_twins * pinned->count;

	cpmu_group_close(&pinned->group);
	for (size_t i = 0; mapped && pinned->pages && i < nr_pages; i++) {
		if (pinned->pages[i])
			munmap(pinned->pages[i], getpagesize());
	}
	free(pinned->pages);
	free(pinned->view.events);
}

/* The twin that is on this CPU's counters, if user mode may read it. */
static struct cpmu_group *find_readable(struct cpmu_pinned *pinned)
{
	for (struct cpmu_group *twin = &pinned->group; twin;
	     twin = twin->twin) {
		struct perf_event_mmap_page **pages = pages_of(pinned, twin);
		int slot = 0;

		while (slot < twin->nr_fds &&
		       cpmu_page_is_readable(pages[slot]))
			slot++;
		if (slot && slot == twin->nr_fds)
			return twin;
	}
	return NULL;
}

/* It comes before the read(), so that any later absence makes the view stale. */
static struct cpmu_group *begin_view(struct cpmu_pinned *pinned)
{
	struct cpmu_group *twin = pinned->why ? NULL : find_readable(pinned);
	struct cpmu_view *view = &pinned->view;

	view->leader = twin ? *pages_of(pinned, twin) : NULL;
	if (twin)
		view->time_away = view->leader->time_enabled -
				  view->leader->time_running;
	return twin;
}

static void finish_view(struct cpmu_pinned *pinned,
			const struct cpmu_group *twin, const uint64_t *counts)
{
	struct cpmu_view *view = &pinned->view;

	cpmu_view_set_width(view, view->leader->pmc_width);
	for (size_t i = 0; i < pinned->count; i++) {
		/* To test for an absent event would slow every read. */
		int slot = MAX(twin->slots[i], 0);

		view->events[i] = (struct cpmu_view_event){
			.page = pages_of(pinned, twin)[slot],
			.base = counts[i] - twin->readings[slot].raw -
				view->bias,
		};
	}
}

/* An evicted group gives read() nothing, and user mode has seen later counts. */
static void take_idle_counts(struct cpmu_pinned *pinned)
{
	for (struct cpmu_group *twin = &pinned->group; twin;
	     twin = twin->twin) {
		for (int slot = 0; slot < twin->nr_fds; slot++) {
			uint64_t *raw = &twin->readings[slot].raw;
			uint64_t idle =
				cpmu_page_idle_count(pages_of(pinned,
							      twin)[slot]);

			*raw = MAX(*raw, idle);
		}
	}
}

/* Returns the CPMU_LAPSE_* since the last read, or 0. */
static uint64_t read_group(struct cpmu_pinned *pinned)
{
	const struct cpmu_reading *leader = pinned->group.readings;
	uint64_t before = pinned->time_away;

	if (cpmu_group_read(&pinned->group, NULL))
		return CPMU_LAPSE_FAILED;
	if (pinned->group.evicted) {
		if (pinned->has_counts_in_pages)
			take_idle_counts(pinned);
		return CPMU_LAPSE_EVICTED;
	}
	/* Twins' times are from different moments, so only the first one's serve. */
	if (!pinned->on_every_kind && leader->enabled > leader->running)
		pinned->time_away = leader->enabled - leader->running;
	return pinned->time_away > before ? CPMU_LAPSE_AWAY : 0;
}

void cpmu_pinned_read(struct cpmu_pinned *pinned, enum cpmu_view_result result,
		      uint64_t *counts)
{
	struct cpmu_group *twin;
	uint64_t lapse;

	if (result == CPMU_VIEW_FORBIDDEN)
		pinned->why = FORBIDDEN;
	twin = begin_view(pinned);
	lapse = read_group(pinned);
	if (lapse == CPMU_LAPSE_EVICTED) {
		/* It stays off until it is started again. */
		cpmu_group_start(&pinned->group, NULL);
		twin = begin_view(pinned);
		read_group(pinned);
	}
	pinned->view.last_word += lapse;

	for (size_t i = 0; i < pinned->count; i++)
		counts[i] = pinned->group.slots[i] == CPMU_NO_SLOT ?
				    0 :
				    cpmu_group_reading(&pinned->group, i).raw;
	if (twin && lapse != CPMU_LAPSE_FAILED && !pinned->group.evicted)
		finish_view(pinned, twin, counts);
	else
		pinned->view.leader = NULL;
	if (!pinned->why && !twin && !lapse && !find_readable(pinned))
		pinned->why = FORBIDDEN;
}
