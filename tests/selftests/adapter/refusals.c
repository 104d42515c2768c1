// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the RDMA core refuses without asking the driver has a reason too. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rdma/rdma_user_ioctl_cmds.h>

#include "selftest.h"

#define NO_HANDLE	0x7fffff

static char *mark;

static void start(void)
{
	need_softrnic();
	if (!has_debugfs())
		skip("the log cannot be read");
	mark = log_mark(&near);
}

/* The log has gained this line and no other. */
static void expect_line(const char *pattern)
{
	char *last = log_mark(&near);

	expect_log(&near, mark, "%s", pattern);
	CHECK_EQ(atoll(last), atoll(mark) + 1);
	mark = last;
}

/* Sends a command as libraries do where they have no ioctl, and returns the errno. */
static int write_command(u32 command, const void *request, size_t size)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		u8 request[128];
	} whole = { { command, (sizeof(whole.header) + size) / 4, 16 } };

	memcpy(whole.request, request, size);
	return write(near.ctx->cmd_fd, &whole, sizeof(whole.header) + size) < 0 ? errno : 0;
}

static union ibv_gid gid_of(const char *address)
{
	union ibv_gid gid;

	CHECK_EQ(inet_pton(AF_INET6, address, &gid), 1);
	return gid;
}

static int prepare_rtr(struct end *a, struct ibv_qp_attr *attr)
{
	static struct end b;

	open_pair(a, &b, CONFIG());
	end_move(a, IBV_QPS_INIT);
	start();
	return end_transition(a, IBV_QPS_RTR, attr);
}

static void bad_paths_to_rtr(void)
{
	struct ibv_qp_attr good, attr;
	struct end a;
	int mask = prepare_rtr(&a, &good);

	attr = good;
	attr.ah_attr.is_global = 0;
	CHECK_EQ(ibv_modify_qp(a.qp, &attr, mask), EINVAL);
	expect_line("verb_invalid: modify_qp: .*no GRH.*is_global.*EINVAL");

	attr = good;
	attr.ah_attr.grh.sgid_index = near.port.gid_tbl_len - 1;
	CHECK(ibv_modify_qp(a.qp, &attr, mask));
	expect_line("verb_invalid: modify_qp: sgid_index [0-9]+ has no GID");

	attr = good;
	attr.ah_attr.port_num = 0;
	CHECK_EQ(ibv_modify_qp(a.qp, &attr, mask), EINVAL);
	expect_line("verb_invalid: modify_qp: ah_attr.port_num is 0");

	attr = good;
	attr.ah_attr.grh.dgid = gid_of(uses_ipv4(&near) ? "2001:db8::9" : "::ffff:192.0.2.9");
	CHECK_EQ(ibv_modify_qp(a.qp, &attr, mask), EINVAL);
	expect_line("verb_invalid: modify_qp: sgid .* and dgid .*9 differ in IP version");

	attr = good;
	attr.alt_ah_attr = good.ah_attr;
	attr.alt_port_num = PORT;
	CHECK_EQ(ibv_modify_qp(a.qp, &attr, mask | IBV_QP_ALT_PATH), EINVAL);
	expect_line("verb_unsupported: modify_qp: .*alternate paths");

	/* The driver's own refusal is not told twice. */
	attr = good;
	attr.min_rnr_timer = 32;
	CHECK_EQ(ibv_modify_qp(a.qp, &attr, mask), EINVAL);
	expect_line("verb_invalid: modify_qp: min_rnr_timer is 32");

	end_move(&a, IBV_QPS_RESET);
	CHECK_EQ(ibv_modify_qp(a.qp, &good, mask), EINVAL);
	expect_line("verb_invalid: modify_qp: .*RESET to RTR");
}

static void rtr_before_init(void)
{
	struct ibv_qp_attr attr;
	struct end a, b;
	int mask;

	open_pair(&a, &b, CONFIG());
	mask = end_transition(&a, IBV_QPS_RTR, &attr);
	start();
	CHECK_EQ(ibv_modify_qp(a.qp, &attr, mask), EINVAL);
	expect_line("verb_invalid: modify_qp: .*(not been moved to INIT|RESET to RTR)");
}

static void absent_peer(void)
{
	struct ibv_qp_attr attr;
	struct end a;
	int mask = prepare_rtr(&a, &attr);

	if (options.hands_off)
		skip("this would ask for an address on a network that is not the test's");
	attr.ah_attr.grh.dgid.raw[15] ^= 0x40;
	CHECK_EQ(ibv_modify_qp(a.qp, &attr, mask), ETIMEDOUT);
	expect_line("peer_unresolved: modify_qp: dgid .* does not answer.*ETIMEDOUT");
}

