/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The interface between the core and a back end. A back end knows one vendor's
 * user ABI: its commands, doorbells and ring formats. A back end sees no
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
#include <softrnic/counters.h>
#include <softrnic/dump.h>
#include <softrnic/objects.h>

struct eventfd_ctx;

#define SRN_MAX_AUTOLINKS	16
#define SRN_MAX_GIDS		256

/**
 * struct srn_identity - how a device identifies itself
 * @model: the name of the card, for the node description
 * @hca_type: the text of the hca_type file in sysfs
 * @firmware: the firmware version, as sysfs and ethtool show it
 * @firmware_version: the firmware version, encoded as the provider expects
 * @vendor_oui: the vendor_id that a query of the device reports
 * @pci_vendor: the card's PCI vendor ID
 * @pci_device: the card's PCI device ID
 * @part_id: the vendor_part_id that a query of the device reports, or 0 to
 *   report @pci_device
 * @link_width: the port's &enum ib_port_width
 * @link_speed: the port's &enum ib_port_speed
 * @link_gbps: the speed that a query of the port's effective speed reports, or 0 if
 *   the vendor's driver has no such query
 * @pcie_generation: the generation of the card's PCIe link, from 1 to 5
 * @pcie_width: the lanes of that link
 * @gids: the size of the GID table; at most %SRN_MAX_GIDS
 *
 * Providers and applications choose their code paths by these values.
 */
struct srn_identity {
	const char *model;
	const char *hca_type;
	const char *firmware;
	u64 firmware_version;
	u32 vendor_oui;
	u16 pci_vendor;
	u16 pci_device;
	u16 part_id;
	u8 link_width;
	u16 link_speed;
	u16 link_gbps;
	u8 pcie_generation;
	u8 pcie_width;
	u16 gids;
};

/**
 * struct srn_numbering - the object numbers that a provider can tell apart
 * @last_qp: the highest QPN
 * @last_cq: the highest CQ number
 * @last_srq: the highest SRQ number
 * @last_ah: the highest AH number, which matters only if WQEs refer to AHs by
 *   number
 * @xrc_target_flag: a bit above @last_qp that is set in the QPN of every XRC
 *   target, or 0
 * @qp_shift: how many low bits are zero in the QPNs that the core allocates
 *
 * A highest number of 0 allows all 24 bits.
 */
struct srn_numbering {
	u32 last_qp;
	u32 last_cq;
	u32 last_srq;
	u32 last_ah;
	u32 xrc_target_flag;
	u8 qp_shift;
};

/**
 * struct srn_context - a user context: one application's use of a device
 * @ibcontext: the RDMA core's user context
 * @caps: the capabilities of the device
 * @doorbell: the file behind the context's doorbell mappings
 * @watched: the entry in the table of contexts whose uverbs commands the core
 *   watches, so that it can explain the RDMA core's refusals
 * @resets: the device's count of resets when the context was opened
 * @backlog_bytes: the size of the packets in the backlogs of the context's QPs
 * @checker: set if the application runs under the sanitizer
 * @private: for the back end; has &srn_backend.context_size bytes, initially
 *   zero
 *
 * The members from @doorbell to @checker are private to the core.
 */
struct srn_context {
	struct ib_ucontext ibcontext;
	const struct srn_caps *caps;
	struct file *doorbell;
	struct hlist_node watched;
	u32 resets;
	atomic_t backlog_bytes;
	struct srn_checker *checker;
	u64 private[];
};

/**
 * struct srn_call - a verb in progress
 * @ibdev: the device
 * @context: the caller's user context, or NULL for a kernel consumer
 * @udata: the vendor's part of the request and of the reply; NULL for a kernel
 *   consumer, and in the mmap operation
 * @caps: the capabilities that limit this caller; NULL in the mmap operation
 * @exempt: the caller's objects do not count against the device's limits. This
 *   is set while the device registers, so that no profile can keep the RDMA
 *   core from creating the GSI QP.
 * @for_application: the verb is an application's. This is so whenever @context
 *   is set, and also for the creation of an XRC target, for which the RDMA core
 *   passes no context.
 * @has_fallback: set by the open operation if, after a failure, the provider
 *   opens the device again with fewer options
 * @errinfo: filled in by the function that refuses the verb
 */
