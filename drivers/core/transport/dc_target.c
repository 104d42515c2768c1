// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A DC target keeps a connection for each initiator that it has heard from lately.
 * A connection is a QP of its own, which only responds, and which shares the
 * target's number, SRQ and CQ. An error ends that connection alone.
 *
 * A connection remembers which requests it has executed, so it must last for as
 * long as its initiator may send one of them again. A full table therefore drops
 * the packets of further initiators, and evicts nothing.
 */
#include <linux/rbtree.h>

#include "transport/transport.h"

#define SRN_MAX_DC_CONNECTIONS	16384
/* An initiator gives up after eight timeouts of SRN_MAX_DC_TIMEOUT_NS, which is sooner. */
#define SRN_DC_IDLE_JIFFIES	(60 * HZ)

struct srn_dc_peer {
	union ib_gid gid;
	u32 qpn;
	u32 own_gid_index;
};

struct srn_dc_connection {
	struct rb_node node;
	struct list_head link;
	struct srn_dc_peer peer;
	unsigned long used_at;
	struct srn_ref ref;
	struct srn_qp qp;
	struct srn_sge sges[];		/* of the current receive WQE */
};

/* The target's lock guards all but the first two fields. */
struct srn_dc_target {
	struct srn_qp *dct;
	u64 key;
	struct rb_root by_peer;
	struct list_head open;		/* the least recently used is first */
	struct list_head closed;	/* not yet freed */
	u32 count;			/* on both lists */
	u32 key_violations;
	struct srn_dc_connection *spare;	/* allocated when memory is short */
	bool wants_spare;
	struct delayed_work work;
};

static struct srn_dc_connection *alloc_connection(const struct srn_qp *dct, gfp_t gfp)
{
	struct srn_dc_connection *connection;

	return srn_qp_alloc(dct, struct_size(connection, sges, dct->srq->max_sge),
			    gfp | __GFP_ZERO);
}

static void close_connection(struct srn_dc_target *target, struct srn_dc_connection *connection)
{
	lockdep_assert_held(&target->dct->lock);
	rb_erase(&connection->node, &target->by_peer);
	list_move(&connection->link, &target->closed);
}

/* Closes the connections that have been idle for @idle jiffies, and frees all closed ones. */
static void reap_connections(struct srn_dc_target *target, unsigned long idle)
{
	struct srn_dc_connection *connection, *later;
	LIST_HEAD(closed);
	u32 freed = 0;

	srn_qp_lock(target->dct);
	list_for_each_entry_safe(connection, later, &target->open, link) {
		if (jiffies - connection->used_at < idle)
			break;
		close_connection(target, connection);
	}
	list_splice_init(&target->closed, &closed);
	srn_qp_unlock_notify(target->dct);

	list_for_each_entry_safe(connection, later, &closed, link) {
		srn_ref_unpublish(&connection->ref);
		srn_qp_reset(&connection->qp);
		kfree(connection);
		freed++;
		cond_resched();
	}

	srn_qp_lock(target->dct);
	target->count -= freed;
	if (target->count)
		queue_delayed_work(system_long_wq, &target->work, SRN_DC_IDLE_JIFFIES / 4);
	srn_qp_unlock_notify(target->dct);
}

/* The spare is allocated here, where the cgroup can reclaim memory for it. */
static void srn_dct_work(struct work_struct *work)
{
	struct srn_dc_target *target = container_of(work, struct srn_dc_target, work.work);
	struct srn_dc_connection *spare;

	reap_connections(target, SRN_DC_IDLE_JIFFIES);
	if (!READ_ONCE(target->wants_spare))
		return;
	spare = alloc_connection(target->dct, GFP_KERNEL | __GFP_RETRY_MAYFAIL);
	srn_qp_lock(target->dct);
	swap(target->spare, spare);
	WRITE_ONCE(target->wants_spare, false);
	srn_qp_unlock_notify(target->dct);
	kfree(spare);
}

int srn_dct_create(struct srn_qp *dct, u64 key, struct srn_error_info *errinfo)
{
	struct srn_dc_target *target = srn_qp_alloc(dct, sizeof(*target), GFP_KERNEL | __GFP_ZERO);

	if (!target)
		return srn_no_memory(errinfo);
	target->dct = dct;
	target->key = key;
	INIT_LIST_HEAD(&target->open);
	INIT_LIST_HEAD(&target->closed);
	INIT_DELAYED_WORK(&target->work, srn_dct_work);
	dct->target = target;
	return 0;
}

void srn_dct_destroy(struct srn_qp *dct)
{
	cancel_delayed_work_sync(&dct->target->work);
	reap_connections(dct->target, 0);
	kfree(dct->target->spare);
	kfree(dct->target);
}

void srn_dct_query(const struct srn_qp *dct, struct srn_qp_details *details)
{
	lockdep_assert_held(&dct->lock);
	details->dc_key = dct->target->key;
	details->key_violations = dct->target->key_violations;
}

