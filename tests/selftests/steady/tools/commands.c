// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Random and mutated DEVX commands from one user, beside the traffic of another. */
#include <pthread.h>
#include <unistd.h>

#include "devx.h"
#include "steady.h"

#define THREADS		2
#define KEPT		32
#define FOREIGN		4
#define PER_PROCESS	25000

enum method { GENERAL, CREATE, MODIFY, QUERY, METHODS };

struct sample {
	struct mailbox in;
	enum method method;
	u16 creator;		/* the opcode that makes the object that it works on */
};

struct kept {
	struct mlx5dv_devx_obj *object;
	u32 number;
	u16 creator;
};

static struct end own_a, own_b;
static struct sample samples[32];
/* The threads share the objects, so that one destroys what the other's commands name. */
static struct kept kept[KEPT];
static pthread_mutex_t kept_locks[KEPT];
static u32 sample_count, foreign[FOREIGN], commands, accepted;
static unsigned int seed;

static void add_sample(enum method method, u16 creator, struct mailbox in)
{
	samples[sample_count++] = (struct sample){ in, method, creator };
}

static void make_samples(void)
{
	static struct devx_end devx;
	struct ibv_sge entries[3];
	struct mailbox in;
	u32 srqn;

	devx_prepare(&devx, &near, CONFIG(.size = PAGE));
	devx_open(&devx, DEVX_RC, false);
	devx.end.peer = &devx.end;
	devx_create(&near, devx_rmp_command(&devx), &srqn);
	for (int i = 0; i < ARRAY_SIZE(entries); i++)
		entries[i] = sge_at(&devx.end, i * 100, 100);

	add_sample(GENERAL, 0, devx_command(QUERY_HCA_CAP, 0));
	add_sample(GENERAL, 0, devx_command(QUERY_ROCE_ADDRESS, 0));
	add_sample(CREATE, 0, devx_cq_command(&devx));
	add_sample(CREATE, 0, devx_qp_command(&devx, DEVX_RC));
	add_sample(CREATE, 0, devx_qp_command(&devx, DEVX_DCI));
	add_sample(CREATE, 0, devx_rmp_command(&devx));
	add_sample(CREATE, 0, devx_dct_command(&devx, srqn));
	add_sample(CREATE, 0, devx_key_command(devx.end.pd, entries, ARRAY_SIZE(entries)));
	in = devx_command(CREATE_PSV, devx.pdn);
	put_field(&in, FIELD(0x40, 4), 2);
	add_sample(CREATE, 0, in);
	in = devx_command(CREATE_GENERAL_OBJECT, 0);
	put_field(&in, FIELD(0x30, 16), 0x2c);
	add_sample(CREATE, 0, in);
	for (int opcode = RST2INIT; opcode <= INIT2INIT; opcode++)
		add_sample(opcode == QUERY_DEVX_QP ? QUERY : MODIFY, CREATE_DEVX_QP,
			   devx_transition_command(&devx, opcode));
	in = devx_rmp_command(&devx);
	put_field(&in, F_OPCODE, MODIFY_RMP);
	put_field(&in, FIELD(0xbf, 1), 1);
	add_sample(MODIFY, CREATE_RMP, in);
	add_sample(QUERY, CREATE_RMP, devx_command(QUERY_RMP, 0));
	add_sample(QUERY, CREATE_DEVX_CQ, devx_command(QUERY_DEVX_CQ, 0));
	add_sample(QUERY, CREATE_DCT, devx_command(QUERY_DCT, 0));
}

/* Most numbers are the low 24 bits of a word, and most words that matter are not zero. */
static void mutate(struct mailbox *in, unsigned int *state)
{
	u32 word = rand_r(state) % (in->size / 4), kind = rand_r(state) % 16;

	for (int tries = 0; tries < 8 && !get_field(in, FIELD(word * 32, 32)); tries++)
		word = rand_r(state) % (in->size / 4);
	if (kind < 6)
		in->bytes[word * 4 + rand_r(state) % 4] ^= 1 << rand_r(state) % 8;
	else if (kind < 9)
		in->bytes[rand_r(state) % in->size] = rand_r(state);
	else if (kind < 11)
		put_field(in, FIELD(word * 32 + 8, 24), kept[rand_r(state) % KEPT].number);
	else if (kind < 13)
		put_field(in, FIELD(word * 32 + 8, 24), foreign[rand_r(state) % FOREIGN]);
	else if (kind == 13)
		put_field(in, FIELD(word * 32, 32), -(rand_r(state) % 2));
	else if (kind == 14)
		in->size = 16 + rand_r(state) % (sizeof(in->bytes) - 15);
	else
		for (u32 at = rand_r(state) % 2 * 2; at < in->size; at++)
			in->bytes[at] = rand_r(state);
}