struct srn_call {
	struct ib_device *ibdev;
	struct srn_context *context;
	struct ib_udata *udata;
	const struct srn_caps *caps;
	bool exempt;
	bool for_application;
	bool has_fallback;
	struct srn_error_info errinfo;
};

/**
 * struct srn_store - a store that an application made to a doorbell page
 * @bytes: the stored bytes, in the order in which memory would hold them; of a
 *   wider store, only the first 8
 * @offset: the offset in the page, which is a multiple of @width
 * @width: the number of bytes: 4 or 8, or 16 or 32 for a whole vector register
 */
struct srn_store {
	u8 bytes[8];
	u32 offset;
	u32 width;
};

/**
 * srn_store_le64() - read a store as a little-endian 64-bit value
 * @store: the store; the result is meaningful only if its width is 8
 *
 * Context: Any context.
 * Return: the value, in host byte order.
 */
static inline u64 srn_store_le64(const struct srn_store *store)
{
	__le64 value;

	memcpy(&value, store->bytes, sizeof(value));
	return le64_to_cpu(value);
}

/**
 * struct srn_backend_ops - the operations of a back end
 *
 * Every back end needs mmap, doorbell, create_cq and create_qp. The other
 * operations are optional unless a feature requires them.
 *
 * All operations run in process context, and may sleep. The core calls the
 * operations that take a &struct srn_call only for applications, never for
 * kernel consumers.
 */
struct srn_backend_ops {
	/**
	 * @check_caps: Refuse the limits of a profile if the vendor's ABI cannot
	 * express them.
	 *
	 * Return: 0, or a negative errno with @errinfo filled in.
	 */
	int (*check_caps)(const struct srn_caps *caps, struct srn_error_info *errinfo);

	/**
	 * @negotiate: Play the vendor driver's part while a device is being added,
	 * which may include calling srn_firmware_set().
	 *
	 * Return: 0, or a negative errno with @errinfo filled in, in which case
	 * the device is not added.
	 */
	int (*negotiate)(struct srn_firmware *firmware, struct srn_error_info *errinfo);

	/**
	 * @open: Set up the back end's part of a new user context, and write the
	 * vendor's part of the reply.
	 *
	 * Return: 0, or a negative errno with the error information in @call.
	 */
	int (*open)(struct srn_call *call);

	/**
	 * @close: Undo an open that succeeded.
	 */
	void (*close)(struct srn_context *context);

	/**
	 * @query_context: Describe an open user context to an application that
	 * imports it.
	 *
	 * Return: 0, or a negative errno.
	 */
	int (*query_context)(struct srn_context *context,
			     struct uverbs_attr_bundle *attrs);

	/**
	 * @mmap: Map what the page offset of @vma selects, with one of the
	 * srn_map_*() functions. The core has checked that the mapping is shared
	 * and not executable.
	 *
	 * Return: 0, or a negative errno with the error information in @call.
	 */
	int (*mmap)(struct srn_call *call, struct vm_area_struct *vma);

	/**
	 * @doorbell: Decode a store to a doorbell page, and pass it on with one of
	 * the srn_ring_*() functions. This operation runs in the thread that made
	 * the store, with no lock held.
	 *
	 * Return: 0, or a negative errno with @errinfo filled in. The core logs
	 * the error, and the application gets no signal.
	 */
	int (*doorbell)(struct srn_context *context,
			const struct srn_store *store, struct srn_error_info *errinfo);

	/**
	 * @query_device: Write the vendor's part of the reply to a query of the
	 * device.
	 *
	 * Return: 0, or a negative errno with the error information in @call.
	 */
	int (*query_device)(struct srn_call *call);

