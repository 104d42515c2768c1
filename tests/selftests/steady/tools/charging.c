// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Who pays for the kernel memory and the CPU time that a program causes. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mlx5_ring.h"
#include "devx.h"
#include "steady.h"

#define CGROUPS		"/sys/fs/cgroup"
#define LIMIT		(24 * MIB)
#define WINDOW		256
/* The RDMA core's own objects, which no module can charge, stay below this. */
#define CORE_BYTES	1280

enum kind { QP, CQ, PD, AH, MR, SRQ, XRC_TARGET, DEVX };

static char *cgroup;

static void write_setting(const char *folder, const char *name, const char *text)
{
	int fd = openat(open(folder, O_DIRECTORY), name, O_WRONLY);

	CHECK(fd >= 0);
	CHECK_EQ(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

static void remove_cgroup(void)
{
	write_setting(CGROUPS, "cgroup.procs", "0");
	rmdir(cgroup);
}

static void make_cgroup(void)
{
	need_softrnic();
	CHECK_OK(unshare(CLONE_NEWNS));
	CHECK_OK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	CHECK_OK(mount("none", CGROUPS, "cgroup2", 0, NULL));
	write_setting(CGROUPS, "cgroup.subtree_control", "+memory");
	CHECK(asprintf(&cgroup, CGROUPS "/selftest.%d", getpid()) > 0);
	CHECK_OK(mkdir(cgroup, 0755));
	atexit(remove_cgroup);
}

static void limit_cgroup(size_t limit)
{
	char number[32];

	snprintf(number, sizeof(number), "%zu", limit);
	write_setting(cgroup, "memory.max", number);
}

static size_t cgroup_usage(void)
{
	return atol(MUST(read_text("%s/memory.current", cgroup)));
}

static void enter_cgroup(void)
{
	write_setting(cgroup, "cgroup.procs", "0");
}

static s64 charged(const char *label)
{
	return number_after(MUST(read_text("%s/memory.stat", cgroup)), label);
}

static s64 kernel_bytes(const char *label)
{
	write_setting("/proc/sys/vm", "stat_refresh", "1");
	return KIB * number_after(MUST(read_text("/proc/meminfo")), label);
}

static void make_xrc_target(void)
{
	static struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV, .comp_mask = IBV_QP_INIT_ATTR_XRCD,
	};
	struct ibv_xrcd_init_attr domain = {
		IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT,
	};

	need_capability(IBV_DEVICE_XRC, "XRC");
	attr.xrcd = attr.xrcd ?: MUST(ibv_open_xrcd(near.ctx, &domain));
	MUST(ibv_create_qp_ex(near.ctx, &attr));
}

/* A CQ, a QP and an indirect key. */
static void make_devx_objects(void)
{
	static struct devx_end devx;

	if (!devx.umem)
		devx_prepare(&devx, &near, CONFIG(.size = PAGE));
	devx_open(&devx, DEVX_DCI, false);
	devx_create(&near, devx_key_command(near.pd, NULL, 0), NULL);
}

static void make_object(enum kind kind, struct end *end)
{
	struct ibv_qp_init_attr_ex qp = end_qp_attr(end);
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ibv_ah_attr path = path_between(&near, &near);

	if (kind == QP)
		MUST(ibv_create_qp_ex(near.ctx, &qp));
	else if (kind == XRC_TARGET)
		make_xrc_target();
	else if (kind == DEVX)
		make_devx_objects();
	else if (kind == CQ)
		MUST(ibv_create_cq(near.ctx, 1, NULL, NULL, 0));
	else if (kind == PD)
		MUST(ibv_alloc_pd(near.ctx));
	else if (kind == AH)
		MUST(ibv_create_ah(near.pd, &path));
	else if (kind == MR)
		MUST(ibv_reg_mr(near.pd, end->buf, 64, FULL_ACCESS));
	else
		MUST(ibv_create_srq(near.pd, &srq));
}

static void objects_are_charged(int kind)
{
	static const int least[] = {
		[QP] = 1400, [CQ] = 300, [PD] = 100, [AH] = 100, [MR] = 200, [SRQ] = 300,
		[XRC_TARGET] = 1400, [DEVX] = 2000,
	};
	/* A cgroup's statistics lag by a number of pages. */
	s64 count = (machine_is_slow() ? 1500 : 4000) * PAGE / (4 * KIB), own, all;
	struct end end;

	if (kind == SRQ && !near.attr.max_srq)
		skip("the device reports no SRQs");
	if (kind == AH && vendor_of(&near) != MLX5 && vendor_of(&near) != BNXT)
		skip("this card's kernel driver makes no AHs for programs");
	make_cgroup();
	enter_cgroup();
	end_prepare(&end, &near, CONFIG(.size = PAGE, .depth = 1));
	all = kernel_bytes("SUnreclaim:");
	own = charged("slab_unreclaimable ");
	for (int i = 0; i < count; i++)
		make_object(kind, &end);
	all = (kernel_bytes("SUnreclaim:") - all) / count;
	own = (charged("slab_unreclaimable ") - own) / count;
	note("of %ld bytes of slab for each, %ld are charged", all, own);
	CHECK(own >= least[kind]);
	/* KASAN pads every object, and keeps the freed ones for a while. */
	CHECK(machine_is_slow() || all - own <= CORE_BYTES * (kind == DEVX ? 3 : 1));
}

/* Its requests are never answered and never time out, so their copies stay. */
static void open_unanswered(struct end *a, struct end *b, unsigned int depth)
{
	connect_pair(a, b, CONFIG(.size = PAGE, .depth = depth, .timeout = 0));
	end_move(b, IBV_QPS_RESET);
}

static void fill_window(struct end *end)
{
	static struct work works[WINDOW];

	for (int id = 0; id < WINDOW; id++)
		work_init(&works[id], end, IBV_WR_RDMA_WRITE, id, 0, 8);
	work_chain(works, WINDOW);
	work_post(works);
}

/* The doorbell's budget ends half way, so a worker makes the other copies. */
static void wqe_copies_are_charged(void)
{
	static struct end ends[32][2];
	struct wait wait = {};
	s64 before;

	make_cgroup();
	enter_cgroup();
	for (int i = 0; i < ARRAY_SIZE(ends); i++)
		open_unanswered(&ends[i][0], &ends[i][1], WINDOW);
	before = charged("slab_unreclaimable ");
	for (int i = 0; i < ARRAY_SIZE(ends); i++)
		fill_window(&ends[i][0]);
	while (charged("slab_unreclaimable ") - before < (s64)ARRAY_SIZE(ends) * WINDOW * 150)
		keep_waiting(&wait, "the charge for the copies");
}

static void post_regardless(struct ring *ring, int count)
{
	for (int i = 0; i < count; i++) {
		struct write_wqe wqe = ring_write_wqe(ring, 0, 8);

		ring_doorbell(ring, ring_queue(ring, &wqe, 1));
	}
}

static void wqe_copies_fit_the_ring(void)
{
	struct ring ring;
	struct end a, b;
	u64 before;

	need_mlx5();
	before = read_counter(&near, "sent_packets");
	open_unanswered(&a, &b, 4);
	ring_attach(&ring, &a);
	post_regardless(&ring, ring.qp.sq.wqe_cnt);
	expect_counter_above(&near, "sent_packets", before + ring.qp.sq.wqe_cnt - 1);
	post_regardless(&ring, WINDOW);
	settle();
	CHECK_EQ(read_counter(&near, "sent_packets") - before, ring.qp.sq.wqe_cnt);
}

/* With the cgroup full of page cache, a charge succeeds only after reclaim. */
static void full_cgroup_still_sends(void)
{
	static struct end ends[24][2];
	int file = open("/var/tmp", O_TMPFILE | O_RDWR, 0600);
	u64 before;

	make_cgroup();
	enter_cgroup();
	for (int i = 0; i < ARRAY_SIZE(ends); i++)
		open_unanswered(&ends[i][0], &ends[i][1], WINDOW);
	/* The rings cannot be reclaimed, and their size depends on the provider. */
	limit_cgroup(cgroup_usage() + LIMIT);
	CHECK_OK(ftruncate(file, 2 * LIMIT));
	while (read(file, ends[0][1].model, PAGE) > 0)
		continue;
	CHECK(number_after(MUST(read_text("%s/memory.events", cgroup)), "max ") > 0);
	before = read_counter(&near, "sent_packets");
	for (int i = 0; i < ARRAY_SIZE(ends); i++)
		fill_window(&ends[i][0]);
	expect_counter_above(&near, "sent_packets", before + ARRAY_SIZE(ends) * WINDOW - 1);
}

/* The abuses end by exiting, unless the cgroup's OOM killer ends them first. */
static void hoard_wqe_copies(void)
{
	static struct ibv_qp *qps[8192];
	struct ibv_qp_init_attr_ex attr;
	struct end a, b;
	int count = 0;

	/* All QPs come first, so that only the copies can reach the limit. */
	open_unanswered(&a, &b, WINDOW);
	while (cgroup_usage() < LIMIT * 15 / 16) {
		attr = end_qp_attr(&a);
		qps[count] = MUST(ibv_create_qp_ex(near.ctx, &attr));
		a.qp = qps[count++];
		for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
			end_move(&a, state);
	}
	while (count--) {
		a.qp = qps[count];
		fill_window(&a);
	}
	if (!is_readable(&near, near.ctx->async_fd, wait_seconds()))
		FAIL("all copies fitted");
	expect_async(&near, IBV_EVENT_QP_FATAL, NULL);
}

/* Each byte costs a page table and nodes of the region's table, and no page. */
static void hoard_page_tables(void)
{
	const size_t stride = PAGE / sizeof(long) * PAGE, count = 2 * LIMIT / PAGE;
	u8 *space = MUST(mmap(NULL, count * stride, PROT_READ,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
	struct ibv_mr *all = MUST(ibv_reg_mr(near.pd, NULL, SIZE_MAX, IBV_ACCESS_ON_DEMAND));
	struct work work;
	struct end a, b;

	madvise(space, count * stride, MADV_NOHUGEPAGE);
	connect_pair(&a, &b, CONFIG(.size = PAGE));
	for (size_t i = 0; i < count; i++) {
		work_init(&work, &a, IBV_WR_RDMA_WRITE, i, 0, 1);
		work.sge[0] = (struct ibv_sge){ (uintptr_t)space + i * stride, 1, all->lkey };
		work_post(&work);
		if (next_wc(a.send_cq).status != IBV_WC_SUCCESS)
			return;
	}
	FAIL("%zu page tables fitted", count);
}

static void abuse_hits_its_limit(void (*abuse)(void), size_t limit)
{
	struct end a, b;
	int status;
	pid_t pid;

	make_cgroup();
	limit_cgroup(limit);
	pid = fork();
	CHECK(pid >= 0);
	if (!pid) {
		enter_cgroup();
		become_user(FIRST_USER);
		abuse();
		_exit(EXIT_SUCCESS);
	}
	connect_pair(&a, &b, CONFIG());
	do {
		transfer_each(&a);
		settle();
	} while (!waitpid(pid, &status, WNOHANG));
	transfer_each(&a);
	if (status) {
		CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
		CHECK(number_after(MUST(read_text("%s/memory.events", cgroup)), "oom_kill "));
	}
}

static void wqe_copies_hit_the_limit(void)
{
	abuse_hits_its_limit(hoard_wqe_copies, LIMIT);
}

static void page_faults_hit_the_limit(void)
{
	need_implicit_odp();
	abuse_hits_its_limit(hoard_page_tables, LIMIT / 2);
}

/* Summed over all CPUs. */
static double idle_seconds(void)
{
	return strtod(strchr(MUST(read_text("/proc/uptime")), ' '), NULL);
}

static double busy_cpus(unsigned int seconds)
{
	double start = now(), idle = idle_seconds();

	sleep(seconds);
	return sysconf(_SC_NPROCESSORS_ONLN) - (idle_seconds() - idle) / (now() - start);
}

static void stuck_qps_cost_little(void)
{
	const int count = machine_is_slow() ? 100 : 1000;
	struct ibv_qp_init_attr_ex attr;
	double rest = busy_cpus(2), stuck;
	struct end end;

	need_softrnic();
	end_prepare(&end, &near, CONFIG(.size = PAGE, .depth = 1, .min_rnr_timer = 1));
	for (int i = 0; i < count; i++) {
		attr = end_qp_attr(&end);
		end.qp = MUST(ibv_create_qp_ex(near.ctx, &attr));
		connect_ends(&end, &end);
		post(&end, IBV_WR_SEND, i, 0, 8);
	}
	/* The waits are still growing. */
	sleep(4);
	stuck = busy_cpus(4) - rest;
	note("%d stuck QPs keep %.3f CPUs busy", count, stuck);
	CHECK(stuck < 0.1 * patience());

	post_recv(&end, 1, 0, 8);
	expect_done(&end, IBV_WR_SEND, count - 1, 8);
}

const struct test_case test_cases[] = {
	CASE_WITH(objects_are_charged, "qp", QP),
	CASE_WITH(objects_are_charged, "xrc_target", XRC_TARGET),
	CASE_WITH(objects_are_charged, "cq", CQ),
	CASE_WITH(objects_are_charged, "pd", PD),
	CASE_WITH(objects_are_charged, "ah", AH),
	CASE_WITH(objects_are_charged, "mr", MR),
	CASE_WITH(objects_are_charged, "srq", SRQ),
	CASE_WITH(objects_are_charged, "devx", DEVX),
	CASE(wqe_copies_are_charged),
	CASE(wqe_copies_fit_the_ring),
	CASE(full_cgroup_still_sends),
	CASE(wqe_copies_hit_the_limit),
	CASE(page_faults_hit_the_limit),
	CASE(stuck_qps_cost_little),
	{}
};
