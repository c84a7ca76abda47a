/* SPDX-License-Identifier: MIT */
/* The kernel's tracepoints, as tracefs numbers them. */
#ifndef CPMU_TRACEPOINT_H
#define CPMU_TRACEPOINT_H

#include "cpmu.h"
#include "word.h"

/* @name is "system:event". A result other than 0 ends the search. */
typedef int (*cpmu_tracepoint_fn)(void *data, const char *name, uint64_t id);

/* Calls @found for each that matches, in order. Either part may have wildcards. */
int cpmu_find_tracepoints(struct cpmu_word system, struct cpmu_word event,
			  cpmu_tracepoint_fn found, void *data,
			  struct cpmu_error *error);

#endif /* CPMU_TRACEPOINT_H */
