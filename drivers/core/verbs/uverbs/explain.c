// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Explains why the RDMA core refused a command. The RDMA core gives only an
 * errno, so this file repeats its checks in the same order. An explain_*()
 * function returns nonzero if it has filled in the error information.
 */
#include <net/ipv6.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "device/log.h"
#include "verbs/uverbs/command.h"

#define invalid(errinfo, ...) srn_set_error(errinfo, 1, SRN_REASON_VERB_INVALID, __VA_ARGS__)
#define unsupported(errinfo, ...) \
	srn_set_error(errinfo, 1, SRN_REASON_VERB_UNSUPPORTED, __VA_ARGS__)

struct srn_refusal {
	struct ib_device *ibdev;
	const struct srn_command *command;
	int err;
};

/* The request, or NULL if the program passed less than that. */
static const void *whole_request(const struct srn_refusal *refusal, size_t size)
{
	return refusal->command->size < size ? NULL : &refusal->command->request;
}

static int explain_port(u8 port, const char *field, struct srn_error_info *errinfo)
{
	return port == SRN_PORT ? 0 : invalid(errinfo, "%s is %u, the only port is %u",
					      field, port, SRN_PORT);
}

static int explain_peer(int err, const struct in6_addr *source, const struct in6_addr *peer,
			struct srn_error_info *errinfo)
{
	switch (err) {
	case -EINVAL:
		if (ipv6_addr_v4mapped(source) == ipv6_addr_v4mapped(peer))
			return 0;
		return invalid(errinfo, "sgid %pI6c and dgid %pI6c differ in IP version",
			       source, peer);
	case -ETIMEDOUT:
		return srn_set_error(errinfo, 1, SRN_REASON_PEER_UNRESOLVED,
				     "dgid %pI6c does not answer ARP or neighbour discovery", peer);
	case -ENETUNREACH:
	case -EHOSTUNREACH:
	case -EADDRNOTAVAIL:
	case -ENETDOWN:
	case -ENODEV:
	case -ENXIO:
		return srn_set_error(errinfo, 1, SRN_REASON_PEER_UNRESOLVED,
				     "no route leads from sgid %pI6c to dgid %pI6c", source, peer);
	default:
		return 0;
	}
}

static int explain_path(const struct srn_refusal *refusal, bool is_global, u8 sgid_index,
			const u8 *dgid, struct srn_error_info *errinfo)
{
	const struct ib_gid_attr *sgid;
	struct in6_addr source, peer;

	if (!is_global)
		return invalid(errinfo,
			       "the address has no GRH; RoCE needs is_global = 1 and a dgid");

	sgid = rdma_get_gid_attr(refusal->ibdev, SRN_PORT, sgid_index);
	if (IS_ERR(sgid))
		return invalid(errinfo, "sgid_index %u has no GID", sgid_index);
	memcpy(&source, &sgid->gid, sizeof(source));
	rdma_put_gid_attr(sgid);

	memcpy(&peer, dgid, sizeof(peer));
	return rdma_is_multicast_addr(&peer) ? 0 :
	       explain_peer(refusal->err, &source, &peer, errinfo);
}

static int explain_create_ah(const struct srn_refusal *refusal, struct srn_error_info *errinfo)
{
	const struct ib_uverbs_create_ah *request = whole_request(refusal, sizeof(*request));

	if (!request)
		return 0;
	return explain_port(request->attr.port_num, "port_num", errinfo) ?:
	       explain_path(refusal, request->attr.is_global, request->attr.grh.sgid_index,
			    request->attr.grh.dgid, errinfo);
}

static int explain_modify_qp(const struct srn_refusal *refusal, struct srn_error_info *errinfo)
{
	const struct ib_uverbs_modify_qp *request = whole_request(refusal, sizeof(*request));
	u32 mask = request ? request->attr_mask : 0;

	if (mask & IB_QP_PORT && explain_port(request->port_num, "port_num", errinfo))
		return 1;
	if (mask & IB_QP_AV && explain_port(request->dest.port_num, "ah_attr.port_num", errinfo))
		return 1;
	if (mask & IB_QP_STATE && request->qp_state > IB_QPS_ERR)
		return invalid(errinfo, "qp_state %u is no state", request->qp_state);
	if (mask & IB_QP_CUR_STATE && request->cur_qp_state > IB_QPS_ERR)
		return invalid(errinfo, "cur_qp_state %u is no state", request->cur_qp_state);
	if (mask & IB_QP_QKEY && refusal->err == -EPERM)
		return invalid(errinfo, "Q_Key %#x has its top bit set, which needs CAP_NET_RAW",
			       request->qkey);
	if (mask & IB_QP_AV &&
	    explain_path(refusal, request->dest.is_global, request->dest.sgid_index,
			 request->dest.dgid, errinfo))
		return 1;
	if (mask & IB_QP_ALT_PATH)
		return unsupported(errinfo, "RoCE has no alternate paths");
	/* The RDMA core compares the address's port with the one that INIT sets. */
	if (mask & IB_QP_AV && mask & IB_QP_STATE && request->qp_state == IB_QPS_RTR &&
	    refusal->err == -EINVAL)
		return invalid(errinfo, "the QP has not been moved to INIT, or does not exist");
	return 0;
}