/* Most libraries check an AH themselves, or make it with no system call. */
static void ah_with_no_grh(void)
{
	u64 response[8];
	struct ib_uverbs_create_ah request = {
		.response = (uintptr_t)response,
		.pd_handle = near.pd->handle,
		.attr.port_num = PORT,
	};

	start();
	CHECK_EQ(write_command(IB_USER_VERBS_CMD_CREATE_AH, &request, sizeof(request)), EINVAL);
	expect_line("verb_invalid: create_ah: .*no GRH");
}

static void bad_regions(void)
{
	struct ibv_device_attr_ex device;
	u8 *buf = map_memory(2 * PAGE);

	start();
	CHECK_REFUSED(ibv_reg_mr(near.pd, buf, PAGE, IBV_ACCESS_REMOTE_WRITE), EINVAL);
	expect_line("verb_invalid: reg_mr: access flags 0x2 .*without LOCAL_WRITE");
	CHECK_REFUSED(ibv_reg_mr(near.pd, buf, PAGE, 1 << 15), EINVAL);
	expect_line("verb_invalid: reg_mr: access flags 0x8000 are unknown");
	CHECK_REFUSED(ibv_reg_mr_iova(near.pd, buf, PAGE, 1, 0), EINVAL);
	expect_line("verb_invalid: reg_mr: .*iova 0x1 differ");

	CHECK_OK(ibv_query_device_ex(near.ctx, NULL, &device));
	if (device.odp_caps.general_caps & IBV_ODP_SUPPORT)
		return;
	CHECK(!ibv_reg_mr(near.pd, buf, PAGE, IBV_ACCESS_ON_DEMAND));
	expect_line("verb_unsupported: reg_mr: on-demand paging is not offered");
}

static void busy_objects(void)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct ibv_srq *srq;
	struct end a;

	end_open(&a, &near, CONFIG());
	start();
	CHECK_EQ(ibv_dealloc_pd(a.pd), EBUSY);
	expect_line("verb_invalid: dealloc_pd: .*still uses the PD.*EBUSY");
	CHECK_EQ(ibv_destroy_cq(a.send_cq), EBUSY);
	expect_line("verb_invalid: destroy_cq: .*still uses the CQ");

	if (!near.attr.max_srq)
		return;
	srq = MUST(ibv_create_srq(near.pd, &attr));
	end_open(&a, &near, CONFIG(.srq = srq));
	CHECK_EQ(ibv_destroy_srq(srq), EBUSY);
	expect_line("verb_invalid: destroy_srq: a QP still uses the SRQ");
}

static void bad_comp_vector(void)
{
	start();
	CHECK(!ibv_create_cq(near.ctx, 16, NULL, NULL, 1000));
	expect_line("verb_invalid: create_cq: comp_vector is 1000, the range is 0 to");
}

static void bad_multicast(void)
{
	union ibv_gid group = gid_of("ff0e::1234");
	struct end rc, ud;

	if (!near.attr.max_mcast_grp)
		skip("the adapter has no multicast");
	end_open(&rc, &near, CONFIG());
	end_open(&ud, &near, CONFIG(.type = IBV_QPT_UD));
	start();
	CHECK_EQ(ibv_attach_mcast(rc.qp, &group, 0), EINVAL);
	expect_line("verb_invalid: attach_mcast: only a UD QP");
	CHECK_EQ(ibv_attach_mcast(ud.qp, &near.gid.gid, 0), EINVAL);
	expect_line("verb_invalid: attach_mcast: .* is no multicast GID");
	CHECK_EQ(ibv_detach_mcast(ud.qp, &group, 0), EINVAL);
	expect_line("verb_invalid: detach_mcast: the QP is not attached to ff0e::1234");
}