	/**
	 * @alloc_pd: Write the vendor's part of the reply for the new PD with the
	 * number @pdn.
	 *
	 * Return: 0, or a negative errno with the error information in @call.
	 */
	int (*alloc_pd)(struct srn_call *call, u32 pdn);

	/**
	 * @create_ah: Tell the provider the resolved @address or the @number of a
	 * new AH. Without this operation, applications cannot create AHs through
	 * the kernel.
	 *
	 * Return: 0, or a negative errno with the error information in @call.
	 */
	int (*create_ah)(struct srn_call *call,
			 const struct srn_address *address, u32 number);

	/**
	 * @alloc_dm: Validate the vendor's attributes for the new device memory
	 * @number, and write the vendor's part of the reply.
	 *
	 * Return: 0, or a negative errno with the error information in @call.
	 */
	int (*alloc_dm)(struct srn_call *call, struct uverbs_attr_bundle *attrs,
			u16 number);

	/**
	 * @modify_qp: Handle the vendor's part of a request to modify the QP @qpn.
	 * @options holds the QP's ECE options, and the operation updates them if
	 * the application sets any. The core can still refuse the transition
	 * afterwards.
	 *
	 * Return: 0, or a negative errno with the error information in @call.
	 */
	int (*modify_qp)(struct srn_call *call, u32 qpn, u32 *options);

	/**
	 * @driver_qp: Read from the vendor's part of the request which kind of QP
	 * IB_QPT_DRIVER stands for, and set the type and the DC access key in
	 * @init. Required for %SRN_FEATURE_DC.
	 *
	 * Return: 0, or a negative errno with the error information in @call.
	 */
	int (*driver_qp)(struct srn_call *call, struct srn_qp_init *init);

	/**
	 * @create_cq: Set up the ring of the CQ with the number @cqn, and write
	 * the vendor's part of the reply. The core has validated @attr against the
	 * capabilities.
	 *
	 * Return: the ring with its capacity set, or an ERR_PTR() with the
	 * error information in @call.
	 */
	struct srn_cq_ring *(*create_cq)(struct srn_call *call, u32 cqn,
					 const struct ib_cq_init_attr *attr);

	/**
	 * @create_qp: Set up the rings of the QP with the number @qpn, and write
	 * the vendor's part of the reply. The core has validated @attr against the
	 * capabilities, and the operation updates the sizes in @attr to those of
	 * the rings. Not called for an XRC target.
	 *
	 * Return: the work queues, or an ERR_PTR() with the error information
	 * in @call.
	 */
	struct srn_wq *(*create_qp)(struct srn_call *call, u32 qpn,
				    struct ib_qp_init_attr *attr);

	/**
	 * @create_srq: Set up the ring of the SRQ with the number @srqn, and write
	 * the vendor's part of the reply. The core has validated @attr against the
	 * capabilities, and the operation updates the sizes in @attr to those of
	 * the ring. Required for %SRN_FEATURE_SRQ.
	 *
	 * Return: the ring, or an ERR_PTR() with the error information in
	 * @call.
	 */
	struct srn_srq_ring *(*create_srq)(struct srn_call *call, u32 srqn,
					   struct ib_srq_init_attr *attr);
};