static void init_connection(struct srn_dc_connection *connection, struct srn_qp *dct,
			    const struct srn_burst *burst)
{
	struct srn_qp *qp = &connection->qp;
	struct srn_address *address = &qp->attr.address;

	*qp = (struct srn_qp) {
		.sdev = dct->sdev, .ref = &connection->ref, .context = dct->context,
		.pd = dct->pd, .recv_cq = dct->recv_cq, .srq = dct->srq, .qpn = dct->qpn,
		.type = dct->type, .service = dct->service, .owner = dct->owner,
		.memcg = dct->memcg, .checked = dct->checked, .dct = dct, .of_application = true,
		.state = IB_QPS_RTR, .attr = dct->attr, .timing.mode = dct->timing.mode,
		.connection = burst->header.connection, .counters = dct->counters,
		.responder = { .psn = burst->header.unacked_psn, .recv.sges = connection->sges },
	};
	srn_qp_init_tasks(qp);
	qp->attr.dest_qpn = connection->peer.qpn;
	qp->attr.max_dest_rd_atomic = dct->sdev->caps->max_rd_atomic;
	address->dgid = connection->peer.gid;
	address->gid_index = connection->peer.own_gid_index;
	address->udp_source_port = burst->net_header.udp_source_port;
	memcpy(address->dmac, burst->net_header.source_mac, ETH_ALEN);
	qp->tx_queue = srn_path_tx_queue(qp->sdev, address);
	srn_ref_init(&connection->ref, qp);
	srn_ref_publish(&connection->ref);
}

static int compare_peer(const void *peer, const struct rb_node *node)
{
	return memcmp(peer, &rb_entry(node, struct srn_dc_connection, node)->peer,
		      sizeof(struct srn_dc_peer));
}

static bool peer_is_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_peer(&rb_entry(a, struct srn_dc_connection, node)->peer, b) < 0;
}

static struct srn_dc_connection *open_connection(struct srn_dc_target *target,
						 const struct srn_dc_peer *peer,
						 const struct srn_burst *burst,
						 struct srn_error_info *errinfo)
{
	struct srn_dc_connection *connection;

	if (target->count == SRN_MAX_DC_CONNECTIONS)
		return ERR_PTR(srn_set_error(errinfo, -ENOSPC, SRN_REASON_HOLD_FULL,
					     "the DC target has connections with %u initiators already",
					     SRN_MAX_DC_CONNECTIONS));
	connection = target->spare ?: alloc_connection(target->dct, GFP_NOWAIT);
	target->spare = NULL;
	if (!connection) {
		WRITE_ONCE(target->wants_spare, true);
		mod_delayed_work(system_long_wq, &target->work, 0);
		return ERR_PTR(srn_no_memory(errinfo));
	}

	connection->peer = *peer;
	init_connection(connection, target->dct, burst);
	rb_add(&connection->node, &target->by_peer, peer_is_less);
	list_add_tail(&connection->link, &target->open);
	target->count++;
	srn_qp_count(target->dct, SRN_DC_CONNECTS);
	queue_delayed_work(system_long_wq, &target->work, SRN_DC_IDLE_JIFFIES);
	return connection;
}

/* The connection's own lock cannot be taken here. If it fails just now, the initiator retries. */
static struct srn_dc_connection *find_connection(struct srn_dc_target *target,
						 const struct srn_dc_peer *peer, u64 number)
{
	struct rb_node *node = rb_find(peer, &target->by_peer, compare_peer);
	struct srn_dc_connection *connection = rb_entry_safe(node, struct srn_dc_connection, node);

	if (!connection || READ_ONCE(connection->qp.state) != IB_QPS_ERR ||
	    srn_connection_diff(number, READ_ONCE(connection->qp.connection)) <= 0)
		return connection;
	close_connection(target, connection);
	mod_delayed_work(system_long_wq, &target->work, 0);
	return NULL;
}

struct srn_qp *srn_dct_get_connection(struct srn_qp *dct, const struct srn_gid *to,
				      const struct srn_burst *burst,
				      struct srn_error_info *errinfo)
{
	const struct srn_header *request = &burst->header;
	struct srn_dc_peer peer = { burst->net_header.source, request->source_qpn, to->index };
	struct srn_dc_target *target = dct->target;
	struct srn_dc_connection *connection;

	lockdep_assert_held(&dct->lock);
	/* The target's own key is a secret, so the log does not have it. */
	if (request->dc_key != target->key) {
		target->key_violations++;
		return ERR_PTR(srn_set_error(errinfo, -EPERM, SRN_REASON_DC_KEY,
					     "qp %#x sent the access key %#llx, which is not the DC target's",
					     request->source_qpn, request->dc_key));
	}
	connection = find_connection(target, &peer, request->connection) ?:
		     open_connection(target, &peer, burst, errinfo);
	if (IS_ERR(connection))
		return ERR_CAST(connection);
	if (srn_connection_diff(request->connection, READ_ONCE(connection->qp.connection)) >= 0) {
		connection->used_at = jiffies;
		list_move_tail(&connection->link, &target->open);
	}
	return srn_ref_dup(&connection->ref);
}

int srn_dct_follow_initiator(struct srn_qp *qp, const struct srn_header *request,
			     struct srn_error_info *errinfo)
{
	s64 ahead = srn_connection_diff(request->connection, qp->connection);

	lockdep_assert_held(&qp->lock);
	if (ahead < 0) {
		srn_qp_count(qp, SRN_DUPLICATES);
		return srn_set_error(errinfo, -ESTALE, SRN_REASON_DUPLICATE,
				     "qp %#x has opened a newer connection since",
				     request->source_qpn);
	}
	if (ahead) {
		srn_qp_count(qp, SRN_DC_CONNECTS);
		WRITE_ONCE(qp->connection, request->connection);
		srn_responder_restart(qp, request->unacked_psn);
	}
	return 0;
}
