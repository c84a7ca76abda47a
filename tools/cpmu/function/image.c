// SPDX-License-Identifier: GPL-2.0-only
#include "image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../util.h"

#define VERSION_HIDDEN 0x8000
#define MAX_BUILD_ID 64

static bool damaged(struct image *image, const char *part)
{
	image->status = IMAGE_DAMAGED;
	image->problem =
		formatted("%s is a damaged ELF file: cannot read its %s",
			  image->name, part);
	return false;
}

static bool read_header(struct image *image, int machine)
{
	const GElf_Ehdr *header = &image->header;
	char magic[SELFMAG];

	if (!S_ISREG(image->file.st_mode) ||
	    pread(image->fd, magic, SELFMAG, 0) != SELFMAG ||
	    memcmp(magic, ELFMAG, SELFMAG) != 0) {
		image->status = IMAGE_NOT_ELF;
		image->problem = formatted(
			"%s is not an ELF file: name the program or library that has the function, as FILE:NAME",
			image->name);
		return false;
	}
	elf_version(EV_CURRENT);
	image->elf = elf_begin(image->fd, ELF_C_READ, NULL);
	if (!gelf_getehdr(image->elf, &image->header))
		return damaged(image, "header");
	if (header->e_machine == machine &&
	    header->e_ident[EI_CLASS] == ELFCLASS64 &&
	    (header->e_type == ET_EXEC || header->e_type == ET_DYN))
		return true;
	image->status = IMAGE_FOREIGN;
	image->problem = formatted(
		"%s is not a 64-bit program or library for this machine",
		image->name);
	return false;
}

static const char *section_name(const struct image *image, Elf_Scn *section,
				GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names) ||
	    !gelf_getshdr(section, header))
		return NULL;
	return elf_strptr(image->elf, names, header->sh_name);
}

static bool read_sections(struct image *image)
{
	Elf_Scn *section = NULL;
	size_t count;

	/* libelf takes a table that is cut off for an empty one. */
	if (elf_getshdrnum(image->elf, &count) ||
	    (image->header.e_shoff && !count))
		return damaged(image, "table of sections");
	while ((section = elf_nextscn(image->elf, section))) {
		GElf_Shdr header;
		const char *name = section_name(image, section, &header);

		if (!name)
			return damaged(image, "table of sections");
		image->is_go |= !strcmp(name, ".go.buildinfo") ||
				!strcmp(name, ".note.go.buildid");
		if (header.sh_type == SHT_SYMTAB)
			image->symtab = section;
		else if (header.sh_type == SHT_DYNSYM)
			image->dynsym = section;
		else if (header.sh_type == SHT_GNU_versym)
			image->versions = section;
		else if (header.sh_type == SHT_DYNAMIC)
			image->dynamic = section;
	}
	return true;
}

struct image *image_open(int fd, const char *name, int machine)
{
	struct image *image = zeroed(1, sizeof(*image));

	image->name = formatted("%s", name);
	image->fd = fd;
	fstat(fd, &image->file);
	if (read_header(image, machine))
		read_sections(image);
	return image;
}

void image_close(struct image *image)
{
	while (image) {
		struct image *debug = image->debug;

		elf_end(image->elf);
		close(image->fd);
		free(image->problem);
		free(image->name);
		free(image);
		image = debug;
	}
}

bool image_same(const struct image *a, const struct image *b)
{
	return a->file.st_dev == b->file.st_dev &&
	       a->file.st_ino == b->file.st_ino;
}

/* A position-independent program differs from a library by one flag. */
bool image_is_library(const struct image *image)
{
	Elf_Data *entries = elf_getdata(image->dynamic, NULL);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(entries, i, &entry); i++) {
		if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
			return false;
	}
	return image->header.e_type == ET_DYN;
}

bool image_segment(const struct image *image, GElf_Word type,
		   const uint64_t *address, GElf_Phdr *segment)
{
	uint64_t size = image->file.st_size;

	for (int i = 0; gelf_getphdr(image->elf, i, segment); i++) {
		if (segment->p_type == type &&
		    (!address ||
		     *address - segment->p_vaddr < segment->p_filesz))
			return segment->p_offset <= size &&
			       segment->p_filesz <= size - segment->p_offset;
	}
	return false;
}

const uint8_t *image_bytes(const struct image *image, uint64_t offset,
			   uint64_t size)
{
	Elf_Data *data = elf_getdata_rawchunk(image->elf, (int64_t)offset, size,
					      ELF_T_BYTE);

	return data && size ? data->d_buf : NULL;
}

bool image_code_offset(const struct image *image, uint64_t address,
		       uint64_t size, uint64_t *offset)
{
	GElf_Phdr segment;

	if (!image_segment(image, PT_LOAD, &address, &segment) ||
	    !(segment.p_flags & PF_X) ||
	    size > segment.p_filesz - (address - segment.p_vaddr))
		return false;
	*offset = address - segment.p_vaddr + segment.p_offset;
	return true;
}

