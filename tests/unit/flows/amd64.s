/* SPDX-License-Identifier: GPL-2.0-only */
/* For symbol_test.c. Labels that start with "at_" mark where probes belong. */

.include "macros.s"

function leaf
		mov $0xc3c3c3c3, %eax
at_leaf:	ret
end leaf

function tail
		test %edi, %edi
		jnz leaf
at_tail:	ret
end tail

.globl exported
function exported
		xor %eax, %eax
at_exported:	ret
end exported

function imports
		jmp exported@PLT
end imports

function pointer
		push %rbx
		pop %rbx
at_pointer:	jmp *%rdi
end pointer

function interpreter
		push %rbx
		jmp *(%rdi)
		jmp *8(%rdi)
		pop %rbx
at_case:	ret
end interpreter

function split
		add %rdi, %rax
		jmp *%rax
at_likely:	ret
end split

function split.cold
		jmp leaf
at_unlikely:	ret
end split.cold

/* The table is in the cold part, and a case in the other. */
function shy
		jmp shy.cold.1
at_shy:		ret
end shy

function shy.cold.1
		add %rdi, %rax
		jmp *%rax
end shy.cold.1

function catcher
		call leaf
at_try:		ret
at_catch:	ret
end catcher

function fatal
		call leaf
		nop
end fatal

function loop
		decl (%rdi)
at_again:	jnz loop
at_done:	ret
end loop

function ping
		jmp pong
end ping

function pong
		nop
at_back:	jmp ping
end pong

function awkward
		vpbroadcastb %esi, %ymm16
at_easy:	mov %rdi, %rax
at_awkward:	ret
end awkward

function with_data
		mov 1f(%rip), %eax
at_code:	ret
1:		.long 0xc3c3c3c3
end with_data

function chooser, gnu_indirect_function
		lea leaf(%rip), %rax
		lea pointer(%rip), %rdx
		cmovz %rdx, %rax
		ret
end chooser

function asks_loader, gnu_indirect_function
		call *%rdi
		lea leaf(%rip), %rax
		ret
end asks_loader

function overlapping
		jz 1f + 1
1:		mov $0xc3c3c3c3, %eax
		ret
end overlapping

function garbled
		call leaf
		ret
		.byte 0xc3, 0x06
end garbled

function locking
		jz 1f
		lock
1:		incl (%rdi)
at_locked:	ret
end locking
