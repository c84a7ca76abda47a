// SPDX-License-Identifier: GPL-2.0-only
#include "report.h"

#include <assert.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "phrase.h"

static _Noreturn void die_of_writing(const struct report_output *output)
{
	die("cannot write %s: %m", output->path ? output->path : "the report");
}

void report_open(struct report_output *output)
{
	/* Unlike stderr, the copy has a buffer, so that rows come out whole. */
	output->file = output->path ?
			       fopen(output->path, "we") :
			       fdopen(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0),
				      "w");
	if (!output->file)
		die_of_writing(output);
}

void report_print(struct report_output *output, const struct report *report)
{
	switch (output->format) {
	case REPORT_TABLE:
		report_table(output, report);
		break;
	case REPORT_CSV:
		report_csv(output, report);
		break;
	case REPORT_JSON:
		report_json(output, report);
		break;
	}
	output->started = true;
	if (fflush(output->file) || ferror(output->file))
		die_of_writing(output);
}

void report_close(struct report_output *output)
{
	tdestroy(output->notes, free);
	if (fclose(output->file))
		die_of_writing(output);
}

void report_warn(struct report *report, const char *format, ...)
{
	va_list arguments;

	assert(report->nr_warnings < REPORT_MAX_WARNINGS);
	va_start(arguments, format);
	report->warnings[report->nr_warnings++] = vphrase(format, arguments);
	va_end(arguments);
}

struct report_count report_keep(const struct report_count *count)
{
	struct report_count copy = *count;

	copy.scope.function = interned(copy.scope.function);
	copy.value.name = interned(copy.value.name);
	copy.value.reason = interned(copy.value.reason);
	copy.value.note = interned(copy.value.note);
	return copy;
}

bool report_per_call(const struct report_count *count, double *mean)
{
	if (!count->value.has_count || !count->scope.calls)
		return false;
	*mean = (double)count->value.count / (double)count->scope.calls;
	return true;
}

double report_difference(const struct report_passes *passes)
{
	return (double)(passes->most - passes->fewest) / (double)passes->fewest;
}
