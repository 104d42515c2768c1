// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * One case for each reason of reason_table.h. The table at the end names the
 * reason, the adapter that must give it, and a function that provokes it.
 */
#include <fnmatch.h>
#include <net/if.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "causes.h"
#include "devx.h"
#include "firmware.h"
#include "forge.h"

/* The counters of softrnic's own that are no reasons. */
#define NOT_REASONS "@(@(sent|received)_@(packets|bytes)|local_packets|" \
		    "@(sent|received)_cnp_packets|ecn_marked_packets|late_requests|" \
		    "sent_batches|resent_packets|page_@(faults|invalidations|prefetches))"
/* The reasons that the plain log leaves out. */
#define NOT_LOGGED	"@(flushed|feature_probed)"
#define CGROUP		"/sys/fs/cgroup/st_reasons"
#define WINDOW		256

static struct ring ring;
static char *undo_command;

static void undo(void)
{
	if (system(undo_command))
		_exit(EXIT_FAILURE);
}

/* Runs two shell commands: one now, and one when the case ends, however it ends. */
static void change(const char *command, char *opposite)
{
	char netdev[IF_NAMESIZE];

	enter_namespace(&near);
	CHECK_OK(setenv("NETDEV", MUST(if_indextoname(near.gid.ndev_ifindex, netdev)), true));
	CHECK_OK(system(command));
	undo_command = opposite;
	atexit(undo);
}

/* The same IPv6 address in another network, to which no route leads. */
static void move_off_link(u8 *gid)
{
	gid[5] ^= 1;
}

/* Verbs */

static void bad_access_flags(void)
{
	CHECK_REFUSED(ibv_reg_mr(near.pd, map_memory(PAGE), PAGE, IBV_ACCESS_REMOTE_WRITE), EINVAL);
}

static void unknown_command(void)
{
	u64 word = 0;

	CHECK_EQ(kernel_command(near.ctx->cmd_fd, 0x7f, &word, sizeof(word), &word, sizeof(word)),
		 EOPNOTSUPP);
}

static void make_provider_fall_back(void)
{
	add_rule(&near, "action=refuse; op=open_device; errno=EBUSY; times=1");
	CHECK(!ibv_open_device(near.device));
}

static void srq_limit_above_its_size(void)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct ibv_srq_attr attr = { .srq_limit = 1000 };

	CHECK(ibv_modify_srq(MUST(ibv_create_srq(near.pd, &init)), &attr, IBV_SRQ_LIMIT));
}

static void register_unmapped_page(void)
{
	void *page = map_memory(PAGE);

	CHECK_OK(mprotect(page, PAGE, PROT_NONE));
	CHECK_REFUSED(ibv_reg_mr(near.pd, page, PAGE, FULL_ACCESS), EFAULT);
}

static void connect_off_link(void)
{
	struct ibv_qp_attr attr;
	int mask;

	open_pair(&a, &b, CONFIG());
	end_move(&a, IBV_QPS_INIT);
	mask = end_transition(&a, IBV_QPS_RTR, &attr);
	move_off_link(attr.ah_attr.grh.dgid.raw);
	CHECK(ibv_modify_qp(a.qp, &attr, mask));
}