/**
 * struct srn_backend - the description of one emulated card
 * @driver_id: the id of the vendor's driver, by which libibverbs selects the
 *   provider
 * @conflicting_driver: the name of the vendor's module if, on this kernel,
 *   unloading that module unregisters every device with @driver_id; otherwise
 *   NULL. The core keeps that module and a device from coexisting.
 * @abi_version: the version of the vendor's user ABI
 * @ioctls: the vendor's uverbs objects, methods and attributes, or NULL
 * @context_size: the size of &srn_context.private, in bytes
 * @identity: how the device identifies itself
 * @numbering: the object numbers that the provider can tell apart
 * @device_flags: the IB_DEVICE_* flags that applications see, besides the flags
 *   that follow from the features
 * @has_null_key: the device offers %SRN_NULL_KEY
 * @has_masked_atomics: the device executes masked atomics, if it has atomics
 * @has_global_atomics: the device reports that its atomics are atomic for the CPU
 *   too. That is so on every softrnic device.
 * @has_port_counters: the port has a performance management agent, and with it the
 *   "counters" directory
 * @has_qp_counters: "rdma statistic qp" can give QPs counter sets of their own
 * @has_fixed_description: the node description cannot be written
 * @hides_dm_size: the device reports no size for its device memory
 * @refuses_sqd: the verbs cannot move a QP to SQD
 * @max_read_sge: the SGEs of a READ that the device reports, if they are fewer than
 *   those of other requests; otherwise 0
 * @max_cq_period: the longest period of %SRN_FEATURE_CQ_MODERATION, in microseconds
 * @timestamp_mask: the bits of the clock that a CQE has, with %SRN_FEATURE_TIMESTAMPS
 * @counters: the table of the counters that the vendor's driver shows
 * @caps: the card's capabilities; a profile can lower these limits, but cannot
 *   raise them
 * @default_profile: profile lines that are applied before the user's, or NULL
 * @optional_features: the features that are off unless a profile turns them on
 * @features_on_request: the features that are off until the negotiate operation
 *   asks the firmware for them
 * @segments: the table of the segments in the device's dumps
 * @ops: the operations
 */
struct srn_backend {
	enum rdma_driver_id driver_id;
	const char *conflicting_driver;
	u32 abi_version;
	const struct uapi_definition *ioctls;
	size_t context_size;
	struct srn_identity identity;
	struct srn_numbering numbering;
	u64 device_flags;
	bool has_null_key;
	bool has_masked_atomics;
	bool has_global_atomics;
	bool has_port_counters;
	bool has_qp_counters;
	bool has_fixed_description;
	bool hides_dm_size;
	bool refuses_sqd;
	u8 max_read_sge;
	u16 max_cq_period;
	u64 timestamp_mask;
	const struct srn_named_counter *counters;
	struct srn_caps caps;
	const char *default_profile;
	u32 optional_features;
	u32 features_on_request;
	const struct srn_dump_segment *segments;
	struct srn_backend_ops ops;
};

/**
 * to_srn_context() - get the core's user context from the RDMA core's
 * @ibcontext: a user context of a softrnic device
 *
 * Context: Any context.
 * Return: the structure that embeds @ibcontext.
 */
static inline struct srn_context *to_srn_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct srn_context, ibcontext);
}

/**
 * srn_device_caps() - get the capabilities of a device
 * @ibdev: a softrnic device, which need not be registered yet
 *
 * Context: Any context.
 * Return: the active capabilities, which never change.
 */
const struct srn_caps *srn_device_caps(struct ib_device *ibdev);

/**
 * srn_call_begin() - start a verb
 * @call: the structure to initialise
 * @ibdev: a softrnic device
 * @udata: the verb's user data, or NULL for a kernel consumer
 *
 * Context: Process context.
 */
void srn_call_begin(struct srn_call *call, struct ib_device *ibdev, struct ib_udata *udata);

/**
 * srn_call_end() - finish a verb, and report it if it was refused
 * @call: the verb in progress, with its error information filled in unless @err
 *   is 0
 * @verb: the name of the verb, for the log
 * @err: 0, or the negative errno with which the verb was refused
 *
 * A refusal is counted under its reason and written to the event log.
 *
 * Context: Process context.
 * Return: @err.
 */
int srn_call_end(struct srn_call *call, const char *verb, int err);

/**
 * srn_call_request() - copy the vendor's part of a request from user space
 * @call: an application's verb, which receives the error information on failure
 * @request: the destination
 * @size: the size of @request, in bytes
 *
 * Different releases of a provider pass structures of different sizes. If the
 * provider passed fewer than @size bytes, the rest of @request is zeroed. Bytes
 * beyond @size are ignored.
 *
 * Context: Process context. May sleep.
 * Return: 0, or -EFAULT.
 */
