// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The soak's traffic. Threads connect, send checked batches, and wreck their
 * own connection while the last one is in flight.
 *
 * The soak disturbs the adapters meanwhile, so a verb or request may fail. That
 * ends the program, and the soak judges whether it had a cause. Nothing excuses
 * a line that says "broken".
 */
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "steady.h"

#define THREADS		2
#define BATCH		12
#define SLOT		(24 * KIB)

enum wreck {
	NO_WRECK, DROP_OWN_REGION, DROP_PEER_REGION, STOP_OWN_QP, STOP_PEER_QP,
	/* Libraries discard the completions of such a QP. */
	RESET_OWN_QP, RESET_PEER_QP, DESTROY_OWN_QP, DESTROY_PEER_QP,
	WRECKS
};

struct request {
	struct work work;
	u64 before;		/* the word that an atomic aims at */
};

struct session {
	struct end a, b;
	bool on_demand;
	struct request requests[BATCH];
	int posted;
	/* The slots of the posted receives, in order. */
	int receives[BATCH];
	int receives_posted;
	int receives_done;
	enum ibv_wc_status error;
};

/* Shared memory keeps its bytes when it is unmapped under the adapter. */
static void share_on_demand(struct end *end)
{
	CHECK_OK(ibv_dereg_mr(end->mr));
	MUST(mmap(end->buf, end->cfg.size, PROT_READ | PROT_WRITE,
		  MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	end->mr = MUST(ibv_reg_mr(end->pd, end->buf, end->cfg.size, ODP_ACCESS));
}

static void move_to_dmabuf(struct end *end)
{
	int fd;

	CHECK_OK(ibv_dereg_mr(end->mr));
	CHECK_OK(munmap(end->buf, end->cfg.size));
	fd = create_dmabuf(end->cfg.size, &end->buf);
	end->mr = MUST(ibv_reg_dmabuf_mr(end->pd, 0, end->cfg.size, (uintptr_t)end->buf, fd,
					 FULL_ACCESS));
	CHECK_OK(close(fd));
}

static void open_session(void *session)
{
	struct session *s = session;
	struct ibv_srq_init_attr shared = { .attr = { .max_wr = 2 * BATCH, .max_sge = 1 } };
	struct config cfg = *CONFIG(.depth = BATCH, .size = BATCH * SLOT, .events = true,
				    .timeout = 16, .mtu = IBV_MTU_256 + random_below(5));

	/* Now and then, just before the numbers wrap. */
	cfg.psn = PSN_MASK - random_below(random_below(8) ? PSN_MASK : 1000);
	*s = (struct session){ .on_demand = odp_caps(&near, RC) && !random_below(3) };
	end_open(&s->a, &near, &cfg);
	if (far.attr.max_srq && !random_below(3))
		cfg.srq = MUST(ibv_create_srq(far.pd, &shared));
	end_open(&s->b, &far, &cfg);
	if (s->on_demand) {
		share_on_demand(&s->a);
		share_on_demand(&s->b);
	} else if (library_has(LIB_DMABUF) && !access("/dev/udmabuf", W_OK) && !random_below(3)) {
		move_to_dmabuf(random_below(2) ? &s->a : &s->b);
		note("made dma-buf");
	}
	connect_ends(&s->a, &s->b);
}

static void close_session(void *session)
{
	struct session *s = session;

	end_close(&s->a);
	end_close(&s->b);
	if (s->b.cfg.srq)
		CHECK_OK(ibv_destroy_srq(s->b.cfg.srq));
}

/* Some libraries refuse a post to a QP that has failed. */
static bool post_random(struct session *s, int slot)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	enum ibv_wr_opcode op = ops[random_below(ARRAY_SIZE(ops) - !has_atomics())];
	u32 len = is_atomic(op) ? 8 : 8 + random_below((SLOT - 8) >> random_below(8));
	struct request *request = &s->requests[slot];
	struct ibv_send_wr *bad;

	scramble(op == IBV_WR_RDMA_READ ? &s->b : &s->a, slot * SLOT, len);
	memcpy(&request->before, s->b.buf + slot * SLOT, sizeof(request->before));
	work_init(&request->work, &s->a, op, slot, slot * SLOT, len);
	if (consumes_receive(op)) {
		post_recv(&s->b, slot, slot * SLOT, len);
		s->receives[s->receives_posted++] = slot;
	}
	return !ibv_post_send(s->a.qp, &request->work.wr, &bad);
}

/* libmlx5 copies such a message from its CQE, when the receive is polled. */
static bool is_scattered(const struct session *s, int slot)
{
	const struct work *work = &s->requests[slot].work;

	return vendor_of(&far) == MLX5 && is_send(work->wr.opcode) && work->sge[0].length <= 32;
}

static void check_data(const struct session *s, int slot)
{
	const struct request *request = &s->requests[slot];
	const struct ibv_send_wr *wr = &request->work.wr;
	const u8 *own = s->a.buf + slot * SLOT, *peers = s->b.buf + slot * SLOT;
	const struct end *source = wr->opcode == IBV_WR_RDMA_READ ? &s->b : &s->a;
	const u8 *model = source->model + slot * SLOT;
	u32 len = wr->sg_list->length;
	bool exact;

	if (is_atomic(wr->opcode))
		exact = *(u64 *)own == request->before &&
			*(u64 *)peers == request->before + wr->wr.atomic.compare_add;
	else
		exact = !memcmp(own, model, len) && !memcmp(peers, model, len);
	if (!exact)
		BROKEN("opcode %d succeeded with wrong data in its %u bytes", wr->opcode, len);
}

static struct ibv_wc await_completion(struct end *end, struct ibv_cq *cq, int slot)
{
	double deadline = now() + wait_seconds();
	struct ibv_wc wc;
	int count;

	for (int polls = 1; !(count = ibv_poll_cq(cq, 1, &wc)); polls++)
		if (!may_still_complete(end->node, polls, deadline))
			BROKEN("%s %d of qp %#x in state %d never completed",
			       cq == end->send_cq ? "request" : "receive", slot, end->qp->qp_num,
			       end_state(end));
	if (count < 0 || wc.wr_id != slot)
		BROKEN("polling for %d gave %d, with id %lu", slot, count, wc.wr_id);
	return wc;
}

static bool collect_receive(struct session *s)
{
	int slot = s->receives[s->receives_done++];
	struct ibv_wc wc = await_completion(&s->b, s->b.recv_cq, slot);

	if (wc.status)
		return false;
	if (wc.byte_len != s->requests[slot].work.sge[0].length)
		BROKEN("receive %d has %u bytes", slot, wc.byte_len);
	check_data(s, slot);
	return true;
}

static void collect_requests(struct session *s, bool with_receives)
{
	for (int slot = 0; slot < s->posted; slot++) {
		struct ibv_wc wc = await_completion(&s->a, s->a.send_cq, slot);

		if (s->error && wc.status != IBV_WC_WR_FLUSH_ERR)
			BROKEN("status %d follows an error", wc.status);
		s->error = s->error ?: wc.status;
		if (wc.status)
			continue;
		if (!is_scattered(s, slot))
			check_data(s, slot);
		/* Once a QP has failed, libmana flushes even what its CQ holds unread. */
		if (with_receives && consumes_receive(s->requests[slot].work.wr.opcode) &&
		    !collect_receive(s) && vendor_of(&far) != MANA)
			BROKEN("request %d succeeded, and its receive failed", slot);
	}
}

static void expect_no_more(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	if (ibv_poll_cq(cq, 1, &wc))
		BROKEN("%lu completed again, with status %d", wc.wr_id, wc.status);
}

/* Returns the end whose memory the adapter may no longer touch, if any. */
static struct end *do_wreck(struct session *s, enum wreck wreck)
{
	struct end *end = wreck % 2 ? &s->a : &s->b;

	switch (wreck) {
	case DROP_OWN_REGION ... DROP_PEER_REGION:
		CHECK_OK(ibv_dereg_mr(end->mr));
		end->mr = NULL;
		return end;
	case STOP_OWN_QP ... STOP_PEER_QP:
		end_move(end, IBV_QPS_ERR);
		return NULL;
	case RESET_OWN_QP ... RESET_PEER_QP:
		end_move(end, IBV_QPS_RESET);
		return end;
	case DESTROY_OWN_QP ... DESTROY_PEER_QP:
		CHECK_OK(ibv_destroy_qp(end->qp));
		end->qp = NULL;
		return end;
	default:
		return NULL;
	}
}

static void post_batch(struct session *s)
{
	s->posted = 0;
	s->receives_posted = 0;
	s->receives_done = 0;
	CHECK_OK(ibv_req_notify_cq(s->a.send_cq, 0));
	while (s->posted < BATCH && post_random(s, s->posted))
		s->posted++;
	if (s->on_demand)
		CHECK_OK(madvise(random_below(2) ? s->a.buf : s->b.buf, BATCH * SLOT,
				 MADV_DONTNEED));
}

static bool adapter_has_written(const struct session *s, const struct end *end, const u8 *before)
{
	for (int slot = 0; slot < BATCH; slot++) {
		bool polled = end == &s->b && slot < s->posted && is_scattered(s, slot);
		size_t skipped = polled ? s->requests[slot].work.sge[0].length : 0;
		size_t start = slot * SLOT + skipped;

		if (memcmp(before + start, end->buf + start, SLOT - skipped))
			return true;
	}
	return false;
}

static void run_batch(void *session, int wreck)
{
	struct session *s = session;
	struct end *closed, *silent;
	u8 *last_seen = NULL;

	post_batch(s);
	closed = do_wreck(s, wreck);
	silent = wreck >= RESET_OWN_QP ? closed : NULL;
	if (closed)
		last_seen = memcpy(MUST(malloc(BATCH * SLOT)), closed->buf, BATCH * SLOT);

	if (silent != &s->a) {
		collect_requests(s, silent != &s->b);
		expect_no_more(s->a.send_cq);
	}
	/* A shared queue's receives belong to no QP, and are not flushed. */
	if (silent != &s->b && !s->b.cfg.srq) {
		if (s->receives_done < s->receives_posted)
			end_move(&s->b, IBV_QPS_ERR);
		while (s->receives_done < s->receives_posted)
			collect_receive(s);
		expect_no_more(s->b.recv_cq);
	}

	if (closed && adapter_has_written(s, closed, last_seen))
		BROKEN("memory changed after wreck %d had returned", wreck);
	free(last_seen);
	if (!wreck && (s->error || s->posted < BATCH))
		FAIL("a batch of %d ended with \"%s\"", s->posted, ibv_wc_status_str(s->error));
}

static const struct session_ops ops = { open_session, run_batch, close_session, BATCH, WRECKS };

static void *run_thread(void *unused)
{
	struct session s;

	run_sessions(&ops, &s);
	return NULL;
}

static void sessions(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK_OK(pthread_create(&threads[i], NULL, run_thread, NULL));
	for (int i = 0; i < THREADS; i++)
		CHECK_OK(pthread_join(threads[i], NULL));
}

const struct test_case test_cases[] = {
	CASE(sessions),
	{}
};
