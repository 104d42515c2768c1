# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Instructions for decode_x86.c, each behind a struct sample that says what it
# does. The assembler alone knows the encodings. None of this is executed.

# A register's number is its place in struct pt_regs.
	.macro	number	n, names:vararg
	.irp	name, \names
	.set	n_\name, \n
	.endr
	.endm
	number	0, r15, r15d
	number	1, r14, r14d
	number	2, r13, r13d
	number	3, r12, r12d
	number	4, rbp, ebp
	number	5, rbx, ebx
	number	6, r11, r11d
	number	7, r10, r10d
	number	8, r9, r9d
	number	9, r8, r8d
	number	10, rax, eax
	number	11, rcx, ecx
	number	12, rdx, edx
	number	13, rsi, esi
	number	14, rdi, edi
	number	16, rip, eip
	number	19, rsp, esp
	number	-1, none

	.set	SWAPPED, 1
	.set	EXCHANGE, 2
	.set	SEGMENT, 4
	.set	ADDRESS_32, 8

	.macro	sample	text, width=8, source=rax, base=rdi, index=none, scale=1, offset=0, flags=0, value=0
	.balign	8
	.quad	\offset, \value
	.byte	\width, n_\source, n_\base, n_\index, \scale, \flags, 2f - 1f, 3f - 1f
1:	\text
2:	.asciz	"\text"
3:
	.endm

	.macro	refused	text
	sample	"\text", width=0
	.endm

# One operation in every addressing form, from one set of address registers.
	.macro	forms	op, width, source, flags, ip, sp, others:vararg
	.irp	offset, 0, 127, -128, 0x7fffffff, -0x80000000
	sample	"\op \offset(%\ip)", \width, \source, \ip, none, 1, \offset, \flags, -2
	.irp	base, \sp, \others
	sample	"\op \offset(%\base)", \width, \source, \base, none, 1, \offset, \flags, -2
	.endr
	.irp	index, \others
	.irp	scale, 1, 2, 4, 8
	sample	"\op \offset(,%\index,\scale)", \width, \source, none, \index, \scale, \offset, \flags, -2
	.irp	base, \sp, \others
	sample	"\op \offset(%\base,%\index,\scale)", \width, \source, \base, \index, \scale, \offset, \flags, -2
	.endr
	.endr
	.endr
	.endr
	.endm

	.macro	all_forms op, width, source, flags=0
	forms	"\op", \width, \source, \flags, rip, rsp, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
	forms	"\op", \width, \source, \flags|ADDRESS_32, eip, esp, eax, ebx, ecx, edx, esi, edi, ebp, r8d, r9d, r10d, r11d, r12d, r13d, r14d, r15d
	.endm

# One operation with each kind of ModRM and SIB byte, and each REX bit.
	.macro	few_forms op, width, source, flags=0, value=0
	sample	"\op (%rdi)", \width, \source, flags=\flags, value=\value
	sample	"\op -8(%rip)", \width, \source, rip, none, 1, -8, \flags, \value
	sample	"\op 0x1000", \width, \source, none, none, 1, 0x1000, \flags, \value
	sample	"\op (%r12)", \width, \source, r12, none, 1, 0, \flags, \value
	sample	"\op (%r13,%rcx,2)", \width, \source, r13, rcx, 2, 0, \flags, \value
	sample	"\op 0x800(%rsp,%r12,8)", \width, \source, rsp, r12, 8, 0x800, \flags, \value
	sample	"\op -1(%r8d,%r9d,4)", \width, \source, r8d, r9d, 4, -1, \flags|ADDRESS_32, \value
	sample	"{disp8} \op (%rax)", \width, \source, rax, none, 1, 0, \flags, \value
	sample	"{disp32} \op 1(%rbp)", \width, \source, rbp, none, 1, 1, \flags, \value
	sample	"\op %fs:16(%rbx)", \width, \source, rbx, none, 1, 16, \flags|SEGMENT, \value
	.endm

	.macro	sources	width, names:vararg
	.irp	name, \names
	few_forms "mov %\name,", \width, \name
	few_forms "movnti %\name,", \width, \name
	few_forms "movbe %\name,", \width, \name, SWAPPED
	few_forms "xchg %\name,", \width, \name, EXCHANGE
	.endr
	.endm

	.macro	list	name
	.balign	8
