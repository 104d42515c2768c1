/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory keys: what regions and windows have in common. */
#ifndef SRN_MEMORY_KEY_H
#define SRN_MEMORY_KEY_H

#include <linux/seqlock.h>

#include "device/device.h"

#define SRN_KEY_TAG_BITS 8
#define SRN_REMOTE_ACCESS \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

struct srn_pd {
	struct srn_device *sdev;
	struct srn_ref *ref;
	atomic_t users;		/* keys, AHs, SRQs and QPs */
	/* Never reused, so work in flight may remember it and hold nothing. */
	u64 pd_id;
	atomic_t odp_regions;
};

enum srn_key_kind {
	SRN_KEY_USER,
	SRN_KEY_DMA,		/* addresses are kernel pointers */
	SRN_KEY_FAST,
	SRN_KEY_WINDOW_1,
	SRN_KEY_WINDOW_2,
};

/* What a key allows at the moment. */
struct srn_key_attr {
	u64 pd_id;
	u64 start;
	u64 length;
	u32 key;
	u32 access;
	bool valid;
	/* Where @start lies: in the region's first page, or in its process. */
	u64 origin;
	u8 page_shift;
	/* A window names its region by key, so either may go first. */
	u32 region_key;
	u64 region_address;
	u32 qpn;		/* the only one that may use a type 2 window */
};

struct srn_key {
	struct srn_ref *ref;
	struct srn_pd *pd;
	enum srn_key_kind kind;
	struct srn_owner owner;
	atomic_t failed;
	/*
	 * Guards @attr, with bottom halves off; nests inside a QP's lock.
	 * Writes through a key that a work request can revoke hold it too, so
	 * none is under way once the revocation completes.
	 */
	seqlock_t lock;
	struct srn_key_attr attr;
	/* A region has one of these. */
	struct srn_buffer buffer;
	struct srn_odp *odp;
	u64 address;		/* of a program's region, in its process */
};

/* On whose behalf a key is used. */
struct srn_access_context {
	struct srn_device *sdev;
	u64 pd_id;
	u32 qpn;
};

static inline bool srn_key_is_window(const struct srn_key *key)
{
	return key->kind == SRN_KEY_WINDOW_1 || key->kind == SRN_KEY_WINDOW_2;
}

/* The key allows nothing yet, and works once its handle is opened. */
struct srn_key *srn_key_create(struct srn_call *call, struct srn_pd *pd,
			       enum srn_key_kind kind);
void srn_key_describe(const struct srn_key *key, struct srn_dump_mr *to);
/* Keeps the context of a key for dumps, the first time that it refuses an access. */
void srn_record_key(struct srn_key *key, const struct srn_access_context *ctx,
		    const struct srn_sge *refused, enum srn_reason reason);

/* Finds a key by its index alone, and checks that it is in @ctx's domain. */
struct srn_key *srn_key_get(const struct srn_access_context *ctx, u32 number,
			    struct srn_error_info *errinfo);

static inline void srn_key_put(struct srn_key *key)
{
	srn_ref_put(key->ref);
}

/* Copies the grant, and returns a stamp for read_seqretry(). */
unsigned int srn_key_read(const struct srn_key *key, struct srn_key_attr *key_attr);
int srn_key_attr_check(const struct srn_key_attr *key_attr,
		       const struct srn_sge *range, u32 access,
		       struct srn_error_info *errinfo);

int srn_key_invalidate(const struct srn_access_context *ctx, u32 number,
		       struct srn_error_info *errinfo);

/* region.c. As srn_key_create(), with room for @pages of the kernel's in its buffer. */
struct srn_key *srn_key_create_page_list(struct srn_call *call, struct srn_pd *pd,
					 enum srn_key_kind kind, u32 pages);
/* Carries out a fast registration request. */
int srn_mr_fast_register(const struct srn_access_context *ctx,
			 const struct srn_send *send, struct srn_error_info *errinfo);

/* window.c. Carries out a bind request. */
int srn_mw_bind(const struct srn_access_context *ctx, const struct srn_send *send,
		struct srn_error_info *errinfo);

/* The rights that a region needs, under a window that has @access. */
static inline u32 srn_mw_region_rights(u32 access)
{
	if (access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC))
		return IB_ACCESS_MW_BIND | IB_ACCESS_LOCAL_WRITE;
	return IB_ACCESS_MW_BIND;
}

#endif