char *image_loader(const struct image *image)
{
	const uint8_t *text = NULL;
	GElf_Phdr segment;

	if (image_segment(image, PT_INTERP, NULL, &segment))
		text = image_bytes(image, segment.p_offset, segment.p_filesz);
	return text ? checked(strndup((char *)text, segment.p_filesz)) : NULL;
}

static char *build_id_path(Elf_Data *notes)
{
	size_t next = 0, name, bytes;
	GElf_Nhdr note;

	while ((next = gelf_getnote(notes, next, &note, &name, &bytes))) {
		const uint8_t *base = notes->d_buf;
		char id[2 * MAX_BUILD_ID + 1];

		if (note.n_type != NT_GNU_BUILD_ID ||
		    note.n_namesz != sizeof(ELF_NOTE_GNU) ||
		    memcmp(base + name, ELF_NOTE_GNU, note.n_namesz) != 0 ||
		    note.n_descsz < 2 || note.n_descsz > MAX_BUILD_ID)
			continue;
		for (size_t i = 0; i < note.n_descsz; i++)
			snprintf(id + 2 * i, 3, "%02x", base[bytes + i]);
		return formatted("/usr/lib/debug/.build-id/%.2s/%s.debug", id,
				 id + 2);
	}
	return NULL;
}

char *image_debug_path(const struct image *image)
{
	Elf_Scn *section = NULL;
	char *path = NULL;
	GElf_Shdr header;

	while (!path && (section = elf_nextscn(image->elf, section))) {
		if (gelf_getshdr(section, &header) &&
		    header.sh_type == SHT_NOTE)
			path = build_id_path(elf_getdata(section, NULL));
	}
	return path;
}

void image_offer_debug(struct image *image, struct image *debug)
{
	char *ours = image_debug_path(image), *theirs = image_debug_path(debug);

	if (!image->debug && debug->status == IMAGE_USABLE && debug->symtab &&
	    ours && theirs && !strcmp(ours, theirs))
		image->debug = debug;
	else
		image_close(debug);
	free(ours);
	free(theirs);
}

static bool read_symbol(const struct image *image, Elf_Scn *table, int index,
			struct image_symbol *symbol)
{
	GElf_Versym version = 0;
	GElf_Shdr header;

	if (!gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), index, &symbol->entry))
		return false;
	if (table == image->dynsym)
		gelf_getversym(elf_getdata(image->versions, NULL), index,
			       &version);
	symbol->hidden = version & VERSION_HIDDEN;
	symbol->name = elf_strptr(image->elf, header.sh_link,
				  symbol->entry.st_name);
	return symbol->name;
}

bool image_each_symbol(const struct image *image, Elf_Scn *table,
		       void (*visit)(const struct image_symbol *, void *),
		       void *context)
{
	Elf_Data *entries = elf_getdata(table, NULL);
	struct image_symbol symbol;

	if (!entries)
		return !table;
	for (size_t i = 0; i < entries->d_size / sizeof(Elf64_Sym); i++) {
		if (!read_symbol(image, table, (int)i, &symbol))
			return false;
		visit(&symbol, context);
	}
	return true;
}

const char *image_section(const struct image *image, uint64_t address,
			  GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(image->elf, section))) {
		const char *name = section_name(image, section, header);

		if (name && header->sh_flags & SHF_ALLOC &&
		    header->sh_type != SHT_NOBITS &&
		    address - header->sh_addr < header->sh_size)
			return name;
	}
	return "";
}

static bool interpret(const struct image *image, const GElf_Rela *relocation,
		      struct image_slot *slot)
{
	struct image_symbol symbol;

	*slot = (struct image_slot){ .address = relocation->r_addend };
	switch (GELF_R_TYPE(relocation->r_info)) {
	case R_X86_64_IRELATIVE:
	case R_AARCH64_IRELATIVE:
		slot->is_resolver = true;
		return true;
	case R_X86_64_RELATIVE:
	case R_AARCH64_RELATIVE:
		return true;
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
	case R_AARCH64_JUMP_SLOT:
	case R_AARCH64_GLOB_DAT:
		if (read_symbol(image, image->dynsym,
				GELF_R_SYM(relocation->r_info), &symbol))
			slot->import = symbol.name;
		return slot->import;
	}
	return false;
}

bool image_read_slot(const struct image *image, uint64_t address,
		     struct image_slot *slot)
{
	Elf_Scn *section = NULL;
	GElf_Rela relocation;
	GElf_Shdr header;

	if (strncmp(image_section(image, address, &header), ".got", 4) != 0)
		return false;
	while ((section = elf_nextscn(image->elf, section))) {
		Elf_Data *entries;

		if (!gelf_getshdr(section, &header) ||
		    header.sh_type != SHT_RELA)
			continue;
		entries = elf_getdata(section, NULL);
		for (int i = 0; gelf_getrela(entries, i, &relocation); i++) {
			if (relocation.r_offset == address)
				return interpret(image, &relocation, slot);
		}
	}
	return false;
}