/* The new object takes the place of the slot's old one, unless another object uses that. */
static bool create_into(struct kept *slot, const struct mailbox *in, struct mailbox *out)
{
	struct mlx5dv_devx_obj *object = mlx5dv_devx_obj_create(near.ctx, in->bytes, in->size,
								out->bytes, out->size);

	if (!object)
		return false;
	if (slot->object && mlx5dv_devx_obj_destroy(slot->object))
		mlx5dv_devx_obj_destroy(object);
	else
		*slot = (struct kept){ object, get_field(out, F_NUMBER), get_field(in, F_OPCODE) };
	return true;
}

static bool send_command(enum method method, struct kept *slot, const struct mailbox *in,
			 struct mailbox *out)
{
	if (method == GENERAL)
		return !mlx5dv_devx_general_cmd(near.ctx, in->bytes, in->size,
						out->bytes, out->size);
	if (method == CREATE || !slot->object)
		return create_into(slot, in, out);
	return !(method == MODIFY ? mlx5dv_devx_obj_modify : mlx5dv_devx_obj_query)
		(slot->object, in->bytes, in->size, out->bytes, out->size);
}

static u32 find_made_by(u16 creator, u32 at)
{
	for (int n = 0; creator && kept[at].creator != creator && n < KEPT; n++)
		at = (at + 1) % KEPT;
	return at;
}

static void *send_commands(void *thread)
{
	unsigned int state = seed * THREADS + (uintptr_t)thread;

	for (u32 i = 0; i < commands / THREADS; i++) {
		struct sample sample = samples[rand_r(&state) % sample_count];
		u32 at = find_made_by(sample.creator, rand_r(&state) % KEPT);
		struct mailbox out = {};

		out.size = rand_r(&state) % 16 ? 272 : 16 + rand_r(&state) % 256;
		pthread_mutex_lock(&kept_locks[at]);
		if (sample.creator)
			put_field(&sample.in, F_NUMBER, kept[at].number);
		for (int n = rand_r(&state) % 4; n; n--)
			mutate(&sample.in, &state);
		if (send_command(rand_r(&state) % 32 ? sample.method : rand_r(&state) % METHODS,
				 &kept[at], &sample.in, &out))
			__atomic_add_fetch(&accepted, 1, __ATOMIC_RELAXED);
		pthread_mutex_unlock(&kept_locks[at]);
	}
	return NULL;
}

/* The process ends with its objects alive. */
static void run_threads(void)
{
	pthread_t threads[THREADS];

	set_time_limit(120);
	make_samples();
	for (uintptr_t i = 0; i < THREADS; i++)
		CHECK_OK(pthread_create(&threads[i], NULL, send_commands, (void *)i));
	for (int i = 0; i < THREADS; i++)
		CHECK_OK(pthread_join(threads[i], NULL));
	/* Otherwise the commands would have tested only the refusals. */
	CHECK(accepted > commands / 10);
}

static void beside_another_user(void)
{
	u64 refusals = count_reasons(&near), exchanges = 0;
	u32 total = rounds(4000, 100000);
	double start = now();
	struct ring ring;

	need_devx();
	connect_pair(&own_a, &own_b, CONFIG(.size = 2 * PAGE));
	ring_attach(&ring, &own_a);
	foreign[0] = pd_number(own_a.pd);
	foreign[1] = ring.cq.cqn;
	foreign[2] = own_a.qp->qp_num;
	foreign[3] = own_a.mr->lkey;
	commands = MIN(total, PER_PROCESS);
	for (u32 sent = 0; sent < total; sent += commands) {
		pid_t pid;

		seed = random_u64();
		step("after %u commands, seed %lu", sent, options.seed);
		set_time_limit(120);
		pid = start_as_user(SECOND_USER, run_threads);
		do {
			transfer_each(&own_a);
			transfer_each(&own_b);
			exchanges++;
			/* The commands must get most of the CPUs, also where this is slow. */
			usleep(machine_is_slow() ? 500000 : 20000);
		} while (!has_finished(pid, false));
	}
	expect_no_async(&near);
	expect_no_async(&far);
	note("of %u commands in %.0f s, %lu were refused, beside %lu exact exchanges", total,
	     now() - start, count_reasons(&near) - refusals, exchanges);
}

const struct test_case test_cases[] = {
	CASE(beside_another_user),
	{}
};
