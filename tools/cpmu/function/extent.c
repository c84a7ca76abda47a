// SPDX-License-Identifier: GPL-2.0-only
#include "extent.h"

#include <stddef.h>
#include <string.h>
#include <unistd.h>

#define ARM_JUMP_MASK 0xfc000000
#define ARM_JUMP 0x14000000

/* .eh_frame_hdr as linkers write it: the index has 32-bit offsets from here. */
struct unwind_header {
	uint8_t format[4];
	int32_t frames;
	uint32_t count;
};

static const uint8_t usual_format[] = { 1, 0x1b, 0x03, 0x3b };

struct unwind_index {
	int32_t start, entry;
};

/* The head of an entry of .eh_frame */
struct unwind_entry {
	uint32_t length, common;
	int32_t start; /* from this member */
	uint32_t size;
};

static bool read_at(const struct image *image, uint64_t address, void *object,
		    size_t size)
{
	GElf_Phdr segment;

	return image_segment(image, PT_LOAD, &address, &segment) &&
	       pread(image->fd, object, size,
		     (off_t)(address - segment.p_vaddr + segment.p_offset)) ==
		       (ssize_t)size;
}

/* A stripped file still has these tables. */
static bool find_unwound(const struct image *image, uint64_t address,
			 struct extent *extent)
{
	uint64_t base, low = 0, high, place = 0, start = 0;
	struct unwind_header header;
	struct unwind_entry entry;
	GElf_Phdr segment;

	if (!image_segment(image, PT_GNU_EH_FRAME, NULL, &segment))
		return false;
	base = segment.p_vaddr;
	if (!read_at(image, base, &header, sizeof(header)) ||
	    memcmp(header.format, usual_format, sizeof(usual_format)) != 0)
		return false;
	for (high = header.count; low < high;) {
		uint64_t middle = (low + high) / 2;
		struct unwind_index index;

		if (!read_at(image,
			     base + sizeof(header) + middle * sizeof(index),
			     &index, sizeof(index)))
			return false;
		if (base + index.start > address) {
			high = middle;
		} else {
			low = middle + 1;
			start = base + index.start;
			place = base + index.entry;
		}
	}
	if (!place || !read_at(image, place, &entry, sizeof(entry)) ||
	    place + offsetof(struct unwind_entry, start) + entry.start != start)
		return false;
	*extent = (struct extent){ start, start + entry.size, false };
	return address < extent->end;
}

struct neighbours {
	uint64_t address;
	struct extent around; /* the widest function that holds it */
	bool is_named;
	uint64_t next; /* the first function after it */
};

static void note_neighbour(const struct image_symbol *symbol, void *context)
{
	uint64_t start = symbol->entry.st_value, size = symbol->entry.st_size;
	int type = GELF_ST_TYPE(symbol->entry.st_info);
	struct neighbours *found = context;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC) ||
	    symbol->entry.st_shndx == SHN_UNDEF)
		return;
	found->is_named |= start == found->address;
	if (start > found->address && start < found->next)
		found->next = start;
	if (start <= found->address && found->address - start < size &&
	    size > found->around.end - found->around.start)
		found->around = (struct extent){ start, start + size, false };
}

/* For errata of the Cortex-A53, the linker moves an instruction out of line. */
static bool is_veneer(const struct image *image, uint64_t address)
{
	uint32_t words[2];

	return image->header.e_machine == EM_AARCH64 &&
	       read_at(image, address, words, sizeof(words)) &&
	       (words[1] & ARM_JUMP_MASK) == ARM_JUMP;
}

bool extent_find(const struct image *image, uint64_t address,
		 struct extent *extent)
{
	const struct image *named = image->debug ?: image;
	struct neighbours found = { .address = address };
	GElf_Shdr header;
	const char *section = image_section(image, address, &header);

	if (!*section)
		return false;
	found.next = header.sh_addr + header.sh_size;
	if (!strncmp(section, ".plt", 4) || !strcmp(section, ".iplt")) {
		*extent = (struct extent){ address, found.next, true };
		return true;
	}
	if (find_unwound(image, address, extent))
		return true;
	image_each_symbol(named, named->symtab ?: named->dynsym, note_neighbour,
			  &found);
	if (found.around.end) {
		*extent = found.around;
		return true;
	}
	if (!found.is_named && is_veneer(image, address)) {
		*extent = (struct extent){ address, address + 8, true };
		return true;
	}
	/* Assembly may give a function no size. */
	*extent = (struct extent){ address, found.next, true };
	return found.is_named;
}
