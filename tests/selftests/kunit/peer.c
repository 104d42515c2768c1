// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The peer has the adapter's own address, and a QP number that the adapter
 * lacks. It takes its packets by standing in front of the adapter's ->receive().
 */
#include "rig.h"

/* KUnit runs one case at a time. These are set while the handler is replaced. */
static struct rig *attached;
static typeof_member(struct srn_device, receive) adapter_receive;

/* Cases see single packets, so they do not depend on how the core forms bursts. */
static int peer_receive(const struct srn_gid *to, struct srn_burst *burst, bool loopback,
			struct srn_error_info *errinfo)
{
	struct rig *rig = attached;
	struct packet packet;
	u32 i;

	if (burst->header.qpn != PEER_QPN)
		return adapter_receive(to, burst, loopback, errinfo);

	for (i = 0; i < burst->packets; i++) {
		packet.length = srn_burst_packet(burst, i, &packet.header);
		if (WARN_ON(packet.length > MTU) ||
		    srn_payload_copy(burst->payload, packet.data, packet.length))
			break;
		WARN_ON_ONCE(!kfifo_in_spinlocked(&rig->packets, &packet, 1, &rig->packets_lock));
	}
	return 0;
}

void peer_attach(struct rig *rig)
{
	INIT_KFIFO(rig->packets);
	spin_lock_init(&rig->packets_lock);
	attached = rig;
	adapter_receive = rig->sdev->receive;
	/* Whoever calls the new handler must see the stores above. */
	smp_store_release(&rig->sdev->receive, peer_receive);
}

void peer_detach(struct rig *rig)
{
	WRITE_ONCE(rig->sdev->receive, adapter_receive);
	synchronize_net();
}

struct peer_payload {
	struct srn_payload payload;
	const u8 *next;
};

static int read_peer_payload(struct srn_payload *payload, struct srn_sink *sink, u32 length)
{
	struct peer_payload *own = container_of(payload, struct peer_payload, payload);

	if (sink)
		srn_sink_write_stable(sink, own->next, length);
	own->next += length;
	return 0;
}

void peer_send(struct rig *rig, const struct srn_header *header, u32 offset, u32 length)
{
	struct peer_payload payload = { { read_peer_payload }, rig->peer_memory + offset };
	struct srn_burst burst = {
		.header = *header,
		.net_header.source = rig->gid.gid,
		.net_header.destination = rig->gid.gid,
		.net_header.network_type = rig->gid.network_type,
		.packets = srn_packet_count(length, MTU),
		.mtu = MTU,
		.length = length,
		.payload = &payload.payload,
	};
	struct srn_error_info errinfo = {};
	int err;

	burst.header.service = rig->qp->service;
	burst.header.pkey = SRN_PKEY;
	burst.header.qpn = srn_qp_number(rig->qp);

	local_bh_disable();
	rcu_read_lock();
	err = adapter_receive(&rig->gid, &burst, false, &errinfo);
	rcu_read_unlock();
	local_bh_enable();
	KUNIT_ASSERT_EQ_MSG(rig->test, err, 0, "%s", errinfo.text);
}

void peer_acknowledge(struct rig *rig, u8 syndrome, u32 psn, u32 msn)
{
	struct srn_header header = {
		.operation = SRN_ACK,
		.flags = SRN_ONLY,
		.syndrome = syndrome,
		.psn = psn,
		.msn = msn,
	};

	peer_send(rig, &header, 0, 0);
}

const struct packet *next_packet(struct rig *rig)
{
	unsigned int rounds = 0;

	while (!kfifo_get(&rig->packets, &rig->packet))
		keep_waiting(rig, &rounds, "a packet");
	return &rig->packet;
}

const struct packet *expect_packet(struct rig *rig, enum srn_operation operation, u32 psn)
{
	const struct packet *packet = next_packet(rig);

	KUNIT_ASSERT_EQ(rig->test, packet->header.psn, psn);
	KUNIT_ASSERT_EQ_MSG(rig->test, packet->header.operation, operation, "at PSN %#x", psn);
	return packet;
}

void expect_payload(struct rig *rig, u32 offset, u32 length)
{
	const struct packet *packet = &rig->packet;

	KUNIT_ASSERT_EQ(rig->test, packet->length, length);
	KUNIT_ASSERT_EQ_MSG(rig->test, memcmp(packet->data, rig->model + offset, length), 0,
			    "PSN %#x does not hold offset %u", packet->header.psn, offset);
}

void expect_no_packet(struct rig *rig)
{
	const struct srn_header *header = &rig->packet.header;
	bool sent;

	settle(rig);
	sent = kfifo_get(&rig->packets, &rig->packet);
	KUNIT_ASSERT_FALSE_MSG(rig->test, sent, "the QP sent operation %u at PSN %#x",
			       header->operation, header->psn);
}
