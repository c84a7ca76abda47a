/* SPDX-License-Identifier: MIT */
/*
 * The syntax of event strings. Blanks may surround any part, and a line end
 * serves as a comma. From a "#" outside slashes, the rest of the line is blank.
 *
 *   list   item {"," item} [","]
 *   item   event | "{" event {"," event} "}" [":" modifiers]
 *   event  word [":" modifiers] | word "/" [term {"," term}] "/" [modifiers]
 *          | system ":" tracepoint [":" modifiers]
 *   term   word ["=" value]
 */
#ifndef CPMU_PARSE_H
#define CPMU_PARSE_H

#include "event.h"

struct cpmu_event_list {
	struct cpmu_event *events;
	size_t count;
};

/* Refuses a string that is NULL or too long. It needs no machine. */
int cpmu_check_length(const char *text, struct cpmu_error *error);

/* Its length less the comments, blanks and comma at its end, for joining lists. */
size_t cpmu_list_length(const char *text);

/* On failure @list is left empty. */
int cpmu_parse(const struct cpmu_machine *machine, const char *text,
	       struct cpmu_event_list *list, struct cpmu_error *error);

void cpmu_event_list_free(struct cpmu_event_list *list);

#endif /* CPMU_PARSE_H */