int srn_call_request(struct srn_call *call, void *request, size_t size);

/**
 * srn_call_reply() - copy the vendor's part of a reply to user space
 * @call: an application's verb, which receives the error information on failure
 * @reply: the reply
 * @size: the size of @reply, in bytes
 *
 * Different releases of a provider expect structures of different sizes, so the
 * reply is truncated to the provider's buffer. If that buffer is larger than
 * @size, the rest of the buffer is left unchanged.
 *
 * Context: Process context. May sleep.
 * Return: 0, or -EFAULT.
 */
int srn_call_reply(struct srn_call *call, const void *reply, size_t size);

/**
 * srn_check_flags() - refuse the vendor flags that are not offered
 * @call: the verb in progress, which receives the error information on failure
 * @flags: the flags in the vendor's part of the request
 * @offered: the flags that the back end accepts
 *
 * Context: Any context.
 * Return: 0, or -EOPNOTSUPP if @flags has a bit that @offered lacks.
 */
int srn_check_flags(struct srn_call *call, u32 flags, u32 offered);

/**
 * srn_check_limit() - refuse a value that exceeds a limit
 * @errinfo: receives the error information on failure
 * @what: names the value in the error message
 * @value: the value to check
 * @limit: the highest value that is allowed
 *
 * Context: Any context.
 * Return: 0, or -EINVAL if @value exceeds @limit.
 */
int srn_check_limit(struct srn_error_info *errinfo, const char *what, u64 value,
		    u64 limit);

/**
 * srn_check_ring() - validate the number of entries in a ring
 * @call: the verb in progress, which receives the error information on failure
 * @what: names the ring in the error message
 * @entries: the number of entries
 * @limit: the most entries that are allowed
 *
 * Context: Any context.
 * Return: 0 if @entries is 0 or a power of two up to @limit, otherwise -EINVAL.
 */
int srn_check_ring(struct srn_call *call, const char *what, u32 entries,
		   u32 limit);

/**
 * srn_check_ring_limit() - validate a profile's limit on the size of a ring
 * @key: the limit's key in the profile, for the error message
 * @limit: the value in the profile
 * @spare: the entries that the provider keeps free in the ring, 0 or 1
 * @errinfo: receives the error information on failure
 *
 * A provider rounds a ring up to a power of two before the kernel sees the
 * size. With any other kind of limit, the kernel would refuse a request that is
 * within the limit that the device reports.
 *
 * Context: Any context.
 * Return: 0 if @limit plus @spare is a power of two, otherwise -EINVAL.
 */
int srn_check_ring_limit(const char *key, u64 limit, u32 spare,
			 struct srn_error_info *errinfo);

/**
 * srn_dm_number() - get the number of an allocation of device memory
 * @ibdm: device memory of a softrnic device
 *
 * Context: Any context.
 * Return: the number that the back end's alloc_dm operation was given.
 */
u16 srn_dm_number(struct ib_dm *ibdm);

/**
 * srn_signal_eventfd() - add 1 to an eventfd, alike on every kernel
 * @eventfd: the eventfd
 *
 * Context: Any context.
 */
void srn_signal_eventfd(struct eventfd_ctx *eventfd);

/**
 * srn_map_doorbell() - map a doorbell page
 * @call: the verb in progress, which receives the error information on failure
 * @vma: the mapping
 *
 * The page is never present. Each store to it causes a page fault, in which the
 * core decodes the instruction and calls the back end's doorbell operation.
 *
 * Context: Process context, in the back end's mmap operation. May sleep.
 * Return: 0, or -EINVAL unless @vma is shared, writable and one page long.
 */
int srn_map_doorbell(struct srn_call *call, struct vm_area_struct *vma);

