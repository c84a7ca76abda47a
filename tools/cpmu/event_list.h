/* SPDX-License-Identifier: GPL-2.0-only */
/* Joining the lists of several -e options. */
#ifndef CPMU_EVENT_LIST_H
#define CPMU_EVENT_LIST_H

#include <stdlib.h>

#include "../lib/parse.h"
#include "util.h"

/* As append_item(). A comment at the end would swallow what is added next. */
static inline void append_events(char **list, const char *events)
{
	char *bare = formatted("%.*s", (int)cpmu_list_length(events), events);

	append_item(list, bare);
	free(bare);
}

#endif /* CPMU_EVENT_LIST_H */
