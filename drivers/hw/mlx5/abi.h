/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The vendor's parts of libmlx5's commands, in host byte order. They are
 * declared here, not taken from the kernel's headers, so that the back end
 * behaves alike on every kernel.
 */
#ifndef SRN_MLX5_ABI_H
#define SRN_MLX5_ABI_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/if_ether.h>
#include <linux/stddef.h>
#include <linux/types.h>

#define MLX5_ABI_VERSION 1

#define MLX5_CONTEXT_DEVX	BIT(0)
#define MLX5_LIB_DYNAMIC_UAR	BIT(1)

struct mlx5_open_request {
	u32 total_bfregs;
	u32 low_latency_bfregs;
	u32 flags;
	u32 comp_mask;
	u8 max_cqe_version;
	u8 reserved[7];
	u64 library_caps;
};

static_assert(offsetof(struct mlx5_open_request, library_caps) == 24);

#define MLX5_OPEN_HAS_CLOCK		BIT(0)
#define MLX5_OPEN_HAS_NULL_KEY		BIT(1)
#define MLX5_OPEN_HAS_ECE		BIT(2)
#define MLX5_OPEN_HAS_SQD2RTS		BIT(3)
#define MLX5_OPEN_HAS_KEY_TAG_UPDATE	BIT(5)
#define MLX5_VENDOR_QUERY_DEVICE	BIT(0)
#define MLX5_VENDOR_CREATE_AH		BIT(1)
#define MLX5_INLINE_MODE_NONE		1
#define MLX5_CLOCK_INFO_V1		BIT(0)

struct mlx5_open_reply {
	u32 qp_table_size;
	u32 blueflame_size;
	u32 total_bfregs;
	u32 cache_line_size;
	u16 max_send_wqe_size;
	u16 max_recv_wqe_size;
	u32 max_send_blocks;
	u32 max_recv_wr;
	u32 max_srq_wr;
	u16 ports;
	u16 flow_action_flags;
	u32 comp_mask;
	u32 length;
	u8 cqe_version;
	u8 vendor_commands;
	u8 eth_min_inline;
	u8 clock_info_versions;
	u64 core_clock_offset;
	u32 log_uar_size;
	u32 uars_per_page;
	u32 dynamic_bfregs;
	u32 null_key;
};

static_assert(offsetof(struct mlx5_open_reply, comp_mask) == 36);
static_assert(offsetof(struct mlx5_open_reply, cqe_version) == 44);
static_assert(sizeof(struct mlx5_open_reply) == 72);

#define MLX5_COMPRESSES_128_BYTE_CQES	BIT(0)
#define MLX5_PADS_128_BYTE_CQES		BIT(1)
#define MLX5_SCATTERS_FOR_DCTS		BIT(3)
#define MLX5_COMPRESSION_FORMATS	GENMASK(2, 0)

/* The reserved bytes describe raw packet offloads and DCI streams, which are not offered. */
struct mlx5_query_device_reply {
	u32 comp_mask;
	u32 length;
	u8 reserved0[24];
	u32 max_compressed_cqes;
	u32 compression_formats;
	u8 reserved1[20];
	u32 flags;
	u8 reserved2[48];
};

static_assert(offsetof(struct mlx5_query_device_reply, flags) == 60);

struct mlx5_create_ah_reply {
	u32 length;
	u8 dmac[ETH_ALEN];
	u8 reserved[6];
};

#define MLX5_CQ_PADDED		BIT(0)
#define MLX5_CQ_UAR_INDEX	BIT(1)

struct mlx5_create_cq_request {
	u64 ring;
	u64 dbrec;
	u32 cqe_size;
	u8 compression;
	u8 compression_format;
	u16 flags;
	u16 uar_index;
	u8 reserved[6];
};

static_assert(offsetof(struct mlx5_create_cq_request, flags) == 22);

struct mlx5_resize_cq_request {
	u64 ring;
	u16 cqe_size;
	u8 reserved[6];
};

#define MLX5_SRQ_SIGNATURE BIT(0)

struct mlx5_create_srq_request {
	u64 ring;
	u64 dbrec;
	u32 flags;
	u32 reserved0;
	u32 user_index;
	u32 reserved1;
};

static_assert(offsetof(struct mlx5_create_srq_request, user_index) == 24);

#define MLX5_QP_SIGNATURE		BIT(0)
#define MLX5_QP_SCATTER_TO_CQE		BIT(1)
#define MLX5_QP_BFREG_INDEX		BIT(3)
#define MLX5_QP_DCT			BIT(4)
#define MLX5_QP_DCI			BIT(5)
#define MLX5_QP_ALLOW_SCATTER_TO_CQE	BIT(8)
#define MLX5_QP_UAR_INDEX		BIT(10)

struct mlx5_create_qp_request {
	u64 ring;
	u64 dbrec;
	u32 send_blocks;
	u32 recv_wqes;
	u32 recv_wqe_shift;
	u32 flags;
	u32 user_index;
	u32 bfreg_index;
	u64 dc_key;
};

static_assert(offsetof(struct mlx5_create_qp_request, user_index) == 32);

/* The other fields concern static UARs and raw packets, and stay zero. */
struct mlx5_create_qp_reply {
	u32 bfreg_index;
	u32 ece_options;
	u8 reserved[32];
};

/* The top four bits of an ECE word hold a version number, and the rest are option flags. */
#define MLX5_ECE_VERSION_MASK	0xf0000000
#define MLX5_ECE_VERSION_1	0x10000000

