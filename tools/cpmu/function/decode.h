/* SPDX-License-Identifier: GPL-2.0-only */
/* What one instruction does to the flow of control. */
#ifndef CPMU_DECODE_H
#define CPMU_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_PADDING,
	INSTRUCTION_CALL,
	INSTRUCTION_RETURN,
	INSTRUCTION_JUMP,
	INSTRUCTION_BRANCH, /* a jump that may not be taken */
	INSTRUCTION_SWITCH, /* a jump by a table of offsets in the function */
	INSTRUCTION_POINTER_JUMP,
	INSTRUCTION_TRAP,
};

struct instruction {
	enum instruction_kind kind;
	unsigned int size;
	uint64_t target; /* of a direct call, jump or branch; else 0 */
	uint64_t slot; /* where it reads an address, if that is known; else 0 */
	uint64_t constant; /* an address that it puts in a register, or 0 */
	int stack; /* 1 if it grows the stack, -1 if it may shrink it */
	bool unprobeable; /* some kernel would refuse it, or run it wrongly */
};

/* What earlier instructions left in the registers. It starts zeroed. */
struct registers {
	uint64_t page[32], slot[32];
	uint32_t sums; /* a bit for each that is the sum of two */
};

/* These return false if the @size bytes at @code begin with no instruction. */
bool decode_amd64(const uint8_t *code, size_t size, uint64_t address,
		  struct registers *registers, struct instruction *result);
bool decode_arm64(const uint8_t *code, size_t size, uint64_t address,
		  struct registers *registers, struct instruction *result);

#endif /* CPMU_DECODE_H */
