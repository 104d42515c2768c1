/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory keys: what regions, windows and indirect keys have in common. */
#ifndef SRN_MEMORY_KEY_H
#define SRN_MEMORY_KEY_H

#include <linux/llist.h>
#include <linux/seqlock.h>

#include "device/device.h"

#define SRN_KEY_TAG_BITS 8
#define SRN_REMOTE_ACCESS \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

struct srn_pd {
	struct srn_device *sdev;
	struct srn_ref *ref;
	struct srn_context *context;	/* NULL for a kernel consumer */
	atomic_t users;		/* keys, AHs, SRQs and QPs */
	/* Never reused, so work in flight can remember the PD id without holding the PD. */
	u64 pd_id;
	atomic_t odp_regions;
};

enum srn_key_kind {
	SRN_KEY_USER,
	SRN_KEY_DMA,		/* addresses are kernel pointers */
	SRN_KEY_FAST,
	SRN_KEY_WINDOW_1,
	SRN_KEY_WINDOW_2,
	SRN_KEY_INDIRECT,
};

/* The key attributes: what a key allows at the moment. */
struct srn_key_attr {
	u64 pd_id;
	u64 start;
	u64 length;
	u32 key;
	u32 access;
	bool valid;
	/* The offset of @start in the page list or, for on-demand paging, its user address. */
	u64 origin;
	u8 page_shift;
	/* A window refers to its region by key, so the two can be destroyed in any order. */
	u32 region_key;
	u64 region_address;
	u32 qpn;		/* the only QP that may use a type 2 window */
};

struct srn_key {
	struct srn_ref *ref;
	struct srn_pd *pd;
	enum srn_key_kind kind;
	struct srn_owner owner;
	atomic_t failed;
	/*
	 * Guards @attr, with bottom halves off, and nests inside a QP's lock. A
	 * write through a key that a work request can revoke also holds this
	 * lock, so that no write is under way once the revocation completes.
	 */
	seqlock_t lock;
	struct srn_key_attr attr;
	/* A region uses either @buffer or @odp. */
	struct srn_buffer buffer;
	struct srn_odp *odp;
	struct srn_layout *layout;	/* only an indirect key has one */
	u64 address;		/* the user address of an application's region */
	struct srn_watch *watch;	/* set under the sanitizer */
};

/* The access context: the device, PD and QP on whose behalf a key is used. */
struct srn_access_context {
	struct srn_device *sdev;
	u64 pd_id;
	u32 qpn;
	struct llist_head *signature_reports;	/* of struct srn_signature_report */
};

static inline bool srn_key_is_window(const struct srn_key *key)
{
	return key->kind == SRN_KEY_WINDOW_1 || key->kind == SRN_KEY_WINDOW_2;
}

/* The new key allows no access, and lookups do not find it until the caller publishes it. */
struct srn_key *srn_key_create(struct srn_call *call, struct srn_pd *pd,
			       enum srn_key_kind kind);
void srn_key_describe(const struct srn_key *key, struct srn_dump_mr *to);
/* Records the key for dumps, the first time that it refuses an access. */
void srn_record_key(struct srn_key *key, const struct srn_access_context *ctx,
		    const struct srn_sge *refused, enum srn_reason reason);

/*
 * Looks a key up by its index, ignoring the tag, and checks that it is in the
 * PD of @ctx. Returns the key with a reference, or NULL with @errinfo.
 */
struct srn_key *srn_key_get(const struct srn_access_context *ctx, u32 number,
			    struct srn_error_info *errinfo);

static inline void srn_key_put(struct srn_key *key)
{
	srn_ref_put(key->ref);
}

/* Copies the key attributes, and returns a sequence count for read_seqretry(). */
unsigned int srn_key_read(const struct srn_key *key, struct srn_key_attr *key_attr);
int srn_key_attr_check(const struct srn_key_attr *key_attr,
		       const struct srn_sge *range, u32 access,
		       struct srn_error_info *errinfo);

int srn_key_invalidate(const struct srn_access_context *ctx, u32 number, bool by_peer,
		       struct srn_error_info *errinfo);

/* region.c. Like srn_key_create(), with an empty list for @pages kernel pages in the buffer. */
struct srn_key *srn_key_create_page_list(struct srn_call *call, struct srn_pd *pd,
					 enum srn_key_kind kind, u32 pages);
/* Like srn_key_create_region(), with an offset in the dma-buf @fd as the region's address. */
struct srn_key *srn_key_import_dmabuf(struct srn_call *call, struct srn_pd *pd, int fd,
				      const struct srn_region *region);
/* Carries out a fast registration request. */
int srn_mr_fast_register(const struct srn_access_context *ctx,
			 const struct srn_send *send, struct srn_error_info *errinfo);

/* window.c. Carries out a bind request. */
int srn_mw_bind(const struct srn_access_context *ctx, const struct srn_send *send,
		struct srn_error_info *errinfo);

/* The access rights that a region needs for a window with @access to be bound to it. */
static inline u32 srn_mw_region_rights(u32 access)
{
	if (access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC))
		return IB_ACCESS_MW_BIND | IB_ACCESS_LOCAL_WRITE;
	return IB_ACCESS_MW_BIND;
}

#endif
