// SPDX-License-Identifier: MIT
#include "message.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static __attribute__((format(printf, 3, 0))) void
vappend(char *text, size_t size, const char *format, va_list arguments)
{
	size_t used = strlen(text);

	vsnprintf(text + used, size - used, format, arguments);
}

void cpmu_append(char *text, size_t size, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vappend(text, size, format, arguments);
	va_end(arguments);
}

void cpmu_set_error(struct cpmu_error *error, enum cpmu_error_code code,
		    const char *format, ...)
{
	va_list arguments;

	if (!error)
		return;
	error->code = code;
	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
}

void cpmu_explain(struct cpmu_error *error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return;
	va_start(arguments, format);
	vappend(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
}
