// SPDX-License-Identifier: GPL-2.0-only
#include "locate.h"

#include <stdlib.h>

#include "../util.h"
#include "name.h"
#include "symbol.h"

/* The program's own function, or else the one that a library exports. */
static struct image *search_objects(struct objects *objects, const char *name,
				    struct symbol *symbol)
{
	struct image *image = objects_get(objects, 0), *found = NULL;
	enum symbol_status status;

	objects_find_debug(objects, image);
	status = symbol_find(symbol, image, name, SYMBOL_ANY);
	if (status == SYMBOL_FOUND)
		return image;
	if (status != SYMBOL_IMPORTED && status != SYMBOL_MISSING &&
	    status != SYMBOL_STRIPPED)
		die("%s", symbol->problem);

	for (size_t i = 1; (image = objects_get(objects, i)); i++) {
		struct symbol exported;

		status = symbol_find(&exported, image, name, SYMBOL_EXPORTED);
		if (status == SYMBOL_AMBIGUOUS)
			die("%s", exported.problem);
		if (status != SYMBOL_FOUND)
			continue;
		if (found)
			die("'%s' is ambiguous: choose %s:%s or %s:%s", name,
			    found->name, name, image->name, name);
		found = image;
		*symbol = exported;
	}
	if (!found)
		die("%s", symbol->problem);
	return found;
}

struct location locate(struct objects *objects, const char *function)
{
	char *copy = formatted("%s", function), *colon = name_file_colon(copy);
	const char *name = trimmed(colon ? colon + 1 : copy), *file = NULL;
	struct symbol symbol;
	struct image *image;

	if (colon) {
		*colon = '\0';
		file = trimmed(copy);
	}
	if (!*name || (file && !*file))
		die("--function takes NAME or FILE:NAME, not '%s'", function);

	if (file) {
		image = objects_find(objects, file);
		objects_find_debug(objects, image);
		if (symbol_find(&symbol, image, name, SYMBOL_ANY))
			die("%s", symbol.problem);
	} else {
		image = search_objects(objects, name, &symbol);
	}
	free(copy);
	return (struct location){ image, symbol.address, symbol.is_ifunc };
}
