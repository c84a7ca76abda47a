// SPDX-License-Identifier: GPL-2.0-only
#include "report.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "phrase.h"

/* The file that we have made, until it has a report */
static const char *unused_path;

static void remove_unused(void)
{
	if (unused_path)
		unlink(unused_path);
}

/* A reader that has seen enough, as head(1) has, wants no message. */
static _Noreturn void die_of_writing(const struct report_output *output)
{
	if (errno == EPIPE)
		exit(128 + SIGPIPE);
	die("cannot write %s: %m", output->path ? output->path : "the report");
}

static int open_path(const char *path)
{
	int flags = O_WRONLY | O_CREAT | O_CLOEXEC;
	int fd = open(path, flags | O_EXCL, 0666);

	if (fd < 0)
		return open(path, flags, 0666);
	unused_path = path;
	atexit(remove_unused);
	return fd;
}

void report_reserve(struct report_output *output)
{
	/* Unlike stderr, the copy has a buffer, so that rows come out whole. */
	int fd = output->path ?
			 open_path(output->path) :
			 fcntl(output->fd ?: STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	struct stat file;

	output->file = fd < 0 ? NULL : fdopen(fd, output->append ? "a" : "w");
	if (!output->file || fstat(fd, &file))
		die_of_writing(output);
	output->has_old = S_ISREG(file.st_mode) && file.st_size;
}

static void replace_old(const struct report_output *output)
{
	unused_path = NULL;
	if (output->path && output->has_old && !output->append &&
	    ftruncate(fileno(output->file), 0))
		die_of_writing(output);
}

void report_open(struct report_output *output)
{
	report_reserve(output);
	replace_old(output);
}

/* A region that holds no other has the same counts twice. */
static bool repeats_inclusive(const struct report_scope *scope)
{
	return scope->exclusive && !scope->encloses;
}

static void print_table(struct report_output *output, const struct report *all)
{
	struct report shown = *all;

	shown.counts = zeroed(all->nr_counts, sizeof(*all->counts));
	shown.metrics = zeroed(all->nr_metrics, sizeof(*all->metrics));
	shown.nr_counts = 0;
	shown.nr_metrics = 0;
	for (size_t i = 0; i < all->nr_counts; i++) {
		if (!repeats_inclusive(&all->counts[i].scope))
			shown.counts[shown.nr_counts++] = all->counts[i];
	}
	for (size_t i = 0; i < all->nr_metrics; i++) {
		if (!repeats_inclusive(&all->metrics[i].scope))
			shown.metrics[shown.nr_metrics++] = all->metrics[i];
	}
	report_table(output, &shown);
	free(shown.counts);
	free(shown.metrics);
}

void report_print(struct report_output *output, const struct report *report)
{
	struct report rows = *report;

	if (!output->started)
		replace_old(output);
	output->pmu = report->regions.pmu ?: output->pmu;
	if (output->metrics_only)
		rows.nr_counts = 0;
	switch (output->format) {
	case REPORT_TABLE:
		print_table(output, report);
		break;
	case REPORT_CSV:
		report_csv(output, &rows);
		break;
	case REPORT_JSON:
		report_json(output, &rows);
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

void report_ungroup(const struct report_output *output, char *number)
{
	while (output->plain_numbers && number &&
	       (number = strchr(number, ',')))
		memmove(number, number + 1, strlen(number));
}
