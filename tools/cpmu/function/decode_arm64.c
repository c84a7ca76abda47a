// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every instruction is one word, so only those that matter here need to be known,
 * and no later extension can put us out of step.
 */
#include <string.h>

#include "decode.h"

#define KNOWN 1ULL /* in a page, which may be page 0 */
#define SP 31
#define LINK_REGISTER 30

static const struct form {
	uint32_t mask, value;
	enum instruction_kind kind;
	int offset_at, offset_bits; /* in words */
	bool unprobeable;
} forms[] = {
	{ 0xfc000000, 0x14000000, INSTRUCTION_JUMP, 0, 26, false },
	{ 0xfc000000, 0x94000000, INSTRUCTION_CALL, 0, 26, false },
	/* b.cond, bc.cond, cbz and tbz */
	{ 0xff000010, 0x54000000, INSTRUCTION_BRANCH, 5, 19, false },
	{ 0xff000010, 0x54000010, INSTRUCTION_BRANCH, 5, 19, true },
	{ 0x7e000000, 0x34000000, INSTRUCTION_BRANCH, 5, 19, false },
	{ 0x7e000000, 0x36000000, INSTRUCTION_BRANCH, 5, 14, false },
	/* ret, br and blr, each also with pointer authentication */
	{ 0xfffffc1f, 0xd65f0000, INSTRUCTION_RETURN, 0, 0, false },
	{ 0xfffffbff, 0xd65f0bff, INSTRUCTION_RETURN, 0, 0, true },
	{ 0xfffffc1f, 0xd61f0000, INSTRUCTION_POINTER_JUMP, 0, 0, false },
	{ 0xfefff800, 0xd61f0800, INSTRUCTION_POINTER_JUMP, 0, 0, true },
	{ 0xfffffc1f, 0xd63f0000, INSTRUCTION_CALL, 0, 0, false },
	{ 0xfefff800, 0xd63f0800, INSTRUCTION_CALL, 0, 0, true },
	/* brk, udf and nop */
	{ 0xffe0001f, 0xd4200000, INSTRUCTION_TRAP, 0, 0, true },
	{ 0xffff0000, 0x00000000, INSTRUCTION_TRAP, 0, 0, true },
	{ 0xffffffff, 0xd503201f, INSTRUCTION_PADDING, 0, 0, false },
	/* bti and paciasp, which must stay where calls land; svc, msr, barriers */
	{ 0xfe000000, 0xd4000000, INSTRUCTION_PLAIN, 0, 0, true },
	/* exclusive loads and stores */
	{ 0x3f800000, 0x08000000, INSTRUCTION_PLAIN, 0, 0, true },
	{ 0, 0, INSTRUCTION_PLAIN, 0, 0, false },
};

static uint64_t field(uint32_t word, int at, int bits)
{
	return word >> at & ((1U << bits) - 1);
}

static uint64_t signed_field(uint32_t word, int at, int bits)
{
	uint64_t sign = 1ULL << (bits - 1);

	return (field(word, at, bits) ^ sign) - sign;
}

static int stack_change(uint32_t word)
{
	bool from_sp = field(word, 5, 5) == SP, to_sp = field(word, 0, 5) == SP;

	/* A pair or one register is stored or loaded, and sp is moved. */
	if (from_sp && ((word & 0x3a800000) == 0x28800000 ||
			(word & 0x3b200400) == 0x38000400))
		return field(word, 22, 1) ? -1 : 1;
	/* add or sub, of an immediate or of an extended register */
	if (to_sp && ((word & 0xbf800000) == 0x91000000 ||
		      (word & 0xbfe00000) == 0x8b200000))
		return from_sp && field(word, 30, 1) ? 1 : -1;
	return 0;
}

/* An address takes adrp and then add or ldr. */
static void track(uint32_t word, uint64_t address, struct registers *registers,
		  struct instruction *result)
{
	uint64_t to = field(word, 0, 5), page = 0, from = field(word, 5, 5);
	uint64_t base = registers->page[from] & ~KNOWN;
	bool known = registers->page[from];
	uint64_t near = signed_field(word, 5, 19) << 2 | field(word, 29, 2);

	/* A store has a register in that place, and leaves it alone. */
	if ((word & 0x0ac00000) == 0x08000000)
		return;
	if ((word & 0x9f000000) == 0x90000000)
		page = (address & ~0xfffULL) + (near << 12) + KNOWN;
	else if ((word & 0x9f000000) == 0x10000000)
		result->constant = address + near;
	else if (known && (word & 0xffc00000) == 0x91000000)
		result->constant = base + field(word, 10, 12);
	else if (known && (word & 0xffc00000) == 0xf9400000)
		result->slot = base + field(word, 10, 12) * 8;
	registers->page[to] = page;
	registers->slot[to] = result->slot;
	registers->sums &= ~(1U << to);
	if ((word & 0xff000000) == 0x8b000000)
		registers->sums |= 1U << to;
}

bool decode_arm64(const uint8_t *code, size_t size, uint64_t address,
		  struct registers *registers, struct instruction *result)
{
	const struct form *form = forms;
	uint32_t word;

	if (size < sizeof(word) || address % sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	while ((word & form->mask) != form->value)
		form++;
	*result = (struct instruction){
		.kind = form->kind,
		.size = sizeof(word),
		.stack = stack_change(word),
		.unprobeable = form->unprobeable,
	};
	if (form->offset_bits)
		result->target = address + 4 * signed_field(word,
							    form->offset_at,
							    form->offset_bits);
	if (form->kind == INSTRUCTION_POINTER_JUMP) {
		uint64_t from = field(word, 5, 5);

		result->slot = registers->slot[from];
		if (from == LINK_REGISTER)
			result->kind = INSTRUCTION_RETURN;
		else if (registers->sums >> from & 1)
			result->kind = INSTRUCTION_SWITCH;
	} else if (form->kind == INSTRUCTION_CALL) {
		memset(registers->slot, 0, sizeof(registers->slot));
		registers->sums = 0;
	} else if (!form->mask) {
		track(word, address, registers, result);
	}
	return true;
}