/* The QPs stay charged to a cgroup that the process has left, so nobody is killed. */
static void fill_memory_cgroup(void)
{
	static struct work works[WINDOW];
	struct end ends[8];

	CHECK_OK(unshare(CLONE_NEWNS));
	CHECK_OK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	CHECK_OK(mount("none", "/sys/fs/cgroup", "cgroup2", 0, NULL));
	change("mkdir " CGROUP " && echo +memory >" CGROUP "/../cgroup.subtree_control",
	       "echo $PPID >" CGROUP "/../cgroup.procs && rmdir " CGROUP);
	end_open(&b, &far, CONFIG());
	CHECK_OK(system("echo $PPID >" CGROUP "/cgroup.procs"));
	for (int i = 0; i < ARRAY_SIZE(ends); i++)
		end_open(&ends[i], &near, CONFIG(.size = PAGE, .depth = WINDOW, .inline_size = 512,
						 .timeout = 0));
	CHECK_OK(system("echo $PPID >" CGROUP "/../cgroup.procs"));
	CHECK_OK(system("cd " CGROUP " && echo $(($(cat memory.current) + 65536)) >memory.max"));

	/* b stays in RESET and answers nothing, so the adapter keeps a copy of each request. */
	for (int i = 0; i < ARRAY_SIZE(ends); i++) {
		ends[i].peer = &b;
		for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
			end_move(&ends[i], state);
		for (int id = 0; id < WINDOW; id++) {
			work_init(&works[id], &ends[i], IBV_WR_RDMA_WRITE, id, 0, 512);
			works[id].wr.send_flags |= IBV_SEND_INLINE;
		}
		work_chain(works, WINDOW);
		work_post(works);
	}
	expect_async(&near, IBV_EVENT_QP_FATAL, NULL);
}

/* Doorbells and queues */

static void attach_ring(void)
{
	connect_pair(&a, &b, CONFIG());
	ring_attach(&ring, &a);
}

static sigjmp_buf after_sigbus;

static void on_sigbus(int signal)
{
	siglongjmp(after_sigbus, signal);
}

static void load_from_doorbell(void)
{
	attach_ring();
	signal(SIGBUS, on_sigbus);
	if (!sigsetjmp(after_sigbus, true))
		FAIL("it loaded %#lx", __atomic_load_n((u64 *)ring.qp.bf.reg, __ATOMIC_RELAXED));
}

static void ring_for_qp_0(void)
{
	attach_ring();
	ring_doorbell(&ring, 0);
}

static void arm_in_child(void)
{
	int status;

	connect_pair(&a, &b, CONFIG(.events = true));
	if (!fork())
		_exit(ibv_req_notify_cq(a.send_cq, 0));
	CHECK(wait(&status) > 0 && !status);
}

static void post_by_hand(int opcode, int segments, int skipped_blocks)
{
	struct write_wqe wqe;

	attach_ring();
	ring.producer += skipped_blocks;
	wqe = ring_write_wqe(&ring, 0, 8);
	ring_set_control(&ring, &wqe, opcode, segments);
	ring_doorbell(&ring, ring_queue(&ring, &wqe, 1));
	expect_state(&a, IBV_QPS_ERR);
}

static void producer_far_ahead(void)
{
	post_by_hand(MLX5_OPCODE_RDMA_WRITE, 3, 10000);
}

static void write_without_address(void)
{
	post_by_hand(MLX5_OPCODE_RDMA_WRITE, 1, 0);
}

static void unknown_wqe_opcode(void)
{
	post_by_hand(0x7f, 3, 0);
}

static void oversized_datagram(void)
{
	prepare(CONFIG(.type = IBV_QPT_UD), IBV_WR_SEND, 2 * PAGE);
	post_and_expect(IBV_WC_LOC_LEN_ERR);
}

/* Memory keys */

static void invalidate_region(void)
{
	prepare(CONFIG(), IBV_WR_LOCAL_INV, 0);
	work.wr.invalidate_rkey = a.mr->rkey;
	post_and_expect(IBV_WC_MW_BIND_ERR);
}

/* The region's address for the adapter is that of other memory of the process. */
static void receive_into_moved_region(void)
{
	struct ibv_sge sge;
	struct ibv_mr *mr;

	prepare(CONFIG(), IBV_WR_SEND, 8);
	sge = sge_at(&b, 0, 8);
	mr = MUST(ibv_reg_mr_iova(b.pd, b.buf + PAGE, PAGE, sge.addr, FULL_ACCESS));
	sge.lkey = mr->lkey;
	post_recv_list(&b, 2, &sge, 1);
	post_and_expect(IBV_WC_SUCCESS);
}

