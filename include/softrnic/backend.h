/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The interface between the core and a back end. A back end knows one
 * vendor's user ABI: its commands, doorbells and ring formats. It sees no
 * packet, and the core names no vendor.
 */
#ifndef SRN_BACKEND_H
#define SRN_BACKEND_H

#include <linux/module.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_netlink.h>
#include <rdma/uverbs_ioctl.h>
#include <softrnic/buffer.h>
#include <softrnic/caps.h>
#include <softrnic/dump.h>
#include <softrnic/objects.h>

#define SRN_MAX_AUTOLINKS	16
#define SRN_MAX_GIDS		256

/* What libraries select code by. */
struct srn_identity {
	const char *model;	/* for the node description */
	const char *hca_type;
	const char *firmware;	/* as sysfs shows it */
	u64 firmware_version;	/* as the library decodes it */
	u32 vendor_oui;
	u16 pci_vendor;
	u16 pci_device;
	u16 part_id;		/* if the driver does not report @pci_device */
	u8 link_width;		/* enum ib_port_width */
	u16 link_speed;		/* enum ib_port_speed */
	u16 gids;		/* at most SRN_MAX_GIDS */
};

/* The numbers that a library can tell apart. 0 stands for all 24 bits. */
struct srn_numbering {
	u32 last_qp;
	u32 last_cq;
	u32 last_srq;
	u32 last_ah;		/* 0: requests carry the address itself */
	u32 xrc_target_flag;	/* a bit above @last_qp that marks those QPs */
	u8 qp_shift;		/* the low bits that a QP's number lacks */
};

/* One program's use of an adapter. */
struct srn_context {
	struct ib_ucontext ibcontext;
	const struct srn_caps *caps;
	/* The core's. */
	struct file *doorbell;
	struct hlist_node watched;
	u32 resets;		/* the adapter's count when it was opened */
	atomic_t backlog_bytes;	/* of packets that its QPs have put aside */
	u64 private[];		/* context_size bytes for the back end */
};

/* A verb in progress. A back end that refuses it fills in @errinfo. */
struct srn_call {
	struct ib_device *ibdev;
	struct srn_context *context;	/* NULL for a kernel consumer */
	struct ib_udata *udata;
	const struct srn_caps *caps;	/* that bind this caller */
	bool exempt;			/* from the counts of objects */
	struct srn_error_info errinfo;
};

/* A store that a program made to a doorbell page. */
struct srn_store {
	u8 bytes[8];		/* as memory would hold them */
	u32 offset;		/* a multiple of @width */
	u32 width;		/* 4 or 8 */
};

static inline u64 srn_store_le64(const struct srn_store *store)
{
	__le64 value;

	memcpy(&value, store->bytes, sizeof(value));
	return le64_to_cpu(value);
}

/* Only mmap, doorbell, create_cq and create_qp are needed of all. */
struct srn_backend_ops {
	/* Refuses a profile's limits if the ABI cannot express them. */
	int (*check_caps)(const struct srn_caps *caps, struct srn_error_info *errinfo);
	/* The driver's part at bring-up; it may call srn_firmware_set(). */
	int (*negotiate)(struct srn_firmware *firmware, struct srn_error_info *errinfo);

	int (*open)(struct srn_call *call);
	/* Undoes an open that succeeded. */
	void (*close)(struct srn_context *context);
	/* Describes an open context to a program that imports it. */
	int (*query_context)(struct srn_context *context,
			     struct uverbs_attr_bundle *attrs);
	int (*mmap)(struct srn_call *call, struct vm_area_struct *vma);
	/* Runs in the thread that stored. An error is logged, not signalled. */
	int (*doorbell)(struct srn_context *context,
			const struct srn_store *store, struct srn_error_info *errinfo);

	/* These add the vendor's part to the reply. */
	int (*query_device)(struct srn_call *call);
	int (*alloc_pd)(struct srn_call *call, u32 pdn);
	int (*create_ah)(struct srn_call *call,
			 const struct srn_address *address, u32 number);
	int (*alloc_dm)(struct srn_call *call, struct uverbs_attr_bundle *attrs,
			u16 number);
	/* Also updates the QP's ECE @options, if the program sets them. */
	int (*modify_qp)(struct srn_call *call, u32 *options);

	/*
	 * The core has checked the attributes against the capabilities. The
	 * back end raises the sizes in them to those of the rings it made.
	 */
	struct srn_cq_ring *(*create_cq)(struct srn_call *call, u32 cqn,
					 const struct ib_cq_init_attr *attr);
	struct srn_wq *(*create_qp)(struct srn_call *call, u32 qpn,
				    struct ib_qp_init_attr *attr);
	struct srn_srq_ring *(*create_srq)(struct srn_call *call, u32 srqn,
					   struct ib_srq_init_attr *attr);
};

