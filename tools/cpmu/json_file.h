/* SPDX-License-Identifier: GPL-2.0-only */
/* Files of JSON that the user names. */
#ifndef CPMU_JSON_FILE_H
#define CPMU_JSON_FILE_H

#include <json-c/json.h>

#include "../lib/cpmu.h"

/* The file and a NUL, to be freed. Dies if it has more than @most bytes. */
char *json_file_read(const char *path, size_t most, size_t *length);

/* Sets @root, for the caller to put. @path is for messages. */
int json_file_parse(json_object **root, const char *path, const char *text,
		    size_t length, struct cpmu_error *error);

#endif /* CPMU_JSON_FILE_H */