static void write_from_unmapped_page(enum ibv_qp_type type)
{
	connect_pair(&a, &b, CONFIG(.type = type));
	page_on_demand(&a, PAGE);
	CHECK_OK(mprotect(a.buf, PAGE, PROT_NONE));
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	post_and_expect(IBV_WC_LOC_PROT_ERR);
}

static void paging_on_uc(void)
{
	write_from_unmapped_page(IBV_QPT_UC);
}

static void paging_without_page(void)
{
	write_from_unmapped_page(IBV_QPT_RC);
}

/* Requester and responder */

static void repeat_ack(void)
{
	transfer_despite(&far, "action=duplicate; op=ack", IBV_WR_RDMA_WRITE, 8);
}

static void send_to_absent_srq(void)
{
	connect_transport(&a, &b, XRC, CONFIG());
	work_init(&work, &a, IBV_WR_SEND, 1, 0, 8);
	work.wr.qp_type.xrc.remote_srqn ^= 0x8000;
	post_and_expect(IBV_WC_REM_INV_REQ_ERR);
}

/* The second copy of a packet nearly always comes before the first one's page does. */
static void repeat_during_page_fault(void)
{
	u64 before = read_counter(&far, "odp_fault_pending");

	connect_cold(&a, &b, RC, PAGE);
	add_rule(&far, "action=duplicate; direction=receive; op=write");
	for (int i = 0; i < 1000 && read_counter(&far, "odp_fault_pending") == before; i++) {
		discard_pages(&b);
		transfer(&a, IBV_WR_RDMA_WRITE, 0, 8);
	}
}

static void delay_too_much(void)
{
	connect_pair(&a, &b, CONFIG(.type = IBV_QPT_UC, .size = MIB, .mtu = IBV_MTU_4096));
	add_rule(&near, "action=delay; delay=60s");
	for (int id = 0; id < 33; id++) {
		post(&a, IBV_WR_RDMA_WRITE, id, 0, MIB);
		expect_done(&a, IBV_WR_RDMA_WRITE, id, MIB);
	}
}

/* Forged packets */

/* Each READ takes so long to answer that the first is still open when the last comes. */
static void read_beyond_the_limit(void)
{
	const u32 length = 256 * MIB;
	struct forgery *read;

	start_forging();
	page_on_demand(&a, length);
	read = FORGERY(.opcode = READ, .length = 16);
	put(put(put(read->rest, 8, (uintptr_t)a.buf), 4, a.mr->rkey), 4, length);
	for (int i = 0; i <= near.attr.max_qp_rd_atom; i++) {
		forge(read);
		read->psn += length / (128 << a.cfg.mtu);
	}
	expect_state(&a, IBV_QPS_ERR);
}

static void uc_packet_to_rc_qp(void)
{
	start_forging();
	forge(FORGERY(.opcode = UC | SEND_ONLY));
}

static void packet_from_stranger(void)
{
	end_open(&a, &near, CONFIG());
	connect_ends(&a, &a);
	open_sender();
	forge(FORGERY());
}

/* What a socket sends to an address of its own namespace arrives on lo. */
static void packet_through_lo(void)
{
	end_open(&a, &near, CONFIG());
	far = near;
	open_sender();
	forge(FORGERY());
}

/* Datagrams, which complete whatever becomes of them */

/* Returns the address vector, which libmlx5 copies into the request. */
static struct mlx5_wqe_av *prepare_datagram(void)
{
	struct mlx5dv_ah ah = {};
	struct mlx5dv_obj objects = { .ah.out = &ah };

	prepare(CONFIG(.type = IBV_QPT_UD), IBV_WR_SEND, 2000);
	objects.ah.in = a.ah;
	CHECK_OK(mlx5dv_init_obj(&objects, MLX5DV_OBJ_AH));
	return ah.av;
}

static void send_from_down_port(void)
{
	prepare_datagram();
	add_rule(&near, "action=port_down");
	post_and_expect(IBV_WC_SUCCESS);
}

