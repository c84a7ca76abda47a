// SPDX-License-Identifier: MIT
#include "description.h"

#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "word.h"

/* Arrays, because the loader would relocate pointers at every start. */
struct text {
	char name[48], words[72];
};

/* With its NUL spelled out, a text that does not fit fails to compile. */
#define TEXT(name, words) { name "\0", words "\0" },

static const struct text amd_events[] = {
#include "descriptions/amd_events.def"
};

static const struct text amd_masks[] = {
#include "descriptions/amd_masks.def"
};

static const struct text arm_events[] = {
#include "descriptions/arm_events.def"
};

static int compare(const void *key, const void *row)
{
	const struct cpmu_word *name = key;
	const char *other = ((const struct text *)row)->name;
	int order = strncmp(name->text, other, name->length);

	return order ? order : -(other[name->length] != '\0');
}

static const char *find_in(const struct text *table, size_t bytes,
			   struct cpmu_word name)
{
	const struct text *row = bsearch(&name, table, bytes / sizeof(*table),
					 sizeof(*table), compare);

	return row ? row->words : NULL;
}

#define find(table, name) find_in(table, sizeof(table), name)

static bool add(char *text, size_t size, const char *before, const char *words)
{
	if (words)
		cpmu_append(text, size, "%s%s", before, words);
	return words;
}

static bool add_mask(char *text, size_t size, const char *mask)
{
	const char *last = strrchr(mask, '_');
	struct cpmu_word first = { mask, last ? last - mask : 0 };

	if (add(text, size, ": ", find(amd_masks, cpmu_word(mask))))
		return true;
	return last && add(text, size, ": ", find(amd_masks, first)) &&
	       add(text, size, ", ", find(amd_masks, cpmu_word(last + 1)));
}

bool cpmu_entry_describe(const struct cpmu_entry *entry, char *text,
			 size_t size)
{
	struct cpmu_word mask = cpmu_word(cpmu_entry_short_name(entry));
	struct cpmu_word event = cpmu_word_split(&mask, '.');
	bool whole;

	if (entry->description)
		return add(text, size, "", entry->description);
	if (entry->source == CPMU_SOURCE_ARM)
		return add(text, size, "", find(arm_events, event));

	whole = add(text, size, "", find(amd_events, event)) &&
		(!mask.length || add_mask(text, size, mask.text));
	if (cpmu_amd_kind(entry->config) == CPMU_KIND_PAIR)
		cpmu_append(text, size, "; takes two counters");
	return whole;
}
