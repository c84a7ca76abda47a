/* SPDX-License-Identifier: GPL-2.0-only */
/* For symbol_test.c. Labels that start with "at_" mark where probes belong. */

.include "macros.s"

function leaf
		mov w0, #1
at_leaf:	ret
end leaf

function tail
		cbz w0, at_tail
		b leaf
at_tail:	ret
end tail

.globl exported
function exported
		mov w0, #0
at_exported:	ret
end exported

function imports
		b exported
end imports

function pointer
		stp x29, x30, [sp, #-16]!
		ldp x29, x30, [sp], #16
at_pointer:	br x0
end pointer

function interpreter
		sub sp, sp, #16
		br x0
		br x1
		add sp, sp, #16
at_case:	ret
end interpreter

function catcher
		bl leaf
at_try:		ret
at_catch:	ret
end catcher

function fatal
		bl leaf
		nop
end fatal

function loop
		subs w0, w0, #1
at_again:	b.ne loop
at_done:	ret
end loop

function ping
		b pong
end ping

function pong
		nop
at_back:	b ping
end pong

function awkward
		ldxr w1, [x0]
at_easy:	mov w0, w1
at_awkward:	ret
end awkward

function with_data
		ldr w0, 1f
at_code:	ret
1:		.long 0xd65f03c0
end with_data

function chooser, gnu_indirect_function
		adrp x1, leaf
		adrp x2, pointer
		add x1, x1, :lo12:leaf
		add x2, x2, :lo12:pointer
		csel x0, x1, x2, eq
		ret
end chooser

.arch armv8.3-a
function signed
		paciasp
		retaa
end signed

/* As the linker works around an erratum */
function patched
		b 1f
at_patched:	ret
end patched
1:		ldr x0, [x0]
		b at_patched
