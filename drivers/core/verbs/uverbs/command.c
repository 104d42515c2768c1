// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Copying a uverbs command from an application's memory. */
#include <linux/uaccess.h>

#include "verbs/uverbs/command.h"

/* The RDMA core accepts no ioctl that is longer than a page. */
#define SRN_MAX_ATTRIBUTES (PAGE_SIZE / sizeof(struct ib_uverbs_attr))

static void set_write_number(struct srn_command *command, u32 number)
{
	command->form = SRN_COMMAND_WRITE;
	command->number = number & ~IB_USER_VERBS_CMD_FLAG_EXTENDED;
	command->extended = number & IB_USER_VERBS_CMD_FLAG_EXTENDED;
}

static void copy_request(struct srn_command *command, const void __user *request, size_t size)
{
	size = min(size, sizeof(command->request));
	command->size = size - copy_from_user(&command->request, request, size);
}

void srn_command_from_write(struct srn_command *command, const void __user *buffer,
			    size_t size)
{
	struct ib_uverbs_cmd_hdr header;
	size_t offset = sizeof(header);

	memset(command, 0, sizeof(*command));
	if (size < sizeof(header) || copy_from_user(&header, buffer, sizeof(header)))
		return;

	set_write_number(command, header.command);
	if (command->extended)
		offset += sizeof(struct ib_uverbs_ex_cmd_hdr);
	if (size > offset)
		copy_request(command, buffer + offset, size - offset);
}

static void copy_attribute(struct srn_command *command, const struct ib_uverbs_attr *attribute)
{
	if (attribute->len > sizeof(attribute->data))
		return copy_request(command, u64_to_user_ptr(attribute->data), attribute->len);

	/* A short value takes the place of the pointer. */
	memcpy(&command->request, &attribute->data, sizeof(attribute->data));
	command->size = attribute->len;
}

static void take_attribute(struct srn_command *command, u32 method,
			   const struct ib_uverbs_attr *attribute)
{
	switch (method) {
	case SRN_METHOD(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE):
		if (attribute->attr_id == UVERBS_ATTR_WRITE_CMD)
			set_write_number(command, attribute->data);
		else if (attribute->attr_id == UVERBS_ATTR_CORE_IN)
			copy_attribute(command, attribute);
		break;
	case SRN_METHOD(UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE):
		if (attribute->attr_id == UVERBS_ATTR_CREATE_CQ_COMP_VECTOR)
			copy_attribute(command, attribute);
		break;
	}
}

void srn_command_from_ioctl(struct srn_command *command,
			    const struct ib_uverbs_ioctl_hdr __user *user_header)
{
	struct ib_uverbs_attr attribute;
	struct ib_uverbs_ioctl_hdr header;
	u32 method, i;

	memset(command, 0, sizeof(*command));
	if (copy_from_user(&header, user_header, sizeof(header)))
		return;

	method = SRN_METHOD(header.object_id, header.method_id);
	command->form = SRN_COMMAND_METHOD;
	command->number = method;
	for (i = 0; i < header.num_attrs && i < SRN_MAX_ATTRIBUTES; i++) {
		if (copy_from_user(&attribute, &user_header->attrs[i], sizeof(attribute)))
			return;
		take_attribute(command, method, &attribute);
	}
}