static void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	step("writing %s", path);
	CHECK_EQ(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

static void cgroup_limit(void)
{
	struct ibv_pd *pd;
	char limit[96];
	int err;

	start();
	if (options.hands_off)
		skip("this would change the machine's cgroups");
	CHECK_OK(unshare(CLONE_NEWNS));
	CHECK_OK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	CHECK_OK(mount("none", "/sys/fs/cgroup", "cgroup2", 0, NULL));
	CHECK_OK(chdir("/sys/fs/cgroup"));
	write_file("cgroup.subtree_control", "+rdma");
	CHECK_OK(mkdir("st_refusals", 0755));
	snprintf(limit, sizeof(limit), "%s hca_object=0", near.name);
	write_file("st_refusals/rdma.max", limit);

	write_file("st_refusals/cgroup.procs", "0");
	pd = ibv_alloc_pd(near.ctx);
	err = errno;
	write_file("cgroup.procs", "0");
	/* Linux frees a cgroup that still has a limit, and crashes when the device goes. */
	snprintf(limit, sizeof(limit), "%s hca_object=max", near.name);
	write_file("st_refusals/rdma.max", limit);
	CHECK_OK(rmdir("st_refusals"));

	CHECK(!pd);
	CHECK_EQ(err, EAGAIN);
	expect_line("limit_exceeded: alloc_pd: the rdma cgroup .*hca_object");
}

static void any_other_refusal(void)
{
	struct ib_uverbs_dealloc_pd stale = { NO_HANDLE };
	struct ib_uverbs_modify_qp cut = { .attr_mask = IBV_QP_AV };
	void *gone = map_memory(PAGE);

	start();
	CHECK(write_command(IB_USER_VERBS_CMD_DEALLOC_PD, &stale, sizeof(stale)));
	expect_line("verb_invalid: dealloc_pd: the RDMA core refused an argument or a handle");
	CHECK_EQ(write_command(IB_USER_VERBS_CMD_MODIFY_QP, &cut, sizeof(cut) - 8), ENOSPC);
	expect_line("verb_invalid: modify_qp: the RDMA core refused .*ENOSPC");
	CHECK_EQ(write_command(0x7f, &stale, sizeof(stale)), EOPNOTSUPP);
	expect_line("verb_unsupported: command 0x7f: .*not offered");

	CHECK_OK(mprotect(gone, PAGE, PROT_NONE));
	CHECK_EQ(write(near.ctx->cmd_fd, gone, 64), -1);
	expect_line("verb_invalid: unreadable command: .*EFAULT");
	CHECK_EQ(ioctl(near.ctx->cmd_fd, RDMA_VERBS_IOCTL, gone), -1);
	expect_line("verb_invalid: unreadable command: .*EFAULT");
}

/* The header promises 65,535 attributes, and memory ends behind it. */
static void ioctl_that_overstates_its_length(void)
{
	u8 *pages = map_memory(2 * PAGE);
	struct ib_uverbs_ioctl_hdr *header = (void *)(pages + PAGE - sizeof(*header));

	start();
	CHECK_OK(mprotect(pages + PAGE, PAGE, PROT_NONE));
	*header = (struct ib_uverbs_ioctl_hdr){ .length = sizeof(*header), .num_attrs = 0xffff };
	CHECK_EQ(ioctl(near.ctx->cmd_fd, RDMA_VERBS_IOCTL, header), -1);
	expect_line("verb_invalid: method 0x0 of object 0x0: .*EINVAL");
}

static void correct_program_leaves_no_line(void)
{
	struct ibv_device_attr_ex device;
	union ibv_gid gid;
	struct end a, b;

	start();
	node_open(&near);
	CHECK_OK(ibv_query_device_ex(near.ctx, NULL, &device));
	for (int i = 0; i < near.port.gid_tbl_len; i++)
		CHECK_OK(ibv_query_gid(near.ctx, PORT, i, &gid));
	CHECK(!isatty(near.ctx->cmd_fd));
	connect_pair(&a, &b, CONFIG(.events = true));
	transfer_each(&a);
	end_close(&a);
	CHECK_OK(ibv_close_device(near.ctx));
	step("the last line is \"%s\"", log_mark(&near));
	CHECK_EQ(atoll(log_mark(&near)), atoll(mark));
}

static void probes_are_only_in_the_verbose_view(void)
{
	u64 before;
	char *log;

	need_back_end("mlx5");
	start();
	before = read_counter(&near, "feature_probed");
	add_rule(&near, "action=refuse; op=open_device; errno=EBUSY; times=1");
	CHECK(!ibv_open_device(near.device));
	expect_counter_above(&near, "feature_probed", before);
	CHECK(!strstr(MUST(read_text(DEBUGFS "/%s/log", near.name)), "feature_probed"));
	log = MUST(read_text(DEBUGFS "/%s/verbose_log", near.name));
	CHECK(strstr(log, "feature_probed: open_device: the provider tried again"));
}

const struct test_case test_cases[] = {
	CASE(bad_paths_to_rtr),
	CASE(rtr_before_init),
	CASE(absent_peer),
	CASE(ah_with_no_grh),
	CASE(bad_regions),
	CASE(busy_objects),
	CASE(bad_comp_vector),
	CASE(bad_multicast),
	CASE(cgroup_limit),
	CASE(any_other_refusal),
	CASE(ioctl_that_overstates_its_length),
	CASE(correct_program_leaves_no_line),
	CASE(probes_are_only_in_the_verbose_view),
	{}
};
