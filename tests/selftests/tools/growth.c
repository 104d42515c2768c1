// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How costs grow, for "make bench". Each case prints its figures as "# KEY VALUE". */
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "devx.h"

#define DEPTH		2
#define SAMPLES		5
#define MANY		1000
#define BULK		(64 * KIB)

/* Connected pairs of QPs that share their CQs and their memory. */
struct streams {
	struct end a, b;
	enum ibv_wr_opcode op;
	int count;
	struct ibv_qp **qps;
	u64 *done;
};

static void open_streams(struct streams *s, int count, size_t size)
{
	const struct config *cfg = CONFIG(.size = size, .depth = MAX(count, 16), .timeout = 14,
					  .mtu = IBV_MTU_4096);

	*s = (struct streams){ .op = IBV_WR_RDMA_WRITE };
	s->qps = MUST(calloc(count, sizeof(*s->qps)));
	s->done = MUST(calloc(count, sizeof(*s->done)));
	end_prepare(&s->a, &near, cfg);
	end_prepare(&s->b, &far, cfg);
	s->a.cfg.depth = DEPTH;
	s->b.cfg.depth = DEPTH;
}

static void add_streams(struct streams *s, int count)
{
	while (count--) {
		struct ibv_qp_init_attr_ex a = end_qp_attr(&s->a), b = end_qp_attr(&s->b);

		s->a.qp = MUST(ibv_create_qp_ex(near.ctx, &a));
		s->b.qp = MUST(ibv_create_qp_ex(far.ctx, &b));
		connect_ends(&s->a, &s->b);
		s->qps[s->count++] = s->a.qp;
	}
}

static void post_on(struct streams *s, int index, u32 size)
{
	struct ibv_sge sge = sge_at(&s->a, 0, size);
	struct ibv_send_wr *bad, wr = {
		.wr_id = index, .sg_list = &sge, .num_sge = 1, .opcode = s->op,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { (uintptr_t)s->b.buf, s->b.mr->rkey },
	};

	CHECK_OK(ibv_post_send(s->qps[index], &wr, &bad));
}

/* Busy polling is part of the load. Returns the index of the stream. */
static int spin(struct streams *s)
{
	struct ibv_wc wc;
	int found;

	do {
		found = ibv_poll_cq(s->a.send_cq, 1, &wc);
	} while (!found);
	CHECK_EQ(found, 1);
	CHECK_EQ(wc.status, IBV_WC_SUCCESS);
	return wc.wr_id;
}

/* Keeps the first @count streams full, and returns the messages per second. */
static double pump(struct streams *s, int count, u32 size, double seconds)
{
	double start = now();
	int out = count * DEPTH;
	bool more = true;
	u64 total = 0;

	for (int i = 0; i < out; i++)
		post_on(s, i % count, size);
	while (out) {
		int index = spin(s);

		s->done[index]++;
		/* Reading the clock costs an emulated CPU as much as a small message. */
		if (++total % 16 == 0)
			more = now() - start < seconds;
		if (more)
			post_on(s, index, size);
		else
			out--;
	}
	return total / (now() - start);
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count)
{
	qsort(values, count, sizeof(*values), compare);
	return values[count / 2];
}

static double usual_rate(struct streams *s)
{
	double rates[SAMPLES];

	for (int i = 0; i < SAMPLES; i++)
		rates[i] = pump(s, 1, BULK, 0.1);
	return median(rates, SAMPLES);
}

static double system_calls_per_second(void)
{
	const int count = 20000;
	double start = now();

	for (int i = 0; i < count; i++)
		getppid();
	return count / (now() - start);
}

/* For moments that are seconds apart, between which a shared CPU's speed drifts. */
static double messages_per_system_call(struct streams *s)
{
	double ratios[4 * SAMPLES + 1];

	for (int i = 0; i < ARRAY_SIZE(ratios); i++)
		ratios[i] = pump(s, 1, 64, 0.03) / system_calls_per_second();
	return median(ratios, ARRAY_SIZE(ratios));
}

static double kernel_kib(void)
{
	static const char * const keys[] = { "Slab:", "VmallocUsed:", "Percpu:" };
	char *text = MUST(read_text("/proc/meminfo"));
	double sum = 0;

	for (int i = 0; i < ARRAY_SIZE(keys); i++)
		sum += atof(MUST(strstr(text, keys[i])) + strlen(keys[i]));
	return sum;
}

/* The idle QPs have CQs of their own, since libmana visits all of a CQ's at each poll. */
static void idle_qps(int qps)
{
	double alone, before, start;
	struct streams s, idle;

	open_streams(&idle, qps / 2, BULK);
	open_streams(&s, 1, BULK);
	add_streams(&s, 1);
	alone = messages_per_system_call(&s);
	before = kernel_kib();
	start = now();
	add_streams(&idle, qps / 2);
	note("create_us_%d %f", qps, (now() - start) * 1e6 / qps);
	note("kernel_kib_%d %f", qps, (kernel_kib() - before) / qps);
	note("beside_idle_%d %f", qps, messages_per_system_call(&s) / alone);
}