/**
 * srn_map_clock() - map the page of the device's clock
 * @call: the verb in progress, which receives the error information on failure
 * @vma: the mapping
 *
 * The page starts with the clock of the completion timestamps, as a big-endian
 * 64-bit number, and is otherwise zero. The page is never present. Each load
 * from it causes a page fault, in which the core supplies the value.
 *
 * Context: Process context, in the back end's mmap operation. May sleep.
 * Return: 0, -EPERM if @vma is writable, or -EINVAL if @vma is longer than one
 * page or the device has no timestamps.
 */
int srn_map_clock(struct srn_call *call, struct vm_area_struct *vma);

/**
 * srn_map_dm() - map device memory
 * @call: the verb in progress, which receives the error information on failure
 * @vma: the mapping, which starts at the first page of the allocation
 * @number: the number of the allocation
 *
 * Context: Process context, in the back end's mmap operation. May sleep.
 * Return: 0, -EINVAL if the caller's context has no such allocation or if @vma
 * is longer than the allocation, or -ENOMEM.
 */
int srn_map_dm(struct srn_call *call, struct vm_area_struct *vma, u16 number);

/**
 * srn_map_constant() - map a read-only page whose contents never change
 * @call: the verb in progress, which receives the error information on failure
 * @vma: the mapping
 * @contents: the bytes to copy to the start of the page; the rest is zero
 * @size: the size of @contents; at most PAGE_SIZE
 *
 * Context: Process context, in the back end's mmap operation. May sleep.
 * Return: 0, -EPERM if @vma is writable, -EINVAL if @vma is longer than one
 * page, or -ENOMEM.
 */
int srn_map_constant(struct srn_call *call, struct vm_area_struct *vma,
		     const void *contents, size_t size);

/**
 * srn_map_pages() - map kernel pages
 * @call: the verb in progress, which receives the error information on failure
 * @vma: the mapping, which gets as many of the first @pages as it has room for
 * @pages: the kernel address of each page, from the page allocator
 * @count: the number of @pages
 *
 * The mapping takes its own reference to each page, so the caller may drop its
 * references while the mapping exists.
 *
 * Context: Process context, in the back end's mmap operation. May sleep.
 * Return: 0, -EINVAL if @vma is longer than @count pages, or -ENOMEM.
 */
int srn_map_pages(struct srn_call *call, struct vm_area_struct *vma,
		  void * const *pages, u32 count);

/**
 * srn_map_nothing() - refuse a mapping at a page offset where nothing is offered
 * @call: the verb in progress, which receives the error information
 * @vma: the mapping
 *
 * Context: Any context.
 * Return: -EINVAL.
 */
static inline int srn_map_nothing(struct srn_call *call,
				  const struct vm_area_struct *vma)
{
	return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_UNSUPPORTED,
			     "nothing is offered at page %#lx", vma->vm_pgoff);
}

/**
 * srn_ring_qp() - ring the doorbell of a QP
 * @context: the user context whose doorbell page was written
 * @qpn: the number of the QP
 * @value: passed to the doorbell operation of the work queues, if they have one
 * @errinfo: receives the error information on failure
 *
 * The QP then processes its new WQEs, either in this call or in a worker.
 *
 * Context: Process context, in the back end's doorbell operation. Takes the
 * QP's lock.
 * Return: 0, or -ENOENT if @context has no such QP.
 */
int srn_ring_qp(struct srn_context *context, u32 qpn, u64 value,
		struct srn_error_info *errinfo);

/**
 * srn_ring_srq() - ring the doorbell of an SRQ
 * @context: the user context whose doorbell page was written
 * @srqn: the number of the SRQ
 * @value: passed to the doorbell operation of the ring, which must have one
 * @errinfo: receives the error information on failure
 *
 * Context: Process context, in the back end's doorbell operation. Takes the
 * SRQ's lock.
 * Return: 0, or -ENOENT if @context has no such SRQ.
 */
int srn_ring_srq(struct srn_context *context, u32 srqn, u64 value,
		 struct srn_error_info *errinfo);

