// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Device memory: a card's small on-board RAM, emulated with kernel pages. */
#include "inject/rule.h"
#include "verbs/verbs.h"

/* Cards hand their memory out in blocks of this size. */
#define SRN_DM_BLOCK 64

struct srn_dm {
	struct ib_dm ibdm;
	struct srn_ref *ref;
	struct srn_context *context;
	u32 charged;
	u32 page_count;
	void *pages[];
};

static struct srn_dm *to_srn_dm(struct ib_dm *ibdm)
{
	return container_of(ibdm, struct srn_dm, ibdm);
}

/* Pages that an application still has mapped live on until it unmaps them. */
static void free_dm(struct srn_device *sdev, struct srn_dm *dm)
{
	srn_ref_unpublish(dm->ref);
	while (dm->page_count--)
		put_page(virt_to_page(dm->pages[dm->page_count]));
	atomic_sub(dm->charged, &sdev->dm_bytes);
	srn_table_free(&sdev->dms, dm->ref);
}

static int fill_dm(struct srn_device *sdev, struct srn_dm *dm, u32 length,
		   struct srn_call *call)
{
	dm->context = call->context;
	dm->charged = round_up(length, SRN_DM_BLOCK);
	if (atomic_add_return(dm->charged, &sdev->dm_bytes) > call->caps->max_dm_size)
		return srn_set_error(&call->errinfo, -ENOMEM, SRN_REASON_LIMIT_EXCEEDED,
				     "fewer than %u of the adapter's %llu bytes are free",
				     dm->charged, call->caps->max_dm_size);

	while (dm->page_count < PFN_UP(length)) {
		struct page *page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);

		if (!page)
			return srn_no_memory(&call->errinfo);
		dm->pages[dm->page_count++] = page_address(page);
	}
	return 0;
}

static struct srn_dm *alloc_dm(struct srn_device *sdev,
			       const struct ib_dm_alloc_attr *attr,
			       struct uverbs_attr_bundle *attrs,
			       struct srn_call *call)
{
	struct srn_ref *ref;
	struct srn_dm *dm;
	int err;

	if (!attr->length)
		return ERR_PTR(srn_set_error(&call->errinfo, -EINVAL,
					     SRN_REASON_VERB_INVALID, "the length is 0"));
	err = srn_inject_verb(call, SRN_ON_ALLOC_DM, 0) ?:
	      srn_check_limit(&call->errinfo, "the length", attr->length,
			      call->caps->max_dm_size) ?:
	      srn_check_limit(&call->errinfo, "log_align_req", attr->alignment,
			      PAGE_SHIFT);
	if (err)
		return ERR_PTR(err);

	ref = srn_table_alloc(&sdev->dms, struct_size(dm, pages, PFN_UP(attr->length)), call);
	if (IS_ERR(ref))
		return ERR_CAST(ref);
	dm = ref->object;
	dm->ref = ref;
	err = fill_dm(sdev, dm, attr->length, call);
	if (!err && sdev->backend->ops.alloc_dm)
		err = sdev->backend->ops.alloc_dm(call, attrs, ref->id);
	if (err) {
		free_dm(sdev, dm);
		return ERR_PTR(err);
	}
	srn_ref_publish(ref);
	return dm;
}

struct ib_dm *srn_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibcontext,
			   struct ib_dm_alloc_attr *attr,
			   struct uverbs_attr_bundle *attrs)
{
	struct srn_call call;
	struct srn_dm *dm;

	srn_call_begin(&call, ibdev, &attrs->driver_udata);
	dm = alloc_dm(to_srn_device(ibdev), attr, attrs, &call);
	if (IS_ERR(dm))
		return ERR_PTR(srn_call_end(&call, "alloc_dm", PTR_ERR(dm)));
	return &dm->ibdm;
}

/* The RDMA core refuses this while a region uses the memory. */
int srn_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	free_dm(to_srn_device(ibdm->device), to_srn_dm(ibdm));
	return 0;
}

u16 srn_dm_number(struct ib_dm *ibdm)
{
	return to_srn_dm(ibdm)->ref->id;
}
EXPORT_SYMBOL_GPL(srn_dm_number);

int srn_map_dm(struct srn_call *call, struct vm_area_struct *vma, u16 number)
{
	struct srn_device *sdev = srn_call_device(call);
	struct srn_dm *dm = srn_table_get(&sdev->dms, number);
	int err;

	if (dm && dm->context == call->context)
		err = srn_map_pages(call, vma, dm->pages, dm->page_count);
	else
		err = srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				    "this context has no device memory %u", number);
	if (dm)
		srn_ref_put(dm->ref);
	return err;
}
EXPORT_SYMBOL_GPL(srn_map_dm);

/* The RDMA core has checked the range, and that the region is zero-based. */
struct ib_mr *srn_reg_dm_mr(struct ib_pd *ibpd, struct ib_dm *ibdm,
			    struct ib_dm_mr_attr *attr,
			    struct uverbs_attr_bundle *attrs)
{
	struct srn_dm *dm = to_srn_dm(ibdm);
	struct srn_call call;
	struct srn_key *key;
	struct ib_mr *ibmr;

	srn_call_begin(&call, ibpd->device, &attrs->driver_udata);
	key = srn_key_create_page_list(&call, srn_pd_of(ibpd), SRN_KEY_USER, dm->page_count);
	if (!IS_ERR(key)) {
		memcpy(key->buffer.pages, dm->pages, dm->page_count * sizeof(*dm->pages));
		key->attr.length = attr->length;
		key->attr.access = attr->access_flags;
		key->attr.origin = attr->offset;
		key->attr.page_shift = PAGE_SHIFT;
		key->attr.valid = true;
		srn_ref_publish(key->ref);
	}
	ibmr = srn_wrap_key(&call, key);
	if (!IS_ERR(ibmr))
		ibmr->length = attr->length;
	return ibmr;
}
