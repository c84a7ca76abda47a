/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding a function in an ELF file, which may be damaged. */
#ifndef CPMU_SYMBOL_H
#define CPMU_SYMBOL_H

#include <stdbool.h>
#include <stdint.h>

enum symbol_status {
	SYMBOL_FOUND,
	SYMBOL_UNREADABLE, /* the file cannot be opened */
	SYMBOL_NOT_ELF,
	SYMBOL_DAMAGED,
	SYMBOL_FOREIGN, /* not a 64-bit program or library of this machine */
	SYMBOL_GO,
	SYMBOL_MISSING,
	SYMBOL_STRIPPED, /* missing, from a file that has no .symtab */
	SYMBOL_IMPORTED, /* the file takes it from a library */
	SYMBOL_NOT_FUNCTION,
	SYMBOL_AMBIGUOUS,
	SYMBOL_IFUNC,
	SYMBOL_UNSAFE, /* a return probe on it would crash the program */
};

struct symbol {
	uint64_t offset; /* of its first instruction, in the file */
	bool in_library;
	char problem[1024]; /* why it was not found, and what to do */
};

/*
 * @name may end in "@0xADDRESS", to choose among functions of one name. With
 * @exported_only, only what other files can link to is considered.
 */
enum symbol_status symbol_find(struct symbol *symbol, const char *path,
			       const char *name, bool exported_only);

/* The dynamic loader that a program asks for, to be freed, or NULL. */
char *symbol_loader(const char *path);

#endif /* CPMU_SYMBOL_H */
