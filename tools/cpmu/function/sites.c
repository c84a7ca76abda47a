// SPDX-License-Identifier: GPL-2.0-only
#include "sites.h"

#include <stdlib.h>

#include "../util.h"
#include "flow.h"
#include "locate.h"
#include "symbol.h"

/* Go's scheduler, which runs many goroutines on one thread */
static const struct {
	const char *name;
	enum role at;
	enum go_role role;
} go_switches[] = {
	{ "runtime.mcall", ROLE_ENTRY, GO_PAUSE },
	{ "runtime.morestack", ROLE_ENTRY, GO_PAUSE },
	{ "runtime.gogo", ROLE_ESCAPE, GO_RESUME },
};

static struct site *site_of(struct probes *probes, const struct image *image,
			    uint64_t offset, pid_t process)
{
	struct probe *probe;

	for (size_t i = 0; i < probes->count; i++) {
		probe = &probes->list[i];
		if (probe->offset == offset && probe->process == process &&
		    image_same(probe->image, image))
			return &probe->site;
	}
	probes->list = resized(probes->list, probes->count + 1, sizeof(*probe));
	probe = &probes->list[probes->count++];
	*probe = (struct probe){
		.image = image,
		.offset = offset,
		.process = process,
		.site.go_role = image->is_go ? GO_CODE : GO_NONE,
	};
	return &probe->site;
}

static struct site *site_at(struct probes *probes, const struct point *point,
			    pid_t process)
{
	uint64_t offset = 0;

	image_code_offset(point->image, point->address, 1, &offset);
	return site_of(probes, point->image, offset, process);
}

static bool add_go_switch(struct probes *probes, struct objects *objects,
			  struct image *image, pid_t process, size_t index)
{
	char *assembly = formatted("%s.abi0", go_switches[index].name);
	struct flow flow = {};
	struct symbol symbol;
	bool added = false;

	if ((!symbol_find(&symbol, image, assembly, SYMBOL_ANY) ||
	     !symbol_find(&symbol, image, go_switches[index].name,
			  SYMBOL_ANY)) &&
	    flow_trace(&flow, objects, image, symbol.address, false)) {
		for (size_t i = 0; i < flow.nr_points; i++) {
			if (flow.points[i].role != go_switches[index].at)
				continue;
			site_at(probes, &flow.points[i], process)->go_role =
				go_switches[index].role;
			added = true;
		}
	}
	flow_free(&flow);
	free(assembly);
	return added;
}

static void add_go_switches(struct probes *probes, struct objects *objects,
			    struct image *image, pid_t process)
{
	for (size_t i = 0; i < ARRAY_SIZE(go_switches); i++) {
		if (!add_go_switch(probes, objects, image, process, i))
			die("%s is a Go program whose goroutines cannot be followed: it lacks the usual %s",
			    image->name, go_switches[i].name);
	}
}

static void add_points(struct probes *probes, const struct flow *flows,
		       pid_t process, char *const *names, size_t function,
		       size_t nr_functions)
{
	const struct flow *flow = &flows[function];

	for (size_t i = 0; i < flow->nr_points; i++) {
		const struct point *point = &flow->points[i];
		struct site *site = site_at(probes, point, process);
		unsigned int others = site->roles[ROLE_ENTRY] &
				      ~(1U << function);

		if (point->role == ROLE_ENTRY && others)
			die("'%s' and '%s' are the same function",
			    names[__builtin_ctz(others)], names[function]);
		if (point->role == ROLE_ENTRY) {
			site->entered = function;
			site->choice = i;
		}
		site->roles[point->role] |= 1U << function;
		for (size_t j = 0; j < nr_functions; j++) {
			if (flow_reaches(&flows[j], point->image,
					 point->address))
				site->reached_by |= 1U << j;
		}
	}
}

void sites_add(struct probes *probes, struct objects *objects, pid_t process,
	       char *const *functions, size_t nr_functions)
{
	struct flow flows[MAX_FUNCTIONS];

	for (size_t i = 0; i < nr_functions; i++) {
		struct location at = locate(objects, functions[i]);

		if (!flow_trace(&flows[i], objects, at.image, at.address,
				at.is_ifunc))
			die("cannot measure '%s': %s", functions[i],
			    flows[i].problem);
		if (flows[i].may_lack_parts)
			probes->lacking |= 1U << i;
		if (at.image->is_go)
			add_go_switches(probes, objects, at.image, process);
	}
	for (size_t i = 0; i < nr_functions; i++)
		add_points(probes, flows, process, functions, i, nr_functions);
	for (size_t i = 0; i < nr_functions; i++)
		flow_free(&flows[i]);
}

bool sites_in_library(const struct probes *probes)
{
	for (size_t i = 0; i < probes->count; i++) {
		const struct probe *probe = &probes->list[i];

		if (probe->site.roles[ROLE_ENTRY] &&
		    image_is_library(probe->image))
			return true;
	}
	return false;
}

void sites_widen(struct probes *probes, bool libraries_too)
{
	struct probes merged = { .lacking = probes->lacking };

	for (size_t i = 0; i < probes->count; i++) {
		const struct probe *probe = &probes->list[i];
		bool wide = libraries_too || !image_is_library(probe->image);
		struct site *site =
			site_of(&merged, probe->image, probe->offset,
				wide ? EVERY_PROCESS : probe->process);

		for (int role = 0; role < NR_ROLES; role++)
			site->roles[role] |= probe->site.roles[role];
		site->reached_by |= probe->site.reached_by;
		site->go_role = probe->site.go_role;
		if (probe->site.roles[ROLE_ENTRY]) {
			site->entered = probe->site.entered;
			site->choice = probe->site.choice;
		}
	}
	free(probes->list);
	*probes = merged;
}
