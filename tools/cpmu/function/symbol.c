// SPDX-License-Identifier: GPL-2.0-only
#include "symbol.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../util.h"
#include "name.h"

#define MAX_LISTED 16
#define MAX_NEAR 6

struct candidate {
	const char *symbol;
	uint64_t address;
	int distance;
};

struct search {
	const struct image *image;
	enum symbol_scope scope;
	char *name;
	uint64_t address; /* that the user chose, or 0 */
	struct symbol *result;

	bool demangled, hidden; /* what this round compares */
	struct candidate matches[MAX_LISTED]; /* at distinct addresses */
	struct candidate near[MAX_NEAR + 1]; /* the nearest first */
	size_t nr_matches, nr_near;
	bool more_matches, imported, other_kind, cold;
};

/* Adds to the result's problem. */
static PRINTF_LIKE(2) void say(const struct search *search, const char *format,
			       ...)
{
	char *problem = search->result->problem;
	size_t used = strlen(problem);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem + used, sizeof(search->result->problem) - used,
		  format, arguments);
	va_end(arguments);
}

static void add_match(struct search *search, const struct image_symbol *symbol)
{
	uint64_t address = symbol->entry.st_value;

	if (GELF_ST_TYPE(symbol->entry.st_info) == STT_GNU_IFUNC)
		search->result->is_ifunc = true;
	for (size_t i = 0; i < search->nr_matches; i++) {
		if (search->matches[i].address == address)
			return;
	}
	if (search->nr_matches == MAX_LISTED)
		search->more_matches = true;
	else
		search->matches[search->nr_matches++] =
			(struct candidate){ symbol->name, address, 0 };
}

static void add_near(struct search *search, const char *symbol, int distance)
{
	size_t place = search->nr_near;

	if (distance == NAME_FAR)
		return;
	for (size_t i = 0; i < search->nr_near; i++) {
		if (!strcmp(search->near[i].symbol, symbol))
			return;
	}
	for (; place && search->near[place - 1].distance > distance; place--)
		search->near[place] = search->near[place - 1];
	search->near[place] = (struct candidate){ symbol, 0, distance };
	search->nr_near += search->nr_near < MAX_NEAR;
}

/* GCC moves unlikely code to a part with a name of its own. */
static bool is_cold_part(const struct search *search, const char *symbol)
{
	return !search->image->is_go && name_cold_suffix(symbol);
}

static bool is_named(struct search *search, const char *symbol, bool suggest)
{
	bool same = false;

	if (!search->demangled)
		return !strcmp(symbol, search->name);
	/* Without its parameters, it would have its function's name. */
	if (is_cold_part(search, symbol))
		return false;
	for (int full = 0; !same && full <= !!strchr(search->name, '(');
	     full++) {
		char *readable = name_readable(symbol, full);

		same = name_equal(readable, search->name);
		if (suggest)
			add_near(search, symbol,
				 name_distance(search->name, readable));
		free(readable);
	}
	return same;
}

static void consider(const struct image_symbol *symbol, void *context)
{
	int type = GELF_ST_TYPE(symbol->entry.st_info);
	bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC;
	bool defined = symbol->entry.st_shndx != SHN_UNDEF;
	struct search *search = context;

	if (symbol->hidden != search->hidden ||
	    (search->address && search->address != symbol->entry.st_value) ||
	    !is_named(search, symbol->name, is_code))
		return;
	if (!defined)
		search->imported = true;
	else if (!is_code)
		search->other_kind = true;
	else if (is_cold_part(search, symbol->name))
		search->cold = true;
	else
		add_match(search, symbol);
}

/* The file's own names come before those that only its debug file has. */
static bool search_tables(struct search *search)
{
	const struct image *image = search->image, *debug = image->debug;
	bool all = search->scope == SYMBOL_ANY, intact;

	search->hidden = false;
	intact = image_each_symbol(image, all ? image->symtab : NULL, consider,
				   search) &&
		 image_each_symbol(image, image->dynsym, consider, search);
	search->hidden = true;
	if (intact && !search->nr_matches)
		image_each_symbol(image, image->dynsym, consider, search);
	search->hidden = false;
	if (intact && !search->nr_matches && all && debug)
		image_each_symbol(debug, debug->symtab, consider, search);
	return intact;
}

static void list_near_names(const struct search *search)
{
	char *names[MAX_NEAR];

	for (size_t i = 0; i < search->nr_near; i++) {
		bool listed = false;

		names[i] = name_readable(search->near[i].symbol,
					 strchr(search->name, '('));
		for (size_t j = 0; j < i; j++)
			listed |= !strcmp(names[i], names[j]);
		if (!listed)
			say(search, "%s '%s'",
			    i ? "," : "; near names:", names[i]);
	}
	for (size_t i = 0; i < search->nr_near; i++)
		free(names[i]);
}

static enum symbol_status explain_absence(const struct search *search)
{
	const struct image *image = search->image;
	const char *path = image->name, *name = search->name;
	bool stripped = !image->symtab && !image->debug;
	char *debug = stripped ? image_debug_path(image) : NULL;
	enum symbol_status status = SYMBOL_MISSING;

