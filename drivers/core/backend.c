// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Back ends come and go, each as a type for "rdma link add". */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "adapter.h"
#include "autolink.h"

int srn_link_add(struct srn_link_type *type, const char *name,
		 struct net_device *ndev)
{
	int err = srn_adapter_add(type, name, ndev);

	if (err != -ENFILE)
		return err;

	/* The RDMA core's errno would read "Too many open files in system". */
	pr_err("cannot add %*pE on %s: an RDMA device of that name exists\n",
	       (int)strlen(name), name, ndev->name);
	return -EEXIST;
}
EXPORT_SYMBOL_GPL(srn_link_add);

int srn_link_type_register(struct srn_link_type *type)
{
	const struct srn_caps *caps = &type->backend->caps;
	int err;

	if (WARN_ON(caps->max_rd_atomic > SRN_MAX_RD_ATOMIC ||
		    caps->max_message > SRN_MAX_MESSAGE ||
		    caps->max_sge > SRN_MAX_RECV_SEGMENTS ||
		    caps->max_srq_sge > SRN_MAX_RECV_SEGMENTS))
		return -EINVAL;

	err = srn_autolink_start(type);
	if (err) {
		srn_adapter_remove_all(type);
		return err;
	}
	rdma_link_register(&type->link_ops);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_link_type_register);

void srn_link_type_unregister(struct srn_link_type *type)
{
	rdma_link_unregister(&type->link_ops);
	srn_autolink_stop(type);
	srn_adapter_remove_all(type);
}
EXPORT_SYMBOL_GPL(srn_link_type_unregister);
