// SPDX-License-Identifier: GPL-2.0-only
#include "symbol.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../util.h"

#ifdef __aarch64__
#define OUR_MACHINE EM_AARCH64
#else
#define OUR_MACHINE EM_X86_64
#endif

/* In a symbol's version: only programs that were linked long ago get it. */
#define VERSION_HIDDEN 0x8000

#define MAX_MATCHES 16

struct elf_file {
	int fd;
	Elf *elf;
	uint64_t size;
	GElf_Ehdr header;
	Elf_Scn *symtab, *dynsym, *versions, *dynamic;
};

struct search {
	const char *path;
	char *name;
	uint64_t address; /* that the user chose, or 0 */
	struct symbol *result;

	uint64_t matches[MAX_MATCHES]; /* distinct addresses */
	size_t nr_matches;
	bool ifunc, imported, other_kind;
	const char *clone; /* such as "name.constprop.0" */
};

static PRINTF_LIKE(3) enum symbol_status
	fail(const struct search *search, enum symbol_status status,
	     const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(search->result->problem, sizeof(search->result->problem),
		  format, arguments);
	va_end(arguments);
	return status;
}

static enum symbol_status damaged(const struct search *search, const char *part)
{
	return fail(search, SYMBOL_DAMAGED,
		    "%s is a damaged ELF file: cannot read its %s",
		    search->path, part);
}

/* Sets errno if it fails. The file need not be ELF. */
static bool open_file(struct elf_file *file, const char *path)
{
	struct stat status;

	/* Without O_NONBLOCK, a FIFO would hang us. */
	*file = (struct elf_file){
		.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
	};
	if (file->fd < 0)
		return false;
	elf_version(EV_CURRENT);
	if (!fstat(file->fd, &status) && S_ISREG(status.st_mode)) {
		file->size = status.st_size;
		file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
	}
	return true;
}

static void close_file(struct elf_file *file)
{
	elf_end(file->elf);
	close(file->fd);
}

static bool has_elf_magic(const struct elf_file *file)
{
	char magic[SELFMAG];

	return file->size && pread(file->fd, magic, SELFMAG, 0) == SELFMAG &&
	       !memcmp(magic, ELFMAG, SELFMAG);
}

static enum symbol_status read_header(const struct search *search,
				      struct elf_file *file)
{
	const GElf_Ehdr *header = &file->header;

	if (!has_elf_magic(file))
		return fail(
			search, SYMBOL_NOT_ELF,
			"%s is not an ELF file: name the program or library that has the function, as FILE:%s",
			search->path, search->name);
	if (!gelf_getehdr(file->elf, &file->header))
		return damaged(search, "header");
	if (header->e_machine != OUR_MACHINE ||
	    header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    (header->e_type != ET_EXEC && header->e_type != ET_DYN))
		return fail(
			search, SYMBOL_FOREIGN,
			"%s is not a 64-bit program or library for this machine",
			search->path);
	return SYMBOL_FOUND;
}

static bool is_go_section(const char *name)
{
	return !strcmp(name, ".go.buildinfo") || !strcmp(name, ".gopclntab") ||
	       !strcmp(name, ".note.go.buildid");
}

static enum symbol_status read_sections(const struct search *search,
					struct elf_file *file)
{
	Elf_Scn *section = NULL;
	size_t count, names;

	/* libelf takes a table that is cut off for an empty one. */
	if (elf_getshdrnum(file->elf, &count) ||
	    (file->header.e_shoff && !count) ||
	    elf_getshdrstrndx(file->elf, &names))
		return damaged(search, "table of sections");
	while ((section = elf_nextscn(file->elf, section))) {
		const char *name = NULL;
		GElf_Shdr header;

		if (gelf_getshdr(section, &header))
			name = elf_strptr(file->elf, names, header.sh_name);
		if (!name)
			return damaged(search, "table of sections");
		if (is_go_section(name))
			return fail(
				search, SYMBOL_GO,
				"%s is a Go program: Go moves its stacks, and a return probe would crash it",
				search->path);
		if (header.sh_type == SHT_SYMTAB)
			file->symtab = section;
		else if (header.sh_type == SHT_DYNSYM)
			file->dynsym = section;
		else if (header.sh_type == SHT_GNU_versym)
			file->versions = section;
		else if (header.sh_type == SHT_DYNAMIC)
			file->dynamic = section;
	}
	return SYMBOL_FOUND;
}

