/* SPDX-License-Identifier: GPL-2.0-only */
/* They give a symbol the type and the size that a compiler would. */

.macro function name, type=function
	.type \name, %\type
	.size \name, .Lend_\name - \name
\name:
.endm

.macro end name
.Lend_\name:
.endm
