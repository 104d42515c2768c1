// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The soak's traffic on what only mlx5 has. A QP that DEVX has made sends over RC
 * or DC, with an indirect key at each end, and one of these objects is destroyed
 * while the last batch is in flight. Failures are judged as those of churn.c are.
 */
#include "devx.h"
#include "steady.h"

#define BATCH		8
#define SLOT		(8 * KIB)
#define SIZE		(BATCH * SLOT)

enum wreck {
	NO_WRECK, DROP_OWN_KEY, DROP_PEER_KEY, DROP_OWN_REGION, DROP_PEER_REGION,
	DESTROY_OWN_QP, DESTROY_PEER_QP, STOP_OWN_QP,
	WRECKS
};

/* An indirect key that starts at @shift in the end's buffer, and wraps round at its end. */
struct rotation {
	struct end *end;
	u32 shift;
	u32 key;
};

struct request {
	bool reads;
	u16 index;
	u32 len;
};

struct session {
	struct devx_end a;
	struct end b;
	bool dc;
	struct mlx5_wqe_av av;
	struct rotation own, peers;
	/* A WQE configures the first key, and a command makes the second. */
	struct mlx5dv_mkey *own_key;
	struct mlx5dv_devx_obj *peer_key;
	struct request requests[BATCH];
};

static struct end configurer, configurers_peer;

static struct rotation rotate(struct end *end, struct ibv_sge entries[2])
{
	u32 shift = 1 + random_below(SIZE - 1);

	entries[0] = sge_at(end, shift, SIZE - shift);
	entries[1] = sge_at(end, 0, shift);
	return (struct rotation){ end, shift };
}

static void make_keys(struct session *s)
{
	struct ibv_sge entries[2];

	s->own = rotate(&s->a.end, entries);
	s->own_key = create_key(&configurer, 0);
	mlx5dv_wr_set_mkey_layout_list(begin_configuring(&configurer, s->own_key, 1),
				       ARRAY_SIZE(entries), entries);
	finish_configuring(&configurer);
	s->own.key = s->own_key->lkey;

	s->peers = rotate(&s->b, entries);
	s->peer_key = devx_create(&far, devx_key_command(far.pd, entries, ARRAY_SIZE(entries)),
				  &s->peers.key);
	s->peers.key <<= 8;
}

static void open_session(void *session)
{
	struct session *s = session;
	const struct config *cfg = CONFIG(.size = SIZE, .timeout = 16,
					  .mtu = IBV_MTU_256 + random_below(5));

	*s = (struct session){ .dc = random_below(2) };
	devx_prepare(&s->a, &near, cfg);
	devx_open(&s->a, s->dc ? DEVX_DCI : DEVX_RC, false);
	devx_start_to_target(&s->a, &s->b, s->dc);
	if (s->dc)
		s->av = dc_address_vector(&s->a.end, &s->b);
	make_keys(s);
	note("made devx-%s", s->dc ? "dc" : "rc");
}

static void close_session(void *session)
{
	struct session *s = session;

	if (s->own_key)
		CHECK_OK(mlx5dv_destroy_mkey(s->own_key));
	if (s->peer_key)
		CHECK_OK(mlx5dv_devx_obj_destroy(s->peer_key));
	devx_close(&s->a);
	end_close(&s->b);
	if (s->dc)
		CHECK_OK(ibv_destroy_srq(s->b.cfg.srq));
}

static void post_batch(struct session *s)
{
	struct ring *ring = &s->a.ring;
	u64 doorbell = 0;

	scramble(&s->a.end, 0, SIZE);
	scramble(&s->b, 0, SIZE);
	for (int slot = 0; slot < BATCH; slot++) {
		struct write_wqe wqe = { .remote.rkey = htobe32(s->peers.key) };
		struct request request = { random_below(2), ring->producer,
					   1 + random_below(SLOT >> random_below(8)) };

		wqe.remote.raddr = htobe64(slot * SLOT);
		mlx5dv_set_data_seg(wqe.data, request.len, s->own.key, slot * SLOT);
		doorbell = ring_queue_request(ring, &wqe, request.reads ? MLX5_OPCODE_RDMA_READ :
					      MLX5_OPCODE_RDMA_WRITE, s->dc ? &s->av : NULL);
		s->requests[slot] = request;
	}
	ring_doorbell(ring, doorbell);
}

