/* SPDX-License-Identifier: GPL-2.0-only */
/* --metrics-file: events and metrics in the JSON of perf's pmu-events. */
#ifndef CPMU_METRICS_FILE_H
#define CPMU_METRICS_FILE_H

#include "../lib/vocabulary.h"

/* Of each file */
#define METRICS_FILE_MAX_BYTES (4 << 20)

/* Of all the files together */
#define METRICS_FILE_MAX_EVENTS 4096
#define METRICS_FILE_MAX_METRICS 1024

/*
 * A vocabulary of this machine, with what the files or directories at @paths add.
 * Dies if one is wrong.
 */
struct cpmu_vocabulary metrics_files_load(char *const *paths, size_t count);
void metrics_files_free(struct cpmu_vocabulary *vocabulary);

/* Adds what @text defines. Its strings are interned. @path is for messages. */
int metrics_file_parse(struct cpmu_vocabulary *vocabulary, const char *path,
		       const char *text, size_t length,
		       struct cpmu_error *error);

#endif /* CPMU_METRICS_FILE_H */
