/* SPDX-License-Identifier: GPL-2.0-only */
/* A program or a library on disk, which may be damaged. */
#ifndef CPMU_IMAGE_H
#define CPMU_IMAGE_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum image_status {
	IMAGE_USABLE,
	IMAGE_NOT_ELF,
	IMAGE_DAMAGED,
	IMAGE_FOREIGN, /* not a 64-bit program or library of the machine */
};

struct image {
	char *name; /* its path, for messages */
	int fd;
	struct stat file;
	enum image_status status;
	char *problem; /* unless it is usable */
	Elf *elf;
	GElf_Ehdr header;
	Elf_Scn *symtab, *dynsym, *versions, *dynamic;
	bool is_go;
	struct image *debug; /* its separate symbols, or NULL */
};

/* An entry of a table of symbols */
struct image_symbol {
	const char *name;
	GElf_Sym entry;
	bool hidden; /* only programs that were linked long ago get this version */
};

/* What the loader puts into a slot of the global offset table */
struct image_slot {
	const char *import; /* a function's name, or else: */
	uint64_t address; /* in this file */
	bool is_resolver; /* that of an IFUNC */
};

#ifdef __aarch64__
#define OUR_MACHINE EM_AARCH64
#else
#define OUR_MACHINE EM_X86_64
#endif

/* Takes over @fd. The result's status says whether it is of any use. */
struct image *image_open(int fd, const char *name, int machine);
void image_close(struct image *image);

bool image_same(const struct image *a, const struct image *b);
bool image_is_library(const struct image *image);

/* The dynamic loader that a program asks for, to be freed, or NULL. */
char *image_loader(const struct image *image);

/* Where its debug file would be, by its build id. To be freed, or NULL. */
char *image_debug_path(const struct image *image);

/* Takes over @debug, and keeps it if it is of the same build. */
void image_offer_debug(struct image *image, struct image *debug);

/* @table may be NULL. False if it is damaged. */
bool image_each_symbol(const struct image *image, Elf_Scn *table,
		       void (*visit)(const struct image_symbol *, void *),
		       void *context);

/* Where @size bytes of code lie in the file. False if they are not code. */
bool image_code_offset(const struct image *image, uint64_t address,
		       uint64_t size, uint64_t *offset);

/* These last until the image is closed. NULL if the file lacks the bytes. */
const uint8_t *image_bytes(const struct image *image, uint64_t offset,
			   uint64_t size);

/* The name of the section that holds @address, or "". */
const char *image_section(const struct image *image, uint64_t address,
			  GElf_Shdr *header);

/* False unless only the loader writes to @address. */
bool image_read_slot(const struct image *image, uint64_t address,
		     struct image_slot *slot);

bool image_segment(const struct image *image, GElf_Word type,
		   const uint64_t *address, GElf_Phdr *segment);

#endif /* CPMU_IMAGE_H */
