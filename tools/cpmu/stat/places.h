/* SPDX-License-Identifier: GPL-2.0-only */
/* The cores and sockets of --per-core and --per-socket. */
#ifndef CPMU_PLACES_H
#define CPMU_PLACES_H

enum place_kind {
	PLACE_NONE,
	PLACE_CORE,
	PLACE_SOCKET,
};

/* perf's name for where @cpu is, interned: "S0-D0-C3" or "S0". */
const char *place_of(enum place_kind kind, int cpu);

#endif /* CPMU_PLACES_H */