/* One message from each, all in flight together. Returns the seconds that they took. */
static double send_from_all(struct end *initiators, int count, struct streams *shared)
{
	double start = now();
	struct work work;

	for (int i = 0; i < count; i++) {
		work_init(&work, &initiators[i], IBV_WR_RDMA_WRITE, i, 0, 64);
		work_post(&work);
	}
	for (int i = 0; i < count; i++)
		spin(shared);
	return now() - start;
}

static void dc_initiators(int count)
{
	struct end target, *initiators = MUST(calloc(count, sizeof(*initiators)));
	double start, times[SAMPLES];
	struct streams shared;

	set_time_limit(120);
	dc_open_target(&target, &far, CONFIG());
	open_streams(&shared, count, PAGE);
	start = now();
	for (int i = 0; i < count; i++) {
		dc_open_initiator(&initiators[i], &near,
				  CONFIG(.size = PAGE, .depth = DEPTH, .send_cq = shared.a.send_cq,
					 .recv_cq = shared.a.recv_cq));
		dc_aim(&initiators[i], &target);
	}
	note("dc_create_us_%d %f", count, (now() - start) * 1e6 / count);
	for (int i = 0; i < SAMPLES; i++)
		times[i] = send_from_all(initiators, count, &shared);
	note("dc_message_us_%d %f", count, median(times, SAMPLES) * 1e6 / count);
}

static void regions(int count)
{
	double alone, before, start;
	struct streams s;

	set_time_limit(120);
	open_streams(&s, 1, BULK);
	add_streams(&s, 1);
	alone = messages_per_system_call(&s);
	before = kernel_kib();
	start = now();
	for (int i = 0; i < count; i++)
		s.a.mr = MUST(ibv_reg_mr(near.pd, s.a.buf, PAGE, FULL_ACCESS));
	note("region_us_%d %f", count, (now() - start) * 1e6 / count);
	note("region_kib_%d %f", count, (kernel_kib() - before) / count);
	note("beside_regions_%d %f", count, messages_per_system_call(&s) / alone);
}

/* Each doorbell names a connected QP whose send queue is empty. */
static void empty_doorbells(void)
{
	const int count = 40000;
	struct ring ring;
	struct end a, b;
	double start;

	need_mlx5();
	connect_pair(&a, &b, CONFIG());
	ring_attach(&ring, &a);
	start = now();
	for (int i = 0; i < count; i++)
		ring_doorbell(&ring, htobe64(a.qp->qp_num << 8));
	note("per_ms %f", count / (now() - start) / 1e3);
}

static void busy_qps(void)
{
	u64 least = UINT64_MAX, total = 0;
	double alone;
	struct streams s;

	open_streams(&s, MANY, BULK);
	add_streams(&s, MANY);
	alone = usual_rate(&s);
	s.done[0] = 0;
	note("busy_bandwidth %f", pump(&s, MANY, BULK, 1) / alone);
	for (int i = 0; i < MANY; i++) {
		least = MIN(least, s.done[i]);
		total += s.done[i];
	}
	note("busy_least_share %f", (double)least * MANY / total);
}

struct team {
	pthread_barrier_t start;
	double rates[];
};

static double team_member(struct team *team, int number, u32 size, double seconds)
{
	struct streams s;

	run_on_cpu(number % sysconf(_SC_NPROCESSORS_ONLN));
	node_open(&near);
	node_open(&far);
	open_streams(&s, 1, size);
	add_streams(&s, 1);
	/* The responses to a long READ wait for the worker. */
	if (size > BULK && number / 2 % 2)
		s.op = IBV_WR_RDMA_READ;
	pthread_barrier_wait(&team->start);
	return pump(&s, 1, size, seconds);
}

