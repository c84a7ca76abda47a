// SPDX-License-Identifier: GPL-2.0-only
#include "places.h"

#include <stdlib.h>
#include <sys/param.h>

#include "../report/phrase.h"

/* Returns -1 if the kernel does not tell, as for an offline CPU. */
static long topology(int cpu, const char *name)
{
	char *text = read_text("/sys/devices/system/cpu/cpu%d/topology/%s", cpu,
			       name);
	long number = text ? strtol(text, NULL, 10) : -1;

	free(text);
	return number;
}

const char *place_of(enum place_kind kind, int cpu)
{
	long socket = topology(cpu, "physical_package_id");
	long die = topology(cpu, "die_id");

	if (kind == PLACE_SOCKET)
		return phrase("S%ld", socket);
	return phrase("S%ld-D%ld-C%ld", socket, MAX(die, 0),
		      topology(cpu, "core_id"));
}