static void check_data(const struct session *s, int slot)
{
	const struct request *request = &s->requests[slot];
	const struct rotation *from = request->reads ? &s->peers : &s->own;
	const struct rotation *to = request->reads ? &s->own : &s->peers;

	for (u32 i = slot * SLOT; i < slot * SLOT + request->len; i++)
		if (to->end->buf[(i + to->shift) % SIZE] !=
		    from->end->model[(i + from->shift) % SIZE])
			BROKEN("request %d succeeded with a wrong byte at %u", slot, i);
}

/* Returns the syndrome, or 0 for a success. */
static u8 await_completion(struct ring *ring, u16 index)
{
	double deadline = now() + wait_seconds();
	struct mlx5_cqe64 *cqe;

	for (int polls = 1; !ring_peek(ring); polls++)
		if (!may_still_complete(&near, polls, deadline))
			BROKEN("WQE %u of qp %#x never completed", index, ring->end->qp->qp_num);
	cqe = ring_next(ring);
	if (be16toh(cqe->wqe_counter) != index)
		BROKEN("WQE %u completed in place of %u", be16toh(cqe->wqe_counter), index);
	if (mlx5dv_get_cqe_opcode(cqe) == MLX5_CQE_REQ)
		return 0;
	return ((struct mlx5_err_cqe *)cqe)->syndrome;
}

/* Returns the first error's syndrome, or 0. */
static u8 collect_requests(struct session *s)
{
	u8 error = 0;

	for (int slot = 0; slot < BATCH; slot++) {
		u8 syndrome = await_completion(&s->a.ring, s->requests[slot].index);

		if (error && syndrome != MLX5_CQE_SYNDROME_WR_FLUSH_ERR)
			BROKEN("syndrome %#x follows an error", syndrome);
		error = error ?: syndrome;
		if (!syndrome)
			check_data(s, slot);
	}
	if (ring_peek(&s->a.ring))
		BROKEN("a WQE completed again");
	return error;
}

/* Returns the end whose memory the adapter may no longer touch, if any. */
static struct end *do_wreck(struct session *s, enum wreck wreck)
{
	struct end *end = wreck % 2 ? &s->a.end : &s->b;

	switch (wreck) {
	case DROP_OWN_KEY:
		CHECK_OK(mlx5dv_destroy_mkey(s->own_key));
		s->own_key = NULL;
		return end;
	case DROP_PEER_KEY:
		CHECK_OK(mlx5dv_devx_obj_destroy(s->peer_key));
		s->peer_key = NULL;
		return end;
	case DROP_OWN_REGION ... DROP_PEER_REGION:
		CHECK_OK(ibv_dereg_mr(end->mr));
		end->mr = NULL;
		return end;
	case DESTROY_OWN_QP:
		CHECK_OK(mlx5dv_devx_obj_destroy(s->a.qp));
		s->a.qp = NULL;
		return end;
	case DESTROY_PEER_QP:
		CHECK_OK(ibv_destroy_qp(end->qp));
		end->qp = NULL;
		return end;
	case STOP_OWN_QP:
		devx_modify(s->a.qp, devx_command(TO_ERR, end->qp->qp_num));
		return NULL;
	default:
		return NULL;
	}
}

static void run_batch(void *session, int wreck)
{
	struct session *s = session;
	static u8 last_seen[SIZE];
	struct end *closed;
	u8 error = 0;

	post_batch(s);
	closed = do_wreck(s, wreck);
	if (closed)
		memcpy(last_seen, closed->buf, SIZE);
	if (s->a.qp)
		error = collect_requests(s);
	else
		settle();
	if (closed && memcmp(last_seen, closed->buf, SIZE))
		BROKEN("memory changed after wreck %d had returned", wreck);
	if (!wreck && error)
		FAIL("a batch ended with the syndrome %#x", error);
}

static const struct session_ops ops = { open_session, run_batch, close_session, BATCH, WRECKS };

static void sessions(void)
{
	struct session s;

	connect_configuring(&configurer, &configurers_peer);
	run_sessions(&ops, &s);
}

const struct test_case test_cases[] = {
	CASE(sessions),
	{}
};