static int explain_access(const struct srn_refusal *refusal, u32 access,
			  struct srn_error_info *errinfo)
{
	if (access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC) &&
	    !(access & IB_ACCESS_LOCAL_WRITE))
		return invalid(errinfo,
			       "access flags %#x allow remote writes without LOCAL_WRITE",
			       access);
	if (access & ~IB_ACCESS_SUPPORTED)
		return invalid(errinfo, "access flags %#x are unknown",
			       (u32)(access & ~IB_ACCESS_SUPPORTED));
	if (access & IB_ACCESS_ON_DEMAND &&
	    !(refusal->ibdev->attrs.kernel_cap_flags & IBK_ON_DEMAND_PAGING))
		return unsupported(errinfo, "on-demand paging is not offered");
	if (refusal->err == -EOPNOTSUPP)
		return unsupported(errinfo, "some of the access flags %#x are not offered", access);
	return 0;
}

static int explain_iova(u64 address, u64 iova, struct srn_error_info *errinfo)
{
	if (offset_in_page(address) == offset_in_page(iova))
		return 0;
	return invalid(errinfo, "address %#llx and iova %#llx differ in their offset in the page",
		       address, iova);
}

static int explain_reg_mr(const struct srn_refusal *refusal, struct srn_error_info *errinfo)
{
	const struct ib_uverbs_reg_mr *request = whole_request(refusal, sizeof(*request));

	if (!request)
		return 0;
	return explain_iova(request->start, request->hca_va, errinfo) ?:
	       explain_access(refusal, request->access_flags, errinfo);
}

static int explain_rereg_mr(const struct srn_refusal *refusal, struct srn_error_info *errinfo)
{
	const struct ib_uverbs_rereg_mr *request = whole_request(refusal, sizeof(*request));

	if (!request)
		return 0;
	if (!request->flags || request->flags & ~IB_MR_REREG_SUPPORTED)
		return invalid(errinfo, "flags %#x name no change, or an unknown one",
			       request->flags);
	if (request->flags & IB_MR_REREG_TRANS &&
	    explain_iova(request->start, request->hca_va, errinfo))
		return 1;
	return request->flags & IB_MR_REREG_ACCESS &&
	       explain_access(refusal, request->access_flags, errinfo);
}

static int explain_create_cq(const struct srn_refusal *refusal, struct srn_error_info *errinfo)
{
	const struct srn_command *command = refusal->command;
	u32 count = refusal->ibdev->num_comp_vectors;
	/* A field that the application did not pass reads as 0, which is a valid vector. */
	u32 vector = command->form == SRN_COMMAND_METHOD ? command->request.comp_vector :
		     command->extended ? command->request.ex_create_cq.comp_vector :
					 command->request.create_cq.comp_vector;

	if (vector < count)
		return 0;
	return invalid(errinfo, "comp_vector is %u, the range is 0 to %u", vector, count - 1);
}

static int explain_attach_mcast(const struct srn_refusal *refusal, struct srn_error_info *errinfo)
{
	const struct ib_uverbs_attach_mcast *request = whole_request(refusal, sizeof(*request));
	struct in6_addr group;

	if (!request || refusal->err != -EINVAL)
		return 0;
	memcpy(&group, request->gid, sizeof(group));
	if (!rdma_is_multicast_addr(&group))
		return invalid(errinfo, "%pI6c is no multicast GID", &group);
	return invalid(errinfo, "only a UD QP can be attached to a group");
}

static int explain_detach_mcast(const struct srn_refusal *refusal, struct srn_error_info *errinfo)
{
	/* The two requests have the same layout. */
	const struct ib_uverbs_attach_mcast *request = whole_request(refusal, sizeof(*request));

	if (!request || refusal->err != -EINVAL)
		return 0;
	return invalid(errinfo, "the QP is not attached to %pI6c with LID %#x", request->gid,
		       request->mlid);
}

static int explain_open_xrcd(const struct srn_refusal *refusal, struct srn_error_info *errinfo)
{
	const struct ib_uverbs_open_xrcd *request = whole_request(refusal, sizeof(*request));

	if (!request || (int)request->fd == -1)
		return 0;
	if (refusal->err == -EAGAIN && !(request->oflags & O_CREAT))
		return invalid(errinfo, "the file has no XRC domain, and O_CREAT is not set");
	if (refusal->err == -EINVAL && request->oflags & O_EXCL)
		return invalid(errinfo, "the file has an XRC domain, and O_EXCL is set");
	return 0;
}

