/* SPDX-License-Identifier: MIT */
/* The small files of sysfs and procfs. */
#ifndef CPMU_FILES_H
#define CPMU_FILES_H

#include <stddef.h>

/* The most that a file of sysfs holds with small pages, and a NUL */
#define CPMU_SYSFS_SIZE 4097

/* The start of a file, or "". */
void cpmu_read_file(const char *path, char *text, size_t size);

/* Its first line, without the line end. */
void cpmu_read_line(const char *path, char *line, size_t size);

/* The number in a file, or @otherwise. */
long cpmu_read_number(const char *path, long otherwise);

#endif /* CPMU_FILES_H */
