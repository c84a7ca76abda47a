/* SPDX-License-Identifier: MIT */
/* Building messages in fixed buffers. What does not fit is cut off. */
#ifndef CPMU_MESSAGE_H
#define CPMU_MESSAGE_H

#include "cpmu.h"

#define CPMU_PRINTF(n) __attribute__((format(printf, n, (n) + 1)))

/* Adds to the string in @text. */
void cpmu_append(char *text, size_t size, const char *format, ...)
	CPMU_PRINTF(3);

/* Starts the text of @error, which may be NULL. */
void cpmu_set_error(struct cpmu_error *error, enum cpmu_error_code code,
		    const char *format, ...) CPMU_PRINTF(3);

/* Adds to it. */
void cpmu_explain(struct cpmu_error *error, const char *format, ...)
	CPMU_PRINTF(2);

/* As cpmu_set_error(), with @code as its value. */
#define cpmu_fail(error, code, ...) \
	(cpmu_set_error(error, code, __VA_ARGS__), code)

#define cpmu_fail_memory(error) \
	cpmu_fail(error, CPMU_ERROR_SYSTEM, "out of memory")

#endif /* CPMU_MESSAGE_H */
