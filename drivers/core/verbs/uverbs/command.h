/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A uverbs command that has failed: copying it, and saying why it failed. */
#ifndef SRN_VERBS_UVERBS_COMMAND_H
#define SRN_VERBS_UVERBS_COMMAND_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

enum srn_command_form {
	SRN_COMMAND_UNREADABLE,
	SRN_COMMAND_WRITE,	/* by write(), or wrapped in an ioctl */
	SRN_COMMAND_METHOD,
};

#define SRN_METHOD(object, method) ((u32)(object) << 16 | (method))

/*
 * A copy of a failed command. The application may have changed the command
 * since the RDMA core read it, so every field is untrusted, and is used only
 * for the text of a log line.
 */
struct srn_command {
	enum srn_command_form form;
	u32 number;		/* IB_USER_VERBS_*CMD_*, or SRN_METHOD() */
	bool extended;
	u32 size;		/* of the request, as far as it was copied */
	union {
		u32 comp_vector;	/* of the method that creates a CQ */
		struct ib_uverbs_attach_mcast attach_mcast;
		struct ib_uverbs_create_ah create_ah;
		struct ib_uverbs_create_cq create_cq;
		struct ib_uverbs_ex_create_cq ex_create_cq;
		struct ib_uverbs_modify_qp modify_qp;
		struct ib_uverbs_open_xrcd open_xrcd;
		struct ib_uverbs_reg_mr reg_mr;
		struct ib_uverbs_rereg_mr rereg_mr;
	} request;
};

/* command.c */
void srn_command_from_write(struct srn_command *command, const void __user *buffer,
			    size_t size);
void srn_command_from_ioctl(struct srn_command *command,
			    const struct ib_uverbs_ioctl_hdr __user *user_header);

/* explain.c. Reports why the RDMA core failed @command with @err. */
void srn_command_explain(struct ib_device *ibdev, const struct srn_command *command, int err);

#endif