static void add_match(struct search *search, uint64_t address)
{
	for (size_t i = 0; i < search->nr_matches; i++) {
		if (search->matches[i] == address)
			return;
	}
	if (search->nr_matches < MAX_MATCHES)
		search->matches[search->nr_matches++] = address;
}

static void consider(struct search *search, const GElf_Sym *entry,
		     const char *name)
{
	size_t length = strlen(search->name);
	int type = GELF_ST_TYPE(entry->st_info);

	if (strncmp(name, search->name, length) != 0)
		return;
	if (name[length] == '.' && type == STT_FUNC && !strstr(name, ".cold"))
		search->clone = name;
	if (name[length] ||
	    (search->address && search->address != entry->st_value))
		return;

	if (entry->st_shndx == SHN_UNDEF) {
		search->imported = true;
	} else if (type == STT_FUNC || type == STT_GNU_IFUNC) {
		search->ifunc |= type == STT_GNU_IFUNC;
		add_match(search, entry->st_value);
	} else {
		search->other_kind = true;
	}
}

/* Takes the symbols whose version is @hidden, or the others. */
static bool search_table(struct search *search, const struct elf_file *file,
			 Elf_Scn *table, bool hidden)
{
	Elf_Data *entries = elf_getdata(table, NULL), *versions = NULL;
	GElf_Shdr header;
	GElf_Sym entry;

	if (!table)
		return true;
	if (!entries || !gelf_getshdr(table, &header))
		return false;
	if (table == file->dynsym)
		versions = elf_getdata(file->versions, NULL);
	for (int i = 0; gelf_getsym(entries, i, &entry); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link,
					      entry.st_name);
		GElf_Versym version = 0;

		if (!name)
			return false;
		gelf_getversym(versions, i, &version);
		if (!!(version & VERSION_HIDDEN) == hidden)
			consider(search, &entry, name);
	}
	return true;
}

static enum symbol_status explain_absence(const struct search *search,
					  const struct elf_file *file)
{
	const char *path = search->path, *name = search->name;

	if (search->address)
		return fail(search, SYMBOL_MISSING,
			    "%s has no function '%s' at %#" PRIx64, path, name,
			    search->address);
	if (search->other_kind)
		return fail(search, SYMBOL_NOT_FUNCTION,
			    "'%s' in %s is not a function", name, path);
	if (search->imported)
		return fail(
			search, SYMBOL_IMPORTED,
			"%s takes '%s' from a library: name that, as FILE:%s",
			path, name, name);
	if (!file->symtab)
		return fail(search, SYMBOL_STRIPPED,
			    "%s is stripped, and exports no function '%s'",
			    path, name);
	if (search->clone)
		return fail(
			search, SYMBOL_MISSING,
			"%s has no function '%s', but the compiler made '%s' of it",
			path, name, search->clone);
	return fail(
		search, SYMBOL_MISSING,
		"%s has no function '%s': it may be misspelt, inlined, or mangled by C++",
		path, name);
}

static enum symbol_status explain_ambiguity(const struct search *search)
{
	char *choices = formatted("%s", "");

	for (size_t i = 0; i < search->nr_matches; i++) {
		char *longer = formatted("%s %s@%#" PRIx64, choices,
					 search->name, search->matches[i]);

		free(choices);
		choices = longer;
	}
	fail(search, SYMBOL_AMBIGUOUS,
	     "'%s' is ambiguous in %s: choose one of%s", search->name,
	     search->path, choices);
	free(choices);
	return SYMBOL_AMBIGUOUS;
}

/* A return probe replaces the return address, and puts it back just once. */
static const char *hazard(const struct search *search,
			  const struct elf_file *file)
{
	static const char *const return_twice[] = {
		"setjmp", "sigsetjmp", "getcontext", "swapcontext", "vfork",
	};
	const char *bare = search->name + strspn(search->name, "_");

	if (search->matches[0] == file->header.e_entry ||
	    strstr(search->name, ".cold"))
		return "is jumped to and not called";
	for (size_t i = 0; i < ARRAY_SIZE(return_twice); i++) {
		if (!strcmp(bare, return_twice[i]))
			return "can return twice";
	}
	return NULL;
}