/**
 * srn_ring_cq() - ring the doorbell of a CQ, without arming the CQ
 * @context: the user context whose doorbell page was written
 * @cqn: the number of the CQ
 * @value: passed to the doorbell operation of the ring, which must have one
 * @errinfo: receives the error information on failure
 *
 * Context: Process context, in the back end's doorbell operation. Takes the
 * CQ's lock.
 * Return: 0, or -ENOENT if @context has no such CQ.
 */
int srn_ring_cq(struct srn_context *context, u32 cqn, u64 value,
		struct srn_error_info *errinfo);

/**
 * srn_ring_arm() - arm a CQ for a completion event
 * @context: the user context whose doorbell page was written
 * @cqn: the number of the CQ
 * @solicited_only: only a solicited or failed completion raises the event
 * @index: the application's consumer index, which is passed to the unpolled
 *   operation of the ring
 * @errinfo: receives the error information on failure
 *
 * If a matching completion is already waiting beyond @index, and no earlier
 * event has announced that completion, the event is raised at once.
 *
 * Context: Process context, in the back end's doorbell operation. Takes the
 * CQ's lock.
 * Return: 0, or -ENOENT if @context has no such CQ.
 */
int srn_ring_arm(struct srn_context *context, u32 cqn, bool solicited_only,
		 u32 index, struct srn_error_info *errinfo);

/**
 * srn_ring_nothing() - refuse a store that hits no doorbell register
 * @errinfo: receives the error information
 *
 * Context: Any context.
 * Return: -EINVAL.
 */
static inline int srn_ring_nothing(struct srn_error_info *errinfo)
{
	return srn_set_error(errinfo, -EINVAL, SRN_REASON_DOORBELL_TARGET,
			     "no register is there");
}

/**
 * struct srn_link_type - a loaded back end, as a type for "rdma link add"
 * @backend: the description of the card
 * @owner: the back end's module
 * @link_ops: the link type, as the RDMA core sees it
 * @netdevs: the names in the module's netdev= parameter
 * @netdev_count: the number of names in @netdevs
 * @link: the entry in the list of link types; private to the core
 * @autolink: the state for adding devices on @netdevs; private to the core
 *
 * A back end defines this structure with module_srn_backend().
 */
struct srn_link_type {
	const struct srn_backend *backend;
	struct module *owner;
	struct rdma_link_ops link_ops;
	char *netdevs[SRN_MAX_AUTOLINKS];
	unsigned int netdev_count;
	struct list_head link;
	struct srn_autolink *autolink;
};

/**
 * srn_link_type_register() - register a back end
 * @type: the link type
 *
 * Each netdev that the netdev= parameter names gets a device, either now or
 * when the netdev appears.
 *
 * Context: Process context. Takes the RTNL.
 * Return: 0, -EINVAL if the back end's capabilities exceed the core's limits or
 * the netdev= parameter is invalid, -ENOMEM, or the error from adding a device.
 */
int srn_link_type_register(struct srn_link_type *type);

/**
 * srn_link_type_unregister() - unregister a back end, and remove its devices
 * @type: a registered link type
 *
 * Context: Process context. Takes the RTNL, and sleeps until the devices are
 * gone.
 */
void srn_link_type_unregister(struct srn_link_type *type);

/**
 * srn_link_add() - add a device on a netdev
 * @type: the link type of the new device
 * @name: the name of the new device, which also selects its profile in configfs
 * @ndev: the netdev that carries the device's packets
 *
 * Context: Process context. Takes the RTNL.
 * Return: 0, -EEXIST if an RDMA device of that name exists, or another negative
 * errno if the profile or the netdev is refused, memory is short or the
 * registration fails.
 */
int srn_link_add(struct srn_link_type *type, const char *name,
		 struct net_device *ndev);

/**
 * module_srn_backend() - make a module a back end
 * @table: the name of the module's &struct srn_backend
 *
 * This macro defines the module's init and exit functions, its netdev=
 * parameter, and a link type that has the module's name. It also defines a
 * newlink() function for each module, because the RDMA core does not tell
 * newlink() which link type was asked for.
 *
 * Context: File scope, once in each back end's module.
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