static void send_from_empty_gid(void)
{
	prepare_datagram()->grh_gid_fl |= htobe32(0x80 << 20);
	post_and_expect(IBV_WC_SUCCESS);
}

static void send_off_link(void)
{
	move_off_link(prepare_datagram()->rgid);
	post_and_expect(IBV_WC_SUCCESS);
}

static void send_on_narrow_link(void)
{
	prepare_datagram();
	change("ip link set $NETDEV mtu 1500", "ip link set $NETDEV mtu 9000");
	post_and_expect(IBV_WC_SUCCESS);
}

static void send_to_full_qdisc(void)
{
	prepare_datagram();
	change("tc qdisc add dev $NETDEV root pfifo limit 0", "tc qdisc del dev $NETDEV root");
	post_and_expect(IBV_WC_SUCCESS);
}

static void send_with_wrong_qkey(void)
{
	prepare_datagram();
	work.wr.wr.ud.remote_qkey = QKEY + 1;
	post_and_expect(IBV_WC_SUCCESS);
}

/* Fault rules */

static void refuse_by_rule(void)
{
	add_rule(&near, "action=refuse; op=alloc_pd; errno=EPERM");
	CHECK_REFUSED(ibv_alloc_pd(near.ctx), EPERM);
}

static void verb_after_fatal_error(void)
{
	add_rule(&near, "action=device_fatal");
	expect_async(&near, IBV_EVENT_DEVICE_FATAL, NULL);
	CHECK_REFUSED(ibv_alloc_pd(near.ctx), EIO);
}

struct cause {
	const struct node *node;
	void (*provoke)(void);
};

static void read_unsigned_block(void)
{
	const struct mlx5dv_sig_block_domain crc = {
		MLX5DV_SIG_TYPE_CRC, .sig.crc = &(const struct mlx5dv_sig_crc){},
	};
	struct mlx5dv_sig_block_attr attr = { .wire = &crc, .check_mask = 0xff };

	connect_configuring(&a, &b);
	run_through_key(&a, IBV_WR_RDMA_READ, sign_blocks(&a, 512, &attr)->lkey, 516);
}

static void write_with_wrong_dc_key(void)
{
	dc_open_initiator(&a, &near, CONFIG());
	dc_open_target(&b, &far, CONFIG());
	dc_aim(&a, &b);
	a.dc_key++;
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, 8);
}

static void check_reason(const struct test_case *row)
{
	const struct cause *cause = row->data;
	u64 before = read_counter(cause->node, row->name);
	char *mark = log_mark(cause->node);

	cause->provoke();
	expect_counter_above(cause->node, row->name, before);
	if (fnmatch(NOT_LOGGED, row->name, FNM_EXTMATCH))
		expect_log(cause->node, mark, "] %s: ", row->name);
}

static bool has_case(const char *reason)
{
	for (const struct test_case *row = test_cases; row->name; row++)
		if (row->run_row == check_reason && !strcmp(row->name, reason))
			return true;
	return false;
}

/* The driver makes a counter for each reason, so its counters are the list to go by. */
static void every_reason_has_a_case(void)
{
	unsigned int reasons = 0, missing = 0;

	for (char **name = own_counters(&near); *name; name++) {
		if (!fnmatch(NOT_REASONS, *name, FNM_EXTMATCH))
			continue;
		reasons++;
		if (has_case(*name))
			continue;
		note("no case provokes %s: add a REASON() row to %s", *name, __FILE__);
		missing++;
	}
	CHECK(reasons);
	CHECK_EQ(missing, 0);
}