	if (search->address) {
		say(search, "%s has no function '%s' at %#" PRIx64, path, name,
		    search->address);
	} else if (search->other_kind || search->cold) {
		status = SYMBOL_NOT_FUNCTION;
		say(search, "'%s' in %s is not a function%s", name, path,
		    search->cold ? ", but a part of one" : "");
	} else if (search->imported) {
		status = SYMBOL_IMPORTED;
		say(search,
		    "%s takes '%s' from a library: name that, as FILE:%s", path,
		    name, name);
	} else if (stripped) {
		status = SYMBOL_STRIPPED;
		say(search, "%s is stripped, and exports no function '%s'",
		    path, name);
		if (debug)
			say(search, ", and its symbols are not in %s", debug);
		list_near_names(search);
	} else {
		say(search,
		    "%s has no function '%s': it may be misspelt or inlined",
		    path, name);
		list_near_names(search);
	}
	free(debug);
	return status;
}

/* Each choice is given in a form that selects it. */
static enum symbol_status explain_ambiguity(const struct search *search)
{
	char *names[MAX_LISTED];

	say(search, "'%s' is ambiguous in %s: choose one of", search->name,
	    search->image->name);
	for (size_t i = 0; i < search->nr_matches; i++)
		names[i] = name_readable(search->matches[i].symbol, true);
	for (size_t i = 0; i < search->nr_matches; i++) {
		bool unique = !search->more_matches &&
			      !name_equal(names[i], search->name);

		for (size_t j = 0; j < search->nr_matches; j++)
			unique &= i == j || !name_equal(names[i], names[j]);
		say(search, "%s '%s", i ? "," : "", names[i]);
		if (!unique)
			say(search, "@%#" PRIx64, search->matches[i].address);
		say(search, "'");
	}
	if (search->more_matches)
		say(search, ", or another that nm -C lists");
	for (size_t i = 0; i < search->nr_matches; i++)
		free(names[i]);
	return SYMBOL_AMBIGUOUS;
}

static enum symbol_status search_image(struct search *search)
{
	const struct image *image = search->image;
	uint64_t offset;

	if (image->status != IMAGE_USABLE) {
		say(search, "%s", image->problem);
		return SYMBOL_BAD_FILE;
	}
	if (!search_tables(search)) {
		say(search, "%s is a damaged ELF file: cannot read its symbols",
		    image->name);
		return SYMBOL_BAD_FILE;
	}
	search->demangled = true;
	if (!search->nr_matches && search->scope != SYMBOL_LINKED)
		search_tables(search);

	if (!search->nr_matches)
		return explain_absence(search);
	if (search->nr_matches > 1)
		return explain_ambiguity(search);
	search->result->address = search->matches[0].address;
	if (image_code_offset(image, search->result->address, 1, &offset))
		return SYMBOL_FOUND;
	say(search,
	    "%s is damaged, or holds only debugging data: it has no code for '%s'",
	    image->name, search->name);
	return SYMBOL_BAD_FILE;
}

static void split_off_address(struct search *search)
{
	char *at = strcasestr(search->name, "@0x"), *end;
	uint64_t address = at ? strtoull(at + 1, &end, 16) : 0;

	if (address && !*end) {
		search->address = address;
		*at = '\0';
	}
}

enum symbol_status symbol_find(struct symbol *symbol, const struct image *image,
			       const char *name, enum symbol_scope scope)
{
	struct search search = {
		.image = image,
		.scope = scope,
		.name = formatted("%s", name),
		.result = symbol,
	};
	enum symbol_status status;

	*symbol = (struct symbol){};
	split_off_address(&search);
	status = search_image(&search);
	free(search.name);
	return status;
}

struct parts {
	const struct image *named;
	uint64_t start;
	const char *name; /* one of those at the start */
	bool has_sources, has_statics;
	void (*visit)(uint64_t address, void *context);
	void *context;
};

static bool is_part_of(const char *part, const char *whole)
{
	size_t length = strlen(whole);

	return !strncmp(part, whole, length) &&
	       name_cold_suffix(part) == part + length;
}

static void match_part(const struct image_symbol *symbol, void *context)
{
	const struct parts *parts = context;

	/* An empty part has the address of whatever follows it. */
	if (GELF_ST_TYPE(symbol->entry.st_info) == STT_FUNC &&
	    symbol->entry.st_size &&
	    (is_part_of(symbol->name, parts->name) ||
	     is_part_of(parts->name, symbol->name)))
		parts->visit(symbol->entry.st_value, parts->context);
}

/* A part is named after just one of its function's aliases. */
static void match_alias(const struct image_symbol *symbol, void *context)
{
	unsigned char info = symbol->entry.st_info;
	struct parts *parts = context;

	parts->has_sources |= GELF_ST_TYPE(info) == STT_FILE;
	parts->has_statics |= info == GELF_ST_INFO(STB_LOCAL, STT_FUNC);
	if (symbol->entry.st_value != parts->start || !symbol->entry.st_size)
		return;
	parts->name = symbol->name;
	image_each_symbol(parts->named, parts->named->symtab, match_part,
			  parts);
}

bool symbol_each_part(const struct image *image, uint64_t start,
		      void (*visit)(uint64_t address, void *), void *context)
{
	struct parts parts = { .named = image->debug ?: image,
			       .start = start,
			       .visit = visit,
			       .context = context };

	/* ld -x and strip -x drop the parts, and each drops one of these too. */
	return image_each_symbol(parts.named, parts.named->symtab, match_alias,
				 &parts) &&
	       parts.has_sources && parts.has_statics;
}
