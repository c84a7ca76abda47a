// SPDX-License-Identifier: MIT
#include "topdown.h"

#include <string.h>

#include "../../driver/events/amd/models.h"
#include "../../driver/events/arm/models.h"
#include "message.h"

#define ANY CPMU_ANY_MODEL

/* A longer command would not be read. */
#define MOST_NEXT 3

enum role {
	ROLE_SHARE,
	ROLE_SLOTS,
	ROLE_CYCLES,
	ROLE_PART,
};

#define SHARE(text, next, about) \
	{ ROLE_SHARE,            \
	  { .name = (text), .groups = (next), .description = (about) } },
#define WAY(role, text, zens, cores, formula) \
	{ role,                               \
	  { .name = (text),                   \
	    .expression = (formula),          \
	    .scale = 1,                       \
	    .unit = "%",                      \
	    .origin = CPMU_FROM_TREE,         \
	    .amd = (zens),                    \
	    .arm = (cores) } },
#define OF_SLOTS(name, expression) WAY(ROLE_SLOTS, name, ANY, ANY, expression)
#define OF_CYCLES(name, expression) WAY(ROLE_CYCLES, name, ANY, ANY, expression)
#define PART(name, zens, cores, expression) \
	WAY(ROLE_PART, name, zens, cores, expression)

static const struct row {
	enum role role;
	struct cpmu_definition definition;
} rows[] = {
#include "topdown.def"
	{}
};

/* Without these, the shares would not make up the whole. */
static const char *const essential[][5] = {
	[ROLE_SLOTS] = { "retiring", "bad-speculation", "frontend-bound",
			 "backend-bound" },
	[ROLE_CYCLES] = { "not-stalled" },
};

/* The first row after @share that this CPU supports, or NULL. */
static const struct cpmu_definition *
find_way(const struct cpmu_vocabulary *vocabulary, const struct row *share,
	 enum role basis)
{
	for (const struct row *row = share + 1; row->role != ROLE_SHARE;
	     row++) {
		if ((row->role == basis || row->role == ROLE_PART) &&
		    cpmu_definition_applies(vocabulary->machine,
					    &row->definition) &&
		    cpmu_is_supported(vocabulary, &row->definition))
			return &row->definition;
	}
	return NULL;
}

static bool has_basis(const struct cpmu_vocabulary *vocabulary, enum role basis)
{
	for (const char *const *name = essential[basis]; *name; name++) {
		const struct row *share = rows;

		while (strcmp(share->definition.name, *name) != 0)
			share++;
		if (!find_way(vocabulary, share, basis))
			return false;
	}
	return true;
}

/* The last of @groups is one of ours, for a CPU that has none of the vendors'. */
static void choose_next(const struct cpmu_vocabulary *vocabulary,
			const char *groups, struct cpmu_share *share)
{
	struct cpmu_word rest = cpmu_word(groups);

	*share->next = '\0';
	for (int count = 0; rest.length && count < MOST_NEXT;) {
		struct cpmu_word group = cpmu_word_split(&rest, ',');

		if ((rest.length || !count) &&
		    cpmu_has_group(vocabulary, group))
			cpmu_append(share->next, sizeof(share->next), "%s%.*s",
				    count++ ? "," : "", CPMU_SHOW(group));
	}
}

static int level_of(const char *name)
{
	int level = 1;

	for (; *name; name++)
		level += *name == '.';
	return level;
}

static int add_share(struct cpmu_selection *selection,
		     const struct cpmu_definition *way,
		     struct cpmu_word modifiers, struct cpmu_error *error)
{
	struct cpmu_formula formula;
	int ret = cpmu_formula_bind(&formula, &selection->vocabulary, way,
				    modifiers, error);

	if (!ret)
		return cpmu_selection_add(selection, CPMU_TOPDOWN ".", &formula,
					  modifiers, error);
	cpmu_formula_free(&formula);
	return ret;
}

static int add_tree(struct cpmu_selection *selection, enum role basis,
		    struct cpmu_word modifiers, struct cpmu_error *error)
{
	/* The latest share of each level, or -1 if the CPU lacks it */
	int latest[CPMU_MAX_LEVELS + 1] = {}, root = -1;

	for (const struct row *row = rows; row->definition.name; row++) {
		const struct cpmu_definition *about = &row->definition, *way;
		const char *dot = strrchr(about->name, '.');
		int level = level_of(about->name);
		struct cpmu_share *share;

		if (row->role != ROLE_SHARE)
			continue;
		latest[level] = -1;
		way = latest[level - 1] < 0 ?
			      NULL :
			      find_way(&selection->vocabulary, row, basis);
		if (!way)
			continue;
		latest[level] = add_share(selection, way, modifiers, error);
		if (latest[level] < 0)
			return latest[level];
		root = root < 0 ? latest[level] : root;
		share = &selection->metrics[latest[level]].share;
		*share = (struct cpmu_share){
			.label = dot ? dot + 1 : about->name,
			.description = about->description,
			.level = level,
			.root = root,
			.parent = latest[level - 1],
			.of_cycles = basis == ROLE_CYCLES,
		};
		choose_next(&selection->vocabulary, about->groups, share);
	}
	return 0;
}

int cpmu_topdown_select(struct cpmu_selection *selection,
			struct cpmu_word modifiers, struct cpmu_error *error)
{
	for (enum role basis = ROLE_SLOTS; basis <= ROLE_CYCLES; basis++) {
		if (has_basis(&selection->vocabulary, basis))
			return add_tree(selection, basis, modifiers, error);
	}
	return cpmu_fail(
		error, CPMU_ERROR_UNKNOWN_METRIC,
		"top-down needs events for the stalls of the front end and of the back end, and none are known for this CPU");
}
