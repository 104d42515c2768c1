# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Instructions for decode_arm64.c, each in a struct sample that says what it does.
# The assembler alone knows the encodings. None of this is executed.

	.arch	armv8.5-a+sve

	.set	LOAD, 1
	.set	VECTOR, 2
	.set	PRE, 4
	.set	POST, 8
	.set	INDEXED, 16
	.set	UXTW, 32
	.set	SXTW, 64

	.macro	sample	text, width, flags=0, offset=0, rt=1, rt2=2, base=3, index=0, scale=1, count=1, element=0
	\text
	.word	\offset
	.byte	\width, \flags, \rt, \rt2, \base, \index, \scale, \count, \element
	.asciz	"\text"
	.balign	128
	.endm

	.macro	refused	text
	sample	"\text", 0
	.endm

# Every way to address one register. "op" is ld or st, and "r" the register's letter.
	.macro	single	op, r, width, shift, flags
	.irp	n, 0, 1, 4095
	sample	"\op\()r \r\()1, [x3, \n * \width]", \width, \flags, \n*\width
	.endr
	.irp	n, -256, -1, 0, 255
	sample	"\op\()ur \r\()1, [x3, \n]", \width, \flags, \n
	sample	"\op\()r \r\()1, [x3, \n]!", \width, \flags|PRE, \n
	sample	"\op\()r \r\()1, [x3], \n", \width, \flags|POST, \n
	.endr
	.irp	s, 0, \shift
	sample	"\op\()r \r\()1, [x3, x4, lsl \s]", \width, \flags|INDEXED, index=4, scale=1<<\s
	sample	"\op\()r \r\()1, [x3, x30, sxtx \s]", \width, \flags|INDEXED, index=30, scale=1<<\s
	sample	"\op\()r \r\()1, [x3, w5, uxtw \s]", \width, \flags|INDEXED|UXTW, index=5, scale=1<<\s
	sample	"\op\()r \r\()1, [x3, w6, sxtw \s]", \width, \flags|INDEXED|SXTW, index=6, scale=1<<\s
	.endr
	sample	"\op\()r \r\()1, [sp, xzr]", \width, \flags, base=31
	sample	"\op\()r \r\()30, [sp], 16", \width, \flags|POST, 16, rt=30, base=31
	.endm

	.macro	pair	r, width, flags
	.irp	n, -64, 0, 63
	sample	"stp \r\()1, \r\()2, [x3, \n * \width]", \width, \flags, \n*\width, count=2
	sample	"stnp \r\()1, \r\()2, [x3, \n * \width]", \width, \flags, \n*\width, count=2
	sample	"stp \r\()1, \r\()2, [x3, \n * \width]!", \width, \flags|PRE, \n*\width, count=2
	sample	"stp \r\()30, \r\()7, [x3], \n * \width", \width, \flags|POST, \n*\width, 30, 7, count=2
	.endr
	.endm

	.macro	list	op, list, width, count, element=0, rt=1, rt2=2
	sample	"\op {\list}, [x3]", \width, VECTOR, 0, \rt, \rt2, count=\count, element=\element
	sample	"\op {\list}, [x3], \count * \width", \width, VECTOR|POST, \count*\width, \rt, \rt2, count=\count, element=\element
	sample	"\op {\list}, [x3], x9", \width, VECTOR|POST|INDEXED, 0, \rt, \rt2, index=9, count=\count, element=\element
	.endm

	.macro	vectors	t, width, element
	list	st1, "v1.\t", \width, 1
	list	st1, "v1.\t, v2.\t", \width, 2
	list	st1, "v1.\t - v3.\t", \width, 3
	list	st1, "v1.\t - v4.\t", \width, 4
	.if	\element != \width
	list	st2, "v1.\t, v2.\t", \width, 2, \element
	list	st4, "v1.\t - v4.\t", \width, 4, \element
	list	st4, "v31.\t, v0.\t, v1.\t, v2.\t", \width, 4, \element, 31, 0
	.endif
	.endm

	.macro	general	r, width, shift
	single	st, \r, \width, \shift, 0
	single	ld, \r, \width, \shift, LOAD
	pair	\r, \width, 0
	sample	"stlr \r\()1, [x3]", \width
	sample	"ldar \r\()1, [x3]", \width, LOAD
	sample	"stlur \r\()1, [x3, -256]", \width, 0, -256
	sample	"ldapur \r\()1, [x3, 255]", \width, LOAD, 255
	sample	"str \r\()zr, [x3]", \width, rt=31
	.irp	n, 0, 7, 8, 15, 16, 23, 24, 29, 30
	sample	"str \r\n, [x3]", \width, rt=\n
	sample	"str \r\()1, [x\n]", \width, base=\n
	.endr
	.endm

	.macro	simd	r, width, shift
	single	st, \r, \width, \shift, VECTOR
	pair	\r, \width, VECTOR
	sample	"str \r\()31, [x3]", \width, VECTOR, rt=31
	.endm

	.section .rodata
	general	w, 4, 2
	general	x, 8, 3
	simd	s, 4, 2
	simd	d, 8, 3
	simd	q, 16, 4
	vectors	8b, 8, 1
	vectors	16b, 16, 1
	vectors	4h, 8, 2
	vectors	8h, 16, 2
	vectors	2s, 8, 4
	vectors	4s, 16, 4
	vectors	1d, 8, 8
	vectors	2d, 16, 8

	refused	"strb w1, [x3]"
	refused	"strh w1, [x3]"
	refused	"str b1, [x3]"
	refused	"str h1, [x3]"
	refused	"stlrh w1, [x3]"
	refused	"stlurb w1, [x3]"
	refused	"sttr x1, [x3]"
	refused	"stxr w2, x1, [x3]"
	refused	"stlxr w2, x1, [x3]"
	refused	"stllr x1, [x3]"
	refused	"swp x1, x2, [x3]"
	refused	"stadd x1, [x3]"
	refused	"casal x1, x2, [x3]"
	refused	"ldrsw x1, [x3]"
	refused	"ldp x1, x2, [x3]"
	refused	"ldr q1, [x3]"
	refused	"ldr d1, [x3]"
	refused	"ldraa x1, [x3]"
	refused	"prfm pstl1keep, [x3]"
	refused	"ld1 {v1.2d}, [x3]"
	refused	"st3 {v1.2d - v3.2d}, [x3]"
	refused	"st1 {v1.d}[0], [x3]"
	refused	"st1d {z1.d}, p0, [x3]"
	refused	"dc zva, x3"
	refused	"add x1, x3, 8"
	.zero	128
