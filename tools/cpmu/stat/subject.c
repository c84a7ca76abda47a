// SPDX-License-Identifier: GPL-2.0-only
#include "subject.h"

#include <stdio.h>

/* With @ranges, three or more in a row are written as "0-3". */
static void put_ids(FILE *out, const char *noun, const struct id_list *list,
		    bool ranges)
{
	const int *ids = list->ids;

	if (list->count)
		fprintf(out, "%s%s ", ftell(out) ? ", " : "", noun);
	for (size_t i = 0; i < list->count; i++) {
		size_t last = i;

		fprintf(out, "%s%d", i ? "," : "", ids[i]);
		while (ranges && last + 1 < list->count &&
		       ids[last + 1] == ids[last] + 1)
			last++;
		if (last > i + 1) {
			fprintf(out, "-%d", ids[last]);
			i = last;
		}
	}
}

static void put_command(FILE *out, char **command)
{
	for (char **word = command; *word; word++)
		fprintf(out, "%c%s", word == command ? '\'' : ' ', *word);
	fputc('\'', out);
}

char *subject_of(const struct stat_options *options, bool on_cpus)
{
	char *text = NULL;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	put_ids(out, "process", &options->processes, false);
	put_ids(out, "thread", &options->threads, false);
	put_ids(out, "CPU", &options->cpus, true);
	if (!ftell(out) && on_cpus)
		fputs("all CPUs", out);
	if (!ftell(out))
		put_command(out, options->command);
	return checked(fclose(out) ? NULL : text);
}
