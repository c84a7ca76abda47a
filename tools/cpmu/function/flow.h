/* SPDX-License-Identifier: GPL-2.0-only */
/* The instructions at which the calls of a function begin and end. */
#ifndef CPMU_FLOW_H
#define CPMU_FLOW_H

#include "body.h"
#include "objects.h"
#include "tally.h"

struct point {
	struct image *image;
	uint64_t address;
	enum role role;
};

struct flow {
	struct point *points;
	size_t nr_points;
	/* The function's own, and those that it jumps to */
	struct body *bodies;
	size_t nr_bodies;
	bool may_lack_parts; /* and so the returns that are in them */
	char *problem; /* why it cannot be probed, or NULL */
};

/* With @is_ifunc, @address is the resolver's. Free @flow even after a failure. */
bool flow_trace(struct flow *flow, struct objects *objects, struct image *image,
		uint64_t address, bool is_ifunc);
void flow_free(struct flow *flow);

/* Whether a call can get to this address without making another. */
bool flow_reaches(const struct flow *flow, const struct image *image,
		  uint64_t address);

#endif /* CPMU_FLOW_H */