#define REASON(name, node, provoke) \
	{ #name, .run_row = check_reason, .data = &(const struct cause){ &(node), provoke } }

const struct test_case test_cases[] = {
	CASE(every_reason_has_a_case),

	REASON(verb_invalid, near, bad_access_flags),
	REASON(verb_unsupported, near, unknown_command),
	REASON(feature_probed, near, make_provider_fall_back),
	REASON(limit_exceeded, near, srq_limit_above_its_size),
	REASON(pin_failed, near, register_unmapped_page),
	REASON(peer_unresolved, near, connect_off_link),
	REASON(no_memory, near, fill_memory_cgroup),

	REASON(doorbell_bad_instruction, near, load_from_doorbell),
	REASON(doorbell_bad_target, near, ring_for_qp_0),
	REASON(doorbell_wrong_process, near, arm_in_child),
	REASON(queue_corrupt, near, producer_far_ahead),
	REASON(wqe_malformed, near, write_without_address),
	REASON(wqe_unsupported, near, unknown_wqe_opcode),
	REASON(message_length_invalid, near, oversized_datagram),
	REASON(cq_overrun, near, never_poll),
	REASON(flushed, near, post_in_error_state),

	REASON(key_unknown, far, write_with_wrong_rkey),
	REASON(key_wrong_domain, far, write_to_other_pd),
	REASON(key_lacks_rights, far, write_to_read_only),
	REASON(key_out_of_range, far, write_past_region),
	REASON(key_wrong_state, near, invalidate_region),
	REASON(odp_not_negotiated, near, paging_on_uc),
	REASON(odp_unmapped, near, paging_without_page),
	REASON(scatter_bad_address, far, receive_into_moved_region),
	REASON(signature_mismatch, near, read_unsigned_block),

	REASON(ack_timeout, near, lose_only_packet),
	REASON(sequence_nak_received, near, lose_first_packet),
	REASON(response_missing, near, lose_first_response),
	REASON(response_stale, near, repeat_ack),
	REASON(rnr_nak_received, near, send_without_receive),
	REASON(retry_exceeded, near, write_to_reset_qp),
	REASON(rnr_retry_exceeded, near, send_without_receive),
	REASON(response_invalid, near, nak_with_reserved_code),
	REASON(remote_invalid_request, near, write_to_closed_qp),
	REASON(remote_access_error, near, write_with_wrong_rkey),
	REASON(remote_operation_error, near, receive_with_wrong_lkey),

	REASON(out_of_sequence, far, lose_first_packet),
	REASON(duplicate_request, far, repeat_request),
	REASON(no_receive_posted, far, send_without_receive),
	REASON(odp_fault_pending, far, repeat_during_page_fault),
	REASON(receive_too_short, far, overfill_receive),
	REASON(opcode_out_of_order, near, last_without_first),
	REASON(packet_length_invalid, near, short_first_packet),
	REASON(qp_lacks_rights, far, write_to_closed_qp),
	REASON(too_many_reads, near, read_beyond_the_limit),
	REASON(atomic_misaligned, far, atomic_at_odd_address),
	REASON(srq_unknown, far, send_to_absent_srq),

	REASON(port_down, near, send_from_down_port),
	REASON(source_gid_invalid, near, send_from_empty_gid),
	REASON(no_route, near, send_off_link),
	REASON(link_mtu_exceeded, near, send_on_narrow_link),
	REASON(transmit_dropped, near, send_to_full_qdisc),

	REASON(packet_malformed, near, ack_without_aeth),
	REASON(icrc_mismatch, far, corrupt_first_packet),
	REASON(opcode_unknown, near, reserved_opcode),
	REASON(pkey_mismatch, near, other_partition),
	REASON(qkey_mismatch, far, send_with_wrong_qkey),
	REASON(dc_key_mismatch, far, write_with_wrong_dc_key),
	REASON(qp_unknown, near, send_to_absent_qp),
	REASON(qp_wrong_type, near, uc_packet_to_rc_qp),
	REASON(qp_wrong_state, far, write_to_reset_qp),
	REASON(wrong_peer, near, packet_from_stranger),
	REASON(wrong_netdev, near, packet_through_lo),

	REASON(fault_injected, near, refuse_by_rule),
	REASON(packet_fault_injected, near, lose_first_packet),
	REASON(device_was_reset, near, verb_after_fatal_error),
	/* This comes last, because the adapter holds its packets for a minute. */
	REASON(hold_queue_full, near, delay_too_much),
	{}
};