struct srn_verb {
	enum srn_command_form form;
	u32 number;
	const char *name;
	int (*explain)(const struct srn_refusal *refusal, struct srn_error_info *errinfo);
	const char *busy;	/* what EBUSY means */
	bool only_method;	/* providers have no write command to fall back on */
};

#define BY_WRITE(command, verb, ...) \
	{ SRN_COMMAND_WRITE, IB_USER_VERBS_##command, .name = verb, __VA_ARGS__ }
#define BY_METHOD(object, method, verb, ...) \
	{ SRN_COMMAND_METHOD, SRN_METHOD(UVERBS_OBJECT_##object, UVERBS_METHOD_##method), \
	  .name = verb, __VA_ARGS__ }

static const char busy_pd[] = "a QP, SRQ, region, window or AH still uses the PD";
static const char busy_cq[] = "a QP or an SRQ still uses the CQ";
static const char busy_qp[] = "the QP is still attached to a multicast group";
static const char busy_srq[] = "a QP still uses the SRQ";
static const char busy_xrcd[] = "a QP or an SRQ still uses the XRC domain";

static const struct srn_verb verbs[] = {
	BY_WRITE(CMD_GET_CONTEXT, "open_device"),
	BY_WRITE(CMD_QUERY_DEVICE, "query_device"),
	BY_WRITE(CMD_QUERY_PORT, "query_port"),
	BY_WRITE(CMD_ALLOC_PD, "alloc_pd"),
	BY_WRITE(CMD_DEALLOC_PD, "dealloc_pd", .busy = busy_pd),
	BY_WRITE(CMD_CREATE_AH, "create_ah", .explain = explain_create_ah),
	BY_WRITE(CMD_DESTROY_AH, "destroy_ah"),
	BY_WRITE(CMD_REG_MR, "reg_mr", .explain = explain_reg_mr),
	BY_WRITE(CMD_REREG_MR, "rereg_mr", .explain = explain_rereg_mr),
	BY_WRITE(CMD_DEREG_MR, "dereg_mr"),
	BY_WRITE(CMD_ALLOC_MW, "alloc_mw"),
	BY_WRITE(CMD_DEALLOC_MW, "dealloc_mw"),
	BY_WRITE(CMD_CREATE_COMP_CHANNEL, "create_comp_channel"),
	BY_WRITE(CMD_CREATE_CQ, "create_cq", .explain = explain_create_cq),
	BY_WRITE(CMD_RESIZE_CQ, "resize_cq"),
	BY_WRITE(CMD_DESTROY_CQ, "destroy_cq", .busy = busy_cq),
	BY_WRITE(CMD_CREATE_QP, "create_qp"),
	BY_WRITE(CMD_QUERY_QP, "query_qp"),
	BY_WRITE(CMD_MODIFY_QP, "modify_qp", .explain = explain_modify_qp),
	BY_WRITE(CMD_DESTROY_QP, "destroy_qp", .busy = busy_qp),
	BY_WRITE(CMD_ATTACH_MCAST, "attach_mcast", .explain = explain_attach_mcast),
	BY_WRITE(CMD_DETACH_MCAST, "detach_mcast", .explain = explain_detach_mcast),
	BY_WRITE(CMD_CREATE_SRQ, "create_srq"),
	BY_WRITE(CMD_CREATE_XSRQ, "create_srq"),
	BY_WRITE(CMD_MODIFY_SRQ, "modify_srq"),
	BY_WRITE(CMD_QUERY_SRQ, "query_srq"),
	BY_WRITE(CMD_DESTROY_SRQ, "destroy_srq", .busy = busy_srq),
	BY_WRITE(CMD_OPEN_XRCD, "open_xrcd", .explain = explain_open_xrcd),
	BY_WRITE(CMD_CLOSE_XRCD, "close_xrcd", .busy = busy_xrcd),
	BY_WRITE(CMD_OPEN_QP, "open_qp"),
	BY_WRITE(EX_CMD_CREATE_FLOW, "create_flow"),
	BY_WRITE(EX_CMD_CREATE_WQ, "create_wq"),
	BY_WRITE(EX_CMD_CREATE_RWQ_IND_TBL, "create_rwq_ind_table"),
	BY_WRITE(EX_CMD_MODIFY_CQ, "modify_cq"),

	BY_METHOD(DEVICE, QUERY_PORT, "query_port"),
	BY_METHOD(DEVICE, QUERY_CONTEXT, "import_device", .only_method = true),
	BY_METHOD(DEVICE, QUERY_GID_TABLE, "query_gid_table"),
	BY_METHOD(DEVICE, QUERY_GID_ENTRY, "query_gid"),
	BY_METHOD(PD, PD_DESTROY, "dealloc_pd", .busy = busy_pd),
	BY_METHOD(CQ, CQ_CREATE, "create_cq", .explain = explain_create_cq),
	BY_METHOD(CQ, CQ_DESTROY, "destroy_cq", .busy = busy_cq),
	BY_METHOD(QP, QP_CREATE, "create_qp"),
	BY_METHOD(QP, QP_DESTROY, "destroy_qp", .busy = busy_qp),
	BY_METHOD(SRQ, SRQ_CREATE, "create_srq"),
	BY_METHOD(SRQ, SRQ_DESTROY, "destroy_srq", .busy = busy_srq),
	BY_METHOD(AH, AH_DESTROY, "destroy_ah"),
	BY_METHOD(MR, MR_DESTROY, "dereg_mr"),
	BY_METHOD(MR, QUERY_MR, "import_mr", .only_method = true),
	BY_METHOD(MR, ADVISE_MR, "advise_mr", .only_method = true),
	BY_METHOD(MR, DM_MR_REG, "reg_dm_mr", .only_method = true),
	BY_METHOD(MR, REG_DMABUF_MR, "reg_dmabuf_mr", .only_method = true),
	BY_METHOD(MW, MW_DESTROY, "dealloc_mw"),
	BY_METHOD(XRCD, XRCD_DESTROY, "close_xrcd", .busy = busy_xrcd),
	BY_METHOD(DM, DM_ALLOC, "alloc_dm", .only_method = true),
	BY_METHOD(DM, DM_FREE, "free_dm", .busy = "a region still uses the device memory"),
	BY_METHOD(COUNTERS, COUNTERS_CREATE, "create_counters", .only_method = true),
};

static const struct srn_verb *find_verb(const struct srn_command *command)
{
	static const struct srn_verb unknown;
	const struct srn_verb *verb;

	for (verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++)
		if (verb->form == command->form && verb->number == command->number)
			return verb;
	return &unknown;
}

/* Providers get these errors in normal operation, so they are not reported. */
static bool is_no_refusal(const struct srn_command *command, int err)
{
	/* The query has hit an empty entry of the GID table. */
	if (command->form == SRN_COMMAND_METHOD)
		return err == -ENODATA &&
		       command->number == SRN_METHOD(UVERBS_OBJECT_DEVICE,
						     UVERBS_METHOD_QUERY_GID_ENTRY);
	/* libibverbs sends an empty query to test whether ioctls can carry write commands. */
	return command->form == SRN_COMMAND_WRITE && err == -ENOSPC && !command->size &&
	       command->number == IB_USER_VERBS_CMD_QUERY_DEVICE;
}

static int explain_errno(const struct srn_verb *verb, int err, struct srn_error_info *errinfo)
{
	switch (err) {
	case -EPROTONOSUPPORT:
		return srn_set_error(errinfo, 1,
				     verb->only_method ? SRN_REASON_VERB_UNSUPPORTED :
							 SRN_REASON_PROBE,
				     "this ioctl, or an attribute of it, is not offered");
	case -EOPNOTSUPP:
		return unsupported(errinfo, "this verb, or an option of it, is not offered");
	case -EAGAIN:
		return srn_set_error(errinfo, 1, SRN_REASON_LIMIT_EXCEEDED,
				     "the rdma cgroup has reached the hca_object of its rdma.max");
	case -EMFILE:
		return srn_set_error(errinfo, 1, SRN_REASON_LIMIT_EXCEEDED,
				     "the process has reached RLIMIT_NOFILE");
	case -ENOMEM:
		return srn_no_memory(errinfo);
	case -EBUSY:
		return invalid(errinfo, "%s", verb->busy ?: "the object is in use");
	case -EACCES:
		return invalid(errinfo, "the caller lacks the right, or its credentials changed");
	case -EFAULT:
		return invalid(errinfo, "the command points to memory that is not mapped");
	default:
		return invalid(errinfo, "the RDMA core refused an argument or a handle");
	}
}

void srn_command_explain(struct ib_device *ibdev, const struct srn_command *command, int err)
{
	const struct srn_refusal refusal = { ibdev, command, err };
	const struct srn_verb *verb = find_verb(command);
	char name[40] = "unreadable command";
	struct srn_error_info errinfo;

	if (is_no_refusal(command, err))
		return;
	if (err == -EPROTONOSUPPORT || !verb->explain || !verb->explain(&refusal, &errinfo))
		explain_errno(verb, err, &errinfo);

	if (command->form == SRN_COMMAND_WRITE)
		snprintf(name, sizeof(name), "command %#x", command->number);
	else if (command->form == SRN_COMMAND_METHOD)
		snprintf(name, sizeof(name), "method %#x of object %#x",
			 lower_16_bits(command->number), upper_16_bits(command->number));
	srn_refuse(ibdev, verb->name ?: name, &errinfo, err);
}
