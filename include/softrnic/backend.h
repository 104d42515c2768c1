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
#include <softrnic/queue.h>

#define SRN_MAX_AUTOLINKS	16

/* What libraries select code by. */
struct srn_identity {
	const char *model;	/* for the node description */
	const char *hca_type;
	u64 firmware_version;	/* three 16-bit numbers */
	u32 vendor_oui;
	u16 pci_vendor;
	u16 pci_device;
	u8 link_width;		/* enum ib_port_width */
	u16 link_speed;		/* enum ib_port_speed */
};

/* One program's use of an adapter. */
struct srn_context {
	struct ib_ucontext ibcontext;
	const struct srn_caps *caps;
	struct file *doorbell;	/* the core's */
	u64 private[];		/* context_size bytes for the back end */
};

/* A verb in progress. A back end that refuses it fills in @cause. */
struct srn_call {
	struct srn_context *context;	/* NULL for a kernel consumer */
	struct ib_udata *udata;
	const struct srn_caps *caps;	/* that bind this caller */
	bool exempt;			/* from the counts of objects */
	struct srn_cause cause;
};

/* A store that a program made to a doorbell page. */
struct srn_store {
	u8 bytes[8];		/* as memory would hold them */
	u32 offset;		/* a multiple of @width */
	u32 width;		/* 4 or 8 */
};

struct srn_backend_ops {
	/* Refuses a profile's limits if the ABI cannot express them. */
	int (*check_caps)(const struct srn_caps *caps, struct srn_cause *cause);
	/* The driver's part at bring-up; it may call srn_firmware_set(). */
	int (*negotiate)(struct srn_firmware *firmware, struct srn_cause *cause);

	int (*open)(struct srn_call *call);
	/* Describes an open context to a program that imports it. */
	int (*query_context)(struct srn_context *context,
			     struct uverbs_attr_bundle *attrs);
	int (*mmap)(struct srn_call *call, struct vm_area_struct *vma);
	/* Runs in the thread that stored. An error is logged, not signalled. */
	int (*doorbell)(struct srn_context *context,
			const struct srn_store *store, struct srn_cause *cause);

	/* These add the vendor's part to the reply. */
	int (*query_device)(struct srn_call *call);
	int (*alloc_pd)(struct srn_call *call, u32 pdn);
	int (*create_ah)(struct srn_call *call,
			 const struct srn_address *address);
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
	u32 abi_version;
	const struct uapi_definition *ioctls;
	size_t context_size;
	struct srn_identity identity;
	struct srn_caps caps;		/* the most that a profile may ask */
	u32 optional_features;		/* that only a profile turns on */
	u32 features_on_request;	/* off until the driver asks */
	struct srn_backend_ops ops;
};

static inline struct srn_context *to_srn_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct srn_context, ibcontext);
}

/*
 * Libraries of different ages pass vendor structures of different sizes.
 * These copy what both sides have room for; the rest of a request reads as 0.
 */
int srn_call_request(struct srn_call *call, void *request, size_t size);
int srn_call_reply(struct srn_call *call, const void *reply, size_t size);

/* The numbers that ->alloc_pd() and ->alloc_dm() were given. */
u32 srn_pd_number(struct ib_pd *ibpd);
u16 srn_dm_number(struct ib_dm *ibdm);

/* For ->mmap(): a page for ->doorbell(), device memory, or a constant page. */
int srn_map_doorbell(struct srn_call *call, struct vm_area_struct *vma);
int srn_map_dm(struct srn_call *call, struct vm_area_struct *vma, u16 number);
int srn_map_constant(struct srn_call *call, struct vm_area_struct *vma,
		     const void *contents, size_t size);

/* For ->doorbell(). They reach only the queues of @context. */
int srn_ring_qp(struct srn_context *context, u32 qpn, struct srn_cause *cause);
int srn_ring_arm(struct srn_context *context, u32 cqn, bool solicited_only,
		 u32 index, struct srn_cause *cause);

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
 * newlink() its type, so each module defines one that calls srn_link_add().
 */
#define SRN_LINK_TYPE(table, add) {					\
	.backend = &(table),						\
	.owner = THIS_MODULE,						\
	.link_ops = { .type = KBUILD_MODNAME, .newlink = (add) },	\
}

#endif
