/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Tracepoints. Strings are fixed arrays because __assign_str() takes
 * different arguments on the supported kernels.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM softrnic

#if !defined(SRN_DEVICE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SRN_DEVICE_TRACE_H

#include <linux/tracepoint.h>

#include "device/counters.h"
#include "device/log.h"
#include "proto/burst.h"

#define SRN_TRACE_NAME 32

TRACE_EVENT(srn_reason,
	    TP_PROTO(const struct srn_device *sdev, enum srn_reason reason,
		     const char *text),
	    TP_ARGS(sdev, reason, text),
	    TP_STRUCT__entry(__array(char, device, SRN_TRACE_NAME)
			     __array(char, reason, SRN_TRACE_NAME)
			     __array(char, text, SRN_LOG_TEXT)),
	    TP_fast_assign(strscpy(__entry->device, sdev->ibdev.name,
				   SRN_TRACE_NAME);
			   strscpy(__entry->reason, srn_reason_name(reason),
				   SRN_TRACE_NAME);
			   strscpy(__entry->text, text, SRN_LOG_TEXT);),
	    TP_printk("%s %s: %s", __entry->device, __entry->reason,
		      __entry->text));

TRACE_EVENT(srn_doorbell,
	    TP_PROTO(const struct ib_device *ibdev,
		     const struct srn_store *store),
	    TP_ARGS(ibdev, store),
	    TP_STRUCT__entry(__array(char, device, SRN_TRACE_NAME)
			     __array(u8, bytes, 8)
			     __field(u32, offset)
			     __field(u32, width)),
	    TP_fast_assign(strscpy(__entry->device, ibdev->name, SRN_TRACE_NAME);
			   memcpy(__entry->bytes, store->bytes, 8);
			   __entry->offset = store->offset;
			   __entry->width = store->width;),
	    TP_printk("%s offset=%#x bytes=%s", __entry->device, __entry->offset,
		      __print_hex(__entry->bytes, __entry->width < 8 ? __entry->width : 8)));

DECLARE_EVENT_CLASS(srn_burst,
		    TP_PROTO(const struct srn_device *sdev,
			     const struct srn_burst *burst),
		    TP_ARGS(sdev, burst),
		    TP_STRUCT__entry(__array(char, device, SRN_TRACE_NAME)
				     __array(char, operation, SRN_TRACE_NAME)
				     __field(u32, qpn)
				     __field(u32, psn)
				     __field(u32, packets)
				     __field(u32, length)),
		    TP_fast_assign(strscpy(__entry->device, sdev->ibdev.name,
					   SRN_TRACE_NAME);
				   strscpy(__entry->operation,
					   srn_header_name(&burst->header),
					   SRN_TRACE_NAME);
				   __entry->qpn = burst->header.qpn;
				   __entry->psn = burst->header.psn;
				   __entry->packets = burst->packets;
				   __entry->length = burst->length;),
		    TP_printk("%s %s dest_qp=%#x psn=%#x packets=%u length=%u",
			      __entry->device, __entry->operation, __entry->qpn,
			      __entry->psn, __entry->packets, __entry->length));

DEFINE_EVENT(srn_burst, srn_transmit,
	     TP_PROTO(const struct srn_device *sdev,
		      const struct srn_burst *burst),
	     TP_ARGS(sdev, burst));

DEFINE_EVENT(srn_burst, srn_receive,
	     TP_PROTO(const struct srn_device *sdev,
		      const struct srn_burst *burst),
	     TP_ARGS(sdev, burst));

TRACE_EVENT(srn_completion,
	    TP_PROTO(const struct ib_device *ibdev, u32 cqn,
		     const struct srn_completion *wc),
	    TP_ARGS(ibdev, cqn, wc),
	    TP_STRUCT__entry(__array(char, device, SRN_TRACE_NAME)
			     __field(u32, cqn)
			     __field(u32, qpn)
			     __field(u32, status)
			     __field(u32, length)
			     __field(bool, receive)),
	    TP_fast_assign(strscpy(__entry->device, ibdev->name, SRN_TRACE_NAME);
			   __entry->cqn = cqn;
			   __entry->qpn = wc->qpn;
			   __entry->status = wc->status;
			   __entry->length = wc->length;
			   __entry->receive = wc->receive;),
	    TP_printk("%s cq=%#x qp=%#x %s status=%u length=%u", __entry->device,
		      __entry->cqn, __entry->qpn,
		      __entry->receive ? "receive" : "send", __entry->status,
		      __entry->length));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH device
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