/* The total rate of so many processes, which are spread over the CPUs. */
static double team_rate(int members, u32 size, double seconds)
{
	struct team *team = MUST(mmap(NULL, sizeof(*team) + members * sizeof(double),
				      PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	pthread_barrierattr_t attr = {};
	double sum = 0;
	int status;

	CHECK_OK(pthread_barrierattr_setpshared(&attr, PTHREAD_PROCESS_SHARED));
	CHECK_OK(pthread_barrier_init(&team->start, &attr, members));
	for (int i = 0; i < members; i++) {
		if (!fork()) {
			team->rates[i] = team_member(team, i, size, seconds);
			_exit(0);
		}
	}
	while (wait(&status) > 0)
		CHECK_OK(status);
	for (int i = 0; i < members; i++)
		sum += team->rates[i];
	return sum;
}

static void two_cpus(void)
{
	double ratios[3];

	for (int i = 0; i < ARRAY_SIZE(ratios); i++)
		ratios[i] = team_rate(2, BULK, 0.25) / team_rate(1, BULK, 0.25);
	note("two_pairs %f", median(ratios, ARRAY_SIZE(ratios)));
}

/* A RETRY_EXC_ERR fails the case. */
static void busy_pollers(void)
{
	u64 before = read_counter(&near, "ack_timeout");

	team_rate(4 * sysconf(_SC_NPROCESSORS_ONLN), 2 * MIB, 2);
	note("crowded_timeouts %lu", read_counter(&near, "ack_timeout") - before);
}

static void registering(void)
{
	static const size_t sizes[] = { 100, 1024 };
	void *memory = map_memory(1024 * MIB);
	double times[3];

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		for (int n = 0; n < ARRAY_SIZE(times); n++) {
			double start = now();
			struct ibv_mr *mr = MUST(ibv_reg_mr(near.pd, memory, sizes[i] * MIB,
							    IBV_ACCESS_LOCAL_WRITE));

			times[n] = (now() - start) * 1e6 / sizes[i];
			CHECK_OK(ibv_dereg_mr(mr));
		}
		note("register_us_%zu %f", sizes[i], median(times, ARRAY_SIZE(times)));
	}
}

static void resident_pages(void)
{
	const int access = FULL_ACCESS | IBV_ACCESS_ON_DEMAND;
	struct streams pinned, paged;
	double ratios[SAMPLES];

	need_mlx5();
	open_streams(&pinned, 1, BULK);
	add_streams(&pinned, 1);
	paged = pinned;
	paged.a.mr = MUST(ibv_reg_mr(near.pd, pinned.a.buf, BULK, access));
	paged.b.mr = MUST(ibv_reg_mr(far.pd, pinned.b.buf, BULK, access));
	pump(&paged, 1, BULK, 0);
	for (int i = 0; i < SAMPLES; i++)
		ratios[i] = pump(&paged, 1, BULK, 0.1) / pump(&pinned, 1, BULK, 0.1);
	note("odp_bandwidth %f", median(ratios, SAMPLES));
}

/* Each request passes the rule and does not match. With no rule, it does less. */
static void unrelated_rule(void)
{
	double ratios[2 * SAMPLES - 1];
	struct streams s;

	open_streams(&s, 1, BULK);
	add_streams(&s, 1);
	for (int i = 0; i < ARRAY_SIZE(ratios); i++) {
		char *rule = add_rule(&near, "action=drop; comm=nobody");

		ratios[i] = pump(&s, 1, 64, 0.05);
		remove_rule(rule);
		ratios[i] /= pump(&s, 1, 64, 0.05);
	}
	note("beside_rule %f", median(ratios, ARRAY_SIZE(ratios)));
}

/* Returns the seconds that a long message took, and the median of the short ones meanwhile. */
static double send_both(struct streams *bulk, struct streams *small, double *small_seconds)
{
	double waits[1000], elapsed, start = now();
	int count = 0, found = 0;
	struct ibv_wc wc;

	post_on(bulk, 0, 16 * MIB);
	while (!found) {
		double posted = now();

		post_on(small, 0, 8);
		spin(small);
		waits[count++ % ARRAY_SIZE(waits)] = now() - posted;
		found = ibv_poll_cq(bulk->a.send_cq, 1, &wc);
	}
	elapsed = now() - start;
	CHECK_EQ(wc.status, IBV_WC_SUCCESS);
	*small_seconds = median(waits, MIN(count, ARRAY_SIZE(waits)));
	return elapsed;
}

static void small_beside_bulk(void)
{
	double bulk_times[SAMPLES], small_times[SAMPLES];
	struct streams bulk, small;

	open_streams(&bulk, 1, 16 * MIB);
	open_streams(&small, 1, BULK);
	add_streams(&bulk, 1);
	add_streams(&small, 1);
	/* The first requests of a QP are late on purpose. */
	pump(&small, 1, 8, 0.1);
	pump(&bulk, 1, 8, 0.1);
	for (int i = 0; i < SAMPLES; i++)
		bulk_times[i] = send_both(&bulk, &small, &small_times[i]);
	note("bulk_message_us %f", median(bulk_times, SAMPLES) * 1e6);
	note("small_message_us %f", median(small_times, SAMPLES) * 1e6);
}

const struct test_case test_cases[] = {
	CASE_WITH(idle_qps, "1000", 1000),
	CASE_WITH(idle_qps, "10000", 10000),
	CASE_WITH(dc_initiators, "1000", 1000),
	CASE_WITH(dc_initiators, "10000", 10000),
	CASE_WITH(regions, "10000", 10000),
	CASE_WITH(regions, "100000", 100000),
	CASE(empty_doorbells),
	CASE(busy_qps),
	CASE(two_cpus),
	CASE(busy_pollers),
	CASE(registering),
	CASE(resident_pages),
	CASE(unrelated_rule),
	CASE(small_beside_bulk),
	{}
};