struct srn_backend {
	enum rdma_driver_id driver_id;
	const char *conflicting_driver;		/* a module; see compat/rival.c */
	u32 abi_version;
	const struct uapi_definition *ioctls;
	size_t context_size;
	struct srn_identity identity;
	struct srn_numbering numbering;
	/* The IB_DEVICE_* flags that programs see, beside those of the features. */
	u64 device_flags;
	bool has_null_key;		/* SRN_NULL_KEY */
	struct srn_caps caps;		/* the most that a profile may ask */
	const char *default_profile;	/* which the user's lines follow */
	u32 optional_features;		/* that only a profile turns on */
	u32 features_on_request;	/* off until the driver asks */
	const struct srn_dump_segment *segments;
	struct srn_backend_ops ops;
};

static inline struct srn_context *to_srn_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct srn_context, ibcontext);
}

/* Starts a call. @udata is NULL for a kernel consumer. */
void srn_call_begin(struct srn_call *call, struct ib_device *ibdev, struct ib_udata *udata);
/* Reports the reason if @err says that @verb was refused, and returns @err. */
int srn_call_end(struct srn_call *call, const char *verb, int err);

/*
 * Libraries of different ages pass vendor structures of different sizes.
 * These copy what both sides have room for; the rest of a request reads as 0.
 */
int srn_call_request(struct srn_call *call, void *request, size_t size);
int srn_call_reply(struct srn_call *call, const void *reply, size_t size);

/* These refuse a vendor's request, or a profile, with the numbers at fault. */
int srn_check_flags(struct srn_call *call, u32 flags, u32 offered);
int srn_check_limit(struct srn_error_info *errinfo, const char *what, u64 value,
		    u64 limit);
/* @entries must be 0 or a power of two. */
int srn_check_ring(struct srn_call *call, const char *what, u32 entries,
		   u32 limit);
/* For a limit that libraries round up to @spare below a power of two. */
int srn_check_ring_limit(const char *key, u64 limit, u32 spare,
			 struct srn_error_info *errinfo);

/* The number that ->alloc_dm() was given. */
u16 srn_dm_number(struct ib_dm *ibdm);

/* For ->mmap(): a page for ->doorbell(), device memory, or other pages. */
int srn_map_doorbell(struct srn_call *call, struct vm_area_struct *vma);
int srn_map_dm(struct srn_call *call, struct vm_area_struct *vma, u16 number);
int srn_map_constant(struct srn_call *call, struct vm_area_struct *vma,
		     const void *contents, size_t size);

/* Maps the first of @count kernel pages, as many as @vma takes. */
int srn_map_pages(struct srn_call *call, struct vm_area_struct *vma,
		  void * const *pages, u32 count);

static inline int srn_map_nothing(struct srn_call *call,
				  const struct vm_area_struct *vma)
{
	return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_UNSUPPORTED,
			     "nothing is offered at page %#lx", vma->vm_pgoff);
}

/*
 * For ->doorbell(). They reach only the queues of @context, and hand @value
 * to the queue's ->doorbell(), if it has one.
 */
int srn_ring_qp(struct srn_context *context, u32 qpn, u64 value,
		struct srn_error_info *errinfo);
int srn_ring_srq(struct srn_context *context, u32 srqn, u64 value,
		 struct srn_error_info *errinfo);
int srn_ring_cq(struct srn_context *context, u32 cqn, u64 value,
		struct srn_error_info *errinfo);
int srn_ring_arm(struct srn_context *context, u32 cqn, bool solicited_only,
		 u32 index, struct srn_error_info *errinfo);

static inline int srn_ring_nothing(struct srn_error_info *errinfo)
{
	return srn_set_error(errinfo, -EINVAL, SRN_REASON_DOORBELL_TARGET,
			     "no register is there");
}

/* A back end as a loaded module. */
struct srn_link_type {
	const struct srn_backend *backend;
	struct module *owner;
	struct rdma_link_ops link_ops;
	char *netdevs[SRN_MAX_AUTOLINKS];	/* its netdev= parameter */
	unsigned int netdev_count;
	/* The core's. */
	struct list_head link;
	struct srn_autolink *autolink;
};

int srn_link_type_register(struct srn_link_type *type);
void srn_link_type_unregister(struct srn_link_type *type);
int srn_link_add(struct srn_link_type *type, const char *name,
		 struct net_device *ndev);

/*
 * Makes the module a link type of its own name. The RDMA core does not tell
 * newlink() its type, so each module needs a function of its own.
 */
#define module_srn_backend(table)					\
	static struct srn_link_type srn_this_type;			\
	static int table##_newlink(const char *name, struct net_device *ndev) \
	{								\
		return srn_link_add(&srn_this_type, name, ndev);	\
	}								\
	static struct srn_link_type srn_this_type = {			\
		.backend = &(table),					\
		.owner = THIS_MODULE,					\
		.link_ops = { .type = KBUILD_MODNAME, .newlink = table##_newlink }, \
	};								\
	module_driver(srn_this_type, srn_link_type_register,		\
		      srn_link_type_unregister);			\
	module_param_array_named(netdev, srn_this_type.netdevs, charp,	\
				 &srn_this_type.netdev_count, 0444);	\
	MODULE_PARM_DESC(netdev, "Netdevs that get an adapter, now or when they appear"); \
	MODULE_ALIAS_RDMA_LINK(KBUILD_MODNAME)

#endif