struct mlx5_modify_qp_request {
	u32 comp_mask;
	u8 burst[8];
	u32 ece_options;
};

struct mlx5_modify_qp_reply {
	u32 length;
	u32 dctn;
	u32 ece_options;
	u32 reserved;
};

/* The vendor's ioctls. */
enum {
	MLX5_OBJECT_UAR = 0x1008,

	MLX5_METHOD_UAR_ALLOC = 0x1000,
	MLX5_METHOD_UAR_DESTROY,

	MLX5_ATTR_UAR_HANDLE = 0x1000,
	MLX5_ATTR_UAR_TYPE,
	MLX5_ATTR_UAR_MMAP_OFFSET,
	MLX5_ATTR_UAR_MMAP_LENGTH,
	MLX5_ATTR_UAR_INDEX,

	MLX5_ATTR_QUERY_CONTEXT_REPLY = 0x1000,

	MLX5_METHOD_QUERY_PORT = 0x1000,

	MLX5_ATTR_QUERY_PORT_NUMBER = 0x1000,
	MLX5_ATTR_QUERY_PORT_REPLY,

	MLX5_METHOD_PD_QUERY = 0x1000,

	MLX5_ATTR_PD_HANDLE = 0x1000,
	MLX5_ATTR_PD_NUMBER,

	MLX5_ATTR_ALLOC_DM_OFFSET = 0x1000,
	MLX5_ATTR_ALLOC_DM_INDEX,
	MLX5_ATTR_ALLOC_DM_TYPE,

	MLX5_METHOD_DM_QUERY = 0x1001,

	MLX5_ATTR_DM_HANDLE = 0x1000,
	MLX5_ATTR_DM_OFFSET,
	MLX5_ATTR_DM_INDEX,
	MLX5_ATTR_DM_LENGTH,
};

/* The ioctls of DEVX. */
enum {
	MLX5_OBJECT_DEVX = 0x1000,
	MLX5_OBJECT_DEVX_OBJ,
	MLX5_OBJECT_UMEM,
	MLX5_OBJECT_CHANNEL = 0x1005,

	MLX5_METHOD_GENERAL = 0x1000,
	MLX5_METHOD_QUERY_EQN = 0x1002,
	MLX5_METHOD_SUBSCRIBE,

	MLX5_ATTR_GENERAL_IN = 0x1000,
	MLX5_ATTR_GENERAL_OUT,

	MLX5_ATTR_EQN_VECTOR = 0x1000,
	MLX5_ATTR_EQN_NUMBER,

	MLX5_ATTR_SUBSCRIBE_CHANNEL = 0x1000,
	MLX5_ATTR_SUBSCRIBE_OBJECT,
	MLX5_ATTR_SUBSCRIBE_TYPES,
	MLX5_ATTR_SUBSCRIBE_EVENTFD,
	MLX5_ATTR_SUBSCRIBE_COOKIE,

	MLX5_METHOD_OBJ_CREATE = 0x1000,
	MLX5_METHOD_OBJ_DESTROY,
	MLX5_METHOD_OBJ_MODIFY,
	MLX5_METHOD_OBJ_QUERY,

	MLX5_ATTR_OBJ_HANDLE = 0x1000,
	MLX5_ATTR_OBJ_IN,
	MLX5_ATTR_OBJ_OUT,

	MLX5_METHOD_UMEM_REG = 0x1000,
	MLX5_METHOD_UMEM_DEREG,

	MLX5_ATTR_UMEM_HANDLE = 0x1000,
	MLX5_ATTR_UMEM_ADDRESS,
	MLX5_ATTR_UMEM_LENGTH,
	MLX5_ATTR_UMEM_ACCESS,
	MLX5_ATTR_UMEM_ID,
	MLX5_ATTR_UMEM_PAGE_SIZES,

	MLX5_METHOD_CHANNEL_ALLOC = 0x1000,

	MLX5_ATTR_CHANNEL_HANDLE = 0x1000,
	MLX5_ATTR_CHANNEL_FLAGS,
};

enum mlx5_channel_flags {
	MLX5_CHANNEL_OMITS_DATA = BIT(0),
};

/* The fields concern switchdev and multi-port modes, so they stay zero. */
struct mlx5_query_port_reply {
	u64 flags;
	u8 reserved[32];
};

enum mlx5_uar_type {
	MLX5_UAR_BLUEFLAME,
	MLX5_UAR_NON_CACHED,
};

/* The card's other types of device memory hold steering tables. */
enum mlx5_dm_type {
	MLX5_DM_PLAIN,
};

/* The page offsets for mmap. An offset for device memory has the index in bytes 0 and 2. */
#define MLX5_PAGE_CLOCK		0x500
#define MLX5_PAGE_CLOCK_INFO	0x700
#define MLX5_PAGE_DM		0x800
#define MLX5_PAGE_DM_INDEX	0xff00ffUL
#define MLX5_PAGE_FIRST_UAR	0x900
#define MLX5_UAR_INDICES	0x8000

/* Wall time = @nsec + ((timestamp - @cycles) * @mult >> @shift). */
struct mlx5_clock_info {
	u32 sequence;
	u32 reserved;
	u64 nsec;
	u64 cycles;
	u64 fraction;
	u32 mult;
	u32 shift;
	u64 mask;
	u64 overflow_period;
};

static_assert(offsetof(struct mlx5_clock_info, mask) == 40);

#endif
