// SPDX-License-Identifier: GPL-2.0-only
#include <Zydis/Zydis.h>

#include "decode.h"

struct decoded {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint64_t address;
};

/* The bit of a 64-bit register, or of a part of it. 0 for other operands. */
static uint32_t register_bit(const ZydisDecodedOperand *operand)
{
	ZydisRegister whole;

	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return 0;
	whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
						 operand->reg.value);
	if (ZydisRegisterGetClass(whole) != ZYDIS_REGCLASS_GPR64)
		return 0;
	return 1U << ZydisRegisterGetId(whole);
}

static uint64_t address_in(const struct decoded *decoded, int operand)
{
	ZyanU64 address;

	if (ZYAN_FAILED(ZydisCalcAbsoluteAddress(&decoded->head,
						 &decoded->operands[operand],
						 decoded->address, &address)))
		return 0;
	return address;
}

static enum instruction_kind kind_of(const struct decoded *decoded,
				     const struct registers *registers)
{
	const ZydisDecodedOperand *first = &decoded->operands[0];

	switch (decoded->head.mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return INSTRUCTION_PADDING;
	case ZYDIS_MNEMONIC_CALL:
		return INSTRUCTION_CALL;
	case ZYDIS_MNEMONIC_RET:
		return INSTRUCTION_RETURN;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return INSTRUCTION_TRAP;
	case ZYDIS_MNEMONIC_JMP:
		if (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return INSTRUCTION_JUMP;
		if (decoded->head.attributes & ZYDIS_ATTRIB_HAS_NOTRACK ||
		    register_bit(first) & registers->sums)
			return INSTRUCTION_SWITCH;
		return INSTRUCTION_POINTER_JUMP;
	default:
		if (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		    first->imm.is_relative)
			return INSTRUCTION_BRANCH;
		return INSTRUCTION_PLAIN;
	}
}

static int stack_change(const struct decoded *decoded)
{
	const ZydisDecodedOperand *operands = decoded->operands;
	ZydisMnemonic mnemonic = decoded->head.mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_PUSH)
		return 1;
	if (mnemonic == ZYDIS_MNEMONIC_POP || mnemonic == ZYDIS_MNEMONIC_LEAVE)
		return -1;
	if (operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    operands[0].reg.value != ZYDIS_REGISTER_RSP ||
	    !(operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return 0;
	if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return -1;
	return (mnemonic == ZYDIS_MNEMONIC_SUB) ==
			       (operands[1].imm.value.s > 0) ?
		       1 :
		       -1;
}

/*
 * The kernel takes the opcode of a vector instruction for an ordinary one, and
 * may then "emulate" it as a jump.
 */
static bool is_unprobeable(const ZydisDecodedInstruction *head)
{
	if (head->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
	    head->opcode_map > ZYDIS_OPCODE_MAP_0F)
		return true;
	for (int i = 0; i < head->raw.prefix_count; i++) {
		switch (head->raw.prefixes[i].value) {
		case 0x26: /* the segments es, cs, ss and ds */
		case 0x2e:
		case 0x36:
		case 0x3e:
		case 0xf0: /* lock */
			return true;
		}
	}
	return false;
}

static void note_addresses(const struct decoded *decoded,
			   struct instruction *result)
{
	const ZydisDecodedOperand *operands = decoded->operands;
	ZydisMnemonic mnemonic = decoded->head.mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_LEA) {
		result->constant = address_in(decoded, 1);
	} else if (result->kind == INSTRUCTION_PLAIN) {
		if (operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY)
			result->slot = address_in(decoded, 1);
		else if (operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
			 mnemonic == ZYDIS_MNEMONIC_MOV)
			result->constant = operands[1].imm.value.u;
	} else if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY) {
		result->slot = address_in(decoded, 0);
	} else if (operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		result->target = address_in(decoded, 0);
	}
}

bool decode_amd64(const uint8_t *code, size_t size, uint64_t address,
		  struct registers *registers, struct instruction *result)
{
	struct decoded decoded = { .address = address };
	ZydisDecoder decoder;
	uint32_t written;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size,
					       &decoded.head,
					       decoded.operands)))
		return false;
	*result = (struct instruction){
		.kind = kind_of(&decoded, registers),
		.size = decoded.head.length,
		.stack = stack_change(&decoded),
		.unprobeable = is_unprobeable(&decoded.head),
	};
	note_addresses(&decoded, result);

	written = register_bit(&decoded.operands[0]);
	registers->sums &= result->kind == INSTRUCTION_CALL ? 0 : ~written;
	if (decoded.head.mnemonic == ZYDIS_MNEMONIC_ADD &&
	    register_bit(&decoded.operands[1]))
		registers->sums |= written;
	return true;
}
