/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding a function in an ELF file by its name. */
#ifndef CPMU_SYMBOL_H
#define CPMU_SYMBOL_H

#include "image.h"

enum symbol_status {
	SYMBOL_FOUND,
	SYMBOL_BAD_FILE,
	SYMBOL_MISSING,
	SYMBOL_STRIPPED, /* missing, from a file that has no .symtab */
	SYMBOL_IMPORTED, /* the file takes it from a library */
	SYMBOL_NOT_FUNCTION,
	SYMBOL_AMBIGUOUS,
};

enum symbol_scope {
	SYMBOL_ANY,
	SYMBOL_EXPORTED, /* what other files can link to */
	SYMBOL_LINKED, /* the same, by its very symbol */
};

struct symbol {
	uint64_t address;
	bool is_ifunc; /* the address is then its resolver's */
	char problem[4096]; /* why it was not found, and what to do */
};

/* @name may end in "@0xADDRESS", to choose among functions of one name. */
enum symbol_status symbol_find(struct symbol *symbol, const struct image *image,
			       const char *name, enum symbol_scope scope);

/*
 * Visits the cold parts of the function at @start, or the function of the cold
 * part there. False if the file's symbols do not tell of such parts.
 */
bool symbol_each_part(const struct image *image, uint64_t start,
		      void (*visit)(uint64_t address, void *), void *context);

#endif /* CPMU_SYMBOL_H */