static bool find_segment(const struct elf_file *file, GElf_Word type,
			 const uint64_t *address, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(file->elf, i, segment); i++) {
		if (segment->p_type == type &&
		    (!address ||
		     *address - segment->p_vaddr < segment->p_filesz))
			return segment->p_offset <= file->size &&
			       segment->p_filesz <=
				       file->size - segment->p_offset;
	}
	return false;
}

/* A position-independent program differs from a library by one flag. */
static bool is_library(const struct elf_file *file)
{
	Elf_Data *entries = elf_getdata(file->dynamic, NULL);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(entries, i, &entry); i++) {
		if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
			return false;
	}
	return file->header.e_type == ET_DYN;
}

static enum symbol_status place(const struct search *search,
				const struct elf_file *file)
{
	uint64_t address = search->matches[0];
	GElf_Phdr segment;

	if (!find_segment(file, PT_LOAD, &address, &segment) ||
	    !(segment.p_flags & PF_X))
		return fail(
			search, SYMBOL_DAMAGED,
			"%s is damaged, or holds only debugging data: it has no code for '%s'",
			search->path, search->name);
	search->result->offset = address - segment.p_vaddr + segment.p_offset;
	search->result->in_library = is_library(file);
	return SYMBOL_FOUND;
}

static enum symbol_status search_file(struct search *search,
				      struct elf_file *file, bool exported_only)
{
	enum symbol_status status = read_header(search, file);

	if (status == SYMBOL_FOUND)
		status = read_sections(search, file);
	if (status != SYMBOL_FOUND)
		return status;
	if (exported_only)
		file->symtab = NULL;
	if (!search_table(search, file, file->symtab, false) ||
	    !search_table(search, file, file->dynsym, false) ||
	    (!search->nr_matches &&
	     !search_table(search, file, file->dynsym, true)))
		return damaged(search, "symbols");

	if (!search->nr_matches)
		return explain_absence(search, file);
	if (search->nr_matches > 1)
		return explain_ambiguity(search);
	if (search->ifunc)
		return fail(
			search, SYMBOL_IFUNC,
			"'%s' in %s is an IFUNC, which only picks an implementation when the program loads: name that implementation",
			search->name, search->path);
	if (hazard(search, file))
		return fail(
			search, SYMBOL_UNSAFE,
			"'%s' in %s %s, so a return probe would crash the program",
			search->name, search->path, hazard(search, file));
	return place(search, file);
}

static void split_off_address(struct search *search)
{
	char *at = strstr(search->name, "@0x"), *end;
	uint64_t address = at ? strtoull(at + 1, &end, 16) : 0;

	if (address && !*end) {
		search->address = address;
		*at = '\0';
	}
}

enum symbol_status symbol_find(struct symbol *symbol, const char *path,
			       const char *name, bool exported_only)
{
	struct search search = {
		.path = path,
		.name = formatted("%s", name),
		.result = symbol,
	};
	enum symbol_status status;
	struct elf_file file;

	*symbol = (struct symbol){};
	split_off_address(&search);
	if (open_file(&file, path)) {
		status = search_file(&search, &file, exported_only);
		close_file(&file);
	} else {
		status = fail(&search, SYMBOL_UNREADABLE, "cannot open %s: %s",
			      path, strerror(errno));
	}
	free(search.name);
	return status;
}

char *symbol_loader(const char *path)
{
	struct elf_file file;
	char *loader = NULL;
	Elf_Data *text = NULL;
	GElf_Phdr segment;

	if (!open_file(&file, path))
		return NULL;
	if (find_segment(&file, PT_INTERP, NULL, &segment))
		text = elf_getdata_rawchunk(file.elf, (int64_t)segment.p_offset,
					    segment.p_filesz, ELF_T_BYTE);
	if (text && text->d_size)
		loader = checked(strndup(text->d_buf, text->d_size));
	close_file(&file);
	return loader;
}
