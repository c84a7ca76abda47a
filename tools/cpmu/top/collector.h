/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs top.bpf.c, and takes snapshots from it. Every failure here is fatal. */
#ifndef CPMU_TOP_COLLECTOR_H
#define CPMU_TOP_COLLECTOR_H

#include "../bpf/bank.h"
#include "sheet.h"

struct collector {
	struct program program;
	struct bank bank;
	unsigned int capacity; /* threads in one interval */
	__u32 odd; /* the table that is being written */
	uint64_t start_ns;
	struct snapshot snapshot;
};

/* @events may be NULL. The first interval begins. */
void collector_open(struct collector *collector, const char *events,
		    unsigned int capacity);

/* Ends the interval, puts it in the snapshot, and begins the next. */
void collector_next(struct collector *collector);

void collector_close(struct collector *collector);

#endif /* CPMU_TOP_COLLECTOR_H */
