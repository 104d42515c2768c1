/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* As much of the kernel's internal headers as the pure files use. */
#ifndef UNIT_SHIM_KERNEL_H
#define UNIT_SHIM_KERNEL_H

#include <assert.h>
#include <ctype.h>
#include <endian.h>
#include <linux/types.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s32 s32;
typedef __s64 s64;

#define __printf(a, b)		__attribute((format(printf, a, b)))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define SZ_64K			0x10000
#define round_up(x, to)		((((x) - 1) | ((to) - 1)) + 1)
#define check_mul_overflow	__builtin_mul_overflow
#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define READ_ONCE_NOCHECK	READ_ONCE
#define WRITE_ONCE(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define smp_wmb()		__atomic_thread_fence(__ATOMIC_RELEASE) /* as the kernel's */
#define smp_rmb()		__atomic_thread_fence(__ATOMIC_ACQUIRE) /* as the kernel's */

#define cpu_to_be16		htobe16
#define cpu_to_be32		htobe32
#define cpu_to_be64		htobe64
#define cpu_to_le32		htole32
#define cpu_to_le16		htole16
#define __force
#define cpu_to_le64		htole64
#define le16_to_cpu		le16toh
#define le32_to_cpu		le32toh
#define le64_to_cpu		le64toh
#define swab32			__builtin_bswap32
#define be16_to_cpu		be16toh
#define be32_to_cpu		be32toh
#define be64_to_cpu		be64toh

u32 crc32_le(u32 crc, const void *data, size_t length);
__sum16 ip_fast_csum(const void *header, unsigned int words);
int in4_pton(const char *text, int length, u8 *address, int delimiter, const char **end);
int in6_pton(const char *text, int length, u8 *address, int delimiter, const char **end);
int kstrtou64(const char *text, unsigned int base, u64 *number);
int match_string(const char * const *words, size_t count, const char *text);
char *skip_spaces(const char *text);
char *strreplace(char *text, char old, char new);

struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8;
	unsigned long ax, cx, dx, si, di, orig_ax, ip, cs, flags, sp, ss;
};

struct user_pt_regs {
	u64 regs[31], sp, pc, pstate;
};

union ib_gid {
	u8 raw[16];
	__be64 halves[2];
};

enum ib_qp_type {
	IB_QPT_RC = 2, IB_QPT_UC, IB_QPT_UD, IB_QPT_XRC_INI = 9,
	IB_QPT_RESERVED3 = 0x1002, IB_QPT_RESERVED4,
};

enum ib_mw_type { IB_MW_TYPE_1 = 1, IB_MW_TYPE_2 };

enum ib_access_flags {
	IB_ACCESS_LOCAL_WRITE	= BIT(0),
	IB_ACCESS_REMOTE_WRITE	= BIT(1),
	IB_ACCESS_REMOTE_READ	= BIT(2),
	IB_ACCESS_REMOTE_ATOMIC	= BIT(3),
};

enum ib_wc_status {
	IB_WC_SUCCESS,
	IB_WC_LOC_LEN_ERR,
	IB_WC_LOC_QP_OP_ERR,
	IB_WC_LOC_PROT_ERR = 4,
	IB_WC_WR_FLUSH_ERR,
	IB_WC_MW_BIND_ERR,
	IB_WC_BAD_RESP_ERR,
	IB_WC_LOC_ACCESS_ERR,
	IB_WC_REM_INV_REQ_ERR,
	IB_WC_REM_ACCESS_ERR,
	IB_WC_REM_OP_ERR,
	IB_WC_RETRY_EXC_ERR,
	IB_WC_RNR_RETRY_EXC_ERR,
	IB_WC_REM_ABORT_ERR = 16,
	IB_WC_FATAL_ERR = 19,
	IB_WC_GENERAL_ERR = 21,
};

#endif