\name:
	.endm

	.macro	end_list
	.balign	8
	.zero	24
	.endm

	.section .rodata

# Where each list starts, in the order of enum list.
start:	.irp	name, address, source, prefix, refused
	.quad	\name\()_samples - start
	.endr

	list	address_samples
	all_forms "mov %eax,", 4, eax
	all_forms "movbe %r9,", 8, r9, SWAPPED
	all_forms "movq $-2,", 8, none
	sample	"mov %rax, 0x12345678", base=none, offset=0x12345678
	sample	"mov %rax, -8", base=none, offset=-8
	sample	"movabs %rax, 0x1122334455667788", base=none, offset=0x1122334455667788
	sample	"movabs %eax, 0x1122334455667788", 4, base=none, offset=0x1122334455667788
	sample	"addr32 mov %rax, 0x87654321", base=none, offset=0x87654321
	sample	"rex.b mov %eax, 8(%rip)", 4, base=rip, offset=8
	sample	"rex.b mov %eax, 8", 4, base=none, offset=8
	end_list

	list	source_samples
	sources	8, rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15
	sources	4, eax, ebx, ecx, edx, esi, edi, ebp, esp, r8d, r9d, r10d, r11d, r12d, r13d, r14d, r15d
	.irp	value, 0, 0x12345678, 0x7fffffff, -1, -0x80000000
	few_forms "movl $\value,", 4, none, 0, \value
	few_forms "movq $\value,", 8, none, 0, \value
	.endr
	end_list

	list	prefix_samples
	sample	"mov %rax, %fs:(%rdi)", flags=SEGMENT
	sample	"mov %rax, %gs:(%rdi)", flags=SEGMENT
	.irp	segment, cs, ds, es, ss
	sample	"mov %rax, %\segment:(%rdi)"
	.endr
	sample	"lock xchg %rax, (%rdi)", flags=EXCHANGE
	sample	"xacquire xchg %rax, (%rdi)", flags=EXCHANGE
	sample	"xrelease mov %rax, (%rdi)"
	sample	".byte 0x66; mov %rax, (%rdi)"
	sample	"rex mov %eax, (%rdi)", 4
	# A REX prefix counts only just before the opcode.
	sample	"rex.wrb; ds mov %eax, (%rdi)", 4
	sample	"rex.rb; mov %rax, (%rdi)"
	sample	".fill 12, 1, 0x3e; mov %rax, (%rdi)"
	end_list

	list	refused_samples
	refused	".fill 13, 1, 0x3e; mov %rax, (%rdi)"
	refused	"mov %al, (%rdi)"
	refused	"mov %ax, (%rdi)"
	refused	"movb $1, (%rdi)"
	refused	"movw $1, (%rdi)"
	refused	"movabs %al, 0x1122334455667788"
	refused	"movabs %ax, 0x1122334455667788"
	refused	"movbe %ax, (%rdi)"
	refused	"xchg %ax, (%rdi)"
	refused	"mov (%rdi), %rax"
	refused	"movabs 0x1122334455667788, %rax"
	refused	"movbe (%rdi), %rax"
	refused	"mov %rax, %rdi"
	refused	"mov $1, %rdi"
	refused	"xchg %rbx, %rdi"
	refused	"lock; mov %rax, (%rdi)"
	refused	"rep; movnti %rax, (%rdi)"
	refused	".byte 0x66; movnti %rax, (%rdi)"
	refused	"crc32q (%rdi), %rax"
	refused	"add %rax, (%rdi)"
	refused	"lock cmpxchg %rax, (%rdi)"
	refused	"lock xadd %rax, (%rdi)"
	refused	"popq (%rdi)"
	refused	"rep stosq"
	refused	"rep movsb"
	refused	"movq %mm0, (%rdi)"
	refused	"movhps %xmm0, (%rdi)"
	refused	"vmaskmovps %ymm0, %ymm1, (%rdi)"
	refused	"vmovdqu64 %zmm0, (%rdi)"
	refused	"movdiri %rax, (%rdi)"
	refused	"movdir64b (%rsi), %rdi"
	# The opcode of "movl $0, (%rdi)", with another extension.
	refused	".byte 0xc7, 0x0f, 0, 0, 0, 0"
	end_list
