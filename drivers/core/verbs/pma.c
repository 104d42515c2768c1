// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The performance management agent (IBA 16.1). The RDMA core fills the port's
 * "counters" directory from its replies.
 */
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include "device/statistics.h"
#include "verbs/verbs.h"

/* Data is counted in words of 4 bytes. */
static u64 sent_words(struct srn_device *sdev)
{
	return (srn_counter_read(sdev, SRN_SENT_BYTES) +
		srn_counter_read(sdev, SRN_SENT_OVERHEAD)) / 4;
}

static u64 received_words(struct srn_device *sdev)
{
	return (srn_counter_read(sdev, SRN_RECEIVED_BYTES) +
		srn_counter_read(sdev, SRN_RECEIVED_OVERHEAD)) / 4;
}

/* A narrow counter stops at its maximum. */
static u32 saturate(u64 value, u32 bits)
{
	return min_t(u64, value, BIT_ULL(bits) - 1);
}

static u32 port_counter(struct srn_device *sdev, enum srn_port_counter counter, u32 bits)
{
	return saturate(srn_statistic_read(sdev, &sdev->statistics->all[counter]), bits);
}

static __be16 port_counter16(struct srn_device *sdev, enum srn_port_counter counter)
{
	return cpu_to_be16(port_counter(sdev, counter, 16));
}

static void fill_port_counters(struct srn_device *sdev, struct ib_pma_portcounters *to)
{
	to->port_select = SRN_PORT;
	to->symbol_error_counter = port_counter16(sdev, SRN_SYMBOL_ERROR);
	to->link_error_recovery_counter = port_counter(sdev, SRN_LINK_ERROR_RECOVERY, 8);
	to->link_downed_counter = port_counter(sdev, SRN_LINK_DOWNED, 8);
	to->port_rcv_errors = port_counter16(sdev, SRN_PORT_RCV_ERRORS);
	to->port_rcv_remphys_errors = port_counter16(sdev, SRN_PORT_RCV_REMOTE_PHYSICAL_ERRORS);
	to->port_rcv_switch_relay_errors = port_counter16(sdev, SRN_PORT_RCV_SWITCH_RELAY_ERRORS);
	to->port_xmit_discards = port_counter16(sdev, SRN_PORT_XMIT_DISCARDS);
	to->port_xmit_constraint_errors = port_counter(sdev, SRN_PORT_XMIT_CONSTRAINT_ERRORS, 8);
	to->port_rcv_constraint_errors = port_counter(sdev, SRN_PORT_RCV_CONSTRAINT_ERRORS, 8);
	to->link_overrun_errors = port_counter(sdev, SRN_LOCAL_LINK_INTEGRITY_ERRORS, 4) << 4 |
				  port_counter(sdev, SRN_EXCESSIVE_BUFFER_OVERRUN_ERRORS, 4);
	to->vl15_dropped = port_counter16(sdev, SRN_VL15_DROPPED);
	to->port_xmit_data = cpu_to_be32(saturate(sent_words(sdev), 32));
	to->port_rcv_data = cpu_to_be32(saturate(received_words(sdev), 32));
	to->port_xmit_packets = cpu_to_be32(saturate(srn_counter_read(sdev, SRN_SENT_PACKETS), 32));
	to->port_rcv_packets =
		cpu_to_be32(saturate(srn_counter_read(sdev, SRN_RECEIVED_PACKETS), 32));
	to->port_xmit_wait = cpu_to_be32(port_counter(sdev, SRN_PORT_XMIT_WAIT, 32));
}

static void fill_extended_counters(struct srn_device *sdev, struct ib_pma_portcounters_ext *to)
{
	to->port_select = SRN_PORT;
	to->port_xmit_data = cpu_to_be64(sent_words(sdev));
	to->port_rcv_data = cpu_to_be64(received_words(sdev));
	to->port_xmit_packets = cpu_to_be64(srn_counter_read(sdev, SRN_SENT_PACKETS));
	to->port_rcv_packets = cpu_to_be64(srn_counter_read(sdev, SRN_RECEIVED_PACKETS));
	to->port_unicast_xmit_packets = cpu_to_be64(srn_counter_read(sdev, SRN_SENT_UNICAST));
	to->port_unicast_rcv_packets = cpu_to_be64(srn_counter_read(sdev, SRN_RECEIVED_UNICAST));
	to->port_multicast_xmit_packets = cpu_to_be64(srn_counter_read(sdev, SRN_SENT_MULTICAST));
	to->port_multicast_rcv_packets =
		cpu_to_be64(srn_counter_read(sdev, SRN_RECEIVED_MULTICAST));
}

static void fill_class_port_info(struct ib_class_port_info *info)
{
	info->base_version = IB_MGMT_BASE_VERSION;
	info->class_version = 1;
	info->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH | IB_PMA_CLASS_CAP_XMIT_WAIT;
}

/* Every received MAD passes here first. A peer may read the counters, but not reset them. */
int srn_process_mad(struct ib_device *ibdev, int flags, u32 port, const struct ib_wc *wc,
		    const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		    size_t *out_size, u16 *out_pkey_index)
{
	struct ib_pma_mad *reply = (struct ib_pma_mad *)out;
	struct srn_device *sdev = to_srn_device(ibdev);

	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;

	*reply = (struct ib_pma_mad) { .mad_hdr = in->mad_hdr };
	reply->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	reply->mad_hdr.status = 0;
	if (in->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO)
		fill_class_port_info((void *)reply->data);
	else if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS)
		fill_port_counters(sdev, (void *)reply->data);
	else if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS_EXT)
		fill_extended_counters(sdev, (void *)reply->data);
	else
		reply->mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}
